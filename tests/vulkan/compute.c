/* Runs of dispatches at the default detail, and barriers at draw detail. */
#include "tests/vulkan/rig/case.h"

#include <gpuzone/gpu.h>
#include <string.h>

#define S(type) .sType = VK_STRUCTURE_TYPE_##type
#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT

enum { GROUP_SIZE = 4 };

static VkPipeline kernel(struct rig *r, const char *name)
{
    VkPipeline pipeline = rig_compute_pipeline(r);
    RIG_NAME(r, PIPELINE, pipeline, name);
    return pipeline;
}

/* "NAME=DISPATCHES ..." in the order of time. */
static const char *runs_of(const struct rig_run *run)
{
    const char *list = "";
    timeline_each (zone, &run->timeline, .kind = "dispatch")
        list = test_format("%s%s%s=%d", list, *list ? " " : "", event_string(zone, "name"),
                           (int)event_integer(zone, "args.dispatches"));
    return list;
}

static int64_t nth(const struct rig_run *run, const char *kind, size_t index, const char *field)
{
    return event_integer(timeline_nth(&run->timeline, index, .kind = kind), field);
}

static void what_ends_a_run(struct rig *r)
{
    VkPipeline a = kernel(r, "a"), b = kernel(r, "b"), c = kernel(r, "c");
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_dispatch(r, cmd, a);
    rig_barrier(r, cmd);
    r->vk.CmdDispatch(cmd, 2, 1, 1);
    r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, b);
    rig_dispatch(r, cmd, a);
    rig_dispatch(r, cmd, c);
    if (rig_parameter)
        rig_stamp(r, cmd, "c");
    rig_dispatch(r, cmd, c);
    rig_dispatch(r, cmd, b);
    rig_fill(r, cmd);
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    rig_pass(r, cmd);
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    rig_label(r, cmd, "label");
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    gpu_zone_begin(cmd, "zone");
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    gpu_zone_end(cmd);
    rig_label_end(r, cmd);
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void check_runs(const struct rig_run *run)
{
    assert_string_equal(runs_of(run), "a=3 c=2 b=1 b=1 b=1 b=1 b=1 b=1");
    assert_int_equal(strlen(event_string(rig_zone(run, "a"), "args.shader")), 12);
    assert_int_equal(nth(run, "command_buffer", 0, "args.dispatches"), 11);
    assert_int_equal(nth(run, "command_buffer", 0, "args.pipeline_binds"), 6);
    assert_int_equal(nth(run, "command_buffer", 0, "args.barriers"), 2);
    assert_null(event_field(rig_zone(run, "command buffer"), "args.draws"));

    /* Neighbours share a timestamp, unless work lies between them. */
    assert_int_equal(nth(run, "dispatch", 0, "end_ns"), nth(run, "dispatch", 1, "start_ns"));
    assert_int_equal(nth(run, "dispatch", 3, "end_ns"), nth(run, "pass", 0, "start_ns"));
    assert_int_equal(nth(run, "dispatch", 4, "start_ns"), nth(run, "pass", 0, "end_ns"));
    assert_int_equal(nth(run, "dispatch", 4, "end_ns"), nth(run, "label", 0, "start_ns"));
    assert_int_equal(nth(run, "dispatch", 5, "start_ns"), nth(run, "label", 0, "start_ns"));
    assert_int_equal(nth(run, "dispatch", 7, "end_ns"), nth(run, "command_buffer", 0, "end_ns"));
    assert_true(nth(run, "dispatch", 2, "end_ns") < nth(run, "dispatch", 3, "start_ns") ||
                rig_on_hardware);
}

