/* Queues and devices that cannot be timed in the usual way, or at all. */
#include "tests/vulkan_faults/work.h"

#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT

static void three_recordings(struct rig *r)
{
    use_added_family(r);
    for (int i = 0; i < 3; i++)
        RIG_SUBMIT(r, record_work(r, 0));
    finish_work(r);
}

/* Each follows the last at once, before another thread could have read its results. */
static void resubmit(struct rig *r)
{
    use_added_family(r);
    VkCommandBuffer cmd = record_work(r, 0);
    VkFence fence = rig_fence(r);
    for (int i = 0; i < 200; i++) {
        rig_submit_synced(r, cmd, (struct rig_sync){.fence = fence, .version2 = i % 3 == 0});
        RIG_OK(r->vk.WaitForFences(r->device, 1, &fence, VK_TRUE, UINT64_MAX));
        RIG_OK(r->vk.ResetFences(r->device, 1, &fence));
    }
}

/* The program learns of completion from a semaphore, while every fence is still unsignalled. */
static void resubmit_before_fences(struct rig *r)
{
    use_added_family(r);
    VkCommandBuffer cmd = record_work(r, 0);
    VkSemaphore done = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    hostile_set(r, "delay_ms=3600000,forbid_waits");
    for (uint64_t value = 1; value <= 3; value++) {
        rig_submit_synced(r, cmd, (struct rig_sync){.signal = done, .signal_value = value});
        const VkSemaphoreWaitInfo wait = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                          .semaphoreCount = 1, .pSemaphores = &done,
                                          .pValues = &value};
        RIG_OK(r->vk.WaitSemaphores(r->device, &wait, UINT64_MAX));
    }
    hostile_set(r, "delay_ms=0,forbid_waits=0");
}

static void rerecord(struct rig *r)
{
    use_added_family(r);
    VkCommandBuffer cmd = rig_allocate(r, r->queue->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    for (int i = 0; i < 200; i++) {
        rig_restart(r, cmd, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        rig_label(r, cmd, "outer");
        numbered_fill(r, cmd, 1);
        rig_label_end(r, cmd);
        run_work(r, rig_end(r, cmd));
    }
}

static void secondary_in_two_primaries(struct rig *r)
{
    use_added_family(r);
    VkCommandBuffer secondary = rig_begin_secondary(r, NULL, 0, NULL);
    rig_label(r, secondary, "outer");
    numbered_fill(r, secondary, 1);
    rig_label_end(r, secondary);
    rig_end(r, secondary);
    for (int i = 0; i < 2; i++) {
        VkCommandBuffer primary = rig_begin(r, NULL, 0);
        r->vk.CmdExecuteCommands(primary, 1, &secondary);
        run_work(r, rig_end(r, primary));
    }
}

static void simultaneous_on_one_queue(struct rig *r)
{
    use_added_family(r);
    VkCommandBuffer cmd = record_work(r, SIMULTANEOUS);
    RIG_SUBMIT(r, cmd, cmd);
    run_work(r, cmd);
}

/* Validation would object that their fills race. */
static void simultaneous_on_every_queue(struct rig *r)
{
    VkCommandBuffer cmd = record_work(r, SIMULTANEOUS);
    for (r->queue = r->queues; r->queue < r->queues + r->queue_count; r->queue++)
        RIG_SUBMIT(r, cmd);
}

static void one_after_another_on_every_queue(struct rig *r)
{
    VkCommandBuffer cmd = record_work(r, 0);
    for (r->queue = r->queues; r->queue < r->queues + r->queue_count; r->queue++)
        run_work(r, cmd);
}

static void on_both_families(struct rig *r)
{
    run_work(r, record_work(r, 0));
    three_recordings(r);
}

static void two_dispatches(struct rig *r)
{
    use_added_family(r);
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_dispatch(r, cmd, rig_compute_pipeline(r));
    rig_barrier(r, cmd);
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    run_work(r, add_work(r, cmd));
}

/* Chains for vkCreateDevice. They are read-only, so a write to one crashes. */

static const VkPhysicalDeviceVulkan12Features features12 = {
    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .timelineSemaphore = VK_TRUE};
static const VkPhysicalDeviceVulkan11Features features11 = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, (void *)&features12,
    .multiview = VK_TRUE};
static const VkPhysicalDeviceFeatures2 features = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, (void *)&features11, {0}};
static const VkPhysicalDeviceHostQueryResetFeatures reset_off = {
    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES};
