/* Reads a STREAM_THREAD: pairs the begins and ends of CPU zones, and hands on the other records. */
#include "trace/counters.h"
#include "trace/fibers.h"
#include "trace/locks.h"
#include "trace/memory.h"
#include "trace/names.h"
#include "trace/slices.h"
#include "trace/snapshots.h"
#include "trace/system.h"

static inline int64_t advance(const struct stream *stream, struct zone_stack *stack, uint64_t ticks)
{
    return stack->now_ns = later(stack->now_ns, source_ns(stream->source, ticks));
}

static inline void announce(struct reading *reading, struct stream *stream,
                            struct thread_state *state)
{
    if (!state->announced)
        announce_thread(reading, stream->thread);
    state->announced = true;
}

static inline void begin_zone(struct reading *reading, struct stream *stream,
                              struct zone_stack *stack, uint64_t site, uint64_t ticks)
{
    struct cpu_zone *zone =
        zone_push(reading, stream, stack, site_of_zone(reading->trace, stream->source, site));
    if (!zone)
        return;
    advance(stream, stack, ticks);
    zone_start(zone, stack);
}

static inline void end_zone(struct reading *reading, struct stream *stream,
                            struct zone_stack *stack, uint64_t ticks)
{
    advance(stream, stack, ticks);
    if (stack->too_deep) {
        stack->too_deep--;
    } else if (stack->innermost) {
        stack->innermost->event.end_tid = stream->tid;
        zone_deliver(reading, stack);
    } else {
        loss_count_unmatched(reading, stream->source, LOSS_UNMATCHED_END);
    }
}

/* The layers' own records may be about a zone that began before the recording did. */
static void annotate_zone(struct reading *reading, const struct stream *stream,
                          const struct zone_stack *stack, struct record *record)
{
    struct cpu_zone *zone = stack->innermost;
    if (stack->too_deep)
        return;
    if (zone)
        extras_add(reading, stream->source, record, &zone->event.zone, &zone->extras);
    else if (record->type == RECORD_ZONE_ATTRIBUTES)
        loss_count_unmatched(reading, stream->source, LOSS_NO_ZONE);
}

static int64_t others_cpu_ns(struct cpu_clock_reading last, struct cpu_clock_reading now)
{
    if (!last.process_cpu_ns || now.process_cpu_ns < last.process_cpu_ns)
        return -1;
    const uint64_t all_ns = now.process_cpu_ns - last.process_cpu_ns;
    const uint64_t own_ns = now.cpu_ns - last.cpu_ns;
    if (all_ns > INT64_MAX / 4) /* only damage gives decades */
        return -1;
    return all_ns > own_ns ? (int64_t)(all_ns - own_ns) : 0;
}

static void read_thread_time(const struct moment *moment, struct record *record)
{
    struct thread_state *state = moment->stream->state;
    const struct cpu_clock_reading last = state->last_reading;
    struct cpu_clock_reading now = {.ns = moment->ns, .cpu_ns = get_uint(&record->fields)};
    now.sleeps = get_uint(&record->fields);
    now.preemptions = get_uint(&record->fields);
    if (record->fields.next < record->fields.end)
        now.process_cpu_ns = get_uint(&record->fields);
    if (record->fields.overrun)
        return;
    state->last_reading = now;
    if (!last.ns || now.ns <= last.ns || now.cpu_ns < last.cpu_ns || now.sleeps < last.sleeps ||
        now.preemptions < last.preemptions)
        return;
    const uint64_t whole_ns = (uint64_t)(now.ns - last.ns), cpu_ns = now.cpu_ns - last.cpu_ns;
    const struct trace_thread_time time = {&moment->stream->thread->track,
                                           last.ns,
                                           now.ns,
                                           (int64_t)(cpu_ns < whole_ns ? cpu_ns : whole_ns),
                                           now.sleeps - last.sleeps,
                                           now.preemptions - last.preemptions,
                                           others_cpu_ns(last, now)};
    DELIVER(moment->reading, thread_time, &time);
}

static const struct {
    void (*read)(const struct moment *moment, struct record *record);
    bool is_of_thread; /* its event names the thread that wrote it */
} kinds[] = {
    [RECORD_INSTANT] = {read_instant, true},
    [RECORD_SLICE_BEGIN] = {read_slice_begin, true},
    [RECORD_SLICE_END] = {read_slice_end, false},
    [RECORD_MESSAGE] = {read_message, true},
    [RECORD_COUNTER_VALUE] = {read_counter_value, false},
    [RECORD_FIBER] = {read_fiber, true},
    [RECORD_LOCK] = {read_lock, true},
    [RECORD_MEMORY] = {read_memory, true},
    [RECORD_SAMPLE] = {read_sample, false},
    [RECORD_SWITCH] = {read_switch, false},
    [RECORD_WAKEUP] = {read_wakeup, false},
    [RECORD_LOAD] = {read_load, false},
    [RECORD_POWER] = {read_power, false},
    [RECORD_THREAD_TIME] = {read_thread_time, true},
};

