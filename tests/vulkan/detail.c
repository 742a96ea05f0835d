/* The options that choose what is timed: detail, a range of frames, and pipeline statistics. */
#include "tests/vulkan/rig/case.h"

#include "tests/support/vulkan_stack.h"

#include <gpuzone/gpu.h>
#include <string.h>

#define ONE_TIME VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
#define STATISTICS "GPUZONE_PIPELINE_STATS=1"

enum { PIXELS = RIG_WIDTH * RIG_HEIGHT, INDIRECT_WORD = 64 };

static VkPipeline default_pipeline(struct rig *r, bool other_shader)
{
    return rig_graphics_pipeline(r, (struct rig_pipeline_setup){.target = rig_default_target(r),
                                                                .other_shader = other_shader});
}

static void dispatch(struct rig *r, VkCommandBuffer cmd)
{
    VkPipeline pipeline = rig_compute_pipeline(r);
    RIG_NAME(r, PIPELINE, pipeline, "blur");
    r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    r->vk.CmdDispatch(cmd, 2, 3, 5);
}

/* The compute pipeline is bound last, and must not name the draws. */
static void every_kind(struct rig *r)
{
    VkPipeline sky = default_pipeline(r, false);
    RIG_NAME(r, PIPELINE, sky, "sky");
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_GRAPHICS, sky);
    gpu_zone_begin(cmd, "explicit");
    rig_labelled_fill(r, cmd, "a");
    const VkBufferCopy regions[] = {{0, 1024, 4}, {4, 2048, 4}};
    r->vk.CmdCopyBuffer(cmd, r->buffer, r->buffer, RIG_COUNT(regions), regions);
    dispatch(r, cmd);
    gpu_zone_end(cmd);

    rig_begin_pass(r, cmd, rig_default_target(r), VK_SUBPASS_CONTENTS_INLINE);
    r->vk.CmdDraw(cmd, 6, 2, 0, 0);
    r->vk.CmdBindIndexBuffer(cmd, r->buffer, 4096, VK_INDEX_TYPE_UINT32);
    r->vk.CmdDrawIndexed(cmd, 9, 4, 0, 0, 0);
    r->vk.CmdDrawIndirect(cmd, r->buffer, INDIRECT_WORD * sizeof(uint32_t), 1, 0);
    const VkClearRect area = {.rect.extent = {4, 4}, .layerCount = 1};
    r->vk.CmdClearAttachments(cmd, 1, &(VkClearAttachment){.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT},
                              1, &area);
    r->vk.CmdEndRenderPass(cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void assert_argument(yajl_val zone, const char *key, int64_t value)
{
    assert_int_equal(event_integer(zone, test_format("args.%s", key)), value);
}

static void check_commands(const struct rig_run *run)
{
    const struct timeline *timeline = &run->timeline;
    assert_string_equal(rig_tally(run, "name", .kind = "draw"), "sky=3");
    assert_string_equal(rig_tally(run, "name", .kind = "transfer"),
                        "vkCmdClearAttachments=1 vkCmdCopyBuffer=1 vkCmdFillBuffer=1");
    assert_argument(timeline_nth(timeline, 0, .kind = "draw"), "vertexCount", 6);
    assert_argument(timeline_nth(timeline, 0, .kind = "draw"), "instanceCount", 2);
    assert_argument(timeline_nth(timeline, 1, .kind = "draw"), "indexCount", 9);
    assert_argument(timeline_nth(timeline, 1, .kind = "draw"), "instanceCount", 4);
    assert_argument(timeline_nth(timeline, 2, .kind = "draw"), "drawCount", 1);
    assert_argument(rig_zone(run, "blur"), "groupCountX", 2);
    assert_argument(rig_zone(run, "blur"), "groupCountY", 3);
    assert_argument(rig_zone(run, "blur"), "groupCountZ", 5);
    assert_argument(rig_zone(run, "vkCmdCopyBuffer"), "regionCount", 2);
    assert_null(
        event_field(timeline_only(&run->timeline, .kind = "pass"), "args.vertex_invocations"));
}

/* The first and the last have the same shaders. Each module's handle is free for the next. */
static void nameless_pipelines(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_begin_pass(r, cmd, rig_default_target(r), VK_SUBPASS_CONTENTS_INLINE);
    for (int i = 0; i < 3; i++)
        rig_draw(r, cmd, default_pipeline(r, i == 1));
    r->vk.CmdEndRenderPass(cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static const char *draw_name(const struct timeline *timeline, size_t index)
{
    return event_string(timeline_nth(timeline, index, .kind = "draw"), "name");
}

static void check_shader_hashes(const struct rig_run *run)
{
    const char *name = draw_name(&run->timeline, 0);
    assert_ptr_equal(strstr(name, "pipeline "), name);
    assert_string_not_equal(draw_name(&run->timeline, 1), name);
    assert_string_equal(draw_name(&run->timeline, 2), name);

    struct command again = run->command;
    if (!rig_on_hardware)
        command_use_driver(&again, "swiftshader");
    const char *path = command_record(&again);
    command_run_ok(&again);
    struct timeline other = timeline_load(path);
    assert_string_equal(draw_name(&other, 0), name);
    assert_string_equal(draw_name(&other, 1), draw_name(&run->timeline, 1));
    timeline_free(&other);
}

/* Each frame runs a reusable buffer recorded before the first, and a new one named for it. */
static void frames(struct rig *r)
{
    VkCommandBuffer reusable = rig_record(r, "reused", 0);
    for (char name[] = "a"; name[0] < 'a' + 14; name[0]++) {
        VkCommandBuffer cmd = rig_begin(r, NULL, ONE_TIME);
        gpu_zone_begin(cmd, "explicit");
        rig_labelled_fill(r, cmd, name);
        gpu_zone_end(cmd);
        RIG_SUBMIT(r, reusable, rig_end(r, cmd));
        rig_wait(r);
        gpuzone_frame_mark();
    }
}

static void frames_recorded_ahead(struct rig *r)
{
    VkCommandBuffer too_early = rig_record(r, "lost", ONE_TIME);
    for (int frame = 1; frame < 4; frame++)
        gpuzone_frame_mark();
    VkCommandBuffer in_time = rig_record(r, "a", ONE_TIME);
    for (int frame = 4; frame < 12; frame++)
        gpuzone_frame_mark();
    RIG_SUBMIT(r, too_early, in_time);
}

/* A label a frame, each of which ends in the next. Only that of frame 2 begins in the range.
 * lavapipe 22 crashes on a begin that follows such an end. */
static void labels_across_frames(struct rig *r)
{
    for (char name[] = "a"; name[0] <= 'd'; name[0]++) {
        VkCommandBuffer cmd = rig_begin(r, NULL, rig_parameter ? ONE_TIME : 0);
        rig_fill(r, cmd);
        if (name[0] == 'c')
            rig_stamp(r, cmd, "b");
        if (name[0] != 'a')
            rig_label_end(r, cmd);
        if (name[0] != 'd')
            rig_label(r, cmd, name);
        RIG_SUBMIT(r, rig_end(r, cmd));
        gpuzone_frame_mark();
    }
}

static void drawn_pass(struct rig *r, VkCommandBuffer cmd, VkPipeline pipeline, int draws)
{
    rig_begin_pass(r, cmd, rig_default_target(r), VK_SUBPASS_CONTENTS_INLINE);
    for (int i = 0; i < draws; i++)
        rig_draw(r, cmd, pipeline);
    r->vk.CmdEndRenderPass(cmd);
}

static void counted_work(struct rig *r)
{
    VkPipeline pipeline = default_pipeline(r, false);
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    drawn_pass(r, cmd, pipeline, 1);
    dispatch(r, cmd);
    drawn_pass(r, cmd, pipeline, 3);
    rig_end(r, cmd);
    for (int i = 0; i < 2; i++) {
        RIG_SUBMIT(r, cmd);
        rig_wait(r);
    }
}

static void assert_triangles(const struct rig_run *run, size_t pass, int64_t triangles)
{
    yajl_val zone = timeline_nth(&run->timeline, pass, .kind = "pass");
    assert_argument(zone, "vertex_invocations", 3 * triangles);
    /* Helper invocations may count too: lavapipe 22 gives a quarter more than there are pixels. */
    assert_in_range(event_integer(zone, "args.fragment_invocations"), PIXELS * triangles,
                    PIXELS * triangles * 5 / 4);
    assert_argument(zone, "compute_invocations", 0);
}

static void check_counted_work(const struct rig_run *run)
{
    for (size_t pass = 0; pass < 4; pass++)
        assert_triangles(run, pass, pass % 2 ? 3 : 1);
    timeline_each (zone, &run->timeline, .kind = "dispatch")
        assert_argument(zone, "compute_invocations", INT64_C(2) * 3 * 5 * 4);
}

static const VkDeviceCreateInfo *enable_statistics(VkDeviceCreateInfo *info)
{
    static const VkPhysicalDeviceFeatures features = {.pipelineStatisticsQuery = VK_TRUE};
    info->pEnabledFeatures = &features;
    return info;
}

/* The program's queries go around the first pass and inside the second. The third has none. */
static void own_statistics(struct rig *r)
{
    VkQueryPool pool =
        rig_query_pool(r, 2, VK_QUERY_PIPELINE_STATISTIC_VERTEX_SHADER_INVOCATIONS_BIT);
    VkPipeline pipeline = default_pipeline(r, false);
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    r->vk.CmdResetQueryPool(cmd, pool, 0, 2);
    r->vk.CmdBeginQuery(cmd, pool, 0, 0);
    drawn_pass(r, cmd, pipeline, 2);
    r->vk.CmdEndQuery(cmd, pool, 0);
    rig_begin_pass(r, cmd, rig_default_target(r), VK_SUBPASS_CONTENTS_INLINE);
    rig_draw(r, cmd, pipeline);
    r->vk.CmdBeginQuery(cmd, pool, 1, 0);
    rig_draw(r, cmd, pipeline);
    r->vk.CmdEndQuery(cmd, pool, 1);
    r->vk.CmdEndRenderPass(cmd);
    drawn_pass(r, cmd, pipeline, 1);
    RIG_SUBMIT(r, rig_end(r, cmd));
    rig_wait(r);

    uint32_t vertices[2];
    RIG_OK(r->vk.GetQueryPoolResults(r->device, pool, 0, 2, sizeof vertices, vertices,
                                     sizeof vertices[0], 0));
    RIG_REQUIRE(vertices[0] == 6 && vertices[1] == 3);
}

static void check_only_last_pass_is_counted(const struct rig_run *run)
{
    size_t count = timeline_count(&run->timeline, .kind = "pass");
    for (size_t i = 0; i + 1 < count; i++)
        assert_null(event_field(timeline_nth(&run->timeline, i, .kind = "pass"),
                                "args.vertex_invocations"));
    assert_triangles(run, count - 1, 1);
}

/* Whether the second subpass holds secondaries is unknown when the pass begins. */
static void statistics_with_secondaries(struct rig *r)
{
    const struct rig_target target =
        rig_target(r, (struct rig_target_setup){.two_subpasses = true});
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    for (uint32_t with_secondary = 0; with_secondary < 2; with_secondary++) {
        const VkCommandBufferInheritanceInfo inheritance = {
            .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
            .renderPass = target.pass,
            .subpass = with_secondary};
        VkCommandBuffer secondary = rig_end(r, rig_begin_secondary(r, NULL, 0, &inheritance));
        for (uint32_t subpass = 0; subpass < 2; subpass++) {
            VkSubpassContents contents = subpass == with_secondary
                                             ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS
                                             : VK_SUBPASS_CONTENTS_INLINE;
            if (subpass == 0)
                rig_begin_pass(r, cmd, &target, contents);
            else
                r->vk.CmdNextSubpass(cmd, contents);
            if (subpass == with_secondary)
                r->vk.CmdExecuteCommands(cmd, 1, &secondary);
        }
        r->vk.CmdEndRenderPass(cmd);
    }
    drawn_pass(r, cmd, default_pipeline(r, false), 1);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

/* A triangle in each of two subpasses, then in each of two parts of a suspended pass. */
static void statistics_of_parts(struct rig *r)
{
    const struct rig_target target =
        rig_target(r, (struct rig_target_setup){.two_subpasses = true});
    VkCommandBuffer cmds[] = {rig_begin(r, NULL, 0), rig_begin(r, NULL, 0)};
    rig_begin_pass(r, cmds[0], &target, VK_SUBPASS_CONTENTS_INLINE);
    for (uint32_t i = 0; i < 2; i++) {
        if (i == 1)
            r->vk.CmdNextSubpass(cmds[0], VK_SUBPASS_CONTENTS_INLINE);
        rig_draw(r, cmds[0],
                 rig_graphics_pipeline(r, (struct rig_pipeline_setup){&target, .subpass = i}));
    }
    r->vk.CmdEndRenderPass(cmds[0]);
    VkPipeline pipeline = rig_graphics_pipeline(r, (struct rig_pipeline_setup){0});
    for (int i = 0; i < 2; i++) {
        rig_begin_rendering(r, cmds[i], i ? VK_RENDERING_RESUMING_BIT : VK_RENDERING_SUSPENDING_BIT,
                            0);
        rig_draw(r, cmds[i], pipeline);
        r->vk.CmdEndRendering(cmds[i]);
        rig_end(r, cmds[i]);
    }
    RIG_SUBMIT(r, cmds[0], cmds[1]);
}

static void check_parts_are_summed(const struct rig_run *run)
{
    assert_triangles(run, 0, 2);
    assert_argument(timeline_nth(&run->timeline, 1, .kind = "pass"), "vertex_invocations", 6);
}

/* A query in a multiview pass would take a slot per view. */
static void statistics_with_multiview(struct rig *r)
{
    const struct rig_target target = rig_target(r, (struct rig_target_setup){.view_masks = {0x3}});
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_begin_pass(r, cmd, &target, VK_SUBPASS_CONTENTS_INLINE);
    rig_draw(r, cmd, rig_graphics_pipeline(r, (struct rig_pipeline_setup){.target = &target}));
    r->vk.CmdEndRenderPass(cmd);
    drawn_pass(r, cmd, default_pipeline(r, false), 1);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void check_views_are_summed(const struct rig_run *run)
{
    yajl_val views = timeline_nth(&run->timeline, 0, .kind = "pass");
    /* NVIDIA's GPUs run a vertex shader once for all views. */
    assert_in_range(event_integer(views, "args.vertex_invocations"), rig_on_hardware ? 3 : 6, 6);
    assert_in_range(event_integer(views, "args.fragment_invocations"), 2 * PIXELS,
                    2 * PIXELS * 5 / 4);
    assert_triangles(run, 1, 1);
}

static const struct rig_case cases[] = {
    {"submit detail keeps submits and explicit zones", every_kind,
     .environment = {"GPUZONE_DETAIL=submit"}, .zones = "submit=1 zone=1"},
    {"pass detail adds command buffers, passes, runs and labels", every_kind,
     .environment = {"GPUZONE_DETAIL=pass"},
     .zones = "submit=1 command_buffer=1 pass=1 label=1 zone=1 dispatch=1"},
    {"draw detail adds each command", every_kind, .environment = {"GPUZONE_DETAIL=draw"},
     .doors = RIG_LAYER | RIG_WRAP | RIG_PROTOTYPES,
     .zones =
         "submit=1 command_buffer=1 pass=1 label=1 zone=1 draw=3 dispatch=1 transfer=3 barrier=1",
     .edges = "<a <transfer transfer> a> <transfer transfer> <blur blur> explicit> "
              "<pass <sky sky> <sky sky> <sky sky> <transfer transfer> pass>",
     .check = check_commands},
    {"a shader hash follows the code alone", nameless_pipelines,
     .environment = {"GPUZONE_DETAIL=draw"}, .zones = "submit=1 command_buffer=1 pass=1 draw=3",
     .check = check_shader_hashes},

    {"a range of frames limits the detail", frames, .environment = {"GPUZONE_FRAMES=11-12"},
     .zones = "submit=14 command_buffer=4 label=4 zone=2",
     .edges = "<reused reused> <k k> <reused reused> <l l>"},
    {"a range may be one frame", frames, .environment = {"GPUZONE_FRAMES=1"}, .doors = RIG_LAYER,
     .zones = "submit=14 command_buffer=2 label=2 zone=1", .edges = "<a a>"},
    {"a range may have no end", frames, .environment = {"GPUZONE_FRAMES=13-"}, .doors = RIG_WRAP,
     .zones = "submit=14 command_buffer=4 label=4 zone=2", .edges = "<m m> <n n>"},
    {"a one-time buffer may be recorded 8 frames ahead", frames_recorded_ahead,
     .environment = {"GPUZONE_FRAMES=12"}, .zones = "submit=1 command_buffer=2 label=1",
     .losses = "recorded_early=1", .edges = "<a a>"},
    {"a label that leaves the range is kept", labels_across_frames,
     .environment = {"GPUZONE_FRAMES=2"}, .swiftshader = true,
     .zones = "submit=4 command_buffer=1 label=1", .approximate = "b=1"},
    {"so it is in one-time buffers", labels_across_frames, .parameter = true,
     .environment = {"GPUZONE_FRAMES=2"}, .swiftshader = true,
     .zones = "submit=4 command_buffer=1 label=1", .approximate = "b=1"},

    {"statistics count invocations", counted_work, .needs_lavapipe = true,
     .environment = {STATISTICS, "GPUZONE_DETAIL=draw"},
     .zones = "submit=2 command_buffer=2 pass=4 draw=8 dispatch=2", .check = check_counted_work},
    /* Told that lavapipe is hardware, gpuzone reads on the host. Nothing is pending by then. */
    {"statistics may be read on the host", counted_work, .doors = RIG_LAYER,
     .environment = {STATISTICS, "GPUZONE_TEST_HOSTILE=discrete"},
     .zones = "submit=2 command_buffer=2 pass=4 dispatch=2", .check = check_counted_work},
    {"statistics add up the parts of a pass", statistics_of_parts, .needs_lavapipe = true,
     .environment = {STATISTICS}, .zones = "submit=1 command_buffer=2 pass=2",
     .check = check_parts_are_summed},
    {"statistics add up the views of a pass", statistics_with_multiview, .needs_lavapipe = true,
     .environment = {STATISTICS}, .zones = "submit=1 command_buffer=1 pass=2",
     .check = check_views_are_summed},
    {"statistics give way to the program's", own_statistics, .needs_lavapipe = true,
     .setup = {.edit_device = enable_statistics}, .environment = {STATISTICS},
     .zones = "submit=1 command_buffer=1 pass=3", .losses = "statistics_skipped=2",
     .check = check_only_last_pass_is_counted},
    {"statistics skip passes with secondaries", statistics_with_secondaries, .needs_lavapipe = true,
     .environment = {STATISTICS}, .zones = "submit=1 command_buffer=1 pass=3",
     .losses = "statistics_skipped=2", .check = check_only_last_pass_is_counted},
    {"statistics are skipped on a device without them", counted_work, .swiftshader = true,
     .environment = {STATISTICS}, .zones = "submit=2 command_buffer=2 pass=4 dispatch=2",
     .losses = "statistics_skipped=6", .software_only = "it needs a device with no statistics"},
};

RIG_MAIN(cases)
