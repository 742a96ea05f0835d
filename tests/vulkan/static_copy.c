/* A program that links gpuzone::vulkan_static, under the layer and its shared library. */
#include "tests/support/timeline.h"
#include "tests/support/vulkan_stack.h"

#include <gpuzone/vulkan.h>

/* VkFrameBoundaryEXT, which lavapipe lacks and validation does not know. */
static const struct {
    VkBaseInStructure base;
    VkFlags flags;
    uint64_t rest[9];
} frame_end = {{(VkStructureType)1000375001, NULL}, .flags = 1};

static int submit_one_zone(void)
{
    const float priority = 1;
    const char *const extension = "VK_EXT_frame_boundary";
    const VkDeviceQueueCreateInfo queues = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                            .queueCount = 1, .pQueuePriorities = &priority};
    const VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    const VkDeviceCreateInfo device_info = {
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .enabledExtensionCount = 1,
        .ppEnabledExtensionNames = &extension, .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queues};
    const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VkCommandBufferAllocateInfo buffer_info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                               .commandBufferCount = 1};
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkQueue queue;
    VkCommandBuffer cmd;
    uint32_t count = 1;
    if (vkCreateInstance(&instance_info, NULL, &instance) ||
        vkEnumeratePhysicalDevices(instance, &count, &physical_device) < 0 ||
        vkCreateDevice(physical_device, &device_info, NULL, &device) ||
        vkCreateCommandPool(device, &pool_info, NULL, &buffer_info.commandPool) ||
        vkAllocateCommandBuffers(device, &buffer_info, &cmd) || vkBeginCommandBuffer(cmd, &begin))
        return 1;
    gpu_zone_begin(cmd, "a");
    gpu_zone_end(cmd);
    vkGetDeviceQueue(device, 0, 0, &queue);
    const VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, &frame_end, .commandBufferCount = 1,
                                 .pCommandBuffers = &cmd};
    if (vkEndCommandBuffer(cmd) || vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE) ||
        vkQueueWaitIdle(queue))
        return 1;
    vkDestroyCommandPool(device, buffer_info.commandPool, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    return 0;
}

static void nothing_is_doubled(void **state)
{
    (void)state;
    const char *path = scratch_path("trace.gpuz");
    struct command command = {0};
    command_add(&command, path_in_build("bin/gpuzone"), "record", "-o", path, "--", path_of_self(),
                "--child");
    command_use_driver(&command, "lavapipe");
    command_use_validation(&command);
    const struct outcome outcome = command_run_ok(&command);
    assert_no_validation_message(&outcome);
    struct timeline timeline = timeline_load(path);
    timeline_only(&timeline, .type = "cpu_zone", .name = "vkQueueSubmit");
    timeline_only(&timeline, .type = "gpu_zone", .kind = "submit");
    timeline_only(&timeline, .type = "gpu_zone", .name = "a");
    timeline_only(&timeline, .type = "frame");
    assert_no_loss(&timeline);
    timeline_free(&timeline);
}

int main(int argc, char **argv)
{
    (void)argv;
    const struct CMUnitTest tests[] = {cmocka_unit_test(nothing_is_doubled)};
    return argc > 1 ? submit_one_zone() : cmocka_run_group_tests(tests, NULL, NULL);
}
