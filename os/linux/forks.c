/* Running the fork handlers in any child on Linux, however it was made. */
#include "os/forks.h"

#include "os/files.h"
#include "os/linux/caller.h"
#include "os/local.h"
#include "os/process.h"
#include "os/wait.h"

#include <sys/mman.h>
#include <unistd.h>

#define MAX_HANDLERS 32

/* Serves until the wipe-on-fork page is mapped, and if it cannot be. */
static struct os_process fallback_process = {.handlers_have_run = true};

struct os_process *os_process = &fallback_process;

static void (*_Atomic handlers[MAX_HANDLERS])(void);
static atomic_uint handler_count;
static uint32_t ready_pid;
static bool is_raw_child;

static void process_mark_ready(bool allows_inline)
{
    const intptr_t offset = (intptr_t)((uintptr_t)&os_local - gpuzone_thread_pointer_());
    ready_pid = os_process_id();
    __atomic_store_n(&os_process->thread_offset, allows_inline ? offset : 0, __ATOMIC_RELAXED);
    /* Pairs with the acquire in os_notice_fork(). */
    atomic_store_explicit(&os_process->handlers_have_run, true, memory_order_release);
}

static void handlers_run(void)
{
    os_locks_held++; /* which keeps os_notice_fork() out */
    for (unsigned i = 0; i < MAX_HANDLERS; i++) {
        void (*handler)(void) = handlers[i];
        if (handler)
            handler();
    }
    os_locks_held--;
}

static void after_fork_in_child(void)
{
    handlers_run();
    process_mark_ready(true);
}

void os_raw_child_run_handlers(void)
{
    if (os_local.is_guarded || os_locks_held)
        return;
    os_local.is_guarded = true;
    if (!atomic_exchange(&os_process->handlers_have_begun, true)) {
        is_raw_child = true;
        os_local.was_guarded_at_fork = false;
        handlers_run();
        /* Only the thread that forked can drop its pointer to the parent's chunk, so the inline
         * path stays off if another thread got here first. */
        process_mark_ready(os_thread_id() == os_process_id());
    }
    while (!os_process->handlers_have_run)
        os_sleep_ns(NS_PER_MS / 10);
    os_local.is_guarded = false;
}

bool os_is_raw_child(void)
{
    return is_raw_child;
}

bool os_shares_parent_memory(void)
{
    os_notice_fork();
    return ready_pid != os_process_id();
}

static void page_map(void)
{
    const size_t size = (size_t)sysconf(_SC_PAGESIZE);
    void *page = NULL;
    if (os_map_private(size, &page) == 0) {
        KEEP_CALLER_STATE;
        madvise(page, size, MADV_WIPEONFORK);
        os_process = page;
    }
    process_mark_ready(true);
}

OS_BEFORE_CONSTRUCTORS(page_map, 00100);

void os_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    const unsigned index = handler_count++;
    if (index >= MAX_HANDLERS) {
        pthread_atfork(before, in_parent, in_child);
        return;
    }
    handlers[index] = in_child;
    if (index == 0 || before || in_parent)
        pthread_atfork(before, in_parent, index == 0 ? after_fork_in_child : NULL);
}
