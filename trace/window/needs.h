/* What a stretch of time needs from outside it, found from the events of a reading. */
#ifndef GPUZONE_TRACE_WINDOW_NEEDS_H
#define GPUZONE_TRACE_WINDOW_NEEDS_H

#include "trace/trace.h"

struct cut_needs {
    struct trace *trace;
    uint32_t pid;           /* of the chosen process, or 0 */
    int64_t from_ns, to_ns; /* the stretch; needs_widen() widens it */
    struct map locks, tracks, fibers, allocations;
    struct map losses; /* of struct process_losses */
};

struct process_losses {
    struct map_entry entry; /* by process */
    uint64_t counts[LOSS_CAUSE_LIMIT];
};

/* Widens the stretch by what its figures depend on: the frames that it reaches into, and the zones,
 * waits and GPU work that cross their edges, unless those are far longer. Takes two readings. */
void needs_widen(struct cut_needs *needs);

/* Finds the locks, slices, fibers and allocations that are open at its edges. Takes a reading. */
void needs_find_open(struct cut_needs *needs);
void needs_free(struct cut_needs *needs);

enum record_need {
    NEED_NONE,     /* unless it lies in the stretch */
    NEED_IN_PLACE, /* with the zones around it */
    NEED_ANYWHERE, /* without them */
    NEED_ABSENT,   /* its other half is left out, so it must be too */
};

/* `fiber` is the one that the thread is in before the record, or 0. */
enum record_need needs_record(const struct cut_needs *needs, const struct stream *stream,
                              const struct record *record, uint64_t fiber);

#endif
