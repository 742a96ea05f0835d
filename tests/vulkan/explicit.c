/* gpu_zone_begin and gpu_zone_end, and recordings that the program starts and stops itself. */
#include "tests/support/await.h"
#include "tests/support/no_threads.h"
#include "tests/vulkan/rig/case.h"

#include <gpuzone/gpu.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *record_zone(void *argument)
{
    struct rig *r = argument;
    char name[] = "shadows";
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_tell("record tid", gettid());
    rig_tell("before recording", rig_now_ns());
    rig_tell("line", __LINE__ + 1);
    gpu_zone_begin(cmd, name);
    rig_tell("after recording", rig_now_ns());
    strcpy(name, "wrong");
    rig_stamp(r, cmd, "shadows");
    gpu_zone_end(cmd);
    return rig_end(r, cmd);
}

static void record_and_submit_apart(struct rig *r)
{
    pthread_t thread;
    void *cmd;
    RIG_REQUIRE(pthread_create(&thread, NULL, record_zone, r) == 0);
    RIG_REQUIRE(pthread_join(thread, &cmd) == 0);
    usleep(2000);
    rig_tell("before submitting", rig_now_ns());
    RIG_SUBMIT(r, cmd);
    rig_tell("after submitting", rig_now_ns());
}

/* The slack is for the conversion from the processor's counter. */
static void assert_between(const struct rig_run *run, int64_t time_ns, const char *action)
{
    const int64_t slack_ns = 100000;
    assert_in_range(time_ns, rig_note(run, test_format("before %s", action)) - slack_ns,
                    rig_note(run, test_format("after %s", action)) + slack_ns);
}

static void check_origin(const struct rig_run *run)
{
    yajl_val zone = rig_zone(run, "shadows");
    assert_string_equal(event_string(zone, "file"), __FILE__);
    assert_string_equal(event_string(zone, "function"), "record_zone");
    assert_int_equal(event_integer(zone, "line"), rig_note(run, "line"));
    assert_int_equal(event_integer(zone, "pid"), run->outcome.pid);
    assert_int_equal(event_integer(zone, "record_tid"), rig_note(run, "record tid"));
    assert_int_equal(event_integer(zone, "submit_tid"), run->outcome.pid);
    assert_between(run, event_integer(zone, "record_ns"), "recording");
    assert_between(run, event_integer(zone, "submit_ns"), "submitting");
}

static void zone_around_fill(struct rig *r, VkCommandBuffer cmd, const char *name)
{
    gpu_zone_begin(cmd, name);
    rig_fill(r, cmd);
    gpu_zone_end(cmd);
}

static VkCommandBuffer record(struct rig *r, const char *name, VkCommandBufferUsageFlags usage)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, usage);
    zone_around_fill(r, cmd, name);
    return rig_end(r, cmd);
}

/* One call site gives both a and b. Zones and labels pair apart. */
static void spanning(struct rig *r)
{
    VkCommandBuffer first = rig_begin(r, NULL, 0);
    gpu_zone_begin(first, "long");
    zone_around_fill(r, first, "a");
    rig_label(r, first, "crossing");
    VkCommandBuffer second = rig_begin(r, NULL, 0);
    rig_stamp(r, second, "long");
    gpu_zone_end(second);
    zone_around_fill(r, second, "b");
    rig_label_end(r, second);
    RIG_SUBMIT(r, rig_end(r, first));
    RIG_SUBMIT(r, rig_end(r, second));
}

