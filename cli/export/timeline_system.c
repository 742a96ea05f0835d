/* The tracks of numbers over time, of what a sampler saw, and of facts about a process. */
#include "cli/export/timeline_state.h"

#include "cli/common/base.h"
#include "cli/common/texts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool write_value(struct timeline *timeline, struct counter_track *track, const char *title,
                        struct trace_counter counter)
{
    if (!track->name) {
        track->name = title ? titled(title, counter.name) : text_format("%s", counter.name);
        track->track =
            announce(timeline, (struct track){.type = TRACK_COUNTER, .process = counter.process},
                     (struct track_labels){.name = track->name, .unit = counter.unit});
    }
    counter.name = track->name;
    timeline->writer->counter(timeline->context, &track->track, &counter);
    return !timeline->output->error;
}

static bool on_counter(void *context, const struct trace_counter *counter)
{
    struct timeline *timeline = context;
    return write_value(timeline, ARRAY_AT(timeline->counters, counter->series),
                       counter->kind == TRACE_POWER ? "Power" : NULL, *counter);
}

static bool on_memory(void *context, const struct trace_memory *memory)
{
    struct timeline *timeline = context;
    return write_value(timeline, ARRAY_AT(timeline->pools, memory->series), "Memory",
                       (struct trace_counter){.process = memory->thread->process,
                                              .name = memory->pool,
                                              .unit = "bytes",
                                              .time_ns = memory->time_ns,
                                              .value = (int64_t)memory->bytes_in_use,
                                              .double_value = (double)memory->bytes_in_use,
                                              .is_double = memory->bytes_in_use > INT64_MAX});
}

/* A flame graph counts samples, so those of other kinds would falsify it. */
static bool on_sample(void *context, const struct trace_sample *sample)
{
    struct timeline *timeline = context;
    if (sample->stack.count && strcmp(sample->kind, "cpu") == 0 && timeline->writer->sample &&
        timeline->writer->sample(timeline->context, sample))
        return !timeline->output->error;

    struct nest *thread = &timeline->threads.items[sample->thread->index];
    if (!thread->samples.id) {
        char *name = text_format("Samples: %s", thread->label);
        thread->samples = announce(
            timeline, (struct track){.type = TRACK_SYSTEM, .process = sample->thread->process},
            (struct track_labels){.name = name});
        free(name);
    }
    char *stack = stack_text(&sample->stack);
    const struct trace_argument arguments[] = {
        {"weight", TRACE_UINT, .unsigned_value = sample->weight},
        {"unit", TRACE_STRING, .string_value = sample->unit},
        {"stack", TRACE_STRING, .string_value = stack},
    };
    const struct edge instant = {EDGE_INSTANT,
                                 sample->time_ns,
                                 sample->time_ns,
                                 .name = sample->kind,
                                 .category = "sample",
                                 .arguments = arguments,
                                 .argument_count = COUNT_OF(arguments)};
    const bool written = write_edge(timeline, &thread->samples, &instant);
    free(stack);
    return written;
}

static bool on_switch(void *context, const struct trace_switch *event)
{
    struct timeline *timeline = context;
    if ((timeline->writer->context_switch &&
         timeline->writer->context_switch(timeline->context, event)) ||
        event->from_since_ns < 0)
        return !timeline->output->error;

    struct nest *thread = ARRAY_AT(timeline->threads, event->from->index);
    if (!thread->track.id) /* a filter left its process out */
        return true;
    if (!thread->on_core)
        thread->on_core = group_create(timeline, TRACK_SYSTEM, event->from->process,
                                       text_format("On a core: %s", thread->label));
    char name[sizeof "core 2147483647 "] = "running";
    if (event->core != TRACE_NO_CORE)
        snprintf(name, sizeof name, "core %" PRId32, event->core);
    const struct trace_argument state = {"then", TRACE_STRING, .string_value = event->state};
    const struct span span = {event->from_since_ns, event->time_ns, .rank = RANK_LEAF};
    return group_begin(
        thread->on_core, &span, false,
        &(struct edge){
            .name = name, .category = "scheduling", .arguments = &state, .argument_count = 1});
}

