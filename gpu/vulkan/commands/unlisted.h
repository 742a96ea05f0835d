/* An unlisted secondary has queries, but its parent, for want of memory, does not list it. It is
 * not timed, but its queries still have to be reset. Having queries, it is in just one parent at a
 * time, so it keeps the link itself, and nothing here allocates. Any thread. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_UNLISTED_H
#define GPUZONE_GPU_VULKAN_COMMANDS_UNLISTED_H

#include "gpu/vulkan/device/batches.h"
#include "gpu/vulkan/queries/recording.h"

#define UNLISTED_MAX_LINEAGE 6u

/* Lies in the secondary's state, and is private to unlisted.c. */
struct unlisted_link {
    struct unlisted_link *_Atomic next;
    struct recording *recording;
    unsigned length;
    /* The secondary, its parent, and so on outwards. If they are too many, the last is the
     * outermost. */
    VkCommandBuffer lineage[UNLISTED_MAX_LINEAGE];
};

/* Call for each secondary of vkCmdExecuteCommands, known or not, before any unlisted_add() of it.
 * With no parent, call for a command buffer whose contents are discarded. */
void unlisted_follow(VkCommandBuffer handle, VkCommandBuffer parent);

void unlisted_add(struct unlisted_link *link, struct recording *recording, VkCommandBuffer handle,
                  VkCommandBuffer parent);

/* The next unlisted secondary that the batches run, after `last`, which starts as NULL. */
const struct unlisted_link *unlisted_find(const struct batches *batches,
                                          const struct unlisted_link *last);

#endif
