/* Pairs the begins and ends of CPU zones, on a thread or in the fiber that it has entered, and
 * hands each other record to what makes its event. */
#include "trace/cpu/thread_stream.h"

#include "trace/cpu/gpu_state.h"
#include "trace/file/paired_runs.h"
#include "trace/snapshots.h"

/* The state of one stream. */
struct thread_stream {
    struct zone_stack own;
    struct zone_stack *current;  /* its own, or its fiber's */
    struct fiber_state *fiber;   /* or NULL */
    struct capture_span capture; /* of its last record */
    bool lacks_fiber;            /* it was in one at a pause, and has not said since where it is */
    bool is_announced;
    bool is_past_snapshot;
    struct thread_time_record cpu_clock; /* the last one, */
    int64_t cpu_clock_ns;                /* and its time; 0 if there is none */
};

/* A fiber's zones move from thread to thread. The streams are merged by time, so a fiber is entered
 * only after the record that left it on another thread, and after all its zones there. */
struct fiber_state {
    struct map_entry entry; /* by source and id */
    struct zone_stack stack;
    struct thread_stream *runner; /* the thread that is in it, or NULL */
    int64_t since_ns;             /* when it was last entered or left */
    int64_t until_ns;             /* of the capture in which that was */
};

static struct fiber_state *get_fiber(struct fibers *fibers, const struct record_context *context,
                                     uint64_t id)
{
    struct fiber_state *fiber = map_find(&fibers->all, context->source, id);
    if (fiber)
        return fiber;
    struct thread_entry *thread = thread_of_fiber(fibers->threads, context->source, id);
    if (thread)
        fiber =
            map_get_or_fail(&fibers->all, context->source, id, sizeof *fiber, fibers->sink->errors);
    if (!fiber)
        return NULL;
    fiber->stack.thread = thread;
    fiber->since_ns = context->ns;
    fiber->until_ns = context->until_ns;
    thread->info.name = thread->info.group = "";
    return fiber;
}

static void name_fiber(struct sink *sink, const struct source *source, struct thread_entry *fiber,
                       const struct fiber_record *record)
{
    struct trace_thread *info = &fiber->info;
    const char *old_name = info->name, *old_group = info->group;
    info->name = name_text(source, record->name, old_name);
    info->group = name_text(source, record->group, old_group);
    if (fiber->announced_in != sink->read_number)
        sink_announce_thread(sink, fiber);
    else if (info->name != old_name || info->group != old_group)
        DELIVER(sink, fiber_renamed, info);
}

/* Returns the thread to its own zones, if it is in a fiber. */
static void fibers_leave(struct fibers *fibers, struct thread_stream *thread, int64_t ns)
{
    struct fiber_state *fiber = thread->fiber;
    if (!fiber)
        return;
    const struct trace_fiber_run run = {&thread->own.thread->info, &fiber->stack.thread->info,
                                        zone_stack_innermost(&thread->own), fiber->since_ns,
                                        later(ns, fiber->stack.now_ns)};
    DELIVER(fibers->sink, fiber_run, &run);
    fiber->since_ns = fiber->stack.now_ns = thread->own.now_ns = run.end_ns;
    fiber->runner = NULL;
    thread->fiber = NULL;
    thread->current = &thread->own;
}

/* Moves on the time of a fiber that no thread is in. */
static void stay_suspended(struct fiber_state *fiber, int64_t until_ns)
{
    fiber->stack.now_ns = later(fiber->stack.now_ns, until_ns);
    fiber->stack.suspended_ns += fiber->stack.now_ns - fiber->since_ns;
    fiber->since_ns = fiber->stack.now_ns;
}

/* Ends the zones of a fiber that no thread is in, as unfinished. */
static void fiber_abandon(struct fibers *fibers, struct fiber_state *fiber, int64_t ns)
{
    stay_suspended(fiber, ns);
    zone_stack_abandon(fibers->zones, &fiber->stack);
}

/* Ends what the thread has open where its capture ends. A second call changes nothing. */
static void pause_thread(struct fibers *fibers, const struct source *source,
                         struct thread_stream *thread)
{
    struct fiber_state *fiber = thread->fiber;
    const int64_t ns = capture_end_ns(source, thread->capture.until_ns);
    thread->lacks_fiber |= fiber != NULL;
    fibers_leave(fibers, thread, ns);
    if (fiber)
        fiber_abandon(fibers, fiber, ns);
    thread->own.now_ns = later(thread->own.now_ns, ns);
    zone_stack_abandon(fibers->zones, &thread->own);
    thread->cpu_clock_ns = 0;
}

