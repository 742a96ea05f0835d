/* Sends each kind of event to its form on the timeline, and draws GPU zones, frames, the display
 * and losses. */
#include "cli/export/timeline.h"

#include "base/text.h"
#include "cli/export/gpu_order.h"
#include "cli/export/timeline_plain.h"
#include "cli/export/timeline_system.h"

#include <inttypes.h>

struct queue_groups {
    struct lane_group *zones, *unfinished;
};

struct display_groups {
    struct map_entry entry; /* by process and series */
    struct lane_group *shown, *dropped;
    uint64_t count; /* of those shown */
};

struct timeline {
    trace_event_fn *draw; /* first, for trace_forwarding_visitor */
    const struct output *output;
    struct timeline_tracks tracks;
    struct cpu_tracks cpu;
    struct system_tracks system;
    struct gpu_order gpu_order;
    struct time_range recording; /* of all processes */
    ARRAY(struct queue_groups) queues;
    ARRAY(struct lane_group *) frame_series;
    ARRAY(struct lane_group *) pauses; /* by a process's index */
    ARRAY(struct lane_group *) losses; /* of no process, and then by a process's index */
    struct map displays, plain_groups;
};

static void add_process(struct timeline *timeline, const struct trace_process *process)
{
    timeline_tracks_announce(&timeline->tracks,
                             (struct timeline_track){.type = TRACK_PROCESS, .process = process},
                             (struct track_labels){.name = process->name});
    system_tracks_add_facts(&timeline->system, TRACE_EVENT_process, process);
}

static void add_queue(struct timeline *timeline, const struct trace_queue *queue)
{
    struct queue_groups *groups = ARRAY_AT(timeline->queues, queue->index);
    groups->zones = lane_group_create(&timeline->tracks, TRACK_GPU, queue->process,
                                      track_name_format("GPU", queue->name));
    groups->zones->description = text_format("%s, %s", queue->device, queue->driver);
    groups->unfinished = lane_group_create(&timeline->tracks, TRACK_GPU, queue->process,
                                           text_format("%s (never finished)", groups->zones->name));
    system_tracks_add_facts(&timeline->system, TRACE_EVENT_queue, queue);
}

/* A viewer follows a flow in the order of time, so all of a GPU zone's go on its begin: that is
 * before whatever waited for it, even with the clocks a little off. */
static struct track_event gpu_event(struct timeline *timeline, const struct trace_gpu_zone *gpu,
                                    bool has_times)
{
    const struct trace_argument notes[] = {
        {"submit", TRACE_UINT, .unsigned_value = gpu->submit},
        {"submit_ns", TRACE_INT, .signed_value = gpu->submit_ns},
        {"record_ns", TRACE_INT, .signed_value = gpu->record_ns},
        {"record_tid", TRACE_UINT, .unsigned_value = gpu->record_tid},
        {"error_ns", TRACE_INT, .signed_value = gpu->error_ns},
        {"approximate", TRACE_UINT, .unsigned_value = 1},
    };
    struct track_event event = {.site = gpu->zone.site,
                                .category = gpu->kind,
                                .arguments = gpu->zone.arguments,
                                .argument_count = gpu->zone.argument_count,
                                .flows = gpu->zone.flows};
    const size_t left_out = !has_times ? 2 : !gpu->approximate ? 1 : 0;
    timeline_tracks_add_arguments(&timeline->tracks, &event, notes, COUNT_OF(notes) - left_out);
    return event;
}

static void draw_gpu_zone(void *context, const struct trace_gpu_zone *gpu,
                          const struct lane_slice *slice)
{
    struct timeline *timeline = context;
    struct track_event event = gpu_event(timeline, gpu, true);
    lane_group_draw(timeline->queues.items[gpu->queue->index].zones, *slice, &event);
}

static void draw_unfinished_gpu_zone(struct timeline *timeline, const struct trace_gpu_zone *gpu)
{
    struct track_event event = gpu_event(timeline, gpu, false);
    lane_group_draw_instant(timeline->queues.items[gpu->queue->index].unfinished, gpu->submit_ns,
                            &event);
}

struct frame_label {
    char text[80];
};

/* Frames touch, and Perfetto colours a slice by its name less the digits. A space after every other
 * name gives neighbours different colours, without which no boundary would show. */
static struct frame_label frame_label(uint64_t number, int64_t duration_ns, bool has_space)
{
    struct frame_label label;
    snprintf(label.text, sizeof label.text, "frame %" PRIu64 " (%.2f ms)%s", number,
             (double)duration_ns / 1e6, has_space ? " " : "");
    return label;
}

