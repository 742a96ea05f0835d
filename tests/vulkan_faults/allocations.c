/* Each of gpuzone's allocations fails in turn, from a new device's creation to its end: the
 * program's work still runs, and every zone is either timed or counted. */
#include "tests/vulkan_faults/host_memory.h"
#include "tests/vulkan_faults/work.h"

#include <gpuzone/gpuzone.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* A case's parameter. */
enum { AND_ALL_AFTER = 1, ON_HOST = 2, BARE = 4, SUBMITS_ONLY = 8, ADDED_FAMILY = 16 };
enum { IN_SECONDARY = 32, NESTED = 64 };
enum { VERSION_1, VERSION_2, WITH_GROUP };

static struct rig *first_device;

/* A layer that has no memory for a device's functions could pass on none of its calls. */
static bool is_refused(VkResult result)
{
    if (result == VK_ERROR_OUT_OF_HOST_MEMORY)
        host_memory_fail(0, false);
    return result == VK_ERROR_OUT_OF_HOST_MEMORY;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_unspared(VkPhysicalDevice physical,
                                                      const VkDeviceCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator,
                                                      VkDevice *device)
{
    hostile_set(first_device, "spare=0");
    VkResult result = first_device->vk.CreateDevice(physical, info, allocator, device);
    if (is_refused(result))
        result = first_device->vk.CreateDevice(physical, info, allocator, device);
    hostile_set(first_device, "spare");
    return result;
}

static void run(struct rig *r, VkCommandBuffer cmd, VkFence fence)
{
    RIG_OK(rig_submit(r, 1, &cmd, fence));
    finish_work(r);
}

static VkCommandBuffer record(struct rig *r)
{
    if (!(rig_parameter & IN_SECONDARY))
        return record_work(r, 0);
    VkCommandBuffer secondary = add_work(r, rig_begin_secondary(r, NULL, 0, NULL));
    if (rig_parameter & NESTED) {
        VkCommandBuffer outer = rig_begin_secondary(r, NULL, 0, NULL);
        r->vk.CmdExecuteCommands(outer, 1, &secondary);
        secondary = rig_end(r, outer);
    }
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    r->vk.CmdExecuteCommands(cmd, 1, &secondary);
    return rig_end(r, cmd);
}

/* Three executions: with no fence, with the program's, and of a new recording. */
static void work_on_new_device(void)
{
    struct rig maker = *first_device;
    maker.vk.CreateDevice = create_unspared;
    struct rig *r =
        rig_open_sibling(&maker, &(struct rig_setup){.all_queues = rig_parameter & ADDED_FAMILY,
                                                     .bare = rig_parameter & BARE});
    VkFence fence = rig_fence(r);
    use_added_family(r);
    hostile_set(r, "spare=0");
    VkCommandBuffer cmd = record(r);
    run(r, cmd, VK_NULL_HANDLE);
    run(r, cmd, fence);
    RIG_OK(r->vk.GetFenceStatus(r->device, fence));
    run(r, record(r), VK_NULL_HANDLE);
    rig_close(r);
}

static void choose_failure(struct rig *r, int64_t first)
{
    bool repeats = rig_parameter & AND_ALL_AFTER;
    char settings[64];
    snprintf(settings, sizeof settings, "fail_allocation=%" PRId64 "%s", first, repeats ? "+" : "");
    if (rig_parameter & ON_HOST)
        host_memory_fail(first, repeats);
    else
        hostile_set(r, settings);
}

static size_t failures_so_far(void)
{
    return host_memory_failures() +
           count_occurrences(file_read(getenv(HOSTILE_LOG_VARIABLE), NULL), "injected ");
}

static void start_trace(int64_t device)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.%" PRId64, getenv("GPUZONE_OUTPUT"), device);
    const gpuzone_options options = {.struct_size = sizeof options, .output_path = path};
    RIG_REQUIRE(gpuzone_stop() == GPUZONE_OK && gpuzone_start(&options) == GPUZONE_OK);
}

/* A device and a trace for each, until one makes fewer allocations than the number that is to fail.
 */
static void fail_each_allocation(struct rig *r)
{
    first_device = r;
    int64_t devices = 0;
    size_t failures;
    do {
        failures = failures_so_far();
        start_trace(++devices);
        choose_failure(r, devices);
        work_on_new_device();
        choose_failure(r, 0);
    } while (failures_so_far() > failures);
    rig_tell("devices", devices);
}

/* With no memory to note a zone in, gpuzone can count only that something was lost. */
static void check_device(const struct rig_run *run, int64_t device, bool had_failure)
{
    struct timeline timeline = timeline_load(test_format("%s.%" PRId64, run->trace_path, device));
    const int64_t zones = run->test->parameter & SUBMITS_ONLY ? 2 : ZONES_PER_WORK;
    int64_t missing = 3 * zones - (int64_t)timeline_count(&timeline, .type = "gpu_zone");
    int64_t counted = timeline_losses(&timeline, "out_of_memory");
    bool adds_up = run->test->parameter & ON_HOST ? missing == 0 || (missing > 0 && counted > 0)
                                                  : missing == counted;
    const char *losses = rig_tally_matches(&timeline, "cause", EVENT_FILTER(.type = "loss"));
    int64_t others = timeline_losses(&timeline, NULL) - counted;
    timeline_free(&timeline);
    if (!adds_up || others || (!had_failure && counted))
        test_fail("allocation %" PRId64 ": %" PRId64 " zones are missing, with losses \"%s\"",
                  device, missing, losses);
}

