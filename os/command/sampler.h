/* Watches a program and all that it starts from outside, through the kernel, once in the command's
 * life. What the system does not allow is left out, and added to `refusals` as "WHAT: WHY". Times
 * are of os_monotonic_ns(). */
#ifndef GPUZONE_OS_COMMAND_SAMPLER_H
#define GPUZONE_OS_COMMAND_SAMPLER_H

#include "base/text.h"

#define OS_STACK_MAX_DEPTH 256u

/* Which thread was on which core, and when. */
struct os_moment {
    uint64_t ns;
    int32_t core; /* -1: none */
    uint32_t pid, tid;
};

/* The first three are from name_id(), or 0. */
struct os_stack_frame {
    uint32_t function, module, file;
    uint32_t line;
};

struct os_sample {
    const char *kind; /* as in "cpu", "blocked" or "cache misses" */
    const char *unit; /* of the weight; NULL for a count */
    uint64_t weight;
    uint64_t address; /* of a counter's sample, which has one frame; else 0 */
    size_t frame_count;
    struct os_stack_frame frames[OS_STACK_MAX_DEPTH]; /* innermost first */
};

enum os_switch {
    OS_SWITCH_IN,
    OS_SWITCH_PREEMPTED,
    OS_SWITCH_SLEEPING,
    OS_SWITCH_EXITED,
    OS_SWITCH_UNOBSERVED, /* no switch: sampling was paused or has ended */
};

/* A core's busy share, or a power domain's watts, since the last such reading. */
struct os_meter_reading {
    uint64_t ns;
    long core;          /* -1: all together */
    const char *domain; /* NULL for a core */
    double value;
};

enum os_sampler_loss { OS_LOST_SAMPLES, OS_LOST_OTHER_EVENTS, OS_SAMPLING_THROTTLED };

/* Its functions are called one at a time, from any thread. A blocked sample comes at its end. */
struct os_system_visitor {
    uint32_t (*name_id)(const char *text);                        /* 0 for NULL */
    void (*task_name)(uint32_t pid, uint32_t tid, uint32_t name); /* tid 0: the process */
    void (*core)(uint32_t core, uint64_t package, uint64_t die, uint64_t physical_core);
    void (*sample)(struct os_moment at, const struct os_sample *sample);
    void (*context_switch)(struct os_moment at, enum os_switch kind);
    void (*wakeup)(struct os_moment waker, uint32_t pid, uint32_t tid); /* its ids may be 0 */
    void (*reading)(const struct os_meter_reading *reading);
    void (*loss)(enum os_sampler_loss loss, uint64_t count);

    /* Everything before then has come. Called many times a second, and alone during a pause. */
    void (*progress)(uint64_t ns, bool is_paused);
    /* This one may be called during any other. */
    bool (*should_pause)(void);
};

/* Whether call stacks are to be had. */
bool os_sampler_try(unsigned hz, struct text_list *refusals);

/* Call before the program is started, on the thread that will start it. Returns the time from
 * which the first meter readings count. */
uint64_t os_sampler_open(unsigned hz, struct text_list *refusals);

/* Begins to call the visitor. Returns NULL, or why call stacks will have one frame only. */
const char *os_sampler_start(const struct os_system_visitor *visitor);

/* For `progress`, with its time: delivers the waits that are still going on, up to then. */
void os_sampler_deliver_waits(uint64_t ns);

/* Delivers the rest, if it was started. Returns the time at which sampling ended. */
uint64_t os_sampler_close(struct text_list *refusals);

#endif
