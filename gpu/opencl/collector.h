/* The collector learns that commands have ended, by asking their events, on a thread of its own and
 * in the program's waits. It waits for commands only at a stop and at exit. */
#ifndef GPUZONE_GPU_OPENCL_COLLECTOR_H
#define GPUZONE_GPU_OPENCL_COLLECTOR_H

#include "gpu/opencl/commands.h"

/* Call after anything that may have loaded a driver or its compiler. */
void collector_watch_process(void);

struct opencl_queue *collector_adopt(cl_command_queue handle, enum loss_cause *cause);

/* The handle's queue, which stays open until queue_done(). NULL, with the cause, if that fails. */
static inline struct opencl_queue *queue_acquire(cl_command_queue handle, enum loss_cause *cause)
{
    struct opencl_queue *queue = queue_use(handle);
    return queue ? queue : collector_adopt(handle, cause);
}

/* As command_submit(), and sees to it that the command's results are collected. */
struct submit_id collector_submit(struct opencl_queue *queue, struct enqueued_command *enqueued);

/* On a thread of the program's, just after it has waited for that submit: times are then bounded by
 * the wait, and the events go when they would have without us. Asks about no later command, since
 * that may block. Does nothing if another thread is at it. */
void collector_run_through(struct opencl_queue *queue, uint64_t last_number);

/* Collects what has ended, where no wait was seen. */
void collector_catch_up(struct opencl_queue *queue);

/* The program has learnt from its status that the event's command has ended. */
void collector_note_ended(cl_event event);

/* Call before a question for a reference count. Releases the events of all commands that have
 * ended: a driver's event holds its queue and context, and may hold its kernel and memory. */
void collector_release_events(void);

/* At exit, or when the loader shuts down: ends the thread, and waits a little for what is left. */
void collector_finish(void);

#endif