static void fibers_read(struct fibers *fibers, const struct record_context *context,
                        struct thread_stream *thread)
{
    struct fiber_record record;
    if (!fiber_record_get(context->in, &record))
        return;
    struct fiber_state *fiber = record.fiber ? get_fiber(fibers, context, record.fiber) : NULL;
    if (fiber)
        name_fiber(fibers->sink, context->source, fiber->stack.thread, &record);
    if (fiber == thread->fiber)
        return;
    fibers_leave(fibers, thread, context->ns);
    if (!fiber)
        return;
    if (fiber->until_ns < context->until_ns) {
        if (fiber->runner)
            pause_thread(fibers, context->source, fiber->runner);
        fiber_abandon(fibers, fiber, fiber->until_ns);
        fiber->until_ns = context->until_ns;
    }
    if (fiber->runner) { /* the program entered it on two threads at once */
        loss_count(fibers->sink, context->source, LOSS_BAD_ARGUMENT);
        fibers_leave(fibers, fiber->runner, context->ns);
    }
    stay_suspended(fiber, context->ns);
    fiber->runner = thread;
    thread->fiber = fiber;
    thread->current = &fiber->stack;
}

static void fibers_finish(struct fibers *fibers)
{
    for (MAP_EACH(fiber_state, fiber, &fibers->all))
        fiber_abandon(fibers, fiber, capture_end_ns(fiber->entry.owner, fiber->until_ns));
    map_clear(&fibers->all);
}

/* What a type of record tells of. */
enum record_subject {
    OF_UNKNOWN, /* it is skipped */
    OF_ZONE,    /* the innermost open zone */
    OF_THREAD,  /* its event names the thread that wrote it, which is announced first */
    OF_OTHER,
};

/* Each type of record that makes events: its subject, and the call that reads it. A new kind of
 * event needs one row here; read_thread_time() is an example of its function. */
#define EVENT_RECORDS(ROW)                                                               \
    ROW(RECORD_INSTANT, OF_THREAD, slices_read_instant(&reader->slices, context))        \
    ROW(RECORD_SLICE_BEGIN, OF_THREAD, slices_read_begin(&reader->slices, context))      \
    ROW(RECORD_SLICE_END, OF_OTHER, slices_read_end(&reader->slices, context))           \
    ROW(RECORD_MESSAGE, OF_THREAD, slices_read_message(&reader->slices, context))        \
    ROW(RECORD_COUNTER_VALUE, OF_OTHER, counters_read_value(&reader->counters, context)) \
    ROW(RECORD_FIBER, OF_THREAD, fibers_read(&reader->fibers, context, state))           \
    ROW(RECORD_LOCK, OF_THREAD, locks_read(&reader->locks, context))                     \
    ROW(RECORD_MEMORY, OF_THREAD, memory_read(&reader->memory, context))                 \
    ROW(RECORD_SAMPLE, OF_OTHER, system_read_sample(&reader->system, context))           \
    ROW(RECORD_BLOCKED_SAMPLE, OF_OTHER, system_read_sample(&reader->system, context))   \
    ROW(RECORD_SWITCH, OF_OTHER, system_read_switch(&reader->system, context))           \
    ROW(RECORD_WAKEUP, OF_OTHER, system_read_wakeup(&reader->system, context))           \
    ROW(RECORD_LOAD, OF_OTHER, counters_read_load(&reader->counters, context))           \
    ROW(RECORD_POWER, OF_OTHER, counters_read_power(&reader->counters, context))         \
    ROW(RECORD_GPU_STATE, OF_OTHER, gpu_state_read(reader->sink, context))               \
    ROW(RECORD_THREAD_TIME, OF_THREAD, read_thread_time(reader->sink, context))

#define SUBJECT_OF(type, subject, call) [type] = (subject),
static const uint8_t subjects[] = {[RECORD_ZONE_ARGUMENT] = OF_ZONE,
                                   [RECORD_ZONE_SUBMITTED] = OF_ZONE,
                                   [RECORD_ZONE_WAITED_FOR] = OF_ZONE,
                                   [RECORD_ZONE_ATTRIBUTES] = OF_ZONE,
                                   EVENT_RECORDS(SUBJECT_OF)};

static int64_t others_cpu_ns(struct thread_time_record last, struct thread_time_record now)
{
    if (!last.process_cpu_ns || now.process_cpu_ns < last.process_cpu_ns)
        return -1;
    const uint64_t all_ns = now.process_cpu_ns - last.process_cpu_ns;
    const uint64_t own_ns = now.cpu_ns - last.cpu_ns;
    if (all_ns > INT64_MAX / 4) /* only damage gives decades */
        return -1;
    return all_ns > own_ns ? (int64_t)(all_ns - own_ns) : 0;
}

