/* Turns a forest into single zones. */
#include "trace/event_forest.h"

const struct trace_attributes no_attributes = {"", "", TRACE_NO_COLOR, TRACE_NO_CORE, TRACE_NO_CORE,
                                               {0}};

/* Visits the trees from the root `zone` up to `end`. */
static bool visit_trees(const struct trace_forest *forest, const struct trace_forest_zone *zone,
                        const struct trace_forest_zone *end, trace_cpu_zone_fn *visit,
                        void *context)
{
    struct {
        struct trace_cpu_zone event;
        const struct trace_forest_zone *zone;
    } open[TRACE_FOREST_MAX_DEPTH];
    for (uint32_t depth = 0, depths_filled = 0; zone < end; zone++) {
        struct trace_cpu_zone *event = &open[depth].event;
        if (depth == depths_filled) {
            *event =
                (struct trace_cpu_zone){.zone.attributes = &no_attributes,
                                        .thread = forest->thread,
                                        .parent = depth ? &open[depth - 1].event : forest->parent,
                                        .depth = forest->depth + depth,
                                        .tid = forest->tid,
                                        .end_tid = forest->tid};
            depths_filled++;
        }
        event->zone.site = forest->sites[zone->site];
        event->zone.name = event->zone.site->name;
        event->zone.start_ns = event->zone.end_ns = forest->origin_ns + zone->start_ns;
        open[depth++].zone = zone;
        while (depth && trace_forest_next_tree(open[depth - 1].zone) == zone + 1) {
            event = &open[--depth].event;
            event->zone.end_ns += open[depth].zone->length_ns;
            if (!visit(context, event))
                return false;
        }
    }
    return true;
}

bool trace_forest_visit_tree(const struct trace_forest *forest,
                             const struct trace_forest_zone *root, trace_cpu_zone_fn *visit,
                             void *context)
{
    return visit_trees(forest, root, trace_forest_next_tree(root), visit, context);
}

bool trace_forest_visit(const struct trace_forest *forest, trace_cpu_zone_fn *visit, void *context)
{
    return visit_trees(forest, forest->zones, forest->zones + forest->count, visit, context);
}
