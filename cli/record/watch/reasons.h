/* Says, for each process by name, why it or one of its APIs has no GPU work in the trace. */
#ifndef GPUZONE_CLI_RECORD_WATCH_REASONS_H
#define GPUZONE_CLI_RECORD_WATCH_REASONS_H

#include "cli/record/watch/watcher.h"

/* What the trace holds of one process. Sets of APIs are as in format/apis.h. */
struct recorded_process {
    int pid; /* 0 if it recorded nothing, and is known only from samples */
    const char *name;
    unsigned called_apis; /* those with a CPU zone of the layer's */
    unsigned timed_apis;  /* those with a GPU zone */
    uint64_t marked_frames;
    uint64_t present_frames;
    bool has_losses;
    bool was_paused;     /* so it may have used an API unseen */
    unsigned attributed; /* starts as 0, and is for reasons_print() */
};

/* To be called once. True if something that ran was not recorded. Reorders `recorded`. `is_whole`
 * is false if some recording could not be put into the trace. */
bool reasons_print(struct recorded_process *recorded, size_t count, bool is_whole,
                   const struct seen_processes *seen);

#endif
