/* The caller's side of format/mailbox.h. */
#include "cpu/mailbox.h"

#include "os/clocks.h"
#include "os/files.h"
#include "os/process.h"
#include "os/wait.h"

#include <errno.h>
#include <stdio.h>

#define MAILBOX_PATH_MAX 1024

static struct mailbox *mailbox;
static char folder[MAILBOX_PATH_MAX];
static atomic_uint outer_pid;
static atomic_bool has_timed_out;

int64_t command_wait_briefly(uint32_t *word, uint32_t seen)
{
    const int64_t step_ns = 100 * NS_PER_MS, before_ns = os_monotonic_ns();
    os_shared_wait(word, seen, step_ns);
    const int64_t waited_ns = os_monotonic_ns() - before_ns;
    return waited_ns < step_ns ? waited_ns : step_ns;
}

static bool mailbox_map(const char *path)
{
    const char *name = strrchr(path, '/');
    struct os_file file;
    if (!name || os_file_open(&file, path, false) != 0)
        return false;
    void *mapping = NULL;
    const int error = os_file_map_next(&file, sizeof *mailbox, &mapping);
    os_file_close(&file);
    if (error)
        return false;
    struct mailbox *found = mapping;
    if (found->version != MAILBOX_VERSION ||
        found->variables_hash != mailbox_variables_hash(os_variable("GPUZONE_OUTPUT"),
                                                        os_variable("GPUZONE_SNAPSHOT_OUTPUT"))) {
        os_unmap(mapping, sizeof *mailbox);
        return false;
    }
    memcpy(folder, path, (size_t)(name - path));
    mailbox = found;
    return true;
}

bool mailbox_open(void)
{
    for (const char *paths = os_variable(MAILBOX_VARIABLE); paths && *paths;) {
        char path[MAILBOX_PATH_MAX];
        const size_t size = strcspn(paths, ":");
        snprintf(path, sizeof path, "%.*s", (int)size, paths);
        if (mailbox_map(path))
            return true;
        paths += size + (paths[size] == ':');
    }
    return false;
}

static bool server_listens(void)
{
    return mailbox && !has_timed_out && !__atomic_load_n(&mailbox->is_closed, __ATOMIC_RELAXED) &&
           os_life_sign_shows(mailbox->server.words);
}

/* False if another call has overtaken the slot, or no answer will come. */
static bool call_once(const struct mailbox_call *call, struct mailbox_answer *answer)
{
    const uint32_t ticket = __atomic_add_fetch(&mailbox->last_ticket, 1, __ATOMIC_RELAXED);
    struct mailbox_slot *slot = &mailbox->slots[ticket % MAILBOX_CALLS];
    slot->call = *call;
    /* Pairs with the acquire in the server, as the load below does with its release. */
    __atomic_store_n(&slot->asked, ticket, __ATOMIC_RELEASE);
    os_shared_signal(&mailbox->wake);
    for (int64_t waited_ns = 0; server_listens();) {
        const uint32_t answered = __atomic_load_n(&slot->answered, __ATOMIC_ACQUIRE);
        if (answered == ticket)
            *answer = slot->answer;
        if (__atomic_load_n(&slot->asked, __ATOMIC_SEQ_CST) != ticket ||
            slot->call.pid != call->pid || slot->call.tid != call->tid)
            return false;
        if (answered == ticket)
            return true;
        waited_ns += command_wait_briefly(&slot->answered, answered);
        if (waited_ns >= COMMAND_TIMEOUT_NS)
            has_timed_out = true;
    }
    return false;
}

struct mailbox_answer mailbox_call(struct mailbox_call call)
{
    call.pid = os_process_id();
    call.tid = os_thread_id();
    call.outer_pid = outer_pid;
    call.mailbox_page = (uint32_t)((uintptr_t)mailbox / MAILBOX_PAGE_SIZE);
    struct mailbox_answer answer;
    while (server_listens()) {
        if (call_once(&call, &answer)) {
            outer_pid = answer.outer_pid;
            return answer;
        }
    }
    return (struct mailbox_answer){.error = ENOTCONN};
}

const uint64_t *mailbox_capture_request(void)
{
    return mailbox ? &mailbox->capture_request : NULL;
}

void mailbox_pool_path(uint32_t pool_number, char path[OS_PATH_SIZE])
{
    snprintf(path, OS_PATH_SIZE, POOL_PATH_FORMAT, (int)sizeof folder, folder, pool_number);
}

void mailbox_reset_in_child(void)
{
    outer_pid = 0;
}
