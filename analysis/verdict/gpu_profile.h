/* Which of a queue's work took the time, or grew: a tree of its zones by name, over some frames. */
#ifndef GPUZONE_ANALYSIS_VERDICT_GPU_PROFILE_H
#define GPUZONE_ANALYSIS_VERDICT_GPU_PROFILE_H

#include "analysis/verdict/breakdown.h"

struct gpu_amount {
    int64_t ns;
    int64_t unnamed_ns; /* how much of that is in no zone with a name of the program's */
    int64_t count;
};

/* The zones of one name below the same named zones. */
struct gpu_node {
    struct map_entry entry;
    const struct gpu_name *name;
    const struct gpu_node *parent; /* or NULL */
    bool is_named;                 /* by the program; only such a one is a parent */
    ARRAY(struct gpu_amount) by_window;
    struct gpu_amount actual, typical;
    /* In the first window: two of its instances, and the end of the last. */
    struct gpu_zone_row first, longest;
    int64_t last_end_ns;
};

struct gpu_profile {
    struct map nodes;
    size_t window_count;
    bool has_base;
    int64_t error_ns;               /* the most of any zone */
    const struct gpu_node *culprit; /* or NULL */
    const struct gpu_node
        *multiplied; /* the culprit, or a node in it, whose count grew as its time did */
};

/* Adds a frame's work: what was submitted in it. Without `is_frame`, all that ran in the window. */
void gpu_profile_add(struct gpu_profile *profile, struct model *model, uint32_t queue,
                     const struct thread_window *window, bool is_frame);

enum gpu_measure {
    GPU_FIRST_WHOLE,  /* the first window's times, beside the medians of the others */
    GPU_FIRST_GROWTH, /* by how much those exceed the medians */
    GPU_MEDIANS,      /* of all windows */
};
void gpu_profile_finish(struct gpu_profile *profile, enum gpu_measure measure);
void gpu_profile_free(struct gpu_profile *profile);

int64_t gpu_node_growth_ns(const struct gpu_profile *profile, const struct gpu_node *node);

#endif
