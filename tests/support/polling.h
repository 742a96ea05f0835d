/* Scenarios in which a thread polls for GPU work, for any API, and what their traces must show. */
#ifndef TESTS_SUPPORT_POLLING_H
#define TESTS_SUPPORT_POLLING_H

#include "tests/support/timeline.h"

enum between_polls { POLLS_SPIN, POLLS_SLEEP, POLLS_WORK };

/* Polls until the work is done, which it must not be before `release` has run. That happens on
 * another thread, once many polls have failed. */
void poll_until_done(enum between_polls between, bool (*is_done)(void *), void (*release)(void *),
                     void *context);

/* There are so many waits by polling, and each begins after the one before has ended. */
void assert_polled(const struct timeline *timeline, size_t count);

#endif
