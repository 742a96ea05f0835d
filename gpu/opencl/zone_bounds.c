/* Holding begins until there is a command, and choosing the stamp for an end. */
#include "gpu/opencl/zone_bounds.h"

#include "cpu/clock.h"
#include "cpu/pause.h"

/* Past this, an empty zone gets a marker, which takes the held marks with it. */
#define MAX_HELD_SIZE 4096

atomic_bool some_work_is_untimed;

/* Each empty zone has its begin there. */
static bool holds_marks(const struct zone_bounds *bounds)
{
    return bounds->held.bytes.count || bounds->held.failed;
}

static void give(struct zone_bounds *bounds, struct marks *marks, struct mark_edge edge)
{
    marks_set_edges(&bounds->held, edge);
    marks_append(marks, &bounds->held, 0);
    marks->failed |= bounds->held.failed;
    marks_clear(&bounds->held);
    bounds->empty_zones = 0;
}

void zone_bounds_begin(struct zone_bounds *bounds, const struct zone_start *zone)
{
    if (!bounds->empty_zones)
        bounds->held_capture = capture_state();
    marks_begin(&bounds->held, EDGE(STAMP_NEXT), zone);
    bounds->open_zones++;
    bounds->empty_zones++;
    bounds->begin_ticks = zone->ticks;
}

/* An empty zone shares whichever stamp the zone around it has got, or is to get. */
enum zone_end zone_bounds_end(struct zone_bounds *bounds, struct marks *marks)
{
    const uint32_t capture = capture_state();
    bounds->last_is_unknown |=
        capture != bounds->written_capture || capture_state_is_paused(capture);
    bounds->open_zones -= bounds->open_zones > 0;
    if (!bounds->empty_zones) {
        if (bounds->last_is_unknown)
            return END_NEEDS_LATE_MARKER;
    } else if (--bounds->empty_zones) {
        if (bounds->held.bytes.count >= MAX_HELD_SIZE)
            return END_NEEDS_MARKER;
        marks_end(&bounds->held, EDGE(STAMP_NEXT), SCOPE_ZONE);
        return END_MARKED;
    } else if (!bounds->open_zones || bounds->last_is_unknown) {
        return END_NEEDS_MARKER;
    }
    give(bounds, marks, EDGE(STAMP_PREVIOUS));
    marks_end(marks, EDGE(STAMP_PREVIOUS), SCOPE_ZONE);
    return END_MARKED;
}

/* A blocking call is written only when it returns, so a command from another thread may be written
 * long after later ones. */
void zone_bounds_give_to_work(struct zone_bounds *bounds, struct marks *marks,
                              uint64_t enqueued_ticks)
{
    const bool precedes_zone = enqueued_ticks < bounds->begin_ticks;
    bounds->last_is_unknown = precedes_zone || enqueued_ticks < bounds->written_ticks;
    if (bounds->open_zones) {
        bounds->written_ticks = clock_ticks();
        bounds->written_capture = capture_state();
    }
    if (precedes_zone || !holds_marks(bounds))
        return;
    const bool misses_work = some_work_is_untimed || bounds->held_capture != capture_state();
    give(bounds, marks, (struct mark_edge){.stamp = STAMP_NEXT, .approximate = misses_work});
}

void zone_bounds_give_to_marker(struct zone_bounds *bounds, struct marks *marks)
{
    if (holds_marks(bounds))
        give(bounds, marks,
             (struct mark_edge){.stamp = STAMP_NEXT, .approximate = bounds->empty_zones > 0});
}

void zone_bounds_give_up(struct zone_bounds *bounds, struct marks *marks)
{
    give(bounds, marks, EDGE(STAMP_NEXT));
    bounds->open_zones = 0;
}
