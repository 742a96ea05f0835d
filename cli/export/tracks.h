/* A trace as a timeline viewer draws it: tracks, and on each the begins and ends of slices that
 * nest. All that is drawn passes through here to a format's writer, clipped to the chosen time. */
#ifndef GPUZONE_CLI_EXPORT_TRACKS_H
#define GPUZONE_CLI_EXPORT_TRACKS_H

#include "analysis/selection.h"
#include "base/map.h"
#include "cli/export/lanes.h"
#include "trace/event_forest.h"

/* Also the order in which a process's tracks should appear. */
enum track_type {
    TRACK_PROCESS,
    TRACK_LOSSES,
    TRACK_COUNTER,
    TRACK_FRAMES,
    TRACK_DISPLAY,
    TRACK_GPU,
    TRACK_THREAD,
    TRACK_FIBER,
    TRACK_PROGRAM, /* one that the program made */
    TRACK_LOCK,
    TRACK_SYSTEM,
};

struct timeline_track {
    uint32_t id;        /* counts from 1 */
    uint32_t parent_id; /* mostly that of its process's track */
    enum track_type type;
    const struct trace_process *process; /* NULL for losses that belong to no process */
    const struct trace_thread *thread;   /* of a TRACK_THREAD */
};

struct track_labels {
    const char *name;        /* only a thread's or a process's may be empty */
    const char *description; /* may be NULL */
    const char *unit;        /* of a TRACK_COUNTER */
    const char *path;        /* the name with those of its parents, if it has any */
};

enum track_event_type { TRACK_BEGIN, TRACK_END, TRACK_INSTANT };

/* What an end carries adds to what its begin did. Keys and categories outlive the reading. */
struct track_event {
    enum track_event_type type;
    bool is_last; /* the last of its slice to carry arguments, so it has both of the times below */
    int64_t time_ns;
    int64_t start_ns, end_ns;      /* of the slice. Its outgoing flows leave from the start */
    const struct trace_site *site; /* the name and source location; NULL on an end */
    const char *name;              /* in place of the site's: a name that is used once */
    const char *category;          /* may be NULL */
    const struct trace_argument *arguments;
    size_t argument_count;
    struct trace_flows flows;
    const struct trace_message *message; /* that the instant stands for, or NULL */
};

/* A format. It gets each track before its first use, and again if its name changes. */
struct timeline_writer {
    /* Whether a track's begins and ends must be written in the order of their times. Otherwise
     * only those with the same time are in order. */
    bool needs_time_order;
    void (*track)(void *context, const struct timeline_track *track,
                  const struct track_labels *labels);
    void (*event)(void *context, const struct timeline_track *track,
                  const struct track_event *event);
    void (*counter)(void *context, const struct timeline_track *track,
                    const struct trace_counter *counter);
    /* May be NULL. Writes the begins and ends of all the forest's zones. It may have no
     * sites_number. */
    void (*forest)(void *context, const struct timeline_track *track,
                   const struct trace_forest *forest);
    /* Each may be NULL, and is false if the format has no form for the event: it is then drawn
     * with slices. A sample is one of CPU time, with a stack. */
    bool (*sample)(void *context, const struct trace_sample *sample);
    bool (*context_switch)(void *context, const struct trace_switch *event);
    bool (*wakeup)(void *context, const struct trace_wakeup *wakeup);
};

/* Starts as zeros, but for the first four. */
struct timeline_tracks {
    const struct timeline_writer *writer;
    void *context;
    const struct selection *selection;
    bool clips; /* the selection has a bound in time */
    uint32_t count;
    ARRAY(uint32_t) process_ids; /* by index */
    struct lane_group *groups;
    ARRAY(struct trace_argument) arguments; /* of the current event */
    struct map prefixed_keys;
};

/* Gives the track an id and a parent, unless it has them. */
struct timeline_track timeline_tracks_announce(struct timeline_tracks *tracks,
                                               struct timeline_track track,
                                               struct track_labels labels);

/* Appends arguments to the event's, which lasts until this is called for another event. */
void timeline_tracks_add_arguments(struct timeline_tracks *tracks, struct track_event *event,
                                   const struct trace_argument *arguments, size_t count);

void timeline_tracks_write_clipped(struct timeline_tracks *tracks,
                                   const struct timeline_track *track, struct track_event event);

static inline void timeline_tracks_write(struct timeline_tracks *tracks,
                                         const struct timeline_track *track,
                                         const struct track_event *event)
{
    if (tracks->clips)
        timeline_tracks_write_clipped(tracks, track, *event);
    else
        tracks->writer->event(tracks->context, track, event);
}

/* Ends the slices that are open on lanes, and frees the groups. */
void timeline_tracks_finish(struct timeline_tracks *tracks);

/* "TITLE: NAME", unless the name already starts with the title. To be freed. */
char *track_name_format(const char *title, const char *name);

/* The tracks of one thing whose slices may overlap, such as a queue or a lock: one for each lane.
 */
struct lane_group {
    struct timeline_tracks *tracks;
    struct lane_group *next;
    enum track_type type;
    const struct trace_process *process;
    char *name;
    char *description;
    size_t first_lane; /* 1 where another track counts as the first */
    struct lanes lanes;
    ARRAY(struct timeline_track) lane_tracks;
};

/* Takes over `name`. */
struct lane_group *lane_group_create(struct timeline_tracks *tracks, enum track_type type,
                                     const struct trace_process *process, char *name);

/* These draw a whole slice, or an instant. `event` has all but its type and times. */
void lane_group_draw(struct lane_group *group, struct lane_slice slice, struct track_event *event);
void lane_group_draw_instant(struct lane_group *group, int64_t ns, struct track_event *event);

#endif
