/* Samples of a queue's clock. They come from clGetDeviceAndHostTimer() if that runs on the events'
 * clock. Otherwise a command's queued time, which lies within its enqueue call, is a sample. If no
 * enqueue is seen, a probe gives one: a marker on a queue of our own. One thread at a time. */
#ifndef GPUZONE_GPU_OPENCL_CALIBRATION_H
#define GPUZONE_GPU_OPENCL_CALIBRATION_H

#include "cpu/clock.h"
#include "gpu/opencl/command.h"

/* Whether clGetDeviceAndHostTimer() is known to run on the clock of the events. */
enum timer_state { TIMER_NONE, TIMER_UNPROVEN, TIMER_TRUSTED };

struct opencl_calibration {
    struct queue_track *track;
    os_mutex *track_lock;
    cl_device_id device;
    bool holds_device;
    enum timer_state timer;
    struct clock_sample newest; /* ticks of 0: there is none yet */
    bool is_written;            /* `newest` is in the trace */
    bool has_worked;            /* since the timer was read */
    bool is_probe_owed;
    bool trusts_queued; /* queued times have been seen to be on the clock of a timer or a start */
    int64_t slept_ns;
    struct clock_schedule schedule;
    uint64_t due_ticks; /* by that schedule */
    cl_command_queue probe_queue;
};

/* The longest that a span of host time can be on a device's clock. */
static inline int64_t with_drift(int64_t span_ns)
{
    return span_ns + span_ns / 512 + NS_PER_MS;
}

void calibration_open(struct opencl_calibration *calibration, cl_device_id device,
                      struct queue_track *track, os_mutex *track_lock);
void calibration_close(struct opencl_calibration *calibration);

/* Whether commands whose enqueue was not seen can do with the samples that there are. Probing takes
 * time, which is not the program's to spend. */
bool calibration_is_fresh(const struct opencl_calibration *calibration);

/* Learns from a command that was seen complete just now, at `seen_ticks`. Without `may_probe`, one
 * whose enqueue was not seen needs the calibration to be fresh.
 * Some drivers take the queued and submitted times from a clock that nothing else uses. Those
 * become 0, which costs the zone two arguments and leaves its start and end alone. */
void calibration_note(struct opencl_calibration *calibration, const struct opencl_command *command,
                      struct command_times *times, uint64_t seen_ticks, bool may_probe);

/* Takes the probe that is owed, or that an ended command whose enqueue was `unseen` (or NULL) will
 * need, if one is due. That can take milliseconds, so it lets go of `lock`, which guards the
 * calibration. The caller keeps it from being closed meanwhile. */
void calibration_probe_unlocked(struct opencl_calibration *calibration, cl_event unseen,
                                os_mutex *lock);

/* How far CLOCK_BOOTTIME is ahead of CLOCK_MONOTONIC; 0 if the machine has not been suspended. */
int64_t calibration_slept_ns(struct opencl_calibration *calibration);

/* Writes the best sample since the last call, and may probe. A last call reads the timer even if it
 * is not due. */
void calibration_write(struct opencl_calibration *calibration, bool is_last);

/* The host's ticks shortly before the device's clock showed a time. False if there is no sample. */
bool calibration_ticks_before(const struct opencl_calibration *calibration, uint64_t device_time,
                              uint64_t *ticks);

#endif
