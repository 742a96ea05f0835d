/* Learns of each call to a command that this version of gpuzone does not know, in any API. */
#ifndef GPUZONE_GPU_UNKNOWN_COMMAND_H
#define GPUZONE_GPU_UNKNOWN_COMMAND_H

#include "os/common.h"

/* Runs before each call, and gets its first argument. Returns whether it counted a loss. */
typedef bool unknown_command_fn(void *handle, const char *name);

/* The function to give the program in place of `next`; it stays valid. The name is copied. If no
 * trampoline is left, returns `next` itself and counts one loss. */
os_function unknown_command_watch(const char *name, os_function next, unknown_command_fn *note);

#endif
