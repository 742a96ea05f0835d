/* What an explicit Vulkan zone costs, 500 to a submit, against two bare timestamps and against
 * Tracy. A frame's time runs from the pool's reset to the submit's return, and holds Tracy's
 * collection. Each contender has a device of its own, and they take turns. */
#include "bench/drivers.h"
#include "bench/measure.h"
#include "bench/read_back.h"
#include "bench/tracy/peer.h"
#include "bench/vulkan/gpu.h"

#include <gpuzone/vulkan.h>

#include <stdio.h>

enum { ZONES = 500, ROUNDS = 81 };

typedef void record_fn(const struct gpu *gpu, VkCommandBuffer buffer, uint32_t zones);

struct contender {
    record_fn *record;
    struct gpu gpu;
    struct commands commands;
    double thread_ns[ROUNDS];
    double process_ns[ROUNDS]; /* with the driver's threads, and the wait */
};

static VkQueryPool bare_queries;

static void record_bare_stamps(const struct gpu *gpu, VkCommandBuffer buffer, uint32_t zones)
{
    gpu->CmdResetQueryPool(buffer, bare_queries, 0, 2 * zones);
    for (uint32_t i = 0; i < 2 * zones; i++)
        gpu->CmdWriteTimestamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, bare_queries, i);
}

static void record_zones(const struct gpu *gpu, VkCommandBuffer buffer, uint32_t zones)
{
    (void)gpu;
    for (uint32_t i = 0; i < zones; i++) {
        gpu_zone_begin(buffer, "shadows");
        gpu_zone_end(buffer);
    }
}

static void contender_open(struct contender *contender, PFN_vkGetInstanceProcAddr get_function,
                           record_fn *record)
{
    contender->record = record;
    heap_keep();
    gpu_open(&contender->gpu, get_function, NULL, false);
    contender->commands = commands_create(&contender->gpu);
}

static void take_turn(struct contender *contender, size_t round, size_t frames)
{
    const struct gpu *gpu = &contender->gpu;
    double thread_ns = 0;
    const struct times turn = times_now();
    for (size_t frame = 0; frame < frames; frame++) {
        const double start_ns = thread_time_ns();
        commands_begin(gpu, contender->commands);
        contender->record(gpu, contender->commands.buffer, ZONES);
        MUST(gpu->EndCommandBuffer(contender->commands.buffer));
        gpu_submit(gpu, &contender->commands.buffer, 1);
        thread_ns += thread_time_ns() - start_ns;
        gpu_wait(gpu);
    }
    contender->thread_ns[round] = thread_ns / (double)(frames * ZONES);
    contender->process_ns[round] = times_settled_since(turn).process_ns / (double)(frames * ZONES);
}

int main(int argc, char **argv)
{
    const bool quick = quick_run(argc, argv);
    const size_t rounds = quick ? 2 : ROUNDS;
    const size_t frames = quick ? 3 : 50;
    void *module = tracy_load("tracy_vulkan");
    bench_choose_vulkan_driver();
    bench_recording_start();

    static struct contender all[3];
    struct contender *const bare = &all[0];
    struct contender *const ours = &all[1];
    struct contender *const tracy = &all[2];
    const struct contender *const end = module ? tracy + 1 : tracy;
    contender_open(bare, vkGetInstanceProcAddr, record_bare_stamps);
    bare_queries = timestamps_create(&bare->gpu, 2 * ZONES);
    contender_open(ours, gpuzone_vulkan_wrap(vkGetInstanceProcAddr), record_zones);
    if (module) {
        contender_open(tracy, vkGetInstanceProcAddr,
                       (record_fn *)tracy_function(module, "tracy_record"));
        ((void (*)(const struct gpu *, VkCommandBuffer))tracy_function(module, "tracy_open"))(
            &tracy->gpu, tracy->commands.buffer);
    }
    for (size_t round = 0; round < rounds; round++) {
        for (struct contender *each = all; each < end; each++)
            take_turn(each, round, frames);
    }
    if (module)
        tracy_function(module, "tracy_close")();
    bare->gpu.DestroyQueryPool(bare->gpu.device, bare_queries, NULL);
    for (struct contender *each = all; each < end; each++) {
        commands_destroy(&each->gpu, each->commands);
        gpu_close(&each->gpu);
    }
    /* The submit and its command buffer are zones too. */
    expect_count("GPU zones", bench_recording_stop().gpu_zones,
                 (uint64_t)rounds * frames * (ZONES + 2));

    print_heading("A Vulkan zone, in pairs of bare timestamps");
    printf("  on %s\n", bare->gpu.name);
    print_row("two timestamps, calling thread, ns", bare->thread_ns, rounds);
    print_ratio("calling thread", ours->thread_ns, bare->thread_ns, rounds, 0);
    print_ratio("whole process, with the driver", ours->process_ns, bare->process_ns, rounds, 0);
    if (!module)
        return 0;
    tracy_check_drained();
    print_ratio("Tracy, calling thread", tracy->thread_ns, bare->thread_ns, rounds, 0);
    print_ratio("Tracy, whole process", tracy->process_ns, bare->process_ns, rounds, 0);
    print_ratio("gpuzone over Tracy, calling thread", ours->thread_ns, tracy->thread_ns, rounds, 0);
    for (size_t round = 0; round < rounds; round++) {
        ours->thread_ns[round] -= bare->thread_ns[round];
        tracy->thread_ns[round] -= bare->thread_ns[round];
    }
    print_ratio("the same, without the two timestamps", ours->thread_ns, tracy->thread_ns, rounds,
                0.333);
    return 0;
}
