/* What one context keeps by name, and makes at the first mention. Only its own thread. */
#ifndef GPUZONE_GPU_OPENGL_CONTAINERS_H
#define GPUZONE_GPU_OPENGL_CONTAINERS_H

#include "cpu/losses.h"
#include "gpu/handle_map.h"

#include <stdlib.h>

struct containers {
    struct handle_map map; /* all of the type 0 */
    struct handle_node *_Atomic buckets[256];
};

static inline void containers_init(struct containers *containers)
{
    containers->map = (struct handle_map)HANDLE_MAP_INIT(containers->buckets);
}

/* A new one is zeros. NULL for the name 0, or if out of memory, which is counted as a loss. */
static inline void *container_get(struct containers *containers, uint64_t name, size_t size)
{
    void *value = handle_map_find(&containers->map, 0, name);
    if (value || !name)
        return value;
    value = calloc(1, size);
    if (value && handle_map_add(&containers->map, 0, name, value))
        return value;
    loss_count(LOSS_OUT_OF_MEMORY, 1);
    free(value);
    return NULL;
}

#endif
