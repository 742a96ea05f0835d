/* Creating and destroying devices, with the state that each layer of the engine keeps for them. */
#include "gpu/vulkan/calls/frames.h"
#include "gpu/vulkan/calls/memory.h"
#include "gpu/vulkan/exports.h"
#include "gpu/vulkan/submissions/calibration.h"
#include "gpu/vulkan/submissions/collector.h"
#include "gpu/vulkan/submissions/completion.h"
#include "gpu/vulkan/submissions/own_submits.h"

#include "cpu/shared_events.h"

static void device_set_up(struct device *device, const struct next_layer *below,
                          VkPhysicalDevice physical_device, const struct device_request *request)
{
    os_mutex_init(&device->signal_lock);
    device->set_loader_data = below->set_loader_data;
    device->abilities = device_abilities_of(&request->info);
    device_load_functions(device, below->device_function, &request->info);
    /* An ability counts only with its functions. The others need none beyond Vulkan 1.0, but for
     * calibration, which looks for its own. */
    device->abilities.host_query_reset &= device->next.ResetQueryPool != NULL;
    device->abilities.timeline_semaphores &=
        device->next.GetSemaphoreCounterValue && device->next.WaitSemaphores;
    device->abilities.creation_feedback |= request->api_version >= VK_API_VERSION_1_3;
    const struct present_policy policy = device->present_policy = request->present_policy;
    device->abilities.present_id2 &= policy.may_time;
    device->abilities.present_wait &= policy.may_wait && device->next.WaitForPresentKHR;
    device->abilities.present_wait2 &= policy.may_wait && device->next.WaitForPresent2KHR;
    device->abilities.present_timing &= policy.may_time &&
                                        device->next.GetPastPresentationTimingEXT &&
                                        device->next.SetSwapchainPresentTimingQueueSizeEXT &&
                                        device->next.GetSwapchainTimingPropertiesEXT &&
                                        device->next.GetSwapchainTimeDomainPropertiesEXT;
    device->physical_device = physical_device;
    calibration_choose(device, physical_device);

    const struct track_description description = {
        .api = GPU_API_VULKAN,
        .device = name_id(request->properties.deviceName),
        .driver = name_id(request->driver),
        .period_ns = request->properties.limits.timestampPeriod,
        .pci = request->pci[0] ? name_id(request->pci) : 0,
    };
    bool has_all_queues = queues_create(device, &request->info, &description);
    for (uint32_t i = 0; i < device->family_count; i++) {
        family_choose_policy(&device->families[i], request);
        if (!has_all_queues)
            device->families[i].refusal = LOSS_OUT_OF_MEMORY;
    }
    device->is_software = request->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    device->model = description.device;
    collector_add_device(device);
    device->instance->next.GetPhysicalDeviceMemoryProperties(physical_device, &device->memory);
    heaps_create(device, request->properties.deviceName);
    heaps_watch_budgets(device, physical_device, request->get_budget);
}

static VkResult create_below(struct device *device, const struct next_layer *below,
                             VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    if (below->link_next)
        below->link_next(below, info->pNext);
    const VkResult result =
        device->instance->next.CreateDevice(physical_device, info, allocator, handle);
    device->handle = result == VK_SUCCESS ? *handle : NULL;
    return result;
}

static void device_free(struct device *device)
{
    free(device->families);
    free(device->collector);
    free(device->host_signals);
    free(device->marked);
    free(device->heaps);
    free(device);
}

/* Ends all that we keep and do for the device, which itself lives on. */
static void device_leave(struct device *device, bool is_idle)
{
    device->abandoned = !collector_remove_device(device, is_idle);
    for (size_t i = 0; i < device->queues.count; i++)
        submissions_destroy(device->queues.items[i]);
    objects_destroy_all(device);
    free(device->queues.items);
    for (uint32_t i = 0; i < device->family_count; i++) {
        recording_pools_destroy(&device->families[i]);
        query_allocator_destroy(&device->families[i].queries);
    }
    presenter_destroyed(device);
    handle_map_remove(&dispatchables, DISPATCH_DEVICE, dispatch_key(device->handle));
}

