/* Turns the reader's events into tracks, and into the edges of slices in a viewer's order. */
#include "cli/export/timeline_state.h"

#include "cli/common/base.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct track announce(struct timeline *timeline, struct track track, struct track_labels labels)
{
    if (!track.id)
        track.id = ++timeline->track_count;
    if (track.process && !track.parent_id)
        track.parent_id = ARRAY_AT(timeline->processes, track.process->index)->track.id;
    timeline->writer->track(timeline->context, &track, &labels);
    return track;
}

static void write_lane_end(void *context, size_t lane, int64_t time_ns)
{
    struct lane_group *group = context;
    write_edge(group->timeline, &group->tracks.items[lane],
               &(struct edge){.type = EDGE_END, .time_ns = time_ns});
}

struct lane_group *group_create(struct timeline *timeline, enum track_type type,
                                const struct trace_process *process, char *name)
{
    struct lane_group *group = allocated(calloc(1, sizeof *group));
    *group = (struct lane_group){
        timeline, timeline->groups, type,
        process,  .name = name,     .lanes = {.write_end = write_lane_end, .context = group}};
    timeline->groups = group;
    return group;
}

bool group_begin(struct lane_group *group, const struct span *span, bool spare_first_lane,
                 struct edge *edge)
{
    size_t lane = lanes_place(&group->lanes, span, spare_first_lane);
    struct track *track = ARRAY_AT(group->tracks, lane);
    if (!track->id) {
        const size_t number = group->first_lane + lane;
        char *name = number ? text_format("%s (lane %zu)", group->name, number + 1) : NULL;
        *track = announce(group->timeline,
                          (struct track){.type = group->type, .process = group->process},
                          (struct track_labels){.name = name ? name : group->name,
                                                .description = group->description});
        free(name);
    }
    edge->type = EDGE_BEGIN;
    edge->time_ns = edge->start_ns = span->start_ns;
    return write_edge(group->timeline, track, edge);
}

/* A viewer shows only one of two arguments with the same key, and the program's keeps its own. */
static const char *distinct_key(struct timeline *timeline, const struct trace_zone *zone,
                                const char *key)
{
    for (size_t i = 0; i < zone->argument_count; i++) {
        if (strcmp(zone->arguments[i].key, key) != 0)
            continue;
        char *prefixed = text_format("gpuzone_%s", key);
        const char *kept = dictionary_keep(&timeline->prefixed_keys, prefixed);
        free(prefixed);
        return kept;
    }
    return key;
}

void add_details(struct timeline *timeline, struct edge *edge, const struct trace_zone *zone,
                 const struct trace_argument *extra, size_t extra_count)
{
    edge->flows = zone->flows;
    edge->arguments = zone->arguments;
    edge->argument_count = zone->argument_count + extra_count;
    if (extra_count == 0)
        return;
    for (size_t i = 0; i < edge->argument_count; i++)
        *ARRAY_AT(timeline->arguments, i) =
            i < zone->argument_count ? zone->arguments[i] : extra[i - zone->argument_count];
    struct trace_argument *added = timeline->arguments.items + zone->argument_count;
    for (size_t i = 0; i < extra_count; i++)
        added[i].key = distinct_key(timeline, zone, added[i].key);
    edge->arguments = timeline->arguments.items;
}

static bool on_process(void *context, const struct trace_process *process)
{
    struct timeline *timeline = context;
    struct track track =
        announce(timeline, (struct track){.type = TRACK_PROCESS, .process = process},
                 (struct track_labels){.name = process->name});
    ARRAY_AT(timeline->processes, process->index)->track = track;
    describe_process(timeline, process);
    if (track.id == 1 || process->start_ns < timeline->recording.start_ns)
        timeline->recording.start_ns = process->start_ns;
    if (track.id == 1 || process->end_ns > timeline->recording.end_ns)
        timeline->recording.end_ns = process->end_ns;
    return true;
}

char *titled(const char *title, const char *name)
{
    return strncmp(name, title, strlen(title)) == 0 ? text_format("%s", name)
                                                    : text_format("%s: %s", title, name);
}

static bool on_queue(void *context, const struct trace_queue *queue)
{
    struct timeline *timeline = context;
    struct lane_group *group =
        group_create(timeline, TRACK_GPU, queue->process, titled("GPU", queue->name));
    group->description = text_format("%s, %s", queue->device, queue->driver);
    ARRAY_AT(timeline->queues, queue->index)->zones = group;
    describe_queue(timeline, queue);
    return true;
}

/* A viewer follows a flow in the order of time, so all of a GPU zone's go on its begin: that is
 * before whatever waited for it, even with the clocks a little off. */
static struct edge gpu_edge(struct timeline *timeline, const struct trace_gpu_zone *gpu,
                            bool has_times)
{
    const struct trace_argument extra[] = {
        {"submit", TRACE_UINT, .unsigned_value = gpu->submit},
        {"submit_ns", TRACE_INT, .signed_value = gpu->submit_ns},
        {"record_ns", TRACE_INT, .signed_value = gpu->record_ns},
        {"record_tid", TRACE_UINT, .unsigned_value = gpu->record_tid},
        {"error_ns", TRACE_INT, .signed_value = gpu->error_ns},
        {"approximate", TRACE_UINT, .unsigned_value = 1},
    };
    struct edge edge = {.site = gpu->zone.site, .category = gpu->kind};
    size_t left_out = !has_times ? 2 : !gpu->approximate ? 1 : 0;
    add_details(timeline, &edge, &gpu->zone, extra, COUNT_OF(extra) - left_out);
    return edge;
}

