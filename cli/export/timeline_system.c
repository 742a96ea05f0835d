/* Draws counters, memory, the state of GPUs, samples, scheduling, and facts about a process. */
#include "cli/export/timeline_system.h"

#include "analysis/blocked_call.h"
#include "cli/common/texts.h"

#include <inttypes.h>
#include <stdio.h>

struct value_track {
    struct timeline_track track;
    const char *title; /* or NULL */
    const char *label; /* of a quantity of a GPU */
    char *name;
    struct trace_counter latest; /* the last value up to the start of the chosen time, */
    bool is_pending;             /* and whether that has yet to be drawn there */
};

struct thread_groups {
    struct lane_group *samples, *blocked, *on_core;
};

struct process_info {
    const struct trace_process *process;
    ARRAY(struct trace_argument) facts;
};

#define GPU_TRACK(member, ...) struct value_track member;
#define GPU_LIMIT(member, ...) double member;
struct gpu_tracks {
    struct map_entry entry; /* by the process's index, and the PCI address */
    const struct trace_process *process;
    const char *name;
    TRACE_GPU_QUANTITIES(GPU_TRACK, GPU_LIMIT)
    struct lane_group *throttled;
    const char *reasons; /* of the throttling that has yet to be drawn, or NULL */
    int64_t since_ns, until_ns;
};

static void write_value(struct timeline_tracks *tracks, struct value_track *own,
                        struct trace_counter value)
{
    if (!own->name) {
        own->name =
            own->title ? track_name_format(own->title, value.name) : text_format("%s", value.name);
        own->track = timeline_tracks_announce(
            tracks, (struct timeline_track){.type = TRACK_COUNTER, .process = value.process},
            (struct track_labels){.name = own->name, .unit = value.unit});
    }
    value.name = own->name;
    tracks->writer->counter(tracks->context, &own->track, &value);
}

static void write_pending_value(struct timeline_tracks *tracks, struct value_track *own)
{
    if (!own->is_pending)
        return;
    struct trace_counter value = own->latest;
    value.time_ns = selection_window(tracks->selection, value.process).from_ns;
    write_value(tracks, own, value);
    own->is_pending = false;
}

static void draw_value(struct timeline_tracks *tracks, struct value_track *own, const char *title,
                       const struct trace_counter *value)
{
    const struct selection *selection = tracks->selection;
    const struct time_range window = selection_window(selection, value->process);
    if (!selection_has_process(selection, value->process) ||
        !selection_has_name(selection, value->name))
        return;
    own->title = title;
    if (value->time_ns <= window.from_ns && value->time_ns >= own->latest.time_ns) {
        own->latest = *value;
        own->is_pending =
            value->time_ns < window.from_ns && value->process->end_ns > window.from_ns;
    }
    if (time_range_has(window, value->time_ns, value->time_ns)) {
        write_pending_value(tracks, own);
        write_value(tracks, own, *value);
    }
}

void system_tracks_draw_counter(struct system_tracks *system, const struct trace_counter *counter)
{
    draw_value(system->tracks, ARRAY_AT(system->counters, counter->series),
               counter->kind == TRACE_POWER ? "Power" : NULL, counter);
}

void system_tracks_draw_memory(struct system_tracks *system, const struct trace_memory *memory)
{
    const struct trace_counter value = {.process = memory->thread->process,
                                        .name = memory->pool,
                                        .unit = "bytes",
                                        .time_ns = memory->time_ns,
                                        .value = (int64_t)memory->bytes_in_use,
                                        .double_value = (double)memory->bytes_in_use,
                                        .is_double = memory->bytes_in_use > INT64_MAX};
    draw_value(system->tracks, ARRAY_AT(system->pools, memory->series), "Memory", &value);
}

/* The group "TITLE: THREAD", which is made on first use. */
static struct lane_group *group_of(struct system_tracks *system, struct lane_group **group,
                                   const char *title, const struct trace_thread *thread)
{
    if (!*group)
        *group = lane_group_create(
            system->tracks, TRACK_SYSTEM, thread->process,
            text_format("%s: %s", title, system->cpu->threads.items[thread->index].label));
    return *group;
}

static void draw_blocked(struct system_tracks *system, const struct trace_sample *sample)
{
    char *stack = stack_text(&sample->stack);
    const struct trace_argument argument = {"stack", TRACE_STRING, .string_value = stack};
    struct thread_groups *groups = ARRAY_AT(system->threads, sample->thread->index);
    lane_group_draw(group_of(system, &groups->blocked, "Blocked", sample->thread),
                    lane_leaf(sample->time_ns, trace_sample_end_ns(sample)),
                    &(struct track_event){.name = blocked_call_of(&sample->stack).function,
                                          .category = "blocked",
                                          .arguments = &argument,
                                          .argument_count = 1});
    free(stack);
}

