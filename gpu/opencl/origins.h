/* Where the events that the program was given came from, for arrows along wait lists.
 * Space is fixed, so the oldest are forgotten; and no event is held. Any thread. */
#ifndef GPUZONE_GPU_OPENCL_ORIGINS_H
#define GPUZONE_GPU_OPENCL_ORIGINS_H

#include "gpu/opencl/commands.h"

struct origin {
    struct queue *queue; /* NULL: unknown */
    struct submit_id work;
    uint64_t ticks;       /* on entry to the enqueue */
    uint64_t last_number; /* the queue's last submit by then */
};

/* Call for every new event, if only with an unknown origin, since handles are reused. */
void origin_set(cl_event event, struct origin origin);
struct origin origin_of(cl_event event);

/* Adds the work behind a wait list, which may be invalid. */
void origins_add_work(submit_list *list, cl_uint count, const cl_event *events);

void origins_reset_in_child(void);

#endif
