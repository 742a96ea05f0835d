/* What the engine knows of a command queue.
 *
 * A struct queue is never freed, only reused, so a pointer to one may be collected from at any
 * time. Its other uses need the program to hold the command queue, or an event of it. */
#ifndef GPUZONE_GPU_OPENCL_QUEUE_H
#define GPUZONE_GPU_OPENCL_QUEUE_H

#include "cpu/definitions.h"
#include "gpu/opencl/calibration.h"
#include "gpu/opencl/commands.h"
#include "gpu/opencl/runtime.h"

enum queue_state {
    QUEUE_UNUSED,
    QUEUE_OPENING,
    QUEUE_INHERITED, /* by a forked child, which must leave it alone */
    /* The rest are open. */
    QUEUE_COUNTED,  /* the layer saw it made, and counts the program's references */
    QUEUE_ADOPTED,  /* met later; we hold a reference, so that its handle is not reused */
    QUEUE_RELEASED, /* by the program; its commands may still run */
};

struct queue {
    struct queue *next; /* constant once it is in the list */
    _Atomic enum queue_state state;
    atomic_uint references;
    atomic_uint users; /* explicit calls under way, which keep an adopted queue */
    cl_command_queue handle;
    unsigned number;
    _Atomic enum runtime runtime;
    bool has_profiling;
    bool is_out_of_order;
    struct track track;  /* written under `lock` */
    uint64_t lull_ticks; /* commands that are closer than this are a burst */
    _Atomic uint64_t next_bracket_ticks;

    /* Never held across a call to the driver. */
    os_mutex lock;
    struct name_cache names;
    struct marks marks;
    uint64_t last_ticks; /* of the last submit */
    uint64_t last_number;
    uint64_t last_work;    /* the last submit that began a zone */
    uint64_t last_awaited; /* the last that clFinish has an arrow from */
    submit_list barred_by; /* what barriers since last_work wait for */
    struct edges edges;
    command_list fresh;
    size_t held;      /* commands in `fresh` and `watched` */
    size_t unwritten; /* see track_unwritten() */
    size_t allowance; /* of commands that count as in flight, and are yet to come */

    /* The program's threads only try this lock, since a driver may call them with its own held. */
    os_mutex collect_lock;
    command_list watched; /* oldest first, from first_watched on */
    size_t first_watched;
    int64_t next_search_ns;
    int64_t stalled_since_ns; /* when the oldest was first found pending; 0: it was not */
    struct calibration calibration;
};

/* All that there have been, for walking by `next`. Any thread. */
struct queue *queues_first(void);

/* For the layer's hooks. */
void queue_created(cl_command_queue handle);
void queue_retained(cl_command_queue handle);
/* Before the driver's call. Returns the queue if that was the program's last reference. */
struct queue *queue_released(cl_command_queue handle);

/* NULL if the engine has not met the handle. */
struct queue *queue_find(cl_command_queue handle);

/* Adopts a handle that is new to the engine. NULL, with the cause, if it cannot. */
struct queue *queue_acquire(cl_command_queue handle, enum loss_cause *cause);
void queue_done(struct queue *queue);

/* Around the driver's call for a command that does not block, given its enqueued_ticks. Only the
 * narrowest of many brackets is kept, so most commands in a burst get none. */
static inline void bracket_begin(const struct queue *queue, struct command *command)
{
    if (!queue || command->enqueued_ticks >=
                      atomic_load_explicit(&queue->next_bracket_ticks, memory_order_relaxed))
        command->bracket.earliest_ns = os_monotonic_ns();
}

static inline void bracket_end(struct command *command)
{
    if (command->bracket.earliest_ns)
        command->bracket.latest_ns = os_monotonic_ns();
}

/* With collect_lock, and nothing watched: ends a queue that the program has finished with. */
void queue_retire_if_unwanted(struct queue *queue);

void queues_reset_in_child(void);

#endif
