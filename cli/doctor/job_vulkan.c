/* The Vulkan job: counts the devices, or describes one and fills a buffer on it a few times. */
#include "cli/doctor/job_process.h"

#include <stdio.h>
#include <vulkan/vulkan_core.h>

#define GENERAL_QUEUE (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)

enum { BUFFER_SIZE = 4096 };

/* Names the extension for calibrated timestamps that the engine would choose. */
static void describe_calibration(struct job_answer *answer, VkPhysicalDevice physical)
{
    uint32_t count = 0;
    job_check(CALL(vkEnumerateDeviceExtensionProperties, physical, NULL, &count, NULL));
    VkExtensionProperties *extensions = allocated(calloc(count + 1, sizeof *extensions));
    job_check(CALL(vkEnumerateDeviceExtensionProperties, physical, NULL, &count, extensions));
    for (uint32_t i = 0; i < count; i++) {
        const char *name = extensions[i].extensionName;
        if (strcmp(name, "VK_EXT_calibrated_timestamps") == 0 ||
            (strcmp(name, "VK_KHR_calibrated_timestamps") == 0 && !*answer->calibration))
            SET_TEXT(answer->calibration, name);
    }
    free(extensions);
}

/* The first general family that has timestamps, or else the first general one. */
static uint32_t choose_family(struct job_answer *answer, VkPhysicalDevice physical)
{
    uint32_t count = 0;
    CALL(vkGetPhysicalDeviceQueueFamilyProperties, physical, &count, NULL);
    VkQueueFamilyProperties *families = allocated(calloc(count + 1, sizeof *families));
    CALL(vkGetPhysicalDeviceQueueFamilyProperties, physical, &count, families);
    uint32_t chosen = count;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t bits = families[i].timestampValidBits;
        answer->untimed_families += bits == 0;
        if (families[i].queueFlags & GENERAL_QUEUE &&
            (chosen == count || (bits && !answer->timestamp_bits))) {
            chosen = i;
            answer->timestamp_bits = bits;
        }
    }
    free(families);
    if (chosen == count)
        job_end(JOB_NO_DEVICE, "it has no graphics or compute queue");
    return chosen;
}

static VkBuffer create_buffer(VkDevice device, VkDeviceMemory *memory)
{
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = BUFFER_SIZE,
                                     .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    job_check(CALL(vkCreateBuffer, device, &info, NULL, &buffer));
    VkMemoryRequirements needs;
    CALL(vkGetBufferMemoryRequirements, device, buffer, &needs);
    const VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                             .allocationSize = needs.size,
                                             .memoryTypeIndex =
                                                 (uint32_t)__builtin_ctz(needs.memoryTypeBits)};
    job_check(CALL(vkAllocateMemory, device, &allocation, NULL, memory));
    job_check(CALL(vkBindBufferMemory, device, buffer, *memory, 0));
    return buffer;
}

static VkCommandBuffer record_fill(VkDevice device, VkCommandPool pool, VkBuffer buffer)
{
    const VkCommandBufferAllocateInfo info = {.sType =
                                                  VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = pool,
                                              .commandBufferCount = 1};
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands;
    job_check(CALL(vkAllocateCommandBuffers, device, &info, &commands));
    job_check(CALL(vkBeginCommandBuffer, commands, &begin));
    CALL(vkCmdFillBuffer, commands, buffer, 0, BUFFER_SIZE, 0);
    job_check(CALL(vkEndCommandBuffer, commands));
    return commands;
}

static void work(VkDevice device, uint32_t family)
{
    const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .queueFamilyIndex = family};
    VkCommandPool pool;
    job_check(CALL(vkCreateCommandPool, device, &pool_info, NULL, &pool));
    VkDeviceMemory memory;
    VkBuffer buffer = create_buffer(device, &memory);
    VkCommandBuffer commands = record_fill(device, pool, buffer);

    VkQueue queue;
    CALL(vkGetDeviceQueue, device, family, 0, &queue);
    const VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                 .commandBufferCount = 1,
                                 .pCommandBuffers = &commands};
    for (int i = 0; i < JOB_SUBMITS; i++) {
        job_check(CALL(vkQueueSubmit, queue, 1, &submit, VK_NULL_HANDLE));
        job_check(CALL(vkQueueWaitIdle, queue));
    }
    CALL(vkDestroyCommandPool, device, pool, NULL);
    CALL(vkDestroyBuffer, device, buffer, NULL);
    CALL(vkFreeMemory, device, memory, NULL);
}

static void use_device(struct job_answer *answer, VkPhysicalDevice physical)
{
    VkPhysicalDeviceProperties properties;
    CALL(vkGetPhysicalDeviceProperties, physical, &properties);
    SET_TEXT(answer->device, properties.deviceName);
    answer->period_ns = properties.limits.timestampPeriod;
    describe_calibration(answer, physical);

    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = choose_family(answer, physical),
                                           .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue};
    VkDevice device;
    job_check(CALL(vkCreateDevice, physical, &info, NULL, &device));
    work(device, queue.queueFamilyIndex);
    CALL(vkDestroyDevice, device, NULL);
}

void job_vulkan(const struct job_request *request, struct job_answer *answer)
{
    const int device = request->device;
    job_open_loader("libvulkan.so.1");
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    VkInstance instance;
    VkResult result = CALL(vkCreateInstance, &info, NULL, &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        job_end(JOB_NO_DEVICE, "the loader finds no driver");
    job_check(result);
    job_note_layer("libVkLayer_gpuzone.so");

    /* Drivers for hardware that is not there answer with an error. */
    uint32_t count = 0;
    result = CALL(vkEnumeratePhysicalDevices, instance, &count, NULL);
    if (result == VK_ERROR_INITIALIZATION_FAILED || (result == VK_SUCCESS && count == 0))
        job_end(JOB_NO_DEVICE, "no driver finds a device");
    job_check(result);
    VkPhysicalDevice *devices = allocated(calloc(count, sizeof *devices));
    job_check(CALL(vkEnumeratePhysicalDevices, instance, &count, devices));
    answer->device_count = count;
    if (device >= (int)count)
        job_end(JOB_FAILED, "the device is gone");
    if (device != JOB_COUNT_DEVICES)
        use_device(answer, devices[device]);
    free(devices);
    CALL(vkDestroyInstance, instance, NULL);
}
