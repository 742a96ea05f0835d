/* Reads samples, context switches and wake-ups, which name their threads by pid and tid. */
#include "trace/cpu/system.h"

#include "trace/catalog/names.h"

struct last_switch {
    struct map_entry entry; /* by thread */
    enum thread_place { UNSEEN, ON_CORE, OFF_CORE } place;
    int64_t since_ns;
};

/* Announces the process, and the thread. NULL if the tid is 0. */
static const struct trace_thread *announce_task(struct system_reader *reader,
                                                const struct source *source, uint32_t pid,
                                                uint32_t tid, int64_t ns)
{
    struct process_entry *process = process_observed(reader->processes, source, pid, ns);
    if (process)
        sink_announce_process(reader->sink, process);
    struct thread_entry *thread =
        process && tid ? thread_observed(reader->threads, &process->info, tid) : NULL;
    if (!thread)
        return NULL;
    sink_announce_thread(reader->sink, thread);
    return &thread->info;
}

/* The same, but a tid of 0 announces no process either. */
static const struct trace_thread *thread_of(struct system_reader *reader,
                                            const struct source *source, uint32_t pid, uint32_t tid,
                                            int64_t ns)
{
    return tid ? announce_task(reader, source, pid, tid, ns) : NULL;
}

void system_describe(struct system_reader *reader, const struct map *sources,
                     const struct definitions *definitions)
{
    for (MAP_EACH(source, source, sources)) {
        const struct trace_info info = {
            source->process, "earlier session",
            name_text(source, source->session, source->process->session)};
        if (strcmp(info.value, source->process->session) != 0)
            DELIVER(reader->sink, info, &info);
    }
    for (MAP_EACH(definition, each, &definitions->infos)) {
        const struct source *source = definition_source(each);
        const struct trace_info info = {source->process, name_text(source, each->info.key, UNNAMED),
                                        name_text(source, each->info.value, "")};
        DELIVER(reader->sink, info, &info);
    }
    for (MAP_EACH(definition, each, &definitions->cores)) {
        const struct trace_core core = {definition_source(each)->process, (uint32_t)each->core.core,
                                        (uint32_t)each->core.package, (uint32_t)each->core.die,
                                        (uint32_t)each->core.physical_core};
        DELIVER(reader->sink, core, &core);
    }
    for (MAP_EACH(definition, each, &definitions->task_names)) {
        const struct source *source = definition_source(each);
        const uint64_t task = each->task_name.task;
        announce_task(reader, source, (uint32_t)(task >> 32), (uint32_t)task, source->end_ns);
    }
}

/* `is_own`: the sample is of the source's own process, whose modules give a bare address a name. */
static const struct trace_stack_frame *get_frame(struct stacks *stacks, const struct source *source,
                                                 struct record *record, bool is_own, bool is_caller)
{
    struct sample_frame fields;
    if (!sample_frame_get(&record->fields, &fields))
        return NULL;
    const struct trace_stack_frame frame = {.function = name_text(source, fields.function, NULL),
                                            .module = name_text(source, fields.module, ""),
                                            .file = name_text(source, fields.file, ""),
                                            .line = fields.line,
                                            .address = fields.address};
    if (is_own && !frame.function && !frame.module[0] && !frame.file[0])
        return stack_frame_at(stacks, source, record->ticks, frame.address, is_caller);
    return stack_frame_named(stacks, frame);
}

void system_read_sample(struct system_reader *reader, const struct record_context *context)
{
    const struct source *source = context->source;
    struct sample_record fields;
    sample_record_get(context->in, &fields);
    context->in->overrun |= fields.frame_count > STACK_MAX_DEPTH;
    const struct trace_stack_frame *frames[STACK_MAX_DEPTH];
    const bool is_own = fields.pid == 0 || fields.pid == source->pid;
    for (size_t i = 0; i < fields.frame_count && !context->in->overrun; i++)
        frames[i] = get_frame(reader->stacks, source, context->record, is_own, i > 0);
    if (context->in->overrun)
        return;
    const int64_t ns = time_of_field(source, fields.when);
    const struct trace_sample sample = {
        .thread = thread_of(reader, source, fields.pid, fields.tid, ns),
        .time_ns = ns,
        .core = core_of_field(fields.core),
        .kind = name_text(source, fields.kind, UNNAMED),
        .unit = name_text(source, fields.unit, ""),
        .weight = fields.weight,
        .stack = {frames, (size_t)fields.frame_count},
    };
    if (sample.thread)
        DELIVER(reader->sink, sample, &sample);
    else
        loss_count(reader->sink, source, LOSS_BAD_ARGUMENT);
}

/* Moves a thread on or off a core. Returns since when it was in the other place, or -1. */
static int64_t reschedule(struct system_reader *reader, const struct trace_thread *thread,
                          enum thread_place place, int64_t ns)
{
    struct last_switch *last = thread ? map_get_or_fail(&reader->last_switches, thread, 0,
                                                        sizeof *last, reader->sink->errors)
                                      : NULL;
    if (!last)
        return -1;
    const bool is_known =
        last->place == (place == ON_CORE ? OFF_CORE : ON_CORE) && last->since_ns <= ns;
    const int64_t since_ns = is_known ? last->since_ns : -1;
    last->place = place;
    last->since_ns = ns;
    return since_ns;
}

void system_read_switch(struct system_reader *reader, const struct record_context *context)
{
    static const char *const states[] = {
        [TASK_UNKNOWN] = "unknown", [TASK_RUNNABLE] = "runnable", [TASK_SLEEPING] = "sleeping",
        [TASK_BLOCKED] = "blocked", [TASK_EXITED] = "exited",     [TASK_UNOBSERVED] = "unobserved"};
    struct switch_record record;
    if (!switch_record_get(context->in, &record))
        return;
    const int64_t ns = time_of_field(context->source, record.when);
    struct trace_switch event = {.time_ns = ns, .core = core_of_field(record.core)};
    event.state = states[record.state <= TASK_UNOBSERVED ? record.state : TASK_UNKNOWN];
    event.from = thread_of(reader, context->source, record.from_pid, record.from_tid, ns);
    event.to = thread_of(reader, context->source, record.to_pid, record.to_tid, ns);
    event.from_since_ns =
        reschedule(reader, event.from, record.state == TASK_UNOBSERVED ? UNSEEN : OFF_CORE, ns);
    event.to_since_ns = reschedule(reader, event.to, ON_CORE, ns);
    DELIVER(reader->sink, context_switch, &event);
}

void system_read_wakeup(struct system_reader *reader, const struct record_context *context)
{
    const struct source *source = context->source;
    struct wakeup_record record;
    if (!wakeup_record_get(context->in, &record))
        return;
    const int64_t ns = time_of_field(source, record.when);
    struct trace_wakeup event = {.time_ns = ns, .core = core_of_field(record.core)};
    event.waker = thread_of(reader, source, record.waker_pid, record.waker_tid, ns);
    event.thread = thread_of(reader, source, record.woken_pid, record.woken_tid, ns);
    if (event.thread)
        DELIVER(reader->sink, wakeup, &event);
    else
        loss_count(reader->sink, source, LOSS_BAD_ARGUMENT);
}
