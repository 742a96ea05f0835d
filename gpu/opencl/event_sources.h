/* The command behind each event that the program was given, for arrows along wait lists. Space is
 * fixed, so the oldest are forgotten; and no event is retained. Any thread. */
#ifndef GPUZONE_GPU_OPENCL_EVENT_SOURCES_H
#define GPUZONE_GPU_OPENCL_EVENT_SOURCES_H

#include "gpu/opencl/queue.h"

struct event_source {
    struct opencl_queue *queue; /* NULL: unknown */
    struct submit_id work;      /* the command, or for a marker the work that it waits for */
    uint64_t ticks;             /* on entry to the enqueue */
    uint64_t last_number;       /* the queue's last submit by then */
};

/* Call for every new event, if only with an unknown source, since handles are reused. */
void event_source_set(cl_event event, struct event_source source);
struct event_source event_source_find(cl_event event);

/* Adds the work behind a wait list, which may be invalid. */
void event_sources_add_work(submit_list *list, cl_uint count, const cl_event *events);

void event_sources_reset_in_child(void);

#endif
