/* Takes a queue's clock samples, and judges which of the driver's times are on that clock. */
#include "gpu/opencl/calibration.h"

#include "cpu/session.h"
#include "gpu/engine.h"
#include "os/wait.h"

#define PROBE_POLL_NS (NS_PER_MS / 10)

/* How long the collector's thread may take to come by, once a sample is due. */
#define SAMPLE_GRACE_NS (20 * NS_PER_MS)

static bool timer_read(void *context, struct clock_sample *sample)
{
    const struct opencl_calibration *calibration = context;
    cl_ulong device_time = 0, host_time; /* the host's is of a clock that OpenCL does not name */
    cl_int error = driver.clGetDeviceAndHostTimer(calibration->device, &device_time, &host_time);
    sample->ticks = device_time;
    return error == CL_SUCCESS && device_time != 0;
}

/* Before OpenCL 2.1 the question fails, and a driver's table ends short of the function. */
static bool has_timer(cl_device_id device)
{
    cl_platform_id platform = device_platform(device);
    cl_ulong resolution_ns = 0;
    return driver.clGetDeviceAndHostTimer && driver.clRetainDevice && platform &&
           driver.clGetPlatformInfo(platform, CL_PLATFORM_HOST_TIMER_RESOLUTION,
                                    sizeof resolution_ns, &resolution_ns, NULL) == CL_SUCCESS &&
           resolution_ns != 0;
}

/* `sample` is NULL if the attempt has failed. */
static void sample_taken(struct opencl_calibration *calibration, const struct clock_sample *sample)
{
    if (sample) {
        calibration->newest = *sample;
        calibration->is_written = false;
    }
    calibration->is_probe_owed = false;
    const int64_t now_ns = os_monotonic_ns();
    clock_schedule_note(&calibration->schedule, now_ns);
    calibration->due_ticks =
        clock_ticks() +
        clock_ticks_in(clock_schedule_due_ns(&calibration->schedule, SAMPLE_GAP_NS) - now_ns);
}

static void take_sample(struct opencl_calibration *calibration, clock_read_fn *read)
{
    struct clock_sample sample;
    sample_taken(calibration, clock_sample_best(read, calibration, &sample) ? &sample : NULL);
}

static void write_newest(struct opencl_calibration *calibration)
{
    if (!calibration->is_written && calibration->timer != TIMER_UNPROVEN) {
        os_lock(calibration->track_lock);
        track_clock_sample(calibration->track, calibration->newest);
        os_unlock(calibration->track_lock);
        calibration->is_written = true;
    }
}

void calibration_open(struct opencl_calibration *calibration, cl_device_id device,
                      struct queue_track *track, os_mutex *track_lock)
{
    *calibration = (struct opencl_calibration){
        .track = track, .track_lock = track_lock, .device = device, .is_written = true};
    /* A sub-device may be released before our last sample. */
    calibration->holds_device = has_timer(device) && driver.clRetainDevice(device) == CL_SUCCESS;
    if (calibration->holds_device)
        take_sample(calibration, timer_read);
    calibration->timer = calibration->newest.ticks ? TIMER_UNPROVEN : TIMER_NONE;
}

void calibration_close(struct opencl_calibration *calibration)
{
    calibration->is_probe_owed = false;
    calibration_write(calibration, true);
    if (calibration->probe_queue)
        driver.clReleaseCommandQueue(calibration->probe_queue);
    if (calibration->holds_device)
        driver.clReleaseDevice(calibration->device);
}

/* A marker on an empty queue of our own, which waits for no work of the program's. */
static bool probe_read(void *context, struct clock_sample *sample)
{
    const struct opencl_calibration *calibration = context;
    cl_event marker;
    sample->when.earliest_ns = os_monotonic_ns();
    if (driver.clEnqueueMarker(calibration->probe_queue, &marker) != CL_SUCCESS)
        return false;
    sample->when.latest_ns = os_monotonic_ns();
    driver.clFlush(calibration->probe_queue);
    while (!event_time(marker, CL_PROFILING_COMMAND_END) &&
           os_monotonic_ns() - sample->when.latest_ns < EXIT_WAIT_NS / 4)
        os_sleep_ns(PROBE_POLL_NS);
    sample->ticks = event_time(marker, CL_PROFILING_COMMAND_QUEUED);
    driver.clReleaseEvent(marker);
    return sample->ticks != 0;
}

