/* Which of a queue's work took the time, or grew: a tree of its zones by name, over some frames. */
#ifndef GPUZONE_ANALYSIS_VERDICT_GPU_PROFILE_H
#define GPUZONE_ANALYSIS_VERDICT_GPU_PROFILE_H

#include "analysis/verdict/breakdown.h"
#include "analysis/verdict/renamed_passes.h"

struct gpu_amount {
    int64_t ns;
    int64_t unnamed_ns; /* how much of that is in no zone with a name of the program's */
    int64_t count;
};

/* The zones of one name below the same named zones.
 *
 * Or a part of such a node, which is then its `parent`: the time in it of one shader, of the passes
 * of one name that several shaders share, or of barriers. With no parent, it is a part of all work.
 */
struct gpu_node {
    struct map_entry entry;
    const struct gpu_name *name;
    const struct gpu_node *parent; /* or NULL */
    bool is_named;                 /* by the program; only such a one is a parent */
    ARRAY(struct gpu_amount) by_window;
    struct gpu_amount actual, typical;
    int64_t growth_ns; /* over the typical time, if the profile has a base; else all of its time */
    /* In the first window: two of its instances, and the end of the last. */
    struct gpu_zone_row first, longest;
    const struct zone_shaders *shaders; /* of a part's first instance; NULL for barriers */
    bool has_draws; /* of a part that shaders share: its draws were timed, and miss most of it */
    int64_t last_end_ns;
};

struct gpu_profile {
    struct map nodes, parts;
    pass_names first_passes;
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

static inline int64_t gpu_node_growth_ns(const struct gpu_node *node)
{
    return node ? node->growth_ns : 0;
}

/* The parts of a node, or with NULL of all work, that took time or grew. The dearest is first;
 * free() the items. */
typedef ARRAY(const struct gpu_node *) gpu_parts;
gpu_parts gpu_profile_parts(const struct gpu_profile *profile, const struct gpu_node *node);
/* How many of a node's parts that are of shaders ran in the judged time, grown or not. */
size_t gpu_profile_shader_count(const struct gpu_profile *profile, const struct gpu_node *node);
/* The node's dearest part, if that is of shaders and no small share of the node; else NULL. */
const struct gpu_node *gpu_profile_main_part(const struct gpu_profile *profile,
                                             const struct gpu_node *node);

#endif