static const VkPhysicalDeviceHostQueryResetFeatures reset_on = {
    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
    .hostQueryReset = VK_TRUE};
static const VkBaseInStructure unknown_then_12 = {(VkStructureType)1000999000,
                                                  (const void *)&features12};
static const VkBaseInStructure unknown_alone = {(VkStructureType)1000999000, NULL};

enum chain { VULKAN_12, RESET_OFF, RESET_ON, UNKNOWN_THEN_12, UNKNOWN_ALONE };

static const VkDeviceCreateInfo *chosen_chain(VkDeviceCreateInfo *info)
{
    const void *const chains[] = {&features, &reset_off, &reset_on, &unknown_then_12,
                                  &unknown_alone};
    info->pNext = chains[rig_parameter];
    return info;
}

/* Validation would object to this if the copy of the chain had lost the program's features. */
static void use_own_feature(struct rig *r)
{
    rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    rig_target(r, (struct rig_target_setup){.view_masks = {0x3}});
    three_recordings(r);
}

static const VkDeviceCreateInfo *with_protected_queue(VkDeviceCreateInfo *info)
{
    static VkDeviceQueueCreateInfo queues[2];
    queues[0] = queues[1] = info->pQueueCreateInfos[0];
    queues[1].queueFamilyIndex = 1;
    queues[1].flags = VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT;
    ((VkPhysicalDeviceVulkan11Features *)info->pNext)->protectedMemory = VK_TRUE;
    info->queueCreateInfoCount = 2;
    info->pQueueCreateInfos = queues;
    return info;
}

static VkResult submit_chained(struct rig *r, VkCommandBuffer cmd, const void *chain)
{
    const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, chain, .commandBufferCount = 1,
                               .pCommandBuffers = &cmd};
    return r->vk.QueueSubmit(r->queue->handle, 1, &info, VK_NULL_HANDLE);
}

/* Two protected executions, then an ordinary one on the same queue. */
static void protected_work(struct rig *first)
{
    struct rig *r =
        rig_open_sibling(first, &(struct rig_setup){.edit_device = with_protected_queue});
    const VkDeviceQueueInfo2 which = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, NULL,
                                      VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT, 1, 0};
    const VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                          VK_COMMAND_POOL_CREATE_PROTECTED_BIT, 1};
    r->vk.GetDeviceQueue2(r->device, &which, &r->queue->handle);
    RIG_OK(r->vk.CreateCommandPool(r->device, &pool, NULL, &r->queue->pool));
    RIG_OWN(r, COMMAND_POOL, r->queue->pool);

    /* It has no fill, since the rig's buffer is not protected. */
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_label(r, cmd, "outer");
    gpu_zone_begin(cmd, "inner");
    gpu_zone_end(cmd);
    rig_label_end(r, cmd);
    const VkProtectedSubmitInfo protect = {VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO, NULL, VK_TRUE};
    RIG_OK(submit_chained(r, rig_end(r, cmd), &protect));
    rig_wait(r);

    const VkCommandBufferSubmitInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL,
                                              cmd, 0};
    const VkSubmitInfo2 batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, NULL, VK_SUBMIT_PROTECTED_BIT,
                                 .commandBufferInfoCount = 1, .pCommandBufferInfos = &buffer};
    RIG_OK(r->vk.QueueSubmit2(r->queue->handle, 1, &batch, VK_NULL_HANDLE));

    r->queue->pool = rig_pool(r, 1);
    run_work(r, record_work(r, 0));
    rig_close(r);
}

