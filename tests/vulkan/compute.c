/* Runs of dispatches at the default detail, and barriers at draw detail. */
#include "tests/vulkan/rig/case.h"

#include <gpuzone/gpu.h>
#include <string.h>

#define S(type) .sType = VK_STRUCTURE_TYPE_##type
#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT

static VkPipeline kernel(struct rig *r, const char *name)
{
    VkPipeline pipeline = rig_compute_pipeline(r);
    RIG_NAME(r, PIPELINE, pipeline, name);
    return pipeline;
}

/* "NAME=DISPATCHES ..." in the order of time. */
static const char *runs_of(const struct rig_run *run)
{
    const char *list = "";
    timeline_each (zone, &run->timeline, .kind = "dispatch")
        list = test_format("%s%s%s=%d", list, *list ? " " : "", event_string(zone, "name"),
                           (int)event_integer(zone, "args.dispatches"));
    return list;
}

static int64_t nth(const struct rig_run *run, const char *kind, size_t index, const char *field)
{
    return event_integer(timeline_nth(&run->timeline, index, .kind = kind), field);
}

static void what_ends_a_run(struct rig *r)
{
    VkPipeline a = kernel(r, "a"), b = kernel(r, "b"), c = kernel(r, "c");
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_dispatch(r, cmd, a);
    rig_barrier(r, cmd);
    r->vk.CmdDispatch(cmd, 2, 1, 1);
    r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, b);
    rig_dispatch(r, cmd, a);
    rig_dispatch(r, cmd, c);
    if (rig_parameter)
        rig_stamp(r, cmd, "c");
    rig_dispatch(r, cmd, c);
    rig_dispatch(r, cmd, b);
    rig_fill(r, cmd);
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    rig_pass(r, cmd);
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    rig_label(r, cmd, "label");
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    gpu_zone_begin(cmd, "zone");
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    gpu_zone_end(cmd);
    rig_label_end(r, cmd);
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void check_runs(const struct rig_run *run)
{
    assert_string_equal(runs_of(run), "a=3 c=2 b=1 b=1 b=1 b=1 b=1 b=1");
    assert_int_equal(strlen(event_string(rig_zone(run, "a"), "args.shader")), 12);
    assert_int_equal(nth(run, "command_buffer", 0, "args.dispatches"), 11);
    assert_int_equal(nth(run, "command_buffer", 0, "args.pipeline_binds"), 6);
    assert_int_equal(nth(run, "command_buffer", 0, "args.barriers"), 2);
    assert_null(event_field(rig_zone(run, "command buffer"), "args.draws"));

    /* Neighbours share a timestamp, unless work lies between them. */
    assert_int_equal(nth(run, "dispatch", 0, "end_ns"), nth(run, "dispatch", 1, "start_ns"));
    assert_int_equal(nth(run, "dispatch", 3, "end_ns"), nth(run, "pass", 0, "start_ns"));
    assert_int_equal(nth(run, "dispatch", 4, "start_ns"), nth(run, "pass", 0, "end_ns"));
    assert_int_equal(nth(run, "dispatch", 4, "end_ns"), nth(run, "label", 0, "start_ns"));
    assert_int_equal(nth(run, "dispatch", 5, "start_ns"), nth(run, "label", 0, "start_ns"));
    assert_int_equal(nth(run, "dispatch", 7, "end_ns"), nth(run, "command_buffer", 0, "end_ns"));
    assert_true(nth(run, "dispatch", 2, "end_ns") < nth(run, "dispatch", 3, "start_ns") ||
                rig_on_hardware);
}

