/* The engine's state for a device's objects, found by handle. */
#ifndef GPUZONE_GPU_VULKAN_DEVICE_OBJECTS_H
#define GPUZONE_GPU_VULKAN_DEVICE_OBJECTS_H

#include "gpu/vulkan/device/device.h"

enum object_type {
    OBJECT_QUEUE,
    OBJECT_COMMAND_POOL,
    OBJECT_COMMAND_BUFFER,
    OBJECT_RENDER_PASS,
    OBJECT_FRAMEBUFFER,
    OBJECT_IMAGE,
    OBJECT_IMAGE_VIEW,
    OBJECT_MADE_NAME, /* by a hash: see commands/made_names.h */
    OBJECT_SHADER_MODULE,
    OBJECT_SHADER,
    OBJECT_PIPELINE,
    OBJECT_DEFERRED_CREATION,
    OBJECT_STATISTICS_POOL,
    OBJECT_FENCE,
    OBJECT_SEMAPHORE,
    OBJECT_MEMORY,
    OBJECT_SWAPCHAIN,
};

/* The first member of each object's state. */
struct object {
    _Atomic uint32_t name;
    atomic_uint creations;                  /* a driver may give equal objects one handle */
    void (*release)(struct object *object); /* frees what the rest of the state holds; or NULL */
    bool is_reused;                         /* release() takes the memory too */
};

/* Handles are pointers or 64-bit integers, depending on their type and the machine. */
#if UINTPTR_MAX > UINT32_MAX
#define HANDLE_BITS(handle) ((uint64_t)(handle))
#else
#define HANDLE_BITS(handle) \
    (sizeof(handle) == 8 ? (uint64_t)(handle) : (uint64_t)(uintptr_t)(handle))
#endif

static inline void *object_find(const struct device *device, enum object_type type, uint64_t handle)
{
    return handle_map_find(&device->objects, type, handle);
}

/* Returns `size` bytes of state, zero unless the handle is known. NULL if out of memory, or if
 * the device is not traced. */
void *object_create(struct device *device, enum object_type type, uint64_t handle, size_t size);

/* As object_create(), with state that the caller made, or NULL if that failed. `fresh` is released
 * if the handle is known.
 */
void *object_adopt(struct device *device, enum object_type type, uint64_t handle,
                   struct object *fresh);

/* As object_create(), for objects whose creation is not hooked. */
void *object_find_or_create(struct device *device, enum object_type type, uint64_t handle,
                            size_t size);

/* Call before the driver destroys the object: after that, another thread may get the same handle.
 */
void object_destroy(struct device *device, enum object_type type, uint64_t handle);

void objects_destroy_all(struct device *device);

/* The id of the name that the program gave the object, or 0. */
uint32_t object_name(const struct device *device, enum object_type type, uint64_t handle);

#endif
