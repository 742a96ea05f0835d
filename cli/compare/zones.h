/* The zones of several runs, matched by name and nesting, with their costs in the last run. */
#ifndef GPUZONE_CLI_COMPARE_ZONES_H
#define GPUZONE_CLI_COMPARE_ZONES_H

#include "analysis/dictionary.h"
#include "cli/compare/costs.h"

enum role {
    ROLE_WORK,
    ROLE_WAIT,       /* a CPU zone that only waits */
    ROLE_FRAMES,     /* a series of frames, each of which is one call */
    ROLE_QUEUE,      /* a queue's busy time, a piece for each submit */
    ROLE_ALL_QUEUES, /* the pieces of them all */
    ROLE_WHOLE,      /* one call as long as the run. It is no row: waits are held against it */
};

/* Of a thread's time per frame. Zeros if the trace does not tell. */
struct thread_use {
    double sleep_ns; /* outside the zones that are known as waits */
    double awake_ns;
};

struct zone {
    struct entry entry; /* by its parent, kind and name */
    const struct zone *parent;
    unsigned depth;
    const char *kind;
    const char *name;
    enum role role;
    const struct zone *queue; /* of a GPU zone, the one that it last ran on */

    /* Of the last run. */
    struct costs costs;
    uint32_t thread; /* of a CPU zone, 1 + the index of the one that it last ran on */
    struct thread_use thread_use;
};

/* Starts as zeros. */
struct zones {
    struct dictionary all, kinds;
    struct zone *whole, *all_queues;

    /* Of the last run. */
    struct counted_frames frames;
    bool stopped_cleanly, finished_gpu_work;
};

/* Replaces the costs by those of this run, and adds the zones that are new. */
bool matched_zones_read(struct zones *zones, struct input *input);
void matched_zones_free(struct zones *zones);

/* "frame > draw". The caller frees it. */
char *zone_path(const struct zone *zone);

#endif