/* The second secondary may run twice at once, so it can hold no timestamp. */
static void runs_in_secondaries(struct rig *r)
{
    VkPipeline a = kernel(r, "a"), b = kernel(r, "b");
    VkCommandBuffer secondaries[2];
    for (int i = 0; i < 2; i++) {
        secondaries[i] = rig_begin_secondary(r, NULL, i ? SIMULTANEOUS : 0, NULL);
        rig_dispatch(r, secondaries[i], b);
        rig_barrier(r, secondaries[i]);
        rig_dispatch(r, secondaries[i], b);
        rig_end(r, secondaries[i]);
    }
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_dispatch(r, cmd, a);
    r->vk.CmdExecuteCommands(cmd, 2, secondaries);
    rig_dispatch(r, cmd, a);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void check_secondaries(const struct rig_run *run)
{
    assert_string_equal(runs_of(run), "a=1 b=2 a=1");
    assert_int_equal(nth(run, "command_buffer", 0, "args.dispatches"), 6);
    assert_int_equal(nth(run, "command_buffer", 0, "args.barriers"), 2);
    assert_true(nth(run, "dispatch", 1, "end_ns") < nth(run, "dispatch", 2, "start_ns") ||
                rig_on_hardware);
}

static void run_repeated(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, SIMULTANEOUS);
    rig_dispatch(r, cmd, kernel(r, "a"));
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    rig_dispatch(r, cmd, kernel(r, "b"));
    rig_end(r, cmd);
    RIG_SUBMIT(r, cmd, cmd);
    RIG_SUBMIT(r, cmd);
}

static void check_repeats(const struct rig_run *run)
{
    assert_string_equal(runs_of(run), "a=2 b=1 a=2 b=1 a=2 b=1");
}

static VkEvent event_create(struct rig *r)
{
    VkEvent event;
    RIG_OK(r->vk.CreateEvent(r->device, &(VkEventCreateInfo){S(EVENT_CREATE_INFO)}, NULL, &event));
    RIG_OWN(r, EVENT, event);
    return event;
}

#define IMAGE(r, from, to)                                                                \
    .oldLayout = VK_IMAGE_LAYOUT_##from, .newLayout = VK_IMAGE_LAYOUT_##to,               \
    .image = rig_attachment(r, VK_FORMAT_R8G8B8A8_UNORM, VK_SAMPLE_COUNT_1_BIT, 1).image, \
    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}

