/* Holding begins until there is a command, and choosing the stamp for an end. */
#include "gpu/opencl/edges.h"

#include "cpu/clock.h"
#include "gpu/opencl/hooks.h"

/* Past this, an empty zone gets a marker, which takes the held marks with it. */
#define MAX_HELD_SIZE 4096

static void give(struct edges *edges, struct marks *marks, struct edge edge)
{
    marks_set_edges(&edges->held, edge);
    marks_append(marks, &edges->held, 0);
    marks->failed |= edges->held.failed;
    marks_clear(&edges->held);
    edges->empty_zones = 0;
}

void edges_begin(struct edges *edges, const struct zone_start *zone)
{
    marks_begin(&edges->held, EDGE(STAMP_NEXT), zone);
    edges->open_zones++;
    edges->empty_zones++;
    edges->begin_ticks = zone->ticks;
}

/* An empty zone shares whichever stamp the zone around it has got, or is to get. */
enum zone_end edges_end(struct edges *edges, struct marks *marks)
{
    edges->open_zones -= edges->open_zones > 0;
    if (!edges->empty_zones) {
        if (edges->last_is_unknown)
            return END_NEEDS_LATE_MARKER;
    } else if (--edges->empty_zones) {
        if (edges->held.bytes.count >= MAX_HELD_SIZE)
            return END_NEEDS_MARKER;
        marks_end(&edges->held, EDGE(STAMP_NEXT), SCOPE_ZONE);
        return END_MARKED;
    } else if (!edges->open_zones || edges->last_is_unknown) {
        return END_NEEDS_MARKER;
    }
    give(edges, marks, EDGE(STAMP_PREVIOUS));
    marks_end(marks, EDGE(STAMP_PREVIOUS), SCOPE_ZONE);
    return END_MARKED;
}

/* A blocking call is written only when it returns, so another thread's may be long overtaken. */
void edges_give_to_work(struct edges *edges, struct marks *marks, uint64_t enqueued_ticks)
{
    const bool precedes_zone = enqueued_ticks < edges->begin_ticks;
    edges->last_is_unknown = precedes_zone || enqueued_ticks < edges->written_ticks;
    if (edges->open_zones)
        edges->written_ticks = clock_ticks();
    if (!precedes_zone)
        give(edges, marks,
             (struct edge){.stamp = STAMP_NEXT, .approximate = extensions_hide_work()});
}

void edges_give_to_marker(struct edges *edges, struct marks *marks)
{
    give(edges, marks, (struct edge){.stamp = STAMP_NEXT, .approximate = edges->empty_zones > 0});
}

void edges_give_up(struct edges *edges, struct marks *marks)
{
    give(edges, marks, EDGE(STAMP_NEXT));
    edges->open_zones = 0;
}
