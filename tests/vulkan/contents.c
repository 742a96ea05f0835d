/* What a pass says of itself: its name, main shader, counts and attachments. */
#include "tests/vulkan/rig/case.h"

#include <string.h>

#define S(type) .sType = VK_STRUCTURE_TYPE_##type
#define COLOR VK_FORMAT_R16G16B16A16_SFLOAT
#define DEPTH VK_FORMAT_D32_SFLOAT_S8_UINT
#define LOAD(op) VK_ATTACHMENT_LOAD_OP_##op
#define STORE(op) VK_ATTACHMENT_STORE_OP_##op

enum { MOST_SIZED_NAMES = 16384 };

static VkPipeline named(struct rig *r, const char *name, struct rig_pipeline_setup setup)
{
    VkPipeline pipeline = rig_graphics_pipeline(r, setup);
    RIG_NAME(r, PIPELINE, pipeline, name);
    return pipeline;
}

/* Records a script: a lower-case letter binds the pipeline of that name, and a dot draws.
 * Round brackets are a pass that clears, and square ones dynamic rendering, which has only `c`. */
static void play(struct rig *r, VkCommandBuffer cmd, const char *script)
{
    static VkPipeline pipelines[3];
    if (!pipelines[0]) {
        const struct rig_target *target = rig_default_target(r);
        pipelines[0] = named(r, "a", (struct rig_pipeline_setup){.target = target});
        pipelines[1] = named(r, "b", (struct rig_pipeline_setup){target, .other_shader = true});
        pipelines[2] = named(r, "c", (struct rig_pipeline_setup){0});
    }
    for (; *script; script++) {
        if (*script == '(')
            rig_begin_pass(r, cmd, rig_default_target(r), VK_SUBPASS_CONTENTS_INLINE);
        else if (*script == ')')
            r->vk.CmdEndRenderPass(cmd);
        else if (*script == '[')
            rig_begin_rendering(r, cmd, 0, 0);
        else if (*script == ']')
            r->vk.CmdEndRendering(cmd);
        else if (*script == '.')
            r->vk.CmdDraw(cmd, 3, 1, 0, 0);
        else if (*script != ' ')
            r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_GRAPHICS, pipelines[*script - 'a']);
    }
}

