/* The caller's side of format/mailbox.h. */
#include "cpu/mailbox.h"

#include "cpu/os_shared.h"

#include <errno.h>
#include <stdio.h>

static struct mailbox *mailbox;
static char folder[256];
static atomic_uint outer_pid;
static atomic_bool is_given_up;

bool mailbox_open(void)
{
    const char *path = os_variable(MAILBOX_VARIABLE);
    const char *name = path ? strrchr(path, '/') : NULL;
    struct os_file file;
    if (!name || (size_t)(name - path) >= sizeof folder || os_file_open(&file, path, false) != 0)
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

static bool server_listens(void)
{
    return mailbox && !is_given_up && !__atomic_load_n(&mailbox->is_closed, __ATOMIC_RELAXED) &&
           os_life_sign_shows(mailbox->server.words);
}

/* False if another call has overtaken the slot, or no answer will come. */
static bool call_once(const struct call *call, struct answer *answer)
{
    const uint32_t ticket = __atomic_add_fetch(&mailbox->last_ticket, 1, __ATOMIC_RELAXED);
    struct mailbox_slot *slot = &mailbox->slots[ticket % MAILBOX_CALLS];
    slot->call = *call;
    /* Pairs with the acquire in the server, as the load below does with its release. */
    __atomic_store_n(&slot->asked, ticket, __ATOMIC_RELEASE);
    os_shared_signal(&mailbox->wake);
    for (int steps = 0; server_listens(); steps++) {
        const uint32_t answered = __atomic_load_n(&slot->answered, __ATOMIC_ACQUIRE);
        if (answered == ticket)
            *answer = slot->answer;
        if (__atomic_load_n(&slot->asked, __ATOMIC_SEQ_CST) != ticket ||
            slot->call.pid != call->pid || slot->call.tid != call->tid)
            return false;
        if (answered == ticket)
            return true;
        if (steps == PATIENCE_STEPS)
            is_given_up = true;
        os_shared_wait(&slot->answered, answered, PATIENCE_STEP_NS);
    }
    return false;
}

struct answer mailbox_call(struct call call)
{
    call.pid = os_process_id();
    call.tid = os_thread_id();
    call.outer_pid = outer_pid;
    struct answer answer;
    while (server_listens()) {
        if (call_once(&call, &answer)) {
            outer_pid = answer.outer_pid;
            return answer;
        }
    }
    return (struct answer){.error = ENOTCONN};
}

void mailbox_pool_path(uint32_t pool_number, char path[OS_PATH_SIZE])
{
    snprintf(path, OS_PATH_SIZE, POOL_PATH_FORMAT, (int)sizeof folder, folder, pool_number);
}

void mailbox_reset_in_child(void)
{
    outer_pid = 0;
}
