/* Vulkan's set-up, with every device function taken past the loader. */
#include "bench/vulkan/gpu.h"

#include "bench/measure.h"

#include <malloc.h>
#include <string.h>

#define INSTANCE_FUNCTION(gpu, name) ((PFN_##name)(gpu)->get_function((gpu)->instance, #name))

void expect_success(VkResult result, const char *call)
{
    if (result != VK_SUCCESS)
        bench_fail("%s gave %d", call, result);
}

static void physical_device_choose(struct gpu *gpu)
{
    enum { MOST_FAMILIES = 32 };
    uint32_t count = 1;
    if (INSTANCE_FUNCTION(gpu, vkEnumeratePhysicalDevices)(gpu->instance, &count,
                                                           &gpu->physical_device) < 0 ||
        count == 0)
        bench_fail("there is no Vulkan device");
    VkPhysicalDeviceProperties properties;
    INSTANCE_FUNCTION(gpu, vkGetPhysicalDeviceProperties)(gpu->physical_device, &properties);
    memcpy(gpu->name, properties.deviceName, sizeof gpu->name);

    VkQueueFamilyProperties families[MOST_FAMILIES];
    count = MOST_FAMILIES;
    INSTANCE_FUNCTION(gpu, vkGetPhysicalDeviceQueueFamilyProperties)
    (gpu->physical_device, &count, families);
    while (gpu->family < count && !(families[gpu->family].queueFlags & VK_QUEUE_GRAPHICS_BIT))
        gpu->family++;
    if (gpu->family == count)
        bench_fail("%s has no graphics queue", gpu->name);
}

void heap_keep(void)
{
    mallopt(M_TRIM_THRESHOLD, 1 << 28);
}

void gpu_open(struct gpu *gpu, PFN_vkGetInstanceProcAddr get_function, const char *layer,
              bool dynamic_rendering)
{
    *gpu = (struct gpu){.get_function = get_function};
    const char *const extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application,
                                           .enabledLayerCount = layer != NULL,
                                           .ppEnabledLayerNames = &layer,
                                           .enabledExtensionCount = 1,
                                           .ppEnabledExtensionNames = &extension};
    MUST(INSTANCE_FUNCTION(gpu, vkCreateInstance)(&instance, NULL, &gpu->instance));
    physical_device_choose(gpu);

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = gpu->family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
    const VkPhysicalDeviceDynamicRenderingFeatures feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES,
        .dynamicRendering = VK_TRUE};
    const VkPhysicalDeviceTimelineSemaphoreFeatures timelines = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES,
        .pNext = dynamic_rendering ? (void *)&feature : NULL,
        .timelineSemaphore = VK_TRUE};
    const VkPhysicalDeviceHostQueryResetFeatures resets = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
        .pNext = (void *)&timelines,
        .hostQueryReset = VK_TRUE};
    const VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                       .pNext = &resets,
                                       .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = &queue};
    MUST(INSTANCE_FUNCTION(gpu, vkCreateDevice)(gpu->physical_device, &device, NULL, &gpu->device));
    const PFN_vkGetDeviceProcAddr get = INSTANCE_FUNCTION(gpu, vkGetDeviceProcAddr);
#define GPU_FUNCTION_LOAD(name) gpu->name = (PFN_vk##name)get(gpu->device, "vk" #name);
    GPU_FUNCTIONS(GPU_FUNCTION_LOAD)
    gpu->GetDeviceQueue(gpu->device, gpu->family, 0, &gpu->queue);
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    MUST(gpu->CreateFence(gpu->device, &fence, NULL, &gpu->fence));
}

void gpu_close(struct gpu *gpu)
{
    gpu->DestroyFence(gpu->device, gpu->fence, NULL);
    gpu->DestroyDevice(gpu->device, NULL);
    INSTANCE_FUNCTION(gpu, vkDestroyInstance)(gpu->instance, NULL);
}

VkQueryPool timestamps_create(const struct gpu *gpu, uint32_t count)
{
    const VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = count};
    VkQueryPool pool;
    MUST(gpu->CreateQueryPool(gpu->device, &info, NULL, &pool));
    return pool;
}

struct commands commands_create(const struct gpu *gpu)
{
    struct commands commands;
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                          .queueFamilyIndex = gpu->family};
    MUST(gpu->CreateCommandPool(gpu->device, &pool, NULL, &commands.pool));
    const VkCommandBufferAllocateInfo buffer = {.sType =
                                                    VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                .commandPool = commands.pool,
                                                .commandBufferCount = 1};
    MUST(gpu->AllocateCommandBuffers(gpu->device, &buffer, &commands.buffer));
    return commands;
}

void commands_destroy(const struct gpu *gpu, struct commands commands)
{
    gpu->DestroyCommandPool(gpu->device, commands.pool, NULL);
}

void commands_begin(const struct gpu *gpu, struct commands commands)
{
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    MUST(gpu->ResetCommandPool(gpu->device, commands.pool, 0));
    MUST(gpu->BeginCommandBuffer(commands.buffer, &info));
}

void gpu_submit(const struct gpu *gpu, const VkCommandBuffer *buffers, uint32_t count)
{
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = count,
                               .pCommandBuffers = buffers};
    MUST(gpu->QueueSubmit(gpu->queue, 1, &info, gpu->fence));
}

void gpu_wait(const struct gpu *gpu)
{
    MUST(gpu->WaitForFences(gpu->device, 1, &gpu->fence, VK_TRUE, UINT64_MAX));
    MUST(gpu->ResetFences(gpu->device, 1, &gpu->fence));
}
