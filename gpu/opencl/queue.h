/* What the engine knows of a command queue.
 *
 * The struct is never freed, only reused, so the collector may look at one at any time. Its other
 * uses need the program to hold the command queue, or an event of it. */
#ifndef GPUZONE_GPU_OPENCL_QUEUE_H
#define GPUZONE_GPU_OPENCL_QUEUE_H

#include "cpu/definitions.h"
#include "gpu/opencl/calibration.h"
#include "gpu/opencl/zone_bounds.h"

enum opencl_queue_state {
    QUEUE_UNUSED,
    QUEUE_OPENING,
    QUEUE_INHERITED, /* by a forked child, which must leave it alone */
    /* The rest are open. */
    QUEUE_COUNTED,  /* the layer saw it made, and counts the program's references */
    QUEUE_ADOPTED,  /* met later; we hold a reference, so that its handle is not reused */
    QUEUE_RELEASED, /* by the program; its commands may still run */
};

struct opencl_queue {
    struct opencl_queue *next; /* constant once it is in the list */
    _Atomic enum opencl_queue_state state;
    atomic_uint references;
    atomic_uint users; /* explicit calls under way, which keep an adopted queue */
    cl_command_queue handle;
    unsigned number;
    _Atomic enum opencl_runtime runtime;
    bool has_profiling;
    bool is_out_of_order;
    struct queue_track track;           /* written under `lock` */
    uint64_t burst_gap_ticks;           /* commands that are closer than this are a burst */
    _Atomic uint64_t next_window_ticks; /* when an enqueue call is next measured */

    /* For commands.c and zones.c. Never held across a call to the driver. */
    os_mutex lock;
    struct marks marks;
    uint64_t last_ticks; /* of the last submit */
    uint64_t last_number;
    uint64_t last_work;        /* the last submit that began a zone */
    uint64_t last_awaited;     /* the last that clFinish has an arrow from */
    submit_list barrier_waits; /* what barriers since last_work wait for */
    struct zone_bounds bounds;
    command_list submitted; /* submitted since the collector last came by */
    size_t held;            /* commands in `submitted`, `pending` and `unplaced` */
    size_t unwritten;       /* see track_unwritten() */
    size_t reserved;        /* reserved of the limit on commands in flight, and not yet used */

    /* For collector.c and results.c. The program's threads only try this lock, since a driver may
     * call them with its own held. */
    os_mutex collect_lock;
    command_list pending; /* oldest first, from first_pending on */
    size_t first_pending;
    ARRAY(struct ended_command) unplaced; /* their times are read, and await a clock sample */
    bool program_keeps_up;    /* since the last poll, it has collected all but a new command */
    int64_t next_search_ns;   /* when all pending commands are next asked about */
    int64_t stalled_since_ns; /* when the oldest was first found pending; 0: it was not */
    struct opencl_calibration calibration;
};

/* The head of the list of all queues, used or not. Any thread. */
struct opencl_queue *queues_first(void);

/* For the layer's hooks. */
void queue_created(cl_command_queue handle);
void queue_retained(cl_command_queue handle);
/* Before the driver's call. Returns the queue if that was the program's last reference. */
struct opencl_queue *queue_released(cl_command_queue handle);

/* NULL if the engine has not met the handle. */
struct opencl_queue *queue_find(cl_command_queue handle);

/* These two give a queue that stays open until queue_done(). The first is NULL if the handle is new
 * to the engine. The second takes on such a handle, or is NULL with the cause. */
struct opencl_queue *queue_use(cl_command_queue handle);
struct opencl_queue *queue_adopt(cl_command_queue handle, enum loss_cause *cause);

static inline void queue_done(struct opencl_queue *queue)
{
    queue->users--;
}

/* Around the driver's call for a command that does not block, given its enqueued_ticks: measures
 * the window that holds its queued time. Only the narrowest of many is kept as a clock sample, so
 * most commands in a burst are not measured. */
static inline void call_window_begin(const struct opencl_queue *queue,
                                     struct opencl_command *command)
{
    if (!queue || command->enqueued_ticks >=
                      atomic_load_explicit(&queue->next_window_ticks, memory_order_relaxed))
        command->call_window.earliest_ns = os_monotonic_ns();
}

static inline void call_window_end(struct opencl_command *command)
{
    if (command->call_window.earliest_ns)
        command->call_window.latest_ns = os_monotonic_ns();
}

/* With `lock`: writes `marks`, if there are any, as a submit that has no command. */
void queue_write_marks(struct opencl_queue *queue);

/* The recording or the queue is about to end: writes the begins that still wait for a command. */
void queue_declare_empty_zones(struct opencl_queue *queue);

/* With collect_lock, and no command pending: ends a queue that the program has finished with. */
void queue_retire_if_unwanted(struct opencl_queue *queue);

void queues_reset_in_child(void);

#endif
