/* The hooks that create render passes, framebuffers, images and views, and the texts made of them.
 */
#include "gpu/vulkan/commands/attachments.h"

#include "cpu/settings.h"
#include "gpu/vulkan/device/chain.h"

/* Any more are left out of a description. Drivers allow 8 colors to a subpass. */
#define MAX_ATTACHMENTS 64u

enum attachment_role { ROLE_INPUT, ROLE_RESOLVE, ROLE_COLOR, ROLE_DEPTH, ROLE_STENCIL };

/* Hashed as bytes, so it has no padding. */
struct attachment {
    enum attachment_role role;
    VkFormat format;
    VkSampleCountFlagBits samples; /* 0: unknown */
    VkAttachmentLoadOp load;
    VkAttachmentStoreOp store;
};

struct attachment_list {
    size_t count;
    struct attachment items[MAX_ATTACHMENTS];
};

/* An image that can be drawn into, or any image view. A swapchain's images are not seen being
 * created, so their views have only a format. */
struct target_image {
    struct object object;
    VkFormat format;
    VkSampleCountFlagBits samples;
    VkExtent2D size;
};

struct framebuffer {
    struct object object;
    VkImageView first_view; /* null if it is imageless */
    VkExtent2D size;
};

static void attachment_add(struct attachment_list *list, struct attachment attachment)
{
    if (list->count < MAX_ATTACHMENTS)
        list->items[list->count++] = attachment;
}

static const char *format_name(VkFormat format, bool in_short)
{
#define FORMAT_CASE(format, name, short_name) \
    case format:                              \
        return (const char *[]){name, short_name}[in_short];
    switch (format) {
        VULKAN_FORMATS(FORMAT_CASE)
    default:
        return NULL;
    }
}

static void format_spell(struct short_text *text, const char *separator,
                         const struct attachment *attachment, bool in_short)
{
    constant_spell(text, separator, format_name(attachment->format, in_short), attachment->format);
    if (attachment->samples > 1)
        short_text_add(text, "", in_short ? "@%ux" : " %ux", attachment->samples);
}

/* As in "3xRGBA8+D24S8". Only what is drawn into counts, and a stencil beside a depth does not. */
static void formats_spell(struct short_text *text, const struct attachment_list *list)
{
    const struct attachment *const end = list->items + list->count;
    for (const struct attachment *each = list->items, *next; each < end; each = next) {
        next = each + 1;
        if (each->role < ROLE_COLOR)
            continue;
        unsigned repeats = 1;
        for (; next < end && (next->role < ROLE_COLOR || next->format == each->format); next++)
            repeats += next->role == each->role;
        if (repeats > 1)
            short_text_add(text, "+", "%ux", repeats);
        format_spell(text, repeats > 1 ? "" : "+", each, true);
    }
}

static void description_spell(struct short_text *text, const struct attachment_list *list)
{
    static const char *const roles[] = {"input", "resolve", "color", "depth", "stencil"};
    static const char *const loads[] = {"load", "clear", "dont_care"};
    static const char *const stores[] = {"store", "dont_care"};
    for (const struct attachment *each = list->items; each < list->items + list->count; each++) {
        short_text_add(text, ", ", "%s", roles[each->role]);
        format_spell(text, " ", each, false);
        short_text_add(text, " ", "%s/%s",
                       each->load <= VK_ATTACHMENT_LOAD_OP_DONT_CARE ? loads[each->load] : "none",
                       each->store <= VK_ATTACHMENT_STORE_OP_DONT_CARE ? stores[each->store]
                                                                       : "none");
    }
}

static __attribute__((noinline)) const struct name_entry *
text_make(struct device *device, uint64_t key, const struct attachment_list *list,
          void (*spell)(struct short_text *, const struct attachment_list *))
{
    struct short_text text = {0};
    spell(&text, list);
    return made_name_add(device, key, &text);
}

static struct attachments attachments_describe(struct device *device,
                                               const struct attachment_list *list)
{
    struct attachments found = {0};
    if (list->count == 0)
        return found;
    for (size_t i = 0; i < list->count; i++)
        found.clears |= list->items[i].load == VK_ATTACHMENT_LOAD_OP_CLEAR;
    const uint64_t key =
        hash_bytes(MADE_ATTACHMENTS, list->items, list->count * sizeof *list->items);
    const uint64_t formats_key = hash_word(key, MADE_FORMATS);
    if (!(found.description = made_name_find(device, key)))
        found.description = text_make(device, key, list, description_spell);
    if (!(found.formats = made_name_find(device, formats_key)))
        found.formats = text_make(device, formats_key, list, formats_spell);
    return found;
}

/* An attachment that subpasses use in several ways has the last of those roles. */
static void role_note(enum attachment_role *roles, uint32_t index, enum attachment_role role)
{
    if (index < MAX_ATTACHMENTS && roles[index] < role)
        roles[index] = role;
}

