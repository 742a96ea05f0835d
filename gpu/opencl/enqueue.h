/* What the hook of every enqueue does around the driver's call:
 *
 *     ENQUEUE_BEGIN(call, "clEnqueueTask", queue);
 *     cl_int error = driver.clEnqueueTask(queue, kernel, PASS_WAITS_AND_EVENT(call));
 *     if (enqueue_returned(&call, error))
 *         describe the command in call.enqueued.zone
 *     return enqueue_end(&call);
 */
#ifndef GPUZONE_GPU_OPENCL_ENQUEUE_H
#define GPUZONE_GPU_OPENCL_ENQUEUE_H

#include "cpu/thread.h"
#include "gpu/fixed_name.h"
#include "gpu/opencl/commands.h"

/* The parameters that end nearly every enqueue, and what to pass on for them. */
#define WAITS_AND_EVENT cl_uint wait_count, const cl_event *waits, cl_event *event
#define PASS_WAITS_AND_EVENT(call) wait_count, waits, (call).event

struct enqueue {
    cl_event *event;                  /* for the driver: the program's, ours, or NULL */
    cl_command_queue queue;           /* NULL: the event knows */
    struct enqueued_command enqueued; /* its zone starts as a transfer, named as the function */

    gpuzone_site *site;
    cl_event own_event;
    cl_int error;
    uint64_t cpu_zone;
    struct opencl_queue *timed_on;
    struct opencl_queue *blocked_on;
    bool is_timed;
    bool blocks;
    struct zone_argument arguments[ZONE_MAX_ARGUMENTS];
};

#define ENQUEUE_BEGIN(call, name, queue)       \
    static gpuzone_site site = API_SITE(name); \
    struct enqueue call;                       \
    enqueue_begin(&(call), &site, queue, wait_count, waits, event)

void enqueue_begin(struct enqueue *call, gpuzone_site *site, cl_command_queue queue,
                   WAITS_AND_EVENT);

/* Before the driver's call, which may then never return. */
void enqueue_set_blocking(struct enqueue *call, bool blocks);

/* Whether there is a command to describe. The driver has then accepted the arguments. */
bool enqueue_returned(struct enqueue *call, cl_int error);
void enqueue_add_argument(struct enqueue *call, uint32_t key, uint64_t value);

/* Returns the driver's code. */
cl_int enqueue_end(struct enqueue *call);

#endif
