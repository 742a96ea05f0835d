/* Fences and semaphores: the source of the arrows between queues, and from work to waits. */
#include "gpu/vulkan/calls/signals.h"

#include "gpu/vulkan/submissions/completion.h"

/* Limits for each timeline semaphore. Older signals, and more waiters, get no arrow. */
#define MAX_SIGNALS 4096u
#define MAX_WAITERS 65536u

struct fence_state {
    struct object object;
    struct queue_point point;
    bool is_linked; /* only the first wait gets an arrow */
};

struct timeline_point {
    uint64_t value;
    struct queue_point point;
    bool follows_all_work;
    bool is_linked;
};

struct semaphore_state {
    struct object object;
    bool is_timeline;
    atomic_bool follows_acquire;
    struct queue_point binary_signal;
    uint64_t reached;                     /* values up to this stand for no known work */
    ARRAY(struct timeline_point) signals; /* by value */
    ARRAY(struct timeline_point) waiters; /* submitted before their signal */
};

void fence_note(struct device *device, VkFence handle, struct queue_point point)
{
    struct fence_state *fence =
        point.queue
            ? object_find_or_create(device, OBJECT_FENCE, HANDLE_BITS(handle), sizeof *fence)
            : object_find(device, OBJECT_FENCE, HANDLE_BITS(handle));
    if (!fence)
        return;
    os_lock(&device->signal_lock);
    fence->point = point;
    fence->is_linked = false;
    os_unlock(&device->signal_lock);
}

VkResult hook_ResetFences(VkDevice handle, uint32_t count, const VkFence *fences)
{
    struct device *device = device_of(handle);
    for (uint32_t i = 0; i < count; i++)
        fence_note(device, fences[i], (struct queue_point){NULL, 0});
    return device->next.ResetFences(handle, count, fences);
}

/* The fence stops standing for our submit, which may be pending if the fence was exported. */
VkResult hook_ImportFenceFdKHR(VkDevice handle, const VkImportFenceFdInfoKHR *info)
{
    struct device *device = device_of(handle);
    fence_note(device, info->fence, (struct queue_point){NULL, 0});
    return device->next.ImportFenceFdKHR(handle, info);
}

void fence_seen(struct device *device, VkFence handle, uint64_t ticks, bool in_zone)
{
    struct fence_state *fence = object_find(device, OBJECT_FENCE, HANDLE_BITS(handle));
    if (!fence)
        return;
    os_lock(&device->signal_lock);
    struct queue_point point = fence->point;
    bool links = in_zone && point.queue && !fence->is_linked;
    fence->is_linked |= links;
    os_unlock(&device->signal_lock);
    submissions_note_finished(point, ticks);
    if (links)
        zone_waited_for(submit_id_of(point));
}

static struct semaphore_state *semaphore_of(const struct device *device, VkSemaphore handle)
{
    return object_find(device, OBJECT_SEMAPHORE, HANDLE_BITS(handle));
}

static void semaphore_release(struct object *object)
{
    struct semaphore_state *semaphore = (struct semaphore_state *)object;
    free(semaphore->signals.items);
    free(semaphore->waiters.items);
}

VkResult hook_CreateSemaphore(VkDevice handle, const VkSemaphoreCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkSemaphore *created)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateSemaphore(handle, info, allocator, created);
    struct semaphore_state *semaphore =
        result == VK_SUCCESS
            ? object_create(device, OBJECT_SEMAPHORE, HANDLE_BITS(*created), sizeof *semaphore)
            : NULL;
    if (!semaphore)
        return result;
    const VkSemaphoreTypeCreateInfo *type =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    semaphore->object.release = semaphore_release;
    semaphore->is_timeline = type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
    semaphore->reached = type ? type->initialValue : 0;
    return result;
}

struct queue *binary_semaphore_forget(struct device *device, VkSemaphore handle)
{
    struct semaphore_state *semaphore = semaphore_of(device, handle);
    if (!semaphore)
        return NULL;
    os_lock(&device->signal_lock);
    struct queue *signaller = semaphore->binary_signal.queue;
    semaphore->binary_signal.queue = NULL;
    semaphore->follows_acquire = false;
    os_unlock(&device->signal_lock);
    return signaller;
}

void binary_semaphore_note_acquire(struct device *device, VkSemaphore handle)
{
    struct semaphore_state *semaphore = semaphore_of(device, handle);
    if (semaphore)
        semaphore->follows_acquire = true;
}

bool batch_waits_for_acquire(struct device *device, const struct batches *batches, uint32_t batch)
{
    struct semaphore_use use;
    for (uint32_t i = 0; batch_semaphore(batches, batch, false, i, &use); i++) {
        const struct semaphore_state *semaphore = semaphore_of(device, use.semaphore);
        if (semaphore && semaphore->follows_acquire)
            return true;
    }
    return false;
}

/* Only a wait for another queue is written: the order within one is plain. */
static void dependency_write(struct queue_point waiter, struct queue_point signaller)
{
    if (signaller.queue && signaller.queue != waiter.queue)
        track_dependency(&waiter.queue->track, waiter.number, submit_id_of(signaller));
}

