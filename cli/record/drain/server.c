/* A pool server tells each caller about itself, starts a writer process for one that wants a pool,
 * and remembers those that could not be recorded. One server has its folder in memory and one
 * beside the parts, since many sandboxes hide just one of the two. */
#include "cli/record/drain/server.h"

#include "cli/common/messages.h"
#include "cli/record/drain/writer_process.h"
#include "cli/record/parts_folder.h"
#include "cli/record/samples/snapshot_queue.h"
#include "cpu/clock.h"
#include "format/mailbox.h"
#include "os/command/children.h"
#include "os/command/processes.h"
#include "os/command/self.h"
#include "os/command/shared_files.h"
#include "os/wait.h"

#include <errno.h>

/* With less room in memory, as in a container, pools could take what the program counts on. */
#define AMPLE_BYTES ((uint64_t)1 << 30)

static struct pool_server {
    struct os_shared_folder folder;
    int pid;
} servers[2];
static size_t server_count;
static uint64_t first_request, last_request;

enum { MAX_COMPLAINTS = 8 };
enum mailbox_evidence { MAILBOX_UNKNOWN, MAILBOX_THERE, MAILBOX_NOT_THERE };

/* A writer process, and the call that it answers once its pool is ready. */
struct started_writer {
    int pid;
    struct trace_owner owner;
    char *pool_path;
    uint32_t user;
    uint32_t inner_pid;
    struct mailbox_slot *slot;
    uint32_t ticket;
    struct mailbox_answer answer;
};