static void read_thread_time(struct sink *sink, const struct record_context *context)
{
    struct thread_stream *state = context->stream->state;
    const struct thread_time_record last = state->cpu_clock;
    const int64_t last_ns = state->cpu_clock_ns;
    struct thread_time_record now;
    if (!thread_time_record_get(context->in, &now))
        return;
    state->cpu_clock = now;
    state->cpu_clock_ns = context->ns;
    if (!last_ns || context->ns <= last_ns || now.cpu_ns < last.cpu_ns ||
        now.sleeps < last.sleeps || now.preemptions < last.preemptions)
        return;
    const uint64_t whole_ns = (uint64_t)(context->ns - last_ns), cpu_ns = now.cpu_ns - last.cpu_ns;
    const struct trace_thread_time time = {&context->stream->thread->info,
                                           last_ns,
                                           context->ns,
                                           (int64_t)(cpu_ns < whole_ns ? cpu_ns : whole_ns),
                                           now.sleeps - last.sleeps,
                                           now.preemptions - last.preemptions,
                                           others_cpu_ns(last, now)};
    DELIVER(sink, thread_time, &time);
}

/* Moves the stack's time on to a record's, and returns it. */
static inline int64_t advance(const struct stream *stream, struct zone_stack *stack, uint64_t ticks)
{
    return stack->now_ns = later(stack->now_ns, source_ns(stream->source, ticks));
}

static inline void announce(struct sink *sink, struct stream *stream, struct thread_stream *state)
{
    if (!state->is_announced)
        sink_announce_thread(sink, stream->thread);
    state->is_announced = true;
}

static void annotate_zone(struct thread_reader *reader, const struct source *source,
                          const struct zone_stack *stack, struct record *record)
{
    struct stacked_zone *zone = stack->innermost;
    if (stack->too_deep)
        return;
    /* Without a zone, only the program's own attributes are a loss: a layer's records may be about
     * a call that began before the recording did. */
    if (zone)
        zone_details_add(&reader->attributes, source, record, &zone->event.zone, &zone->details);
    else if (record->type == RECORD_ZONE_ATTRIBUTES)
        loss_count_unmatched(reader->sink, source, LOSS_NO_ZONE);
}

static void take_record(void *thread_reader, struct stream *stream, struct record *record)
{
    struct thread_reader *reader = thread_reader;
    struct thread_stream *state = stream->state;
    struct zone_stack *stack = state->current;
    if (subjects[record->type] == OF_THREAD)
        announce(reader->sink, stream, state);
    if (subjects[record->type] == OF_ZONE) {
        annotate_zone(reader, stream->source, stack, record);
    } else {
        const int64_t ns = advance(stream, stack, record->ticks);
        const struct record_context *context = &(struct record_context){
            record, &record->fields, stream, stream->source, stack, ns, state->capture.until_ns};
#define READ(type, subject, call) \
    case type:                    \
        (call);                   \
        break;
        switch (record->type) {
            EVENT_RECORDS(READ) /* NOLINT(bugprone-branch-clone): two types of sample */
        default:
            break;
        }
    }
    if (record->fields.overrun)
        loss_count_malformed(reader->sink, stream);
}

/* Whether the record releases a lock, memory or a fiber: see merge_order(). */
static bool releases(const struct record *record)
{
    return (record->type == RECORD_LOCK && record_first_field(record->fields) == LOCK_RELEASE) ||
           (record->type == RECORD_MEMORY && record_first_field(record->fields) == MEMORY_FREE) ||
           (record->type == RECORD_FIBER && record_first_field(record->fields) == 0);
}

static struct thread_stream *state_of(struct stream *stream)
{
    struct thread_stream *state = stream->state;
    state->own.thread = stream->thread;
    if (!state->current) {
        state->current = &state->own;
        state->capture = capture_at(stream->source, 0);
    }
    return state;
}

/* Whether a flight recorder may have dropped the end of what this record begins, with another
 * thread's block. It would then stay open for good, while an end with no begin does no harm. */
static bool may_lack_its_end(const struct stream *stream, const struct record *record)
{
    const struct thread_stream *state = stream->state;
    if (!RARELY(record->ticks < stream->source->unpaired_ticks))
        return false;
    return record_is_zone_edge(record)
               ? state->fiber != NULL
               : record->type != RECORD_FIBER && record_has_trait(record->type, TRAIT_PAIRED);
}

/* Whether the record was written while a snapshot was being copied, and may pair with one on a
 * thread that had been copied already. */
static bool is_past_snapshot(const struct stream *stream, const struct record *record)
{
    const uint64_t drained_ticks = stream->source->drained_ticks;
    return drained_ticks && record->ticks > drained_ticks &&
           record_has_trait(record->type, TRAIT_PAIRED);
}

/* For a record outside the thread's present capture, or while it lacks its fiber. False if it is to
 * be ignored: a thread may go on recording for a moment after a pause has begun. */
