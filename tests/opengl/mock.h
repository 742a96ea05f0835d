/* A bad driver's faults on top of a real one. It is linked ahead of EGL, and so lies below the
 * layer. One thread. */
#ifndef TESTS_OPENGL_MOCK_H
#define TESTS_OPENGL_MOCK_H

#include "tests/hostile/clock.h"

#include <stdatomic.h>
#include <stdbool.h>

/* All zero is the real driver. */
struct mock_gl {
    struct clock_faults clock; /* set these five before a context is made */
    bool no_counter_bits;
    bool no_clock_samples;
    bool no_profile_mask;
    const char *version; /* claimed, with no extension */
    bool disjoint;       /* cleared when it is read */
    bool nothing_available;
    int64_t available_until_ns; /* later stamps are not */
    bool context_lost;
    atomic_bool fences_are_pending; /* any thread may clear this */

    long live_queries;
    long reads_that_would_wait;
    long stamps;
    long timer_calls;
};

__attribute__((visibility("default"))) struct mock_gl *mock_gl(void);

#endif
