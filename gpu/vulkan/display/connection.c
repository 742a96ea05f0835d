/* A connection is known by its socket, since its memory may not be read once it is closed. */
#include "gpu/vulkan/display/connection.h"

#include "os/files.h"
#include "os/libraries.h"

bool connection_is_closed(struct wayland_socket socket)
{
    return socket.inode && (uint32_t)os_descriptor_inode(socket.descriptor) != socket.inode;
}

VkResult hook_CreateWaylandSurfaceKHR(VkInstance handle, const struct wayland_surface_info *info,
                                      const VkAllocationCallbacks *allocator, VkSurfaceKHR *surface)
{
    struct instance *instance = instance_of(handle);
    int (*descriptor_of)(void *display) =
        (int (*)(void *))os_loaded_function("libwayland-client.so.0", "wl_display_get_fd");
    if (descriptor_of) {
        const int descriptor = descriptor_of(info->display);
        instance->wayland_socket =
            (struct wayland_socket){descriptor, (uint32_t)os_descriptor_inode(descriptor)};
    }
    return ((__typeof__(&hook_CreateWaylandSurfaceKHR))instance->next_function(
        handle, "vkCreateWaylandSurfaceKHR"))(handle, info, allocator, surface);
}
