/* Passes that limit where a timestamp may go: multiview, and suspended dynamic rendering.
 * The checking layer of tests/hostile reports a wrong one; validation does not. */
#include "tests/vulkan/rig/case.h"

#include "tests/support/vulkan_stack.h"

#include <gpuzone/gpu.h>

#define SUSPENDING VK_RENDERING_SUSPENDING_BIT
#define RESUMING VK_RENDERING_RESUMING_BIT

/* Enough to cross from one chunk of queries into the next inside the pass. */
enum { MULTIVIEW_LABELS = 100 };

static void labelled_draws(struct rig *r, VkCommandBuffer cmd, struct rig_pipeline_setup where)
{
    VkPipeline pipeline = rig_graphics_pipeline(r, where);
    for (int i = 0; i < MULTIVIEW_LABELS; i++) {
        rig_label(r, cmd, "view");
        rig_draw(r, cmd, pipeline);
        rig_label_end(r, cmd);
    }
}

static void submit_twice(struct rig *r, VkCommandBuffer cmd)
{
    rig_labelled_fill(r, cmd, "after");
    rig_end(r, cmd);
    for (int i = 0; i < 2; i++) {
        RIG_SUBMIT(r, cmd);
        rig_wait(r);
    }
}

/* The second subpass has more views than the first, and takes them from its secondary. */
static void multiview_render_pass(struct rig *r)
{
    const struct rig_target target = rig_target(
        r, (struct rig_target_setup){
               .two_subpasses = true, .version2 = rig_parameter, .view_masks = {0x3, 0xd}});
    const VkCommandBufferInheritanceInfo inheritance = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
        .renderPass = target.pass,
        .subpass = 1};
    const struct rig_pipeline_setup second = {.target = &target, .subpass = 1};
    VkCommandBuffer secondary = rig_begin_secondary(r, NULL, 0, &inheritance);
    labelled_draws(r, secondary, second);
    rig_end(r, secondary);

    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_begin_pass(r, cmd, &target, VK_SUBPASS_CONTENTS_INLINE);
    labelled_draws(r, cmd, (struct rig_pipeline_setup){.target = &target});
    r->vk.CmdNextSubpass(cmd, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    r->vk.CmdExecuteCommands(cmd, 1, &secondary);
    r->vk.CmdEndRenderPass(cmd);

    rig_begin_pass(r, cmd, &target, VK_SUBPASS_CONTENTS_INLINE);
    r->vk.CmdNextSubpass(cmd, VK_SUBPASS_CONTENTS_INLINE);
    labelled_draws(r, cmd, second);
    r->vk.CmdEndRenderPass(cmd);
    submit_twice(r, cmd);
}

static void multiview_rendering(struct rig *r)
{
    VkCommandBuffer secondary = rig_begin_rendering_secondary(r, NULL, 0, 0x7);
    labelled_draws(r, secondary, (struct rig_pipeline_setup){.view_mask = 0x7});
    rig_end(r, secondary);

    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_begin_rendering(r, cmd, 0, 0x5);
    labelled_draws(r, cmd, (struct rig_pipeline_setup){.view_mask = 0x5});
    r->vk.CmdEndRendering(cmd);
    rig_begin_rendering(r, cmd, VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT, 0x7);
    r->vk.CmdExecuteCommands(cmd, 1, &secondary);
    r->vk.CmdEndRendering(cmd);
    submit_twice(r, cmd);
}

/* A slot of another view holds zero or a stray time, which would break the order. */
static void check_labels_in_order(const struct rig_run *run)
{
    int64_t last_ns = 0;
    timeline_each (zone, &run->timeline, .kind = "label") {
        assert_true(event_integer(zone, "start_ns") >= last_ns);
        last_ns = event_integer(zone, "end_ns");
    }
}

/* One part of a pass, with a timestamp of the program's that `zone` must enclose. */
static void part(struct rig *r, VkCommandBuffer cmd, VkRenderingFlags flags, const char *zone)
{
    rig_begin_rendering(r, cmd, flags, 0);
    rig_stamp(r, cmd, zone);
    r->vk.CmdEndRendering(cmd);
}

static VkCommandBuffer whole_part(struct rig *r, const char *name, VkRenderingFlags flags)
{
    VkCommandBuffer cmd = rig_begin(r, name, 0);
    rig_begin_rendering(r, cmd, flags, 0);
    rig_stamp(r, cmd, name);
    rig_stamp(r, cmd, "pass 32x16");
    r->vk.CmdEndRendering(cmd);
    return rig_end(r, cmd);
}

