/* The process's list of unlisted secondaries, which as a rule is empty. */
#include "gpu/vulkan/commands/unlisted.h"

static struct unlisted_link *_Atomic first;
static os_mutex lock = OS_MUTEX_INIT;
OS_UNLOCK_IN_CHILD(&lock)

static void lineage_follow(struct unlisted_link *link, VkCommandBuffer handle,
                           VkCommandBuffer parent)
{
    unsigned index = 0;
    while (index < link->length && link->lineage[index] != handle)
        index++;
    if (index == link->length)
        return;
    link->length = index;
    if (index && parent) {
        link->length += index + 1 < UNLISTED_MAX_LINEAGE;
        link->lineage[link->length++] = parent;
    }
}

void unlisted_follow(VkCommandBuffer handle, VkCommandBuffer parent)
{
    if (!first)
        return;
    os_lock(&lock);
    struct unlisted_link *_Atomic *place = &first;
    for (struct unlisted_link *each; (each = *place);) {
        lineage_follow(each, handle, parent);
        if (each->length > 1)
            place = &each->next;
        else
            *place = each->next;
    }
    os_unlock(&lock);
}

void unlisted_add(struct unlisted_link *link, struct recording *recording, VkCommandBuffer handle,
                  VkCommandBuffer parent)
{
    os_lock(&lock);
    *link = (struct unlisted_link){first, recording, 2, {handle, parent}};
    first = link;
    os_unlock(&lock);
}

static bool is_run_by(const struct unlisted_link *link, const struct batches *batches)
{
    for (uint32_t batch = 0; batch < batches->count; batch++) {
        for (uint32_t i = 0; i < batch_command_buffer_count(batches, batch); i++) {
            if (batch_command_buffer(batches, batch, i) == link->lineage[link->length - 1])
                return true;
        }
    }
    return false;
}

/* `last` stays in the list between the calls, since the program is submitting it. */
const struct unlisted_link *unlisted_find(const struct batches *batches,
                                          const struct unlisted_link *last)
{
    if (!first)
        return NULL;
    os_lock(&lock);
    const struct unlisted_link *each = last ? last->next : first;
    while (each && !is_run_by(each, batches))
        each = each->next;
    os_unlock(&lock);
    return each;
}
