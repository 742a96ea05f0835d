/* Failed polls form a row while the thread does little else between them. A tight gap is too short
 * for work. Of the others, the thread's CPU clock tells how much was work, and how much sleep or
 * preemption. That may be a quarter of the row, since interrupts and waking up count as work. */
#include "cpu/polling.h"

#include "cpu/api/record.h"
#include "cpu/thread.h"

#define TIGHT_GAP_NS 20000
#define FEWEST_FAILURES 3

/* A shorter row is a look at several fences, and is worth neither an instant nor a system call. */
#define SHORTEST_ROW_NS 100000

/* Polls further apart than this start no row, and so cost no reading of the CPU clock. */
#define LONGEST_FIRST_GAP_NS (5 * NS_PER_MS)

/* Once work was found between two polls, the next look for a sleep there waits this long. */
#define BACK_OFF_NS (2 * NS_PER_MS)

#define COUNTER_SLOTS 4

static __thread struct row {
    uint64_t first_ticks;
    uint64_t last_ticks;
    uint64_t handles; /* a bit for each that failed, by its hash */
    uint64_t cpu_ns;  /* at last_ticks: a reading, plus the tight gaps since. 0: not read */
    uint64_t work_ns;
    uint32_t calls;    /* thread_call_count() at last_ticks */
    uint32_t failures; /* counted up to FEWEST_FAILURES */
} row;

static __thread uint64_t back_off_end_ticks;

static unsigned hash_of(uint64_t handle)
{
    return (unsigned)(handle * 0x9e3779b97f4a7c15u >> 58);
}

/* 0 if it is unknown. */
static uint64_t cpu_clock_ns(void)
{
    struct os_thread_usage usage;
    return os_thread_usage(&usage) ? usage.cpu_ns : 0;
}

static bool row_is_long(uint64_t now_ticks)
{
    return row.failures >= FEWEST_FAILURES &&
           clock_ns_between(row.first_ticks, now_ticks) >= SHORTEST_ROW_NS;
}

/* Carries the row on to this poll, or starts a new one here. */
static void row_advance(uint64_t now_ticks)
{
    const int64_t gap_ns = clock_ns_between(row.last_ticks, now_ticks);
    const bool made_no_call = row.failures && row.calls == thread_call_count();
    const uint64_t expected_ns = row.cpu_ns;
    if (row.failures && gap_ns <= TIGHT_GAP_NS) {
        if (!expected_ns && row_is_long(now_ticks))
            row.cpu_ns = cpu_clock_ns();
        else if (expected_ns)
            row.cpu_ns += (uint64_t)gap_ns;
    } else if (made_no_call && expected_ns) {
        row.cpu_ns = cpu_clock_ns();
        row.work_ns += row.cpu_ns > expected_ns ? row.cpu_ns - expected_ns : 0;
        if ((int64_t)row.work_ns >
            TIGHT_GAP_NS + clock_ns_between(row.first_ticks, now_ticks) / 4) {
            row = (struct row){.first_ticks = now_ticks};
            back_off_end_ticks = now_ticks + clock_ticks_in(BACK_OFF_NS);
        }
    } else {
        const bool may_sleep =
            made_no_call && gap_ns <= LONGEST_FIRST_GAP_NS && now_ticks >= back_off_end_ticks;
        row = (struct row){.first_ticks = now_ticks, .cpu_ns = may_sleep ? cpu_clock_ns() : 0};
    }
    row.last_ticks = now_ticks;
    row.calls = thread_call_count();
}

static void instant_write(void)
{
    static gpuzone_site site = API_SITE("polled");
    struct event_record record;
    if (!event_open(&record))
        return;
    uint8_t argument[3 * VARINT_MAX];
    uint8_t *end = put_uint(put_uint(argument, name_id("since_ns")), VALUE_UINT);
    end = put_uint(end, (uint64_t)clock_ns_between(row.first_ticks, record.ticks));
    event_add(&record, site_id(&site));
    event_add(&record, ATTRIBUTE_ARGUMENT);
    event_add(&record, (uint64_t)(end - argument));
    event_add_bytes(&record, argument, (size_t)(end - argument));
    event_write(&record, RECORD_INSTANT);
    thread_read_cpu_clock();
    thread_leave();
}

void polling_note(uint64_t handle, bool is_done)
{
    const uint64_t bit = (uint64_t)1 << hash_of(handle);
    /* One that was done all along is not what the thread waits for. */
    if (!gpuzone_recording_() || (is_done && !(row.handles & bit)))
        return;
    const uint64_t now_ticks = clock_ticks();
    if (!is_done || row.failures >= FEWEST_FAILURES)
        row_advance(now_ticks);
    if (!is_done) {
        row.handles |= bit;
        row.failures += row.failures < FEWEST_FAILURES;
        return;
    }
    if (row_is_long(now_ticks))
        instant_write();
    row = (struct row){0};
}

void polling_note_counter(uint64_t handle, uint64_t value)
{
    /* Their low bits: a library that is loaded late has little room for thread-local data. */
    static __thread struct counter {
        uint32_t handle, value;
    } recent[COUNTER_SLOTS];
    static __thread unsigned replaced;
    struct counter *counter = recent;
    while (counter < recent + COUNTER_SLOTS && counter->handle != (uint32_t)handle)
        counter++;
    if (counter == recent + COUNTER_SLOTS)
        counter = &recent[replaced++ % COUNTER_SLOTS];
    else
        polling_note(handle, (uint32_t)value != counter->value);
    *counter = (struct counter){(uint32_t)handle, (uint32_t)value};
}
