/* Finds recorders by the pools among their processes' mappings, and waits for their replies. */
#include "cli/record/recorders.h"

#include "os/command/children.h"
#include "os/command/files.h"
#include "os/command/processes.h"
#include "os/command/shared_files.h"
#include "os/wait.h"

#include <errno.h>

enum { POLLS_PER_S = 500, MAX_NAMED_SURVIVORS = 8, FLUSH_PATIENCE_S = 20 };

/* NULL unless the file has at least `least_size` bytes. */
static void *file_map(struct recorders *recorders, const char *path, size_t least_size, size_t size)
{
    FILE *file = os_open(path, "r+");
    if (!file) {
        if (errno != ENOENT) { /* else its recording has just ended */
            if (!recorders->is_quiet)
                say("cannot open %s: %s", path, strerror(errno));
            recorders->unreachable++;
        }
        return NULL;
    }
    void *start =
        os_stream_status(file).size >= least_size ? os_shared_file_map(file, 0, size) : NULL;
    fclose(file);
    return start;
}

static void add_pool(struct recorders *recorders, int pid, const char *path)
{
    /* Under `record`, a pool is mapped by its recorder and by its writer. */
    for (size_t i = 0; i < recorders->all.count; i++) {
        if (strcmp(recorders->all.items[i].pool_path, path) == 0)
            return;
    }
    struct pool_header *header = file_map(recorders, path, CHUNK_SIZE, sizeof *header);
    if (!header)
        return;
    /* A forked child may hold a pool before it has anything to record. */
    const bool is_pool =
        memcmp(header->magic, POOL_MAGIC, sizeof header->magic) == 0 &&
        (!header->remote.extents_reserved || header->remote.state == REMOTE_RECORDING);
    if (is_pool && header->version == POOL_VERSION) {
        const struct recorder found = {pid, text_format("%s", path), header, 0};
        ARRAY_APPEND(recorders->all, found);
        return;
    }
    if (is_pool && !recorders->is_quiet)
        say("process %d records with another version of gpuzone", pid);
    recorders->unreachable += is_pool;
    os_unmap(header, sizeof *header);
}

static bool is_mailbox(const struct os_mappings *mapping)
{
    const char *folder = mapping->is_shared_and_writable && !mapping->offset && mapping->path
                             ? strstr(mapping->path, "/" POOLS_FOLDER_PREFIX)
                             : NULL;
    return folder && !ends_with(folder, POOL_SUFFIX);
}

static void add_mailbox(struct recorders *recorders, const char *path)
{
    for (size_t i = 0; i < recorders->mailboxes.count; i++) {
        if (strcmp(recorders->mailboxes.items[i].path, path) == 0)
            return;
    }
    struct mailbox *mailbox = file_map(recorders, path, sizeof *mailbox, sizeof *mailbox);
    if (mailbox && __atomic_load_n(&mailbox->version, __ATOMIC_ACQUIRE) == MAILBOX_VERSION) {
        const struct found_mailbox found = {text_format("%s", path), mailbox};
        ARRAY_APPEND(recorders->mailboxes, found);
    } else if (mailbox) {
        os_unmap(mailbox, sizeof *mailbox);
    }
}

static int add_process(struct recorders *recorders, int pid)
{
    struct os_mappings each = os_mappings_open(pid);
    while (os_mappings_next(&each)) {
        if (each.is_shared_and_writable && !each.offset && each.path &&
            ends_with(each.path, POOL_SUFFIX))
            add_pool(recorders, pid, each.path);
        else if (is_mailbox(&each))
            add_mailbox(recorders, each.path);
    }
    return each.error;
}

static bool add_descendant(void *recorders, int pid, const struct os_process_state *state)
{
    (void)state;
    add_process(recorders, pid);
    return true;
}

int recorders_find(struct recorders *recorders, int pid)
{
    const int error = add_process(recorders, pid);
    os_descendants_visit(pid, add_descendant, recorders);
    return error;
}

/* Whether the process maps the mailbox at *path; if that is NULL, any, whose path it then gets. */
static bool maps_mailbox(int pid, char **path)
{
    bool is_found = false;
    for (struct os_mappings each = os_mappings_open(pid); os_mappings_next(&each);) {
        if (!is_mailbox(&each))
            continue;
        if (!*path)
            *path = text_format("%s", each.path);
        is_found |= strcmp(each.path, *path) == 0;
    }
    return is_found;
}

