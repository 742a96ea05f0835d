/* A trace as a timeline viewer draws it: tracks, and on each the begins and ends of slices that
 * nest. The Perfetto and Chrome exporters only spell out what this decides. */
#ifndef GPUZONE_CLI_EXPORT_TIMELINE_H
#define GPUZONE_CLI_EXPORT_TIMELINE_H

#include "cli/common/output.h"
#include "cli/input/input.h"

/* Also the order in which a process's tracks should appear. */
enum track_type {
    TRACK_PROCESS,
    TRACK_LOSSES,
    TRACK_COUNTER,
    TRACK_FRAMES,
    TRACK_GPU,
    TRACK_THREAD,
    TRACK_FIBER,
    TRACK_PROGRAM, /* one that the program made */
    TRACK_LOCK,
    TRACK_SYSTEM,
};

struct track {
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

enum edge_type { EDGE_BEGIN, EDGE_END, EDGE_INSTANT };

/* What an end carries adds to what its begin did. Keys and categories outlive the reading. */
struct edge {
    enum edge_type type;
    int64_t time_ns;
    int64_t start_ns;              /* of the slice, where its outgoing flows leave */
    const struct trace_site *site; /* the name and source location; NULL on an end */
    const char *name;              /* in place of the site's: a name that is used once */
    const char *category;          /* may be NULL */
    const struct trace_argument *arguments;
    size_t argument_count;
    struct trace_flows flows;
    const struct trace_message *message; /* that the instant stands for, or NULL */
};

struct timeline_writer {
    /* Whether a track's begins and ends must be written in the order of their times. Otherwise
     * only those with the same time are in order. */
    bool needs_time_order;
    void (*track)(void *context, const struct track *track, const struct track_labels *labels);
    void (*edge)(void *context, const struct track *track, const struct edge *edge);
    void (*counter)(void *context, const struct track *track, const struct trace_counter *counter);
    /* Each may be NULL, and is false if the format has no form for the event: it is then drawn
     * with slices. A sample is one of CPU time, with a stack. */
    bool (*sample)(void *context, const struct trace_sample *sample);
    bool (*context_switch)(void *context, const struct trace_switch *event);
    bool (*wakeup)(void *context, const struct trace_wakeup *wakeup);
};

/* A track is announced before its first use, and again if its name changes. Stops early, with
 * false, once `output` has failed. */
bool timeline_write(struct input *input, const struct output *output,
                    const struct timeline_writer *writer, void *context);

#endif
