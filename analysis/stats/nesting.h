/* Self times of the zones of one thread, which arrive children first. It needs only depths, so it
 * also works on JSON Lines from which some zones were taken. */
#ifndef GPUZONE_ANALYSIS_STATS_NESTING_H
#define GPUZONE_ANALYSIS_STATS_NESTING_H

#include "analysis/common.h"
#include "trace/events.h"

/* Zones of one depth whose parent is still to come. */
struct siblings {
    int64_t start_ns, total_ns;
    uint32_t depth;
};

/* Starts as zeros; free() its items. */
typedef ARRAY(struct siblings) zone_nesting;

/* Returns the zone's time less that of its children. The array must have room for one more. */
static inline int64_t nesting_self_time(zone_nesting *nesting, const struct trace_cpu_zone *cpu)
{
    const int64_t ns = cpu->zone.end_ns - cpu->zone.start_ns;
    enum { MOST_KEPT_APART = 1 << 16 };
    int64_t children_ns = 0;
    while (nesting->count && nesting->items[nesting->count - 1].depth > cpu->depth) {
        const struct siblings *children = &nesting->items[--nesting->count];
        if (children->start_ns >= cpu->zone.start_ns)
            children_ns = saturating_sum(children_ns, children->total_ns);
    }
    /* Without a parent to show it, neighbours of one depth may not be siblings. */
    struct siblings *last = nesting->count ? &nesting->items[nesting->count - 1] : NULL;
    if (last && last->depth == cpu->depth && (cpu->parent || nesting->count >= MOST_KEPT_APART)) {
        last->total_ns = saturating_sum(last->total_ns, ns);
    } else if (cpu->depth > 0) {
        nesting->items[nesting->count++] = (struct siblings){cpu->zone.start_ns, ns, cpu->depth};
    }
    return ns > children_ns ? ns - children_ns : 0;
}

static inline zone_nesting *nesting_with_room(zone_nesting *nesting)
{
    if (!array_reserve(nesting, 1))
        out_of_memory();
    return nesting;
}

#endif
