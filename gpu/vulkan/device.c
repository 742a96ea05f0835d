/* Creating and destroying devices. */
#include "gpu/vulkan/device.h"

#include "cpu/definitions.h"
#include "gpu/vulkan/calibration.h"
#include "gpu/vulkan/collector.h"
#include "gpu/vulkan/device_request.h"
#include "gpu/vulkan/doors.h"
#include "gpu/vulkan/frame_boundary.h"
#include "gpu/vulkan/hooks.h"
#include "gpu/vulkan/query_route.h"
#include "gpu/vulkan/queue.h"
#include "gpu/vulkan/recording.h"

#include <stdio.h>

static struct handle_node *_Atomic no_objects[16];
struct device unknown_device = {.objects = HANDLE_MAP_INIT(no_objects),
                                .signal_lock = OS_MUTEX_INIT,
                                .question_lock = OS_MUTEX_INIT};

bool command_pool_create(const struct family *family, VkCommandPool *pool)
{
    const struct device *device = family->device;
    const VkCommandPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
        .queueFamilyIndex = family->index,
    };
    if (device->next.CreateCommandPool(device->handle, &info, NULL, pool) != VK_SUCCESS)
        *pool = VK_NULL_HANDLE;
    return *pool != VK_NULL_HANDLE;
}

bool command_buffer_allocate(struct device *device, VkCommandPool pool, VkCommandBuffer *buffer)
{
    const VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = pool,
        .commandBufferCount = 1,
    };
    if (device->next.AllocateCommandBuffers(device->handle, &info, buffer) != VK_SUCCESS ||
        (device->set_loader_data && device->set_loader_data(device->handle, *buffer) != VK_SUCCESS))
        *buffer = NULL;
    return *buffer != NULL;
}

static void family_init(struct family *family, const VkQueueFamilyProperties *properties)
{
    family->flags = properties->queueFlags;
    family->valid_bits = properties->timestampValidBits;
    os_mutex_init(&family->lock);
    os_mutex_init(&family->host_read_lock);
}

static bool families_create(struct device *device, VkPhysicalDevice physical_device,
                            const VkDeviceCreateInfo *info)
{
    const struct instance_functions *next = &device->instance->next;
    uint32_t count = 0;
    next->GetPhysicalDeviceQueueFamilyProperties(physical_device, &count, NULL);
    VkQueueFamilyProperties *properties = calloc(count + 1, sizeof *properties);
    device->families = properties ? calloc(count + 1, sizeof *device->families) : NULL;
    if (device->families) {
        next->GetPhysicalDeviceQueueFamilyProperties(physical_device, &count, properties);
        device->family_count = count;
    }
    for (uint32_t i = 0; i < device->family_count; i++) {
        device->families[i] = (struct family){.device = device, .index = i};
        family_init(&device->families[i], &properties[i]);
    }
    free(properties);
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *queues = &info->pQueueCreateInfos[i];
        if (queues->queueFamilyIndex < device->family_count)
            device->families[queues->queueFamilyIndex].queue_count += queues->queueCount;
    }
    return device->families != NULL;
}

/* A second device of the same model gets counters of its own. */
static void heaps_name(struct device *device, const char *device_name)
{
    for (uint32_t i = 0; i < device->memory.memoryHeapCount; i++) {
        char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE + 64];
        if (device->number > 1)
            snprintf(name, sizeof name, "%s (%u) heap %u", device_name, device->number, i);
        else
            snprintf(name, sizeof name, "%s heap %u", device_name, i);
        device->heap_names[i] = name_id(name);
    }
}

static void device_set_up(struct device *device, const struct door *door,
                          VkPhysicalDevice physical_device, const struct device_request *request)
{
    device->objects = (struct handle_map)HANDLE_MAP_INIT(device->buckets[0]);
    os_mutex_init(&device->signal_lock);
    os_mutex_init(&device->question_lock);
    os_mutex_init(&device->stray_lock);
    device->marked.window = (uintptr_t)device;
    device->set_loader_data = door->set_loader_data;
    device->abilities = device_abilities_of(&request->info);
    device_functions_load(device, door->next_device_function, &request->info);
    /* An ability counts only with its functions. The others need none beyond Vulkan 1.0, but for
     * calibration, which looks for its own. */
    device->abilities.host_query_reset &= device->next.ResetQueryPool != NULL;
    device->abilities.timeline_semaphores &=
        device->next.GetSemaphoreCounterValue && device->next.WaitSemaphores;
    calibration_choose(device, physical_device);

    const struct track_description description = {
        .api = GPU_API_VULKAN,
        .device = name_id(request->properties.deviceName),
        .driver = name_id(request->driver),
        .period_ns = request->properties.limits.timestampPeriod,
    };
    bool has_all_queues = queues_create(device, &request->info, &description);
    for (uint32_t i = 0; i < device->family_count; i++) {
        family_choose_route(&device->families[i], request);
        if (!has_all_queues)
            device->families[i].refusal = LOSS_OUT_OF_MEMORY;
    }
    device->is_software = request->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    device->model = description.device;
    collector_add_device(device);
    device->instance->next.GetPhysicalDeviceMemoryProperties(physical_device, &device->memory);
    heaps_name(device, request->properties.deviceName);
}