static void device_destroy(struct device *device, const VkAllocationCallbacks *allocator)
{
    if (device->instance)
        device_leave(device, true);
    else
        handle_map_remove(&dispatchables, DISPATCH_DEVICE, dispatch_key(device->handle));
    device->next.DestroyDevice(device->handle, allocator);
    device_free(device);
}

/* Lets the hooks find the device. If that fails, destroys it. */
static VkResult device_publish(struct device *device, const VkAllocationCallbacks *allocator)
{
    const uint64_t key = dispatch_key(device->handle);
    /* A device that was not traced may have gone with its instance, unseen. */
    struct device *stale = handle_map_remove(&dispatchables, DISPATCH_DEVICE, key);
    if (stale && !stale->instance)
        device_free(stale);
    if (handle_map_add(&dispatchables, DISPATCH_DEVICE, key, device))
        return VK_SUCCESS;
    device_destroy(device, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

/* The program gets the next layer's functions, and we see only the device's destruction. */
static void device_set_up_untraced(struct device *device, const struct next_layer *below)
{
    device->instance = NULL;
    device->next.GetDeviceProcAddr = below->device_function;
    device->next.DestroyDevice =
        (PFN_vkDestroyDevice)below->device_function(device->handle, "vkDestroyDevice");
}

/* If the driver refuses what we add to the request, the program's own is tried. */
static VkResult create_traced(struct device *device, const struct next_layer *below,
                              VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    VkDeviceCreateInfo known = *info;
    struct chain_copy *copies = NULL;
    device->emulates_frame_boundary =
        frame_boundary_hide(&known, device->instance, physical_device, &copies);
    struct device_request request;
    device_request_make(&request, device->instance, physical_device, &known);
    VkResult result =
        create_below(device, below, physical_device, &request.info, allocator, handle);
    if (result != VK_SUCCESS && request.changed) {
        request.info = known;
        result = create_below(device, below, physical_device, &request.info, allocator, handle);
    }
    if (result == VK_SUCCESS)
        device_set_up(device, below, physical_device, &request);
    chain_copies_free(&request.copies);
    chain_copies_free(&copies);
    return result;
}

VkResult gpuzone_private_vulkan_create_device(const struct next_layer *below,
                                              VkPhysicalDevice physical_device,
                                              const VkDeviceCreateInfo *info,
                                              const VkAllocationCallbacks *allocator,
                                              VkDevice *handle)
{
    struct device *device = calloc(1, sizeof *device + sizeof device->buckets[0]);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    device->instance = instance_of(physical_device);
    device->objects = (struct handle_map)HANDLE_MAP_INIT(device->buckets[0]);
    const bool is_traced = !device->instance->is_traced_above;
    VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
    if (!is_traced)
        result = create_below(device, below, physical_device, info, allocator, handle);
    else if (families_create(device, physical_device, info) && collector_create(device) &&
             completion_create(device) && frames_create(device))
        result = create_traced(device, below, physical_device, info, allocator, handle);
    if (result != VK_SUCCESS) {
        device_free(device);
        return result;
    }
    if (!is_traced)
        device_set_up_untraced(device, below);
    result = device_publish(device, allocator);
    if (result == VK_SUCCESS && is_traced)
        queues_probe(device);
    return result;
}

void hook_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct device *device = device_of(handle);
    if (device != &unknown_device)
        device_destroy(device, allocator);
    else
        device->next.DestroyDevice(handle, allocator);
}

void hook_DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct instance *instance =
        handle_map_remove(&dispatchables, DISPATCH_INSTANCE, dispatch_key(handle));
    /* The loader is about to free the tables of the devices that are left, and may unload their
     * driver. */
    for (struct device *device; (device = collector_find_device(instance));) {
        device_leave(device, false);
        device_free(device);
    }
    instance->next.DestroyInstance(handle, allocator);
    free(instance);
}
