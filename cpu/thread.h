/* The calling thread's stream, and the zones, fibers and names that go into it. */
#ifndef GPUZONE_CPU_THREAD_H
#define GPUZONE_CPU_THREAD_H

#include "cpu/definitions.h"
#include "cpu/pause.h"
#include "cpu/session_state.h"
#include "cpu/thread_life.h"
#include "format/records.h"

#include <gpuzone/gpuzone.h>

/* For zones around the API calls that the engines hook; their place in our source tells nothing. */
#define API_SITE(name)         \
    {                          \
        name, NULL, NULL, 0, 0 \
    }

/* Runs the statement in a zone. */
#define API_ZONE(name, statement)                                      \
    do {                                                               \
        static gpuzone_site api_site = API_SITE(name);                 \
        const uint64_t api_start_ticks = thread_zone_begin(&api_site); \
        statement;                                                     \
        thread_zone_end(api_start_ticks);                              \
    } while (0)

/* Begins a zone around a call of an API, with the thread's CPU clock read at its edges if that is
 * due. Returns the zone's start, or 0 if it is not recorded. */
uint64_t thread_zone_begin(gpuzone_site *site);

/* Ends the innermost zone, given what its begin returned. */
void thread_zone_end(uint64_t start_ticks);

void thread_zone_add_argument(const char *key, uint64_t value);

/* Writes a record of STREAM_THREAD. */
void thread_write(enum record_type type, const void *fields, size_t size);

__attribute__((cold)) uint32_t thread_introduce(void);

/* The calling thread's id, for use in a record: this makes sure that the trace has its name. */
static inline uint32_t thread_id(void)
{
    const struct recorder_thread *self = recorder_thread();
    return self && self->tid && self->introduced_in == session_recording_number()
               ? self->tid
               : thread_introduce();
}

/* Until a raw child has run its fork handlers, the state that it sees is its parent's. */
static inline bool thread_is_paused(void)
{
    if (__builtin_expect(!session_is_paused(), true))
        return false;
    os_notice_fork();
    return true;
}

__attribute__((cold)) struct record_stream *thread_join_or_leave(void);

/* Guards the thread (cpu/thread_guard.h) until thread_leave(), and gives its stream. NULL, with no
 * need to leave, if nothing can be recorded. */
static inline __attribute__((always_inline)) struct record_stream *thread_enter_stream(void)
{
    if (!gpuzone_recording_() || thread_is_paused() || !thread_try_guard())
        return NULL;
    const struct recorder_thread *self = recorder_thread();
    return self && self->stream && stream_is_recording(self->stream) &&
                   self->capture_state == capture_state()
               ? self->stream
               : thread_join_or_leave();
}

/* With the stream entered: a zone's begin, or its end if `site` is 0. */
static inline void thread_write_edge(struct recorder_thread *self, uint32_t site, uint64_t ticks)
{
    stream_write_zone_edge(self->stream, site, ticks);
    if (os_local.has_ended && site)
        self->late_zones++;
    else if (self->late_zones)
        self->late_zones--;
}

#endif
