/* Makes and ends a scenario's instance and device, through the door under test. */
#include "tests/vulkan/rig/scenario.h"

#include "tests/support/build_folder.h"

#include <dlfcn.h>
#include <gpuzone/vulkan.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum rig_door rig_current_door;
bool rig_on_hardware;
uint32_t rig_hardware_queues;

void rig_die(const char *what, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, what);
    _exit(1);
}

void rig_skip(const char *reason)
{
    fprintf(stderr, "%s\n", reason);
    _exit(RIG_SKIP_STATUS);
}

void rig_tell(const char *key, int64_t value)
{
    dprintf(STDOUT_FILENO, "note %" PRId64 " %s\n", value, key);
}

int64_t rig_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static bool uses_prototypes(void)
{
    return rig_current_door & (RIG_PROTOTYPES | RIG_PROTOTYPES_UNDER_LAYER);
}

static void load_entry_points(struct rig_functions *vk)
{
    if (uses_prototypes()) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/tests/lib/libtest_vulkan_prototypes.so", build_folder());
        void *library = dlopen(path, RTLD_NOW);
        RIG_REQUIRE(library);
        void (*load)(struct rig_functions *) = dlsym(library, "rig_load_prototypes");
        load(vk);
        return;
    }
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    RIG_REQUIRE(loader);
    vk->GetInstanceProcAddr = dlsym(loader, "vkGetInstanceProcAddr");
    if (rig_current_door & (RIG_WRAP | RIG_WRAP_UNDER_LAYER))
        vk->GetInstanceProcAddr = gpuzone_vulkan_wrap(vk->GetInstanceProcAddr);
    vk->CreateInstance = (PFN_vkCreateInstance)vk->GetInstanceProcAddr(NULL, "vkCreateInstance");
}

static void load_instance_functions(struct rig *r)
{
#define LOAD(name, suffix) \
    r->vk.name = (PFN_vk##name)r->vk.GetInstanceProcAddr(r->instance, "vk" #name);
    if (!uses_prototypes()) {
        RIG_INSTANCE_FUNCTIONS(LOAD)
    }
    RIG_INSTANCE_EXTENSION_FUNCTIONS(LOAD)
#undef LOAD
}

static PFN_vkVoidFunction find(struct rig *r, bool aliases, const char *name, const char *alias)
{
    return r->vk.GetDeviceProcAddr(r->device, aliases ? alias : name);
}

static void load_device_functions(struct rig *r, bool aliases)
{
#define LOAD(name, suffix) \
    r->vk.name = (PFN_vk##name)find(r, aliases, "vk" #name, "vk" #name #suffix);
    if (aliases || !uses_prototypes()) {
        RIG_DEVICE_FUNCTIONS(LOAD)
    }
    RIG_DEVICE_EXTENSION_FUNCTIONS(LOAD)
#undef LOAD
}

static uint32_t append_names(const char **list, uint32_t count, const char *const *names,
                             uint32_t limit)
{
    for (uint32_t i = 0; i < limit && names[i]; i++)
        list[count++] = names[i];
    return count;
}

static uint32_t api_version(const struct rig_setup *setup)
{
    return setup->api_version ? setup->api_version : VK_API_VERSION_1_3;
}

static VkPhysicalDeviceProperties properties_of(const struct rig *r, VkPhysicalDevice device)
{
    VkPhysicalDeviceProperties properties;
    r->vk.GetPhysicalDeviceProperties(device, &properties);
    return properties;
}

/* The first that is no software driver, or else the first. */
static void choose_device(struct rig *r)
{
    VkPhysicalDevice devices[32];
    uint32_t count = RIG_COUNT(devices);
    RIG_REQUIRE(r->vk.EnumeratePhysicalDevices(r->instance, &count, devices) >= 0 && count > 0);
    uint32_t first = 0;
    while (first < count &&
           properties_of(r, devices[first]).deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        first++;
    r->physical_device = devices[first % count];
}

static void create_instance(struct rig *r, const struct rig_setup *setup)
{
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = api_version(setup)};
    const char *extensions[1 + RIG_COUNT(setup->instance_extensions)] = {"VK_EXT_debug_utils"};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application,
                                 .enabledExtensionCount =
                                     append_names(extensions, 1, setup->instance_extensions,
                                                  RIG_COUNT(setup->instance_extensions)),
                                 .ppEnabledExtensionNames = extensions};

    load_entry_points(&r->vk);
    RIG_OK(r->vk.CreateInstance(setup->edit_instance ? setup->edit_instance(&info) : &info, NULL,
                                &r->instance));
    load_instance_functions(r);
    r->owns_instance = true;
    choose_device(r);
}

void rig_tell_machine(void)
{
    struct rig r = {0};
    rig_current_door = RIG_NO_DOOR;
    create_instance(&r, &(struct rig_setup){0});
    const VkPhysicalDeviceProperties properties = properties_of(&r, r.physical_device);
    rig_tell("hardware", properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU ||
                             properties.limits.timestampPeriod != 1);
    /* A layer that is listed may still fail to load. */
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .enabledLayerCount = 1,
                                       .ppEnabledLayerNames =
                                           (const char *[]){"VK_LAYER_KHRONOS_validation"}};
    VkInstance validated;
    rig_tell("validation", r.vk.CreateInstance(&info, NULL, &validated) == VK_SUCCESS);
    _exit(0);
}

