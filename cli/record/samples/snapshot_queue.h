/* The snapshots that wait for their samples. Unwinding lags behind, so a writer process leaves its
 * snapshot under a draft's name, and goes on at once. The queue is in memory that only the command
 * and its own processes share. Times are of os_monotonic_ns(). */
#ifndef GPUZONE_CLI_RECORD_SAMPLES_SNAPSHOT_QUEUE_H
#define GPUZONE_CLI_RECORD_SAMPLES_SNAPSHOT_QUEUE_H

#include "os/files.h"

struct queued_snapshot {
    int64_t from_ns, to_ns;       /* what it holds; from 0 if it has its recording's start */
    uint64_t device, inode, size; /* of the draft */
    char draft_path[OS_PATH_SIZE];
    char path[OS_PATH_SIZE];
};

/* On the command's main thread, before pool_servers_start(). Without it nothing is queued. */
void snapshot_queue_open(void);

/* For a writer. False if the snapshot gets no samples, and so is the caller's to rename. */
bool snapshot_queue_add(const struct os_file *draft, const char *path, int64_t from_ns,
                        int64_t to_ns);

/* For a writer whose part has ended, and holds the time from then on. */
void snapshot_queue_note_part(int64_t from_ns);

/* For a server that has outlived the command: the snapshots that wait go without samples. */
void snapshot_queue_abandon(void);

/* These two return 0 or an error number. The file gets the size that its writer left. */
int queued_snapshot_open(const struct queued_snapshot *snapshot, struct os_file *draft);
/* Gives the draft its name, less anything that has been added to it. A failure leaves the draft. */
int queued_snapshot_save_plain(const struct queued_snapshot *snapshot);

/* The rest is for one thread of the command at a time. */

/* The oldest, or NULL. It stays until it is removed. */
const struct queued_snapshot *snapshot_queue_first(void);
void snapshot_queue_remove_first(void);

/* The earliest start of the parts that have ended since the last call; INT64_MAX if none has. */
int64_t snapshot_queue_take_parts_start(void);

#endif
