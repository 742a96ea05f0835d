/* The CPU's side of a Vulkan trace: zones for slow calls, frames, memory, arrows and names. */
#include "tests/support/polling.h"
#include "tests/vulkan/rig/case.h"

#include "tests/hostile/hostile.h"

#include <string.h>

enum { MIB = 1 << 20 };

static void slow_calls(struct rig *r)
{
    rig_graphics_pipeline(r, (struct rig_pipeline_setup){0});
    rig_compute_pipeline(r);
    VkQueryPool pool = rig_query_pool(r, 1, 0);
    r->vk.ResetQueryPool(r->device, pool, 0, 1);
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    r->vk.CmdWriteTimestamp(cmd, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
    VkFence fence = rig_fence(r);
    RIG_REQUIRE(r->vk.WaitForFences(r->device, 1, &fence, VK_TRUE, 1000) == VK_TIMEOUT);
    rig_submit_synced(r, rig_end(r, cmd), (struct rig_sync){.fence = fence});
    RIG_OK(r->vk.WaitForFences(r->device, 1, &fence, VK_TRUE, UINT64_MAX));
    uint64_t ticks;
    for (VkQueryResultFlags wait = 0; wait <= VK_QUERY_RESULT_WAIT_BIT; wait += 2)
        RIG_OK(r->vk.GetQueryPoolResults(r->device, pool, 0, 1, sizeof ticks, &ticks, sizeof ticks,
                                         VK_QUERY_RESULT_64_BIT | wait));
    VkSemaphore timeline = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    rig_submit_synced(r, NULL,
                      (struct rig_sync){.signal = timeline, .signal_value = 1, .version2 = true});
    rig_wait_semaphore(r, timeline, 1);
    rig_wait(r);
}

/* None of gpuzone's own calls shows. The rig adds an allocation and the wait for the device. */
static void check_slow_calls(const struct rig_run *run)
{
    assert_string_equal(rig_tally(run, "name", .type = "cpu_zone"),
                        "vkAllocateMemory=1 vkCreateComputePipelines=1 vkCreateGraphicsPipelines=1 "
                        "vkCreateShaderModule=3 vkDeviceWaitIdle=1 vkGetQueryPoolResults=1 "
                        "vkQueueSubmit=1 vkQueueSubmit2=1 vkQueueWaitIdle=1 vkWaitForFences=2 "
                        "vkWaitSemaphores=1");
    yajl_val queue = timeline_only(&run->timeline, .type = "queue");
    assert_string_equal(event_string(queue, "name"), "Vulkan graphics queue 0.0");
    if (!rig_on_hardware) {
        assert_contains(event_string(queue, "device"), "llvmpipe (LLVM");
        assert_contains(event_string(queue, "driver"), "Mesa");
    }
    assert_true(event_flag(queue, "calibrated"));
}

static void allocations(struct rig *r)
{
    rig_tell("heap", r->heap);
    VkDeviceMemory memory[2];
    for (uint32_t i = 0; i < 2; i++) {
        const VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                           .allocationSize = (VkDeviceSize)(i + 1) * MIB,
                                           .memoryTypeIndex = r->memory_type};
        RIG_OK(r->vk.AllocateMemory(r->device, &info, NULL, &memory[i]));
    }
    RIG_SUBMIT(r, rig_record(r, "a", 0));
    r->vk.FreeMemory(r->device, memory[0], NULL);
    r->vk.FreeMemory(r->device, VK_NULL_HANDLE, NULL);
    r->vk.FreeMemory(r->device, memory[1], NULL);
}

static void check_heap_counter(const struct rig_run *run)
{
    const int64_t buffer = 65536;
    const int64_t values[] = {
        buffer, buffer + MIB, buffer + INT64_C(3) * MIB, buffer + INT64_C(2) * MIB, buffer, 0};
    const char *device = event_string(timeline_only(&run->timeline, .type = "queue"), "device");
    assert_int_equal(timeline_count(&run->timeline, .type = "counter"), COUNT_OF(values));
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        yajl_val counter = timeline_nth(&run->timeline, i, .type = "counter");
        assert_string_equal(event_string(counter, "name"),
                            test_format("%s heap %d", device, (int)rig_note(run, "heap")));
        assert_string_equal(event_string(counter, "unit"), "bytes");
        assert_int_equal(event_integer(counter, "value"), values[i]);
    }
}

static size_t count_arrows(yajl_val from, yajl_val to)
{
    yajl_val out = event_field(from, "flows_out");
    yajl_val in = event_field(to, "flows_in");
    size_t count = 0;
    for (size_t i = 0; out && i < out->u.array.len; i++) {
        for (size_t j = 0; in && j < in->u.array.len; j++)
            count += out->u.array.values[i]->u.number.i == in->u.array.values[j]->u.number.i;
    }
    return count;
}