static uint32_t queues_to_ask_for(const struct rig_setup *setup, uint32_t family,
                                  const VkQueueFamilyProperties *offer)
{
    const uint32_t first_count = setup->forced_queues ? setup->forced_queues : 1;
    if (!rig_on_hardware)
        return setup->all_queues ? offer->queueCount : first_count;
    if (family > 0)
        return offer->queueFlags &
                       (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT)
                   ? 1
                   : 0;
    const uint32_t needed = setup->all_queues ? rig_hardware_queues : first_count;
    if (offer->queueCount < needed)
        rig_skip("the device's first queue family has too few queues");
    return needed;
}

/* Fills r->queues but for the handles. Returns the number of families in use. */
static uint32_t choose_queues(struct rig *r, const struct rig_setup *setup,
                              VkDeviceQueueCreateInfo *infos)
{
    static const float priorities[RIG_MAX_QUEUES];
    VkQueueFamilyProperties families[RIG_MAX_QUEUES];
    uint32_t count = 1, used = 0;
    if (setup->all_queues)
        r->vk.GetPhysicalDeviceQueueFamilyProperties(r->physical_device, &count, NULL);
    RIG_REQUIRE(count <= RIG_MAX_QUEUES);
    r->vk.GetPhysicalDeviceQueueFamilyProperties(r->physical_device, &count, families);
    for (uint32_t family = 0; family < count; family++) {
        const uint32_t queues = queues_to_ask_for(setup, family, &families[family]);
        if (queues == 0)
            continue;
        infos[used++] =
            (VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = family,
                                      .queueCount = queues,
                                      .pQueuePriorities = priorities};
        RIG_REQUIRE(r->queue_count + queues <= RIG_MAX_QUEUES);
        for (uint32_t i = 0; i < queues; i++)
            r->queues[r->queue_count++] =
                (struct rig_queue){.family = family,
                                   .flags = families[family].queueFlags,
                                   .timestamp_bits = families[family].timestampValidBits};
    }
    return used;
}

static void fetch_queues(struct rig *r)
{
    for (uint32_t i = 0, index = 0; i < r->queue_count; i++) {
        struct rig_queue *queue = &r->queues[i];
        index = i > 0 && queue[-1].family == queue->family ? index + 1 : 0;
        r->vk.GetDeviceQueue(r->device, queue->family, index, &queue->handle);
        queue->pool = rig_pool(r, queue->family);
    }
    r->queue = &r->queues[0];
}

static void create_device(struct rig *r, const struct rig_setup *setup)
{
    VkPhysicalDeviceVulkan13Features features13 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
        .dynamicRendering = VK_TRUE,
        .synchronization2 = VK_TRUE};
    VkPhysicalDeviceVulkan12Features features12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext = &features13,
        .timelineSemaphore = VK_TRUE,
        .hostQueryReset = VK_TRUE};
    VkPhysicalDeviceVulkan11Features features11 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
        .pNext = &features12,
        .multiview = VK_TRUE};
    VkDeviceQueueCreateInfo queues[RIG_MAX_QUEUES];
    const char *extensions[RIG_COUNT(setup->device_extensions)];
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = setup->bare || api_version(setup) < VK_API_VERSION_1_3 ? NULL : &features11,
        .queueCreateInfoCount = choose_queues(r, setup, queues),
        .pQueueCreateInfos = queues,
        .enabledExtensionCount =
            append_names(extensions, 0, setup->device_extensions, RIG_COUNT(extensions)),
        .ppEnabledExtensionNames = extensions};

    RIG_OK(r->vk.CreateDevice(r->physical_device,
                              setup->edit_device ? setup->edit_device(&info) : &info, NULL,
                              &r->device));
    load_device_functions(r, setup->aliases);
    fetch_queues(r);
    rig_make_buffer(r);
}

static void skip_without_statistics(const struct rig *r)
{
    VkPhysicalDeviceFeatures features;
    r->vk.GetPhysicalDeviceFeatures(r->physical_device, &features);
    if (!features.pipelineStatisticsQuery)
        rig_skip("the device has no pipeline statistics");
}

struct rig *rig_open(const struct rig_setup *setup)
{
    struct rig *r = calloc(1, sizeof *r);
    RIG_REQUIRE(r);
    create_instance(r, setup);
    if (rig_on_hardware && getenv("GPUZONE_PIPELINE_STATS"))
        skip_without_statistics(r);
    create_device(r, setup);
    return r;
}

struct rig *rig_open_sibling(const struct rig *r, const struct rig_setup *setup)
{
    struct rig *sibling = calloc(1, sizeof *sibling);
    RIG_REQUIRE(sibling);
    sibling->vk = r->vk;
    sibling->instance = r->instance;
    sibling->physical_device = r->physical_device;
    create_device(sibling, setup);
    return sibling;
}

void rig_close(struct rig *r)
{
    if (r->vk.DeviceWaitIdle(r->device) == VK_SUCCESS)
        rig_tell_stamps(r);
    rig_destroy_objects(r);
    r->vk.DestroyDevice(r->device, NULL);
    if (r->owns_instance)
        r->vk.DestroyInstance(r->instance, NULL);
    free(r);
}
