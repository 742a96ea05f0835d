/* The choice between the host's route and the GPU's, for a family and for each execution. */
#include "gpu/vulkan/query_route.h"

#include "cpu/settings.h"
#include "gpu/vulkan/completion.h"
#include "gpu/vulkan/own_submits.h"

/* Newer than some of the headers that we build with. */
#define DRIVER_NVK 24

/* A buffer that was found pending is likely to be so again, and to be ready for that costs less
 * than to be surprised by it. */
#define COPIED_SUBMITS_AFTER_OVERLAP 16

/* Until a recording has its number, a second use in the same call must find it pending. */
#define NUMBER_TO_COME UINT64_MAX

#define FLAGS_THAT_COPY (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)
#define FLAGS_THAT_RESET \
    (FLAGS_THAT_COPY | QUEUE_VIDEO_DECODE | QUEUE_VIDEO_ENCODE | QUEUE_OPTICAL_FLOW)

/* lavapipe's vkGetQueryPoolResults waits for the whole device, whatever its flags. */
static bool reads_block(const VkPhysicalDeviceProperties *properties)
{
    return properties->vendorID == VK_VENDOR_ID_MESA &&
           properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

/* At submit detail a batch needs two stamps: in two spacers, or among two in every primary. NVK
 * invalidates its caches for each command buffer, and stalls for no stamp. RADV drains the GPU
 * after each command buffer that has one, and Turnip at each. */
static bool stamps_cost_less_than_spacers(VkDriverId driver)
{
    return (int)driver == DRIVER_NVK;
}

static enum loss_cause family_refusal(const struct family *family)
{
    if (family->device->abilities.several_devices)
        return LOSS_DEVICE_GROUP;
    if (!family->valid_bits || !(family->flags & (FLAGS_THAT_RESET | VK_QUEUE_TRANSFER_BIT)))
        return LOSS_NO_TIMESTAMPS;
    return family->route.resets_on_host || family->flags & FLAGS_THAT_RESET ? LOSS_NONE
                                                                            : LOSS_NO_HOST_RESET;
}

void family_choose_route(struct family *family, const struct device_request *request)
{
    const bool can_copy = family->flags & FLAGS_THAT_COPY;
    const bool copies = can_copy && reads_block(&request->properties);
    /* A performance query may have to be a command buffer's first and last command. */
    const bool edges_are_free = !family->device->abilities.performance_queries;
    family->route = (struct query_route){
        .resets_on_host = family->device->abilities.host_query_reset && !copies,
        .copies_results = copies,
        .stamps_primaries = edges_are_free && (settings.detail >= DETAIL_PASS ||
                                               stamps_cost_less_than_spacers(request->driver_id)),
        /* RADV drains the GPU after each command buffer that holds a stamp, secondaries too. */
        .stamps_secondaries = edges_are_free && settings.detail == DETAIL_DRAW,
        /* Only on one queue, with copies between them, do a buffer's executions take turns. */
        .allows_simultaneous = can_copy && family->queue_count == 1,
    };
    family->refusal = family_refusal(family);
}

void recording_reset_once_read(struct recording *recording)
{
    /* The queries of a simultaneous one may be about to get a late copy. */
    if (recording_may_be_reset_on_gpu(recording))
        return;
    const struct recording *member;
    for (size_t i = 0; (member = recording_member(recording, i)); i++)
        query_slots_reset_on_host(&member->slots, recording->pool->family->device);
}

void recording_prepare_submit(struct recording *recording, struct queue *queue,
                              struct submission **copier)
{
    if (!recording_has_queries(recording))
        return;
    if (recording->simultaneous && !queue->family->route.copies_results &&
        !queue_has_finished(queue, recording->last_number)) {
        recording->copied_submits = COPIED_SUBMITS_AFTER_OVERLAP;
        if (recording->unread && recording->last_number != NUMBER_TO_COME)
            late_copy_add(queue, copier, recording);
    } else {
        recording->copied_submits -= recording->copied_submits > 0;
        recording_read_last_execution(recording);
    }
    const struct recording *member;
    for (size_t i = 0; (member = recording_member(recording, i)); i++) {
        if (!recording_is_reset_on_gpu(recording))
            query_slots_reset_on_host(&member->slots, queue->device);
        query_slots_set_dirty(&member->slots);
    }
    recording->last_number = NUMBER_TO_COME;
}