/* The submit zone around the only label of this name. */
static yajl_val work(const struct rig_run *run, const char *label)
{
    yajl_val inner = rig_zone(run, label);
    timeline_each (zone, &run->timeline, .kind = "submit") {
        if (event_integer(zone, "submit") == event_integer(inner, "submit") &&
            strcmp(event_string(zone, "queue"), event_string(inner, "queue")) == 0)
            return zone;
    }
    test_fail("%s is in no submit", label);
}

static yajl_val call(const struct rig_run *run, const char *name, size_t index)
{
    return timeline_nth(&run->timeline, index, .type = "cpu_zone", .name = name);
}

static void submit_on(struct rig *r, uint32_t queue, const char *label, struct rig_sync sync)
{
    r->queue = &r->queues[queue];
    rig_submit_synced(r, rig_record(r, label, 0), sync);
}

static void semaphores(struct rig *r)
{
    VkSemaphore binary = rig_semaphore(r, VK_SEMAPHORE_TYPE_BINARY);
    VkSemaphore timeline = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    submit_on(r, 0, "a", (struct rig_sync){.signal = binary});
    submit_on(r, 1, "b", (struct rig_sync){.wait = binary, .version2 = true});
    submit_on(r, 0, "c", (struct rig_sync){.signal = timeline, .signal_value = 2});
    submit_on(r, 0, "d",
              (struct rig_sync){.signal = timeline, .signal_value = 4, .version2 = true});
    submit_on(r, 1, "e", (struct rig_sync){.wait = timeline, .wait_value = 1});
    submit_on(r, 1, "f", (struct rig_sync){.wait = timeline, .wait_value = 4});
    submit_on(r, 2, "g", (struct rig_sync){.wait = timeline, .wait_value = 4});
}

static void check_semaphore_arrows(const struct rig_run *run)
{
    const char *arrows = "";
    for (char from[] = "a"; from[0] <= 'g'; from[0]++) {
        for (char to[] = "a"; to[0] <= 'g'; to[0]++) {
            if (count_arrows(work(run, from), work(run, to)))
                arrows = test_format("%s %s>%s", arrows, from, to);
        }
    }
    assert_string_equal(arrows, " a>b c>e d>f d>g");
}

/* SwiftShader ends a wait only while the semaphore has exactly that value. */
static void wait_before_signal(struct rig *r)
{
    VkSemaphore timeline = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    submit_on(r, 0, "waits", (struct rig_sync){.wait = timeline, .wait_value = 1});
    submit_on(r, 1, "signals", (struct rig_sync){.signal = timeline, .signal_value = 1});
}

static void check_arrow_to_earlier_submit(const struct rig_run *run)
{
    assert_int_equal(count_arrows(work(run, "signals"), work(run, "waits")), 1);
    assert_int_equal(count_arrows(work(run, "waits"), work(run, "signals")), 0);
    if (!rig_on_hardware)
        assert_false(event_flag(timeline_nth(&run->timeline, 0, .type = "queue"), "calibrated"));
}

static void waits(struct rig *r)
{
    VkSemaphore timeline = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    const VkFence fences[] = {rig_fence(r), rig_fence(r)};
    submit_on(r, 0, "a", (struct rig_sync){.fence = fences[0]});
    submit_on(r, 0, "b", (struct rig_sync){.fence = fences[1]});
    submit_on(r, 0, "c", (struct rig_sync){.signal = timeline, .signal_value = 1});
    for (int i = 0; i < 3; i++)
        RIG_OK(r->vk.WaitForFences(r->device, 1, &fences[i > 0], VK_TRUE, UINT64_MAX));
    rig_wait_semaphore(r, timeline, 1);
    submit_on(r, 0, "d", (struct rig_sync){0});
    rig_wait(r);
    submit_on(r, 0, "e", (struct rig_sync){0});
}

static void check_wait_arrows(const struct rig_run *run)
{
    const yajl_val ends[] = {call(run, "vkWaitForFences", 0), call(run, "vkWaitForFences", 1),
                             call(run, "vkWaitSemaphores", 0), call(run, "vkQueueWaitIdle", 0),
                             call(run, "vkDeviceWaitIdle", 0)};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        yajl_val zone = work(run, test_format("%c", (int)('a' + i)));
        for (size_t j = 0; j < COUNT_OF(ends); j++) {
            assert_int_equal(count_arrows(call(run, "vkQueueSubmit", j), zone), i == j);
            assert_int_equal(count_arrows(zone, ends[j]), i == j);
        }
        assert_int_equal(count_arrows(zone, call(run, "vkWaitForFences", 2)), 0);
    }
}

