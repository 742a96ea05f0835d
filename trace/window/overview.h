/* A rough picture of a stretch that is too long to decode, in a bounded time. Its copy has the true
 * zones of the few pieces in which the longest begin. In place of all others it has nameless zones,
 * which span them. Frames and GPU zones are all there if they are few, and else none is. Of other
 * events it has scraps, which must be ignored. */
#ifndef GPUZONE_TRACE_WINDOW_OVERVIEW_H
#define GPUZONE_TRACE_WINDOW_OVERVIEW_H

#include "trace/window/choose.h"

/* Marks the index, and gives the choice for pieces_choose(). Nothing shorter than `resolution_ns`
 * is looked for. */
struct choice overview_choice(struct trace_index *index, int64_t from_ns, int64_t to_ns,
                              int64_t resolution_ns);

#endif
