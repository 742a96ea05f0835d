/* Learning that commands have ended, by asking their events. Waits for them only at a stop and
 * at exit. */
#ifndef GPUZONE_GPU_OPENCL_COLLECTOR_H
#define GPUZONE_GPU_OPENCL_COLLECTOR_H

#include "gpu/opencl/queue.h"

/* Call after anything that may have loaded a driver or its compiler. */
void opencl_watch_process(void);

/* Call after adding a command, or a queue to look after. Starts or wakes the thread. If there can
 * be none, as in a process that has confined itself, the program's own calls do its work. */
void opencl_expect_work(void);

/* On a thread of the program's, just after it has waited for that submit: times are then bounded by
 * the wait, and the events go when they would have without us. Asks about no later command, since
 * that may block. Does nothing if another thread is at it. */
void opencl_collect_through(struct queue *queue, uint64_t last_number);

/* The same where no wait was seen. */
void opencl_catch_up(struct queue *queue);

/* The program has learnt from its status that the event's command has ended. */
void opencl_note_ended(cl_event event);

/* Call before a question for a reference count. Releases the events of all commands that have
 * ended: a driver's event holds its queue and context, and may hold its kernel and memory. */
void opencl_let_go(void);

/* At exit, or when the loader shuts down: ends the thread, and waits a little for what is left. */
void opencl_finish(void);

#endif
