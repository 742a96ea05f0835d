/* os.h on Linux: running the fork handlers in any child, however it was made. */
#include "os/linux/os.h"

#include <gpuzone/gpuzone.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_HANDLERS 32

/* Stands in until the page is mapped, and if it cannot be. */
static struct os_process unwiped = {.is_settled = true};

struct os_process *os_process = &unwiped;

static void (*_Atomic handlers[MAX_HANDLERS])(void);
static atomic_uint handler_count;
static uint32_t settled_pid;
static bool is_raw_child;

static void settle(bool allows_inline)
{
    const intptr_t offset = (intptr_t)((uintptr_t)&os_local - gpuzone_thread_pointer_());
    settled_pid = os_process_id();
    __atomic_store_n(&os_process->thread_offset, allows_inline ? offset : 0, __ATOMIC_RELAXED);
    /* Pairs with the acquire in os_notice_fork(). */
    atomic_store_explicit(&os_process->is_settled, true, memory_order_release);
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
    settle(true);
}

void os_settle_raw_child(void)
{
    if (os_local.is_guarded || os_locks_held)
        return;
    os_local.is_guarded = true;
    if (!atomic_exchange(&os_process->is_settling, true)) {
        is_raw_child = true;
        os_local.was_guarded_at_fork = false;
        handlers_run();
        /* No other thread can take the parent's chunk away from the one that forked. */
        settle(os_thread_id() == os_process_id());
    }
    while (!os_process->is_settled)
        os_sleep_ns(NS_PER_MS / 10);
    os_local.is_guarded = false;
}

bool os_is_raw_child(void)
{
    return is_raw_child;
}

bool os_borrows_memory(void)
{
    os_notice_fork();
    return settled_pid != os_process_id();
}

static void page_map(void)
{
    const size_t size = (size_t)sysconf(_SC_PAGESIZE);
    void *page = NULL;
    if (os_map_private(size, &page) == 0) {
        SHIELD_CALLER;
        madvise(page, size, MADV_WIPEONFORK);
        os_process = page;
    }
    settle(true);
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
