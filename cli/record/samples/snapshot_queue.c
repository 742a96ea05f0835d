/* A ring with many writers and one reader. */
#include "cli/record/samples/snapshot_queue.h"

#include "cli/common/messages.h"
#include "os/command/output_files.h"
#include "os/command/shared_files.h"
#include "os/wait.h"

#include <errno.h>

enum { CAPACITY = 4096 }; /* an entry takes memory only once it is used */

static struct {
    _Alignas(8) uint32_t life_sign[16]; /* the writers outlive a command that is killed */
    _Atomic int64_t parts_start_ns;
    atomic_uint added, removed;
    struct {
        atomic_bool is_filled;
        struct queued_snapshot snapshot;
    } entries[CAPACITY];
} * queue;

void snapshot_queue_open(void)
{
    queue = allocated(os_shared_memory_create(sizeof *queue));
    queue->parts_start_ns = INT64_MAX;
    os_life_sign_hold(queue->life_sign);
}

bool snapshot_queue_add(const struct os_file *draft, const char *path, int64_t from_ns,
                        int64_t to_ns)
{
    if (!queue || !os_life_sign_shows(queue->life_sign))
        return false;
    unsigned ticket = queue->added;
    do {
        if ((int)(ticket - queue->removed) >= CAPACITY) {
            say("warning: %s has no samples: too many snapshots are waiting for theirs", path);
            return false;
        }
    } while (!atomic_compare_exchange_weak(&queue->added, &ticket, ticket + 1));
    struct queued_snapshot *snapshot = &queue->entries[ticket % CAPACITY].snapshot;
    snapshot->from_ns = from_ns;
    snapshot->to_ns = to_ns;
    snapshot->device = draft->device;
    snapshot->inode = draft->inode;
    snapshot->size = draft->size;
    snprintf(snapshot->draft_path, sizeof snapshot->draft_path, "%s", draft->path);
    snprintf(snapshot->path, sizeof snapshot->path, "%s", path);
    queue->entries[ticket % CAPACITY].is_filled = true; /* pairs with snapshot_queue_first() */
    return true;
}

void snapshot_queue_note_part(int64_t from_ns)
{
    int64_t seen_ns = queue ? queue->parts_start_ns : 0;
    while (from_ns < seen_ns &&
           !atomic_compare_exchange_weak(&queue->parts_start_ns, &seen_ns, from_ns))
        continue;
}

int queued_snapshot_open(const struct queued_snapshot *snapshot, struct os_file *draft)
{
    const int error = os_file_open(draft, snapshot->draft_path, true);
    if (error)
        return error;
    draft->size = snapshot->size;
    /* The folder may be that of a program with fewer rights than ours. */
    if (draft->device == snapshot->device && draft->inode == snapshot->inode)
        return 0;
    os_file_close(draft);
    return ENOENT;
}

int queued_snapshot_save_plain(const struct queued_snapshot *snapshot)
{
    struct os_file draft;
    int error = queued_snapshot_open(snapshot, &draft);
    if (error)
        return error;
    error = os_output_truncate(draft.descriptor, draft.size)
                ? os_file_rename(&draft, snapshot->path)
                : errno;
    os_file_close(&draft);
    return error;
}

/* Both servers may be at it. The command may have renamed the first draft just before its end. */
void snapshot_queue_abandon(void)
{
    for (unsigned each = queue ? queue->removed : 0; queue && each != queue->added; each++) {
        const struct queued_snapshot *snapshot = &queue->entries[each % CAPACITY].snapshot;
        if (atomic_exchange(&queue->entries[each % CAPACITY].is_filled, false) &&
            queued_snapshot_save_plain(snapshot) == 0)
            say("warning: %s has no samples: record was killed", snapshot->path);
    }
}

const struct queued_snapshot *snapshot_queue_first(void)
{
    const unsigned first = queue->removed % CAPACITY;
    return queue->entries[first].is_filled ? &queue->entries[first].snapshot : NULL;
}

void snapshot_queue_remove_first(void)
{
    queue->entries[queue->removed % CAPACITY].is_filled = false;
    queue->removed++;
}

int64_t snapshot_queue_take_parts_start(void)
{
    return atomic_exchange(&queue->parts_start_ns, INT64_MAX);
}
