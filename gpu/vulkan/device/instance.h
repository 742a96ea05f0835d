/* A Vulkan instance that the engine knows. */
#ifndef GPUZONE_GPU_VULKAN_DEVICE_INSTANCE_H
#define GPUZONE_GPU_VULKAN_DEVICE_INSTANCE_H

#include "gpu/handle_map.h"
#include "gpu/vulkan/device/chain.h"
#include "gpu/vulkan/device/functions.h"

struct wayland_socket {
    _Alignas(8) int descriptor;
    uint32_t inode; /* 0: unknown */
};

struct instance {
    VkInstance handle;
    bool through_layer;
    bool is_traced_above; /* by a static copy of the library */
    uint32_t api_version;
    bool has_properties2_extension;
    bool has_surface_capabilities2;
    bool has_headless_surface;
    bool offers_frame_boundary;
    bool runs_opengl; /* it belongs to a driver that runs OpenGL on Vulkan */
    _Atomic struct wayland_socket wayland_socket; /* of its newest Wayland surface */
    PFN_vkGetInstanceProcAddr next_function;
    struct instance_functions next;
};

enum { DISPATCH_INSTANCE, DISPATCH_DEVICE };

/* Instances and devices, by the loader's table, which an object shares with its children. */
extern struct handle_map dispatchables;

static inline uint64_t dispatch_key(const void *handle)
{
    return (uintptr_t) * (void *const *)handle;
}

/* Takes an instance or a physical device. NULL if that is unknown. */
static inline struct instance *instance_of(const void *handle)
{
    return handle ? handle_map_find(&dispatchables, DISPATCH_INSTANCE, dispatch_key(handle)) : NULL;
}

bool extensions_contain(const VkExtensionProperties *list, uint32_t count, const char *name);

/* The extensions that the driver has, for the caller to free. None if they cannot be listed. */
VkExtensionProperties *driver_extensions_list(const struct instance *instance,
                                              VkPhysicalDevice physical_device, uint32_t *count);

#endif
