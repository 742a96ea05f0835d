/* The ticks in which events are recorded, and samples that tie a counter to the host clock. */
#ifndef GPUZONE_CPU_CLOCK_H
#define GPUZONE_CPU_CLOCK_H

#include "calibrate/clock_sample.h"
#include "format/codec.h"
#include "os/clocks.h"

#include <gpuzone/gpuzone.h>

/* Whether ticks come from the processor's counter. If not, they are nanoseconds from the kernel,
 * which the inline path cannot read. */
extern bool clock_uses_counter;

/* In the command's writer: how far the recorded process's monotonic clock is ahead of its own. */
extern int64_t clock_lead_ns;

/* Call once, before any ticks are read. */
void clock_choose(bool uses_counter, int64_t lead_ns);

/* How far the wall clock is ahead of the monotonic one. */
int64_t clock_realtime_lead_ns(void);

static inline uint64_t clock_ticks(void)
{
    return __builtin_expect(clock_uses_counter, true)
               ? gpuzone_ticks_()
               : (uint64_t)(os_monotonic_ns() + clock_lead_ns);
}

/* The processor's counter, never read ahead of the instructions before it, such as those that took
 * a lock. So the reader can order the events of several threads by it. */
static inline uint64_t clock_counter_ordered(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __asm__ __volatile__("lfence" ::: "memory");
    return gpuzone_ticks_();
#elif defined(__aarch64__)
    __asm__ __volatile__("dsb ishld; isb" ::: "memory");
    /* The counter may be coarse. Waiting for its next tick avoids a tie with a later event. */
    const uint64_t ticks = gpuzone_ticks_();
    while (gpuzone_ticks_() == ticks)
        __asm__ __volatile__("isb" ::: "memory");
    return ticks;
#else
    return gpuzone_ticks_();
#endif
}

/* The kernel orders its own reads. */
static inline uint64_t clock_ticks_ordered(void)
{
    return clock_uses_counter ? clock_counter_ordered() : clock_ticks();
}

/* Reads a counter into sample->ticks, and may narrow sample->when. False if it cannot be read. */
typedef bool clock_read_fn(void *context, struct clock_sample *sample);

/* Reads a counter a few times, each between two readings of the host clock, and keeps the tightest
 * sample. False if no reading succeeded. */
bool clock_sample_best(clock_read_fn *read, void *context, struct clock_sample *best);

/* A sample of clock_ticks() itself. Any thread. */
struct clock_sample clock_sample_host(void);

/* Gives a sample to `define` as a RECORD_HOST_CLOCK. */
void clock_sample_put(struct clock_sample sample,
                      void (*define)(enum record_type type, uint64_t ticks, const void *fields,
                                     size_t size));

/* Rough conversions, by the rate between the first host sample and the latest. They serve the
 * recorder's decisions, and not the trace. */
int64_t clock_ns_between(uint64_t from_ticks, uint64_t to_ticks);
uint64_t clock_ticks_in(int64_t span_ns);

/* When to sample a clock: often at first, since a short run needs a rate too, then ever less. */
struct clock_schedule {
    int64_t first_ns; /* 0: never sampled */
    int64_t last_ns;
};

int64_t clock_schedule_due_ns(const struct clock_schedule *schedule, int64_t longest_gap_ns);
void clock_schedule_note(struct clock_schedule *schedule, int64_t now_ns);

#endif
