/* Learning that commands have ended, by asking their events. Never waits for them, but at exit. */
#ifndef GPUZONE_GPU_OPENCL_COLLECTOR_H
#define GPUZONE_GPU_OPENCL_COLLECTOR_H

#include "gpu/opencl/queue.h"

/* Call after anything that may have loaded a driver or its compiler. */
void opencl_watch_process(void);

/* Call after adding a command to the queue, or with NULL if there is just a queue to look after. */
void opencl_expect_work(struct queue *queue);

/* On a thread of the program's, just after it has waited for that submit: times are then bounded by
 * the wait, and the events go when they would have without us. Asks about no later command, since
 * that may block. Does nothing if another thread is at it. */
void opencl_collect_through(struct queue *queue, uint64_t last_number);

/* The same where no wait was seen. */
void opencl_catch_up(struct queue *queue);

/* At exit, or when the loader shuts down: ends the thread, and waits a little for what is left. */
void opencl_finish(void);

#endif
