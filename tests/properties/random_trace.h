/* Seeded traces with some of everything: threads, a fiber, slices, locks, frames, and a queue of
 * each API. Times lie on a coarse grid, so that many edges are equal and many zones empty. */
#ifndef TESTS_PROPERTIES_RANDOM_TRACE_H
#define TESTS_PROPERTIES_RANDOM_TRACE_H

#include <stdint.h>

enum { RANDOM_FRAMES = 40, RANDOM_GRID_NS = 100000 };

/* Returns the path of a new trace of one process, whose threads' ids start with its own. */
const char *random_trace(uint64_t seed, uint32_t pid);

#endif
