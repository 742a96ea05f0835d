/* Tells each caller about itself, starts a writer process for one that wants a pool, and remembers
 * those that could not be recorded. */
#include "cli/record/drain/calls.h"

#include "cli/common/base.h"
#include "cli/record/drain/callers.h"
#include "cli/record/drain/writer_process.h"
#include "cpu/clock.h"
#include "os/command/servers.h"
#include "os/shared.h"

#include <errno.h>

enum { MAX_COMPLAINTS = 8 };

/* A writer process, and the call that it answers once its pool is ready. */
struct started_writer {
    int pid;
    struct trace_owner owner;
    char *pool_path;
    uint32_t user;
    struct mailbox_slot *slot;
    uint32_t ticket;
    struct answer answer;
};

static struct {
    const char *folder;
    int root;
    uint32_t own_filters; /* of seccomp, which the program inherits */
    uint32_t pool_count;
    uint32_t taken[MAILBOX_CALLS]; /* each slot's last ticket that we have answered */
    ARRAY(struct started_writer) writers;
    char *complaints[MAX_COMPLAINTS];
    uint64_t complaint_count;
} calls;

static void complain(const struct trace_owner *owner, const char *what, const char *detail)
{
    if (calls.complaint_count < MAX_COMPLAINTS)
        calls.complaints[calls.complaint_count] =
            text_format("%s (pid %u) %s%s", owner->program, owner->pid, what, detail);
    calls.complaint_count++;
}

void calls_begin(const char *folder, int root)
{
    struct os_thread_state own = {0};
    os_thread_read(root, root, &own);
    calls.folder = folder;
    calls.root = root;
    calls.own_filters = own.filter_count;
}

static struct trace_owner owner_of(int pid, const struct os_thread_state *state)
{
    struct trace_owner owner = {.pid = (uint32_t)pid};
    snprintf(owner.program, sizeof owner.program, "%s", state->name);
    for (char *slash; (slash = strchr(owner.program, '/'));)
        *slash = '_';
    return owner;
}

static void answer_give(struct mailbox_slot *slot, uint32_t ticket, struct answer answer)
{
    answer.ticks = gpuzone_ticks_();
    answer.realtime_lead_ns = clock_realtime_lead_ns();
    if (__atomic_load_n(&slot->asked, __ATOMIC_RELAXED) != ticket)
        return; /* a later call has taken the slot, so this caller calls again */
    slot->answer = answer;
    /* Pairs with the caller's acquire. */
    __atomic_store_n(&slot->answered, ticket, __ATOMIC_RELEASE);
    os_shared_wake(&slot->answered);
}

static bool writer_main(void *context)
{
    struct started_writer *writer = context;
    writer->answer.error = (uint32_t)writer_process_prepare(writer->pool_path, writer->user);
    answer_give(writer->slot, writer->ticket, writer->answer);
    return writer->answer.error || writer_process_run(&writer->owner);
}

static bool writer_start(struct started_writer writer)
{
    writer.answer.pool_number = ++calls.pool_count;
    writer.pool_path = text_format(POOL_PATH_FORMAT, INT32_MAX, calls.folder, calls.pool_count);
    writer.pid = os_worker_start(writer_main, &writer);
    if (writer.pid > 0)
        ARRAY_APPEND(calls.writers, writer);
    else
        free(writer.pool_path);
    return writer.pid > 0;
}

static void call_answer(struct mailbox_slot *slot, uint32_t ticket)
{
    const struct call call = slot->call;
    struct os_thread_state process, thread;
    const int pid = caller_find(&call, calls.root, &process);
    struct answer answer = {.outer_pid = (uint32_t)pid, .error = ESRCH};
    if (pid && os_thread_find(pid, call.tid, (int)call.tid, &thread)) {
        answer.error = 0;
        answer.filters =
            thread.filter_count > calls.own_filters ? thread.filter_count - calls.own_filters : 0;
        memcpy(answer.thread_name, thread.name, sizeof thread.name);
        const struct trace_owner owner = owner_of(pid, &process);
        if (call.kind == CALL_FILTERED)
            complain(&owner, "was not recorded: it was forked under a seccomp filter, ",
                     "which might have killed it for opening a file");
        if (call.kind == CALL_NO_ACCESS)
            complain(&owner,
                     "was not recorded: it could open neither its pool nor a file "
                     "among the parts: ",
                     strerror((int)call.error));
        const struct started_writer writer = {.owner = owner,
                                              .user = process.file_user,
                                              .slot = slot,
                                              .ticket = ticket,
                                              .answer = answer};
        if (call.kind == CALL_POOL && writer_start(writer))
            return;
        answer.error = call.kind == CALL_POOL ? EAGAIN : 0;
    }
    answer_give(slot, ticket, answer);
}

/* False if no writer has ended. */
static bool writer_reap(bool waits)
{
    struct os_ending ending;
    const int pid = os_worker_reap(waits, &ending);
    for (size_t i = 0; pid > 0 && i < calls.writers.count; i++) {
        struct started_writer *writer = &calls.writers.items[i];
        if (writer->pid != pid)
            continue;
        if (ending.signal)
            complain(&writer->owner,
                     "is not recorded to its end: its writer was ended by a signal: ",
                     ending.signal_name);
        else if (ending.status)
            complain(&writer->owner, "is not recorded to its end: its part could not be written",
                     "");
        remove(writer->pool_path);
        free(writer->pool_path);
        *writer = calls.writers.items[--calls.writers.count];
        break;
    }
    return pid > 0;
}

void calls_answer(struct mailbox *mailbox)
{
    for (uint32_t i = 0; i < MAILBOX_CALLS; i++) {
        /* Pairs with the caller's release. */
        const uint32_t ticket = __atomic_load_n(&mailbox->slots[i].asked, __ATOMIC_ACQUIRE);
        if (ticket != calls.taken[i])
            call_answer(&mailbox->slots[i], ticket);
        calls.taken[i] = ticket;
    }
    while (writer_reap(false))
        continue;
}

bool calls_end(void)
{
    /* The request may have come before the newest writers were started. */
    for (size_t i = 0; os_is_asked_to_finish() && i < calls.writers.count; i++)
        os_worker_ask_to_finish(calls.writers.items[i].pid);
    while (writer_reap(true))
        continue;
    for (size_t i = 0; i < calls.complaint_count && i < MAX_COMPLAINTS; i++)
        say("warning: %s", calls.complaints[i]);
    if (calls.complaint_count > MAX_COMPLAINTS)
        say("warning: and %ju more", (uintmax_t)(calls.complaint_count - MAX_COMPLAINTS));
    return calls.complaint_count == 0;
}
