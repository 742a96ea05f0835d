/* Vendors' extensions that limit what gpuzone may record. No driver here has them. */
#include "tests/hostile/cases.h"

#include <gpuzone/gpu.h>

/* Newer than some of the headers that we build with. */
#define CONTENTS_INLINE 0x10u
#define MIXED_CONTENTS (VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT | CONTENTS_INLINE)

static void labelled_draw(struct rig *r, VkCommandBuffer cmd, const char *label)
{
    rig_label(r, cmd, label);
    rig_draw(r, cmd, rig_graphics_pipeline(r, (struct rig_pipeline_setup){0}));
    rig_label_end(r, cmd);
}

static VkCommandBuffer secondary_draw(struct rig *r, const char *name, const char *label)
{
    VkCommandBuffer cmd = rig_begin_rendering_secondary(r, name, 0, 0);
    labelled_draw(r, cmd, label);
    return rig_end(r, cmd);
}

/* The program's own timestamp shows that the zone's edges went outwards. */
static void draw_per_tile(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_begin_rendering(r, cmd, 0, 0);
    gpu_zone_begin(cmd, "around");
    hostile_per_tile(r, cmd, true);
    labelled_draw(r, cmd, "a");
    hostile_per_tile(r, cmd, false);
    rig_stamp(r, cmd, "around");
    gpu_zone_end(cmd);
    r->vk.CmdEndRendering(cmd);
    rig_labelled_fill(r, cmd, "after");
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void secondary_per_tile(struct rig *r)
{
    VkCommandBuffer secondary = secondary_draw(r, "one", "a");
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_begin_rendering(r, cmd, MIXED_CONTENTS, 0);
    hostile_per_tile(r, cmd, true);
    r->vk.CmdExecuteCommands(cmd, 1, &secondary);
    hostile_per_tile(r, cmd, false);
    r->vk.CmdEndRendering(cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

/* Only a dispatch would begin a query of its own. */
static void dispatch_per_tile(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, rig_compute_pipeline(r));
    rig_begin_rendering(r, cmd, MIXED_CONTENTS, 0);
    hostile_per_tile(r, cmd, true);
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    hostile_per_tile(r, cmd, false);
    r->vk.CmdEndRendering(cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static VkCommandBuffer secondary_fill(struct rig *r, const char *name)
{
    VkCommandBuffer cmd = rig_begin_secondary(r, name, 0, NULL);
    rig_fill(r, cmd);
    return rig_end(r, cmd);
}

static void inside_then_outside_a_pass(struct rig *r)
{
    const VkCommandBuffer inside[] = {secondary_draw(r, "one", "a"), secondary_draw(r, "two", "b")};
    const VkCommandBuffer outside[] = {secondary_fill(r, "three"), secondary_fill(r, "four")};
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_begin_rendering(r, cmd, MIXED_CONTENTS, 0);
    r->vk.CmdExecuteCommands(cmd, RIG_COUNT(inside), inside);
    r->vk.CmdEndRendering(cmd);
    r->vk.CmdExecuteCommands(cmd, RIG_COUNT(outside), outside);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void no_command_is_split(const struct rig_run *run)
{
    assert_contains(hostile_log(run), "execute 2\nexecute 2\n");
}

static void only_the_inside_is_approximate(const struct rig_run *run)
{
    assert_true(event_flag(rig_zone(run, "one"), "approximate"));
    assert_true(event_flag(rig_zone(run, "a"), "approximate"));
    assert_false(event_flag(timeline_only(&run->timeline, .kind = "pass"), "approximate"));
}

static void two_primaries(struct rig *r)
{
    VkCommandBuffer cmds[] = {rig_begin(r, "one", 0), rig_begin(r, "two", 0)};
    for (uint32_t i = 0; i < RIG_COUNT(cmds); i++)
        rig_fill(r, cmds[i]);
    RIG_SUBMIT(r, rig_end(r, cmds[0]), rig_end(r, cmds[1]));
}

/* Stamps in the buffers would be four. */
static void three_helpers_hold_the_stamps(const struct rig_run *run)
{
    assert_int_equal(count_occurrences(hostile_log(run), "stamp "), 3);
}

/* Validation may be older than the extension, and the scenarios leave out its structures. */
#define WITH(extension, ...)                                                           \
    HOSTILE("vendor_extensions", __VA_ARGS__), .setup.device_extensions = {extension}, \
                                               .no_validation = true

static const struct rig_case cases[] = {
    {"tile shading moves edges out of a pass", draw_per_tile,
     WITH(HOSTILE_TILE_SHADING, "GPUZONE_DETAIL=pass"),
     .zones = "submit=1 command_buffer=1 pass=1 label=2 zone=1", .approximate = "a=1 around=1",
     .edges = "<pass <around <a a> around> pass> <after after>"},
    {"tile shading moves a secondary's edges too", secondary_per_tile,
     WITH(HOSTILE_TILE_SHADING, "GPUZONE_DETAIL=draw"),
     .zones = "submit=1 command_buffer=2 pass=1 label=1 draw=1", .approximate = "*",
     .edges = "<pass <one <a a> one> pass>", .check = only_the_inside_is_approximate},
    {"tile shading allows no statistics in a pass", dispatch_per_tile,
     WITH(HOSTILE_TILE_SHADING, "GPUZONE_DETAIL=draw", "GPUZONE_PIPELINE_STATS=1"),
     .zones = "submit=1 command_buffer=1 pass=1 dispatch=1", .approximate = "*",
     .losses = "statistics_skipped=2"},
    {"a performance query may be a buffer's first and last command", two_primaries,
     WITH(VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME, "GPUZONE_DETAIL=pass"), .doors = RIG_LAYER,
     .zones = "submit=1 command_buffer=2", .edges = "<one one> <two two>",
     .check = three_helpers_hold_the_stamps},
    {"secondaries that may inherit viewports run in one command", inside_then_outside_a_pass,
     WITH(VK_NV_INHERITED_VIEWPORT_SCISSOR_EXTENSION_NAME, "GPUZONE_DETAIL=draw"),
     .zones = "submit=1 command_buffer=5 pass=1 label=2 draw=2 transfer=2 barrier=2",
     .edges = "<pass <one <a a> one> <two <b b> two> pass> <three three> <four four>",
     .check = no_command_is_split},
};

RIG_MAIN(cases)