/* The second secondary may run twice at once, so it can hold no timestamp. */
static void runs_in_secondaries(struct rig *r)
{
    VkPipeline a = kernel(r, "a"), b = kernel(r, "b");
    VkCommandBuffer secondaries[2];
    for (int i = 0; i < 2; i++) {
        secondaries[i] = rig_begin_secondary(r, NULL, i ? SIMULTANEOUS : 0, NULL);
        rig_dispatch(r, secondaries[i], b);
        rig_barrier(r, secondaries[i]);
        rig_dispatch(r, secondaries[i], b);
        rig_end(r, secondaries[i]);
    }
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_dispatch(r, cmd, a);
    r->vk.CmdExecuteCommands(cmd, 2, secondaries);
    rig_dispatch(r, cmd, a);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void check_secondaries(const struct rig_run *run)
{
    assert_string_equal(runs_of(run), "a=1 b=2 a=1");
    assert_int_equal(nth(run, "command_buffer", 0, "args.dispatches"), 6);
    assert_int_equal(nth(run, "command_buffer", 0, "args.barriers"), 2);
    assert_true(nth(run, "dispatch", 1, "end_ns") < nth(run, "dispatch", 2, "start_ns") ||
                rig_on_hardware);
}

static void run_repeated(struct rig *r)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, SIMULTANEOUS);
    rig_dispatch(r, cmd, kernel(r, "a"));
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    rig_dispatch(r, cmd, kernel(r, "b"));
    rig_end(r, cmd);
    RIG_SUBMIT(r, cmd, cmd);
    RIG_SUBMIT(r, cmd);
}

static void check_repeats(const struct rig_run *run)
{
    assert_string_equal(runs_of(run), "a=2 b=1 a=2 b=1 a=2 b=1");
}

#define CALL(r, name) ((PFN_vk##name)(r)->vk.GetDeviceProcAddr((r)->device, "vk" #name))

static const VkDeviceCreateInfo *enable_conditions(VkDeviceCreateInfo *info)
{
    static const VkPhysicalDeviceFeatures core = {.pipelineStatisticsQuery = VK_TRUE};
    static VkPhysicalDeviceConditionalRenderingFeaturesEXT conditions = {
        S(PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT), .conditionalRendering = VK_TRUE};
    conditions.pNext = (void *)info->pNext;
    info->pNext = &conditions;
    info->pEnabledFeatures = &core;
    return info;
}

/* Its first word is 0, so the work under it is skipped. */
static VkBuffer false_condition(struct rig *r)
{
    const VkBufferCreateInfo info = {S(BUFFER_CREATE_INFO), .size = 4,
                                     .usage = VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT};
    VkBuffer buffer;
    RIG_OK(r->vk.CreateBuffer(r->device, &info, NULL, &buffer));
    VkMemoryRequirements needs;
    r->vk.GetBufferMemoryRequirements(r->device, buffer, &needs);
    VkDeviceMemory memory;
    RIG_OK(r->vk.AllocateMemory(
        r->device,
        &(VkMemoryAllocateInfo){S(MEMORY_ALLOCATE_INFO), NULL, needs.size, r->memory_type}, NULL,
        &memory));
    RIG_OWN(r, DEVICE_MEMORY, memory);
    RIG_OWN(r, BUFFER, buffer);
    RIG_OK(r->vk.BindBufferMemory(r->device, buffer, memory, 0));
    uint32_t *word;
    RIG_OK(r->vk.MapMemory(r->device, memory, 0, 4, 0, (void **)&word));
    *word = 0;
    return buffer;
}

/* A run of `a` goes into a condition, `b` comes out of it, and the program's query is around `c`.
 */
