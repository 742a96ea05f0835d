/* A command's way into the trace: a submit when it is enqueued, and results when it has ended. */
#ifndef GPUZONE_GPU_OPENCL_COMMANDS_H
#define GPUZONE_GPU_OPENCL_COMMANDS_H

#include "gpu/opencl/queue.h"

/* A command that has just been enqueued. */
struct enqueued_command {
    struct opencl_command command;
    uint64_t ticks; /* on entry to the enqueue */
    struct zone_start zone;
    const char *name; /* for a zone that has none yet */
    submit_list waits_for;
    bool follows_pause; /* set by command_submit(): it is the first of a burst */
};

/* Writes the submit, and takes over one reference to the event. The number is 0 if the zone is
 * lost, or is to be written later. */
struct submit_id command_submit(struct opencl_queue *queue, struct enqueued_command *enqueued);

/* For commands that have been enqueued, and whose submits can only be written later. */
void queue_add_unwritten(struct opencl_queue *queue, int count);

/* Whether any command has no results yet. */
bool queue_has_commands(struct opencl_queue *queue);

/* Before a clFinish(). Gives the queue's last submit, and returns the work that the wait gets an
 * arrow from, which has the number 0 if an earlier wait got that. */
struct submit_id commands_await(struct opencl_queue *queue, uint64_t *last_number);

/* After a marker or barrier, whose wait list may hold up the queue's next command. Gives the
 * queue's last submit, and returns the work that the event stands for. */
struct submit_id commands_note_barrier(struct opencl_queue *queue, const submit_list *waits_for,
                                       bool holds_up, uint64_t *last_number);

/* These need collect_lock. */

/* For an idle queue: gives back its share of the limit on commands in flight. */
void commands_unreserve(struct opencl_queue *queue);

#define ENDED_MAX 32

/* Commands that have ended. They share one reading of the clock, and one hold of the lock. */
struct ended_commands {
    struct opencl_command commands[ENDED_MAX];
    uint64_t ends[ENDED_MAX]; /* 0: not read yet */
    bool has_failed[ENDED_MAX];
    size_t count;
};

/* Writes the commands' results, releases their events, and empties the list. `may_probe` is as for
 * calibration_note(). */
void commands_collect(struct opencl_queue *queue, struct ended_commands *ended, bool may_probe);

/* Recording is about to end: makes sure that the trace shows the command as unfinished. */
void command_declare(struct opencl_queue *queue, struct opencl_command *command);

#endif
