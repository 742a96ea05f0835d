/* Numbers a timeline's tracks, spreads slices over lanes, and clips them to the chosen time. */
#include "cli/export/tracks.h"

#include "base/text.h"

struct timeline_track timeline_tracks_announce(struct timeline_tracks *tracks,
                                               struct timeline_track track,
                                               struct track_labels labels)
{
    if (!track.id)
        track.id = ++tracks->count;
    if (track.type == TRACK_PROCESS)
        *ARRAY_AT(tracks->process_ids, track.process->index) = track.id;
    else if (track.process && !track.parent_id)
        track.parent_id = *ARRAY_AT(tracks->process_ids, track.process->index);
    tracks->writer->track(tracks->context, &track, &labels);
    return track;
}

/* A viewer shows only one of two arguments with the same key, and the program's keeps its own. */
static const char *distinct_key(struct timeline_tracks *tracks, size_t earlier_count,
                                const char *key)
{
    for (size_t i = 0; i < earlier_count; i++) {
        if (strcmp(tracks->arguments.items[i].key, key) != 0)
            continue;
        char *prefixed = text_format("gpuzone_%s", key);
        const char *kept = text_keep(&tracks->prefixed_keys, prefixed);
        free(prefixed);
        return kept;
    }
    return key;
}

void timeline_tracks_add_arguments(struct timeline_tracks *tracks, struct track_event *event,
                                   const struct trace_argument *arguments, size_t count)
{
    const size_t earlier = event->argument_count;
    if (event->arguments != tracks->arguments.items)
        for (size_t i = 0; i < earlier; i++)
            *ARRAY_AT(tracks->arguments, i) = event->arguments[i];
    for (size_t i = 0; i < count; i++) {
        struct trace_argument *added = ARRAY_AT(tracks->arguments, earlier + i);
        *added = arguments[i];
        added->key = distinct_key(tracks, earlier, added->key);
    }
    event->arguments = tracks->arguments.items;
    event->argument_count += count;
}

/* Clipping never swaps two times, so slices that nest still do. */
void timeline_tracks_write_clipped(struct timeline_tracks *tracks,
                                   const struct timeline_track *track, struct track_event event)
{
    const struct time_range window = selection_window(tracks->selection, track->process);
    const bool is_early = event.start_ns<window.from_ns, is_late = event.end_ns> window.to_ns;
    if (event.is_last && (is_early || is_late)) {
        const struct trace_argument notes[] = {
            {"clipped", TRACE_STRING,
             .string_value = is_early && is_late ? "start and end"
                             : is_early          ? "start"
                                                 : "end"},
            {"true_start_ns", TRACE_INT, .signed_value = event.start_ns},
            {"true_duration_ns", TRACE_INT, .signed_value = event.end_ns - event.start_ns},
        };
        timeline_tracks_add_arguments(tracks, &event, notes, COUNT_OF(notes));
    }
    event.time_ns = least_of(most_of(event.time_ns, window.from_ns), window.to_ns);
    event.start_ns = most_of(event.start_ns, window.from_ns);
    tracks->writer->event(tracks->context, track, &event);
}

void timeline_tracks_finish(struct timeline_tracks *tracks)
{
    while (tracks->groups) {
        struct lane_group *group = tracks->groups;
        tracks->groups = group->next;
        lanes_finish(&group->lanes);
        free(group->lane_tracks.items);
        free(group->description);
        free(group->name);
        free(group);
    }
    free(tracks->process_ids.items);
    free(tracks->arguments.items);
    map_clear(&tracks->prefixed_keys);
}

char *track_name_format(const char *title, const char *name)
{
    return strncmp(name, title, strlen(title)) == 0 ? text_format("%s", name)
                                                    : text_format("%s: %s", title, name);
}

static void write_lane_end(void *context, size_t lane, int64_t time_ns)
{
    struct lane_group *group = context;
    timeline_tracks_write(group->tracks, &group->lane_tracks.items[lane],
                          &(struct track_event){.type = TRACK_END, .time_ns = time_ns});
}

struct lane_group *lane_group_create(struct timeline_tracks *tracks, enum track_type type,
                                     const struct trace_process *process, char *name)
{
    struct lane_group *group = allocated(calloc(1, sizeof *group));
    *group =
        (struct lane_group){tracks,  tracks->groups, type,
                            process, .name = name,   .lanes = {write_lane_end, .context = group}};
    return tracks->groups = group;
}

static void write_on_lane(struct lane_group *group, size_t lane, enum track_event_type type,
                          int64_t start_ns, int64_t end_ns, struct track_event *event)
{
    struct timeline_track *track = ARRAY_AT(group->lane_tracks, lane);
    if (!track->id) {
        const size_t number = group->first_lane + lane;
        char *name = number ? text_format("%s (lane %zu)", group->name, number + 1) : NULL;
        *track = timeline_tracks_announce(
            group->tracks, (struct timeline_track){.type = group->type, .process = group->process},
            (struct track_labels){name ? name : group->name, .description = group->description});
        free(name);
    }
    event->type = type;
    event->is_last = true;
    event->time_ns = event->start_ns = start_ns;
    event->end_ns = end_ns;
    timeline_tracks_write(group->tracks, track, event);
}

void lane_group_draw(struct lane_group *group, struct lane_slice slice, struct track_event *event)
{
    if (!group->tracks->clips ||
        time_range_has(selection_window(group->tracks->selection, group->process), slice.start_ns,
                       slice.end_ns))
        write_on_lane(group, lanes_add(&group->lanes, &slice), TRACK_BEGIN, slice.start_ns,
                      slice.end_ns, event);
}

void lane_group_draw_instant(struct lane_group *group, int64_t ns, struct track_event *event)
{
    write_on_lane(group, 0, TRACK_INSTANT, ns, ns, event);
}
