/* What unwinding needs when a thread's registers are unknown, but for its stack pointer and program
 * counter: that is all that the kernel tells of a sleeping thread. */
#ifndef GPUZONE_OS_LINUX_COMMAND_SAMPLER_FRAME_POINTER_H
#define GPUZONE_OS_LINUX_COMMAND_SAMPLER_FRAME_POINTER_H

#include "os/linux/command/sampler/images.h"

struct stack_call {
    const struct code_mapping *mapping;
    uint64_t address; /* in the process; within the instruction that was running, or that called */
};

/* Whether the unwind table says that the function has no caller. */
bool call_is_outermost(struct stack_call call);

/* A copy of a stack, from the stack pointer of a call on. */
struct stack_copy {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

/* The frame pointer of a function that needs one to be unwound. 0 if it needs none, or if that is
 * not to be found. */
uint64_t frame_pointer_find(struct stack_call call, struct stack_copy stack,
                            const code_mappings *mappings);

#endif
