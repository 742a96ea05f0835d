/* Failed polls form a run while the thread does little else between them. A tight gap is too short
 * for work. Of a longer gap, the thread's CPU clock tells how much was work, and how much sleep or
 * preemption. Work may take a quarter of the run, since interrupts count as work. */
#include "cpu/polling.h"

#include "cpu/event.h"
#include "cpu/thread_time.h"

#define TIGHT_GAP_NS 20000
#define SWITCH_NS 50000 /* the CPU time that leaving the core and coming back may take */
#define WAIT_PER_WORK 3
#define FEWEST_FAILURES 3

/* A shorter run is only a check of several fences, worth neither an instant nor a system call. */
#define SHORTEST_RUN_NS 100000

/* Polls further apart than this start no run, and so cost no reading of the CPU clock. */
#define LONGEST_FIRST_GAP_NS (5 * NS_PER_MS)

/* Once work was found between two polls, the CPU clock is left alone for this long. */
#define BACK_OFF_NS (2 * NS_PER_MS)

#define COUNTER_SLOTS 4

struct poll_run {
    uint64_t first_ticks;
    uint64_t last_ticks;
    uint64_t handles;  /* a bit for each that failed, by its hash */
    uint64_t cpu_ns;   /* at last_ticks: a reading, plus the tight gaps since. 0: not read */
    int64_t spare_ns;  /* how much more work the run can take */
    uint32_t sleeps;   /* at that reading */
    uint32_t calls;    /* the thread's call_count at last_ticks */
    uint32_t failures; /* counted up to FEWEST_FAILURES */
};

struct poll_history {
    struct poll_run run;
    uint64_t back_off_end_ticks;
    struct polled_counter {
        uint32_t handle, value; /* their low bits */
    } recent[COUNTER_SLOTS];
    unsigned replaced;
};
THREAD_AREA_HOLDS(struct poll_history);

static unsigned hash_of(uint64_t handle)
{
    return (unsigned)(handle * 0x9e3779b97f4a7c15u >> 58);
}

static void run_read_cpu_clock(struct poll_run *run)
{
    struct os_thread_usage usage = {0};
    thread_usage_read(&usage);
    run->cpu_ns = usage.cpu_ns;
    run->sleeps = (uint32_t)usage.sleeps;
}

static bool run_is_long(const struct poll_run *run, uint64_t now_ticks)
{
    return run->failures >= FEWEST_FAILURES &&
           clock_ns_between(run->first_ticks, now_ticks) >= SHORTEST_RUN_NS;
}

/* Whether the run goes on across a long gap. Sleep counts as waiting, but preemption does not: on a
 * busy machine that would make any work pass for waiting. */
static bool run_takes_gap(struct poll_run *run, int64_t gap_ns)
{
    const struct poll_run before = *run;
    run_read_cpu_clock(run);
    const int64_t cpu_ns = (int64_t)(run->cpu_ns - before.cpu_ns);
    const bool left_core = gap_ns - cpu_ns > TIGHT_GAP_NS;
    const int64_t work_ns = cpu_ns - (left_core ? SWITCH_NS : TIGHT_GAP_NS);
    if (work_ns > 0)
        run->spare_ns -= work_ns;
    if (run->sleeps != before.sleeps)
        run->spare_ns += (gap_ns - cpu_ns) / WAIT_PER_WORK;
    return run->spare_ns >= 0;
}

/* Carries the run on to this poll, or starts a new one here. */
static void run_advance(struct poll_history *polls, uint64_t now_ticks)
{
    struct poll_run *run = &polls->run;
    const int64_t gap_ns = clock_ns_between(run->last_ticks, now_ticks);
    const bool made_no_call = run->failures && run->calls == recorder_thread()->call_count;
    if (run->failures && gap_ns <= TIGHT_GAP_NS) {
        run->spare_ns += gap_ns / WAIT_PER_WORK;
        if (run->cpu_ns)
            run->cpu_ns += (uint64_t)gap_ns;
        else if (run_is_long(run, now_ticks))
            run_read_cpu_clock(run);
    } else if (!made_no_call || !run->cpu_ns) {
        *run = (struct poll_run){.first_ticks = now_ticks};
        if (made_no_call && gap_ns <= LONGEST_FIRST_GAP_NS &&
            now_ticks >= polls->back_off_end_ticks)
            run_read_cpu_clock(run);
    } else if (!run_takes_gap(run, gap_ns)) {
        *run = (struct poll_run){.first_ticks = now_ticks};
        polls->back_off_end_ticks = now_ticks + clock_ticks_in(BACK_OFF_NS);
    }
    run->last_ticks = now_ticks;
    run->calls = recorder_thread()->call_count;
}

static void instant_write(const struct poll_run *run)
{
    static gpuzone_site site = API_SITE("polled");
    struct event_record record;
    if (!event_open(&record))
        return;
    const uint64_t since_ns = (uint64_t)clock_ns_between(run->first_ticks, record.ticks);
    const struct argument_record since = {name_id("since_ns"),
                                          {.type = VALUE_UINT, .natural = since_ns}};
    EVENT_ADD(&record, site_event_record, .site = site_id(&site));
    event_add_attribute(
        &record, &(struct record_attribute){.type = ATTRIBUTE_ARGUMENT, .argument = since}, 0);
    event_write(&record, RECORD_INSTANT);
    thread_time_note_call();
    thread_leave();
}

/* A thread that gets no area gets no stream either, and its events are counted as lost. */
static struct poll_history *polls_if_recording(void)
{
    return gpuzone_recording_() && !session_is_paused() ? thread_area(THREAD_AREA_POLLING) : NULL;
}

void polling_note(uint64_t handle, bool is_done)
{
    struct poll_history *polls = polls_if_recording();
    if (!polls)
        return;
    struct poll_run *run = &polls->run;
    const uint64_t bit = (uint64_t)1 << hash_of(handle);
    /* A handle that was done all along is not what the thread waits for. */
    if (is_done && !(run->handles & bit))
        return;
    const uint64_t now_ticks = clock_ticks();
    if (!is_done || run->failures >= FEWEST_FAILURES)
        run_advance(polls, now_ticks);
    if (!is_done) {
        run->handles |= bit;
        run->failures += run->failures < FEWEST_FAILURES;
        return;
    }
    if (run_is_long(run, now_ticks))
        instant_write(run);
    *run = (struct poll_run){0};
}

void polling_note_counter(uint64_t handle, uint64_t value)
{
    struct poll_history *polls = polls_if_recording();
    if (!polls)
        return;
    struct polled_counter *recent = polls->recent;
    struct polled_counter *counter = recent;
    while (counter < recent + COUNTER_SLOTS && counter->handle != (uint32_t)handle)
        counter++;
    if (counter == recent + COUNTER_SLOTS)
        counter = &recent[polls->replaced++ % COUNTER_SLOTS];
    else
        polling_note(handle, (uint32_t)value != counter->value);
    *counter = (struct polled_counter){(uint32_t)handle, (uint32_t)value};
}