static void sparse_signal(struct rig *r)
{
    VkSemaphore timeline = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    const VkTimelineSemaphoreSubmitInfo value = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                 .signalSemaphoreValueCount = 1,
                                                 .pSignalSemaphoreValues = (uint64_t[]){1}};
    const VkBindSparseInfo info = {VK_STRUCTURE_TYPE_BIND_SPARSE_INFO, &value,
                                   .signalSemaphoreCount = 1, .pSignalSemaphores = &timeline};
    PFN_vkQueueBindSparse bind =
        (PFN_vkQueueBindSparse)r->vk.GetDeviceProcAddr(r->device, "vkQueueBindSparse");
    RIG_OK(bind(r->queue->handle, 1, &info, VK_NULL_HANDLE));
    submit_on(r, 1, "waits", (struct rig_sync){.wait = timeline, .wait_value = 1});
    submit_on(r, 0, "signals", (struct rig_sync){.signal = timeline, .signal_value = 2});
    rig_wait_semaphore(r, timeline, 1);
    rig_wait_semaphore(r, timeline, 2);
}

static void check_sparse_arrows(const struct rig_run *run)
{
    assert_int_equal(count_arrows(work(run, "signals"), work(run, "waits")), 0);
    assert_int_equal(count_arrows(work(run, "signals"), call(run, "vkWaitSemaphores", 0)), 0);
    assert_int_equal(count_arrows(work(run, "signals"), call(run, "vkWaitSemaphores", 1)), 1);
}

struct gated_work {
    struct rig *r;
    VkSemaphore gate, done;
    VkFence fence;
    int way;
};

enum { BY_FENCE_STATUS, BY_FENCE_WAIT, BY_SEMAPHORE_WAIT, BY_COUNTER, WAYS_TO_POLL };

static bool work_is_done(void *argument)
{
    const struct gated_work *work = argument;
    const struct rig *r = work->r;
    uint64_t value = 1;
    const VkSemaphoreWaitInfo info = {
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0, 1, &work->done, &value};
    switch (work->way) {
    case BY_FENCE_STATUS:
        return r->vk.GetFenceStatus(r->device, work->fence) == VK_SUCCESS;
    case BY_FENCE_WAIT:
        return r->vk.WaitForFences(r->device, 1, &work->fence, VK_TRUE, 0) == VK_SUCCESS;
    case BY_SEMAPHORE_WAIT:
        return r->vk.WaitSemaphores(r->device, &info, 0) == VK_SUCCESS;
    default:
        RIG_OK(r->vk.GetSemaphoreCounterValue(r->device, work->done, &value));
        return value == 1;
    }
}

static void gate_open(void *argument)
{
    const struct gated_work *work = argument;
    rig_signal(work->r, work->gate, 1);
}

static void polls(struct rig *r)
{
    for (int way = 0; way < WAYS_TO_POLL; way++) {
        struct gated_work work = {r, rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE),
                                  rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE), rig_fence(r), way};
        rig_submit_synced(r, NULL,
                          (struct rig_sync){work.gate, 1, work.done, 1, work.fence, false});
        poll_until_done(POLLS_SLEEP, work_is_done, gate_open, &work);
        rig_wait(r);
        for (int i = 0; i < 10; i++)
            RIG_REQUIRE(work_is_done(&work));
    }
}

static void check_polls(const struct rig_run *run)
{
    assert_polled(&run->timeline, WAYS_TO_POLL);
    assert_int_equal(timeline_count(&run->timeline, .name = "vkWaitForFences"), 0);
    assert_int_equal(timeline_count(&run->timeline, .name = "vkWaitSemaphores"), 0);
}

static const struct rig_case cases[] = {
    {"slow calls are CPU zones", slow_calls, .doors = RIG_LAYER | RIG_WRAP | RIG_PROTOTYPES,
     .zones = "submit=1 command_buffer=1", .check = check_slow_calls},
    {"a heap's counter follows the program's memory", allocations,
     .zones = "submit=1 command_buffer=1 label=1", .check = check_heap_counter},
    /* Validation 1.3.239 sometimes times out over a fence behind a wait for a skipped value. */
    {"arrows follow semaphores between queues", semaphores, .needs_lavapipe = true,
     .no_validation = true, .setup = {.all_queues = true},
     .environment = {"GPUZONE_TEST_HOSTILE=queues=3"}, .zones = "submit=7 command_buffer=7 label=7",
     .check = check_semaphore_arrows},
    {"an arrow leads to a wait that was submitted first", wait_before_signal,
     .setup = {.forced_queues = 2}, .swiftshader = true, .no_validation = true,
     .zones = "submit=2 command_buffer=2 label=2", .check = check_arrow_to_earlier_submit},
    {"arrows lead from a submit to its work and on to its wait", waits,
     .zones = "submit=5 command_buffer=5 label=5", .check = check_wait_arrows},
    /* Validation would object that the family has no sparse binding. */
    {"a wait for a sparse bind has no arrow from later work", sparse_signal, .no_validation = true,
     .setup = {.all_queues = true}, .environment = {"GPUZONE_TEST_HOSTILE=queues=2"},
     .zones = "submit=2 command_buffer=2 label=2", .check = check_sparse_arrows},
    {"polling is one wait, and has no zones", polls, .no_validation = true, .check = check_polls},
};

RIG_MAIN(cases)
