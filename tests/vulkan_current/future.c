/* Commands that no driver here has. A mock between gpuzone and the loader supplies them. */
#include "tests/vulkan/rig/case.h"

#include <gpuzone/vulkan.h>
#include <stdio.h>
#include <string.h>

/* The loader's functions. */
static struct rig_functions below;
static struct rig *rig;

typedef void (*plain_fn)(VkCommandBuffer cmd);
typedef void (*info_fn)(VkCommandBuffer cmd, const void *info);
typedef VkResult (*future_fn)(VkCommandBuffer cmd, float real, uint64_t query);

static VkQueryPool stamps;
static int calls;

/* Its work is a timestamp, which shows when it ran. */
static VkResult future_work(VkCommandBuffer cmd, float real, uint64_t query)
{
    RIG_REQUIRE(real == 1.5f);
    calls++;
    if (stamps)
        below.CmdWriteTimestamp(cmd, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps, (uint32_t)query);
    return VK_INCOMPLETE;
}

static void do_nothing(void)
{
    calls++;
}

static void end_rendering(VkCommandBuffer cmd, const void *info)
{
    (void)info;
    below.CmdEndRendering(cmd);
}

static PFN_vkVoidFunction or_mock(PFN_vkVoidFunction function, const char *name)
{
    if (function || strstr(name, "vkCmd") != name)
        return function;
    if (strcmp(name, "vkCmdFutureWorkXYZ") == 0)
        return (PFN_vkVoidFunction)future_work;
    if (strstr(name, "vkCmdEndRendering2"))
        return strcmp(name, "vkCmdEndRendering2") ? NULL : (PFN_vkVoidFunction)end_rendering;
    return do_nothing;
}

static PFN_vkVoidFunction mock_device_function(VkDevice device, const char *name)
{
    return or_mock(below.GetDeviceProcAddr(device, name), name);
}

static PFN_vkVoidFunction mock_instance_function(VkInstance instance, const char *name)
{
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)mock_device_function;
    return or_mock(below.GetInstanceProcAddr(instance, name), name);
}

/* Opens `rig`, through gpuzone and the mock. */
static void mock_open(const struct rig *plain)
{
    below = plain->vk;
    gpuzone_vulkan_wrap(mock_instance_function);
    rig_current_door = RIG_WRAP;
    rig = rig_open(&(struct rig_setup){0});
    below.CmdWriteTimestamp =
        (PFN_vkCmdWriteTimestamp)below.GetDeviceProcAddr(rig->device, "vkCmdWriteTimestamp");
    below.CmdEndRendering =
        (PFN_vkCmdEndRendering)below.GetDeviceProcAddr(rig->device, "vkCmdEndRendering");
}

static PFN_vkVoidFunction function(const char *name)
{
    return rig_parameter ? rig->vk.GetInstanceProcAddr(rig->instance, name)
                         : rig->vk.GetDeviceProcAddr(rig->device, name);
}

static void label_around_unknown_work(struct rig *plain)
{
    mock_open(plain);
    stamps = rig_query_pool(rig, 2, 0);
    rig->vk.ResetQueryPool(rig->device, stamps, 0, 2);
    VkCommandBuffer cmd = rig_begin(rig, NULL, 0);
    rig_label(rig, cmd, "around");
    RIG_REQUIRE(((future_fn)function("vkCmdFutureWorkXYZ"))(cmd, 1.5f, 1) == VK_INCOMPLETE);
    rig_label_end(rig, cmd);
    RIG_SUBMIT(rig, rig_end(rig, cmd));
    rig_wait(rig);
    int64_t time_ns;
    RIG_OK(rig->vk.GetQueryPoolResults(rig->device, stamps, 1, 1, sizeof time_ns, &time_ns,
                                       sizeof time_ns, VK_QUERY_RESULT_64_BIT));
    rig_tell("work", time_ns);
    rig_close(rig);
}