static void every_dispatch(struct rig *r)
{
    VkPipeline a = kernel(r, "a"), b = kernel(r, "b"), c = kernel(r, "c");
    VkQueryPool pool =
        rig_query_pool(r, 1, VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT);
    memcpy(r->words, &(VkDispatchIndirectCommand){5, 1, 1}, sizeof(VkDispatchIndirectCommand));
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    r->vk.CmdResetQueryPool(cmd, pool, 0, 1);
    rig_dispatch(r, cmd, a);
    r->vk.CmdDispatchIndirect(cmd, r->buffer, 0);
    r->vk.CmdDispatchBase(cmd, 0, 0, 0, 2, 1, 1);
    CALL(r, CmdBeginConditionalRenderingEXT)
    (cmd, &(VkConditionalRenderingBeginInfoEXT){S(CONDITIONAL_RENDERING_BEGIN_INFO_EXT),
                                                .buffer = false_condition(r)});
    rig_dispatch(r, cmd, a);
    rig_dispatch(r, cmd, b);
    CALL(r, CmdEndConditionalRenderingEXT)(cmd);
    rig_dispatch(r, cmd, b);
    r->vk.CmdBeginQuery(cmd, pool, 0, 0);
    rig_dispatch(r, cmd, c);
    r->vk.CmdEndQuery(cmd, pool, 0);
    rig_dispatch(r, cmd, c);
    RIG_SUBMIT(r, rig_end(r, cmd));
    rig_wait(r);
    uint32_t invocations;
    RIG_OK(r->vk.GetQueryPoolResults(r->device, pool, 0, 1, 4, &invocations, 4, 0));
    RIG_REQUIRE(invocations == GROUP_SIZE);
}

static void check_every_dispatch(const struct rig_run *run)
{
    assert_string_equal(runs_of(run), "a=4 b=2 c=1 c=1");
    assert_int_equal(nth(run, "dispatch", 0, "args.compute_invocations"), 8 * GROUP_SIZE);
    assert_int_equal(nth(run, "dispatch", 1, "args.compute_invocations"), GROUP_SIZE);
    assert_null(event_field(timeline_nth(&run->timeline, 2, .kind = "dispatch"),
                            "args.compute_invocations"));
    assert_int_equal(nth(run, "dispatch", 3, "args.compute_invocations"), GROUP_SIZE);
}

/* More timestamps than one query pool of gpuzone's holds. */
static void many_runs(struct rig *r)
{
    const VkPipeline kernels[] = {kernel(r, "a"), kernel(r, "b")};
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    for (int i = 0; i < 3 * 2500; i++) {
        r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, kernels[i % 3 == 2]);
        r->vk.CmdDispatch(cmd, 0, 1, 1);
    }
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void check_many_runs(const struct rig_run *run)
{
    int64_t end_ns = nth(run, "command_buffer", 0, "start_ns");
    timeline_each (zone, &run->timeline, .kind = "dispatch") {
        assert_int_equal(event_integer(zone, "args.dispatches"),
                         strcmp(event_string(zone, "name"), "a") == 0 ? 2 : 1);
        assert_int_equal(event_integer(zone, "start_ns"), end_ns);
        end_ns = event_integer(zone, "end_ns");
    }
    assert_int_equal(end_ns, nth(run, "command_buffer", 0, "end_ns"));
}

/* All the work runs after the last frame, and counts for the frame that submitted it. */
static void barriers_in_frames(struct rig *r)
{
    VkPipeline a = kernel(r, "a");
    VkSemaphore go = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    gpuzone_frame_mark();
    for (int frame = 0; frame < 3; frame++) {
        VkCommandBuffer cmd = rig_begin(r, NULL, 0);
        for (int i = 0; i < 3; i++) {
            rig_dispatch(r, cmd, a);
            if (i < 2 - frame)
                rig_barrier(r, cmd);
        }
        rig_submit_synced(r, rig_end(r, cmd), (struct rig_sync){.wait = go, .wait_value = 1});
        gpuzone_frame_mark();
    }
    rig_signal(r, go, 1);
}

static void check_barriers_in_frames(const struct rig_run *run)
{
    long long ns[3];
    for (size_t i = 0; i < 3; i++)
        ns[i] = event_duration_ns(timeline_nth(&run->timeline, i, .kind = "barrier"));
    const char *expected[] = {"null", test_format("%lld", ns[0] + ns[1]),
                              test_format("%lld", ns[2]), "null"};
    const char *rest = run_gpuzone("frames", run->trace_path, "--json").out,
               *key = "\"gpu_barrier_ns\":";
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_non_null(rest = strstr(rest, key));
        rest += strlen(key);
        assert_string_equal(test_format("%.*s", (int)strcspn(rest, ",}"), rest), expected[i]);
    }
}

