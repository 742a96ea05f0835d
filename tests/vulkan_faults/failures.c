/* A driver that is late, refuses submits, or loses the device. */
#include "tests/vulkan_faults/work.h"

#include <stdlib.h>
#include <unistd.h>

#define HOLD "delay_ms=3600000,forbid_waits"
#define RELEASE "delay_ms=0,forbid_waits=0"
#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT

enum { SUBMITS_IN_FLIGHT = 16384 };

static void submit_held_work(struct rig *r, int count)
{
    hostile_set(r, HOLD);
    for (int i = 0; i < count; i++)
        RIG_OK(rig_submit(r, 1, (VkCommandBuffer[]){record_work(r, 0)},
                          i % 2 ? rig_fence(r) : VK_NULL_HANDLE));
}

static void complete_late(struct rig *r)
{
    use_added_family(r);
    submit_held_work(r, 300);
    hostile_set(r, RELEASE);
    finish_work(r);
}

static void exit_with_work_held(struct rig *r)
{
    run_work(r, record_work(r, 0));
    submit_held_work(r, 5);
    hostile_set(r, "forbid_waits=0");
    exit(0);
}

static void pass_the_limit(struct rig *r)
{
    VkCommandBuffer cmd = record_work(r, SIMULTANEOUS);
    hostile_set(r, HOLD);
    for (int i = 0; i < SUBMITS_IN_FLIGHT + 10; i++)
        RIG_SUBMIT(r, cmd);
    hostile_set(r, RELEASE);
    finish_work(r);
}

static void submit_is_refused(struct rig *r)
{
    use_added_family(r);
    VkCommandBuffer cmds[] = {record_work(r, 0), record_work(r, 0)};
    VkSubmitInfo batches[2];
    for (size_t i = 0; i < 2; i++)
        batches[i] = (VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                                    .pCommandBuffers = &cmds[i]};
    VkFence fence = rig_fence(r);
    run_work(r, cmds[0]);

    hostile_set(r, "fail_submit=1+");
    RIG_REQUIRE(r->vk.QueueSubmit(r->queue->handle, 2, batches, fence) ==
                VK_ERROR_OUT_OF_DEVICE_MEMORY);
    RIG_REQUIRE(rig_submit(r, 2, cmds, VK_NULL_HANDLE) == VK_ERROR_OUT_OF_DEVICE_MEMORY);
    rig_wait(r);
    RIG_REQUIRE(r->words[1] == 0 && r->vk.GetFenceStatus(r->device, fence) == VK_NOT_READY);

    hostile_set(r, "fail_submit=0");
    RIG_OK(r->vk.QueueSubmit(r->queue->handle, 2, batches, fence));
    finish_work(r);
}

/* A label that a refused submit began or ended is as if that submit had never been tried. */
static void label_spans_a_refused_submit(struct rig *r)
{
    VkCommandBuffer opens = rig_begin(r, NULL, 0);
    VkCommandBuffer closes = rig_begin(r, NULL, 0);
    rig_label(r, opens, "span");
    rig_label_end(r, closes);
    const VkCommandBuffer cmds[] = {rig_end(r, opens), rig_end(r, closes)};
    for (size_t i = 0; i < 2; i++) {
        hostile_set(r, "fail_submit=1");
        RIG_REQUIRE(rig_submit(r, 1, &cmds[i], VK_NULL_HANDLE) == VK_ERROR_OUT_OF_DEVICE_MEMORY);
        RIG_SUBMIT(r, cmds[i]);
    }
}

/* The value that the refused submit was to signal proves nothing of the work before it. */
static void refused_signal_comes_from_the_host(struct rig *r)
{
    VkSemaphore gate = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    VkSemaphore done = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    rig_submit_synced(r, record_work(r, 0), (struct rig_sync){.wait = gate, .wait_value = 1});
    const VkTimelineSemaphoreSubmitInfo values = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                  .signalSemaphoreValueCount = 1,
                                                  .pSignalSemaphoreValues = &(uint64_t){10}};
    const VkSubmitInfo refused = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO, &values,
        .commandBufferCount = 1,       .pCommandBuffers = (VkCommandBuffer[]){record_work(r, 0)},
        .signalSemaphoreCount = 1,     .pSignalSemaphores = &done};
    hostile_set(r, "fail_submit=1");
    RIG_REQUIRE(r->vk.QueueSubmit(r->queue->handle, 1, &refused, VK_NULL_HANDLE) ==
                VK_ERROR_OUT_OF_DEVICE_MEMORY);
    rig_signal(r, done, 11);
    rig_wait_semaphore(r, done, 10);
    usleep(100000); /* for the collector to come by */
    rig_signal(r, gate, 1);
    finish_work(r);
}