static bool on_wakeup(void *context, const struct trace_wakeup *wakeup)
{
    struct timeline *timeline = context;
    if (timeline->writer->wakeup && timeline->writer->wakeup(timeline->context, wakeup))
        return !timeline->output->error;
    char *label = wakeup->waker ? thread_label(wakeup->waker) : text_format("unknown");
    const struct trace_argument waker = {"by", TRACE_STRING, .string_value = label};
    const struct edge instant = {EDGE_INSTANT,       wakeup->time_ns,          wakeup->time_ns,
                                 .name = "woken",    .category = "scheduling", .arguments = &waker,
                                 .argument_count = 1};
    write_edge(timeline, &timeline->threads.items[wakeup->thread->index].track, &instant);
    free(label);
    return !timeline->output->error;
}

/* Takes over both strings. */
static bool add_fact(struct timeline *timeline, const struct trace_process *process, char *key,
                     char *value)
{
    struct trace_argument fact = {.type = TRACE_STRING};
    fact.key = key;
    fact.string_value = value;
    ARRAY_APPEND(timeline->processes.items[process->index].facts, fact);
    return true;
}

void describe_process(struct timeline *timeline, const struct trace_process *process)
{
    if (process->session[0])
        add_fact(timeline, process, text_format("session"), text_format("%s", process->session));
    if (process->pid != process->os_pid)
        add_fact(timeline, process, text_format("os_pid"),
                 text_format("%" PRIu32, process->os_pid));
    if (process->by_wall_clock)
        add_fact(timeline, process, text_format("host"),
                 text_format("%s, placed by its wall clock", process->host));
    if (process->uncertainty_ns)
        add_fact(timeline, process, text_format("uncertainty_ns"),
                 text_format("%" PRId64, process->uncertainty_ns));
}

void describe_queue(struct timeline *timeline, const struct trace_queue *queue)
{
    for (size_t i = 0; i < queue->argument_count; i++)
        add_fact(timeline, queue->process,
                 text_format("%s: %s", queue->name, queue->arguments[i].key),
                 text_format("%.15g", queue->arguments[i].double_value));
}

static bool on_info(void *timeline, const struct trace_info *info)
{
    return add_fact(timeline, info->process, text_format("%s", info->key),
                    text_format("%s", info->value));
}

static bool on_core(void *timeline, const struct trace_core *core)
{
    return add_fact(timeline, core->process, text_format("core %" PRIu32, core->core),
                    text_format("package %" PRIu32 ", die %" PRIu32 ", physical core %" PRIu32,
                                core->package, core->die, core->physical_core));
}

void system_tracks_visit(struct trace_visitor *visitor)
{
    visitor->counter = on_counter;
    visitor->memory = on_memory;
    visitor->sample = on_sample;
    visitor->context_switch = on_switch;
    visitor->wakeup = on_wakeup;
    visitor->info = on_info;
    visitor->core = on_core;
}

/* Facts have no time, so they are the arguments of one banner over the recording. */
static void write_facts(struct timeline *timeline, const struct process_state *state)
{
    const struct trace_process *process = state->track.process;
    const struct span span = {process->start_ns, process->end_ns, .rank = RANK_LEAF};
    group_begin(group_create(timeline, TRACK_SYSTEM, process, text_format("Info")), &span, false,
                &(struct edge){.name = process->session[0] ? process->session : process->name,
                               .category = "info",
                               .arguments = state->facts.items,
                               .argument_count = state->facts.count});
}

static void free_counters(struct counter_track *tracks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(tracks[i].name);
    free(tracks);
}

void system_tracks_finish(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->processes.count; i++) {
        if (timeline->processes.items[i].facts.count)
            write_facts(timeline, &timeline->processes.items[i]);
    }
    /* Only now: a writer may know a key by its address. */
    for (size_t i = 0; i < timeline->processes.count; i++) {
        const struct process_state *state = &timeline->processes.items[i];
        for (size_t j = 0; j < state->facts.count; j++) {
            free((char *)state->facts.items[j].key);
            free((char *)state->facts.items[j].string_value);
        }
        free(state->facts.items);
    }
    free_counters(timeline->counters.items, timeline->counters.count);
    free_counters(timeline->pools.items, timeline->pools.count);
}
