/* Choosing the tick counter, and sampling clocks. */
#include "cpu/clock.h"

#define SAMPLE_TRIES 4

bool clock_uses_counter;
int64_t clock_lead_ns;

static struct clock_sample first_sample;
static _Atomic double ns_per_tick = 1;

/* Narrows the bracket to the window that a driver reports, unless the two contradict each other. */
static struct time_window narrow(struct time_window bracket, struct time_window reported)
{
    struct time_window both = bracket;
    if (reported.earliest_ns > both.earliest_ns)
        both.earliest_ns = reported.earliest_ns;
    if (reported.latest_ns < both.latest_ns)
        both.latest_ns = reported.latest_ns;
    return both.earliest_ns <= both.latest_ns ? both : bracket;
}

bool clock_sample_best(clock_read_fn *read, void *context, struct clock_sample *best)
{
    bool found = false;
    for (int i = 0; i < SAMPLE_TRIES; i++) {
        struct clock_sample sample = {.when = {INT64_MIN, INT64_MAX}};
        int64_t before_ns = os_monotonic_ns();
        if (!read(context, &sample))
            continue;
        sample.when = narrow((struct time_window){before_ns, os_monotonic_ns()}, sample.when);
        if (!found || window_width_ns(sample.when) < window_width_ns(best->when))
            *best = sample;
        found = true;
    }
    return found;
}

static bool ticks_read(void *context, struct clock_sample *sample)
{
    (void)context;
    sample->ticks = clock_ticks();
    return true;
}

struct clock_sample clock_sample_host(void)
{
    struct clock_sample sample = {0, {0, 0}};
    clock_sample_best(ticks_read, NULL, &sample);
    if (sample.ticks > first_sample.ticks)
        ns_per_tick = (double)(sample.when.latest_ns - first_sample.when.latest_ns) /
                      (double)(sample.ticks - first_sample.ticks);
    sample.when.earliest_ns += clock_lead_ns;
    sample.when.latest_ns += clock_lead_ns;
    return sample;
}

void clock_sample_put(struct clock_sample sample,
                      void (*define)(enum record_type type, uint64_t ticks, const void *fields,
                                     size_t size))
{
    FIELDS_ENCODE(fields, host_clock_record, .earliest_ns = (uint64_t)sample.when.earliest_ns,
                  .width_ns = (uint64_t)window_width_ns(sample.when));
    define(RECORD_HOST_CLOCK, sample.ticks, fields.bytes, fields.size);
}

int64_t clock_ns_between(uint64_t from_ticks, uint64_t to_ticks)
{
    return to_ticks > from_ticks ? (int64_t)((double)(to_ticks - from_ticks) * ns_per_tick) : 0;
}

uint64_t clock_ticks_in(int64_t span_ns)
{
    return (uint64_t)((double)span_ns / ns_per_tick);
}

void clock_choose(bool uses_counter, int64_t lead_ns)
{
    clock_lead_ns = lead_ns;
    clock_uses_counter = uses_counter;
    clock_sample_best(ticks_read, NULL, &first_sample);
}

static bool realtime_read(void *context, struct clock_sample *sample)
{
    (void)context;
    sample->ticks = (uint64_t)os_realtime_ns();
    return true;
}

int64_t clock_realtime_lead_ns(void)
{
    struct clock_sample sample = {0, {0, 0}};
    clock_sample_best(realtime_read, NULL, &sample);
    return (int64_t)sample.ticks - sample.when.earliest_ns;
}

int64_t clock_schedule_due_ns(const struct clock_schedule *schedule, int64_t longest_gap_ns)
{
    int64_t gap_ns = schedule->last_ns - schedule->first_ns + NS_PER_MS;
    return schedule->last_ns + (gap_ns < longest_gap_ns ? gap_ns : longest_gap_ns);
}

void clock_schedule_note(struct clock_schedule *schedule, int64_t now_ns)
{
    if (!schedule->first_ns)
        schedule->first_ns = now_ns;
    schedule->last_ns = now_ns;
}
