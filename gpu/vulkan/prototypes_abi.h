/* Between the stand-in prototypes that are linked into a program and the library. Programs carry
 * their side for good, so this never changes. A build without Vulkan's headers has it too. */
#ifndef GPUZONE_GPU_VULKAN_PROTOTYPES_ABI_H
#define GPUZONE_GPU_VULKAN_PROTOTYPES_ABI_H

#include <gpuzone/gpuzone.h>

struct prototype_site {
    const char *name;
    void *_Atomic cache[2]; /* the library's; starts as zero */
};

typedef void (*prototype_target)(void);

/* What to call for that function, given its dispatchable argument, or NULL if it has none. */
GPUZONE_EXPORT_ prototype_target gpuzone_vulkan_route_v1(struct prototype_site *site,
                                                         const void *handle);

#endif
