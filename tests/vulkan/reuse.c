/* What the engine keeps from frame to frame, and leaves unhooked, to stay cheap. */
#include "tests/vulkan/rig/case.h"
#include "tests/vulkan/rig/gates.h"

#include <gpuzone/vulkan.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FRAMES = 40, MOST_LABELS = 70, BURST = 100, OPEN_BUFFERS = 1100, QUICK_SUBMITS = 200 };

static void labels_from_one_address(struct rig *r)
{
    static const char *const names[] = {"a", "ab", "a", "", "b"};
    char name[8];
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    for (uint32_t i = 0; i < RIG_COUNT(names); i++) {
        snprintf(name, sizeof name, "x%s", names[i]);
        rig_labelled_fill(r, cmd, name);
    }
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void buffers_take_turns(struct rig *r)
{
    VkCommandBuffer first = rig_begin(r, NULL, 0);
    VkCommandBuffer second = rig_begin(r, NULL, 0);
    rig_label(r, second, "c");
    rig_label(r, first, "a");
    rig_labelled_fill(r, second, "d");
    rig_labelled_fill(r, first, "b");
    rig_label_end(r, second);
    rig_label_end(r, first);
    RIG_SUBMIT(r, rig_end(r, first), rig_end(r, second));
}

/* They are more than the hooks have places for, so some must be found the long way. */
static void many_buffers_are_open(struct rig *r)
{
    static VkCommandBuffer cmds[OPEN_BUFFERS];
    char name[16];
    for (int i = 0; i < OPEN_BUFFERS; i++) {
        snprintf(name, sizeof name, "%d", i);
        cmds[i] = rig_begin(r, NULL, 0);
        rig_label(r, cmds[i], name);
    }
    for (int i = 0; i < OPEN_BUFFERS; i++) {
        rig_labelled_fill(r, cmds[i], "inner");
        rig_label_end(r, cmds[i]);
        rig_end(r, cmds[i]);
    }
    RIG_OK(rig_submit(r, OPEN_BUFFERS, cmds, VK_NULL_HANDLE));
}

static void check_open_buffers(const struct rig_run *run)
{
    int64_t last_end_ns = 0;
    long next = 0;
    timeline_each (zone, &run->timeline, .kind = "label") {
        if (strcmp(event_string(zone, "name"), "inner") == 0)
            continue;
        assert_int_equal(strtol(event_string(zone, "name"), NULL, 10), next++);
        assert_true(event_integer(zone, "start_ns") >= last_end_ns);
        last_end_ns = event_integer(zone, "end_ns");
    }
    assert_int_equal(next, OPEN_BUFFERS);
}

/* Many fit between two of the collector's polls, so the submits themselves collect. */
static void submit_quickly(struct rig *r)
{
    VkCommandBuffer cmd = rig_record(r, "a", 0);
    VkSemaphore timeline = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    for (uint64_t i = 1; i <= QUICK_SUBMITS; i++) {
        rig_submit_synced(r, cmd, (struct rig_sync){.signal = timeline, .signal_value = i});
        rig_wait_semaphore(r, timeline, i);
    }
}

/* Each was complete before the next was submitted, so stale results would be out of order. */
static void check_quick_submits(const struct rig_run *run)
{
    int64_t last_end_ns = 0;
    timeline_each (zone, &run->timeline, .kind = "submit") {
        assert_true(event_integer(zone, "start_ns") > last_end_ns);
        last_end_ns = event_integer(zone, "end_ns");
    }
}

/* Runs of three equal frames, some of which need a second or third chunk of queries. */
static int labels_in_frame(int frame)
{
    return frame / 3 * 23 % MOST_LABELS + 1;
}

static void frames_change_shape(struct rig *r)
{
    VkCommandBuffer cmd = rig_allocate(r, r->queue->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    for (int frame = 0; frame < FRAMES; frame++) {
        rig_restart(r, cmd, 0);
        for (int i = 0; i < labels_in_frame(frame); i++)
            rig_labelled_fill(r, cmd, "a");
        RIG_SUBMIT(r, rig_end(r, cmd));
        rig_wait(r);
        /* Most frames then get the last one's queries and helpers. Right either way. */
        nanosleep(&(struct timespec){.tv_nsec = 6000000}, NULL);
    }
}

/* A stale helper would leave an earlier frame's time, or none. */
static void check_frames(const struct rig_run *run)
{
    int labels = 0;
    for (int frame = 0; frame < FRAMES; frame++)
        labels += labels_in_frame(frame);
    assert_int_equal(rig_count(run, "a"), labels);
    timeline_each (zone, &run->timeline, .kind = "label")
        assert_true(event_integer(zone, "start_ns") >= event_integer(zone, "submit_ns"));
}

/* Between gpuzone and the loader, this counts the query pools that are made and destroyed. */
static struct {
    PFN_vkGetInstanceProcAddr instance_function;
    PFN_vkGetDeviceProcAddr device_function;
    PFN_vkCreateQueryPool create;
    PFN_vkDestroyQueryPool destroy;
    int pools;
    atomic_int destroyed;
} counter;

static VkResult counted_create(VkDevice device, const VkQueryPoolCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkQueryPool *pool)
{
    counter.pools++;
    return counter.create(device, info, allocator, pool);
}

static void counted_destroy(VkDevice device, VkQueryPool pool,
                            const VkAllocationCallbacks *allocator)
{
    counter.destroy(device, pool, allocator);
    counter.destroyed++;
}

static PFN_vkVoidFunction counted_device_function(VkDevice device, const char *name)
{
    PFN_vkVoidFunction function = counter.device_function(device, name);
    if (strcmp(name, "vkDestroyQueryPool") == 0) {
        counter.destroy = (PFN_vkDestroyQueryPool)function;
        return (PFN_vkVoidFunction)counted_destroy;
    }
    if (strcmp(name, "vkCreateQueryPool") != 0)
        return function;
    counter.create = (PFN_vkCreateQueryPool)function;
    return (PFN_vkVoidFunction)counted_create;
}

static PFN_vkVoidFunction counted_instance_function(VkInstance instance, const char *name)
{
    return strcmp(name, "vkGetDeviceProcAddr") == 0 ? (PFN_vkVoidFunction)counted_device_function
                                                    : counter.instance_function(instance, name);
}

static struct rig *open_counted(const struct rig *plain)
{
    counter.instance_function = plain->vk.GetInstanceProcAddr;
    counter.device_function = plain->vk.GetDeviceProcAddr;
    gpuzone_vulkan_wrap(counted_instance_function);
    rig_current_door = RIG_WRAP;
    return rig_open(&(struct rig_setup){.bare = true});
}

/* As many stamps as a query pool of ours has, in chunks of four sizes. Never submitted, so that no
 * timing plays a part. */
static void record_a_pool_of_stamps(struct rig *r, VkCommandBuffer cmd)
{
    rig_restart(r, cmd, 0);
    for (int i = 0; i < 512; i++) {
        rig_label(r, cmd, "a");
        rig_label_end(r, cmd);
    }
    RIG_OK(r->vk.ResetCommandBuffer(rig_end(r, cmd), 0));
}

static void record_after_a_burst(struct rig *plain)
{
    struct rig *r = open_counted(plain);
    VkCommandBuffer cmd = NULL;
    for (int i = 0; i < BURST; i++)
        cmd = rig_end(r, rig_begin(r, NULL, 0));
    RIG_OK(r->vk.ResetCommandPool(r->device, r->queue->pool, 0));
    for (int i = 0; i < BURST; i++)
        record_a_pool_of_stamps(r, cmd);
    rig_close(r);
    rig_tell("pools", counter.pools);
}

static void record_in_many_pools(struct rig *plain)
{
    struct rig *r = open_counted(plain);
    for (int i = 0; i < BURST; i++)
        record_a_pool_of_stamps(
            r, rig_allocate(r, rig_pool(r, r->queue->family), VK_COMMAND_BUFFER_LEVEL_PRIMARY));
    rig_close(r);
    rig_tell("pools", counter.pools);
}

/* 4,096 buffers with four stamps each fill 32 pools. */
static void record_many_small_buffers(struct rig *plain)
{
    struct rig *r = open_counted(plain);
    for (int i = 0; i < 4096; i++)
        rig_record(r, "a", 0);
    rig_close(r);
    rig_tell("pools", counter.pools);
}

/* Never submitted, so nothing but the reset wakes gpuzone's thread. If the pools stay, the test
 * runs out of time. */
static void idle_after_a_burst(struct rig *plain)
{
    enum { SIZES_OF_CHUNK = 5 };
    struct rig *r = open_counted(plain);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < BURST; i++) {
            VkCommandBuffer cmd = rig_begin(r, NULL, 0);
            for (int label = 0; label < 200; label++)
                rig_labelled_fill(r, cmd, "never run");
            rig_end(r, cmd);
        }
        RIG_REQUIRE(counter.pools - counter.destroyed > 2 * SIZES_OF_CHUNK);
        RIG_OK(r->vk.ResetCommandPool(r->device, r->queue->pool, 0));
        while (counter.pools - counter.destroyed > SIZES_OF_CHUNK)
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        RIG_SUBMIT(r, rig_record(r, "a", 0));
        rig_wait(r);
    }
    rig_close(r);
    RIG_REQUIRE(counter.destroyed == counter.pools);
}

