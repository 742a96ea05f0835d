/* A command whose event the engine holds, and its way into the trace: a submit when it is
 * enqueued, and results when it has ended. */
#ifndef GPUZONE_GPU_OPENCL_COMMANDS_H
#define GPUZONE_GPU_OPENCL_COMMANDS_H

#include "gpu/opencl/driver.h"
#include "gpu/opencl/edges.h"
#include "gpu/track.h"

struct queue;

enum command_role {
    COMMAND_WORK,  /* a zone, with the times at which it was queued and submitted */
    COMMAND_BEGIN, /* a marker of ours, whose end is a zone's edge */
    COMMAND_END,
    COMMAND_LATE_END, /* see END_NEEDS_LATE_MARKER */
    COMMAND_EVENT,    /* a zone for an event of the program's */
    /* The same if it has started, and its enqueue was not seen. No zone may start before its
     * submit, so the submit is written only once the event can tell when that was. */
    COMMAND_PAST_EVENT,
};

struct command {
    cl_event event;
    union {
        uint64_t number;
        struct {
            uint32_t name;
            uint32_t site;
        } past;
    };
    uint64_t enqueued_ticks;    /* on entry to its enqueue; 0 if that was not seen */
    struct time_window bracket; /* around the driver's call; latest_ns is 0 if there is none */
    uint32_t tid;
    enum command_role role : 8;
    bool may_have_children; /* a kernel, in a program that has a queue on a device */
};

typedef ARRAY(struct command) command_list;
typedef ARRAY(struct submit_id) submit_list;

struct submission {
    struct command command;
    uint64_t ticks; /* on entry to the enqueue */
    struct zone_start zone;
    const char *name; /* for a zone that has none yet */
    submit_list waits_for;
};

/* Takes over one reference to the event. The number is 0 if the zone is lost or put off. */
struct submit_id command_submit(struct queue *queue, struct submission *submission);

/* For commands that have been enqueued, and whose submits can only be written later. */
void queue_add_unwritten(struct queue *queue, int count);

/* Whether any has no results yet. */
bool queue_has_commands(struct queue *queue);

/* A zone's edge that has no command. */
void queue_mark_untimed(struct queue *queue, enum command_role role, struct edge edge);

/* A zone's edges that are those of the first and the last command within it. */
void queue_begin_at_next_command(struct queue *queue, const char *name, uint32_t site);
enum zone_end queue_end_at_last_command(struct queue *queue);

/* The recording or the queue is about to end: writes the begins that still wait for a command. */
void queue_declare_empty_zones(struct queue *queue);

/* These need collect_lock. */

/* For an idle queue: gives back its share of the limit on those. */
void commands_rest(struct queue *queue);

#define ENDED_MAX 32

/* Commands that have ended. They share one reading of the clock, and one hold of the lock. */
struct ended_commands {
    struct command commands[ENDED_MAX];
    uint64_t ends[ENDED_MAX]; /* 0: not read yet */
    bool has_failed[ENDED_MAX];
    size_t count;
};

/* Writes their results, releases their events, and empties the list. `may_probe` is as for
 * calibration_note(). */
void commands_collect(struct queue *queue, struct ended_commands *ended, bool may_probe);

/* Recording is about to end: makes sure that the trace shows the command as unfinished. */
void command_declare(struct queue *queue, struct command *command);

#endif