static void binds(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    play(r, cmd, "(a...b.b.) () (.) (b.) (.a.) b(.) a(b.) [c.] [.] (a.b.)");
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static const char *argument(yajl_val zone, const char *key)
{
    const char *path = test_format("args.%s", key);
    return event_field(zone, path) ? test_format("%d", (int)event_integer(zone, path)) : "?";
}

static void assert_passes(const struct rig_run *run, const char *const *expected, size_t count)
{
    assert_int_equal(timeline_count(&run->timeline, .kind = "pass"), count);
    for (size_t i = 0; i < count; i++) {
        yajl_val pass = timeline_nth(&run->timeline, i, .kind = "pass");
        const char *name = event_string(pass, "name");
        assert_string_equal(test_format("%s: %s shaders, %s binds, %s draws", name,
                                        argument(pass, "shader_count"),
                                        argument(pass, "pipeline_binds"), argument(pass, "draws")),
                            expected[i]);
        assert_int_equal(event_field(pass, "args.shader") != NULL, strchr(name, '(') != NULL);
    }
}

#define ASSERT_PASSES(run, ...) \
    assert_passes(run, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

static void check_by_binds(const struct rig_run *run)
{
    ASSERT_PASSES(run, "pass 32x16 RGBA8 (b among others): 2 shaders, 3 binds, ? draws",
                  /* Whether these draw with what was left bound cannot be seen. */
                  "pass 32x16 RGBA8: ? shaders, 0 binds, ? draws",
                  "pass 32x16 RGBA8: ? shaders, 0 binds, ? draws",
                  "pass 32x16 RGBA8 (b): 1 shaders, 1 binds, ? draws",
                  "pass 32x16 RGBA8 (a): ? shaders, 1 binds, ? draws",
                  "pass 32x16 RGBA8 (b): 1 shaders, 0 binds, ? draws",
                  "pass 32x16 RGBA8 (b among others): 2 shaders, 1 binds, ? draws",
                  "pass 32x16 (c): 1 shaders, 1 binds, ? draws",
                  "pass 32x16 (c): ? shaders, 0 binds, ? draws",
                  "pass 32x16 RGBA8 (a among others): 2 shaders, 2 binds, ? draws");
}

static void check_by_draws(const struct rig_run *run)
{
    ASSERT_PASSES(run, "pass 32x16 RGBA8 (a): 2 shaders, 3 binds, 5 draws",
                  "pass 32x16 RGBA8: 0 shaders, 0 binds, 0 draws",
                  "pass 32x16 RGBA8 (b): 1 shaders, 0 binds, 1 draws",
                  "pass 32x16 RGBA8 (b): 1 shaders, 1 binds, 1 draws",
                  "pass 32x16 RGBA8 (b): 2 shaders, 1 binds, 2 draws",
                  "pass 32x16 RGBA8 (b): 1 shaders, 0 binds, 1 draws",
                  "pass 32x16 RGBA8 (b): 1 shaders, 1 binds, 1 draws",
                  "pass 32x16 (c): 1 shaders, 1 binds, 1 draws",
                  "pass 32x16 (c): 1 shaders, 0 binds, 1 draws",
                  "pass 32x16 RGBA8 (a): 2 shaders, 2 binds, 2 draws");
    assert_string_equal(
        event_string(timeline_nth(&run->timeline, 0, .kind = "pass"), "args.shader"),
        event_string(timeline_nth(&run->timeline, 0, .kind = "draw", .name = "a"), "args.shader"));
    assert_string_equal(argument(rig_zone(run, "command buffer"), "draws"), "15");
}

static void part(struct rig *r, VkCommandBuffer cmd, VkRenderingFlags flags)
{
    rig_begin_rendering(r, cmd, flags, 0);
    play(r, cmd, "c.]");
}

/* A pass of secondaries; one in two parts; and one whose second part is in the next buffer. */
static void parts(struct rig *r)
{
    const VkCommandBufferInheritanceInfo inheritance = {S(COMMAND_BUFFER_INHERITANCE_INFO),
                                                        .renderPass = rig_default_target(r)->pass};
    VkCommandBuffer secondaries[2];
    for (int i = 0; i < 2; i++) {
        secondaries[i] = rig_begin_secondary(r, NULL, 0, &inheritance);
        play(r, secondaries[i], i ? "b." : "a.b.");
        rig_end(r, secondaries[i]);
    }
    VkCommandBuffer cmd = rig_begin(r, NULL, 0), next = rig_begin(r, NULL, 0);
    play(r, cmd, "a");
    rig_begin_pass(r, cmd, rig_default_target(r), VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    r->vk.CmdExecuteCommands(cmd, 2, secondaries);
    r->vk.CmdEndRenderPass(cmd);
    for (int i = 0; i < 2; i++) {
        part(r, cmd, VK_RENDERING_SUSPENDING_BIT);
        part(r, i ? next : cmd, VK_RENDERING_RESUMING_BIT);
    }
    RIG_SUBMIT(r, rig_end(r, cmd), rig_end(r, next));
}

static void check_parts(const struct rig_run *run)
{
    ASSERT_PASSES(run, "pass 32x16 RGBA8 (b among others): 2 shaders, 3 binds, ? draws",
                  "pass 32x16 (c): 1 shaders, 2 binds, ? draws",
                  "pass 32x16 (c): ? shaders, 2 binds, ? draws");
}

static const VkDeviceCreateInfo *enable_imageless(VkDeviceCreateInfo *info)
{
    static VkPhysicalDeviceVulkan13Features v1_3 = {S(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES),
                                                    .dynamicRendering = VK_TRUE};
    static VkPhysicalDeviceVulkan12Features v1_2 = {S(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &v1_3,
                                                    .imagelessFramebuffer = VK_TRUE};
    info->pNext = &v1_2;
    return info;
}

enum { FIRST, SECOND, RESOLVED, DEPTH_STENCIL, VIEW_COUNT };

static VkRenderPass deferred_pass(struct rig *r)
{
#define DESCRIBED(of, count, load, store)                                              \
    .format = (of), .samples = (count), .loadOp = LOAD(load), .storeOp = STORE(store), \
    .finalLayout = VK_IMAGE_LAYOUT_GENERAL
    const VkAttachmentDescription described[] = {{DESCRIBED(COLOR, 4, CLEAR, DONT_CARE)},
                                                 {DESCRIBED(COLOR, 4, DONT_CARE, STORE)},
                                                 {DESCRIBED(COLOR, 1, DONT_CARE, STORE)},
                                                 {DESCRIBED(DEPTH, 4, CLEAR, STORE),
                                                  .stencilLoadOp = LOAD(DONT_CARE),
                                                  .stencilStoreOp = STORE(DONT_CARE)}};
    const VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
    const VkSubpassDescription subpass = {
        .colorAttachmentCount = 2,
        .pColorAttachments = (VkAttachmentReference[]){{FIRST, layout}, {SECOND, layout}},
        .pResolveAttachments =
            (VkAttachmentReference[]){{RESOLVED, layout}, {VK_ATTACHMENT_UNUSED, layout}},
        .pDepthStencilAttachment = &(VkAttachmentReference){DEPTH_STENCIL, layout}};
    const VkRenderPassCreateInfo info = {S(RENDER_PASS_CREATE_INFO), .attachmentCount = VIEW_COUNT,
                                         described, 1, &subpass};
    VkRenderPass pass;
    RIG_OK(r->vk.CreateRenderPass(r->device, &info, NULL, &pass));
    RIG_OWN(r, RENDER_PASS, pass);
    return pass;
}

static VkFramebuffer framebuffer_create(struct rig *r, VkFramebufferCreateInfo info)
{
    info.width = RIG_WIDTH;
    info.height = RIG_HEIGHT;
    info.layers = 1;
    VkFramebuffer framebuffer;
    RIG_OK(r->vk.CreateFramebuffer(r->device, &info, NULL, &framebuffer));
    RIG_OWN(r, FRAMEBUFFER, framebuffer);
    return framebuffer;
}

static void deferred(struct rig *r, VkCommandBuffer cmd)
{
    const VkImageView views[] = {
        rig_attachment(r, COLOR, 4, 1).view, rig_attachment(r, COLOR, 4, 1).view,
        rig_attachment(r, COLOR, 1, 1).view, rig_attachment(r, DEPTH, 4, 1).view};
    static const VkClearValue black[VIEW_COUNT];
    VkRenderPassBeginInfo info = {S(RENDER_PASS_BEGIN_INFO), .renderPass = deferred_pass(r),
                                  .renderArea = {.extent = {8, 4}}, .clearValueCount = VIEW_COUNT,
                                  black};
    info.framebuffer = framebuffer_create(
        r, (VkFramebufferCreateInfo){S(FRAMEBUFFER_CREATE_INFO), .renderPass = info.renderPass,
                                     VIEW_COUNT, views});
    r->vk.CmdBeginRenderPass(cmd, &info, VK_SUBPASS_CONTENTS_INLINE);
    r->vk.CmdEndRenderPass(cmd);

#define RENDERED(index, load, store)                                                            \
    S(RENDERING_ATTACHMENT_INFO), .imageView = views[index],                                    \
                                  .imageLayout = VK_IMAGE_LAYOUT_GENERAL, .loadOp = LOAD(load), \
                                  .storeOp = STORE(store)
    const VkRenderingAttachmentInfo colors[] = {
        {S(RENDERING_ATTACHMENT_INFO)},
        {RENDERED(SECOND, LOAD, DONT_CARE), .resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT,
         .resolveImageView = views[RESOLVED], .resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL}};
    const VkRenderingInfo rendering = {
        S(RENDERING_INFO),
        .renderArea.extent = {8, 4},
        .layerCount = 1,
        .colorAttachmentCount = 2,
        colors,
        &(VkRenderingAttachmentInfo){RENDERED(DEPTH_STENCIL, LOAD, NONE)},
        &(VkRenderingAttachmentInfo){RENDERED(DEPTH_STENCIL, CLEAR, STORE)}};
    const VkMemoryBarrier all = {S(MEMORY_BARRIER), NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                                 VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    r->vk.CmdPipelineBarrier(cmd, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                             VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, HOSTILE_OWN_BARRIER, 1, &all, 0,
                             NULL, 0, NULL);
    r->vk.CmdBeginRendering(cmd, &rendering);
    r->vk.CmdEndRendering(cmd);
}

/* With vkCreateRenderPass2. The pass takes the name of the view that it is begun with. */
static void imageless(struct rig *r, VkCommandBuffer cmd)
{
    struct rig_target target = rig_target(r, (struct rig_target_setup){.version2 = true});
    const VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
    const VkFramebufferAttachmentImageInfo image = {S(FRAMEBUFFER_ATTACHMENT_IMAGE_INFO),
                                                    .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                                    RIG_WIDTH,
                                                    RIG_HEIGHT,
                                                    1,
                                                    1,
                                                    &format};
    const VkFramebufferAttachmentsCreateInfo images = {S(FRAMEBUFFER_ATTACHMENTS_CREATE_INFO), NULL,
                                                       1, &image};
    target.framebuffer =
        framebuffer_create(r, (VkFramebufferCreateInfo){S(FRAMEBUFFER_CREATE_INFO), &images,
                                                        VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT,
                                                        target.pass, .attachmentCount = 1});
    target.view = rig_attachment(r, format, 1, 1).view;
    RIG_NAME(r, IMAGE_VIEW, target.view, "shadow");
    VkRenderPassBeginInfo info = rig_pass_info(&target);
    info.pNext = &(VkRenderPassAttachmentBeginInfo){S(RENDER_PASS_ATTACHMENT_BEGIN_INFO), NULL, 1,
                                                    &target.view};
    r->vk.CmdBeginRenderPass(cmd, &info, VK_SUBPASS_CONTENTS_INLINE);
    r->vk.CmdEndRenderPass(cmd);
}

static void second_level(struct rig *r, VkCommandBuffer cmd)
{
    const VkRenderingAttachmentInfo color = {
        S(RENDERING_ATTACHMENT_INFO),
        .imageView = rig_attachment_at_level(r, VK_FORMAT_R8G8B8A8_UNORM, 1, 1, 1).view,
        .imageLayout = VK_IMAGE_LAYOUT_GENERAL, .loadOp = LOAD(DONT_CARE)};
    r->vk.CmdBeginRendering(cmd,
                            &(VkRenderingInfo){S(RENDERING_INFO), .renderArea.extent = {8, 4},
                                               .layerCount = 1, .colorAttachmentCount = 1, &color});
    r->vk.CmdEndRendering(cmd);
}

static void attachments(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    deferred(r, cmd);
    imageless(r, cmd);
    second_level(r, cmd);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void assert_attachments(const struct rig_run *run, const char *name, const char *expected)
{
    assert_string_equal(event_string(rig_zone(run, name), "args.attachments"), expected);
}

static void check_attachments(const struct rig_run *run)
{
    assert_attachments(run, "pass 32x16 2xRGBA16F@4x+D32FS8@4x",
                       "color R16G16B16A16_SFLOAT 4x clear/dont_care, "
                       "color R16G16B16A16_SFLOAT 4x dont_care/store, "
                       "resolve R16G16B16A16_SFLOAT dont_care/store, "
                       "depth D32_SFLOAT_S8_UINT 4x clear/store, "
                       "stencil D32_SFLOAT_S8_UINT 4x dont_care/dont_care");
    assert_attachments(run, "pass 32x16 RGBA16F@4x+D32FS8@4x",
                       "color R16G16B16A16_SFLOAT 4x load/dont_care, "
                       "resolve R16G16B16A16_SFLOAT dont_care/store, "
                       "depth D32_SFLOAT_S8_UINT 4x load/none, "
                       "stencil D32_SFLOAT_S8_UINT 4x clear/store");
    assert_attachments(run, "shadow", "color R8G8B8A8_UNORM clear/store");
    assert_attachments(run, "pass 16x8 RGBA8", "color R8G8B8A8_UNORM dont_care/store");
    for (size_t i = 0; i < 2; i++)
        assert_string_equal(argument(timeline_nth(&run->timeline, i, .kind = "pass"), "width"),
                            "8");
}

/* With no attachment, the size is that of the area. */
static void ever_new_sizes(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    VkRenderingInfo info = {S(RENDERING_INFO), .layerCount = 1};
    for (uint32_t i = 0; i < MOST_SIZED_NAMES; i++) {
        info.renderArea.extent = (VkExtent2D){1 + i % 128, 1 + i / 128};
        r->vk.CmdBeginRendering(cmd, &info);
        r->vk.CmdEndRendering(cmd);
    }
    rig_end(r, cmd);
    cmd = rig_begin(r, NULL, 0);
    play(r, cmd, "[]");
    info.renderArea.extent.width++;
    r->vk.CmdBeginRendering(cmd, &info);
    play(r, cmd, "c.]");
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void check_sizes(const struct rig_run *run)
{
    ASSERT_PASSES(run, "pass 32x16: 0 shaders, 0 binds, ? draws",
                  "pass (c): 1 shaders, 1 binds, ? draws");
}

static const struct rig_case cases[] = {
    {"binds tell a pass's main shader, as far as they can", binds, .doors = RIG_LAYER,
     .check = check_by_binds},
    {"draws tell it exactly", binds, .doors = RIG_WRAP, .swiftshader = true,
     .environment = {"GPUZONE_DETAIL=draw"}, .check = check_by_draws},
    {"a pass adds up its secondaries and its parts", parts, .doors = RIG_LAYER,
     .check = check_parts},
    {"a pass lists its attachments", attachments, .setup.edit_device = enable_imageless,
     .doors = RIG_LAYER, .swiftshader = true, .check = check_attachments},
    {"names with a size are limited in number", ever_new_sizes, .doors = RIG_WRAP,
     .swiftshader = true, .no_validation = true, .check = check_sizes},
};

RIG_MAIN(cases)