static void draw_frame(struct timeline *timeline, const struct trace_frame *frame)
{
    struct lane_group **series = ARRAY_AT(timeline->frame_series, frame->series);
    if (!*series)
        *series = lane_group_create(&timeline->tracks, TRACK_FRAMES, frame->process,
                                    strcmp(frame->name, "frame") == 0
                                        ? text_format("Frames")
                                        : track_name_format("Frames", frame->name));
    const struct frame_label label =
        frame_label(frame->number, frame->end_ns - frame->start_ns, frame->number % 2 == 0);
    const struct trace_argument arguments[] = {
        {"number", TRACE_UINT, .unsigned_value = frame->number},
        {"unfinished", TRACE_UINT, .unsigned_value = 1},
    };
    lane_group_draw(*series, lane_leaf(frame->start_ns, frame->end_ns),
                    &(struct track_event){.name = label.text,
                                          .category = "frame",
                                          .arguments = arguments,
                                          .argument_count = frame->unfinished ? 2 : 1});
}

/* An image is a slice while it is on screen; one whose replacement is unknown has no length. */
static void draw_display(struct timeline *timeline, const struct trace_display *display)
{
    if (display->outcome == TRACE_DISPLAY_UNKNOWN)
        return;
    struct display_groups *groups =
        map_named(&timeline->displays, display->process->index, display->name, sizeof *groups);
    if (!groups->shown) {
        groups->shown = lane_group_create(&timeline->tracks, TRACK_DISPLAY, display->process,
                                          track_name_format("Display", display->name));
        groups->dropped = lane_group_create(&timeline->tracks, TRACK_DISPLAY, display->process,
                                            text_format("%s (dropped)", groups->shown->name));
    }
    const char *const sources[] = {TRACE_DISPLAY_SOURCE_NAMES};
    const struct trace_argument arguments[] = {
        {"number", TRACE_UINT, .unsigned_value = display->frame},
        {"present_mode", TRACE_STRING, .string_value = display->mode},
        {"source", TRACE_STRING, .string_value = sources[display->source]},
        {"refresh_ns", TRACE_INT, .signed_value = display->refresh_ns},
    };
    const bool is_shown = display->outcome == TRACE_DISPLAY_SHOWN;
    const int64_t on_screen_ns = display->end_ns - display->displayed_ns;
    struct frame_label label = frame_label(display->frame, on_screen_ns, groups->count % 2);
    if (!on_screen_ns)
        snprintf(label.text, sizeof label.text, "frame %" PRIu64, display->frame);
    struct track_event event = {.name = label.text,
                                .category = "display",
                                .arguments = arguments,
                                .argument_count = COUNT_OF(arguments) - !display->refresh_ns};
    groups->count += is_shown;
    if (is_shown)
        lane_group_draw(groups->shown, lane_leaf(display->displayed_ns, display->end_ns), &event);
    else if (selection_has_time(timeline->tracks.selection, display->process, display->end_ns,
                                display->end_ns))
        lane_group_draw_instant(groups->dropped, display->end_ns, &event);
}

static void draw_pause(struct timeline *timeline, const struct trace_pause *pause)
{
    struct lane_group **group = ARRAY_AT(timeline->pauses, pause->process->index);
    if (!*group)
        *group = lane_group_create(&timeline->tracks, TRACK_LOSSES, pause->process,
                                   text_format("Paused"));
    lane_group_draw(*group, lane_leaf(pause->start_ns, pause->end_ns),
                    &(struct track_event){.name = "paused", .category = "pause"});
}

/* A loss has no time. As a banner over the whole recording, it shows at any zoom. */
static void draw_loss(struct timeline *timeline, const struct trace_loss *loss)
{
    const struct trace_process *process = loss->process;
    const size_t index = process ? (size_t)process->index + 1 : 0;
    struct lane_group **group = ARRAY_AT(timeline->losses, index);
    if (!*group)
        *group =
            lane_group_create(&timeline->tracks, TRACK_LOSSES, process, text_format("Data lost"));
    const struct trace_argument arguments[] = {
        {"cause", TRACE_STRING, .string_value = loss->cause},
        {"count", TRACE_UINT, .unsigned_value = loss->count},
    };
    char *name = text_format("lost %" PRIu64 " (%s): %s", loss->count, loss->cause, loss->meaning);
    lane_group_draw(*group,
                    (struct lane_slice){process ? process->start_ns : timeline->recording.from_ns,
                                        process ? process->end_ns : timeline->recording.to_ns,
                                        .rank = RANK_LABEL},
                    &(struct track_event){.name = name,
                                          .category = "loss",
                                          .arguments = arguments,
                                          .argument_count = COUNT_OF(arguments)});
    free(name);
}