static void nothing_is_lost_silently(const struct rig_run *run)
{
    int64_t devices = rig_note(run, "devices");
    /* Even where the host reads the queries, there are a query pool and a semaphore to make. */
    assert_true(devices > 2);
    for (int64_t device = 1; device <= devices; device++)
        check_device(run, device, device < devices);
}

/* The queries must be reset between the two executions, and the wait and the signal be kept. */
static void repeat_without_memory(struct rig *r)
{
    VkCommandBuffer cmd = record_work(r, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    VkSemaphore timeline = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    VkFence fence = rig_fence(r);
    const VkCommandBuffer twice[] = {cmd, cmd};
    const uint32_t masks[] = {1, 1}, device = 0;
    const uint64_t before = 1, after = 2;
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkDeviceGroupSubmitInfo group = {
        VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO, NULL, 1, &device, 2, masks, 1, &device};
    const VkTimelineSemaphoreSubmitInfo values = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                  rig_parameter == WITH_GROUP ? &group : NULL,
                                                  1,
                                                  &before,
                                                  1,
                                                  &after};
    const VkSubmitInfo info = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, &timeline, &stage, 2, twice, 1, &timeline};
    const VkCommandBufferSubmitInfo each = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL, cmd,
                                            0};
    const VkCommandBufferSubmitInfo both[] = {each, each};
    const VkSemaphoreSubmitInfo wait = {
        VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, timeline, before, stage, 0};
    const VkSemaphoreSubmitInfo signal = {
        VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, timeline, after, stage, 0};
    const VkSubmitInfo2 info_2 = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO_2, NULL, 0, 1, &wait, 2, both, 1, &signal};
    rig_signal(r, timeline, before);
    host_memory_fail(1, true);
    RIG_OK(rig_parameter == VERSION_2 ? r->vk.QueueSubmit2(r->queue->handle, 1, &info_2, fence)
                                      : r->vk.QueueSubmit(r->queue->handle, 1, &info, fence));
    host_memory_fail(0, false);
    rig_wait_semaphore(r, timeline, after);
    RIG_OK(r->vk.WaitForFences(r->device, 1, &fence, VK_TRUE, UINT64_MAX));
    finish_work(r);
    run_work(r, cmd);
}

static void only_memory_is_short(const struct rig_run *run)
{
    assert_true(timeline_losses(&run->timeline, "out_of_memory") > 0);
    assert_int_equal(timeline_losses(&run->timeline, "out_of_memory"),
                     timeline_losses(&run->timeline, NULL));
}

#define REPEAT(how)                                                                   \
    repeat_without_memory, .parameter = (how), .zones = WORK_ZONES(1), .losses = "*", \
                           .check = only_memory_is_short

#define EACH(settings) \
    fail_each_allocation, HOSTILE("spare," settings), .check = nothing_is_lost_silently

static const struct rig_case cases[] = {
    {"the driver refuses one", EACH("")},
    {"the driver refuses the rest", EACH(""), .parameter = AND_ALL_AFTER},
    {"the driver refuses one, with no calibration", EACH("calibration=none"), .doors = RIG_LAYER},
    {"the driver refuses one on a transfer queue", EACH("family=transfer"), .doors = RIG_WRAP,
     .parameter = ADDED_FAMILY},
    {"the driver refuses one, with no timelines", EACH("hide_timelines"), .parameter = BARE},
    {"the driver refuses one for helpers", fail_each_allocation,
     HOSTILE("spare", "GPUZONE_DETAIL=submit"), .parameter = SUBMITS_ONLY,
     .check = nothing_is_lost_silently},
    {"malloc refuses one", EACH(""), .parameter = ON_HOST},
    {"malloc refuses the rest", EACH(""), .parameter = ON_HOST | AND_ALL_AFTER},
    {"malloc refuses one on a transfer queue", EACH("family=transfer,calibration=none"),
     .parameter = ON_HOST | ADDED_FAMILY, .doors = RIG_WRAP},
    {"malloc refuses one with a secondary", EACH(""), .parameter = ON_HOST | IN_SECONDARY,
     .doors = RIG_LAYER},
    {"malloc refuses the rest with a secondary that the host resets", EACH("discrete"),
     .parameter = ON_HOST | AND_ALL_AFTER | IN_SECONDARY, .doors = RIG_WRAP},
    {"malloc refuses one with a secondary in a secondary", EACH(""), .no_validation = true,
     .parameter = ON_HOST | IN_SECONDARY | NESTED, .doors = RIG_WRAP},
    {"a batch that repeats a buffer runs with no memory", REPEAT(VERSION_1)},
    {"so it does by vkQueueSubmit2", REPEAT(VERSION_2)},
    {"and with the masks of a group", REPEAT(WITH_GROUP)},
};

RIG_MAIN(cases)
