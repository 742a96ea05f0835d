/* Whole programs of unusual shape, and the doors that they come in by. */
#include "tests/vulkan/rig/case.h"

#include <gpuzone/gpu.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum { SUBMITS_PER_QUEUE = 50, SEALED_SIZE = 4096 };

static void ordinary(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, "main", 0);
    gpu_zone_begin(cmd, "explicit");
    rig_label(r, cmd, "a");
    const uint32_t *word = rig_fill(r, cmd);
    rig_pass(r, cmd);
    rig_label_end(r, cmd);
    gpu_zone_end(cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
    rig_wait(r);
    RIG_REQUIRE(*word == 1);
}

#define ORDINARY                                                \
    .zones = "submit=1 command_buffer=1 pass=1 label=1 zone=1", \
    .edges = "<submit <main <explicit <a <pass pass> a> explicit> main> submit>"

static void check_nothing_is_doubled(const struct rig_run *run)
{
    timeline_only(&run->timeline, .type = "process");
    timeline_only(&run->timeline, .type = "queue");
    timeline_only(&run->timeline, .type = "cpu_zone", .name = "vkQueueSubmit");
    timeline_only(&run->timeline, .type = "cpu_zone", .name = "vkQueueWaitIdle");
}

/* Any command added to an invalid command buffer is reported, and the program adds none. */
static void provoke_validation(struct rig *r)
{
    const VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryCount = 1};
    VkQueryPool pool;
    RIG_OK(r->vk.CreateQueryPool(r->device, &info, NULL, &pool));
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_fill(r, cmd);
    r->vk.CmdResetQueryPool(cmd, pool, 0, 1);
    r->vk.DestroyQueryPool(r->device, pool, NULL);
    gpu_zone_begin(cmd, "a");
}

