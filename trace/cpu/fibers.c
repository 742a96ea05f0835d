/* Reads RECORD_FIBER. The streams are merged by time, so a fiber is entered only after the record
 * that left it on another thread, and after all its zones there. */
#include "trace/cpu/fibers.h"

struct fiber_state {
    struct map_entry entry; /* by source and id */
    struct zone_stack stack;
    struct thread_zones *runner; /* the thread that is in it, or NULL */
    int64_t since_ns;            /* when it was last entered or left */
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

void fibers_leave(struct fibers *fibers, struct thread_zones *thread, int64_t ns)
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

void fibers_read(struct fibers *fibers, const struct record_context *context,
                 struct thread_zones *thread)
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
    if (fiber->runner) { /* the program entered it on two threads at once */
        loss_count(fibers->sink, context->source, LOSS_BAD_ARGUMENT);
        fibers_leave(fibers, fiber->runner, context->ns);
    }
    stay_suspended(fiber, context->ns);
    fiber->runner = thread;
    thread->fiber = fiber;
    thread->current = &fiber->stack;
}

void fibers_finish(struct fibers *fibers)
{
    for (MAP_EACH(fiber_state, fiber, &fibers->all)) {
        stay_suspended(fiber, source_end_ns(fiber->entry.owner));
        zone_stack_abandon(fibers->zones, &fiber->stack);
    }
    map_clear(&fibers->all);
}
