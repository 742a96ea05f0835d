/* Secondary command buffers, the subpasses that hold them, and simultaneous use. */
#include "tests/vulkan/rig/case.h"

#include <gpuzone/gpu.h>

#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
#define SECONDARIES VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS

#define EXECUTE(r, cmd, ...)                                                       \
    (r)->vk.CmdExecuteCommands(cmd, RIG_COUNT(((VkCommandBuffer[]){__VA_ARGS__})), \
                               (VkCommandBuffer[]){__VA_ARGS__})

static VkCommandBuffer secondary_fill(struct rig *r, const char *name, const char *label,
                                      VkCommandBufferUsageFlags usage)
{
    VkCommandBuffer cmd = rig_begin_secondary(r, name, usage, NULL);
    rig_labelled_fill(r, cmd, label);
    return rig_end(r, cmd);
}

static VkCommandBuffer secondary_draw(struct rig *r, const char *name, const char *label,
                                      VkCommandBufferUsageFlags usage,
                                      struct rig_pipeline_setup where)
{
    const VkCommandBufferInheritanceInfo inheritance = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
        .renderPass = where.target->pass,
        .subpass = where.subpass};
    VkCommandBuffer cmd = rig_begin_secondary(r, name, usage, &inheritance);
    rig_label(r, cmd, label);
    rig_draw(r, cmd, rig_graphics_pipeline(r, where));
    rig_label_end(r, cmd);
    return rig_end(r, cmd);
}

static void outside_passes(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, "main", 0);
    rig_label(r, cmd, "around");
    EXECUTE(r, cmd, secondary_fill(r, "one", "a", 0), secondary_fill(r, "two", "b", 0));
    rig_label_end(r, cmd);
    EXECUTE(r, cmd, secondary_fill(r, "three", "c", 0));
    rig_end(r, cmd);
    for (int i = 0; i < 2; i++) {
        RIG_SUBMIT(r, cmd);
        rig_wait(r);
    }
}