static bool probe_queue_open(struct opencl_calibration *calibration, cl_event event)
{
    cl_context context;
    if (!calibration->probe_queue && event &&
        driver.clGetEventInfo(event, CL_EVENT_CONTEXT, sizeof context, &context, NULL) == 0)
        calibration->probe_queue = driver.clCreateCommandQueue(context, calibration->device,
                                                               CL_QUEUE_PROFILING_ENABLE, NULL);
    return calibration->probe_queue;
}

static void probe(struct opencl_calibration *calibration, cl_event event)
{
    if (probe_queue_open(calibration, event))
        take_sample(calibration, probe_read);
}

void calibration_probe_unlocked(struct opencl_calibration *calibration, cl_event unseen,
                                os_mutex *lock)
{
    if (calibration->timer != TIMER_NONE || !(unseen || calibration->is_probe_owed) ||
        clock_ticks() < calibration->due_ticks || !session_is_recording() ||
        !probe_queue_open(calibration, unseen))
        return;
    write_newest(calibration);
    struct clock_sample sample;
    os_unlock(lock);
    const bool is_read = clock_sample_best(probe_read, calibration, &sample);
    os_lock(lock);
    const bool is_newest = is_read && sample.when.latest_ns > calibration->newest.when.latest_ns;
    sample_taken(calibration, is_newest ? &sample : NULL);
}

void calibration_write(struct opencl_calibration *calibration, bool is_last)
{
    write_newest(calibration);
    const bool is_due = clock_ticks() >= calibration->due_ticks;
    if (calibration->timer == TIMER_TRUSTED && calibration->has_worked && (is_last || is_due)) {
        calibration->has_worked = false;
        take_sample(calibration, timer_read);
    } else if (calibration->is_probe_owed && is_due) {
        take_sample(calibration, probe_read);
    }
    write_newest(calibration);
}

bool calibration_is_fresh(const struct opencl_calibration *calibration)
{
    const bool can_sample = calibration->timer == TIMER_TRUSTED ||
                            (calibration->timer == TIMER_NONE && calibration->probe_queue);
    return can_sample && calibration->newest.ticks &&
           clock_ticks() < calibration->due_ticks + clock_ticks_in(SAMPLE_GRACE_NS);
}

/* Whether the timer's sample puts a time of an event within the window in which it was taken. */
static bool timer_agrees(struct clock_sample timer, uint64_t device_time, struct time_window when)
{
    int64_t since_ns = (int64_t)(device_time - timer.ticks);
    int64_t span_ns = when.latest_ns - timer.when.earliest_ns;
    int64_t slack_ns = with_drift(span_ns) - span_ns;
    return since_ns <= span_ns + slack_ns &&
           since_ns >= when.earliest_ns - timer.when.latest_ns - slack_ns;
}

/* A timer that does not run on the events' clock would make every time impossible. */
static void judge_timer(struct opencl_calibration *calibration,
                        const struct opencl_command *command, const struct command_times *times)
{
    const struct clock_sample timer = calibration->newest;
    const int64_t age_ns = clock_ns_between(command->enqueued_ticks, clock_ticks());
    const int64_t now_ns = os_monotonic_ns();
    struct time_window when = {now_ns - age_ns, now_ns};
    uint64_t queued = times->queued;
    if (!command->enqueued_ticks) {
        probe(calibration, command->event);
        when = (struct time_window){calibration->newest.when.earliest_ns, os_monotonic_ns()};
        queued = calibration->newest.ticks;
    }
    calibration->trusts_queued = timer_agrees(timer, queued, when);
    const bool agrees = calibration->trusts_queued ||
                        (command->enqueued_ticks && timer_agrees(timer, times->end, when));
    calibration->timer = agrees ? TIMER_TRUSTED : TIMER_NONE;
    if (calibration->timer == TIMER_TRUSTED) {
        calibration->newest = timer;
    } else if (calibration->newest.ticks == timer.ticks) {
        calibration->newest = (struct clock_sample){0};
        calibration->is_written = true;
    }
}

/* Keeps the narrower sample, unless it is older: samples go into the trace in the order of time,
 * which commands need not end in. */
static void offer_sample(struct opencl_calibration *calibration, struct clock_sample sample)
{
    const struct time_window kept = calibration->newest.when;
    if (sample.when.latest_ns > kept.latest_ns &&
        (calibration->is_written || window_width_ns(sample.when) <= window_width_ns(kept))) {
        calibration->newest = sample;
        calibration->is_written = false;
    }
}

