/* Finding functions in shared libraries. */
#ifndef GPUZONE_OS_LIBRARIES_H
#define GPUZONE_OS_LIBRARIES_H

#include "os/common.h"

/* Loads the library for good if need be. NULL if it, or the function, is missing. */
os_function os_library_function(const char *library, const char *name);

/* As os_library_function(), but only from a library that the program has loaded. */
os_function os_loaded_function(const char *library, const char *name);

/* Whether the executable calls a library's function of that name. */
bool os_program_imports(const char *function);

#endif
