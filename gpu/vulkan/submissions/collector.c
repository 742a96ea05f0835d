/* The collector: a thread per device that gathers results and frees idle memory, and the last
 * collections when recording stops, a device is destroyed or the process exits. */
#include "gpu/vulkan/submissions/collector.h"

#include "gpu/vulkan/commands/command_buffer.h"
#include "gpu/vulkan/submissions/calibration.h"
#include "gpu/vulkan/submissions/completion.h"
#include "gpu/vulkan/submissions/results.h"

#include "cpu/pause.h"
#include "gpu/engine.h"
#include "os/process.h"

#define POLL_NS (4 * NS_PER_MS)
#define IDLE_SAMPLE_GAP_NS NS_PER_S

/* Without calibration the clock is bounded by how soon completion is seen, so this often the
 * thread blocks on a signal. */
#define TIGHT_BOUND_GAP_NS (20 * NS_PER_MS)
#define TIGHT_BOUND_WAIT_NS (20 * NS_PER_MS)

#define TRIM_GAP_NS (200 * NS_PER_MS)
#define LARGE_TRIM_COUNT 8192u /* some megabytes of queries and submissions */

struct collector {
    os_mutex lock;            /* held by whoever is collecting */
    atomic_bool lacks_thread; /* so the program's own calls do the thread's work */
    atomic_bool has_collected;
    struct clock_schedule samples;
    bool owes_sample; /* work was collected since the last */
    int64_t last_wait_ns;
    size_t next_waited_queue;
    unsigned trims_owed;
    int64_t last_trim_ns;
    struct device *next_device;
};

static struct {
    os_mutex lock;
    struct device *first;
} devices = {.lock = OS_MUTEX_INIT};

enum wait_mode {
    POLL_ONLY,
    WAIT_BRIEFLY,
    /* The modes below are for a last collection, with no second chance. */
    WAIT_FOR_PROVEN, /* work that the program saw finish: only our signal can be behind */
    WAIT_FOR_ALL,
    DEVICE_IS_IDLE, /* as WAIT_FOR_ALL; Vulkan's rules say that work with no signal is complete */
};

/* The first submission in flight that can show itself, and those before it, to be complete.
 * `proven`: a wait of the program has shown that already. */
static struct submission *first_conclusive(struct queue *queue, enum wait_mode mode, bool *proven)
{
    os_lock(&queue->lock);
    struct submission *each = queue->oldest;
    while (each && !each->has_signal && !each->seen_ticks && !queue->device->lost &&
           (each->next || mode != DEVICE_IS_IDLE))
        each = each->next;
    *proven = each && each->seen_ticks;
    os_unlock(&queue->lock);
    return each;
}

/* Whether there is no need to ask the driver. A fence of ours has to signal before it is reused,
 * but a timeline only before it is destroyed. */
static bool is_surely_complete(const struct submission *submission, bool proven)
{
    return proven && !submission->fence;
}

/* Puts the queue's oldest submission in the trace. False if a copy of its results is still to come.
 */
static bool oldest_retire(struct queue *queue, enum wait_mode mode, int64_t deadline_ns)
{
    struct submission *submission = queue->oldest;
    results_read(submission);
    if (submission->late_copy &&
        !completion_wait(submission->late_copy,
                         mode == POLL_ONLY ? 0 : deadline_ns - os_monotonic_ns())) {
        if (mode <= WAIT_BRIEFLY)
            return false;
        submission->read_failure = LOSS_SIMULTANEOUS_USE;
    }
    os_lock(&queue->lock);
    queue->oldest = submission->next;
    os_unlock(&queue->lock);
    if (submission->is_recorded)
        results_write(submission);
    queue->timed_in_flight -= submission->is_recorded;
    completion_recycle(submission);
    submission_release(submission);
    queue->in_flight--;
    return true;
}

/* Needs the collector's lock. Returns whether anything was complete. */
static bool queue_collect(struct queue *queue, enum wait_mode mode, int64_t deadline_ns)
{
    bool any = false;
    bool proven;
    const struct submission *conclusive;
    /* A bound, so that a queue that is fed as fast as this runs does not starve the others. */
    for (unsigned left = queue->in_flight;
         left > 0 && (conclusive = first_conclusive(queue, mode, &proven)); left--) {
        const bool waits = mode != POLL_ONLY && (mode != WAIT_FOR_PROVEN || proven);
        if (conclusive->has_signal && (waits || !is_surely_complete(conclusive, proven)) &&
            !completion_wait(conclusive, waits ? deadline_ns - os_monotonic_ns() : 0))
            break;
        submissions_note_finished((struct queue_point){queue, conclusive->number}, clock_ticks());
        for (bool is_last = false; !is_last; any = true) {
            is_last = queue->oldest == conclusive;
            if (!oldest_retire(queue, mode, deadline_ns))
                return any;
        }
    }
    return any;
}

