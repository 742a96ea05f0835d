/* What the three parts of the timeline share. */
#ifndef GPUZONE_CLI_EXPORT_TIMELINE_STATE_H
#define GPUZONE_CLI_EXPORT_TIMELINE_STATE_H

#include "analysis/dictionary.h"
#include "cli/export/flames.h"
#include "cli/export/timeline.h"

/* The tracks of one thing whose slices may overlap: a queue, a lock, a series of frames, losses. */
struct lane_group {
    struct timeline *timeline;
    struct lane_group *next;
    enum track_type type;
    const struct trace_process *process;
    char *name;
    char *description;
    size_t first_lane; /* 1 where another track counts as the first */
    struct lanes lanes;
    ARRAY(struct track) tracks; /* by lane */
};

struct process_state {
    struct track track;
    struct lane_group *losses;
    ARRAY(struct trace_argument) facts; /* owns their strings */
};

struct queue_state {
    struct lane_group *zones;
    struct track unfinished;
};

/* A zone that has not ended. */
struct open_zone {
    enum { ZONE_UNWRITTEN, ZONE_BEGUN, ZONE_ASIDE } state;
    const struct trace_site *site; /* these two as its begin had them */
    size_t outgoing_count;
};

/* The track of a thread, of a fiber, or of the program's. */
struct nest {
    struct track track;
    char *label;
    ARRAY(struct open_zone) open; /* by depth */
    int64_t written_ns;           /* the latest begin or end so far */
    struct lane_group *aside;     /* for what would not nest */

    /* Of a thread. */
    struct lane_group *on_core;
    struct track samples;
};

struct counter_track {
    struct track track;
    char *name;
};

struct timeline {
    const struct timeline_writer *writer;
    void *context;
    const struct output *output;
    const struct selection *selection;
    uint32_t track_count;
    struct span recording; /* of all processes */
    struct flames flames;
    struct lane_group *groups;
    struct lane_group *ownerless_losses;
    ARRAY(struct process_state) processes;
    ARRAY(struct nest) threads;
    ARRAY(struct nest) tracks;
    ARRAY(struct queue_state) queues;
    ARRAY(struct lane_group *) frame_series;
    ARRAY(struct lane_group *) locks;
    ARRAY(struct counter_track) counters;
    ARRAY(struct counter_track) pools;
    ARRAY(const struct trace_cpu_zone *) ancestors; /* scratch */
    ARRAY(struct trace_argument) arguments;         /* scratch */
    struct dictionary prefixed_keys;
};

/* timeline.c: tracks and lanes, GPU zones, frames and losses. */

/* Gives the track an id and a parent, unless it has them. */
struct track announce(struct timeline *timeline, struct track track, struct track_labels labels);

static inline bool write_edge(struct timeline *timeline, const struct track *track,
                              const struct edge *edge)
{
    timeline->writer->edge(timeline->context, track, edge);
    return !timeline->output->error;
}

/* Takes over `name`. */
struct lane_group *group_create(struct timeline *timeline, enum track_type type,
                                const struct trace_process *process, char *name);

/* Writes a whole slice; `edge` has all but its type and times. */
bool group_begin(struct lane_group *group, const struct span *span, bool spare_first_lane,
                 struct edge *edge);

/* Gives the edge the zone's flows and arguments, and more of those, until the next call. */
void add_details(struct timeline *timeline, struct edge *edge, const struct trace_zone *zone,
                 const struct trace_argument *extra, size_t extra_count);

/* "TITLE: NAME", unless the name already starts with the title. To be freed. */
char *titled(const char *title, const char *name);

/* timeline_cpu.c: threads, fibers, the program's tracks, and locks. */

void cpu_tracks_visit(struct trace_visitor *visitor);
void cpu_tracks_finish(struct timeline *timeline);

/* For what a filter leaves out. */
extern const struct trace_visitor dropped_zones_visitor;

/* timeline_system.c: counters, memory, samples, scheduling and facts about a process. */

void system_tracks_visit(struct trace_visitor *visitor);
void system_tracks_finish(struct timeline *timeline);
void describe_process(struct timeline *timeline, const struct trace_process *process);
void describe_queue(struct timeline *timeline, const struct trace_queue *queue);

#endif
