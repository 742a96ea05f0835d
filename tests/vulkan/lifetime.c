/* Command buffers that are reused, reset and freed, and the ways of submitting them. */
#include "tests/support/await.h"
#include "tests/vulkan/rig/case.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define ONE_TIME VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT

enum { THREADS = 8, BUFFERS_PER_THREAD = 25, WAITING_SUBMITS = 400, IN_FLIGHT_LIMIT = 16384 };

static void record_again(struct rig *r)
{
    static const char *const labels[] = {"a", "b", "c"};
    VkCommandBuffer cmd = rig_allocate(r, r->queue->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    for (uint32_t i = 0; i < RIG_COUNT(labels); i++) {
        rig_restart(r, cmd, ONE_TIME);
        rig_label(r, cmd, labels[i]);
        rig_stamp(r, cmd, labels[i]);
        rig_pass(r, cmd);
        rig_label_end(r, cmd);
        RIG_SUBMIT(r, rig_end(r, cmd));
        rig_wait(r);
    }
}

static void resubmit(struct rig *r)
{
    VkCommandBuffer cmd = rig_record(r, "a", 0);
    for (int i = 0; i < 200; i++) {
        RIG_SUBMIT(r, cmd);
        rig_wait(r);
    }
}

static void resubmit_in_flight(struct rig *r)
{
    VkCommandBuffer cmd = rig_record(r, "a", SIMULTANEOUS);
    for (int i = 0; i < 200; i++)
        RIG_SUBMIT(r, cmd);
}

/* A result left from an earlier execution would repeat a time. */
static void check_each_execution_is_new(const struct rig_run *run)
{
    int64_t last_ns = 0;
    timeline_each (zone, &run->timeline, .kind = "label") {
        assert_true(event_integer(zone, "start_ns") >= last_ns);
        assert_true(event_duration_ns(zone) > 0);
        last_ns = event_integer(zone, "end_ns");
    }
}

static void repeat_in_batch(struct rig *r)
{
    VkCommandBuffer a = rig_record(r, "a", SIMULTANEOUS);
    RIG_SUBMIT(r, a, a, rig_record(r, "b", 0), a);
}

static void several_batches(struct rig *r)
{
    VkCommandBuffer a = rig_record(r, "a", SIMULTANEOUS);
    const VkCommandBuffer cmds[] = {a, rig_record(r, "b", 0), a};
    const VkStructureType type = VK_STRUCTURE_TYPE_SUBMIT_INFO;
    const VkSubmitInfo infos[] = {{type, .commandBufferCount = 2, .pCommandBuffers = cmds},
                                  {.sType = type},
                                  {type, .commandBufferCount = 1, .pCommandBuffers = &cmds[2]},
                                  {.sType = type}};
    RIG_OK(r->vk.QueueSubmit(r->queue->handle, RIG_COUNT(infos), infos, VK_NULL_HANDLE));
}

static void several_batches2(struct rig *r)
{
    VkCommandBuffer a = rig_record(r, "a", SIMULTANEOUS);
    const VkStructureType cmd_type = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO;
    const VkCommandBufferSubmitInfo cmds[] = {{cmd_type, .commandBuffer = a},
                                              {cmd_type, .commandBuffer = rig_record(r, "b", 0)},
                                              {cmd_type, .commandBuffer = a, .deviceMask = 1}};
    const VkStructureType type = VK_STRUCTURE_TYPE_SUBMIT_INFO_2;
    const VkSubmitInfo2 infos[] = {
        {type, .commandBufferInfoCount = 2, .pCommandBufferInfos = cmds},
        {.sType = type},
        {type, .commandBufferInfoCount = 1, .pCommandBufferInfos = &cmds[2]}};
    RIG_OK(r->vk.QueueSubmit2(r->queue->handle, RIG_COUNT(infos), infos, rig_fence(r)));
}

static void never_submit(struct rig *r)
{
    rig_record(r, "ended", 0);
    rig_label(r, rig_begin(r, NULL, 0), "still recording");
    VkCommandBuffer cmd = rig_record(r, "replaced", 0);
    rig_restart(r, cmd, 0);
    rig_labelled_fill(r, cmd, "a");
    RIG_SUBMIT(r, rig_end(r, cmd));
}

/* The two executions could run at once, and would then write the same queries. */
static void simultaneous_on_two_queues(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, "shared", SIMULTANEOUS);
    rig_label(r, cmd, "lost");
    rig_begin_rendering(r, cmd, 0, 0);
    r->vk.CmdEndRendering(cmd);
    rig_label_end(r, cmd);
    RIG_SUBMIT(r, rig_end(r, cmd), rig_record(r, "a", 0));
    r->queue = &r->queues[1];
    RIG_SUBMIT(r, cmd);
}

