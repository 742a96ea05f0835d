/* Failed polls form a row while the thread does little else between them. A tight gap is too short
 * for work. Of the others, the thread's CPU clock tells how much was work, and how much sleep or
 * preemption. That may be a quarter of the row, since interrupts count as work. */
#include "cpu/polling.h"

#include "cpu/api/record.h"
#include "cpu/sandbox.h"
#include "cpu/thread.h"
#include "cpu/thread_area.h"

#define TIGHT_GAP_NS 20000
#define SWITCH_NS 50000 /* the CPU time that leaving the core and coming back may take */
#define WAIT_PER_WORK 3
#define FEWEST_FAILURES 3

/* A shorter row is a look at several fences, and is worth neither an instant nor a system call. */
#define SHORTEST_ROW_NS 100000

/* Polls further apart than this start no row, and so cost no reading of the CPU clock. */
#define LONGEST_FIRST_GAP_NS (5 * NS_PER_MS)

/* Once work was found between two polls, the next look for a sleep there waits this long. */
#define BACK_OFF_NS (2 * NS_PER_MS)

#define COUNTER_SLOTS 4

struct row {
    uint64_t first_ticks;
    uint64_t last_ticks;
    uint64_t handles;  /* a bit for each that failed, by its hash */
    uint64_t cpu_ns;   /* at last_ticks: a reading, plus the tight gaps since. 0: not read */
    int64_t spare_ns;  /* how much more work the row can take */
    uint32_t sleeps;   /* at that reading */
    uint32_t calls;    /* thread_call_count() at last_ticks */
    uint32_t failures; /* counted up to FEWEST_FAILURES */
};

struct polls {
    struct row row;
    uint64_t back_off_end_ticks;
    struct counter {
        uint32_t handle, value; /* their low bits */
    } recent[COUNTER_SLOTS];
    unsigned replaced;
};
THREAD_AREA_HOLDS(struct polls);

static unsigned hash_of(uint64_t handle)
{
    return (unsigned)(handle * 0x9e3779b97f4a7c15u >> 58);
}

static void row_read_cpu_clock(struct row *row)
{
    struct os_thread_usage usage = {0};
    sandbox_thread_usage(thread_own_id(), &usage);
    row->cpu_ns = usage.cpu_ns;
    row->sleeps = (uint32_t)usage.sleeps;
}

static bool row_is_long(const struct row *row, uint64_t now_ticks)
{
    return row->failures >= FEWEST_FAILURES &&
           clock_ns_between(row->first_ticks, now_ticks) >= SHORTEST_ROW_NS;
}

/* Being preempted earns nothing: on a busy machine that would make any work pass for waiting. */
static bool row_takes_gap(struct row *row, int64_t gap_ns)
{
    const struct row before = *row;
    row_read_cpu_clock(row);
    const int64_t cpu_ns = (int64_t)(row->cpu_ns - before.cpu_ns);
    const bool left_core = gap_ns - cpu_ns > TIGHT_GAP_NS;
    const int64_t work_ns = cpu_ns - (left_core ? SWITCH_NS : TIGHT_GAP_NS);
    if (work_ns > 0)
        row->spare_ns -= work_ns;
    if (row->sleeps != before.sleeps)
        row->spare_ns += (gap_ns - cpu_ns) / WAIT_PER_WORK;
    return row->spare_ns >= 0;
}

/* Carries the row on to this poll, or starts a new one here. */
static void row_advance(struct polls *polls, uint64_t now_ticks)
{
    struct row *row = &polls->row;
    const int64_t gap_ns = clock_ns_between(row->last_ticks, now_ticks);
    const bool made_no_call = row->failures && row->calls == thread_call_count();
    if (row->failures && gap_ns <= TIGHT_GAP_NS) {
        row->spare_ns += gap_ns / WAIT_PER_WORK;
        if (row->cpu_ns)
            row->cpu_ns += (uint64_t)gap_ns;
        else if (row_is_long(row, now_ticks))
            row_read_cpu_clock(row);
    } else if (!made_no_call || !row->cpu_ns) {
        *row = (struct row){.first_ticks = now_ticks};
        if (made_no_call && gap_ns <= LONGEST_FIRST_GAP_NS &&
            now_ticks >= polls->back_off_end_ticks)
            row_read_cpu_clock(row);
    } else if (!row_takes_gap(row, gap_ns)) {
        *row = (struct row){.first_ticks = now_ticks};
        polls->back_off_end_ticks = now_ticks + clock_ticks_in(BACK_OFF_NS);
    }
    row->last_ticks = now_ticks;
    row->calls = thread_call_count();
}

static void instant_write(const struct row *row)
{
    static gpuzone_site site = API_SITE("polled");
    struct event_record record;
    if (!event_open(&record))
        return;
    uint8_t argument[3 * VARINT_MAX];
    uint8_t *end = put_uint(put_uint(argument, name_id("since_ns")), VALUE_UINT);
    end = put_uint(end, (uint64_t)clock_ns_between(row->first_ticks, record.ticks));
    event_add(&record, site_id(&site));
    event_add(&record, ATTRIBUTE_ARGUMENT);
    event_add(&record, (uint64_t)(end - argument));
    event_add_bytes(&record, argument, (size_t)(end - argument));
    event_write(&record, RECORD_INSTANT);
    thread_read_cpu_clock();
    thread_leave();
}

/* A thread that gets no area gets no stream either, and its events are counted as lost. */
static struct polls *polls_if_recording(void)
{
    return gpuzone_recording_() ? thread_area(THREAD_AREA_POLLING) : NULL;
}

void polling_note(uint64_t handle, bool is_done)
{
    struct polls *polls = polls_if_recording();
    if (!polls)
        return;
    struct row *row = &polls->row;
    const uint64_t bit = (uint64_t)1 << hash_of(handle);
    /* One that was done all along is not what the thread waits for. */
    if (is_done && !(row->handles & bit))
        return;
    const uint64_t now_ticks = clock_ticks();
    if (!is_done || row->failures >= FEWEST_FAILURES)
        row_advance(polls, now_ticks);
    if (!is_done) {
        row->handles |= bit;
        row->failures += row->failures < FEWEST_FAILURES;
        return;
    }
    if (row_is_long(row, now_ticks))
        instant_write(row);
    *row = (struct row){0};
}

void polling_note_counter(uint64_t handle, uint64_t value)
{
    struct polls *polls = polls_if_recording();
    if (!polls)
        return;
    struct counter *recent = polls->recent;
    struct counter *counter = recent;
    while (counter < recent + COUNTER_SLOTS && counter->handle != (uint32_t)handle)
        counter++;
    if (counter == recent + COUNTER_SLOTS)
        counter = &recent[polls->replaced++ % COUNTER_SLOTS];
    else
        polling_note(handle, (uint32_t)value != counter->value);
    *counter = (struct counter){(uint32_t)handle, (uint32_t)value};
}
