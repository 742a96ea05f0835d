/* Describing a device's queue families, and choosing how each handles queries. */
#include "gpu/vulkan/queries/family.h"

/* Newer than some of the headers that we build with. */
#define DRIVER_NVK 24

#define FLAGS_THAT_COPY (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)
#define FLAGS_THAT_RESET \
    (FLAGS_THAT_COPY | QUEUE_VIDEO_DECODE | QUEUE_VIDEO_ENCODE | QUEUE_OPTICAL_FLOW)

bool families_create(struct device *device, VkPhysicalDevice physical_device,
                     const VkDeviceCreateInfo *info)
{
    const struct instance_functions *next = &device->instance->next;
    uint32_t count = 0;
    next->GetPhysicalDeviceQueueFamilyProperties(physical_device, &count, NULL);
    VkQueueFamilyProperties *properties = calloc(count + 1, sizeof *properties);
    device->families = properties ? calloc(count + 1, sizeof *device->families) : NULL;
    if (!device->families) {
        free(properties);
        return false;
    }
    next->GetPhysicalDeviceQueueFamilyProperties(physical_device, &count, properties);
    device->family_count = count;
    for (uint32_t i = 0; i < count; i++) {
        struct family *family = &device->families[i];
        *family = (struct family){.device = device,
                                  .index = i,
                                  .flags = properties[i].queueFlags,
                                  .valid_bits = properties[i].timestampValidBits,
                                  .queries = {.device = device, .family = i}};
        os_mutex_init(&family->queries.lock);
        os_mutex_init(&family->pool_lock);
        os_mutex_init(&family->host_read_lock);
    }
    free(properties);
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *queues = &info->pQueueCreateInfos[i];
        if (queues->queueFamilyIndex < device->family_count)
            device->families[queues->queueFamilyIndex].queue_count += queues->queueCount;
    }
    return true;
}

/* lavapipe's vkGetQueryPoolResults waits for the whole device, whatever its flags. */
static bool reads_block(const VkPhysicalDeviceProperties *properties)
{
    return properties->vendorID == VK_VENDOR_ID_MESA &&
           properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

/* At submit detail a batch needs two stamps: in two command buffers of ours, or among two in every
 * primary. NVK invalidates its caches for each command buffer, and stalls for no stamp. RADV drains
 * the GPU after each command buffer that has one, and Turnip at each. */
static bool stamps_cost_less_than_helpers(VkDriverId driver)
{
    return (int)driver == DRIVER_NVK;
}

static enum loss_cause family_refusal(const struct family *family)
{
    if (family->device->abilities.several_devices)
        return LOSS_DEVICE_GROUP;
    if (!family->valid_bits || !(family->flags & (FLAGS_THAT_RESET | VK_QUEUE_TRANSFER_BIT)))
        return LOSS_NO_TIMESTAMPS;
    return family->policy.resets_on_host || family->flags & FLAGS_THAT_RESET ? LOSS_NONE
                                                                             : LOSS_NO_HOST_RESET;
}

void family_choose_policy(struct family *family, const struct device_request *request)
{
    const bool can_copy = family->flags & FLAGS_THAT_COPY;
    const bool copies = can_copy && reads_block(&request->properties);
    family->policy = (struct query_policy){
        .resets_on_host = family->device->abilities.host_query_reset && !copies,
        .copies_results = copies,
        /* A performance query may have to be a command buffer's first and last command. */
        .edges_are_free = !family->device->abilities.performance_queries,
        .prefers_edge_stamps = stamps_cost_less_than_helpers(request->driver_id),
        /* Only on one queue, with copies between them, do a buffer's executions take turns. */
        .allows_simultaneous = can_copy && family->queue_count == 1,
    };
    family->refusal = family_refusal(family);
}