static bool has_work_in_flight(const struct device *device)
{
    for (size_t i = 0; i < device->queues.count; i++) {
        if (device->queues.items[i]->in_flight)
            return true;
    }
    return false;
}

/* Needs the collector's lock. Clock samples come soon after work, since a clock may have been reset
 * while the GPU was idle. In a pause there are no others. */
static bool queues_collect(struct device *device, enum wait_mode mode, int64_t deadline_ns)
{
    struct collector *collector = device->collector;
    bool any = false;
    for (size_t i = 0; i < device->queues.count; i++)
        any |= queue_collect(device->queues.items[i], mode, deadline_ns);
    collector->owes_sample |= any;
    const int64_t now_ns = os_monotonic_ns();
    const int64_t gap_ns = collector->owes_sample ? SAMPLE_GAP_NS : IDLE_SAMPLE_GAP_NS;
    if (session_is_paused()
            ? collector->owes_sample
            : mode != POLL_ONLY || now_ns >= clock_schedule_due_ns(&collector->samples, gap_ns)) {
        collector->owes_sample = false;
        calibration_sample(device);
        clock_schedule_note(&collector->samples, now_ns);
    }
    return any;
}

static bool device_collect(struct device *device, enum wait_mode mode, int64_t deadline_ns)
{
    os_lock(&device->collector->lock);
    const bool any = queues_collect(device, mode, deadline_ns);
    os_unlock(&device->collector->lock);
    return any;
}

bool collector_wait(struct queue *queue, int64_t deadline_ns)
{
    os_lock(&queue->device->collector->lock);
    const bool any = queue_collect(queue, WAIT_BRIEFLY, deadline_ns);
    os_unlock(&queue->device->collector->lock);
    return any;
}

/* Without calibration, blocks on one queue now and then, each in turn. Returns whether anything was
 * complete. */
static bool wait_for_tight_bound(struct device *device)
{
    struct collector *collector = device->collector;
    const int64_t now_ns = os_monotonic_ns();
    if (device->get_calibrated_timestamps || now_ns - collector->last_wait_ns < TIGHT_BOUND_GAP_NS)
        return false;
    for (size_t i = 0; i < device->queues.count; i++) {
        struct queue *queue =
            device->queues.items[collector->next_waited_queue++ % device->queues.count];
        if (!queue->in_flight)
            continue;
        const bool any = collector_wait(queue, now_ns + TIGHT_BOUND_WAIT_NS);
        if (any)
            collector->last_wait_ns = now_ns;
        return any;
    }
    return false;
}

/* Once exit has stopped a device's thread, the exit handlers of the driver and of the layers below
 * may have run. Only the program's own Vulkan calls then lead to them. */
static void devices_finish(enum wait_mode mode, int64_t deadline_ns, bool stop_threads)
{
    os_lock(&devices.lock);
    for (struct device *device = devices.first; device; device = device->collector->next_device) {
        struct poller *poller = &device->thread;
        if (stop_threads ? poller_stop(poller) : !poller->stopping)
            device_collect(device, mode, deadline_ns);
    }
    os_unlock(&devices.lock);
}

static void await_work(int64_t deadline_ns)
{
    devices_finish(WAIT_FOR_ALL, deadline_ns, false);
}

static void before_stop(void)
{
    devices_finish(WAIT_FOR_PROVEN, os_monotonic_ns() + EXIT_WAIT_NS, false);
}

static void at_exit(void)
{
    devices_finish(WAIT_FOR_ALL, os_monotonic_ns() + EXIT_WAIT_NS, true);
}

/* A child must not call the driver about its parent's devices. */
static void forget_devices(void)
{
    os_mutex_init(&devices.lock);
    for (struct device *device = devices.first; device; device = device->collector->next_device)
        device->collector->lacks_thread = false;
    devices.first = NULL;
    command_buffers_reset_in_child();
}

static struct engine engine = {.await_work = await_work,
                               .before_stop = before_stop,
                               .at_exit = at_exit,
                               .in_child = forget_devices};

/* Drivers and layers register the destructors of static objects on first use, and our exit handler
 * must run before those. */
static void note_collected(struct device *device)
{
    if (!device->collector->has_collected &&
        !atomic_exchange(&device->collector->has_collected, true))
        engine_watch_process(&engine);
}

/* Submissions hold recordings, and those hold queries. Returns how much it freed. */
static size_t device_trim(struct device *device)
{
    size_t count = 0;
    for (size_t i = 0; i < device->queues.count; i++)
        count += submissions_trim(device->queues.items[i]);
    for (uint32_t i = 0; i < device->family_count; i++) {
        recording_pools_trim(&device->families[i]);
        count += query_allocator_trim(&device->families[i].queries, false);
    }
    return count;
}

