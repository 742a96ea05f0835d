/* A command's submit, which goes into the trace when it is enqueued. See results.h for the rest. */
#ifndef GPUZONE_GPU_OPENCL_COMMANDS_H
#define GPUZONE_GPU_OPENCL_COMMANDS_H

#include "gpu/opencl/queue.h"

/* A command that has just been enqueued. */
struct enqueued_command {
    struct opencl_command command;
    uint64_t ticks; /* on entry to the enqueue */
    struct zone_start zone;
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

/* With the queue's lock too: so many commands have their results. `started_events` of them were
 * unwritten. */
void commands_retire(struct opencl_queue *queue, size_t count, int started_events);

/* Writes the submit of a COMMAND_STARTED_EVENT, as of `ticks`, and makes it a COMMAND_EVENT. */
void command_submit_started(struct opencl_queue *queue, struct opencl_command *command,
                            uint64_t ticks);

/* Recording is about to end: makes sure that the trace shows the command as unfinished. */
void command_declare(struct opencl_queue *queue, struct opencl_command *command);

#endif
