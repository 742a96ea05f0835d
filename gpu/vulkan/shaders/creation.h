/* One call that creates pipelines, from its arguments to what is kept of each pipeline. */
#ifndef GPUZONE_GPU_VULKAN_SHADERS_CREATION_H
#define GPUZONE_GPU_VULKAN_SHADERS_CREATION_H

#include "gpu/vulkan/device/objects.h"
#include "gpu/vulkan/shaders/create_info.h"

/* Its first member is a struct object, whose release() frees what it holds. */
struct creation;

/* Returns the call to make in the program's stead, which asks for creation feedback. `*begun`
 * is NULL if the device is not traced or memory is out, which the functions below accept. */
struct create_call creation_begin(struct creation **begun, struct device *device,
                                  const struct create_call *call);

/* These two read the program's create infos, so call them before the hook returns. The first finds
 * each pipeline's shader, given the call's result. The second serves settings.shaders, and takes as
 * long as a compilation. */
void creation_identify(struct creation *creation, VkResult result);
void creation_capture(struct creation *creation);

/* These two read the call's results, so call them once it is complete. The first tells the trace
 * how long each pipeline took, and describes the innermost CPU zone if `is_in_zone`. The second
 * lets the pipelines be found by their handles. */
void creation_account(const struct creation *creation, bool is_in_zone);
void creation_publish(struct creation *creation);

void creation_free(struct creation *creation);

#endif