/* Zeroes the queued and submitted times if they cannot be on the device's clock. */
static void judge_early_times(struct opencl_calibration *calibration,
                              const struct opencl_command *command, struct command_times *times,
                              uint64_t seen_ticks)
{
    if (!times->queued && !times->submitted)
        return;
    const uint64_t longest_ns = (uint64_t)with_drift(
        command->enqueued_ticks ? clock_ns_between(command->enqueued_ticks, seen_ticks)
                                : os_monotonic_ns());
    const bool leads_to_start = times->queued && times->start - times->queued <= longest_ns;
    if (leads_to_start && command->enqueued_ticks)
        calibration->trusts_queued = true;
    /* A probe's samples are queued times too. */
    const bool is_probed = !command->enqueued_ticks && calibration->timer == TIMER_NONE;
    if (!leads_to_start && !calibration->trusts_queued && !is_probed)
        times->queued = 0;
    const uint64_t waited_ns = times->queued && !leads_to_start ? times->submitted - times->queued
                                                                : times->start - times->submitted;
    if (times->submitted < times->queued || waited_ns > longest_ns)
        times->submitted = 0;
}

void calibration_note(struct opencl_calibration *calibration, const struct opencl_command *command,
                      struct command_times *times, uint64_t seen_ticks, bool may_probe)
{
    if (!session_is_recording())
        return;
    if (calibration->timer == TIMER_UNPROVEN)
        judge_timer(calibration, command, times);
    judge_early_times(calibration, command, times, seen_ticks);
    calibration->has_worked = true;
    if (command->call_window.latest_ns) {
        if (calibration->timer == TIMER_NONE && times->queued)
            offer_sample(calibration, (struct clock_sample){times->queued, command->call_window});
    } else if (!command->enqueued_ticks && !may_probe) {
        calibration->is_probe_owed = calibration->timer == TIMER_NONE;
    } else if (!command->enqueued_ticks &&
               (seen_ticks >= calibration->due_ticks || !calibration->newest.ticks)) {
        calibration->is_probe_owed = false;
        calibration_write(calibration, false);
        if (calibration->timer == TIMER_NONE)
            probe(calibration, command->event);
    }
    /* The reader tells a second clock from the first by the samples that came before. */
    if (!calibration->track->has_sample && calibration->newest.ticks) {
        calibration->is_written = false;
        write_newest(calibration);
    }
}

static bool boottime_read(void *unused, struct clock_sample *sample)
{
    (void)unused;
    sample->ticks = (uint64_t)os_boottime_ns();
    return true;
}

/* The value is kept while it holds, so that its error is the same in every command. */
int64_t calibration_slept_ns(struct opencl_calibration *calibration)
{
    struct clock_sample sample;
    if (llabs(os_boottime_ns() - os_monotonic_ns() - calibration->slept_ns) > NS_PER_MS &&
        clock_sample_best(boottime_read, NULL, &sample)) {
        const int64_t slept_ns =
            (int64_t)sample.ticks - sample.when.earliest_ns - window_width_ns(sample.when) / 2;
        if (llabs(slept_ns - calibration->slept_ns) > NS_PER_MS)
            calibration->slept_ns = slept_ns;
    }
    return calibration->slept_ns;
}

static struct {
    uint64_t ticks;
    int64_t ns;
} at_load;

__attribute__((constructor)) static void note_load(void)
{
    at_load.ticks = clock_ticks();
    at_load.ns = os_monotonic_ns();
}

/* Only the reader can convert exactly, so this errs on the early side, by more than any clock
 * drifts. */
bool calibration_ticks_before(const struct opencl_calibration *calibration, uint64_t device_time,
                              uint64_t *ticks)
{
    const struct clock_sample sample = calibration->newest;
    uint64_t now_ticks = clock_ticks();
    int64_t now_ns = os_monotonic_ns();
    double sample_age_ns = (double)(now_ns - sample.when.earliest_ns);
    double age_ns = sample_age_ns + (double)(int64_t)(sample.ticks - device_time);
    age_ns += (age_ns > sample_age_ns ? age_ns : sample_age_ns) / 512;
    double age_ticks = age_ns * (double)(now_ticks - at_load.ticks) / (double)(now_ns - at_load.ns);
    if (!sample.ticks || !(age_ticks >= 0 && age_ticks < (double)now_ticks))
        return false;
    *ticks = now_ticks - (uint64_t)age_ticks;
    return true;
}
