/* The data that a loaded library or program exports. */
#ifndef GPUZONE_OS_EXPORTS_H
#define GPUZONE_OS_EXPORTS_H

#include "os/common.h"

struct os_array {
    const char *name; /* as the linker has it */
    const void *bytes;
    size_t size;
};

/* Visits the data, of a size from `least` to `most`, that the module at `address` exports. That
 * module must stay loaded. Unlike dladdr(), this does not wait for a thread that is loading a
 * library. It takes a step for each symbol, so it leaves out a module that has very many. */
void os_exported_arrays(const void *address, size_t least, size_t most,
                        void (*visit)(void *context, struct os_array array), void *context);

#endif
