/* Functions that stand in for a command whose parameters we do not know. Each asks
 * trampoline_enter() where to go, and jumps there with the arguments as it found them. */
#ifndef GPUZONE_GPU_TRAMPOLINES_H
#define GPUZONE_GPU_TRAMPOLINES_H

#include "os/os.h"

#define TRAMPOLINE_COUNT 512

/* NULL past the last one, and on a machine for which there are none. */
os_function trampoline_get(uint32_t index);

/* The user of the trampolines defines this. `handle` is the command's first argument. */
os_function trampoline_enter(void *handle, uint32_t index);

#endif
