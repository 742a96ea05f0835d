/* The zones that are not stored inline, and the readings of a thread's CPU clock at their edges. */
#include "cpu/clock.h"
#include "cpu/sandbox.h"
#include "cpu/stream.h"
#include "cpu/thread.h"
#include "cpu/thread_own.h"
#include "format/fields.h"

/* The least time between two readings of a thread's CPU clock, which take a few microseconds. */
#define READING_GAP_NS (NS_PER_MS / 2)

/* With many threads the process's clock is slow, and the gap is this many times what it takes. */
#define READING_GAP_PER_COST 250u

/* How often the threads that record inline are called on to take a reading. */
#define ROUND_GAP_NS (4 * NS_PER_MS)

/* Such a thread stays out of line for this many zone edges after a reading. So one whose zones are
 * long has readings at their edges, and one whose zones are short is soon inline again. */
#define EDGES_AFTER_READING 16u

/* The gap grows by steps, since a reading that was preempted only seems slow. */
static void next_reading_schedule(struct own *self, uint64_t ticks, uint64_t cost_ticks)
{
    const uint64_t least = clock_ticks_in(READING_GAP_NS);
    const uint64_t most = self->reading_gap_ticks + self->reading_gap_ticks / 2;
    const uint64_t wanted = cost_ticks * READING_GAP_PER_COST;
    const uint64_t gap = wanted < most ? wanted : most;
    self->reading_gap_ticks = gap > least ? gap : least;
    self->reading_due_ticks = ticks + self->reading_gap_ticks;
}

static void others_call_on(const struct own *self, uint64_t ticks)
{
    static _Atomic uint64_t round_due_ticks;
    uint64_t due = atomic_load_explicit(&round_due_ticks, memory_order_relaxed);
    if (ticks >= due && atomic_compare_exchange_strong(&round_due_ticks, &due,
                                                       ticks + clock_ticks_in(ROUND_GAP_NS)))
        streams_divert(self->stream);
}

void thread_cpu_clock_write(struct own *self)
{
    struct os_thread_usage usage;
    const bool is_known = sandbox_thread_usage(thread_own_id(), &usage);
    const uint64_t ticks = clock_ticks();
    const uint64_t process_cpu_ns = is_known ? os_process_cpu_ns() : 0;
    next_reading_schedule(self, ticks, clock_ticks() - ticks);
    if (!is_known)
        return;
    uint8_t fields[4 * VARINT_MAX];
    uint8_t *end =
        put_uint(put_uint(put_uint(fields, usage.cpu_ns), usage.sleeps), usage.preemptions);
    end = put_uint(end, process_cpu_ns);
    stream_write(self->stream, RECORD_THREAD_TIME, ticks, fields, (size_t)(end - fields));
    self->edges_until_inline = EDGES_AFTER_READING;
    others_call_on(self, ticks);
}

void thread_read_cpu_clock_if_called_on(void)
{
    struct own *self = own();
    if (!stream_is_diverted(self->stream))
        return;
    if (clock_ticks() >= self->reading_due_ticks)
        thread_cpu_clock_write(self);
    if (self->edges_until_inline)
        self->edges_until_inline--;
    else
        stream_resume_inline(self->stream);
}

uint32_t thread_call_count(void)
{
    const struct own *self = own();
    return self ? self->call_count : 0;
}

void thread_read_cpu_clock(void)
{
    struct own *self = own();
    self->call_count++;
    if (clock_ticks() >= self->reading_due_ticks)
        thread_cpu_clock_write(self);
}

void thread_write_edge(uint32_t site, uint64_t ticks)
{
    struct own *self = own();
    stream_write_zone_edge(self->stream, site, ticks);
    if (os_local.has_ended && site)
        self->late_zones++;
    else if (self->late_zones)
        self->late_zones--;
}

static void zone_begin(gpuzone_site *site, bool end_first)
{
    if (!thread_enter_stream())
        return;
    uint32_t id = site_id(site);
    thread_read_cpu_clock_if_called_on();
    /* Last, so that our own set-up is not part of the zone. */
    uint64_t ticks = clock_ticks();
    if (end_first)
        thread_write_edge(0, ticks);
    thread_write_edge(id, ticks);
    thread_leave();
}

/* The CPU clock is read outside the zone, at both ends, so that a short call stays short. */
uint64_t thread_zone_begin(gpuzone_site *site)
{
    if (!thread_enter_stream())
        return 0;
    struct own *self = own();
    const uint32_t id = site_id(site);
    self->call_count++;
    uint64_t ticks = clock_ticks();
    if (ticks >= self->reading_due_ticks) {
        thread_cpu_clock_write(self);
        ticks = clock_ticks();
    }
    thread_write_edge(id, ticks);
    thread_leave_stream(self->stream);
    return ticks;
}

void thread_zone_end(uint64_t start_ticks)
{
    if (!start_ticks)
        return;
    const uint64_t ticks = clock_ticks();
    if (!thread_enter_stream())
        return;
    struct own *self = own();
    thread_write_edge(0, ticks);
    if (ticks >= self->reading_due_ticks)
        thread_cpu_clock_write(self);
    thread_leave_stream(self->stream);
}

void gpuzone_begin_v1(gpuzone_site *site)
{
    zone_begin(site, false);
}

void gpuzone_next_v1(gpuzone_site *site)
{
    zone_begin(site, true);
}

void gpuzone_end_v1(void)
{
    uint64_t ticks = clock_ticks();
    if (!thread_enter_stream())
        return;
    thread_write_edge(0, ticks);
    thread_read_cpu_clock_if_called_on();
    thread_leave();
}
