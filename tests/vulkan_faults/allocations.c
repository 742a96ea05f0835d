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

static struct rig *first_device;

/* Where gpuzone can neither pass a call on nor keep it legal without memory, it may say so. */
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

static void run_despite_refusal(struct rig *r, VkCommandBuffer cmd, VkFence fence)
{
    VkResult result = rig_submit(r, 1, &cmd, fence);
    RIG_OK(is_refused(result) ? rig_submit(r, 1, &cmd, fence) : result);
    finish_work(r);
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
    VkCommandBuffer cmd = record_work(r, 0);
    run_despite_refusal(r, cmd, VK_NULL_HANDLE);
    run_despite_refusal(r, cmd, fence);
    RIG_OK(r->vk.GetFenceStatus(r->device, fence));
    run_despite_refusal(r, record_work(r, 0), VK_NULL_HANDLE);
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
    /* Even on the host's route there are a query pool and a semaphore to make. */
    assert_true(devices > 2);
    for (int64_t device = 1; device <= devices; device++)
        check_device(run, device, device < devices);
}

#define EACH(settings) \
    fail_each_allocation, HOSTILE("spare," settings), .check = nothing_is_lost_silently

static const struct rig_case cases[] = {
    {"the driver refuses one", EACH("")},
    {"the driver refuses the rest", EACH(""), .parameter = AND_ALL_AFTER},
    {"the driver refuses one, with no calibration", EACH("calibration=none"), .doors = RIG_LAYER},
    {"the driver refuses one on a transfer queue", EACH("family=transfer"), .doors = RIG_WRAP,
     .parameter = ADDED_FAMILY},
    {"the driver refuses one, with no timelines", EACH("hide_timelines"), .parameter = BARE},
    {"the driver refuses one for spacers", fail_each_allocation,
     HOSTILE("spare", "GPUZONE_DETAIL=submit"), .parameter = SUBMITS_ONLY,
     .check = nothing_is_lost_silently},
    {"malloc refuses one", EACH(""), .parameter = ON_HOST},
    {"malloc refuses the rest", EACH(""), .parameter = ON_HOST | AND_ALL_AFTER},
    {"malloc refuses one on a transfer queue", EACH("family=transfer,calibration=none"),
     .parameter = ON_HOST | ADDED_FAMILY, .doors = RIG_WRAP},
};

RIG_MAIN(cases)
