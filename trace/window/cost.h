/* Estimates what it would take to copy and read the chosen pieces of an index. */
#ifndef GPUZONE_TRACE_WINDOW_COST_H
#define GPUZONE_TRACE_WINDOW_COST_H

#include "trace/window/index.h"

/* Whether all its events are. Records that were all written at one moment go by their stated times.
 */
bool piece_is_within(const struct piece *piece, int64_t from_ns, int64_t to_ns);

/* Whether their records in the stretch come to at most that many bytes, a queue's counting several
 * times over. With `counts_outside`, so do those outside it, but for the few that any window needs.
 * While groups are chosen, it may say so wrongly. */
bool cost_is_within(struct trace_index *index, int64_t from_ns, int64_t to_ns, bool counts_outside,
                    uint64_t most_bytes);

#endif
