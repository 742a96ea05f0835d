/* A reading of the zones that a question names, by the rows that `stats` has for them. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_ZONE_WALK_H
#define GPUZONE_CLI_VIEW_FIGURES_ZONE_WALK_H

#include "analysis/pauses.h"
#include "cli/input/input.h"

enum zone_type { ZONE_OF_CPU, ZONE_OF_GPU, ZONE_SLICE, ZONE_TYPE_COUNT };
/* As in JSON Lines. */
extern const char *const zone_type_names[ZONE_TYPE_COUNT];

/* A row of `stats`. */
struct zone_key {
    enum zone_type type;
    uint32_t pid;
    const char *name;
    const char *kind, *queue; /* NULL unless it is of the GPU */
};

/* Whatever is NULL or 0 matches any. Names are as the page shows them. */
struct zone_query {
    const char *type, *name, *kind, *queue;
    const char *text; /* that the name holds, in any case */
    uint32_t pid;
    /* These choose among the zones of one key. */
    const char *shader;         /* the start of the id of a GPU zone's */
    int64_t least_ns, below_ns; /* of its length */
};

bool zone_query_matches(const struct zone_query *query, const struct zone_key *key);

/* The zones of one key. */
struct zone_total {
    struct zone_key key;
    uint64_t count;
    int64_t total_ns;
};

/* Its pointers last as long as the input. */
struct zone_instance {
    const struct zone_key *key; /* this one only as long as the walk */
    int64_t start_ns, end_ns;
    const struct trace_thread *thread; /* NULL on a queue */
    const struct trace_track *track;   /* of a slice */
    const struct trace_queue *queue;
    int64_t paused_ns; /* what no figure counts of it */
};

static inline int64_t zone_instance_ns(const struct zone_instance *instance)
{
    return instance->end_ns - instance->start_ns - instance->paused_ns;
}

/* Starts as zeros, but for the first four. */
struct zone_walk {
    struct zone_query query;
    struct time_range ends; /* only zones that end in this, bounds included, count */
    void (*take)(void *context, const struct zone_instance *instance); /* may be NULL */
    void *context;

    struct map groups; /* of struct zone_group */
    struct map kinds;
    struct pauses pauses;
    ARRAY(struct zone_group *) by_site; /* the last that each site's CPU zones were of */
    uint64_t sites_number;
    ARRAY(struct zone_group *) by_forest_site;
};

struct zone_group {
    struct map_entry entry;
    struct zone_total total; /* counts nothing unless it matches */
    bool matches;
};

bool zone_walk_read(struct zone_walk *walk, struct input *input);
void zone_walk_free(struct zone_walk *walk);

#endif