static void every_barrier(struct rig *r)
{
    const VkImageMemoryBarrier images[] = {
        {S(IMAGE_MEMORY_BARRIER), IMAGE(r, UNDEFINED, GENERAL)},
        {S(IMAGE_MEMORY_BARRIER), IMAGE(r, UNDEFINED, COLOR_ATTACHMENT_OPTIMAL)},
        {S(IMAGE_MEMORY_BARRIER), IMAGE(r, UNDEFINED, GENERAL)}};
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    r->vk.CmdPipelineBarrier(cmd, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                             VK_PIPELINE_STAGE_VERTEX_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                             HOSTILE_OWN_BARRIER, 0, NULL, 0, NULL, RIG_COUNT(images), images);
    rig_dispatch(r, cmd, kernel(r, "a"));

    const VkMemoryBarrier2 memory = {S(MEMORY_BARRIER_2),
                                     .dstStageMask = VK_PIPELINE_STAGE_2_COPY_BIT};
    const VkImageMemoryBarrier2 image = {S(IMAGE_MEMORY_BARRIER_2),
                                         .dstStageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
                                         IMAGE(r, UNDEFINED, GENERAL)};
    r->vk.CmdPipelineBarrier2(cmd,
                              &(VkDependencyInfo){S(DEPENDENCY_INFO), NULL, HOSTILE_OWN_BARRIER, 1,
                                                  &memory, .imageMemoryBarrierCount = 1, &image});

    const VkEvent events[] = {event_create(r), event_create(r)};
    r->vk.CmdSetEvent(cmd, events[0], VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    r->vk.CmdWaitEvents(cmd, 1, &events[0], VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                        VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT, 0, NULL, 0, NULL, 0, NULL);
    const VkMemoryBarrier2 after = {S(MEMORY_BARRIER_2),
                                    .srcStageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
                                    .dstStageMask = VK_PIPELINE_STAGE_2_COPY_BIT};
    const VkDependencyInfo dependency = {S(DEPENDENCY_INFO), .memoryBarrierCount = 1, &after};
    r->vk.CmdSetEvent2(cmd, events[1], &dependency);
    r->vk.CmdWaitEvents2(cmd, 1, &events[1], &dependency);
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void assert_barrier(const struct rig_run *run, const char *name, const char *expected)
{
    yajl_val zone = timeline_only(&run->timeline, .kind = "barrier", .name = name);
    assert_string_equal(
        test_format("%s to %s, %d+%d, %d %s", event_string(zone, "args.src_stages"),
                    event_string(zone, "args.dst_stages"),
                    (int)event_integer(zone, "args.memoryBarrierCount"),
                    (int)event_integer(zone, "args.imageMemoryBarrierCount"),
                    (int)event_integer(zone, "args.layout_changes"),
                    event_field(zone, "args.layouts") ? event_string(zone, "args.layouts") : "-"),
        expected);
}

static void check_barriers(const struct rig_run *run)
{
    assert_barrier(run, "vkCmdPipelineBarrier",
                   "TOP_OF_PIPE to VERTEX_SHADER|ALL_TRANSFER, 0+3, 3 "
                   "UNDEFINED->GENERAL, UNDEFINED->COLOR_ATTACHMENT_OPTIMAL");
    assert_barrier(run, "vkCmdPipelineBarrier2",
                   "NONE to COMPUTE_SHADER|COPY, 1+1, 1 UNDEFINED->GENERAL");
    assert_barrier(run, "vkCmdWaitEvents", "COMPUTE_SHADER to DRAW_INDIRECT, 0+0, 0 -");
    assert_barrier(run, "vkCmdWaitEvents2", "COMPUTE_SHADER to COPY, 1+0, 0 -");
    assert_int_equal(nth(run, "command_buffer", 0, "args.barriers"), 4);
    assert_int_equal(nth(run, "barrier", 0, "end_ns"), nth(run, "dispatch", 0, "start_ns"));
}

static void check_one_run(const struct rig_run *run)
{
    assert_string_equal(runs_of(run), "a=2");
    assert_int_equal(nth(run, "command_buffer", 0, "args.barriers"), 4);
}

#define RUNS "submit=1 command_buffer=1 pass=1 label=1 zone=1 dispatch=8"
#define RUN_EDGES \
    "<a a> <c c> <b b> <b b> <pass pass> <b b> <label <b b> <zone <b b> zone> label> <b b>"

static const struct rig_case cases[] = {
    {"a run ends at another pipeline, at other work, and at any zone's edge", what_ends_a_run,
     .parameter = true, .doors = RIG_LAYER, .zones = RUNS, .edges = RUN_EDGES, .check = check_runs},
    {"so it does in Vulkan 1.0", what_ends_a_run, .setup = {VK_API_VERSION_1_0}, .doors = RIG_WRAP,
     .swiftshader = true, .zones = RUNS, .edges = RUN_EDGES, .check = check_runs},
    {"secondaries have runs of their own", runs_in_secondaries, .doors = RIG_LAYER,
     .zones = "submit=1 command_buffer=1 dispatch=3", .losses = "simultaneous_use=1",
     .edges = "<a a> <b b> <a a>", .check = check_secondaries},
    {"each execution has its runs", run_repeated, .doors = RIG_WRAP, .swiftshader = true,
     .zones = "submit=2 command_buffer=3 dispatch=6",
     .edges = "<a a> <b b> <a a> <b b> <a a> <b b>", .check = check_repeats},
    {"barriers and events do not end a run", every_barrier, .doors = RIG_LAYER,
     .zones = "submit=1 command_buffer=1 dispatch=1", .check = check_one_run},
    {"draw detail times barriers and waits for events", every_barrier, .doors = RIG_LAYER,
     .environment = {"GPUZONE_DETAIL=draw"},
     .zones = "submit=1 command_buffer=1 dispatch=2 barrier=4",
     .edges = "<barrier barrier> <a a> <barrier barrier> <barrier barrier> <barrier barrier> <a a>",
     .check = check_barriers},
};

RIG_MAIN(cases)