static __attribute__((noinline)) bool enter_capture(struct thread_reader *reader,
                                                    const struct stream *stream,
                                                    const struct record *record)
{
    struct thread_stream *state = stream->state;
    if (record->ticks >= state->capture.to_ticks) {
        pause_thread(&reader->fibers, stream->source, state);
        state->capture = capture_at(stream->source, record->ticks);
    }
    const bool is_paused = record->ticks < state->capture.from_ticks;
    if (record->type == RECORD_FIBER)
        state->lacks_fiber = is_paused;
    return (!is_paused && !state->lacks_fiber) || record_has_trait(record->type, TRAIT_OBSERVED);
}

static bool is_captured(struct thread_reader *reader, const struct stream *stream,
                        const struct record *record)
{
    const struct thread_stream *state = stream->state;
    return !RARELY(record->ticks < state->capture.from_ticks ||
                   record->ticks >= state->capture.to_ticks || state->lacks_fiber) ||
           !stream->source->pauses.count || enter_capture(reader, stream, record);
}

/* Takes the plain edges that follow. trace/file/read_ahead.c foresees where it pairs them. */
static void read_edges(struct thread_reader *reader, const struct stream *stream,
                       struct block_records *records, const uint8_t *pairing_start)
{
    const struct thread_stream *state = stream->state;
    struct zone_stack *stack = state->current;
    const uint64_t to_ticks = state->capture.to_ticks;
    if (forests_suit(reader->sink->visitor)) {
        cpu_zones_read_run(&reader->zones, stream, stack, records, pairing_start, to_ticks);
        if (records->in.next < pairing_start)
            return;
        forests_read(&reader->forests, stream, stack, records, to_ticks);
    }
    cpu_zones_read_run(&reader->zones, stream, stack, records, records->in.end, to_ticks);
}

static void read_thread(void *thread_reader, struct stream *stream, struct block_records *records)
{
    struct thread_reader *reader = thread_reader;
    struct thread_stream *state = state_of(stream);
    const uint8_t *pairing_start = run_pairing_start(records);
    for (struct record record; records_next(records, &record);) {
        state->is_past_snapshot |= is_past_snapshot(stream, &record);
        if (state->is_past_snapshot || !is_captured(reader, stream, &record) ||
            may_lack_its_end(stream, &record))
            continue;
        if (record.type == RECORD_ZONE_BEGIN) {
            announce(reader->sink, stream, state);
            zone_begin(&reader->zones, stream, state->current, record.site,
                       source_ns(stream->source, record.ticks));
        } else if (record.type == RECORD_ZONE_END) {
            zone_end(&reader->zones, stream, state->current,
                     source_ns(stream->source, record.ticks));
        } else if (record.type < sizeof subjects && subjects[record.type] != OF_UNKNOWN) {
            if (merge_defers(reader->merge, stream, &record, releases(&record)))
                return;
            take_record(reader, stream, &record);
        }
        if (!record_is_zone_edge(&record))
            pairing_start = run_pairing_start(records);
        else if (state->is_announced)
            read_edges(reader, stream, records, pairing_start);
    }
}

static void break_thread(void *thread_reader, struct stream *stream)
{
    struct thread_reader *reader = thread_reader;
    struct thread_stream *thread = state_of(stream);
    const int64_t now_ns = thread->current->now_ns;
    locks_abandon(&reader->locks, stream, now_ns);
    zone_stack_abandon(&reader->zones, thread->current);
    fibers_leave(&reader->fibers, thread, now_ns);
    zone_stack_abandon(&reader->zones, &thread->own);
}

static void finish_thread(void *thread_reader, struct stream *stream)
{
    struct thread_reader *reader = thread_reader;
    struct thread_stream *thread = state_of(stream);
    if (thread->capture.until_ns <= stream->end_ns)
        pause_thread(&reader->fibers, stream->source, thread);
    fibers_leave(&reader->fibers, thread, stream->end_ns);
    /* A read that was stopped is not at the stream's end. */
    if (source_continues(stream->source) && !reader->sink->errors->failed)
        snapshot_note_open_zones(stream->source, zone_stack_innermost(&thread->own));
    thread->own.now_ns = later(thread->own.now_ns, stream->end_ns);
    zone_stack_abandon(&reader->zones, &thread->own);
}

const struct stream_reader thread_stream_reader = {sizeof(struct thread_stream), read_thread,
                                                   take_record, break_thread, finish_thread};

void thread_reader_finish(struct thread_reader *reader)
{
    locks_finish(&reader->locks);
    fibers_finish(&reader->fibers);
    slices_finish(&reader->slices);
    cpu_zones_free(&reader->zones);
    free(reader->forests.room);
    memory_free(&reader->memory);
    map_clear(&reader->attributes.open_flows);
    map_clear(&reader->counters.series);
    map_clear(&reader->system.last_switches);
}