static VkPhysicalDevice group_member;

static const VkDeviceCreateInfo *as_group(VkDeviceCreateInfo *info)
{
    static VkPhysicalDevice members[2];
    static VkDeviceGroupDeviceCreateInfo group = {VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO,
                                                  .pPhysicalDevices = members};
    members[0] = members[1] = group_member;
    group.physicalDeviceCount = (uint32_t)rig_parameter;
    group.pNext = info->pNext;
    info->pNext = &group;
    return info;
}

static void work_on_group(struct rig *first)
{
    group_member = first->physical_device;
    struct rig *r = rig_open_sibling(first, &(struct rig_setup){.edit_device = as_group});
    const VkDeviceGroupSubmitInfo masks = {VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO,
                                           .commandBufferCount = 1,
                                           .pCommandBufferDeviceMasks = (uint32_t[]){1}};
    RIG_OK(submit_chained(r, record_work(r, 0), &masks));
    finish_work(r);
    run_work(r, record_work(r, 0));
    rig_close(r);
}

static void was_refused(const struct rig_run *run)
{
    assert_contains(hostile_log(run), "injected vkCreateDevice");
}

/* The offset shows a value that was read before its time. */
#define TRANSFER HOSTILE("offset=77000000000,family=transfer"), .setup.all_queues = true
#define VIDEO HOSTILE("offset=77000000000,family=video"), .setup.all_queues = true
#define CHAIN(which) .parameter = (which), .setup.edit_device = chosen_chain
#define FROM_OUTSIDE .zones = "submit=2 command_buffer=3", .losses = "simultaneous_use=6"