/* The command is the oldest of those that share the nearest mailbox. */
int recorders_find_with_command(struct recorders *recorders, int pid)
{
    enum { MOST_ANCESTORS = 256 };
    struct os_process_state state;
    char *path = NULL;
    int root = pid;
    for (int each = pid, count = 0;
         each > 0 && count < MOST_ANCESTORS && os_process_read(each, &state);
         each = state.parent, count++)
        root = maps_mailbox(each, &path) ? each : root;
    free(path);
    return recorders_find(recorders, root);
}

void recorders_explain_none(int pid, int error)
{
    if (error)
        say("process %d: %s", pid, strerror(error == ENOENT ? ESRCH : error));
    else
        say("neither process %d nor any that it started is recording to a file", pid);
}

void recorders_free(struct recorders *recorders)
{
    for (size_t i = 0; i < recorders->mailboxes.count; i++) {
        os_unmap(recorders->mailboxes.items[i].mailbox, sizeof(struct mailbox));
        free(recorders->mailboxes.items[i].path);
    }
    free(recorders->mailboxes.items);
    for (size_t i = 0; i < recorders->all.count; i++) {
        os_unmap(recorders->all.items[i].header, sizeof(struct pool_header));
        free(recorders->all.items[i].pool_path);
    }
    free(recorders->all.items);
}

void recorder_ask(struct recorder *recorder, uint32_t *requested)
{
    /* Pairs with the acquire in the recorder's writer. */
    recorder->ticket = __atomic_add_fetch(requested, 1, __ATOMIC_RELEASE);
    os_shared_signal(&recorder->header->remote.wake);
}

bool recorder_is_recording(const struct recorder *recorder)
{
    FILE *file = os_open(recorder->pool_path, "r");
    if (!file)
        return false;
    const struct pool_remote *remote = &recorder->header->remote;
    const bool is_served = remote->extents_reserved ? !remote->has_ended : os_is_in_use(file);
    fclose(file);
    return is_served;
}

/* A zombie is not halted: its first thread has ended, while the others may run on. */
static bool is_halted(int pid)
{
    struct os_process_state state;
    return !os_process_read(pid, &state) || state.is_stopped;
}

enum reply recorder_await(const struct recorder *recorder, const uint32_t *served,
                          unsigned patience_s)
{
    for (unsigned polls = 0;; polls++) {
        /* Looked at in this order, a process that ends meanwhile is seen to have ended. */
        const bool is_hopeless = is_halted(recorder->pid) || polls >= patience_s * POLLS_PER_S;
        const bool has_ended = !recorder_is_recording(recorder);
        /* Pairs with the recorder's release: what it has done for the request is visible. */
        if ((int32_t)(__atomic_load_n(served, __ATOMIC_ACQUIRE) - recorder->ticket) >= 0)
            return REPLY_GIVEN;
        if (has_ended || is_hopeless)
            return has_ended ? REPLY_RECORDING_ENDED : REPLY_NONE;
        os_sleep_ns(NS_PER_S / POLLS_PER_S);
    }
}

/* A recorder that could not reach the pool server writes its own part. Its pool cannot be read
 * while it lives, so it has to write that out. False if there are any: their parts have no end. */
static bool flush_descendants(void)
{
    struct recorders recorders = {0};
    recorders_find(&recorders, os_own_pid());
    const bool has_none = recorders.all.count + recorders.unreachable == 0;
    struct recorder *all = recorders.all.items;
    for (size_t i = 0; i < recorders.all.count; i++)
        recorder_ask(&all[i], &all[i].header->flush_requested);
    for (size_t i = 0; i < recorders.all.count; i++) {
        if (recorder_await(&all[i], &all[i].header->flush_served, FLUSH_PATIENCE_S) == REPLY_NONE)
            say("warning: process %d is stopped or does not answer, so its last events may be "
                "missing",
                all[i].pid);
    }
    recorders_free(&recorders);
    return has_none;
}

bool recorders_flush_survivors(void)
{
    const struct os_pid_list survivors = os_program_survivors();
    unsigned count = 0;
    for (size_t i = 0; i < survivors.count; i++) {
        struct os_process_state state;
        if (os_process_read(survivors.items[i], &state) && ++count <= MAX_NAMED_SURVIVORS)
            say("warning: %s (pid %d) is still running; what it does from now on is not in the "
                "trace",
                state.name, survivors.items[i]);
    }
    free(survivors.items);
    if (count > MAX_NAMED_SURVIVORS)
        say("warning: and %u more", count - MAX_NAMED_SURVIVORS);
    return count == 0 || flush_descendants();
}
