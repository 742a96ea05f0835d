/* Debug labels and markers, and the names that objects give to zones. */
#include "tests/vulkan/rig/case.h"

#include "tests/hostile/hostile.h"

#include <stdio.h>
#include <string.h>

enum { MANY_LABELS = 100000, DEEP_LABELS = 500 };

static const char odd_name[] = "\"sh\xc3\xa4"
                               "dow\" \\ <b>\t%s";

static VkDebugUtilsLabelEXT label_info(const char *name)
{
    return (VkDebugUtilsLabelEXT){.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                  .pLabelName = name};
}

static void nested(struct rig *r)
{
    char name[] = "outer";
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_label(r, cmd, name);
    strcpy(name, "wrong");
    rig_stamp(r, cmd, "outer");
    rig_labelled_fill(r, cmd, "inner");
    const VkDebugUtilsLabelEXT mark = label_info("mark");
    r->vk.CmdInsertDebugUtilsLabelEXT(cmd, &mark);
    rig_label(r, cmd, odd_name);
    rig_stamp(r, cmd, odd_name);
    rig_label_end(r, cmd);
    rig_label_end(r, cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void check_mark_has_no_length(const struct rig_run *run)
{
    assert_int_equal(event_duration_ns(rig_zone(run, "mark")), 0);
}

static void deeply_nested(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    for (int i = 0; i < DEEP_LABELS; i++)
        rig_label(r, cmd, "a");
    rig_fill(r, cmd);
    for (int i = 0; i < DEEP_LABELS; i++)
        rig_label_end(r, cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

/* The ends are recorded first: only the order of submission can pair them. */
static void spanning(struct rig *r)
{
    const VkCommandBuffer ends[] = {rig_half(r, NULL), rig_half(r, NULL)};
    RIG_SUBMIT(r, rig_half(r, "submits"), rig_half(r, "buffers"), ends[1]);
    rig_wait(r);
    rig_tell("between", rig_now_ns());
    RIG_SUBMIT(r, rig_record(r, "a", 0));
    RIG_SUBMIT(r, ends[0]);
}

static void check_submit_of_the_begin(const struct rig_run *run)
{
    assert_true(event_integer(rig_zone(run, "submits"), "submit_ns") < rig_note(run, "between"));
}

static void across_pass_boundaries(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_label(r, cmd, "into");
    rig_stamp(r, cmd, "into");
    rig_begin_pass(r, cmd, rig_default_target(r), VK_SUBPASS_CONTENTS_INLINE);
    rig_label_end(r, cmd);
    rig_stamp(r, cmd, "pass 32x16 RGBA8");
    rig_label(r, cmd, "out");
    r->vk.CmdEndRenderPass(cmd);
    rig_stamp(r, cmd, "out");
    rig_label_end(r, cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void unbalanced(struct rig *r)
{
    RIG_SUBMIT(r, rig_half(r, NULL), rig_record(r, "a", 0));
    RIG_SUBMIT(r, rig_half(r, "open"), rig_half(r, "open"), rig_record(r, "b", 0));
}

static void nameless(struct rig *r)
{
    RIG_SUBMIT(r, rig_record(r, NULL, 0), rig_record(r, "", 0));
}

static void check_nameless(const struct rig_run *run)
{
    assert_string_equal(rig_tally(run, "name", .kind = "label"), "=1 label=1");
}

static void queue_label(struct rig *r, const char *name)
{
    const VkDebugUtilsLabelEXT label = label_info(name);
    r->vk.QueueBeginDebugUtilsLabelEXT(r->queue->handle, &label);
}

static void queue_labels(struct rig *r)
{
    RIG_SUBMIT(r, rig_record(r, "before", 0));
    queue_label(r, "outer");
    RIG_SUBMIT(r, rig_record(r, "a", 0));
    const VkDebugUtilsLabelEXT mark = label_info("mark");
    r->vk.QueueInsertDebugUtilsLabelEXT(r->queue->handle, &mark);
    queue_label(r, "inner");
    RIG_SUBMIT(r, rig_record(r, "b", 0));
    r->vk.QueueEndDebugUtilsLabelEXT(r->queue->handle);
    r->vk.QueueEndDebugUtilsLabelEXT(r->queue->handle);
    RIG_SUBMIT(r, rig_record(r, "after", 0));

    /* No submit follows this end. */
    queue_label(r, "last");
    RIG_SUBMIT(r, rig_record(r, "c", 0));
    r->vk.QueueEndDebugUtilsLabelEXT(r->queue->handle);
}

/* A queue's labels and its command buffers' are two stacks. */
static void queue_labels_and_others(struct rig *r)
{
    queue_label(r, "queue");
    RIG_SUBMIT(r, rig_half(r, "buffer"));
    r->vk.QueueEndDebugUtilsLabelEXT(r->queue->handle);
    RIG_SUBMIT(r, rig_record(r, "a", 0), rig_half(r, NULL));
    queue_label(r, "hollow");
    r->vk.QueueEndDebugUtilsLabelEXT(r->queue->handle);
}

static void markers(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    const VkDebugMarkerObjectNameInfoEXT name = {
        VK_STRUCTURE_TYPE_DEBUG_MARKER_OBJECT_NAME_INFO_EXT, NULL,
        VK_DEBUG_REPORT_OBJECT_TYPE_COMMAND_BUFFER_EXT, HANDLE_BITS(cmd), "main"};
    RIG_OK(r->vk.DebugMarkerSetObjectNameEXT(r->device, &name));
    VkDebugMarkerMarkerInfoEXT marker = {.sType = VK_STRUCTURE_TYPE_DEBUG_MARKER_MARKER_INFO_EXT,
                                         .pMarkerName = "a"};
    r->vk.CmdDebugMarkerBeginEXT(cmd, &marker);
    rig_stamp(r, cmd, "a");
    marker.pMarkerName = "mark";
    r->vk.CmdDebugMarkerInsertEXT(cmd, &marker);
    r->vk.CmdDebugMarkerEndEXT(cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void many_names(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    for (int i = 0; i < MANY_LABELS; i++) {
        char name[32];
        snprintf(name, sizeof name, "label %d", i);
        rig_label(r, cmd, name);
        if (i % 1000 == 0)
            rig_fill(r, cmd);
        rig_label_end(r, cmd);
    }
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void check_many_names(const struct rig_run *run)
{
    int count = 0;
    timeline_each (zone, &run->timeline, .kind = "label") {
        char name[32];
        snprintf(name, sizeof name, "label %d", count++);
        assert_string_equal(event_string(zone, "name"), name);
    }
}

static void pass_to(struct rig *r, VkCommandBuffer cmd, const struct rig_target *target)
{
    rig_begin_pass(r, cmd, target, VK_SUBPASS_CONTENTS_INLINE);
    r->vk.CmdEndRenderPass(cmd);
}

/* A pass has left the image in the layout that this needs. */
static void render_to(struct rig *r, VkCommandBuffer cmd, VkImageView view)
{
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_MEMORY_WRITE_BIT,
                                     VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    r->vk.CmdPipelineBarrier(cmd, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                             VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, HOSTILE_OWN_BARRIER, 1, &barrier,
                             0, NULL, 0, NULL);
    const VkRenderingAttachmentInfo color = {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                             .imageView = view,
                                             .imageLayout =
                                                 VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    const VkRenderingInfo info = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                  .renderArea.extent = {8, 4},
                                  .layerCount = 1,
                                  .colorAttachmentCount = 1,
                                  .pColorAttachments = &color};
    r->vk.CmdBeginRendering(cmd, &info);
    r->vk.CmdEndRendering(cmd);
}

static void object_names(struct rig *r)
{
    struct rig_target targets[3];
    for (int i = 0; i < 3; i++)
        targets[i] = rig_target(r, (struct rig_target_setup){0});
    RIG_NAME(r, RENDER_PASS, targets[0].pass, "by_pass");
    RIG_NAME(r, FRAMEBUFFER, targets[0].framebuffer, "outranked");
    RIG_NAME(r, FRAMEBUFFER, targets[1].framebuffer, "by_framebuffer");
    RIG_NAME(r, IMAGE_VIEW, targets[1].view, "by_view");
    RIG_NAME(r, RENDER_PASS, targets[2].pass, "removed");
    RIG_NAME(r, RENDER_PASS, targets[2].pass, "");
    RIG_NAME(r, QUEUE, r->queue->handle, "main queue");

    VkCommandBuffer cmd = rig_begin(r, "early", 0);
    for (int i = 0; i < 3; i++)
        pass_to(r, cmd, &targets[i]);
    render_to(r, cmd, targets[1].view);
    RIG_SUBMIT(r, rig_end(r, cmd));
    rig_wait(r);
    RIG_NAME(r, COMMAND_BUFFER, cmd, "renamed");
    RIG_SUBMIT(r, cmd);
}

static void check_object_names(const struct rig_run *run)
{
    assert_string_equal(rig_tally(run, "name", .kind = "pass"),
                        "by_framebuffer=2 by_pass=2 by_view=2 pass 32x16 RGBA8=2");
    assert_string_equal(rig_tally(run, "name", .kind = "command_buffer"), "early=1 renamed=1");
    assert_string_equal(rig_tally(run, "queue", .kind = "submit"), "main queue=2");
    timeline_each (pass, &run->timeline, .kind = "pass") {
        bool dynamic = strcmp(event_string(pass, "name"), "by_view") == 0;
        assert_int_equal(event_integer(pass, "args.width"), dynamic ? 8 : RIG_WIDTH);
        assert_int_equal(event_integer(pass, "args.height"), dynamic ? 4 : RIG_HEIGHT);
    }
}

static const struct rig_case cases[] = {
    {"labels nest and keep their names", nested, .zones = "submit=1 command_buffer=1 label=4",
     .edges = "<outer <inner inner> <mark outer>", .check = check_mark_has_no_length},
    {"labels nest deeply", deeply_nested, .swiftshader = true,
     .zones = "submit=1 command_buffer=1 label=500"},
    {"labels span command buffers and submits", spanning,
     .zones = "submit=3 command_buffer=5 label=3",
     .edges = "<submits <buffers buffers> <a a> submits>", .check = check_submit_of_the_begin},
    {"labels cross the boundaries of a pass", across_pass_boundaries,
     .zones = "submit=1 command_buffer=1 pass=1 label=2",
     .edges = "<into <pass into> <out pass> out>"},
    {"unbalanced labels are counted", unbalanced, .swiftshader = true, .no_validation = true,
     .zones = "submit=2 command_buffer=5 label=4", .losses = "never_ended=2 unmatched_end=1",
     .edges = "<a a> <b b>", .approximate = "open=2"},
    {"a label needs no name", nameless, .swiftshader = true, .no_validation = true,
     .zones = "submit=1 command_buffer=2 label=2", .check = check_nameless},
    {"queue labels enclose their submits", queue_labels,
     .zones = "submit=5 command_buffer=5 label=9",
     .edges =
         "before> <outer <a a> <mark <inner <b b> inner> outer> <after after> <last <c c> last>",
     .check = check_mark_has_no_length},
    {"queue labels pair apart from others", queue_labels_and_others,
     .zones = "submit=2 command_buffer=3 label=3", .losses = "no_work=1",
     .edges = "<queue <buffer queue> <a a> buffer>"},
    {"debug markers are labels", markers,
     .setup = {.instance_extensions = {"VK_EXT_debug_report"},
               .device_extensions = {"VK_EXT_debug_marker"}},
     .zones = "submit=1 command_buffer=1 label=2", .edges = "<main <a <mark a> main>"},
    {"100,000 labels keep their names", many_names, .swiftshader = true, .no_validation = true,
     .zones = "submit=1 command_buffer=1 label=100000", .check = check_many_names},
    {"objects name their zones", object_names, .zones = "submit=2 command_buffer=2 pass=8",
     .check = check_object_names},
};

RIG_MAIN(cases)
