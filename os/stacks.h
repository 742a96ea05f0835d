/* Where the calling thread is: its core, its call stack, and the modules on that stack. */
#ifndef GPUZONE_OS_STACKS_H
#define GPUZONE_OS_STACKS_H

#include "os/common.h"

/* The core, or -1. */
int os_core(void);

/* Fills in the return addresses, innermost first, and returns how many. This,
 * os_has_interrupted_library() and os_module_find() take no lock and do not allocate. */
size_t os_call_stack(void **addresses, size_t capacity);

/* Whether the caller is in a signal handler, which interrupted a library that may hold a lock. */
bool os_has_interrupted_library(void);

struct os_module {
    uintptr_t start;
    uintptr_t size;
    uintptr_t bias;   /* what the loader added to the file's addresses */
    const char *name; /* as the loader has it */
    const uint8_t *build_id;
    size_t build_id_size;
    const void *exports; /* for os_exported_arrays(), or NULL */
};

/* Finds the module of an address from the caller's own stack, which therefore stays loaded. */
bool os_module_find(const void *address, struct os_module *module);

/* The module's path. It is absolute if the loader has it so, or if `may_ask_kernel`. */
void os_module_path(const struct os_module *module, bool may_ask_kernel, char path[OS_PATH_SIZE]);

#endif
