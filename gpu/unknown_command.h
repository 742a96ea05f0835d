/* Learning of each call to a command that is newer than we are, in any API. */
#ifndef GPUZONE_GPU_UNKNOWN_COMMAND_H
#define GPUZONE_GPU_UNKNOWN_COMMAND_H

#include "os/os.h"

/* Runs before each call, and gets its first argument. Returns whether it counted a loss. */
typedef bool unknown_command_fn(void *handle, const char *name);

/* What to give the program in place of `next`, for good. The name is copied. If there is nothing
 * to be had, that is `next` itself, and one loss. */
os_function unknown_command_watch(const char *name, os_function next, unknown_command_fn *note);

#endif
