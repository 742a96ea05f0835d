/* Zones that begin at the first command within them and end at the last, and so need no markers. A
 * begin or end shares a stamp with the submit that is written next, or was written last. That is
 * not always the command that runs next or ran last. The functions that take a zone_bounds need the
 * queue's lock. */
#ifndef GPUZONE_GPU_OPENCL_ZONE_BOUNDS_H
#define GPUZONE_GPU_OPENCL_ZONE_BOUNDS_H

#include "gpu/marks.h"

#include <stdatomic.h>

/* Set once the program has looked up a function whose work is not timed from start to end. Zones
 * then need markers. */
extern atomic_bool some_work_is_untimed;

/* Starts as zero. */
struct zone_bounds {
    struct marks held;      /* begins and ends that go into the next command's submit */
    unsigned open_zones;    /* that began here */
    unsigned empty_zones;   /* the innermost of those, which have no command yet */
    uint64_t begin_ticks;   /* of the last begin */
    uint64_t written_ticks; /* when the last command in a zone was written */
    bool last_is_unknown;   /* the last stamp may be of any earlier command */

    /* The capture_state() at the first held begin, and at the last command in a zone. If it has
     * changed since, commands may have run untimed. */
    uint32_t held_capture, written_capture;
    atomic_uint skipped_zones; /* the innermost open ones, which began in a pause; needs no lock */
};

enum zone_end {
    END_MARKED,
    END_NEEDS_MARKER,
    END_NEEDS_LATE_MARKER, /* which may run long after the zone's last command */
};

void zone_bounds_begin(struct zone_bounds *bounds, const struct zone_start *zone);

/* Ends a zone, or says that a marker must. Adds to `marks` what is to be written at once. */
enum zone_end zone_bounds_end(struct zone_bounds *bounds, struct marks *marks);

/* These add the held marks to those of a command, before its start is stamped. */
void zone_bounds_give_to_work(struct zone_bounds *bounds, struct marks *marks,
                              uint64_t enqueued_ticks);
void zone_bounds_give_to_marker(struct zone_bounds *bounds, struct marks *marks);

/* Adds the held marks as they are, and forgets the zones. */
void zone_bounds_give_up(struct zone_bounds *bounds, struct marks *marks);

#endif