static const struct rig_case cases[] = {
    {"transfer queue, with the program's host reset", on_both_families, TRANSFER,
     .zones = WORK_ZONES(4)},
    {"transfer queue, with no chain", three_recordings, TRANSFER, .setup.bare = true,
     .zones = WORK_ZONES(3)},
    {"transfer queue in Vulkan 1.0", three_recordings, TRANSFER,
     .setup.api_version = VK_API_VERSION_1_0, .setup.device_extensions = {"VK_KHR_maintenance1"},
     .zones = WORK_ZONES(3)},
    {"transfer queue in Vulkan 1.1", three_recordings, TRANSFER,
     .setup.api_version = VK_API_VERSION_1_1, .zones = WORK_ZONES(3)},
    {"transfer queue beside Vulkan12Features", use_own_feature, TRANSFER, CHAIN(VULKAN_12),
     .zones = WORK_ZONES(3)},
    {"transfer queue, with host reset turned off", three_recordings, TRANSFER, CHAIN(RESET_OFF),
     .zones = WORK_ZONES(3)},
    {"transfer queue, with host reset on but not its extension", three_recordings, TRANSFER,
     CHAIN(RESET_ON), .setup.api_version = VK_API_VERSION_1_1, .zones = WORK_ZONES(3)},
    /* Validation would answer with a function of its own, which does nothing. */
    {"transfer queue, with host reset on but not its function", on_both_families,
     HOSTILE("family=transfer,hide_reset_function"), .setup.all_queues = true,
     .no_validation = true, .zones = WORK_ZONES(1), .losses = "no_host_query_reset=12"},
    {"transfer queue, with an unknown structure", three_recordings, .needs_lavapipe = true,
     TRANSFER, CHAIN(UNKNOWN_ALONE), .no_validation = true, .zones = WORK_ZONES(3)},
    {"transfer queue behind an unknown structure", on_both_families, .needs_lavapipe = true,
     TRANSFER, CHAIN(UNKNOWN_THEN_12), .no_validation = true, .zones = WORK_ZONES(1),
     .losses = "no_host_query_reset=12"},
    {"transfer queue with no host reset to be had", on_both_families,
     HOSTILE("family=transfer,hide_host_reset"), .setup = {.all_queues = true, .bare = true},
     .zones = WORK_ZONES(1), .losses = "no_host_query_reset=12"},
    {"transfer queue, resubmitted", resubmit, TRANSFER, .zones = WORK_ZONES(200)},
    {"transfer queue, resubmitted before fences signal", resubmit_before_fences, TRANSFER,
     .zones = WORK_ZONES(3)},
    {"transfer queue, recorded again", rerecord, TRANSFER,
     .zones = "submit=200 command_buffer=200 label=200"},
    {"transfer queue, a secondary twice", secondary_in_two_primaries, TRANSFER,
     .zones = "submit=2 command_buffer=2 label=2"},
    {"transfer queue, simultaneous use", simultaneous_on_one_queue, TRANSFER, FROM_OUTSIDE},
    {"transfer queue, with its barriers timed", three_recordings,
     HOSTILE("family=transfer", "GPUZONE_DETAIL=draw"), .setup.all_queues = true,
     .doors = RIG_LAYER, .zones = WORK_ZONES(3) " transfer=3 barrier=3"},

    /* Statistics of graphics stages are not legal there. */
    {"compute queue", two_dispatches, HOSTILE("family=compute", "GPUZONE_PIPELINE_STATS=1"),
     .setup.all_queues = true, .doors = RIG_LAYER, .zones = WORK_ZONES(1) " dispatch=1"},

    {"video queue", on_both_families, VIDEO, .zones = WORK_ZONES(4)},
    {"video queue with no host reset to be had", three_recordings,
     HOSTILE("family=video,hide_host_reset"), .setup = {.all_queues = true, .bare = true},
     .zones = WORK_ZONES(3)},
    {"video queue, resubmitted", resubmit, VIDEO, .zones = WORK_ZONES(200)},
    {"video queue, simultaneous use", simultaneous_on_one_queue, VIDEO, FROM_OUTSIDE},

    {"no valid bits", three_recordings, HOSTILE("valid_bits=0"), .zones = "",
     .losses = "no_timestamps=12"},
    {"no valid bits and no calibration", three_recordings, HOSTILE("valid_bits=0,calibration=none"),
     .zones = "", .losses = "no_timestamps=12"},
    {"protected submits", protected_work, .needs_lavapipe = true, HOSTILE("family=protected"),
     .setup.all_queues = true, .zones = WORK_ZONES(1), .losses = "protected=8"},
    {"a group of one device", work_on_group, HOSTILE(""), .parameter = 1, .zones = WORK_ZONES(2)},
    /* Validation sees that the two are the same. */
    {"a group of two devices", work_on_group, HOSTILE("group"), .no_validation = true,
     .parameter = 2, .zones = "", .losses = "device_group=8"},

    {"simultaneous use on three queues", simultaneous_on_every_queue, .needs_lavapipe = true,
     HOSTILE("queues=3"), .setup.all_queues = true, .no_validation = true,
     .zones = "submit=3 command_buffer=3", .losses = "simultaneous_use=6"},
    {"simultaneous use on the only queue made of three", simultaneous_on_one_queue,
     HOSTILE("queues=3"), .zones = "submit=2 command_buffer=3 label=3 zone=3"},
    {"one command buffer on three queues in turn", one_after_another_on_every_queue,
     .needs_lavapipe = true, HOSTILE("queues=3"), .setup.all_queues = true, .zones = WORK_ZONES(3)},

    {"additions refused", three_recordings, HOSTILE("refuse_additions"), .setup.bare = true,
     .zones = WORK_ZONES(3), .check = was_refused},
    {"additions refused, with a transfer queue", on_both_families,
     HOSTILE("refuse_additions,family=transfer"), .setup = {.all_queues = true, .bare = true},
     .zones = WORK_ZONES(1), .losses = "no_host_query_reset=12", .check = was_refused},
};

RIG_MAIN(cases)