static void check_label_covers_work(const struct rig_run *run)
{
    yajl_val label = rig_zone(run, "around");
    const int64_t error_ns = event_integer(label, "error_ns");
    assert_true(event_duration_ns(label) > 0);
    assert_in_range(rig_note(run, "work"), event_integer(label, "start_ns") - error_ns,
                    event_integer(label, "end_ns") + error_ns);
    assert_false(strstr(run->outcome.out, "Validation") || strstr(run->outcome.err, "violation"));
}

static void unknown_work_runs_three_times(struct rig *plain)
{
    mock_open(plain);
    const future_fn work = (future_fn)function("vkCmdFutureWorkXYZ");
    VkCommandBuffer secondary = rig_begin_secondary(rig, NULL, 0, NULL);
    work(secondary, 1.5f, 0);
    rig_end(rig, secondary);
    VkCommandBuffer cmd = rig_begin(rig, NULL, 0), never_submitted = rig_begin(rig, NULL, 0);
    work(cmd, 1.5f, 0);
    work(never_submitted, 1.5f, 0);
    rig->vk.CmdExecuteCommands(cmd, 1, &secondary);
    rig_end(rig, cmd);
    for (int i = 0; i < 3; i++) {
        RIG_SUBMIT(rig, cmd);
        rig_wait(rig);
    }
    RIG_REQUIRE(calls == 3);
    rig_close(rig);
}

static void check_told_once(const struct rig_run *run)
{
    assert_int_equal(count_occurrences(run->outcome.err, "vkCmdFutureWorkXYZ"), 1);
}

/* Each of these is legal before a pass is resumed, where a timestamp is not. */
static void state_before_resuming(struct rig *plain)
{
    static const char *const names[] = {"vkCmdSetFutureXYZ", "vkCmdBindFutureXYZ",
                                        "vkCmdPushFutureXYZ", "vkCmdEndTransformFeedback2EXT"};
    mock_open(plain);
    RIG_REQUIRE(function("vkCmdFutureWorkXYZ"));
    VkCommandBuffer first = rig_begin(rig, NULL, 0), second = rig_begin(rig, NULL, 0);
    rig_begin_rendering(rig, first, VK_RENDERING_SUSPENDING_BIT, 0);
    rig->vk.CmdEndRendering(first);
    for (uint32_t i = 0; i < RIG_COUNT(names); i++)
        ((plain_fn)function(names[i]))(second);
    rig_begin_rendering(rig, second, VK_RENDERING_RESUMING_BIT, 0);
    rig->vk.CmdEndRendering(second);
    RIG_SUBMIT(rig, rig_end(rig, first), rig_end(rig, second));
    RIG_REQUIRE(calls == RIG_COUNT(names));
    rig_close(rig);
}

static void promoted_command(struct rig *plain)
{
    mock_open(plain);
    VkCommandBuffer cmd = rig_begin(rig, NULL, 0);
    rig_begin_rendering(rig, cmd, 0, 0);
    ((info_fn)function("vkCmdEndRendering2"))(cmd, NULL);
    RIG_SUBMIT(rig, rig_end(rig, cmd));
    rig_close(rig);
}

static void too_many_unknown_commands(struct rig *plain)
{
    mock_open(plain);
    VkCommandBuffer cmd = rig_begin(rig, NULL, 0);
    for (int i = 0; i < 2000; i++) {
        char name[32];
        snprintf(name, sizeof name, "vkCmdNumber%d", i < 1000 ? 0 : i % 514);
        ((plain_fn)function(name))(cmd);
        if (i == 999)
            RIG_REQUIRE(function("vkCmdNumber1") != do_nothing); /* asking again took no room */
    }
    RIG_REQUIRE(calls == 2000);
    rig_close(rig);
}

static void check_some_were_unseen(const struct rig_run *run)
{
    assert_true(timeline_losses(&run->timeline, "unknown_command") > 0);
}