/* In a server's process. */
static struct {
    const char *folder; /* of the pools */
    const struct mailbox *mailbox;
    const char *parts_folder;
    int command_pid;
    uint32_t own_filters; /* of seccomp, which the program inherits */
    uint32_t pool_count;
    uint32_t settled;              /* every ticket up to this is answered, or overtaken */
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

/* Whether the process maps the mailbox at that page. This serves also where a caller has no /proc
 * to find its instance in. */
static enum mailbox_evidence mailbox_seek(int pid, uint32_t page)
{
    bool can_look = false, is_there = false;
    for (struct os_mappings each = os_mappings_open(pid); os_mappings_next(&each); can_look = true)
        is_there |= (uint32_t)(each.start / MAILBOX_PAGE_SIZE) == page && each.path &&
                    strstr(each.path, "/" POOLS_FOLDER_PREFIX);
    return is_there ? MAILBOX_THERE : can_look ? MAILBOX_NOT_THERE : MAILBOX_UNKNOWN;
}

static bool is_caller(int pid, const struct mailbox_call *call, struct os_thread_state *state)
{
    if (!os_thread_read(pid, pid, state) || state->inner_id != call->pid ||
        !os_may_be_instance(pid, call->instance))
        return false;
    const bool descends = os_process_descends_from(pid, calls.command_pid);
    if (descends && call->outer_pid == (uint32_t)pid)
        return true;
    /* A service manager or a portal may have started it, with the program's environment. */
    const enum mailbox_evidence evidence = mailbox_seek(pid, call->mailbox_page);
    return descends ? evidence != MAILBOX_NOT_THERE
                    : evidence == MAILBOX_THERE && state->file_user == os_own_user();
}

/* The process that the call names, if it descends from the command or is of our own user; else 0.
 * A caller knows only its own namespace's id, which a process in another sandbox may have too. */
static int caller_find(const struct mailbox_call *call, struct os_thread_state *state)
{
    const int named = (int)(call->outer_pid ? call->outer_pid : call->pid);
    if (is_caller(named, call, state))
        return named;
    /* The youngest comes first, since a process's first call comes soon after its birth. */
    const struct os_pid_list all = os_processes_list();
    int found = 0;
    for (size_t i = all.count; !found && i-- > 0;)
        found = is_caller(all.items[i], call, state) ? all.items[i] : 0;
    free(all.items);
    return found;
}

static struct trace_owner owner_of(int pid, const struct os_thread_state *state)
{
    struct trace_owner owner = {.pid = (uint32_t)pid};
    snprintf(owner.program, sizeof owner.program, "%s", state->name);
    for (char *slash; (slash = strchr(owner.program, '/'));)
        *slash = '_';
    return owner;
}

static void answer_give(struct mailbox_slot *slot, uint32_t ticket, struct mailbox_answer answer)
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
    return writer->answer.error ||
           writer_process_run(&writer->owner, &calls.mailbox->capture_request);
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

/* A process that has a writer was examined then. Each of its threads calls twice for its name. */
static int known_caller(const struct mailbox_call *call)
{
    for (size_t i = 0; call->kind == CALL_DESCRIBE && i < calls.writers.count; i++) {
        const struct started_writer *writer = &calls.writers.items[i];
        if (writer->owner.pid == call->outer_pid && writer->inner_pid == call->pid)
            return (int)writer->owner.pid;
    }
    return 0;
}

static void call_answer(struct mailbox_slot *slot, uint32_t ticket)
{
    const struct mailbox_call call = slot->call;
    struct os_thread_state process = {0}, thread;
    const int known = known_caller(&call), pid = known ? known : caller_find(&call, &process);
    struct mailbox_answer answer = {.outer_pid = (uint32_t)pid, .error = ESRCH};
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
                                              .inner_pid = call.pid,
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

/* Looks at the slots of the `count` tickets up to `last`. False if none had a new call. */
static bool slots_answer(struct mailbox *mailbox, uint32_t last, uint32_t count)
{
    bool has_any = false;
    for (uint32_t each = last - count + 1; count--; each++) {
        const uint32_t i = each % MAILBOX_CALLS;
        /* Pairs with the caller's release. */
        const uint32_t ticket = __atomic_load_n(&mailbox->slots[i].asked, __ATOMIC_ACQUIRE);
        has_any |= ticket != calls.taken[i];
        if (ticket != calls.taken[i])
            call_answer(&mailbox->slots[i], ticket);
        calls.taken[i] = ticket;
    }
    return has_any;
}

/* Only a caller that was held up for a whole round of tickets needs the look at all slots. */
static void calls_answer(struct mailbox *mailbox)
{
    const uint32_t last = __atomic_load_n(&mailbox->last_ticket, __ATOMIC_RELAXED);
    if (last - calls.settled > MAILBOX_CALLS)
        calls.settled = last - MAILBOX_CALLS;
    if (!slots_answer(mailbox, last, last - calls.settled))
        slots_answer(mailbox, last, MAILBOX_CALLS);
    while (calls.settled != last &&
           calls.taken[(calls.settled + 1) % MAILBOX_CALLS] == calls.settled + 1)
        calls.settled++;
    while (writer_reap(false))
        continue;
}

/* Waits for the writers. Says who was not recorded, and returns false if anything is missing. */
static bool calls_end(void)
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

/* If `record` is killed, the writers go on for as long as their processes do. */
static bool serve(void *context)
{
    const struct pool_server *server = context;
    struct mailbox *mailbox = server->folder.mailbox;
    os_life_sign_hold(mailbox->server.words);
    /* The writers inherit the hold, by which readers see that the parts may still grow. */
    FILE *note = parts_note_hold(calls.parts_folder);
    struct os_thread_state command = {0};
    os_thread_read(calls.command_pid, calls.command_pid, &command);
    calls.own_filters = command.filter_count;
    calls.folder = server->folder.path;
    calls.mailbox = mailbox;
    while (!os_is_asked_to_finish() && !os_server_is_orphaned()) {
        calls_answer(mailbox);
        if (!os_is_asked_to_finish())
            os_shared_await_signal(&mailbox->wake, 100 * NS_PER_MS);
    }
    __atomic_store_n(&mailbox->is_closed, 1, __ATOMIC_RELAXED);
    if (os_server_is_orphaned())
        snapshot_queue_abandon();
    const bool is_whole = calls_end();
    /* A writer may just have been adding one, or the command have been killed since. */
    if (os_server_is_orphaned())
        snapshot_queue_abandon();
    os_shared_folder_remove(&server->folder);
    if (note)
        fclose(note);
    return is_whole;
}

static void server_add(const char *parent, char **mailbox_paths)
{
    struct pool_server *server = &servers[server_count];
    if (strchr(parent, ':') ||
        !os_shared_folder_create(&server->folder, parent, POOLS_FOLDER_PREFIX,
                                 sizeof(struct mailbox), EXTENT_SIZE))
        return;
    struct mailbox *mailbox = server->folder.mailbox;
    mailbox->variables_hash =
        mailbox_variables_hash(getenv("GPUZONE_OUTPUT"), getenv("GPUZONE_SNAPSHOT_OUTPUT"));
    mailbox->capture_request = first_request;
    calls.command_pid = os_own_pid();
    server->pid = os_server_start(POOL_SERVER_NAME, server->folder.lock, serve, server);
    if (server->pid < 0) {
        os_shared_folder_remove(&server->folder);
        os_shared_folder_close(&server->folder);
        return;
    }
    server_count++;
    text_append(mailbox_paths, ":", "%s", server->folder.mailbox_path);
}

void pool_servers_start(const char *parts_folder)
{
    uint64_t free_bytes;
    const char *memory = os_memory_folder(&free_bytes);
    const char *beside =
        PATH_OF("%.*s", (int)(strrchr(parts_folder, '/') - parts_folder), parts_folder);
    const char *paused = getenv("GPUZONE_PAUSED");
    if (paused && strcmp(paused, "1") == 0)
        first_request = capture_request_after(0, CAPTURE_PAUSED, 0);
    char *mailbox_paths = NULL;
    calls.parts_folder = parts_folder;
    server_add(free_bytes >= AMPLE_BYTES ? memory : beside, &mailbox_paths);
    server_add(free_bytes >= AMPLE_BYTES ? beside : memory, &mailbox_paths);
    /* Last, so that `gpuzone resume` does not find one mailbox before there is the other. Pairs
     * with its acquire. */
    for (size_t i = 0; i < server_count; i++) {
        struct mailbox *mailbox = servers[i].folder.mailbox;
        __atomic_store_n(&mailbox->version, MAILBOX_VERSION, __ATOMIC_RELEASE);
    }
    os_variable_set(MAILBOX_VARIABLE, mailbox_paths);
    free(mailbox_paths);
}

const struct mailbox *pool_servers_mailbox(void)
{
    return server_count ? servers[0].folder.mailbox : NULL;
}

bool pool_servers_stayed_paused(void)
{
    return first_request && last_request == first_request;
}

bool pool_servers_finish(void)
{
    if (server_count)
        last_request = capture_request_read(&pool_servers_mailbox()->capture_request);
    for (size_t i = 0; i < server_count; i++)
        os_server_ask_to_finish(servers[i].pid);
    bool is_whole = true;
    for (size_t i = 0; i < server_count; i++) {
        const struct os_ending ending = os_server_await(servers[i].pid);
        if (ending.signal) {
            say("warning: a process that serves the recorders was killed, so events may be "
                "missing");
            os_shared_folder_remove(&servers[i].folder);
        }
        os_shared_folder_close(&servers[i].folder);
        is_whole &= ending.status == 0;
    }
    server_count = 0;
    return is_whole;
}
