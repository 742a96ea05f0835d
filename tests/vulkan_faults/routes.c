/* What gpuzone asks of the GPU and the driver: no reset, copy or submit that the host can spare it.
 * The mock driver counts those, and holds work back so that it is sure to be pending. */
#include "tests/vulkan_faults/work.h"

#include <gpuzone/gpuzone.h>
#include <stdlib.h>
#include <string.h>

#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT

enum { RUNS = 40 };

static void run_with_fence(struct rig *r, VkCommandBuffer cmd)
{
    VkFence fence = rig_fence(r);
    RIG_OK(rig_submit(r, 1, &cmd, fence));
    RIG_OK(r->vk.WaitForFences(r->device, 1, &fence, VK_TRUE, UINT64_MAX));
}

/* The parameter is the buffer's usage. */
static void resubmit_when_idle(struct rig *r)
{
    VkCommandBuffer cmd = record_work(r, (VkCommandBufferUsageFlags)rig_parameter);
    for (int i = 0; i < RUNS; i++)
        run_with_fence(r, cmd);
}

static void resubmit_when_pending(struct rig *r)
{
    VkCommandBuffer cmd = record_work(r, SIMULTANEOUS);
    hostile_set(r, "delay_ms=3600000,forbid_waits");
    for (int i = 0; i < 3; i++)
        RIG_SUBMIT(r, cmd);
    hostile_set(r, "delay_ms=0,forbid_waits=0");
    rig_wait(r);
    for (int i = 3; i < RUNS; i++)
        run_with_fence(r, cmd);
}

static void resubmit_many_when_pending(struct rig *r)
{
    VkCommandBuffer cmds[RUNS / 2];
    for (size_t i = 0; i < RUNS / 2; i++)
        cmds[i] = record_work(r, SIMULTANEOUS);
    hostile_set(r, "delay_ms=3600000");
    for (int i = 0; i < 2; i++)
        RIG_OK(rig_submit(r, RUNS / 2, cmds, VK_NULL_HANDLE));
    hostile_set(r, "delay_ms=0");
}

static void first_copy_is_refused(struct rig *r)
{
    VkCommandBuffer cmd = record_work(r, SIMULTANEOUS);
    hostile_set(r, "delay_ms=3600000");
    RIG_SUBMIT(r, cmd);
    hostile_set(r, "fail_submit=1");
    RIG_SUBMIT(r, cmd);
    hostile_set(r, "delay_ms=0");
}

/* The first execution's results must not wait for the second, which never starts. */
static void second_execution_is_stuck(struct rig *r)
{
    VkCommandBuffer cmd = record_work(r, SIMULTANEOUS);
    VkSemaphore never = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    VkSemaphore start = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    VkSemaphore done = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    rig_submit_synced(
        r, cmd,
        (struct rig_sync){.wait = start, .wait_value = 1, .signal = done, .signal_value = 1});
    if (rig_parameter)
        rig_submit_synced(r, NULL, (struct rig_sync){.wait = never, .wait_value = 1});
    rig_submit_synced(r, cmd, (struct rig_sync){.wait = never, .wait_value = 1});
    rig_signal(r, start, 1);
    rig_wait_semaphore(r, done, 1);
    exit(0);
}

/* Work submitted while recording is off has no signal of ours, and may still be pending. */
static void pending_since_before_recording(struct rig *r)
{
    VkCommandBuffer cmd = record_work(r, SIMULTANEOUS);
    VkSemaphore start = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    rig_submit_synced(r, cmd, (struct rig_sync){.wait = start, .wait_value = 1});
    const gpuzone_options options = {.struct_size = sizeof options,
                                     .output_path = getenv("RIG_OUTPUT")};
    RIG_REQUIRE(gpuzone_start(&options) == GPUZONE_OK);
    RIG_SUBMIT(r, cmd);
    rig_signal(r, start, 1);
}

/* Validation would stall, and then object, if it were asked about the work during the signal. */
static void work_ends_during_signal(struct rig *r)
{
    VkSemaphore start = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    for (uint64_t value = 1; value <= 10; value++) {
        rig_submit_synced(r, record_work(r, 0),
                          (struct rig_sync){.wait = start, .wait_value = value});
        rig_signal(r, start, value);
    }
}

/* Our signal needs a longer array in a structure that lies behind one that cannot be copied. */
static void signal_behind_unknown_structure(struct rig *r)
{
    VkSemaphore done = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    VkCommandBuffer cmd = record_work(r, 0);
    for (uint64_t value = 1; value <= RUNS; value++) {
        const VkTimelineSemaphoreSubmitInfo values = {
            VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, .signalSemaphoreValueCount = 1,
            .pSignalSemaphoreValues = &value};
        const VkBaseInStructure unknown = {(VkStructureType)1000999000, (const void *)&values};
        const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, &unknown,
                                   .commandBufferCount = 1,       .pCommandBuffers = &cmd,
                                   .signalSemaphoreCount = 1,     .pSignalSemaphores = &done};
        RIG_OK(r->vk.QueueSubmit(r->queue->handle, 1, &info, VK_NULL_HANDLE));
        rig_wait_semaphore(r, done, value);
    }
}

