/* The calling thread's stream, and the zones, fibers and names that go into it. */
#ifndef GPUZONE_CPU_THREAD_H
#define GPUZONE_CPU_THREAD_H

#include "cpu/definitions.h"
#include "format/records.h"

#include <gpuzone/gpuzone.h>
#include <stdbool.h>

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

/* A zone for a call of an API, with the thread's CPU clock read at its edges where that is due.
 * Returns the zone's start, or 0 if it is not recorded. */
uint64_t thread_zone_begin(gpuzone_site *site);

/* Ends the innermost zone, given what its begin returned. */
void thread_zone_end(uint64_t start_ticks);

void thread_zone_add_argument(const char *key, uint64_t value);

/* A record of STREAM_THREAD. */
void thread_write(enum record_type type, const void *fields, size_t size);

/* The calling thread's id, once the trace has its name. */
uint32_t thread_id(void);

/* The same, with no effect on the trace. */
uint32_t thread_own_id(void);

/* Notes the system's name for the calling thread again, since threads are often named late. */
void thread_refresh_name(void);

/* The recorder may call the program's code, such as its malloc(), or be interrupted by it, and that
 * may call gpuzone. While a thread is guarded, its events are dropped and counted. Returns whether
 * it was. */
bool thread_guard_set(bool guarded);

/* Guards the thread until thread_leave(). False if it is in the recorder already, or if gpuzone is
 * disabled. */
bool thread_enter(void);
void thread_leave(void);

/* The same, giving the thread's stream. NULL, with no need to leave, if nothing can be recorded. */
struct stream *thread_enter_stream(void);

/* A quicker thread_leave(), for a caller that still has that stream. */
void thread_leave_stream(const struct stream *stream);

/* Between those two: a zone's begin, or its end if `site` is 0. */
void thread_write_edge(uint32_t site, uint64_t ticks);

/* Between those two: records the thread's CPU time, unless that was done a moment ago. */
void thread_read_cpu_clock(void);

/* The same, just outside an edge of the program's own zone, if another thread has asked for it. */
void thread_read_cpu_clock_if_called_on(void);

/* Changes with each frame, and each call of an API that gets a zone. */
uint32_t thread_call_count(void);

/* The fiber that the thread is in, or 0. */
uint64_t thread_fiber(void);

/* Guards the thread across fork(): other handlers in the child must not reach the parent's chunk.
 */
void thread_before_fork(void);
void thread_after_fork(void);

void thread_reset_in_child(void);

#endif
