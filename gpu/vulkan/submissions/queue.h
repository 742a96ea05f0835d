/* A Vulkan queue. */
#ifndef GPUZONE_GPU_VULKAN_SUBMISSIONS_QUEUE_H
#define GPUZONE_GPU_VULKAN_SUBMISSIONS_QUEUE_H

#include "gpu/track.h"
#include "gpu/vulkan/device/objects.h"
#include "gpu/vulkan/queries/family.h"
#include "gpu/vulkan/queries/idle_list.h"
#include "gpu/vulkan/submissions/result_ring.h"

/* What a queue leaves out, while paused or at submit detail: see gaps.h. */
struct queue_gap {
    bool is_open;                /* the last submit was made while paused */
    unsigned end_records;        /* written since the gap opened */
    size_t skipped[SCOPE_COUNT]; /* the innermost open zones, whose begins are not written */
};

struct queue {
    struct object object;
    struct device *device;
    struct family *family;
    VkQueue handle;
    uint32_t index; /* within the family */
    struct queue_track track;
    atomic_bool is_timed; /* it has had timed work, so it needs clock samples */
    _Atomic uint64_t last_waited_for;

    /* Held across the driver's submit. Uncontended, unless the queue is internally synchronized. */
    os_mutex submit_lock;
    uint64_t last_number;              /* given out; those of failed submits are not reused */
    _Atomic uint64_t last_submit;      /* the last of the program's that succeeded */
    VkSemaphore timeline;              /* see completion.h; made before it is first needed */
    struct recording_pool *recordings; /* for the stamps in helpers */
    bool waits_for_acquire; /* a batch with no command buffers does, and holds up the next */
    struct marks marks;
    uint32_t sampled_state; /* the capture_state() in which a submit last had the clock sampled */
    struct queue_gap gap;
    ARRAY(uint8_t) batches; /* these two hold the rewritten arguments of a submit */
    ARRAY(uint8_t) signals;

    os_mutex helper_lock; /* for the next two */
    VkCommandPool command_pool;
    struct result_ring ring;

    /* For the lists of submissions: see submission.h. Never held across a call to the driver. */
    os_mutex lock;
    struct submission *oldest; /* in flight, in the order submitted */
    struct submission *newest;
    struct submission *first_unseen; /* the first that no wait has proved complete */
    struct idle_list idle;
    atomic_uint in_flight;
    atomic_uint timed_in_flight; /* without the late copies */
    _Atomic uint64_t finished;   /* the last submission that anything has shown to be complete */

    uint64_t signalled;     /* the timeline's value, as the collector last saw it */
    uint64_t last_recycled; /* the value that it reaches by the work that has been collected */
};

static inline struct queue *queue_of(const struct device *device, VkQueue handle)
{
    return object_find(device, OBJECT_QUEUE, (uintptr_t)handle);
}

/* A point in a queue's work: its submits up to `number`. */
struct queue_point {
    struct queue *queue; /* NULL: none */
    uint64_t number;
};

static inline struct queue_point queue_last_point(struct queue *queue)
{
    return (struct queue_point){queue && queue->last_submit ? queue : NULL,
                                queue ? queue->last_submit : 0};
}

static inline struct submit_id submit_id_of(struct queue_point point)
{
    return (struct submit_id){point.queue->track.id, point.number};
}

/* False if out of memory: nothing may then be timed, since an unknown queue would reset nothing. */
bool queues_create(struct device *device, const VkDeviceCreateInfo *info,
                   const struct track_description *description);

/* Gives the track the name that the program gave the queue, or else the usual one. */
void queue_renamed(struct queue *queue);

#endif
