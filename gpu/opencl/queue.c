/* The life of a queue, from its creation or adoption until its last command is collected. */
#include "gpu/opencl/queue.h"

#include "gpu/handle_map.h"

#include <stdio.h>

#define BURST_GAP_NS (NS_PER_MS / 50)

static struct handle_node *_Atomic buckets[256];
static struct handle_map by_handle = HANDLE_MAP_INIT(buckets);

static struct {
    os_mutex lock; /* for adding to the list, and for adopting and giving up */
    struct opencl_queue *_Atomic first;
    unsigned count;
} queues = {.lock = OS_MUTEX_INIT};

struct opencl_queue *queues_first(void)
{
    return queues.first;
}

struct opencl_queue *queue_find(cl_command_queue handle)
{
    return handle_map_find(&by_handle, 0, (uintptr_t)handle);
}

/* Takes the unused queue with the lowest number, so that a program that makes a queue per job
 * reuses the names of tracks. */
static struct opencl_queue *unused_queue(void)
{
    os_lock(&queues.lock);
    struct opencl_queue *queue = NULL;
    for (struct opencl_queue *each = queues.first; each; each = each->next) {
        if (each->state == QUEUE_UNUSED)
            queue = each;
    }
    if (!queue && (queue = calloc(1, sizeof *queue))) {
        os_mutex_init(&queue->lock);
        os_mutex_init(&queue->collect_lock);
        queue->number = ++queues.count;
        queue->next = queues.first;
        queues.first = queue;
    }
    if (queue)
        queue->state = QUEUE_OPENING;
    os_unlock(&queues.lock);
    return queue;
}

static uint32_t device_text(cl_device_id device, cl_device_info which)
{
    char text[1024];
    return driver.clGetDeviceInfo(device, which, sizeof text, text, NULL) ? 0 : name_id(text);
}

/* Leaves the queue QUEUE_OPENING, which keeps the collector away. */
static struct opencl_queue *queue_open(cl_command_queue handle, enum loss_cause *cause)
{
    cl_device_id device = queue_device(handle);
    cl_command_queue_properties properties;
    *cause = LOSS_UNKNOWN_DEVICE;
    if (!device || driver.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties,
                                                &properties, NULL))
        return NULL;
    *cause = LOSS_OUT_OF_MEMORY;
    struct opencl_queue *queue = unused_queue();
    if (!queue)
        return NULL;

    queue->handle = handle;
    queue->references = 1;
    queue->runtime = device_runtime(device);
    queue->stalled_since_ns = 0;
    queue->has_profiling = properties & CL_QUEUE_PROFILING_ENABLE;
    queue->is_out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    queue->last_number = queue->last_work = queue->last_awaited = 0;
    queue->barrier_waits.count = 0;
    queue->bounds.last_is_unknown = false;
    queue->bounds.skipped_zones = 0;
    queue->burst_gap_ticks = clock_ticks_in(BURST_GAP_NS);
    queue->next_window_ticks = 0;
    char name[32];
    snprintf(name, sizeof name, "OpenCL queue %u", queue->number);
    track_init(&queue->track,
               &(struct track_description){.api = GPU_API_OPENCL,
                                           .name = name_id(name),
                                           .device = device_text(device, CL_DEVICE_NAME),
                                           .driver = device_text(device, CL_DRIVER_VERSION),
                                           .period_ns = 1,
                                           .valid_bits = 64});
    queue->track.has_one_writer = true;
    calibration_open(&queue->calibration, device, &queue->track, &queue->lock);
    return queue;
}

void queue_write_marks(struct opencl_queue *queue)
{
    if (queue->marks.bytes.count || queue->marks.failed)
        track_submit(&queue->track, 0, 0, clock_ticks(), &queue->marks);
}

void queue_declare_empty_zones(struct opencl_queue *queue)
{
    os_lock(&queue->lock);
    marks_clear(&queue->marks);
    zone_bounds_give_up(&queue->bounds, &queue->marks);
    queue_write_marks(queue);
    os_unlock(&queue->lock);
}

