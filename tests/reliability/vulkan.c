/* GPU work through sudden endings, hangs, forks and the flight recorder. */
#include "tests/support/await.h"
#include "tests/vulkan_faults/work.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOLD "delay_ms=3600000"

static void dies_after_work(struct rig *r)
{
    for (int i = 0; i < 20; i++)
        RIG_SUBMIT(r, record_work(r, 0));
    finish_work(r);
    await_gpu_zones("submit", 20);
    if (rig_parameter)
        execl("/bin/true", "true", (char *)NULL);
    _exit(0);
}

static void submit_named(struct rig *r, const char *name, const char *label)
{
    VkCommandBuffer cmd = rig_begin(r, name, 0);
    rig_labelled_fill(r, cmd, label);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

/* With the parameter, the CPU goes on for far longer than the flight recorder keeps. */
static void hangs(struct rig *r)
{
    submit_named(r, "healthy", "fine");
    rig_wait(r);
    await_gpu_zones("submit", 1);
    hostile_set(r, HOLD);
    submit_named(r, "culprit", "endless loop");
    for (int i = 0; i < rig_parameter; i++) {
        GPUZONE_SCOPE("spinning");
    }
    _exit(0);
}

static void hung_work_is_named(const struct rig_run *run)
{
    assert_string_equal(rig_tally(run, "name", .type = "unfinished_gpu_zone"),
                        "culprit=1 endless loop=1 submit=1");
}

static void forks(struct rig *r)
{
    run_work(r, record_work(r, 0));
    hostile_set(r, HOLD);
    RIG_SUBMIT(r, record_work(r, 0));
    /* It has no collector, and must neither wait for one nor ask the driver about our fences. */
    pid_t child = fork();
    if (child == 0) {
        gpuzone_stop();
        _exit(0);
    }
    int status;
    RIG_REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    hostile_set(r, "delay_ms=0");
    finish_work(r);
}

/* Quick frames on the CPU; with the parameter, the GPU takes long over one frame's work. */
static void gpu_hitch(struct rig *r)
{
    VkSemaphore gate = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    VkEvent started, event;
    const VkEventCreateInfo info = {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    RIG_OK(DEVICE_FUNCTION(r, vkCreateEvent)(r->device, &info, NULL, &started));
    RIG_OK(DEVICE_FUNCTION(r, vkCreateEvent)(r->device, &info, NULL, &event));
    gpuzone_frame_mark();
    VkCommandBuffer cmd = rig_begin(r, "slow", 0);
    DEVICE_FUNCTION(r, vkCmdSetEvent)(cmd, started, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    if (rig_parameter)
        DEVICE_FUNCTION(r, vkCmdWaitEvents)
    (cmd, 1, &event, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, NULL, 0, NULL,
     0, NULL);
    /* Without the parameter it is held as long, but before it starts: that is no GPU time. */
    rig_submit_synced(r, rig_end(r, cmd),
                      (struct rig_sync){.wait = rig_parameter ? NULL : gate, .wait_value = 1});
    while (rig_parameter &&
           DEVICE_FUNCTION(r, vkGetEventStatus)(r->device, started) != VK_EVENT_SET)
        usleep(1000);
    for (int frame = 0; frame < 110; frame++) {
        usleep(10000);
        gpuzone_frame_mark();
    }
    RIG_OK(DEVICE_FUNCTION(r, vkSetEvent)(r->device, event));
    rig_signal(r, gate, 1);
    rig_wait(r);
    DEVICE_FUNCTION(r, vkDestroyEvent)(r->device, started, NULL);
    DEVICE_FUNCTION(r, vkDestroyEvent)(r->device, event, NULL);
}

static const char *snapshot_of(const struct rig_run *run)
{
    return test_format("%.*s-snapshot-1.gpuz", (int)strlen(run->trace_path) - 5, run->trace_path);
}

static void snapshot_has_the_slow_work(const struct rig_run *run)
{
    struct timeline snapshot = timeline_load(snapshot_of(run));
    assert_true(event_duration_ns(timeline_only(&snapshot, .name = "slow")) > 1000000000);
    timeline_free(&snapshot);
}

static void there_is_no_snapshot(const struct rig_run *run)
{
    assert_false(file_exists(snapshot_of(run)));
}

static void hangs_and_is_saved(struct rig *r)
{
    hostile_set(r, HOLD);
    submit_named(r, "culprit", "endless loop");
    usleep(1600000);
    RIG_REQUIRE(gpuzone_snapshot() == GPUZONE_OK);
    _exit(0);
}

static void snapshot_names_the_hung_work(const struct rig_run *run)
{
    struct rig_run snapshot = {.timeline = timeline_load(snapshot_of(run))};
    hung_work_is_named(&snapshot);
    timeline_free(&snapshot.timeline);
}

static const struct rig_case cases[] = {
    {"finished work outlives _exit", dies_after_work, HOSTILE(""), .zones = WORK_ZONES(20)},
    {"finished work outlives exec", dies_after_work, HOSTILE("calibration=none"), .parameter = 1,
     .zones = WORK_ZONES(20)},
    {"a hang names what did not finish", hangs, HOSTILE(""),
     .zones = "submit=1 command_buffer=1 label=1", .losses = "never_finished=3",
     .check = hung_work_is_named},
    {"a hang outlasts the flight recorder", hangs, HOSTILE("", "GPUZONE_KEEP=1M"),
     .parameter = 1000000, .doors = RIG_LAYER, .zones = "", .losses = "never_finished=3",
     .check = hung_work_is_named},
    {"a snapshot names a hang", hangs_and_is_saved, HOSTILE(""), .doors = RIG_LAYER, .zones = "",
     .losses = "never_finished=3", .check = snapshot_names_the_hung_work},
    {"a fork with work in flight", forks, HOSTILE(""), .zones = WORK_ZONES(2)},
    {"slow GPU work is a hitch", gpu_hitch, .parameter = 1, .environment = {"GPUZONE_ON_HITCH=1s"},
     .doors = RIG_LAYER, .swiftshader = true, .no_validation = true,
     .message = "a slow frame is saved", .check = snapshot_has_the_slow_work},
    {"waiting to start is no hitch", gpu_hitch, .environment = {"GPUZONE_ON_HITCH=1s"},
     .doors = RIG_LAYER, .swiftshader = true, .no_validation = true, .check = there_is_no_snapshot},
};

RIG_MAIN(cases)
