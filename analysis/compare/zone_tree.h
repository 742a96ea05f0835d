/* The zones of several runs, matched by name and nesting, with their costs in the last run. */
#ifndef GPUZONE_ANALYSIS_COMPARE_ZONE_TREE_H
#define GPUZONE_ANALYSIS_COMPARE_ZONE_TREE_H

#include "analysis/compare/run_survey.h"
#include "analysis/compare/shader_pairs.h"

enum zone_role {
    ROLE_WORK,
    ROLE_WAIT,       /* a CPU zone that only waits */
    ROLE_FRAMES,     /* a series of frames, each of which is one call */
    ROLE_QUEUE,      /* a queue's busy time, a piece for each submit */
    ROLE_ALL_QUEUES, /* the pieces of all queues */
    ROLE_WHOLE,      /* one call as long as the run. It is no row: waits are held against it */
    ROLE_SHADER,     /* the runs of a shader, by its id in the base runs. It is no row either */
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
    const char *new_name; /* if that differs, since it holds the id of an edited shader */
    enum zone_role role;
    const struct matched_zone *queue; /* of a GPU zone: the first by name of those that ran it */

    /* Of the last run. */
    struct costs costs;
    uint32_t thread; /* of a CPU zone, 1 + the index of the one that it last ran on */
    struct thread_use thread_use;
};

/* Starts as zeros. */
struct zone_tree {
    struct map zones, kinds, texts;
    struct shader_pairs shaders;
    struct matched_zone *whole, *all_queues;

    /* Of the last run. */
    struct counted_frames frames;
    bool ended_cleanly; /* every process stopped cleanly, and all GPU work finished */
};

/* A run's reading replaces the tree's costs by its own, and adds the zones that are new. Begin it,
 * survey the run into the tree's `frames` and `shaders`, read the trace with these visitors, and
 * end it with the trace's ends. */
struct run_reading *run_reading_begin(struct zone_tree *tree, struct run_survey *survey);
extern const struct trace_visitor run_reading_visitor, run_reading_dropped_visitor;
void run_reading_end(struct run_reading *run, int64_t start_ns, int64_t end_ns);
void zone_tree_free(struct zone_tree *tree);

/* The zone of a shader's own runs, or of its shared passes. NULL if no run had any. */
const struct matched_zone *zone_tree_find_shader(const struct zone_tree *tree, const char *id,
                                                 bool is_shared);

/* The names around the zone and its own, as the new runs have them: "frame > draw". The caller
 * frees it. */
char *matched_zone_path(const struct matched_zone *zone);

#endif
