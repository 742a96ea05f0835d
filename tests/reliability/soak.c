/* Many submits in flight-recorder mode: memory, and the number of Vulkan objects, stay flat. The
 * engine gets a loader that counts what is made and destroyed. */
#include "tests/support/await.h"
#include "tests/support/timeline.h"
#include "tests/support/vulkan_stack.h"

#include <gpuzone/vulkan.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define REQUIRE(call) ((call) >= VK_SUCCESS ? (void)0 : abort())

static atomic_long objects;
static atomic_long command_buffers; /* these go with their pools */

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types. */
#define COUNTED(create, destroy, Type, Info)                                             \
    static VkResult counted_##create(VkDevice device, const Info *info,                  \
                                     const VkAllocationCallbacks *allocator, Type *made) \
    {                                                                                    \
        objects++;                                                                       \
        return create(device, info, allocator, made);                                    \
    }                                                                                    \
    static void counted_##destroy(VkDevice device, Type object,                          \
                                  const VkAllocationCallbacks *allocator)                \
    {                                                                                    \
        objects--;                                                                       \
        destroy(device, object, allocator);                                              \
    }

#define KINDS(X)                                                                         \
    X(vkCreateFence, vkDestroyFence, VkFence, VkFenceCreateInfo)                         \
    X(vkCreateSemaphore, vkDestroySemaphore, VkSemaphore, VkSemaphoreCreateInfo)         \
    X(vkCreateQueryPool, vkDestroyQueryPool, VkQueryPool, VkQueryPoolCreateInfo)         \
    X(vkCreateCommandPool, vkDestroyCommandPool, VkCommandPool, VkCommandPoolCreateInfo) \
    X(vkCreateBuffer, vkDestroyBuffer, VkBuffer, VkBufferCreateInfo)                     \
    X(vkAllocateMemory, vkFreeMemory, VkDeviceMemory, VkMemoryAllocateInfo)

KINDS(COUNTED)
/* NOLINTEND(bugprone-macro-parentheses) */

static VkResult counted_allocate(VkDevice device, const VkCommandBufferAllocateInfo *info,
                                 VkCommandBuffer *made)
{
    command_buffers += info->commandBufferCount;
    return vkAllocateCommandBuffers(device, info, made);
}

static PFN_vkVoidFunction device_function(VkDevice device, const char *name)
{
#define OFFER(create, destroy, ...)                  \
    if (strcmp(name, #create) == 0)                  \
        return (PFN_vkVoidFunction)counted_##create; \
    if (strcmp(name, #destroy) == 0)                 \
        return (PFN_vkVoidFunction)counted_##destroy;
    KINDS(OFFER)
    return strcmp(name, "vkAllocateCommandBuffers") == 0 ? (PFN_vkVoidFunction)counted_allocate
                                                         : vkGetDeviceProcAddr(device, name);
}

static PFN_vkVoidFunction instance_function(VkInstance instance, const char *name)
{
    return strcmp(name, "vkGetDeviceProcAddr") == 0 ? (PFN_vkVoidFunction)device_function
                                                    : vkGetInstanceProcAddr(instance, name);
}

static PFN_vkGetInstanceProcAddr hooked;
static VkInstance instance;

#define HOOKED(name) ((PFN_##name)hooked(instance, #name))

static void state_print(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld %ld ", objects + command_buffers, usage.ru_maxrss);
}

static void submit_many(VkDevice device, VkCommandBuffer cmd, long count)
{
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    const PFN_vkBeginCommandBuffer begin = HOOKED(vkBeginCommandBuffer);
    const PFN_vkEndCommandBuffer end = HOOKED(vkEndCommandBuffer);
    const PFN_vkQueueSubmit submit = HOOKED(vkQueueSubmit);
    const PFN_vkQueueWaitIdle wait = HOOKED(vkQueueWaitIdle);
    for (long i = 0; i < count; i++) {
        REQUIRE(begin(cmd, &(VkCommandBufferBeginInfo){
                               .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
        gpu_zone_begin(cmd, "soak");
        gpu_zone_end(cmd);
        REQUIRE(end(cmd));
        REQUIRE(submit(queue, 1,
                       &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                                       .pCommandBuffers = &cmd},
                       NULL));
        REQUIRE(wait(queue));
        gpuzone_frame_mark();
        /* However long the collector is kept off its core, it falls no further behind. */
        if (i % 200 == 0)
            await_other_threads_asleep();
    }
}

/* Prints objects and peak memory after a tenth and at the end, then the objects left over. */
static int soak(long count)
{
    hooked = gpuzone_vulkan_wrap(instance_function);
    VkPhysicalDevice physical;
    VkDevice device;
    VkCommandPool pool;
    VkCommandBuffer cmd;
    const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueCount = 1, .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
    const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .flags =
                                                   VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    REQUIRE(HOOKED(vkCreateInstance)(
        &(VkInstanceCreateInfo){.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO}, NULL, &instance));
    REQUIRE(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
    REQUIRE(HOOKED(vkCreateDevice)(physical, &info, NULL, &device));
    REQUIRE(HOOKED(vkCreateCommandPool)(device, &pool_info, NULL, &pool));
    const VkCommandBufferAllocateInfo one = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool = pool, .commandBufferCount = 1};
    REQUIRE(HOOKED(vkAllocateCommandBuffers)(device, &one, &cmd));

    submit_many(device, cmd, count / 10);
    state_print();
    submit_many(device, cmd, count - count / 10);
    state_print();
    HOOKED(vkDestroyCommandPool)(device, pool, NULL);
    HOOKED(vkDestroyDevice)(device, NULL);
    HOOKED(vkDestroyInstance)(instance, NULL);
    printf("%ld\n", objects);
    return 0;
}

static void memory_and_objects_stay_flat(void **state)
{
    (void)state;
    const long count = test_long() ? 1000000 : 30000;
    struct command command = {.timeout_s = 1800};
    command_add(&command, path_of_self(), test_format("%ld", count));
    command_use_driver(&command, "swiftshader");
    command_hide_layer(&command);
    command_set(&command, "GPUZONE_KEEP", "1M");
    const char *trace = command_record(&command);
    char *next = (char *)command_run_ok(&command).out;
    enum { EARLY_OBJECTS, EARLY_KIB, OBJECTS, KIB, LEFT_OVER, FIGURES };
    long figures[FIGURES];
    for (int i = 0; i < FIGURES; i++)
        figures[i] = strtol(next, &next, 10);
    printf("%ld submits: %ld objects and %ld KiB after a tenth, %ld and %ld KiB at the end\n",
           count, figures[EARLY_OBJECTS], figures[EARLY_KIB], figures[OBJECTS], figures[KIB]);

    /* They follow the longest stall of the collector, which the machine's load decides. */
    assert_in_range(figures[OBJECTS], 3, 20000);
    assert_int_equal(figures[LEFT_OVER], 0);
    if (test_long())
        assert_true(figures[KIB] - figures[EARLY_KIB] < 16L * 1024);
    struct timeline timeline = timeline_load(trace);
    assert_in_range(timeline_count(&timeline, .name = "soak"), 1000, 20000);
    assert_no_loss(&timeline);
    timeline_free(&timeline);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(memory_and_objects_stay_flat)};
    return argc > 1 ? soak(strtol(argv[1], NULL, 10)) : cmocka_run_group_tests(tests, NULL, NULL);
}