static VkEvent event_create(struct rig *r)
{
    VkEvent event;
    RIG_OK(r->vk.CreateEvent(r->device, &(VkEventCreateInfo){S(EVENT_CREATE_INFO)}, NULL, &event));
    RIG_OWN(r, EVENT, event);
    return event;
}

#define IMAGE(r, from, to)                                                                \
    .oldLayout = VK_IMAGE_LAYOUT_##from, .newLayout = VK_IMAGE_LAYOUT_##to,               \
    .image = rig_attachment(r, VK_FORMAT_R8G8B8A8_UNORM, VK_SAMPLE_COUNT_1_BIT, 1).image, \
    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}

static void every_barrier(struct rig *r)
{
    const VkImageMemoryBarrier images[] = {
        {S(IMAGE_MEMORY_BARRIER), IMAGE(r, UNDEFINED, GENERAL)},
        {S(IMAGE_MEMORY_BARRIER), IMAGE(r, UNDEFINED, COLOR_ATTACHMENT_OPTIMAL)},
        {S(IMAGE_MEMORY_BARRIER), IMAGE(r, UNDEFINED, GENERAL)}};
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    r->vk.CmdPipelineBarrier(cmd, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                             VK_PIPELINE_STAGE_VERTEX_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                             HOSTILE_OWN_BARRIER, 0, NULL, 0, NULL, RIG_COUNT(images), images);
    rig_dispatch(r, cmd, kernel(r, "a"));

    const VkMemoryBarrier2 memory = {S(MEMORY_BARRIER_2),
                                     .dstStageMask = VK_PIPELINE_STAGE_2_COPY_BIT};
    const VkImageMemoryBarrier2 image = {S(IMAGE_MEMORY_BARRIER_2),
                                         .dstStageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
                                         IMAGE(r, UNDEFINED, GENERAL)};
    r->vk.CmdPipelineBarrier2(cmd,
                              &(VkDependencyInfo){S(DEPENDENCY_INFO), NULL, HOSTILE_OWN_BARRIER, 1,
                                                  &memory, .imageMemoryBarrierCount = 1, &image});

    const VkEvent events[] = {event_create(r), event_create(r)};
    r->vk.CmdSetEvent(cmd, events[0], VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    r->vk.CmdWaitEvents(cmd, 1, &events[0], VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                        VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT, 0, NULL, 0, NULL, 0, NULL);
    const VkMemoryBarrier2 after = {S(MEMORY_BARRIER_2),
                                    .srcStageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
                                    .dstStageMask = VK_PIPELINE_STAGE_2_COPY_BIT};
    const VkDependencyInfo dependency = {S(DEPENDENCY_INFO), .memoryBarrierCount = 1, &after};
    r->vk.CmdSetEvent2(cmd, events[1], &dependency);
    r->vk.CmdWaitEvents2(cmd, 1, &events[1], &dependency);
    r->vk.CmdDispatch(cmd, 1, 1, 1);
    RIG_SUBMIT(r, rig_end(r, cmd));
}

static void assert_barrier(const struct rig_run *run, const char *name, const char *expected)
{
    yajl_val zone = timeline_only(&run->timeline, .kind = "barrier", .name = name);
    assert_string_equal(
        test_format("%s to %s, %d+%d, %d %s", event_string(zone, "args.src_stages"),
                    event_string(zone, "args.dst_stages"),
                    (int)event_integer(zone, "args.memoryBarrierCount"),
                    (int)event_integer(zone, "args.imageMemoryBarrierCount"),
                    (int)event_integer(zone, "args.layout_changes"),
                    event_field(zone, "args.layouts") ? event_string(zone, "args.layouts") : "-"),
        expected);
}

static void check_barriers(const struct rig_run *run)
{
    assert_barrier(run, "vkCmdPipelineBarrier",
                   "TOP_OF_PIPE to VERTEX_SHADER|ALL_TRANSFER, 0+3, 3 "
                   "UNDEFINED->GENERAL, UNDEFINED->COLOR_ATTACHMENT_OPTIMAL");
    assert_barrier(run, "vkCmdPipelineBarrier2",
                   "NONE to COMPUTE_SHADER|COPY, 1+1, 1 UNDEFINED->GENERAL");
    assert_barrier(run, "vkCmdWaitEvents", "COMPUTE_SHADER to DRAW_INDIRECT, 0+0, 0 -");
    assert_barrier(run, "vkCmdWaitEvents2", "COMPUTE_SHADER to COPY, 1+0, 0 -");
    assert_int_equal(nth(run, "command_buffer", 0, "args.barriers"), 4);
    assert_int_equal(nth(run, "barrier", 0, "end_ns"), nth(run, "dispatch", 0, "start_ns"));
}

static void check_one_run(const struct rig_run *run)
{
    assert_string_equal(runs_of(run), "a=2");
    assert_int_equal(nth(run, "command_buffer", 0, "args.barriers"), 4);
}

#define RUNS "submit=1 command_buffer=1 pass=1 label=1 zone=1 dispatch=8"
#define RUN_EDGES \
    "<a a> <c c> <b b> <b b> <pass pass> <b b> <label <b b> <zone <b b> zone> label> <b b>"

static const struct rig_case cases[] = {
    {"a run ends at another pipeline, at other work, and at any zone's edge", what_ends_a_run,
     .parameter = true, .doors = RIG_LAYER, .zones = RUNS, .edges = RUN_EDGES, .check = check_runs},
    {"so it does in Vulkan 1.0", what_ends_a_run, .setup = {VK_API_VERSION_1_0}, .doors = RIG_WRAP,
     .swiftshader = true, .zones = RUNS, .edges = RUN_EDGES, .check = check_runs},
    {"secondaries have runs of their own", runs_in_secondaries, .doors = RIG_LAYER,
     .zones = "submit=1 command_buffer=1 dispatch=3", .losses = "simultaneous_use=1",
     .edges = "<a a> <b b> <a a>", .check = check_secondaries},
    {"each execution has its runs", run_repeated, .doors = RIG_WRAP, .swiftshader = true,
     .zones = "submit=2 command_buffer=3 dispatch=6",
     .edges = "<a a> <b b> <a a> <b b> <a a> <b b>", .check = check_repeats},
    {"a run takes any dispatch, crosses a condition, and gives way to a query", every_dispatch,
     .setup = {.device_extensions = {"VK_EXT_conditional_rendering"},
               .edit_device = enable_conditions},
     .doors = RIG_LAYER, .environment = {"GPUZONE_PIPELINE_STATS=1"},
     .software_only = "it needs conditional rendering",
     .zones = "submit=1 command_buffer=1 dispatch=4", .losses = "statistics_skipped=1",
     .check = check_every_dispatch},
    {"a buffer may hold thousands of runs", many_runs, .doors = RIG_LAYER, .swiftshader = true,
     .no_validation = true, .zones = "submit=1 command_buffer=1 dispatch=5000",
     .check = check_many_runs},
    {"frames total their barriers", barriers_in_frames, .doors = RIG_LAYER,
     .environment = {"GPUZONE_DETAIL=draw"},
     .zones = "submit=3 command_buffer=3 dispatch=9 barrier=3", .check = check_barriers_in_frames},
    {"barriers and events do not end a run", every_barrier, .doors = RIG_LAYER,
     .zones = "submit=1 command_buffer=1 dispatch=1", .check = check_one_run},
    {"draw detail times barriers and waits for events", every_barrier, .doors = RIG_LAYER,
     .environment = {"GPUZONE_DETAIL=draw"},
     .zones = "submit=1 command_buffer=1 dispatch=2 barrier=4",
     .edges = "<barrier barrier> <a a> <barrier barrier> <barrier barrier> <barrier barrier> <a a>",
     .check = check_barriers},
};

RIG_MAIN(cases)
