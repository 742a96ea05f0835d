/* Call stacks as raw addresses, and the modules that the command needs to name them. */
#ifndef GPUZONE_CPU_API_STACKS_H
#define GPUZONE_CPU_API_STACKS_H

#include "format/records.h"

#include <stddef.h>
#include <stdint.h>

#define OWN_FRAMES_MAX 8u

struct call_stack {
    size_t first; /* those before it are the recorder's own */
    size_t count;
    void *addresses[OWN_FRAMES_MAX + STACK_MAX_DEPTH];
};

/* Takes the stack from the return address `caller` outwards. With the thread's stream entered. */
void call_stack_take(struct call_stack *stack, uint64_t depth, const void *caller);

#endif
