/* What a layer asks about the libraries of its process. The layers are libraries of their own, and
 * each is built with these functions. */
#ifndef GPUZONE_OS_LAYER_H
#define GPUZONE_OS_LAYER_H

#include <stdbool.h>

/* Keeps the library around that address loaded for good. */
void os_library_keep_loaded(const void *address);

/* Whether the library or executable around `one` was loaded before that around `other`. */
bool os_library_precedes(const void *one, const void *other);

/* For a variable that holds a list, which a loader has split in place. If its value ends in `item`
 * and more is known to follow, joins them again, so that children inherit the whole. */
void os_variable_rejoin(const char *name, const char *item);

#endif