static void queue_close(struct opencl_queue *queue)
{
    queue_declare_empty_zones(queue);
    calibration_close(&queue->calibration);
    track_destroy(&queue->track);
    queue->state = QUEUE_UNUSED;
}

/* A queue that cannot be opened now is tried again, and its loss counted, at each use. */
void queue_created(cl_command_queue handle)
{
    enum loss_cause cause;
    struct opencl_queue *queue = queue_open(handle, &cause);
    if (queue && handle_map_add(&by_handle, 0, (uintptr_t)handle, queue) == queue)
        queue->state = QUEUE_COUNTED;
    else if (queue)
        queue_close(queue);
}

void queue_retained(cl_command_queue handle)
{
    struct opencl_queue *queue = queue_find(handle);
    if (queue)
        queue->references++;
}

struct opencl_queue *queue_released(cl_command_queue handle)
{
    struct opencl_queue *queue = queue_find(handle);
    if (!queue || queue->state != QUEUE_COUNTED || --queue->references > 0)
        return NULL;
    handle_map_remove(&by_handle, 0, (uintptr_t)handle);
    queue->state = QUEUE_RELEASED;
    return queue;
}

struct opencl_queue *queue_adopt(cl_command_queue handle, enum loss_cause *cause)
{
    struct opencl_queue *queue = queue_open(handle, cause);
    if (!queue)
        return NULL;
    driver.clRetainCommandQueue(handle);
    os_lock(&queues.lock);
    struct opencl_queue *known = handle_map_add(&by_handle, 0, (uintptr_t)handle, queue);
    if (known)
        known->users++;
    if (known == queue)
        queue->state = QUEUE_ADOPTED;
    os_unlock(&queues.lock);
    if (known != queue) {
        driver.clReleaseCommandQueue(handle);
        queue_close(queue);
    }
    return known;
}

struct opencl_queue *queue_use(cl_command_queue handle)
{
    struct opencl_queue *queue = queue_find(handle);
    if (!queue)
        return NULL;
    /* Counted before the check, as queue_retire_if_unwanted() sets the state before its own. */
    queue->users++;
    enum opencl_queue_state state = queue->state;
    if ((state == QUEUE_COUNTED || state == QUEUE_ADOPTED) && queue->handle == handle)
        return queue;
    queue->users--;
    return NULL;
}

/* Releases an adopted queue if ours is the last reference. */
static bool release_if_last(struct opencl_queue *queue)
{
    cl_uint references;
    if (driver.clGetCommandQueueInfo(queue->handle, CL_QUEUE_REFERENCE_COUNT, sizeof references,
                                     &references, NULL) ||
        references > 1)
        return false;
    os_lock(&queues.lock);
    handle_map_remove(&by_handle, 0, (uintptr_t)queue->handle);
    queue->state = QUEUE_RELEASED;
    os_unlock(&queues.lock);
    driver.clReleaseCommandQueue(queue->handle);
    return true;
}

void queue_retire_if_unwanted(struct opencl_queue *queue)
{
    enum opencl_queue_state state = queue->state;
    if (state == QUEUE_ADOPTED ? queue->users || !release_if_last(queue) : state != QUEUE_RELEASED)
        return;
    bool is_empty = queue->users == 0;
    os_lock(&queue->lock);
    is_empty &= queue->submitted.count == 0;
    os_unlock(&queue->lock);
    if (is_empty)
        queue_close(queue);
}

void queues_reset_in_child(void)
{
    os_mutex_init(&queues.lock);
    os_mutex_init(&by_handle.lock);
    for (struct opencl_queue *queue = queues.first; queue; queue = queue->next) {
        handle_map_remove(&by_handle, 0, (uintptr_t)queue->handle);
        os_mutex_init(&queue->collect_lock);
        queue->state = QUEUE_INHERITED;
    }
}
