/* What a pass draws into: render passes, framebuffers and image views, and their description. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_ATTACHMENTS_H
#define GPUZONE_GPU_VULKAN_COMMANDS_ATTACHMENTS_H

#include "gpu/vulkan/commands/made_names.h"

/* Both texts are NULL if there is no attachment. */
struct attachments {
    const struct name_entry *formats;     /* in short, for the pass's name */
    const struct name_entry *description; /* in full, with the load and store operations */
    bool clears;
};

struct render_pass {
    struct object object;
    struct attachments attachments;
    uint32_t subpass_count;
    uint32_t view_masks[];
};

/* What is known of a pass when it begins. */
struct pass_target {
    uint32_t name; /* the program's, or 0 */
    VkExtent2D area;
    VkExtent2D size; /* of what it draws into, which stays when a program scales its resolution */
    struct attachments attachments;
};

struct pass_target target_of_render_pass(const struct device *device,
                                         const VkRenderPassBeginInfo *info);
struct pass_target target_of_rendering(struct device *device, const VkRenderingInfo *info);

#endif
