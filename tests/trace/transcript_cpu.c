/* The transcript's lines for the CPU side's events beyond plain zones. */
#include "tests/trace/printer.h"

#include <inttypes.h>
#include <string.h>

static const char *label(const struct trace_thread *thread)
{
    return !thread ? "-" : thread->fiber ? thread->name : test_format("%u", thread->tid);
}

void print_stack(struct printer *printer, const struct trace_stack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        const struct trace_stack_frame *frame = stack->frames[i];
        const char *slash = strrchr(frame->file, '/');
        fprintf(printer->events, " ^%s", frame->function);
        if (frame->file[0])
            fprintf(printer->events, "@%s:%u", slash ? slash + 1 : frame->file, frame->line);
    }
}

static bool on_track(void *context, const struct trace_track *track)
{
    struct printer *printer = context;
    return fprintf(printer->details, "track %u: %s under %s\n", track->index, track->name,
                   track->parent ? track->parent->name : "-") > 0;
}

static bool on_renamed(void *context, const struct trace_thread *fiber)
{
    struct printer *printer = context;
    return fprintf(printer->events, "renamed %" PRIu64 " %s\n", fiber->fiber, fiber->name) > 0;
}

static bool on_fiber_run(void *context, const struct trace_fiber_run *run)
{
    struct printer *printer = context;
    return fprintf(printer->events, "run %s %" PRId64 "-%" PRId64 " on %s\n", label(run->fiber),
                   run->start_ns, run->end_ns, label(run->thread)) > 0;
}

static bool on_slice(void *printer, const struct trace_cpu_zone *slice)
{
    return print_cpu(printer, "slice", slice);
}

static bool on_instant(void *printer, const struct trace_cpu_zone *instant)
{
    return print_cpu(printer, "instant", instant);
}

static bool on_message(void *printer, const struct trace_message *message)
{
    return print_cpu(printer, message->severity_name, &message->instant);
}

static void print_use(struct printer *printer, const char *kind, const struct trace_lock_use *use)
{
    fprintf(printer->events, "%s %s %" PRId64 "-%" PRId64 " by %s%s%s%s", kind, use->name,
            use->start_ns, use->end_ns, label(use->thread), use->shared ? " shared" : "",
            use->unfinished ? " unfinished" : "",
            use->site ? test_format(" line %u", use->site->line) : "");
    print_flows(printer, &use->flows);
}

static bool on_lock_hold(void *context, const struct trace_lock_use *hold)
{
    struct printer *printer = context;
    print_use(printer, "hold", hold);
    return fputc('\n', printer->events) > 0;
}

static bool on_lock_wait(void *context, const struct trace_lock_wait *wait)
{
    struct printer *printer = context;
    print_use(printer, wait->obtained || wait->use.unfinished ? "wait" : "vain wait", &wait->use);
    for (size_t i = 0; i < wait->holder_count; i++)
        fprintf(printer->events, " for %s:%" PRId64, label(wait->holders[i].thread),
                wait->holders[i].held_ns);
    return fputc('\n', printer->events) > 0;
}

static bool on_memory(void *context, const struct trace_memory *memory)
{
    static const char *const actions[] = {"alloc", "free", "kept"};
    struct printer *printer = context;
    return fprintf(printer->events,
                   "%s %s %" PRId64 " size %" PRIu64 ": %" PRIu64 " in %" PRIu64 "\n",
                   actions[memory->action], memory->pool, memory->time_ns, memory->size,
                   memory->bytes_in_use, memory->live_count) > 0;
}

static bool on_sample(void *context, const struct trace_sample *sample)
{
    struct printer *printer = context;
    fprintf(printer->events, "sample %s %" PRId64 " of thread %u weight %" PRIu64, sample->kind,
            sample->time_ns, sample->thread->index, sample->weight);
    print_stack(printer, &sample->stack);
    return fputc('\n', printer->events) > 0;
}

static bool on_info(void *context, const struct trace_info *info)
{
    struct printer *printer = context;
    return fprintf(printer->events, "info %s: %s\n", info->key, info->value) > 0;
}

static bool on_thread_time(void *context, const struct trace_thread_time *time)
{
    struct printer *printer = context;
    return fprintf(printer->events,
                   "ran %u %" PRId64 "-%" PRId64 " for %" PRId64 " sleeps %" PRIu64
                   " preemptions %" PRIu64 "\n",
                   time->thread->tid, time->start_ns, time->end_ns, time->cpu_ns, time->sleeps,
                   time->preemptions) > 0;
}

void visit_cpu_side(struct trace_visitor *visitor)
{
    visitor->thread_time = on_thread_time;
    visitor->info = on_info;
    visitor->track = on_track;
    visitor->fiber_renamed = on_renamed;
    visitor->fiber_run = on_fiber_run;
    visitor->slice = on_slice;
    visitor->instant = on_instant;
    visitor->message = on_message;
    visitor->lock_hold = on_lock_hold;
    visitor->lock_wait = on_lock_wait;
    visitor->memory = on_memory;
    visitor->sample = on_sample;
}