static void suspend_within_a_buffer(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_label(r, cmd, "a");
    part(r, cmd, SUSPENDING, "a");
    rig_label_end(r, cmd);
    rig_label(r, cmd, "b");
    part(r, cmd, RESUMING | SUSPENDING, "b");
    rig_label_end(r, cmd);
    part(r, cmd, RESUMING, "pass 32x16");
    rig_labelled_fill(r, cmd, "after");
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void suspend_across_buffers(struct rig *r)
{
    RIG_SUBMIT(r, rig_record(r, "before", 0), whole_part(r, "one", SUSPENDING),
               rig_end(r, rig_begin(r, "empty", 0)), whole_part(r, "two", RESUMING | SUSPENDING),
               whole_part(r, "three", RESUMING), rig_record(r, "after", 0));
}

/* Nothing in the middle buffer, or at the start of the last, shows that a pass is suspended. */
static void labels_at_suspended_edges(struct rig *r)
{
    VkCommandBuffer first = rig_begin(r, NULL, 0);
    rig_label(r, first, "a");
    part(r, first, SUSPENDING, "a");
    rig_label_end(r, first);
    rig_label(r, first, "across");

    VkCommandBuffer middle = rig_begin(r, NULL, 0);
    rig_label(r, middle, "hollow");
    r->vk.CmdSetLineWidth(middle, 1);
    rig_label_end(r, middle);

    VkCommandBuffer last = rig_begin(r, NULL, 0);
    r->vk.CmdSetLineWidth(last, 1);
    gpu_zone_begin(last, "b");
    part(r, last, RESUMING, "b");
    rig_stamp(r, last, "across");
    gpu_zone_end(last);
    rig_label_end(r, last);
    RIG_SUBMIT(r, rig_end(r, first), rig_end(r, middle), rig_end(r, last));
}

static void suspend_across_secondaries(struct rig *r)
{
    VkCommandBuffer secondaries[2];
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "b" : "a";
        secondaries[i] = rig_begin_secondary(r, NULL, 0, NULL);
        rig_label(r, secondaries[i], name);
        part(r, secondaries[i], i ? RESUMING : SUSPENDING, name);
        rig_label_end(r, secondaries[i]);
        rig_end(r, secondaries[i]);
    }
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    r->vk.CmdExecuteCommands(cmd, 2, secondaries);
    rig_labelled_fill(r, cmd, "after");
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void suspend_with_secondary_contents(struct rig *r)
{
    VkCommandBuffer cmds[2];
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "two" : "one";
        VkCommandBuffer secondary =
            rig_begin_rendering_secondary(r, NULL, i ? RESUMING : SUSPENDING, 0);
        rig_stamp(r, secondary, name);
        rig_end(r, secondary);
        cmds[i] = rig_begin(r, name, 0);
        rig_begin_rendering(
            r, cmds[i],
            VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT | (i ? RESUMING : SUSPENDING), 0);
        r->vk.CmdExecuteCommands(cmds[i], 1, &secondary);
        r->vk.CmdEndRendering(cmds[i]);
        rig_end(r, cmds[i]);
    }
    RIG_SUBMIT(r, cmds[0], cmds[1]);
}

/* The middle buffer has no stamp, so the last one before the label's end precedes its work. */
static void empty_share_of_a_suspended_pass(struct rig *r)
{
    const VkRenderingFlags contents = VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
    VkCommandBuffer secondary = rig_begin_rendering_secondary(r, NULL, SUSPENDING, 0);
    rig_stamp(r, secondary, "work");
    rig_end(r, secondary);
    VkCommandBuffer cmds[] = {rig_begin(r, "one", 0), rig_begin(r, "two", 0),
                              rig_begin(r, "three", 0)};
    gpu_zone_begin(cmds[0], "work");
    rig_begin_rendering(r, cmds[0], contents | SUSPENDING, 0);
    r->vk.CmdExecuteCommands(cmds[0], 1, &secondary);
    r->vk.CmdEndRendering(cmds[0]);
    rig_begin_rendering(r, cmds[1], contents | RESUMING | SUSPENDING, 0);
    r->vk.CmdEndRendering(cmds[1]);
    gpu_zone_end(cmds[2]);
    part(r, cmds[2], RESUMING, "three");
    RIG_SUBMIT(r, rig_end(r, cmds[0]), rig_end(r, cmds[1]), rig_end(r, cmds[2]));
}

/* Validation 1.4.341 takes any command of those secondaries to come after the suspension. */
static void spare_newer_validation(struct command *command)
{
    if (driver_is_overridden())
        command_set(command, "VK_INSTANCE_LAYERS", NULL);
}

/* No reset fits between the two runs of the middle buffer. */
static void simultaneous_resumption(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, "twice", VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    rig_begin_rendering(r, cmd, RESUMING | SUSPENDING, 0);
    rig_label(r, cmd, "lost");
    rig_label_end(r, cmd);
    r->vk.CmdEndRendering(cmd);
    rig_end(r, cmd);
    RIG_SUBMIT(r, whole_part(r, "one", SUSPENDING), cmd, cmd, whole_part(r, "two", RESUMING));
}