/* Copies a structure to a page that cannot be written. */
static void *seal(const void *bytes, size_t size)
{
    void *page =
        mmap(NULL, SEALED_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    RIG_REQUIRE(page != MAP_FAILED);
    memcpy(page, bytes, size);
    RIG_REQUIRE(mprotect(page, SEALED_SIZE, PROT_READ) == 0);
    return page;
}

#define SEAL(object) seal(&(object), sizeof(object))
#define SEAL_NAMES(info) \
    seal((info)->ppEnabledExtensionNames, (info)->enabledExtensionCount * sizeof(char *))

static const VkInstanceCreateInfo *seal_instance(VkInstanceCreateInfo *info)
{
    info->pApplicationInfo = SEAL(*info->pApplicationInfo);
    info->ppEnabledExtensionNames = SEAL_NAMES(info);
    return SEAL(*info);
}

/* gpuzone wants a feature of each of these two structures. */
static const VkDeviceCreateInfo *seal_device(VkDeviceCreateInfo *info)
{
    const VkPhysicalDeviceFeatures2 features = {.sType =
                                                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    const VkPhysicalDeviceVulkan12Features features12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = SEAL(features)};
    info->pNext = SEAL(features12);
    info->pQueueCreateInfos = SEAL(*info->pQueueCreateInfos);
    info->ppEnabledExtensionNames = SEAL_NAMES(info);
    return SEAL(*info);
}

static const VkDeviceCreateInfo *seal_enabled_features(VkDeviceCreateInfo *info)
{
    const VkPhysicalDeviceFeatures features = {0};
    info->pEnabledFeatures = SEAL(features);
    return SEAL(*info);
}

static const VkInstanceCreateInfo *drop_application_info(VkInstanceCreateInfo *info)
{
    info->pApplicationInfo = NULL;
    return info;
}

/* What gpuzone had to enable took effect. */
static void check_calibrated_with_statistics(const struct rig_run *run)
{
    assert_true(event_flag(timeline_only(&run->timeline, .type = "queue"), "calibrated"));
    yajl_val pass = timeline_only(&run->timeline, .kind = "pass");
    assert_int_equal(event_integer(pass, "args.vertex_invocations"), 0);
}

static void own_timestamps(struct rig *r)
{
    VkQueryPool pool = rig_query_pool(r, 2, 0);
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    r->vk.CmdResetQueryPool(cmd, pool, 0, 2);
    rig_label(r, cmd, "a");
    r->vk.CmdWriteTimestamp(cmd, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
    rig_pass(r, cmd);
    r->vk.CmdWriteTimestamp(cmd, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 1);
    rig_label_end(r, cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
    rig_wait(r);
    uint64_t times[2];
    RIG_OK(r->vk.GetQueryPoolResults(r->device, pool, 0, 2, sizeof times, times, sizeof times[0],
                                     VK_QUERY_RESULT_64_BIT));
    rig_tell_inside(r, "a", times[0]);
    rig_tell_inside(r, "a", times[1]);
    rig_tell("length", rig_ns_between(r, times[0], times[1]));
}

static void check_own_timestamps(const struct rig_run *run)
{
    yajl_val pass = timeline_only(&run->timeline, .kind = "pass");
    assert_true(event_duration_ns(pass) <=
                rig_note(run, "length") + 2 * event_integer(pass, "error_ns"));
}

static void several_devices(struct rig *r)
{
    const struct rig_setup setup = {0};
    struct rig *sibling = rig_open_sibling(r, &setup);
    struct rig *stranger = rig_open(&setup);
    struct rig *const all[] = {r, sibling, stranger};
    for (int i = 0; i < 6; i++)
        RIG_SUBMIT(all[i % 3], rig_record(all[i % 3], "a", 0));
    rig_close(stranger);
    rig_close(sibling);
    RIG_SUBMIT(r, rig_record(r, "a", 0));

    /* Its handles may well be those of the one just closed. */
    stranger = rig_open(&setup);
    RIG_SUBMIT(stranger, rig_record(stranger, "a", 0));
    rig_close(stranger);
}

static void check_four_queues(const struct rig_run *run)
{
    const char *queues = rig_tally(run, "queue", .kind = "label");
    assert_int_equal(count_occurrences(queues, "="), 4);
    assert_int_equal(count_occurrences(queues, "=2"), 2);
    assert_contains(queues, "Vulkan graphics queue 0.0=3");
}

static void *submit_many(void *argument)
{
    struct rig *r = argument;
    for (int i = 0; i < SUBMITS_PER_QUEUE; i++) {
        VkCommandBuffer cmd = rig_begin(r, NULL, 0);
        if (i % 2 == 0)
            rig_label(r, cmd, "spanning");
        rig_labelled_fill(r, cmd, "a");
        if (i % 2 == 1)
            rig_label_end(r, cmd);
        RIG_SUBMIT(r, rig_end(r, cmd));
    }
    return NULL;
}

static void eight_queues(struct rig *r)
{
    struct rig views[8];
    pthread_t threads[RIG_COUNT(views)];
    RIG_REQUIRE(r->queue_count >= RIG_COUNT(views));
    for (uint32_t i = 0; i < RIG_COUNT(views); i++) {
        views[i] = (struct rig){.vk = r->vk,
                                .device = r->device,
                                .queue = &r->queues[i],
                                .buffer = r->buffer,
                                .words = r->words,
                                .fills = i * SUBMITS_PER_QUEUE};
        RIG_REQUIRE(pthread_create(&threads[i], NULL, submit_many, &views[i]) == 0);
    }
    for (uint32_t i = 0; i < RIG_COUNT(views); i++)
        RIG_REQUIRE(pthread_join(threads[i], NULL) == 0);
}

static void check_eight_queues(const struct rig_run *run)
{
    const char *queues = rig_tally(run, "queue", .kind = "label");
    for (int index = 0; index < 8; index++)
        assert_contains(queues, test_format("Vulkan graphics queue 0.%d=75", index));
}

/* On hardware, that is also the queues for compute alone and for transfers alone. */
static void every_family(struct rig *r)
{
    int used = 0;
    for (r->queue = r->queues; r->queue < r->queues + r->queue_count; r->queue++) {
        if (!r->queue->timestamp_bits)
            continue;
        VkCommandBuffer cmd = rig_begin(r, NULL, 0);
        gpu_zone_begin(cmd, "a");
        rig_fill(r, cmd);
        gpu_zone_end(cmd);
        rig_end(r, cmd);
        for (int i = 0; i < 2; i++) {
            RIG_SUBMIT(r, cmd);
            rig_wait(r);
        }
        used++;
    }
    r->queue = r->queues;
    rig_tell("queues", used);
}

static void check_every_family(const struct rig_run *run)
{
    const char *queues = rig_tally(run, "queue", .kind = "zone");
    assert_int_equal(count_occurrences(queues, "=2"), rig_note(run, "queues"));
    assert_int_equal(rig_count(run, "a"), 2 * rig_note(run, "queues"));
}

static void queue_by_version2(struct rig *r)
{
    const VkDeviceQueueInfo2 info = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2};
    r->vk.GetDeviceQueue2(r->device, &info, &r->queue->handle);
    ordinary(r);
}

static const struct rig_case cases[] = {
    {"every door gives the same trace", ordinary, .doors = RIG_ALL_DOORS, ORDINARY,
     .check = check_nothing_is_doubled},
    {"a driver with no calibration gives the same trace", ordinary, .swiftshader = true, ORDINARY,
     .software_only = "it needs a driver with no calibration", .check = check_nothing_is_doubled},
    {"validation sees what gpuzone injects", provoke_validation,
     .doors = RIG_LAYER | RIG_WRAP | RIG_PROTOTYPES, .zones = "", .message = "vkCmdWriteTimestamp",
     .needs_validation = true},
    {"a Vulkan 1.0 program is traced", ordinary,
     .setup = {VK_API_VERSION_1_0, .edit_instance = drop_application_info,
               .edit_device = seal_enabled_features},
     .doors = RIG_LAYER | RIG_WRAP | RIG_PROTOTYPES, .environment = {"GPUZONE_PIPELINE_STATS=1"},
     ORDINARY, .check = check_calibrated_with_statistics},
    {"create infos may be read-only", ordinary,
     .setup = {.edit_instance = seal_instance, .edit_device = seal_device},
     .doors = RIG_LAYER | RIG_WRAP, .environment = {"GPUZONE_PIPELINE_STATS=1"}, ORDINARY,
     .check = check_calibrated_with_statistics},
    {"the program may enable calibration itself", queue_by_version2, .needs_lavapipe = true,
     .setup = {.instance_extensions = {"VK_KHR_get_physical_device_properties2"},
               .device_extensions = {"VK_EXT_calibrated_timestamps"}},
     ORDINARY, .check = check_nothing_is_doubled},
    {"the program's own timestamps agree", own_timestamps,
     .zones = "submit=1 command_buffer=1 pass=1 label=1", .check = check_own_timestamps},
    {"several instances and devices are traced", several_devices, .doors = RIG_LAYER | RIG_WRAP,
     .zones = "submit=8 command_buffer=8 label=8", .check = check_four_queues},
    {"every queue family is timed", every_family, .setup = {.all_queues = true}, .doors = RIG_LAYER,
     .swiftshader = true, .check = check_every_family},
    {"eight queues share a family", eight_queues, .needs_lavapipe = true,
     .setup = {.all_queues = true}, .environment = {"GPUZONE_TEST_HOSTILE=queues=8"},
     .zones = "submit=400 command_buffer=400 label=600", .check = check_eight_queues},
    {"eight queues run at once", eight_queues, .setup = {.forced_queues = 8}, .swiftshader = true,
     .no_validation = true, .zones = "submit=400 command_buffer=400 label=600",
     .check = check_eight_queues},
};

RIG_MAIN(cases)