/* Recordings, submissions and queries are kept for reuse. Each trim frees those that have not been
 * touched since the last. Returns whether there may be more to free soon. */
static bool idle_memory_free(struct device *device)
{
    struct collector *collector = device->collector;
    if (device->wants_trim && atomic_exchange(&device->wants_trim, false))
        collector->trims_owed = 2;
    const int64_t now_ns = os_monotonic_ns();
    if (now_ns - collector->last_trim_ns < TRIM_GAP_NS)
        return collector->trims_owed;
    collector->last_trim_ns = now_ns;
    collector->trims_owed -= collector->trims_owed > 0;
    /* Only a software driver has its queries in the heap, which keeps them once they are freed. A
     * game on a hardware GPU is spared the pause. */
    if (device_trim(device) >= LARGE_TRIM_COUNT && device->is_software)
        os_heap_trim();
    return collector->trims_owed;
}

static bool device_poll(void *context)
{
    struct device *device = context;
    bool any = device_collect(device, POLL_ONLY, 0);
    any |= wait_for_tight_bound(device);
    if (any)
        note_collected(device);
    return idle_memory_free(device) || any || has_work_in_flight(device);
}

void collector_poll_if_threadless(struct device *device)
{
    struct collector *collector = device->collector;
    if (!collector || !collector->lacks_thread || !os_try_lock(&collector->lock))
        return;
    if (has_work_in_flight(device) && queues_collect(device, POLL_ONLY, 0))
        note_collected(device);
    idle_memory_free(device);
    os_unlock(&collector->lock);
}

#define FEW_IN_FLIGHT 4u

/* A queue with thousands of small submits a second would go through as many submissions between two
 * polls, each with helpers that have left the caches. To retire one here costs less than that. */
static void small_submission_retire(struct queue *queue)
{
    struct collector *collector = queue->device->collector;
    if (queue->in_flight <= FEW_IN_FLIGHT || !os_try_lock(&collector->lock))
        return;
    bool proven;
    const struct submission *oldest = first_conclusive(queue, POLL_ONLY, &proven);
    if (is_surely_complete(oldest, proven) && oldest->result_count[RESULT_STAMPS] <= 2 &&
        oldest_retire(queue, POLL_ONLY, 0))
        note_collected(queue->device);
    os_unlock(&collector->lock);
}

void collector_expect_work(struct queue *queue)
{
    struct device *device = queue->device;
    small_submission_retire(queue);
    if (poller_expect_work(&device->thread))
        return;
    device->collector->lacks_thread = true;
    collector_poll_if_threadless(device);
}

static bool number_is_taken(const struct device *device)
{
    for (const struct device *each = devices.first; each; each = each->collector->next_device) {
        if (each->model == device->model && each->number == device->number)
            return true;
    }
    return false;
}

bool collector_create(struct device *device)
{
    if ((device->collector = calloc(1, sizeof *device->collector)))
        os_mutex_init(&device->collector->lock);
    return device->collector != NULL;
}

void collector_add_device(struct device *device)
{
    device->thread = (struct poller){.name = OS_THREAD_PREFIX "vulkan",
                                     .interval_ns = POLL_NS,
                                     .poll = device_poll,
                                     .context = device,
                                     .lock = OS_MUTEX_INIT};
    engine_watch_process(&engine);
    os_lock(&devices.lock);
    for (device->number = 1; number_is_taken(device);)
        device->number++;
    device->collector->next_device = devices.first;
    devices.first = device;
    os_unlock(&devices.lock);
}

struct device *collector_find_device(const struct instance *instance)
{
    os_lock(&devices.lock);
    struct device *device = devices.first;
    while (device && device->instance != instance)
        device = device->collector->next_device;
    os_unlock(&devices.lock);
    return device;
}

bool collector_remove_device(struct device *device, bool is_idle)
{
    os_lock(&devices.lock);
    struct device **link = &devices.first;
    while (*link && *link != device)
        link = &(*link)->collector->next_device;
    bool is_ours = *link != NULL;
    if (is_ours)
        *link = device->collector->next_device;
    os_unlock(&devices.lock);
    if (!is_ours)
        return false;
    poller_stop(&device->thread);
    const int64_t deadline_ns = os_monotonic_ns() + DESTROY_WAIT_NS;
    device_collect(device, is_idle ? DEVICE_IS_IDLE : WAIT_FOR_ALL, deadline_ns);
    bool is_done = !has_work_in_flight(device);
    for (size_t i = 0; i < device->queues.count && is_done; i++)
        is_done =
            completion_wait_for_recycled(device->queues.items[i], deadline_ns - os_monotonic_ns());
    return is_done;
}