/* A flame graph counts samples, so those of other kinds would falsify it. */
void system_tracks_draw_sample(struct system_tracks *system, const struct trace_sample *sample)
{
    const struct timeline_writer *writer = system->tracks->writer;
    if (trace_sample_is_blocked(sample)) {
        draw_blocked(system, sample);
        return;
    }
    if (sample->stack.count && strcmp(sample->kind, "cpu") == 0 && writer->sample &&
        writer->sample(system->tracks->context, sample))
        return;
    char *stack = stack_text(&sample->stack);
    const struct trace_argument arguments[] = {
        {"weight", TRACE_UINT, .unsigned_value = sample->weight},
        {"unit", TRACE_STRING, .string_value = sample->unit},
        {"stack", TRACE_STRING, .string_value = stack},
    };
    struct thread_groups *groups = ARRAY_AT(system->threads, sample->thread->index);
    lane_group_draw_instant(group_of(system, &groups->samples, "Samples", sample->thread),
                            sample->time_ns,
                            &(struct track_event){.name = sample->kind,
                                                  .category = "sample",
                                                  .arguments = arguments,
                                                  .argument_count = COUNT_OF(arguments)});
    free(stack);
}

static bool write_switch(struct timeline_tracks *tracks, const struct trace_switch *event)
{
    return tracks->writer->context_switch && tracks->writer->context_switch(tracks->context, event);
}

/* A switch ends a run of the thread that leaves the core, which may have begun long before. */
void system_tracks_draw_switch(struct system_tracks *system, const struct trace_switch *event)
{
    struct timeline_tracks *tracks = system->tracks;
    const struct trace_thread *thread = event->from;
    const struct time_range window = selection_window(tracks->selection, trace_process_of(thread));
    const bool shows_run =
        event->from_since_ns >= 0 && selection_has_time(tracks->selection, thread->process,
                                                        event->from_since_ns, event->time_ns);
    const bool is_kept = selection_has_time(tracks->selection, trace_process_of(thread),
                                            event->time_ns, event->time_ns) ||
                         selection_has_time(tracks->selection, trace_process_of(event->to),
                                            event->time_ns, event->time_ns);
    struct trace_switch first = {window.from_ns, event->core, .to = thread, .state = "unknown"};
    struct trace_switch last = {window.to_ns, event->core, thread, .state = "runnable"};
    if (shows_run && event->from_since_ns < window.from_ns)
        write_switch(tracks, &first);
    if (is_kept ? write_switch(tracks, event) || !shows_run
                : !shows_run || write_switch(tracks, &last))
        return;

    char name[sizeof "core 2147483647 "] = "running";
    if (event->core != TRACE_NO_CORE)
        snprintf(name, sizeof name, "core %" PRId32, event->core);
    const struct trace_argument state = {"then", TRACE_STRING, .string_value = event->state};
    struct thread_groups *groups = ARRAY_AT(system->threads, thread->index);
    lane_group_draw(
        group_of(system, &groups->on_core, "On a core", thread),
        lane_leaf(event->from_since_ns, event->time_ns),
        &(struct track_event){
            .name = name, .category = "scheduling", .arguments = &state, .argument_count = 1});
}

void system_tracks_draw_wakeup(struct system_tracks *system, const struct trace_wakeup *wakeup)
{
    struct timeline_tracks *tracks = system->tracks;
    if (tracks->writer->wakeup && tracks->writer->wakeup(tracks->context, wakeup))
        return;
    char *label = wakeup->waker ? thread_label(wakeup->waker) : text_format("unknown");
    const struct trace_argument waker = {"by", TRACE_STRING, .string_value = label};
    timeline_tracks_write(tracks, &system->cpu->threads.items[wakeup->thread->index].track,
                          &(struct track_event){.type = TRACK_INSTANT,
                                                .time_ns = wakeup->time_ns,
                                                .name = "woken",
                                                .category = "scheduling",
                                                .arguments = &waker,
                                                .argument_count = 1});
    free(label);
}

/* Takes over both texts. */
static void add_fact(struct system_tracks *system, const struct trace_process *process, char *key,
                     char *value)
{
    struct process_info *info = ARRAY_AT(system->processes, process->index);
    info->process = process;
    const struct trace_argument fact = {text_list_add(&system->texts, key), TRACE_STRING,
                                        .string_value = text_list_add(&system->texts, value)};
    ARRAY_APPEND(info->facts, fact);
}

#define FACT(key, ...) add_fact(system, process, key, text_format(__VA_ARGS__))

void system_tracks_add_facts(struct system_tracks *system, enum trace_event_kind kind,
                             const void *event)
{
    const struct trace_process *process = trace_event_summarize(kind, event).process;
    if (kind == TRACE_EVENT_queue) {
        const struct trace_queue *queue = event;
        for (size_t i = 0; i < queue->argument_count; i++)
            FACT(text_format("%s: %s", queue->name, queue->arguments[i].key), "%.15g",
                 queue->arguments[i].double_value);
    } else if (kind == TRACE_EVENT_info) {
        const struct trace_info *info = event;
        FACT(text_format("%s", info->key), "%s", info->value);
    } else if (kind == TRACE_EVENT_core) {
        const struct trace_core *core = event;
        FACT(text_format("core %" PRIu32, core->core),
             "package %" PRIu32 ", die %" PRIu32 ", physical core %" PRIu32, core->package,
             core->die, core->physical_core);
    } else {
        if (process->session[0])
            FACT(text_format("session"), "%s", process->session);
        if (process->pid != process->os_pid)
            FACT(text_format("os_pid"), "%" PRIu32, process->os_pid);
        if (process->by_wall_clock)
            FACT(text_format("host"), "%s, placed by its wall clock", process->host);
        if (process->uncertainty_ns)
            FACT(text_format("uncertainty_ns"), "%" PRId64, process->uncertainty_ns);
    }
}

