/* The edges of a queue's zones, where they are those of the first and the last command within.
 * An edge shares a stamp with the submit that is written next, or was written last. That is not
 * always the command that runs next or ran last. All need the queue's lock. */
#ifndef GPUZONE_GPU_OPENCL_EDGES_H
#define GPUZONE_GPU_OPENCL_EDGES_H

#include "gpu/marks.h"

/* Starts as zero. */
struct edges {
    struct marks held;      /* those that go into the next command's submit */
    unsigned open_zones;    /* that began here */
    unsigned empty_zones;   /* the innermost of those, which have no command yet */
    uint64_t begin_ticks;   /* of the last begin */
    uint64_t written_ticks; /* when the last command in a zone was written */
    bool last_is_unknown;   /* the last stamp may be of any earlier command */
};

enum zone_end {
    END_MARKED,
    END_NEEDS_MARKER,
    END_NEEDS_LATE_MARKER, /* which may run long after the zone's last command */
};

void edges_begin(struct edges *edges, const struct zone_start *zone);

/* Adds to `marks` what is to be written at once. */
enum zone_end edges_end(struct edges *edges, struct marks *marks);

/* These add the held edges to the marks of a command, before its start is stamped. */
void edges_give_to_work(struct edges *edges, struct marks *marks, uint64_t enqueued_ticks);
void edges_give_to_marker(struct edges *edges, struct marks *marks);

/* Adds them as they are, and forgets the zones. */
void edges_give_up(struct edges *edges, struct marks *marks);

#endif