static void write_gpu_zone(void *context, const struct trace_gpu_zone *gpu, const struct span *span,
                           bool cuts_work)
{
    struct timeline *timeline = context;
    struct edge begin = gpu_edge(timeline, gpu, true);
    /* Such a label goes aside, so that it does not push the work itself out of the flame. */
    group_begin(timeline->queues.items[gpu->queue->index].zones, span, cuts_work, &begin);
}

static bool on_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    struct timeline *timeline = context;
    flames_add(&timeline->flames, gpu);
    return !timeline->output->error;
}

static bool on_unfinished_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    struct timeline *timeline = context;
    struct queue_state *queue = &timeline->queues.items[gpu->queue->index];
    if (!queue->unfinished.id) {
        char *name = text_format("%s (never finished)", queue->zones->name);
        queue->unfinished =
            announce(timeline, (struct track){.type = TRACK_GPU, .process = gpu->queue->process},
                     (struct track_labels){.name = name});
        free(name);
    }
    struct edge instant = gpu_edge(timeline, gpu, false);
    instant.type = EDGE_INSTANT;
    instant.time_ns = instant.start_ns = gpu->submit_ns;
    return write_edge(timeline, &queue->unfinished, &instant);
}

static bool on_frame(void *context, const struct trace_frame *frame)
{
    struct timeline *timeline = context;
    struct lane_group **series = ARRAY_AT(timeline->frame_series, frame->series);
    if (!*series)
        *series = group_create(timeline, TRACK_FRAMES, frame->process,
                               strcmp(frame->name, "frame") == 0 ? text_format("Frames")
                                                                 : titled("Frames", frame->name));
    /* Frames touch, and Perfetto colours a slice by its name less the digits. A space after every
     * other name gives neighbours different colours, without which no boundary would show. */
    char name[80];
    snprintf(name, sizeof name, "frame %" PRIu64 " (%.2f ms)%s", frame->number,
             (double)(frame->end_ns - frame->start_ns) / 1e6, frame->number % 2 ? "" : " ");
    const struct trace_argument arguments[] = {
        {"number", TRACE_UINT, .unsigned_value = frame->number},
        {"unfinished", TRACE_UINT, .unsigned_value = 1},
    };
    const struct span span = {frame->start_ns, frame->end_ns, .rank = RANK_LEAF};
    struct edge begin = {.name = name,
                         .category = "frame",
                         .arguments = arguments,
                         .argument_count = frame->unfinished ? 2 : 1};
    return group_begin(*series, &span, false, &begin);
}

/* A loss has no time. As a banner over the whole recording, it shows at any zoom. */
static bool on_loss(void *context, const struct trace_loss *loss)
{
    struct timeline *timeline = context;
    const struct trace_process *process = loss->process;
    struct lane_group **group = process ? &ARRAY_AT(timeline->processes, process->index)->losses
                                        : &timeline->ownerless_losses;
    if (!*group)
        *group = group_create(timeline, TRACK_LOSSES, process, text_format("Data lost"));

    struct span span = process
                           ? (struct span){.start_ns = process->start_ns, .end_ns = process->end_ns}
                           : timeline->recording;
    span.rank = RANK_LABEL;
    const struct trace_argument arguments[] = {
        {"cause", TRACE_STRING, .string_value = loss->cause},
        {"count", TRACE_UINT, .unsigned_value = loss->count},
    };
    char *name = text_format("lost %" PRIu64 " (%s): %s", loss->count, loss->cause, loss->meaning);
    struct edge begin = {.name = name,
                         .category = "loss",
                         .arguments = arguments,
                         .argument_count = COUNT_OF(arguments)};
    bool written = group_begin(*group, &span, false, &begin);
    free(name);
    return written;
}

static void timeline_finish(struct timeline *timeline)
{
    flames_finish(&timeline->flames);
    system_tracks_finish(timeline);
    cpu_tracks_finish(timeline);
    while (timeline->groups) {
        struct lane_group *group = timeline->groups;
        timeline->groups = group->next;
        lanes_finish(&group->lanes);
        free(group->tracks.items);
        free(group->description);
        free(group->name);
        free(group);
    }
    free(timeline->processes.items);
    free(timeline->queues.items);
    free(timeline->frame_series.items);
    free(timeline->arguments.items);
    dictionary_free(&timeline->prefixed_keys);
}

bool timeline_write(struct input *input, const struct output *output,
                    const struct timeline_writer *writer, void *context)
{
    struct trace_visitor visitor = {
        .process = on_process,
        .queue = on_queue,
        .gpu_zone = on_gpu_zone,
        .unfinished_gpu_zone = on_unfinished_gpu_zone,
        .frame = on_frame,
        .loss = on_loss,
    };
    cpu_tracks_visit(&visitor);
    system_tracks_visit(&visitor);
    struct timeline timeline = {.writer = writer,
                                .context = context,
                                .output = output,
                                .selection = input_selection(input)};
    timeline.flames = (struct flames){.write = write_gpu_zone, .context = &timeline};
    bool whole = input_read_both(input, &visitor, &dropped_zones_visitor, &timeline);
    timeline_finish(&timeline);
    return whole;
}