/* With no timeline semaphores, gpuzone follows each of these with an empty submit, for its fence.
 */
static void submit_with_fences(struct rig *r)
{
    use_added_family(r);
    for (int i = 0; i < 3; i++) {
        VkFence fence = rig_fence(r);
        RIG_OK(rig_submit(r, 1, (VkCommandBuffer[]){record_work(r, 0)}, fence));
        RIG_OK(r->vk.WaitForFences(r->device, 1, &fence, VK_TRUE, UINT64_MAX));
    }
}

static void a_submit_failed(const struct rig_run *run)
{
    assert_contains(hostile_log(run), "injected vkQueueSubmit");
}

static void lose_work_in_flight(struct rig *r)
{
    use_added_family(r);
    submit_held_work(r, 3);
    hostile_set(r, "lose_device=1,forbid_waits=0");
    for (int i = 0; i < 2; i++)
        RIG_REQUIRE(rig_submit(r, 1, (VkCommandBuffer[]){record_work(r, 0)}, VK_NULL_HANDLE) ==
                    VK_ERROR_DEVICE_LOST);
    RIG_REQUIRE(r->vk.QueueWaitIdle(r->queue->handle) == VK_ERROR_DEVICE_LOST);
    if (rig_parameter)
        exit(0);
}

static void recover_on_a_new_device(struct rig *r)
{
    lose_work_in_flight(r);
    hostile_set(r, RELEASE);
    struct rig *fresh = rig_open_sibling(r, &(struct rig_setup){0});
    run_work(fresh, record_work(fresh, 0));
    rig_close(fresh);
}

#define TRANSFER HOSTILE("family=transfer"), .setup.all_queues = true
/* Validation takes a refused submit for pending work, even when nothing is traced. */
#define REFUSES .no_validation = true
#define LOST REFUSES, .losses = "device_lost=12 submit_failed=2"

static const struct rig_case cases[] = {
    {"late completion", complete_late, HOSTILE(""), .zones = WORK_ZONES(300)},
    {"late completion on a transfer queue", complete_late, TRANSFER, .zones = WORK_ZONES(300)},
    {"late completion, by fences", complete_late, HOSTILE("hide_timelines"), .setup.bare = true,
     .zones = WORK_ZONES(300)},
    {"late probes of the clock", submit_with_fences, HOSTILE("calibration=none,delay_ms=150"),
     .zones = WORK_ZONES(3)},
    {"exit with work in flight", exit_with_work_held, HOSTILE(""), .zones = WORK_ZONES(1),
     .losses = "never_finished=20"},
    /* Calibrated, since a late probe of the clock would be one of those in flight. */
    {"too many submits in flight", pass_the_limit,
     HOSTILE("calibration=ext", "GPUZONE_DETAIL=submit"), .swiftshader = true,
     .no_validation = true, .zones = "submit=16384 zone=16384", .losses = "results_full=20"},

    {"refused submits", submit_is_refused, REFUSES, HOSTILE(""), .zones = WORK_ZONES(3),
     .losses = "submit_failed=3"},
    {"refused submits on a transfer queue", submit_is_refused, REFUSES, TRANSFER,
     .zones = WORK_ZONES(3), .losses = "submit_failed=3"},
    {"a label across refused submits", label_spans_a_refused_submit, REFUSES, HOSTILE(""),
     .zones = "submit=2 command_buffer=2 label=1", .losses = "submit_failed=2"},
    {"a refused submit's signal comes from the host", refused_signal_comes_from_the_host, REFUSES,
     HOSTILE(""), .zones = WORK_ZONES(1), .losses = "submit_failed=1"},
    {"one follow-up submit is refused", submit_with_fences,
     HOSTILE("hide_timelines,fail_empty_submit=2"), .setup.bare = true, .zones = WORK_ZONES(3),
     REFUSES, .check = a_submit_failed},
    {"every follow-up submit is refused", submit_with_fences,
     HOSTILE("hide_timelines,fail_empty_submit=1+"), .setup.bare = true, .zones = WORK_ZONES(3),
     REFUSES, .check = a_submit_failed},
    {"a probe of the clock is refused", submit_with_fences,
     HOSTILE("calibration=none,fail_submit=1"), .zones = WORK_ZONES(3), REFUSES,
     .check = a_submit_failed},

    {"device lost", lose_work_in_flight, HOSTILE(""), .zones = "", LOST},
    {"device lost, on a transfer queue", lose_work_in_flight, TRANSFER, .zones = "", LOST},
    {"device lost, then exit", lose_work_in_flight, HOSTILE(""), .parameter = 1, .zones = "", LOST},
    {"device lost, then another made", recover_on_a_new_device, HOSTILE(""), .zones = WORK_ZONES(1),
     LOST},
};

RIG_MAIN(cases)