/* Each execution has times of its own, after those of the last. */
static void assert_asked(const struct rig_run *run, bool resets, bool copies, size_t submits)
{
    const char *log = hostile_log(run);
    assert_int_equal(count_occurrences(log, "reset\n") > 0, resets);
    assert_int_equal(count_occurrences(log, "copy\n") > 0, copies);
    assert_int_equal(count_occurrences(log, "submit "), submits);
    int64_t last_ns = 0;
    timeline_each (zone, &run->timeline, .type = "gpu_zone", .kind = "zone") {
        assert_true(event_integer(zone, "start_ns") > last_ns);
        last_ns = event_integer(zone, "end_ns");
    }
}

static void asks_nothing(const struct rig_run *run)
{
    assert_asked(run, false, false, RUNS);
}

static void asks_for_resets(const struct rig_run *run)
{
    assert_asked(run, true, false, RUNS);
}

static void asks_for_both(const struct rig_run *run)
{
    assert_asked(run, true, true, RUNS);
}

static void asks_for_fences(const struct rig_run *run)
{
    assert_asked(run, false, false, 2 * (size_t)RUNS);
}

static void asks_for_one_submit(const struct rig_run *run)
{
    assert_asked(run, true, true, 2 + 1);
}

/* One submit saves the first execution. The last ones are the host's again. */
static void asks_for_a_while(const struct rig_run *run)
{
    assert_asked(run, true, true, RUNS + 1);
    const char *last_submits = hostile_log(run);
    for (int i = 0; i < RUNS - 10; i++)
        last_submits = strstr(last_submits, "submit ") + 1;
    assert_lacks(last_submits, "reset\n");
    assert_lacks(last_submits, "copy\n");
}

/* Calibrated, since probes of the clock are submits too. */
#define ON_HOST(settings) HOSTILE("calibration=ext," settings), .swiftshader = true
#define ALL_RUNS .zones = WORK_ZONES(40)

static const struct rig_case cases[] = {
    {"the host resets and reads", resubmit_when_idle, ON_HOST(""), ALL_RUNS, .check = asks_nothing},
    {"so it does in Vulkan 1.0", resubmit_when_idle, ON_HOST(""), ALL_RUNS,
     .setup.api_version = VK_API_VERSION_1_0, .check = asks_nothing},
    {"so it does in Vulkan 1.1", resubmit_when_idle, ON_HOST(""), ALL_RUNS,
     .setup.api_version = VK_API_VERSION_1_1, .check = asks_nothing},
    {"so it does for a simultaneous buffer that is idle", resubmit_when_idle, ON_HOST(""), ALL_RUNS,
     .parameter = SIMULTANEOUS, .check = asks_nothing},
    {"so it does at submit detail", resubmit_when_idle,
     HOSTILE("calibration=ext", "GPUZONE_DETAIL=submit"), .swiftshader = true,
     .zones = "submit=40 zone=40", .check = asks_nothing},
    {"with no host reset, the GPU only resets", resubmit_when_idle, ON_HOST("hide_host_reset"),
     ALL_RUNS, .setup.bare = true, .check = asks_for_resets},
    {"where reads block, the GPU copies", resubmit_when_idle, HOSTILE(""), ALL_RUNS,
     .doors = RIG_LAYER, .check = asks_for_both},
    {"with no timelines, a fence follows the program's", resubmit_when_idle,
     ON_HOST("hide_timelines"), ALL_RUNS, .setup.bare = true, .parameter = SIMULTANEOUS,
     .check = asks_for_fences},
    {"a signal that does not fit gets a batch of its own", signal_behind_unknown_structure,
     ON_HOST(""), ALL_RUNS, .no_validation = true, .message = "sType: 1000999000",
     .check = asks_nothing},

    {"the GPU copies for a buffer that is pending", resubmit_when_pending, ON_HOST(""), ALL_RUNS,
     .check = asks_for_a_while},
    {"one submit copies for all that are pending", resubmit_many_when_pending, ON_HOST(""),
     .zones = "submit=2 command_buffer=40 label=40 zone=40", .check = asks_for_one_submit},
    {"so it does with no timelines", resubmit_when_pending, ON_HOST("hide_timelines"), ALL_RUNS,
     .setup.bare = true},
    {"so it does with no host reset", resubmit_when_pending, ON_HOST("hide_host_reset"), ALL_RUNS,
     .setup.bare = true},
    {"so it does if that was not recorded", pending_since_before_recording, ON_HOST(""),
     .starts_itself = true, .no_validation = true, .zones = WORK_ZONES(1)},
    {"nothing is asked during the program's signal", work_ends_during_signal,
     HOSTILE("slow_signal_ms=20"), .zones = WORK_ZONES(10)},
    {"a refused copy loses one execution", first_copy_is_refused, ON_HOST(""),
     .no_validation = true, .zones = WORK_ZONES(1), .losses = "submit_failed=4"},
    {"a stuck execution does not hold back the one before", second_execution_is_stuck, ON_HOST(""),
     .no_validation = true, .zones = WORK_ZONES(1), .losses = "never_finished=4"},
    {"finished work whose copy is stuck is not called unfinished", second_execution_is_stuck,
     ON_HOST(""), .parameter = true, .no_validation = true, .zones = "",
     .losses = "never_finished=4 simultaneous_use=4"},
};

RIG_MAIN(cases)