static void take_record(struct reading *reading, struct stream *stream, struct record *record)
{
    struct thread_state *state = stream->state;
    if (record->type <= RECORD_ZONE_ATTRIBUTES) {
        annotate_zone(reading, stream, state->stack, record);
        return;
    }
    if (kinds[record->type].is_of_thread)
        announce(reading, stream, state);
    const struct moment moment = {reading, stream, stream->source, state->stack,
                                  advance(stream, state->stack, record->ticks)};
    kinds[record->type].read(&moment, record);
}

static bool is_known(uint32_t type)
{
    return (type >= RECORD_ZONE_ARGUMENT && type <= RECORD_ZONE_WAITED_FOR) ||
           type == RECORD_ZONE_ATTRIBUTES ||
           (type < sizeof kinds / sizeof *kinds && kinds[type].read);
}

static bool lets_go(const struct record *record)
{
    struct fields in = record->fields;
    const uint64_t first = get_uint(&in);
    return (record->type == RECORD_LOCK && first == LOCK_RELEASE) ||
           (record->type == RECORD_MEMORY && first == MEMORY_FREE) ||
           (record->type == RECORD_FIBER && first == 0);
}

static struct thread_state *state_of(struct stream *stream)
{
    struct thread_state *state = stream->state;
    state->own.thread = stream->thread;
    if (!state->stack)
        state->stack = &state->own;
    return state;
}

/* A flight recorder may have dropped its end with another thread's block, and it would then stay
 * open for good. An end with no begin does no harm. */
static bool may_lack_its_end(const struct stream *stream, const struct record *record)
{
    const struct thread_state *state = stream->state;
    if (!RARELY(record->ticks < stream->source->unpaired_ticks))
        return false;
    return is_zone_edge(record)
               ? state->fiber != NULL
               : record->type != RECORD_FIBER && is_paired_across_threads(record->type);
}

/* While a snapshot was taken, what this pairs with may have gone to a thread that it had passed. */
static bool is_past_snapshot(const struct stream *stream, const struct record *record)
{
    const uint64_t drained_ticks = stream->source->drained_ticks;
    return drained_ticks && record->ticks > drained_ticks && is_paired_across_threads(record->type);
}

static void read_thread(struct reading *reading, struct stream *stream, struct records *records)
{
    struct thread_state *state = state_of(stream);
    for (struct record record; records_next(records, &record);) {
        state->is_past_snapshot |= is_past_snapshot(stream, &record);
        if (state->is_past_snapshot || may_lack_its_end(stream, &record))
            continue;
        if (record.type == RECORD_ZONE_BEGIN) {
            announce(reading, stream, state);
            begin_zone(reading, stream, state->stack, record.site, record.ticks);
        } else if (record.type == RECORD_ZONE_END) {
            end_zone(reading, stream, state->stack, record.ticks);
        } else if (is_known(record.type) &&
                   !take_in_turn(reading, stream, &record, lets_go(&record))) {
            return;
        }
        if (is_zone_edge(&record) && state->announced)
            zones_read_run(reading, stream, state->stack, records);
    }
}

static void break_thread(struct reading *reading, struct stream *stream)
{
    struct thread_state *state = state_of(stream);
    const int64_t now_ns = state->stack->now_ns;
    locks_abandon(reading, stream, now_ns);
    zones_abandon(reading, state->stack);
    fiber_leave(reading, stream, now_ns);
    zones_abandon(reading, &state->own);
}

static void finish_thread(struct reading *reading, struct stream *stream)
{
    struct thread_state *state = state_of(stream);
    fiber_leave(reading, stream, stream->end_ns);
    /* A reading that was stopped is not at the stream's end. */
    if (source_runs_on(stream->source) && !reading->report->failed)
        snapshot_note_open_zones(stream->source, innermost_of(&state->own));
    state->own.now_ns = later(state->own.now_ns, stream->end_ns);
    zones_abandon(reading, &state->own);
}

const struct stream_reader thread_stream_reader = {sizeof(struct thread_state), read_thread,
                                                   take_record, break_thread, finish_thread};