/* A whole suspended pass may repeat in a batch, with resets between the repeats only. */
static void simultaneous_suspension(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, "twice", VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    rig_labelled_fill(r, cmd, "a");
    rig_begin_rendering(r, cmd, SUSPENDING, 0);
    r->vk.CmdEndRendering(cmd);
    rig_end(r, cmd);
    VkCommandBuffer ends[2];
    for (int i = 0; i < 2; i++) {
        ends[i] = rig_begin(r, "end", 0);
        part(r, ends[i], RESUMING, "submit");
        rig_end(r, ends[i]);
    }
    RIG_SUBMIT(r, cmd, ends[0], cmd, ends[1]);
}

/* With no zones for passes, gpuzone must still know where they are. */
static void explicit_zones_only(struct rig *r)
{
    VkCommandBuffer cmds[] = {rig_begin(r, NULL, 0), rig_begin(r, NULL, 0)};
    rig_begin_rendering(r, cmds[0], 0, 0x7);
    gpu_zone_begin(cmds[0], "views");
    gpu_zone_end(cmds[0]);
    r->vk.CmdEndRendering(cmds[0]);
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "b" : "a";
        gpu_zone_begin(cmds[i], name);
        part(r, cmds[i], i ? RESUMING : SUSPENDING, name);
        gpu_zone_end(cmds[i]);
        rig_end(r, cmds[i]);
    }
    RIG_SUBMIT(r, cmds[0], cmds[1]);
}

static const struct rig_case cases[] = {
    {"multiview by vkCreateRenderPass", multiview_render_pass,
     .zones = "submit=2 command_buffer=2 pass=4 label=602", .check = check_labels_in_order},
    {"multiview by vkCreateRenderPass2", multiview_render_pass, .parameter = true,
     .swiftshader = true, .zones = "submit=2 command_buffer=2 pass=4 label=602",
     .check = check_labels_in_order},
    {"multiview by dynamic rendering", multiview_rendering, .environment = {"GPUZONE_DETAIL=draw"},
     .zones = "submit=2 command_buffer=4 pass=4 label=402 draw=400 transfer=2 barrier=2",
     .check = check_labels_in_order},
    {"a pass suspended within a buffer is one pass", suspend_within_a_buffer,
     .zones = "submit=1 command_buffer=1 pass=1 label=3",
     .edges = "<a <pass a> <b b> pass> <after after>"},
    {"a pass suspended across buffers is one pass", suspend_across_buffers,
     .zones = "submit=1 command_buffer=6 pass=1 label=2",
     .edges = "before> <one <pass one> <empty empty> <two two> <three pass> three> <after"},
    {"labels may lie between suspension and resumption", labels_at_suspended_edges,
     .zones = "submit=1 command_buffer=3 pass=1 label=3 zone=1",
     .edges = "<a <pass a> <across <hollow hollow> <b pass> b> across>"},
    {"a pass may be suspended across secondaries", suspend_across_secondaries,
     .zones = "submit=1 command_buffer=1 pass=1 label=3",
     .edges = "<a <pass a> <b pass> b> <after"},
    {"secondaries that share a pass have zones", suspend_across_secondaries,
     .environment = {"GPUZONE_DETAIL=draw"},
     .zones = "submit=1 command_buffer=3 pass=1 label=3 transfer=1 barrier=1",
     .edges = "<a <pass a> <b pass> b> <after"},
    {"a suspended pass may hold secondaries", suspend_with_secondary_contents,
     .prepare = spare_newer_validation, .zones = "submit=1 command_buffer=2 pass=1",
     .approximate = "one=1 two=1", .edges = "<one <pass pass> one> two>"},
    {"a suspended pass's secondaries give exact edges", suspend_with_secondary_contents,
     .environment = {"GPUZONE_DETAIL=draw"}, .prepare = spare_newer_validation,
     .zones = "submit=1 command_buffer=4 pass=1", .edges = "<one <pass one> pass> two>"},
    {"a share of a suspended pass may be empty", empty_share_of_a_suspended_pass,
     .prepare = spare_newer_validation, .zones = "submit=1 command_buffer=3 pass=1 zone=1",
     .approximate = "one=1 three=1 two=1 work=1"},
    {"a simultaneous buffer may resume a pass twice", simultaneous_resumption,
     .zones = "submit=1 command_buffer=4 pass=1", .losses = "simultaneous_use=2",
     .approximate = "*", .edges = "<one <pass <twice twice> pass> two>"},
    {"a simultaneous buffer may suspend a pass twice", simultaneous_suspension,
     .zones = "submit=1 command_buffer=4 pass=2 label=2",
     .edges = "<a a> <pass pass> <a a> <pass pass>"},
    {"submit detail knows multiview and suspension", explicit_zones_only,
     .environment = {"GPUZONE_DETAIL=submit"}, .zones = "submit=1 zone=3", .approximate = "a=1 b=1",
     .edges = "<submit <views views> <a a> submit>"},
};

RIG_MAIN(cases)
