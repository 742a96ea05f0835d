/* Whether the recording is paused, and the detail that was asked for. Any thread; a load or two.
 *
 * A paused recording stays open: session_is_recording() is true, and its number stays. Threads'
 * streams, frames and counters then take nothing. Queues' streams, definitions, displays and losses
 * still do, so that work in flight can complete; an engine starts no new work. */
#ifndef GPUZONE_CPU_PAUSE_H
#define GPUZONE_CPU_PAUSE_H

#include "cpu/settings.h"
#include "format/capture.h"
#include "format/pool.h"

/* In the pool's header, once there is one. */
extern const uint32_t *capture_state_word __attribute__((visibility("hidden")));

/* Differs after a pause, also one that is over, and with the detail. Compare it, or give it to
 * those below. */
static inline uint32_t capture_state(void)
{
    return __atomic_load_n(__atomic_load_n(&capture_state_word, __ATOMIC_RELAXED),
                           __ATOMIC_RELAXED);
}

static inline bool capture_state_is_paused(uint32_t state)
{
    return capture_mode_of(state) == CAPTURE_PAUSED;
}

/* Whether `resume --detail` has replaced the recording's own detail. */
static inline bool capture_state_has_detail(uint32_t state)
{
    return capture_mode_of(state) - CAPTURE_AT_DETAIL <= DETAIL_DRAW;
}

/* While paused, the recording's own. */
static inline enum detail capture_state_detail(uint32_t state)
{
    return capture_state_has_detail(state)
               ? (enum detail)(capture_mode_of(state) - CAPTURE_AT_DETAIL)
               : settings.detail;
}

static inline bool session_is_paused(void)
{
    return capture_state_is_paused(capture_state());
}

/* For cpu/session.c. Sets a new recording's state: by the request for the whole tree, which may be
 * NULL, or the one that a forked child has inherited; else by GPUZONE_PAUSED, if `may_pause`. */
void capture_state_begin(struct pool_header *header, const uint64_t *tree_request, bool may_pause);
void capture_state_inherit(const struct pool_header *parent);

#endif