/* A kind with no case here gets the plain form, unless timeline_write() leaves it out. */
static bool draw(void *context, enum trace_event_kind kind, const void *event)
{
    struct timeline *timeline = context;
    struct cpu_tracks *cpu = &timeline->cpu;
    struct system_tracks *system = &timeline->system;
    /* clang-format off */
    switch (kind) {
    case TRACE_EVENT_process:             add_process(timeline, event); break;
    case TRACE_EVENT_queue:               add_queue(timeline, event); break;
    case TRACE_EVENT_gpu_zone:            gpu_order_add(&timeline->gpu_order, event); break;
    case TRACE_EVENT_unfinished_gpu_zone: draw_unfinished_gpu_zone(timeline, event); break;
    case TRACE_EVENT_frame:               draw_frame(timeline, event); break;
    case TRACE_EVENT_display:             draw_display(timeline, event); break;
    case TRACE_EVENT_pause:               draw_pause(timeline, event); break;
    case TRACE_EVENT_loss:                draw_loss(timeline, event); break;
    case TRACE_EVENT_thread:
    case TRACE_EVENT_fiber_renamed:       cpu_tracks_add_thread(cpu, event); break;
    case TRACE_EVENT_track:               cpu_tracks_add_track(cpu, event); break;
    case TRACE_EVENT_instant:             cpu_tracks_draw_instant(cpu, event, NULL); break;
    case TRACE_EVENT_message:             cpu_tracks_draw_instant(cpu, event, event); break;
    case TRACE_EVENT_fiber_run:           cpu_tracks_draw_fiber_run(cpu, event); break;
    case TRACE_EVENT_lock_hold:           cpu_tracks_draw_lock_hold(cpu, event); break;
    case TRACE_EVENT_lock_wait:           cpu_tracks_draw_lock_wait(cpu, event); break;
    case TRACE_EVENT_counter:             system_tracks_draw_counter(system, event); break;
    case TRACE_EVENT_memory:              system_tracks_draw_memory(system, event); break;
    case TRACE_EVENT_gpu_state:           system_tracks_draw_gpu_state(system, event); break;
    case TRACE_EVENT_context_switch:      system_tracks_draw_switch(system, event); break;
    case TRACE_EVENT_sample:              system_tracks_draw_sample(system, event); break;
    case TRACE_EVENT_wakeup:              system_tracks_draw_wakeup(system, event); break;
    case TRACE_EVENT_info:
    case TRACE_EVENT_core:                system_tracks_add_facts(system, kind, event); break;
    default: plain_form_draw(&timeline->tracks, &timeline->plain_groups, kind, event);
    }
    /* clang-format on */
    return !timeline->output->error;
}

/* Most of a large trace is zones, so they skip the switch. */
static bool draw_zone(void *context, const struct trace_cpu_zone *zone)
{
    struct timeline *timeline = context;
    cpu_tracks_draw_zone(&timeline->cpu, zone);
    return !timeline->output->error;
}

/* A fiber's zones have arguments. */
static bool draw_forest(void *context, const struct trace_forest *forest)
{
    struct timeline *timeline = context;
    if (forest->thread->fiber)
        return trace_forest_visit(forest, draw_zone, timeline);
    cpu_tracks_draw_forest(&timeline->cpu, forest);
    return !timeline->output->error;
}

static bool skip_zone(void *context, const struct trace_cpu_zone *zone)
{
    struct timeline *timeline = context;
    cpu_tracks_skip_zone(&timeline->cpu, zone);
    return true;
}

bool timeline_write(struct input *input, const struct output *output,
                    const struct timeline_writer *writer, void *context)
{
    struct trace_visitor kept = trace_forwarding_visitor;
    /* What the filter leaves out of these kinds may still reach into what it keeps. */
    const struct trace_visitor dropped = {.cpu_zone = skip_zone,
                                          .slice = skip_zone,
                                          .counter = kept.counter,
                                          .memory = kept.memory,
                                          .gpu_state = kept.gpu_state,
                                          .context_switch = kept.context_switch};
    kept.cpu_zone = kept.slice = draw_zone;
    kept.cpu_forest = writer->forest ? draw_forest : NULL;
    kept.thread_time = NULL;
    kept.gpu_busy = NULL;

    const struct selection *selection = input_selection(input);
    struct timeline timeline = {
        draw,
        output,
        .tracks = {writer, context, selection, .clips = selection_has_bounds(selection)},
        .cpu = {.tracks = &timeline.tracks},
        .system = {&timeline.tracks, .cpu = &timeline.cpu},
        .gpu_order = {draw_gpu_zone, .context = &timeline},
        .recording = {input_start_ns(input), input_end_ns(input)}};
    const bool whole = input_read_both(input, &kept, &dropped, &timeline);
    gpu_order_finish(&timeline.gpu_order);
    system_tracks_finish(&timeline.system);
    cpu_tracks_finish(&timeline.cpu);
    timeline_tracks_finish(&timeline.tracks);
    free(timeline.queues.items);
    free(timeline.frame_series.items);
    free(timeline.pauses.items);
    free(timeline.losses.items);
    map_clear(&timeline.displays);
    map_clear(&timeline.plain_groups);
    return whole;
}
