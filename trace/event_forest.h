/* Most of a large trace is CPU zones that have only a site and two times. A visitor can take those
 * many at a time, as forests, which is several times as quick as a call for each. */
#ifndef GPUZONE_TRACE_EVENT_FOREST_H
#define GPUZONE_TRACE_EVENT_FOREST_H

#include "trace/events.h"

enum { TRACE_FOREST_MAX_DEPTH = 32, TRACE_FOREST_MAX_ZONES = 704, TRACE_FOREST_MAX_SITES = 255 };

/* Those of a CPU zone that has no attributes, arguments, flows or name of its own. */
extern const struct trace_attributes no_attributes;

struct trace_forest_zone {
    uint32_t start_ns; /* from the forest's origin */
    uint32_t length_ns;
    uint32_t self_ns; /* in none of its children */
    uint16_t site;    /* an index in the forest's sites */
    uint16_t descendant_count;
};

/* Consecutive children of one parent, which are its roots, with all their descendants. They are all
 * finished, and were begun and ended by one thread without a switch of fibers. */
struct trace_forest {
    const struct trace_forest_zone *zones; /* in the order of their begins; never none */
    size_t count;
    int64_t origin_ns;
    int64_t start_ns, end_ns; /* of the first root and of the last */
    int64_t roots_ns;         /* the sum of their lengths */

    /* Neighbouring forests share these, so some may not be in use. Within a reading, the same
     * `sites_number` means the same sites of the same thread. It is never 0. */
    const struct trace_site *const *sites;
    size_t site_count;
    uint64_t sites_number;

    /* As each root has them in a trace_cpu_zone. */
    const struct trace_thread *thread;
    const struct trace_cpu_zone *parent;
    uint32_t depth;
    uint32_t tid;
};

/* The zone after this one's descendants. */
static inline const struct trace_forest_zone *
trace_forest_next_tree(const struct trace_forest_zone *zone)
{
    return zone + 1 + zone->descendant_count;
}

typedef bool trace_cpu_zone_fn(void *context, const struct trace_cpu_zone *cpu);

/* These call `visit` as a visitor without cpu_forest is called, and stop when it returns false: for
 * one root and its descendants, or for all. */
bool trace_forest_visit_tree(const struct trace_forest *forest,
                             const struct trace_forest_zone *root, trace_cpu_zone_fn *visit,
                             void *context);
bool trace_forest_visit(const struct trace_forest *forest, trace_cpu_zone_fn *visit, void *context);

/* Gives the forest to a visitor, whole or zone by zone. */
static inline bool trace_forest_deliver(const struct trace_forest *forest,
                                        const struct trace_visitor *visitor, void *context)
{
    return visitor->cpu_forest
               ? visitor->cpu_forest(context, forest)
               : !visitor->cpu_zone || trace_forest_visit(forest, visitor->cpu_zone, context);
}

#endif
