/* A command whose event the engine holds until it has ended. */
#ifndef GPUZONE_GPU_OPENCL_COMMAND_H
#define GPUZONE_GPU_OPENCL_COMMAND_H

#include "gpu/opencl/driver.h"
#include "gpu/track.h"

enum command_role {
    COMMAND_WORK,     /* a zone, with the times at which it was queued and submitted */
    COMMAND_BEGIN,    /* a marker of ours, whose end time begins a zone */
    COMMAND_END,      /* or ends one */
    COMMAND_LATE_END, /* the same, but it may run long after the zone's last command */
    COMMAND_EVENT,    /* a zone for an event of the program's */
    /* The same if it has started, and its enqueue was not seen. No zone may start before its
     * submit, so the submit is written only once the event can tell when that was. */
    COMMAND_STARTED_EVENT,
};

struct opencl_command {
    cl_event event;
    union {
        uint64_t number; /* of its submit */
        struct {
            uint32_t name;
            uint32_t site;
        } started; /* of COMMAND_STARTED_EVENT, which has no submit yet */
    };
    uint64_t enqueued_ticks;        /* on entry to its enqueue; 0 if that was not seen */
    struct time_window call_window; /* around the driver's call; latest_ns is 0 if not measured */
    uint32_t tid;
    enum command_role role : 8;
    bool may_have_children; /* a kernel, in a program that has a queue on a device */
};

/* On the device's clock; 0 is unknown. */
struct command_times {
    uint64_t queued, submitted, start, end;
};

struct ended_command {
    struct opencl_command command; /* its event is NULL once that is released */
    struct command_times times;
    enum loss_cause cause;
};

typedef ARRAY(struct opencl_command) command_list;
typedef ARRAY(struct submit_id) submit_list;

#endif