/* The four ways for a recording to end. Each returns a command buffer that can be begun. */
static VkCommandBuffer discard(struct rig *r, VkCommandPool *pool, VkCommandBuffer cmd, int way)
{
    const VkCommandPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    switch (way) {
    case 0:
        RIG_OK(r->vk.ResetCommandBuffer(cmd, 0));
        return cmd;
    case 1:
        RIG_OK(r->vk.ResetCommandPool(r->device, *pool, 0));
        return cmd;
    case 2:
        r->vk.FreeCommandBuffers(r->device, *pool, 2, (VkCommandBuffer[]){NULL, cmd});
        break;
    default:
        r->vk.DestroyCommandPool(r->device, *pool, NULL);
        RIG_OK(r->vk.CreateCommandPool(r->device, &info, NULL, pool));
    }
    return rig_allocate(r, *pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
}

/* Each ends at once after the program's fence, so gpuzone has rarely read its results yet. */
static void discard_after_fence(struct rig *r)
{
    static const char *const labels[] = {"reset", "pool_reset", "freed", "pool_destroyed"};
    VkFence fence = rig_fence(r);
    VkCommandPool pool = VK_NULL_HANDLE;
    VkCommandBuffer cmd = discard(r, &pool, NULL, 3);
    for (int i = 0; i < 100; i++) {
        rig_restart(r, cmd, 0);
        rig_labelled_fill(r, cmd, labels[i % 4]);
        rig_submit_synced(r, rig_end(r, cmd), (struct rig_sync){.fence = fence});
        RIG_OK(r->vk.WaitForFences(r->device, 1, &fence, VK_TRUE, UINT64_MAX));
        RIG_OK(r->vk.ResetFences(r->device, 1, &fence));
        cmd = discard(r, &pool, cmd, i % 4);
    }
    r->vk.DestroyCommandPool(r->device, pool, NULL);
}

static void check_discarded(const struct rig_run *run)
{
    assert_string_equal(rig_tally(run, "name", .kind = "label"),
                        "freed=25 pool_destroyed=25 pool_reset=25 reset=25");
    check_each_execution_is_new(run);
}

static void reuse_handle(struct rig *r)
{
    VkCommandBuffer last = NULL;
    int reused = 0;
    for (int i = 0; i < 100; i++) {
        VkCommandBuffer cmd = rig_begin(r, i % 2 ? NULL : "named", 0);
        reused += i % 2 && cmd == last;
        if (i % 2 == 0)
            rig_labelled_fill(r, cmd, "a");
        RIG_SUBMIT(r, rig_end(r, cmd));
        rig_wait(r);
        r->vk.FreeCommandBuffers(r->device, r->queue->pool, 1, &cmd);
        last = cmd;
    }
    rig_tell("reused", reused);
}

static void check_reused_handle(const struct rig_run *run)
{
    assert_true(rig_note(run, "reused") > 0);
    assert_string_equal(rig_tally(run, "name", .kind = "command_buffer"),
                        "command buffer=50 named=50");
}

struct worker {
    struct rig *r;
    pthread_t thread;
    VkCommandPool pool;
    VkCommandBuffer cmds[BUFFERS_PER_THREAD];
};

static void *record_many(void *argument)
{
    struct worker *worker = argument;
    struct rig *r = worker->r;
    for (int i = 0; i < BUFFERS_PER_THREAD; i++) {
        VkCommandBuffer cmd = rig_allocate(r, worker->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        rig_restart(r, cmd, ONE_TIME);
        for (int j = 0; j < 10; j++)
            rig_labelled_fill(r, cmd, "a");
        worker->cmds[i] = rig_end(r, cmd);
    }
    return NULL;
}

static void record_on_threads(struct rig *r)
{
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.r = r, .pool = rig_pool(r, 0)};
        RIG_REQUIRE(pthread_create(&workers[i].thread, NULL, record_many, &workers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        RIG_REQUIRE(pthread_join(workers[i].thread, NULL) == 0);
        RIG_OK(rig_submit(r, BUFFERS_PER_THREAD, workers[i].cmds, VK_NULL_HANDLE));
    }
}

static void check_threads(const struct rig_run *run)
{
    int64_t last_tid = run->outcome.pid;
    int changes = 0;
    timeline_each (zone, &run->timeline, .kind = "command_buffer") {
        assert_int_equal(event_integer(zone, "submit_tid"), run->outcome.pid);
        changes += event_integer(zone, "record_tid") != last_tid;
        last_tid = event_integer(zone, "record_tid");
    }
    assert_int_equal(changes, THREADS);
}

/* The program's fence still signals, and only after its work. */
static void fences(struct rig *r)
{
    for (int i = 0; i < 4; i++) {
        VkFence fence = rig_fence(r);
        VkCommandBuffer cmd = rig_begin(r, NULL, ONE_TIME);
        const uint32_t *word = rig_fill(r, cmd);
        rig_submit_synced(r, rig_record(r, "a", 0), (struct rig_sync){.version2 = i % 2});
        rig_submit_synced(r, rig_end(r, cmd), (struct rig_sync){.fence = fence, .version2 = i / 2});
        RIG_OK(r->vk.WaitForFences(r->device, 1, &fence, VK_TRUE, UINT64_MAX));
        RIG_REQUIRE(*word == 1);
    }
    const VkFence empty[] = {rig_fence(r), rig_fence(r), rig_fence(r)};
    RIG_OK(r->vk.QueueSubmit(r->queue->handle, 0, NULL, empty[0]));
    RIG_OK(r->vk.QueueSubmit2(r->queue->handle, 0, NULL, empty[1]));
    rig_submit_synced(r, NULL, (struct rig_sync){.fence = empty[2]});
    RIG_OK(r->vk.WaitForFences(r->device, RIG_COUNT(empty), empty, VK_TRUE, UINT64_MAX));
}

/* The structure with the masks comes first in the chain, and then second. */
static void one_device_group(struct rig *r)
{
    VkSemaphore timeline = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    for (uint64_t value = 1; value <= 2; value++) {
        const VkCommandBuffer cmds[] = {rig_record(r, "a", 0), rig_record(r, "b", 0)};
        VkTimelineSemaphoreSubmitInfo values = {
            .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
            .signalSemaphoreValueCount = 1,
            .pSignalSemaphoreValues = &value};
        VkDeviceGroupSubmitInfo group = {.sType = VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO,
                                         .pNext = value == 1 ? &values : NULL,
                                         .commandBufferCount = 2,
                                         .pCommandBufferDeviceMasks = (uint32_t[]){1, 1},
                                         .signalSemaphoreCount = 1,
                                         .pSignalSemaphoreDeviceIndices = (uint32_t[]){0}};
        values.pNext = value == 1 ? NULL : &group;
        const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                   .pNext = value == 1 ? (void *)&group : (void *)&values,
                                   .commandBufferCount = 2,
                                   .pCommandBuffers = cmds,
                                   .signalSemaphoreCount = 1,
                                   .pSignalSemaphores = &timeline};
        RIG_OK(r->vk.QueueSubmit(r->queue->handle, 1, &info, VK_NULL_HANDLE));
        RIG_REQUIRE(group.commandBufferCount == 2);
        RIG_REQUIRE(values.pNext == (value == 1 ? NULL : &group));
    }
}

/* Any wait for the GPU inside gpuzone would never end. */
static void wait_before_signal(struct rig *r)
{
    VkSemaphore timeline = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    for (int i = 0; i < WAITING_SUBMITS; i++)
        rig_submit_synced(r, rig_record(r, "a", ONE_TIME),
                          (struct rig_sync){.wait = timeline, .wait_value = 1, .version2 = i % 2});
    rig_tell("signal", rig_now_ns());
    rig_signal(r, timeline, 1);
}

static void check_after_signal(const struct rig_run *run)
{
    int64_t signal_ns = rig_note(run, "signal");
    timeline_each (zone, &run->timeline, .type = "gpu_zone") {
        assert_true(event_integer(zone, "submit_ns") < signal_ns);
        assert_true(event_integer(zone, "start_ns") + event_integer(zone, "error_ns") >= signal_ns);
    }
}

static void exit_with_device_alive(struct rig *r)
{
    VkFence fence = rig_fence(r);
    rig_submit_synced(r, rig_record(r, "a", 0), (struct rig_sync){.fence = fence});
    RIG_OK(r->vk.WaitForFences(r->device, 1, &fence, VK_TRUE, UINT64_MAX));
    if (rig_parameter) {
        VkSemaphore never = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
        rig_submit_synced(r, rig_record(r, "stuck", 0),
                          (struct rig_sync){.wait = never, .wait_value = 1});
    }
    exit(0);
}

static void check_stuck_work_is_named(const struct rig_run *run)
{
    assert_string_equal(rig_tally(run, "name", .type = "unfinished_gpu_zone"),
                        "command buffer=1 stuck=1 submit=1");
}

/* Invalid, but common. The loader may unload the driver, so its threads must be at rest. */
static void destroy_instance_of_two_devices(struct rig *r)
{
    struct rig *const both[] = {r, rig_open_sibling(r, &(struct rig_setup){0})};
    for (uint32_t i = 0; i < RIG_COUNT(both); i++) {
        RIG_SUBMIT(both[i], rig_record(both[i], "left", 0));
        rig_wait(both[i]);
    }
    await_other_threads_asleep();
    r->vk.DestroyInstance(r->instance, NULL);
}

static void exit_after_instance(struct rig *r)
{
    destroy_instance_of_two_devices(r);
    exit(0);
}

/* The loader is free to give the next device the table of one that was left. */
static void work_after_instance(struct rig *r)
{
    destroy_instance_of_two_devices(rig_open(&(struct rig_setup){0}));
    struct rig *next = rig_open(&(struct rig_setup){0});
    RIG_SUBMIT(next, rig_record(next, "next", 0));
    rig_close(next);
    RIG_SUBMIT(r, rig_record(r, "other", 0));
}

static struct rig *closed_at_exit;

static void submit_and_close(void)
{
    RIG_SUBMIT(closed_at_exit, rig_record(closed_at_exit, "late", 0));
    rig_close(closed_at_exit);
}

/* As a static object's destructor would, the handler runs after gpuzone's for the second device. */
static void close_at_exit(struct rig *r)
{
    RIG_REQUIRE(atexit(submit_and_close) == 0);
    closed_at_exit = rig_open(&(struct rig_setup){0});
    RIG_SUBMIT(r, rig_record(r, "a", 0));
}

/* The child has none of the driver's threads, so gpuzone must not wait for its work there.
 * Under ThreadSanitizer, lavapipe's own exit handler waits for them for good. */
#ifndef __SANITIZE_THREAD__
static void fork_with_work_in_flight(struct rig *r)
{
    VkSemaphore timeline = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    rig_submit_synced(r, rig_record(r, "a", 0),
                      (struct rig_sync){.wait = timeline, .wait_value = 1});
    await_other_threads_asleep();
    pid_t child = fork();
    if (child == 0)
        exit(0);
    int status;
    RIG_REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    rig_signal(r, timeline, 1);
}
#endif

static void too_many_in_flight(struct rig *r)
{
    VkSemaphore timeline = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    VkCommandBuffer cmd = rig_end(r, rig_begin(r, NULL, SIMULTANEOUS));
    rig_submit_synced(r, cmd, (struct rig_sync){.wait = timeline, .wait_value = 1});
    for (int i = 1; i < IN_FLIGHT_LIMIT + 10; i++)
        RIG_SUBMIT(r, cmd);
    rig_signal(r, timeline, 1);
    rig_wait(r);
}

/* With forced queues there is no mock driver to answer in place of the real one. */
#define DEVICES_LEFT \
    .setup.forced_queues = 1, .no_validation = true, .environment = {"ASAN_OPTIONS=detect_leaks=0"}

static const struct rig_case cases[] = {
    {"each recording gives its own zones", record_again,
     .zones = "submit=3 command_buffer=3 pass=3 label=3",
     .edges = "<a <pass pass> a> <b <pass pass> b> <c <pass pass> c>"},
    {"each resubmission gives zones", resubmit, .zones = "submit=200 command_buffer=200 label=200",
     .check = check_each_execution_is_new},
    {"simultaneous use on one queue keeps its detail", resubmit_in_flight,
     .zones = "submit=200 command_buffer=200 label=200", .check = check_each_execution_is_new},
    {"simultaneous use on two queues is timed from outside", simultaneous_on_two_queues,
     .setup = {.all_queues = true}, .environment = {"GPUZONE_TEST_HOSTILE=queues=2"},
     .zones = "submit=2 command_buffer=3 label=1", .losses = "simultaneous_use=4"},
    {"each repeat in a batch gives zones", repeat_in_batch,
     .zones = "submit=1 command_buffer=4 label=4",
     .edges = "<submit <a a> <a a> <b b> <a a> submit>", .check = check_each_execution_is_new},
    {"each batch with commands is a submit", several_batches,
     .zones = "submit=2 command_buffer=3 label=3",
     .edges = "<submit <a a> <b b> submit> <submit <a a> submit>"},
    {"each batch of vkQueueSubmit2 with commands is a submit", several_batches2,
     .zones = "submit=2 command_buffer=3 label=3",
     .edges = "<submit <a a> <b b> submit> <submit <a a> submit>"},
    {"what is never submitted gives nothing", never_submit,
     .zones = "submit=1 command_buffer=1 label=1", .edges = "<a a>"},
    {"results outlive a reset, a free and their pool", discard_after_fence,
     .zones = "submit=100 command_buffer=100 label=100", .check = check_discarded},
    /* The sanitizer's allocator would keep a freed address from coming back. */
    {"a reused handle inherits nothing", reuse_handle,
     .environment = {"ASAN_OPTIONS=quarantine_size_mb=0:thread_local_quarantine_size_kb=0"},
     .zones = "submit=100 command_buffer=100 label=50", .check = check_reused_handle},
    {"many threads record at once", record_on_threads, .swiftshader = true,
     .zones = "submit=8 command_buffer=200 label=2000", .check = check_threads},
    {"submits work with and without the program's fence", fences,
     .zones = "submit=8 command_buffer=8 label=4"},
    {"a group of one device is timed", one_device_group,
     .zones = "submit=2 command_buffer=4 label=4"},
    {"hundreds of submits wait for a later signal", wait_before_signal,
     .zones = "submit=400 command_buffer=400 label=400", .check = check_after_signal},
    /* Calibrated, since a late probe of the clock would be one of those in flight. */
    {"submits past the limit in flight are counted", too_many_in_flight,
     .environment = {"GPUZONE_TEST_HOSTILE=calibration=ext"}, .doors = RIG_LAYER,
     .swiftshader = true, .no_validation = true, .zones = "submit=16384 command_buffer=16384",
     .losses = "results_full=20"},
    {"an exit handler may use and destroy a device", close_at_exit, .swiftshader = true,
     .no_validation = true, .zones = "submit=2 command_buffer=2 label=2"},
#ifndef __SANITIZE_THREAD__
    {"a forked child leaves the parent's work alone", fork_with_work_in_flight,
     .no_validation = true, .environment = {"ASAN_OPTIONS=detect_leaks=0"},
     .zones = "submit=1 command_buffer=1 label=1"},
#endif
    {"exit with the device alive keeps finished work", exit_with_device_alive,
     .zones = "submit=1 command_buffer=1 label=1"},
    {"an instance may be destroyed before its devices", exit_after_instance, DEVICES_LEFT,
     .zones = "submit=2 command_buffer=2 label=2"},
    {"an instance takes only its own devices with it", work_after_instance, DEVICES_LEFT,
     .zones = "submit=4 command_buffer=4 label=4"},
    {"exit with work stuck counts it", exit_with_device_alive, .parameter = true,
     .no_validation = true, .zones = "submit=1 command_buffer=1 label=1",
     .losses = "never_finished=3", .check = check_stuck_work_is_named},
};

RIG_MAIN(cases)