/* The index of the first signal that satisfies a wait for the value. Most waits are recent. */
static size_t signal_index(const struct semaphore_state *semaphore, uint64_t value)
{
    size_t index = semaphore->signals.count;
    while (index > 0 && semaphore->signals.items[index - 1].value >= value)
        index--;
    return index;
}

static struct timeline_point *signal_for(struct semaphore_state *semaphore, uint64_t value)
{
    size_t index = signal_index(semaphore, value);
    return value > semaphore->reached && index < semaphore->signals.count
               ? &semaphore->signals.items[index]
               : NULL;
}

static void signal_insert(struct semaphore_state *semaphore, struct timeline_point signal)
{
    struct timeline_point *items = semaphore->signals.items;
    if (semaphore->signals.count == MAX_SIGNALS) {
        semaphore->reached = items[MAX_SIGNALS / 2 - 1].value;
        semaphore->signals.count = MAX_SIGNALS / 2;
        memcpy(items, items + MAX_SIGNALS / 2, MAX_SIGNALS / 2 * sizeof *items);
    }
    if (!array_reserve(&semaphore->signals, 1))
        return;
    items = semaphore->signals.items;
    size_t index = signal_index(semaphore, signal.value);
    /* The same value again is a second try after a failed submit. */
    if (index == semaphore->signals.count || items[index].value != signal.value)
        memmove(items + index + 1, items + index,
                (semaphore->signals.count++ - index) * sizeof *items);
    items[index] = signal;
}

static void timeline_signal(struct device *device, VkSemaphore handle, struct timeline_point signal)
{
    struct semaphore_state *semaphore = semaphore_of(device, handle);
    if (!semaphore || !semaphore->is_timeline)
        return;
    os_lock(&device->signal_lock);
    signal_insert(semaphore, signal);
    size_t kept = 0;
    for (size_t i = 0; i < semaphore->waiters.count; i++) {
        struct timeline_point waiter = semaphore->waiters.items[i];
        if (waiter.value <= signal.value)
            dependency_write(waiter.point, signal.point);
        else
            semaphore->waiters.items[kept++] = waiter;
    }
    semaphore->waiters.count = kept;
    os_unlock(&device->signal_lock);
}

VkResult hook_SignalSemaphore(VkDevice handle, const VkSemaphoreSignalInfo *info)
{
    struct device *device = device_of(handle);
    timeline_signal(device, info->semaphore, (struct timeline_point){.value = info->value});
    return completion_signal_on_host(device, handle, info);
}

void timeline_signals_note(struct device *device, const struct batches *batches, uint32_t batch,
                           struct queue_point point)
{
    struct semaphore_use use;
    for (uint32_t i = 0; batch_semaphore(batches, batch, true, i, &use); i++)
        timeline_signal(device, use.semaphore,
                        (struct timeline_point){use.value, point, use.follows_all_work, false});
}

static void wait_note(struct device *device, struct semaphore_state *semaphore, uint64_t value,
                      struct queue_point waiter)
{
    if (!semaphore->is_timeline) {
        dependency_write(waiter, semaphore->binary_signal);
        return;
    }
    const struct timeline_point *signal = signal_for(semaphore, value);
    if (signal) {
        dependency_write(waiter, signal->point);
    } else if (value > semaphore->reached && semaphore->waiters.count < MAX_WAITERS) {
        completion_expect_host_signal(device);
        (void)array_push(&semaphore->waiters,
                         (struct timeline_point){.value = value, .point = waiter});
    }
}

void batch_semaphores_note(struct queue *queue, const struct batches *batches, uint32_t batch,
                           bool is_tracked)
{
    struct device *device = queue->device;
    struct semaphore_use use;
    for (int signals = 0; signals <= 1; signals++) {
        for (uint32_t i = 0; batch_semaphore(batches, batch, signals, i, &use); i++) {
            struct semaphore_state *semaphore = semaphore_of(device, use.semaphore);
            if (!semaphore)
                continue;
            os_lock(&device->signal_lock);
            if (!signals && is_tracked)
                wait_note(device, semaphore, use.value, queue_last_point(queue));
            semaphore->binary_signal = queue_last_point(signals ? queue : NULL);
            semaphore->follows_acquire =
                signals && !semaphore->is_timeline && queue->waits_for_acquire;
            os_unlock(&device->signal_lock);
        }
    }
}

void timeline_seen(struct device *device, VkSemaphore handle, uint64_t value, uint64_t ticks,
                   bool in_zone)
{
    struct semaphore_state *semaphore = semaphore_of(device, handle);
    if (!semaphore)
        return;
    struct timeline_point signal = {.is_linked = true};
    os_lock(&device->signal_lock);
    struct timeline_point *found = signal_for(semaphore, value);
    if (found) {
        signal = *found;
        found->is_linked |= in_zone;
    }
    os_unlock(&device->signal_lock);
    /* A lower value may have come from outside the process, so only the exact one is proof. */
    if (signal.value == value && signal.follows_all_work)
        submissions_note_finished(signal.point, ticks);
    if (in_zone && signal.point.queue && !signal.is_linked)
        zone_waited_for(submit_id_of(signal.point));
}