static void check_pools(const struct rig_run *run)
{
    assert_in_range(rig_note(run, "pools"), 1, run->test->parameter);
}

static void count_hooked_commands(struct rig *r)
{
    static const char *const names[] = {"vkCmdDraw", "vkCmdDrawIndexed", "vkCmdDispatch",
                                        "vkCmdCopyBuffer", "vkCmdFillBuffer"};
    int hooked = 0;
    rig_end(r, rig_begin(r, NULL, 0)); /* which sets the gates */
    for (uint32_t i = 0; i < RIG_COUNT(names); i++)
        hooked += leads_to_hook(r->vk.GetDeviceProcAddr(r->device, names[i]));
    rig_tell("hooked", hooked);
}

static void check_hooked(const struct rig_run *run)
{
    assert_int_equal(rig_note(run, "hooked"), run->test->parameter);
}

static const struct rig_case cases[] = {
    {"a name is read again each time", labels_from_one_address,
     .zones = "submit=1 command_buffer=1 label=5",
     .edges = "<xa xa> <xab xab> <xa xa> <x x> <xb xb>"},
    {"one thread may record two buffers in turns", buffers_take_turns,
     .zones = "submit=1 command_buffer=2 label=4", .edges = "<a <b b> a> <c <d d> c>"},
    {"many buffers may be open at once", many_buffers_are_open, .no_validation = true,
     .doors = RIG_WRAP, .swiftshader = true, .zones = "submit=1 command_buffer=1100 label=2200",
     .check = check_open_buffers},
    {"quick submits each get their own times", submit_quickly,
     .environment = {"GPUZONE_DETAIL=submit"}, .zones = "submit=200", .check = check_quick_submits},
    {"frames may change their shape", frames_change_shape, .swiftshader = true,
     .check = check_frames},
    {"a burst of buffers does not multiply the queries", record_after_a_burst, .doors = RIG_NO_DOOR,
     .no_validation = true, .parameter = 4, .zones = "", .check = check_pools},
    {"idle command pools keep a limited number of queries", record_in_many_pools,
     .doors = RIG_NO_DOOR, .no_validation = true, .parameter = 34, .zones = "",
     .check = check_pools},
    {"small buffers take few queries", record_many_small_buffers, .doors = RIG_NO_DOOR,
     .no_validation = true, .parameter = 33, .zones = "", .check = check_pools},
    {"idle query pools are destroyed", idle_after_a_burst, .doors = RIG_NO_DOOR,
     .no_validation = true, .zones = "submit=2 command_buffer=2 label=2"},
    {"commands are not hooked at submit detail", count_hooked_commands, .setup = {.bare = true},
     .parameter = 0, .environment = {"GPUZONE_DETAIL=submit"}, .zones = "", .check = check_hooked},
    {"all but draws are hooked at pass detail", count_hooked_commands, .setup = {.bare = true},
     .doors = RIG_LAYER, .parameter = 3, .zones = "", .check = check_hooked},
    {"commands are hooked at draw detail", count_hooked_commands, .setup = {.bare = true},
     .parameter = 5, .environment = {"GPUZONE_DETAIL=draw"}, .zones = "", .check = check_hooked},
    {"all but draws are hooked where a pass could be resumed", count_hooked_commands,
     .doors = RIG_WRAP, .parameter = 3, .environment = {"GPUZONE_DETAIL=submit"}, .zones = "",
     .check = check_hooked},
};

RIG_MAIN(cases)
