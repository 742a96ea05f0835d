/* The shaders of both sides of a comparison, and which new one is an edit of which old one. */
#ifndef GPUZONE_ANALYSIS_COMPARE_SHADER_PAIRS_H
#define GPUZONE_ANALYSIS_COMPARE_SHADER_PAIRS_H

#include "analysis/compare/sides.h"
#include "analysis/shaders/times.h"

enum shader_order { ORDER_OF_USE, ORDER_OF_CREATION, SHADER_ORDER_COUNT };

/* Where a shader without a partner comes in an order. */
struct shader_position {
    uint64_t key;  /* of the pairs around it, and its place among the others there; 0: unknown */
    bool is_alone; /* between those pairs */
};

/* As in the first run of its side that has it. It outlives that run's trace. */
struct compared_shader {
    struct map_entry entry; /* by id */
    const char *name;
    const char *title;   /* the name that the program gave it, or else its hint; may be empty */
    const char *shape;   /* its API, kind and stages */
    const char *variant; /* its entry points and specialization */
    const char *stage_hashes;
    const char *place; /* the label and pass of its first run, without ids; NULL if neither */
    double figures[FIGURE_COUNT], occupancy;

    /* Only in the first run of a side; NO_TIME if it has none. */
    int64_t order_ns[SHADER_ORDER_COUNT];
    uint32_t created_tid;

    struct shader_position positions[SHADER_ORDER_COUNT];

    struct compared_shader *partner; /* of the other side: itself, or else what it is paired with */
    const char *paired_by;           /* of a new shader whose partner is another; else NULL */
    bool is_edit;    /* by its name or code; else it only stands in the same place */
    bool is_settled; /* an earlier run has been read under its present partner */
};

/* Starts as zeros. */
struct shader_pairs {
    struct map sides[SIDE_COUNT];
    struct map old_ids; /* by the ids of edited shaders, whole and short */
    struct map texts;
};

/* All base runs come first. A new run's shaders get their partners. */
void shader_pairs_add_run(struct shader_pairs *pairs, enum comparison_side side,
                          const struct shader_catalog *catalog, struct shader_times *times);
void shader_pairs_free(struct shader_pairs *pairs);

/* The id of a new shader's old self, or else its own. */
const char *shader_pairs_base_id(const struct shader_pairs *pairs, const char *id);

/* The name of a new run's zone, with the ids of edited shaders changed back to
 * those of their old selves. The caller frees it. NULL if it holds none. */
char *shader_pairs_old_name(const struct shader_pairs *pairs, const char *name);

#endif