/* A value is drawn from the start of the time that its sample covers. */
static void draw_quantity(struct system_tracks *system, struct value_track *own,
                          const struct trace_gpu_state *state, double value, const char *label,
                          const char *unit)
{
    if (isnan(value))
        return;
    if (!own->label)
        own->label = text_list_format(&system->texts, TRACE_GPU_QUANTITY_NAME, state->pci, label);
    const struct trace_counter counter = {.process = state->process,
                                          .name = own->label,
                                          .unit = unit,
                                          .time_ns = state->start_ns,
                                          .double_value = value,
                                          .is_double = true};
    draw_value(system->tracks, own, NULL, &counter);
}

static void draw_throttling(struct system_tracks *system, struct gpu_tracks *gpu)
{
    const char *reasons = gpu->reasons;
    gpu->reasons = NULL;
    if (!reasons ||
        !selection_has_time(system->tracks->selection, gpu->process, gpu->since_ns, gpu->until_ns))
        return;
    if (!gpu->throttled)
        gpu->throttled = lane_group_create(system->tracks, TRACK_GPU, gpu->process,
                                           text_format("GPU %s throttled", gpu->entry.name));
    lane_group_draw(gpu->throttled, lane_leaf(gpu->since_ns, gpu->until_ns),
                    &(struct track_event){.name = reasons, .category = "gpu_state"});
}

/* Limits hardly change, so they are facts and not tracks. Samples in a row that are throttled alike
 * are one slice. */
void system_tracks_draw_gpu_state(struct system_tracks *system, const struct trace_gpu_state *state)
{
    if (!selection_has_process(system->tracks->selection, state->process))
        return;
    struct gpu_tracks *gpu =
        map_named(&system->gpus, state->process->index, state->pci, sizeof *gpu);
    gpu->process = state->process;
    gpu->name = state->name;
#define DRAW(member, label, unit) \
    draw_quantity(system, &gpu->member, state, state->member, label, unit);
#define KEEP(member, ...) gpu->member = fmax(gpu->member, state->member);
    TRACE_GPU_QUANTITIES(DRAW, KEEP)
    if (gpu->reasons &&
        (state->start_ns != gpu->until_ns || strcmp(state->throttling, gpu->reasons) != 0))
        draw_throttling(system, gpu);
    if (!gpu->reasons && trace_gpu_is_throttled(state)) {
        gpu->reasons = state->throttling;
        gpu->since_ns = state->start_ns;
    }
    gpu->until_ns = state->end_ns;
}

static void finish_value(struct timeline_tracks *tracks, struct value_track *own)
{
    write_pending_value(tracks, own);
    free(own->name);
}

static void finish_gpu(struct system_tracks *system, struct gpu_tracks *gpu)
{
    const struct trace_process *process = gpu->process;
    draw_throttling(system, gpu);
    FACT(text_format("GPU %s", gpu->entry.name), "%s", gpu->name);
#define FINISH(member, ...) finish_value(system->tracks, &gpu->member);
#define STATE(member, label, unit)                                                     \
    if (gpu->member > 0)                                                               \
        FACT(text_format(TRACE_GPU_QUANTITY_NAME, gpu->entry.name, label), "%.15g %s", \
             gpu->member, unit);
    TRACE_GPU_QUANTITIES(FINISH, STATE)
}

static void finish_values(struct timeline_tracks *tracks, struct value_track *all, size_t count)
{
    for (size_t i = 0; i < count; i++)
        finish_value(tracks, &all[i]);
    free(all);
}

void system_tracks_finish(struct system_tracks *system)
{
    finish_values(system->tracks, system->counters.items, system->counters.count);
    finish_values(system->tracks, system->pools.items, system->pools.count);
    for (MAP_EACH(gpu_tracks, gpu, &system->gpus))
        finish_gpu(system, gpu);
    map_clear(&system->gpus);
    /* Facts have no time, so they are the arguments of one banner over the recording. */
    for (size_t i = 0; i < system->processes.count; i++) {
        const struct process_info *info = &system->processes.items[i];
        const struct trace_process *process = info->process;
        if (!process)
            continue;
        lane_group_draw(
            lane_group_create(system->tracks, TRACK_SYSTEM, process, text_format("Info")),
            lane_leaf(process->start_ns, process->end_ns),
            &(struct track_event){.name = process->session[0] ? process->session : process->name,
                                  .category = "info",
                                  .arguments = info->facts.items,
                                  .argument_count = info->facts.count});
        free(info->facts.items);
    }
    free(system->processes.items);
    free(system->threads.items);
    text_list_free(&system->texts);
}
