/* Pausing and resuming a recording from outside: the request, and the state that follows from it.
 *
 * A command puts a request in the mailbox and in the pools. The writer obeys the latest one, and
 * keeps the state in its pool's header, where the recording threads read it. Each is one word, so
 * no party needs a lock, and any value is harmless. */
#ifndef GPUZONE_FORMAT_CAPTURE_H
#define GPUZONE_FORMAT_CAPTURE_H

#include "format/settings.h"

enum capture_mode {
    CAPTURE_UNASKED, /* no request yet; as a state, that of a recorder which cannot pause */
    CAPTURE_PAUSED,
    CAPTURE_RUNNING,
    CAPTURE_AT_DETAIL, /* plus an enum detail: running, at that and not the recording's own */
};

/* A state is a mode, below a count that rises at both edges of each pause. So a recording that
 * begins paused begins with a count of 1. */
#define CAPTURE_MODE_BITS 3
#define CAPTURE_MODE_MASK ((1u << CAPTURE_MODE_BITS) - 1)

static inline unsigned capture_mode_of(uint64_t state_or_request)
{
    return state_or_request & CAPTURE_MODE_MASK;
}

static inline uint32_t capture_edges_of(uint32_t state)
{
    return state >> CAPTURE_MODE_BITS;
}

static inline uint32_t capture_state_after(uint32_t state, unsigned mode)
{
    const bool is_edge = (mode == CAPTURE_PAUSED) != (capture_mode_of(state) == CAPTURE_PAUSED);
    return (capture_edges_of(state) + is_edge) << CAPTURE_MODE_BITS | mode;
}

/* A request is a mode, below the time at which that turns into CAPTURE_PAUSED, below a serial
 * number that may wrap. The time is in ms of the wall clock, which no time namespace moves; 0 is
 * never. */
#define CAPTURE_END_BITS 42
#define CAPTURE_SERIAL_SHIFT (CAPTURE_MODE_BITS + CAPTURE_END_BITS)
#define CAPTURE_LAST_END_MS (((int64_t)1 << CAPTURE_END_BITS) - 1)

static inline uint64_t capture_request_after(uint64_t request, unsigned mode, int64_t end_ms)
{
    return ((request >> CAPTURE_SERIAL_SHIFT) + 1) << CAPTURE_SERIAL_SHIFT |
           (uint64_t)end_ms << CAPTURE_MODE_BITS | mode;
}

/* On the wall clock; 0: never. */
static inline int64_t capture_request_end_ns(uint64_t request)
{
    return (int64_t)(request >> CAPTURE_MODE_BITS & CAPTURE_LAST_END_MS) * 1000000;
}

static inline unsigned capture_request_mode_at(uint64_t request, int64_t realtime_ns)
{
    const int64_t end_ns = capture_request_end_ns(request);
    return end_ns && realtime_ns >= end_ns ? CAPTURE_PAUSED : capture_mode_of(request);
}

/* Two requests that are made at once get one serial number. All parties still agree on the later.
 */
static inline uint64_t capture_request_later(uint64_t a, uint64_t b)
{
    return !capture_mode_of(b) || (capture_mode_of(a) && (int64_t)(a - b) > 0) ? a : b;
}

/* `word` may be NULL. */
static inline uint64_t capture_request_read(const uint64_t *word)
{
    return word ? __atomic_load_n(word, __ATOMIC_RELAXED) : 0;
}

/* Leaves a later request in place. */
static inline void capture_request_put(uint64_t *word, uint64_t request)
{
    uint64_t seen = capture_request_read(word);
    while (!__atomic_compare_exchange_n(word, &seen, capture_request_later(seen, request), false,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        continue;
}

#endif