static VkResult create_below(const struct door *door, const struct instance *instance,
                             VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    if (door->link_next)
        door->link_next(door, info->pNext);
    return instance->next.CreateDevice(physical_device, info, allocator, handle);
}

static void device_free(struct device *device)
{
    if (device)
        free(device->families);
    free(device);
}

/* Ends all that we keep and do for the device, which itself lives on. */
static void device_leave(struct device *device, bool is_idle)
{
    device->abandoned = !collector_remove_device(device, is_idle);
    queues_release_submissions(device);
    objects_destroy_all(device);
    free(device->queues.items);
    for (uint32_t i = 0; i < device->family_count; i++) {
        recording_pools_destroy(&device->families[i]);
        queries_destroy(&device->families[i]);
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

void devices_leave(const struct instance *instance)
{
    for (struct device *device; (device = collector_find_device(instance));) {
        device_leave(device, false);
        device_free(device);
    }
}

/* Takes over the device's memory, of which a failure leaves nothing. */
static VkResult device_publish(struct device *device, const VkAllocationCallbacks *allocator)
{
    const uint64_t key = dispatch_key(device->handle);
    /* One that was not traced may have gone with its instance, unseen. */
    struct device *stale = handle_map_remove(&dispatchables, DISPATCH_DEVICE, key);
    if (stale && !stale->instance)
        device_free(stale);
    if (handle_map_add(&dispatchables, DISPATCH_DEVICE, key, device))
        return VK_SUCCESS;
    device_destroy(device, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

/* The program gets the functions below us, and only its destruction is seen. */
static VkResult device_create_untraced(struct device *device, const struct door *door,
                                       VkPhysicalDevice physical_device,
                                       const VkDeviceCreateInfo *info,
                                       const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    const VkResult result =
        create_below(door, device->instance, physical_device, info, allocator, handle);
    if (result != VK_SUCCESS) {
        device_free(device);
        return result;
    }
    device->instance = NULL;
    device->handle = *handle;
    device->objects = (struct handle_map)HANDLE_MAP_INIT(device->buckets[0]);
    device->next.GetDeviceProcAddr = door->next_device_function;
    device->next.DestroyDevice =
        (PFN_vkDestroyDevice)door->next_device_function(*handle, "vkDestroyDevice");
    return device_publish(device, allocator);
}

VkResult gpuzone_private_vulkan_create_device(const struct door *door,
                                              VkPhysicalDevice physical_device,
                                              const VkDeviceCreateInfo *info,
                                              const VkAllocationCallbacks *allocator,
                                              VkDevice *handle)
{
    struct device *device = calloc(1, sizeof *device + sizeof device->buckets[0]);
    if (device)
        device->instance = instance_of(physical_device);
    if (!device || !families_create(device, physical_device, info)) {
        device_free(device);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }

    if (device->instance->is_traced_above)
        return device_create_untraced(device, door, physical_device, info, allocator, handle);

    struct driver_device_info known;
    device->emulates_frame_boundary =
        frame_boundary_hide(&known, device->instance, physical_device, info);
    info = &known.info;
    struct device_request request;
    device_request_make(&request, device->instance, physical_device, info);
    VkResult result =
        create_below(door, device->instance, physical_device, &request.info, allocator, handle);
    if (result != VK_SUCCESS && request.changed) {
        request.info = *info;
        result = create_below(door, device->instance, physical_device, info, allocator, handle);
    }
    if (result == VK_SUCCESS) {
        device->handle = *handle;
        device_set_up(device, door, physical_device, &request);
    }
    device_request_free(&request);
    driver_device_info_free(&known);
    if (result != VK_SUCCESS) {
        device_free(device);
        return result;
    }
    result = device_publish(device, allocator);
    if (result == VK_SUCCESS)
        calibration_probe(device);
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
