/* The zones of several runs, matched by name and nesting, with their costs in the last run. */
#ifndef GPUZONE_ANALYSIS_COMPARE_ZONE_TREE_H
#define GPUZONE_ANALYSIS_COMPARE_ZONE_TREE_H

#include "analysis/compare/costs.h"
#include "analysis/selection.h"

enum zone_role {
    ROLE_WORK,
    ROLE_WAIT,       /* a CPU zone that only waits */
    ROLE_FRAMES,     /* a series of frames, each of which is one call */
    ROLE_QUEUE,      /* a queue's busy time, a piece for each submit */
    ROLE_ALL_QUEUES, /* the pieces of all queues */
    ROLE_WHOLE,      /* one call as long as the run. It is no row: waits are held against it */
};

/* A thread's time per frame. Zeros if the trace does not tell. */
struct thread_use {
    double sleep_ns; /* outside the zones that are known as waits */
    double awake_ns;
};

struct matched_zone {
    struct map_entry entry; /* by its parent, kind and name */
    const struct matched_zone *parent;
    unsigned depth;
    const char *kind;
    const char *name;
    char *path; /* "frame > draw" */
    enum zone_role role;
    const struct matched_zone *queue; /* of a GPU zone: the first by name of those that ran it */

    /* Of the last run. */
    struct costs costs;
    uint32_t thread; /* of a CPU zone, 1 + the index of the one that it last ran on */
    struct thread_use thread_use;
};

/* Starts as zeros. */
struct zone_tree {
    struct map zones, kinds;
    struct matched_zone *whole, *all_queues;

    /* Of the last run. */
    struct counted_frames frames;
    bool ended_cleanly; /* every process stopped cleanly, and all GPU work finished */
};

/* A run's reading replaces the tree's costs by its own, and adds the zones that are new. Begin it,
 * read the tree's `frames`, read the trace with these visitors, and end it with the trace's ends.
 */
struct run_reading *run_reading_begin(struct zone_tree *tree, const struct selection *selection);
extern const struct trace_visitor run_reading_visitor, run_reading_dropped_visitor;
void run_reading_end(struct run_reading *run, int64_t start_ns, int64_t end_ns);
void zone_tree_free(struct zone_tree *tree);

#endif