static void unbalanced(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    gpu_zone_end(cmd);
    gpu_zone_begin(cmd, "open");
    zone_around_fill(r, cmd, "a");
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void three_zones(struct rig *r)
{
    for (int i = 0; i < 3; i++)
        RIG_SUBMIT(r, record(r, "a", 0));
}

static void check_one_line_of_advice(const struct rig_run *run)
{
    assert_int_equal(count_occurrences(run->outcome.err, "gpuzone: "), 1);
    assert_contains(run->outcome.err, "gpuzone record");
    assert_lacks(run->outcome.out, "Validation");
}

static void start(const char *suffix)
{
    char path[4096];
    snprintf(path, sizeof path, "%s%s", getenv("RIG_OUTPUT"), suffix);
    const gpuzone_options options = {.struct_size = sizeof options, .output_path = path};
    gpuzone_status status = gpuzone_start(&options);
    RIG_REQUIRE(status == GPUZONE_OK || status == GPUZONE_ERROR_DISABLED);
}

static void run_times(struct rig *r, VkCommandBuffer cmd, int count)
{
    for (int i = 0; i < count; i++) {
        RIG_SUBMIT(r, cmd);
        rig_wait(r);
    }
}

/* Each execution takes 256 KiB of the 64 MiB. Those that fill it go to a recording of their own. */
static void fill_result_memory(struct rig *r)
{
    VkSemaphore timeline = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    start(".earlier");
    VkCommandBuffer cmd = rig_begin(r, NULL, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    rig_fill(r, cmd); /* zones before the first command take no stamps */
    for (int i = 0; i < 8192; i++) {
        gpu_zone_begin(cmd, "a");
        gpu_zone_end(cmd);
    }
    rig_submit_synced(r, rig_end(r, cmd), (struct rig_sync){.wait = timeline, .wait_value = 1});
    for (int i = 1; i < 256; i++)
        RIG_SUBMIT(r, cmd);
    gpuzone_stop();
    start("");
    RIG_SUBMIT(r, cmd);
    rig_signal(r, timeline, 1);
    rig_wait(r);
    await_other_threads_asleep();
    run_times(r, cmd, 1);
}

static void start_later(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, "main", 0);
    zone_around_fill(r, cmd, "a");
    rig_labelled_fill(r, cmd, "b");
    rig_pass(r, cmd);
    run_times(r, rig_end(r, cmd), 2);
    start("");
    run_times(r, cmd, 3);
    gpuzone_stop();
    run_times(r, cmd, 4);
    start(".second");
    run_times(r, cmd, 5);
    gpuzone_stop();
}

/* Each file must define the names and the queue for itself. */
static void check_both_recordings(const struct rig_run *run)
{
    assert_string_equal(rig_tally(run, "name", .type = "gpu_zone"),
                        "a=3 b=3 main=3 pass 32x16 RGBA8=3 submit=3");
    struct rig_run second = {.timeline = timeline_load(test_format("%s.second", run->trace_path))};
    assert_string_equal(rig_tally(&second, "name", .type = "gpu_zone"),
                        "a=5 b=5 main=5 pass 32x16 RGBA8=5 submit=5");
    assert_string_equal(rig_tally(&second, "queue", .kind = "zone"), "Vulkan graphics queue 0.0=5");
    assert_no_loss(&second.timeline);
    timeline_free(&second.timeline);
}

static void one_time_recorded_early(struct rig *r)
{
    VkCommandBuffer early = record(r, "early", VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    start("");
    RIG_SUBMIT(r, early, record(r, "a", VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT));
}

/* The stuck work finishes during the second recording, where it does not belong. */
static void stop_with_work_in_flight(struct rig *r)
{
    VkSemaphore timeline = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    start("");
    rig_submit_synced(r, record(r, "stuck", 0),
                      (struct rig_sync){.wait = timeline, .wait_value = 1});
    gpuzone_stop();
    start(".second");
    rig_signal(r, timeline, 1);
    run_times(r, record(r, "a", 0), 1);
}

static void check_second_recording_is_clean(const struct rig_run *run)
{
    struct rig_run second = {.timeline = timeline_load(test_format("%s.second", run->trace_path))};
    assert_string_equal(rig_tally(&second, "name", .type = "gpu_zone"),
                        "a=1 command buffer=1 submit=1");
    assert_no_loss(&second.timeline);
    timeline_free(&second.timeline);
}

struct gate {
    struct rig *rig;
    VkSemaphore timeline;
    uint64_t value;
};

static void *signal_soon(void *argument)
{
    const struct gate *gate = argument;
    usleep(20000);
    rig_signal(gate->rig, gate->timeline, gate->value);
    return NULL;
}

/* A loaded machine may not finish the work in time, so this tries until a stop was short. */
static void stop_before_work_ends(struct rig *r)
{
    struct gate gate = {r, rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE), 0};
    const char *path = getenv("RIG_OUTPUT");
    RIG_REQUIRE(path);
    for (int64_t stop_ns = INT64_MAX; stop_ns >= 100000000 && ++gate.value < 20;) {
        pthread_t thread;
        unlink(path);
        start("");
        rig_submit_synced(r, record(r, "last", 0),
                          (struct rig_sync){.wait = gate.timeline, .wait_value = gate.value});
        RIG_REQUIRE(pthread_create(&thread, NULL, signal_soon, &gate) == 0);
        const int64_t began_ns = rig_now_ns();
        gpuzone_stop();
        stop_ns = rig_now_ns() - began_ns;
        RIG_REQUIRE(pthread_join(thread, NULL) == 0);
        rig_wait(r);
    }
}

static void start_with_zones_recorded(struct rig *r)
{
    VkCommandBuffer cmd = record(r, "a", 0);
    start("");
    run_times(r, cmd, 2);
    gpuzone_stop();
}

static void check_advice_for_pair(const struct rig_run *run)
{
    assert_int_equal(count_occurrences(run->outcome.err, "gpuzone: "), 1);
    assert_contains(run->outcome.err, "VK_LOADER_LAYERS_ENABLE=VK_LAYER_GPUZONE_trace");
    assert_lacks(run->outcome.err, "record");
}

/* The end is as sudden as a crash, so the last wait must have collected the last results. */
static void without_thread(struct rig *r)
{
    VkCommandBuffer cmd = record(r, "a", 0);
    RIG_REQUIRE(forbid_new_threads());
    run_times(r, cmd, 20);
    _exit(0);
}

static const struct rig_case cases[] = {
    {"a zone knows its source, threads and times", record_and_submit_apart,
     .doors = RIG_LAYER | RIG_WRAP | RIG_PROTOTYPES, .zones = "submit=1 command_buffer=1 zone=1",
     .check = check_origin},
    {"a zone spans submits and crosses a label", spanning,
     .zones = "submit=2 command_buffer=2 label=1 zone=3",
     .edges = "<long <a a> <crossing long> <b b> crossing>"},
    {"unbalanced zones are counted", unbalanced, .zones = "submit=1 command_buffer=1 zone=1",
     .losses = "never_ended=1 unmatched_end=1", .edges = "<a a>"},
    {"zones on an unknown device are counted", three_zones, .doors = RIG_NO_DOOR, .zones = "",
     .losses = "unknown_device=3", .message = "gpuzone_vulkan_wrap",
     .check = check_one_line_of_advice},
    {"results past 64 MiB in flight are counted, until there is room", fill_result_memory,
     .starts_itself = true, .environment = {"GPUZONE_TEST_HOSTILE=calibration=ext"},
     .doors = RIG_LAYER, .swiftshader = true, .no_validation = true,
     .zones = "submit=1 command_buffer=1 zone=8192", .losses = "results_full=8194"},
    {"a buffer recorded earlier serves two recordings", start_later, .starts_itself = true,
     .doors = RIG_ALL_DOORS, .check = check_both_recordings},
    {"so it does with no calibration", start_later, .starts_itself = true, .swiftshader = true,
     .check = check_both_recordings},
    {"a one-time buffer recorded earlier is counted", one_time_recorded_early,
     .starts_itself = true, .zones = "submit=1 command_buffer=2 zone=1",
     .losses = "recorded_early=1", .edges = "<a a>"},
    {"zones that were recorded earlier on an unknown device are counted", start_with_zones_recorded,
     .starts_itself = true, .doors = RIG_NO_DOOR, .zones = "", .losses = "unknown_device=1",
     .message = "gpuzone::vulkan", .check = check_advice_for_pair},
    {"with no thread, the program's waits collect", without_thread, .doors = RIG_LAYER,
     .no_validation = true, .zones = "submit=20 command_buffer=20 zone=20",
     .software_only = "a driver may start threads at any time"},
    {"stopping waits for the last work", stop_before_work_ends, .no_validation = true,
     .starts_itself = true, .zones = "submit=1 command_buffer=1 zone=1"},
    {"stopping gives up on work that is stuck", stop_with_work_in_flight, .no_validation = true,
     .starts_itself = true, .zones = "", .losses = "never_finished=3",
     .check = check_second_recording_is_clean},
};

RIG_MAIN(cases)
