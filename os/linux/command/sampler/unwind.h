/* Finds a thread's calls from its registers and a copy of its stack. Needs no frame pointers. */
#ifndef GPUZONE_OS_LINUX_COMMAND_SAMPLER_UNWIND_H
#define GPUZONE_OS_LINUX_COMMAND_SAMPLER_UNWIND_H

#include "os/command/system_events.h"
#include "os/linux/command/sampler/images.h"
#include "os/linux/command/sampler/probes.h"

struct stack_call {
    const struct code_mapping *mapping;
    uint64_t address; /* in the process; within the instruction that was running, or that called */
};

struct stack_calls {
    size_t count;
    bool is_whole; /* the last is where the thread began */
    struct stack_call items[OS_STACK_MAX_DEPTH];
};

/* `failure` is set to NULL, or to why it will find only the innermost call. */
struct unwinder *unwinder_open(struct images *images, const char **failure);

/* After images_close(). */
void unwinder_close(struct unwinder *unwinder);

/* The innermost comes first. */
void unwinder_unwind(struct unwinder *unwinder, const struct code_mappings *mappings,
                     const struct user_state *state, size_t stack_size, struct stack_calls *calls);

#endif