static void inside_a_pass(struct rig *r)
{
    const struct rig_pipeline_setup where = {.target = rig_default_target(r)};
    VkCommandBuffer cmd = rig_begin(r, "main", 0);
    rig_begin_pass(r, cmd, where.target, SECONDARIES);
    EXECUTE(r, cmd, secondary_draw(r, "one", "a", 0, where),
            secondary_draw(r, "two", "b", 0, where));
    r->vk.CmdEndRenderPass(cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

/* One secondary serves two primaries in turn, and is then recorded again. */
static void shared_and_recorded_again(struct rig *r)
{
    VkCommandBuffer secondary = secondary_fill(r, "secondary", "a", 0);
    for (int i = 0; i < 3; i++) {
        if (i == 2) {
            r->vk.FreeCommandBuffers(r->device, r->queue->pool, 1, &secondary);
            secondary = secondary_fill(r, "secondary", "b", 0);
        }
        VkCommandBuffer cmd = rig_begin(r, NULL, 0);
        EXECUTE(r, cmd, secondary);
        RIG_SUBMIT(r, rig_end(r, cmd));
        rig_wait(r);
    }
}

static void simultaneous_outside_passes(struct rig *r)
{
    VkCommandBuffer twice = secondary_fill(r, "twice", "lost", SIMULTANEOUS);
    VkCommandBuffer cmd = rig_begin(r, "main", 0);
    EXECUTE(r, cmd, twice, secondary_fill(r, "once", "a", 0), twice);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void simultaneous_inside_a_pass(struct rig *r)
{
    const struct rig_pipeline_setup where = {.target = rig_default_target(r)};
    VkCommandBuffer twice = secondary_draw(r, "twice", "lost", SIMULTANEOUS, where);
    VkCommandBuffer cmd = rig_begin(r, "main", 0);
    rig_begin_pass(r, cmd, where.target, SECONDARIES);
    EXECUTE(r, cmd, twice, twice);
    r->vk.CmdEndRenderPass(cmd);
    rig_end(r, cmd);
    for (int i = 0; i < 2; i++) {
        RIG_SUBMIT(r, cmd);
        rig_wait(r);
    }
}

/* Explicit zones, since a label too is a command that such a subpass forbids. */
static void edges_among_secondaries(struct rig *r)
{
    const struct rig_target target =
        rig_target(r, (struct rig_target_setup){.two_subpasses = true});
    const struct rig_pipeline_setup first = {.target = &target};
    const struct rig_pipeline_setup second = {.target = &target, .subpass = 1};
    VkCommandBuffer cmd = rig_begin(r, "main", 0);
    rig_begin_pass(r, cmd, &target, SECONDARIES);
    gpu_zone_begin(cmd, "within");
    EXECUTE(r, cmd, secondary_draw(r, "one", "a", 0, first));
    gpu_zone_end(cmd);
    gpu_zone_begin(cmd, "across");
    EXECUTE(r, cmd, secondary_draw(r, "two", "b", 0, first));
    r->vk.CmdNextSubpass(cmd, VK_SUBPASS_CONTENTS_INLINE);
    gpu_zone_end(cmd);
    gpu_zone_begin(cmd, "inline");
    rig_draw(r, cmd, rig_graphics_pipeline(r, second));
    rig_stamp(r, cmd, "inline");
    gpu_zone_end(cmd);
    r->vk.CmdEndRenderPass(cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void secondaries_in_second_subpass(struct rig *r)
{
    const struct rig_target target =
        rig_target(r, (struct rig_target_setup){.two_subpasses = true, .version2 = true});
    const struct rig_pipeline_setup second = {.target = &target, .subpass = 1};
    const VkRenderPassBeginInfo info = rig_pass_info(&target);
    VkSubpassBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_SUBPASS_BEGIN_INFO};
    const VkSubpassEndInfo end = {.sType = VK_STRUCTURE_TYPE_SUBPASS_END_INFO};
    VkCommandBuffer cmd = rig_begin(r, "main", 0);
    r->vk.CmdBeginRenderPass2(cmd, &info, &begin);
    gpu_zone_begin(cmd, "across");
    begin.contents = SECONDARIES;
    r->vk.CmdNextSubpass2(cmd, &begin, &end);
    EXECUTE(r, cmd, secondary_draw(r, "one", "a", 0, second));
    gpu_zone_end(cmd);
    r->vk.CmdEndRenderPass2(cmd, &end);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void dynamic_rendering(struct rig *r)
{
    VkCommandBuffer secondary = rig_begin_rendering_secondary(r, "one", 0, 0);
    rig_label(r, secondary, "a");
    rig_draw(r, secondary, rig_graphics_pipeline(r, (struct rig_pipeline_setup){0}));
    rig_label_end(r, secondary);
    VkCommandBuffer cmd = rig_begin(r, "main", 0);
    rig_begin_rendering(r, cmd, VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT, 0);
    gpu_zone_begin(cmd, "within");
    EXECUTE(r, cmd, rig_end(r, secondary));
    gpu_zone_end(cmd);
    r->vk.CmdEndRendering(cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

/* Unlike a render pass object's, a dynamic pass may lie wholly in a secondary. */
static void pass_in_a_secondary(struct rig *r)
{
    VkCommandBuffer secondary = rig_begin_secondary(r, "one", 0, NULL);
    rig_begin_rendering(r, secondary, 0, 0);
    r->vk.CmdEndRendering(secondary);
    VkCommandBuffer cmd = rig_begin(r, "main", 0);
    EXECUTE(r, cmd, rig_end(r, secondary));
    RIG_SUBMIT(r, rig_end(r, cmd));
}

/* The specification has pInheritanceInfo ignored for a primary, and its renderPass ignored for a
 * secondary that continues no pass. */
static void ignored_inheritance(struct rig *r)
{
    const VkCommandBufferInheritanceInfo inheritance = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
        .renderPass = (VkRenderPass)8,
        .subpass = UINT32_MAX};
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .pInheritanceInfo = &inheritance};
    VkCommandBuffer secondary = rig_allocate(r, r->queue->pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    RIG_OK(r->vk.BeginCommandBuffer(secondary, &info));
    rig_labelled_fill(r, secondary, "a");

    VkCommandBuffer cmd = rig_allocate(r, r->queue->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    info.flags = VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    info.pInheritanceInfo = (void *)8;
    RIG_OK(r->vk.BeginCommandBuffer(cmd, &info));
    EXECUTE(r, cmd, rig_end(r, secondary));
    RIG_SUBMIT(r, rig_end(r, cmd));
}

/* Consecutive ones have no stamp between them, so they share their edges. */
static void simultaneous_in_a_row(struct rig *r)
{
    VkCommandBuffer twice = secondary_fill(r, "twice", "lost", SIMULTANEOUS);
    VkCommandBuffer cmd = rig_begin(r, "main", 0);
    EXECUTE(r, cmd, twice, twice);
    EXECUTE(r, cmd, twice);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

/* Nothing shows that the middle one is not within a suspended pass, so it has no stamp. */
static void labels_without_commands(struct rig *r)
{
    VkCommandBuffer hollow = rig_begin_secondary(r, "hollow", 0, NULL);
    rig_label(r, hollow, "b");
    rig_label_end(r, hollow);
    VkCommandBuffer cmd = rig_begin(r, "main", 0);
    EXECUTE(r, cmd, secondary_fill(r, "one", "a", 0), rig_end(r, hollow),
            secondary_fill(r, "two", "c", 0));
    RIG_SUBMIT(r, rig_end(r, cmd));
}

/* A secondary has a zone of its own only at this detail. */
#define DRAW .environment = {"GPUZONE_DETAIL=draw"}

static const struct rig_case cases[] = {
    {"secondaries outside passes are spliced in", outside_passes,
     .zones = "submit=2 command_buffer=2 label=8",
     .edges = "<main <around <a a> <b b> around> <c c> main> <main <a a> main>"},
    {"secondaries outside passes have zones", outside_passes, DRAW,
     .zones = "submit=2 command_buffer=8 label=8 transfer=6 barrier=6",
     .edges = "<main <around <one <a a> one> <two <b b> two> around> <three <c c> three> main> "
              "<main <one <a a> one> main>"},
    {"secondaries inside a pass are spliced in", inside_a_pass,
     .zones = "submit=1 command_buffer=1 pass=1 label=2",
     .edges = "<main <pass <a a> <b b> pass> main>"},
    {"secondaries inside a pass have zones", inside_a_pass, DRAW,
     .zones = "submit=1 command_buffer=3 pass=1 label=2 draw=2",
     .edges = "<main <pass <one <a a> one> <two <b b> two> pass> main>"},
    {"a secondary serves several primaries", shared_and_recorded_again,
     .zones = "submit=3 command_buffer=3 label=3", .edges = "<a a> <a a> <b b>"},
    {"a secondary may hold only labels", labels_without_commands,
     .zones = "submit=1 command_buffer=1 label=3", .edges = "<main <a a> <b b> <c c> main>"},
    {"a secondary that holds only labels has a zone", labels_without_commands, DRAW,
     .zones = "submit=1 command_buffer=4 label=3 transfer=2 barrier=2",
     .edges = "<main <one <a a> one> <hollow <b b> hollow> <two <c c> two> main>"},
    {"a simultaneous secondary's labels are counted", simultaneous_outside_passes,
     .zones = "submit=1 command_buffer=1 label=1", .losses = "simultaneous_use=2",
     .edges = "<main <a a> main>"},
    {"a simultaneous secondary is timed from outside", simultaneous_outside_passes, DRAW,
     .zones = "submit=1 command_buffer=4 label=1 transfer=1 barrier=1",
     .losses = "simultaneous_use=6",
     .edges = "<main <twice twice> <once <a a> once> <twice twice> main>"},
    {"simultaneous secondaries in one command share their edges", simultaneous_in_a_row, DRAW,
     .zones = "submit=1 command_buffer=4", .losses = "simultaneous_use=9", .approximate = "twice=2",
     .edges = "<main <twice <twice twice> twice> <twice twice> main>"},
    {"a simultaneous secondary runs twice in a pass", simultaneous_inside_a_pass, DRAW,
     .zones = "submit=2 command_buffer=6 pass=2", .losses = "simultaneous_use=8",
     .approximate = "twice=4", .edges = "<pass <twice <twice twice> twice> pass>"},
    {"edges among secondaries move outwards", edges_among_secondaries,
     .zones = "submit=1 command_buffer=1 pass=1 label=2 zone=3", .approximate = "across=1 within=1",
     .edges = "<pass <within <a a> <b b> across> <inline inline> pass>"},
    {"the second subpass may hold the secondaries", secondaries_in_second_subpass,
     .zones = "submit=1 command_buffer=1 pass=1 label=1 zone=1", .approximate = "across=1",
     .edges = "<pass <across <a a> across> pass>"},
    {"dynamic rendering may hold secondaries", dynamic_rendering,
     .zones = "submit=1 command_buffer=1 pass=1 label=1 zone=1", .approximate = "within=1",
     .edges = "<pass <within <a a> within> pass>"},
    {"a secondary may hold dynamic rendering", pass_in_a_secondary,
     .zones = "submit=1 command_buffer=1 pass=1", .edges = "<main <pass pass> main>"},
    {"a secondary that holds dynamic rendering has a zone", pass_in_a_secondary, DRAW,
     .zones = "submit=1 command_buffer=2 pass=1", .edges = "<main <one <pass pass> one> main>"},
    {"ignored inheritance is not read", ignored_inheritance, .no_validation = true,
     .zones = "submit=1 command_buffer=1 label=1"},
};

RIG_MAIN(cases)