static bool has_stencil(VkFormat format)
{
    return format >= VK_FORMAT_S8_UINT && format <= VK_FORMAT_D32_SFLOAT_S8_UINT;
}

/* The two versions of a render pass name their members alike. */
#define SUBPASS_NOTE_ROLES(roles, subpass)                                                        \
    do {                                                                                          \
        for (uint32_t color = 0; color < (subpass)->colorAttachmentCount; color++) {              \
            role_note(roles, (subpass)->pColorAttachments[color].attachment, ROLE_COLOR);         \
            if ((subpass)->pResolveAttachments)                                                   \
                role_note(roles, (subpass)->pResolveAttachments[color].attachment, ROLE_RESOLVE); \
        }                                                                                         \
        if ((subpass)->pDepthStencilAttachment)                                                   \
            role_note(roles, (subpass)->pDepthStencilAttachment->attachment, ROLE_DEPTH);         \
    } while (0)

#define DESCRIPTION_ADD(list, role, from)                                                      \
    description_add(list,                                                                      \
                    (struct attachment){role, (from)->format, (from)->samples, (from)->loadOp, \
                                        (from)->storeOp},                                      \
                    (from)->stencilLoadOp, (from)->stencilStoreOp)

/* A stencil has operations of its own, so it is listed apart, as dynamic rendering has it. */
static void description_add(struct attachment_list *list, struct attachment attachment,
                            VkAttachmentLoadOp stencil_load, VkAttachmentStoreOp stencil_store)
{
    const bool is_stencil_only = attachment.format == VK_FORMAT_S8_UINT;
    if (!is_stencil_only)
        attachment_add(list, attachment);
    if (is_stencil_only || (attachment.role == ROLE_DEPTH && has_stencil(attachment.format)))
        attachment_add(list, (struct attachment){attachment.role == ROLE_DEPTH ? ROLE_STENCIL
                                                                               : attachment.role,
                                                 attachment.format, attachment.samples,
                                                 stencil_load, stencil_store});
}

static struct render_pass *render_pass_create(struct device *device, VkResult result,
                                              const VkRenderPass *handle, uint32_t subpass_count)
{
    if (result != VK_SUCCESS)
        return NULL;
    struct render_pass *pass = object_create(device, OBJECT_RENDER_PASS, HANDLE_BITS(*handle),
                                             sizeof *pass + subpass_count * sizeof(uint32_t));
    if (pass)
        pass->subpass_count = subpass_count;
    return pass;
}

VkResult hook_CreateRenderPass(VkDevice handle, const VkRenderPassCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkRenderPass *created)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateRenderPass(handle, info, allocator, created);
    struct render_pass *pass = render_pass_create(device, result, created, info->subpassCount);
    if (!pass)
        return result;
    const VkRenderPassMultiviewCreateInfo *views =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    enum attachment_role roles[MAX_ATTACHMENTS] = {ROLE_INPUT};
    for (uint32_t i = 0; i < info->subpassCount; i++) {
        pass->view_masks[i] = views && i < views->subpassCount ? views->pViewMasks[i] : 0;
        SUBPASS_NOTE_ROLES(roles, &info->pSubpasses[i]);
    }
    struct attachment_list list = {0};
    for (uint32_t i = 0; i < info->attachmentCount && i < MAX_ATTACHMENTS; i++)
        DESCRIPTION_ADD(&list, roles[i], &info->pAttachments[i]);
    pass->attachments = attachments_describe(device, &list);
    return result;
}

VkResult hook_CreateRenderPass2(VkDevice handle, const VkRenderPassCreateInfo2 *info,
                                const VkAllocationCallbacks *allocator, VkRenderPass *created)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateRenderPass2(handle, info, allocator, created);
    struct render_pass *pass = render_pass_create(device, result, created, info->subpassCount);
    if (!pass)
        return result;
    enum attachment_role roles[MAX_ATTACHMENTS] = {ROLE_INPUT};
    for (uint32_t i = 0; i < info->subpassCount; i++) {
        const VkSubpassDescription2 *subpass = &info->pSubpasses[i];
        const VkSubpassDescriptionDepthStencilResolve *resolve =
            chain_find(subpass->pNext, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
        pass->view_masks[i] = subpass->viewMask;
        SUBPASS_NOTE_ROLES(roles, subpass);
        if (resolve && resolve->pDepthStencilResolveAttachment)
            role_note(roles, resolve->pDepthStencilResolveAttachment->attachment, ROLE_RESOLVE);
    }
    struct attachment_list list = {0};
    for (uint32_t i = 0; i < info->attachmentCount && i < MAX_ATTACHMENTS; i++)
        DESCRIPTION_ADD(&list, roles[i], &info->pAttachments[i]);
    pass->attachments = attachments_describe(device, &list);
    return result;
}

