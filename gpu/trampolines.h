/* Functions that stand in for a command whose parameters we do not know. Each asks
 * a handler where to go, and jumps there with the arguments as it found them. */
#ifndef GPUZONE_GPU_TRAMPOLINES_H
#define GPUZONE_GPU_TRAMPOLINES_H

#include "os/common.h"

#define TRAMPOLINE_COUNT 512

/* Returns where a call goes on. `handle` is the command's first argument. */
typedef os_function trampoline_handler(void *handle, uint32_t index);

/* All trampolines share the handler that was last given. NULL past the last one, and on a machine
 * for which there are none. */
os_function trampoline_get(uint32_t index, trampoline_handler *handler);

#endif