static const struct {
    const char *name;
    const char *kind; /* NULL: it has no zone */
} commands[] = {
    {"vkCmdBeginVideoCodingKHR", NULL},
    {"vkCmdControlVideoCodingKHR", NULL},
    {"vkCmdDecodeVideoKHR", "dispatch"},
    {"vkCmdEncodeVideoKHR", "dispatch"},
    {"vkCmdEndVideoCodingKHR", NULL},
    {"vkCmdBuildClusterAccelerationStructureIndirectNV", "transfer"},
    {"vkCmdBuildPartitionedAccelerationStructuresNV", "transfer"},
    {"vkCmdCopyTensorARM", "transfer"},
    {"vkCmdDecompressMemoryEXT", "transfer"},
    {"vkCmdDrawMeshTasksIndirect2EXT", "draw"},
    {"vkCmdWriteMarkerToMemoryAMD", NULL},
};

static void vendors_commands(struct rig *plain)
{
    static const uint64_t zeros[32];
    mock_open(plain);
    VkCommandBuffer cmd = rig_begin(rig, NULL, 0);
    for (uint32_t i = 0; i < RIG_COUNT(commands); i++)
        ((info_fn)function(commands[i].name))(cmd, zeros);
    const PFN_vkCmdExecuteGeneratedCommandsNV generated =
        (PFN_vkCmdExecuteGeneratedCommandsNV)function("vkCmdExecuteGeneratedCommandsNV");
    VkGeneratedCommandsInfoNV info = {.sequencesCount = 7};
    generated(cmd, VK_FALSE, &info);
    info.pipelineBindPoint = VK_PIPELINE_BIND_POINT_COMPUTE;
    generated(cmd, VK_FALSE, &info);
    RIG_SUBMIT(rig, rig_end(rig, cmd));
    RIG_REQUIRE(calls == RIG_COUNT(commands) + 2);
    rig_close(rig);
}

static void check_kinds(const struct rig_run *run)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (commands[i].kind)
            assert_string_equal(event_string(rig_zone(run, commands[i].name), "kind"),
                                commands[i].kind);
    }
    const char *generated = "vkCmdExecuteGeneratedCommandsNV";
    timeline_only(&run->timeline, .kind = "draw", .name = generated);
    yajl_val dispatch = timeline_only(&run->timeline, .kind = "dispatch", .name = generated);
    assert_int_equal(event_integer(dispatch, "args.sequencesCount"), 7);
}

#define UNKNOWN "gpuzone: vkCmdFutureWorkXYZ is unknown"

static const struct rig_case cases[] = {
    {"a label covers an unknown command", label_around_unknown_work, .doors = RIG_NO_DOOR,
     .zones = "submit=1 command_buffer=1 label=1", .losses = "unknown_command=1",
     .message = UNKNOWN, .check = check_label_covers_work},
    {"a label covers an unknown command that came from the instance", label_around_unknown_work,
     .parameter = 1, .doors = RIG_NO_DOOR, .zones = "submit=1 command_buffer=1 label=1",
     .losses = "unknown_command=1", .message = UNKNOWN, .check = check_label_covers_work},
    {"an unknown command is lost once for each execution", unknown_work_runs_three_times,
     .doors = RIG_NO_DOOR, .environment = {"GPUZONE_DETAIL=submit"}, .zones = "submit=3",
     .losses = "unknown_command=6", .message = UNKNOWN, .check = check_told_once},
    {"setting state and looking a command up are no work", state_before_resuming,
     .doors = RIG_NO_DOOR, .zones = "submit=1 command_buffer=2 pass=1", .approximate = "*"},
    {"a KHR command is known under its coming core name", promoted_command, .doors = RIG_NO_DOOR,
     .zones = "submit=1 command_buffer=1 pass=1"},
    {"unknown commands past the last trampoline still run", too_many_unknown_commands,
     .doors = RIG_NO_DOOR, .losses = "*", .message = "does not know and cannot see",
     .check = check_some_were_unseen},
    {"video, cluster builds and other vendors' commands are timed", vendors_commands,
     .doors = RIG_NO_DOOR, .no_validation = true, .environment = {"GPUZONE_DETAIL=draw"},
     .zones = "submit=1 command_buffer=1 draw=2 dispatch=3 transfer=4", .check = check_kinds},
};

RIG_MAIN(cases)