VkResult hook_CreateFramebuffer(VkDevice handle, const VkFramebufferCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkFramebuffer *created)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateFramebuffer(handle, info, allocator, created);
    if (result != VK_SUCCESS)
        return result;
    struct framebuffer *framebuffer =
        object_create(device, OBJECT_FRAMEBUFFER, HANDLE_BITS(*created), sizeof *framebuffer);
    if (!framebuffer)
        return result;
    framebuffer->size = (VkExtent2D){info->width, info->height};
    if (info->attachmentCount && !(info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT))
        framebuffer->first_view = info->pAttachments[0];
    return result;
}

VkResult hook_CreateImage(VkDevice handle, const VkImageCreateInfo *info,
                          const VkAllocationCallbacks *allocator, VkImage *created)
{
    const VkImageUsageFlags drawn_into =
        VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateImage(handle, info, allocator, created);
    if (result != VK_SUCCESS || !(info->usage & drawn_into))
        return result;
    struct target_image *image =
        object_create(device, OBJECT_IMAGE, HANDLE_BITS(*created), sizeof *image);
    if (image) {
        image->samples = info->samples;
        image->size = (VkExtent2D){info->extent.width, info->extent.height};
    }
    return result;
}

static uint32_t length_at_level(uint32_t length, uint32_t level)
{
    return level < 32 && length >> level ? length >> level : 1;
}

VkResult hook_CreateImageView(VkDevice handle, const VkImageViewCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkImageView *created)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateImageView(handle, info, allocator, created);
    if (result != VK_SUCCESS)
        return result;
    struct target_image *view =
        object_create(device, OBJECT_IMAGE_VIEW, HANDLE_BITS(*created), sizeof *view);
    const struct target_image *image = object_find(device, OBJECT_IMAGE, HANDLE_BITS(info->image));
    const uint32_t level = info->subresourceRange.baseMipLevel;
    if (view)
        view->format = info->format;
    if (view && image) {
        view->samples = image->samples;
        view->size = (VkExtent2D){length_at_level(image->size.width, level),
                                  length_at_level(image->size.height, level)};
    }
    return result;
}

static uint32_t framebuffer_name(const struct device *device, const struct framebuffer *framebuffer,
                                 const VkRenderPassBeginInfo *info)
{
    if (framebuffer->object.name)
        return framebuffer->object.name;
    const VkRenderPassAttachmentBeginInfo *given =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
    VkImageView view =
        given && given->attachmentCount ? given->pAttachments[0] : framebuffer->first_view;
    return object_name(device, OBJECT_IMAGE_VIEW, HANDLE_BITS(view));
}

struct pass_target target_of_render_pass(const struct device *device,
                                         const VkRenderPassBeginInfo *info)
{
    const struct render_pass *pass =
        object_find(device, OBJECT_RENDER_PASS, HANDLE_BITS(info->renderPass));
    const struct framebuffer *framebuffer =
        object_find(device, OBJECT_FRAMEBUFFER, HANDLE_BITS(info->framebuffer));
    struct pass_target target = {.area = info->renderArea.extent};
    target.size = framebuffer ? framebuffer->size : target.area;
    if (pass) {
        target.name = pass->object.name;
        target.attachments = pass->attachments;
    }
    if (!target.name && framebuffer)
        target.name = framebuffer_name(device, framebuffer, info);
    return target;
}

/* A view that we lost track of, for want of memory, has the format UNDEFINED. */
static const struct target_image *view_of(const struct device *device, VkImageView handle)
{
    static const struct target_image unknown;
    const struct target_image *view = object_find(device, OBJECT_IMAGE_VIEW, HANDLE_BITS(handle));
    return view ? view : &unknown;
}

static void rendering_add(const struct device *device, struct attachment_list *list,
                          enum attachment_role role, const VkRenderingAttachmentInfo *info,
                          struct pass_target *target)
{
    if (!info || !info->imageView)
        return;
    const struct target_image *view = view_of(device, info->imageView);
    if (list->count == 0) {
        target->name = view->object.name;
        target->size = view->size.width ? view->size : target->size;
    }
    attachment_add(
        list, (struct attachment){role, view->format, view->samples, info->loadOp, info->storeOp});
    if (info->resolveMode && info->resolveImageView)
        attachment_add(list, (struct attachment){
                                 ROLE_RESOLVE, view_of(device, info->resolveImageView)->format, 0,
                                 VK_ATTACHMENT_LOAD_OP_DONT_CARE, VK_ATTACHMENT_STORE_OP_STORE});
}

struct pass_target target_of_rendering(struct device *device, const VkRenderingInfo *info)
{
    struct pass_target target = {.area = info->renderArea.extent, .size = info->renderArea.extent};
    struct attachment_list list;
    list.count = 0;
    for (uint32_t i = 0; i < info->colorAttachmentCount; i++)
        rendering_add(device, &list, ROLE_COLOR, &info->pColorAttachments[i], &target);
    rendering_add(device, &list, ROLE_DEPTH, info->pDepthAttachment, &target);
    rendering_add(device, &list, ROLE_STENCIL, info->pStencilAttachment, &target);
    target.attachments = attachments_describe(device, &list);
    return target;
}
