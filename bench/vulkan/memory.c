/* The memory that the layer adds during a burst of work, and what is left of that a second later.
 * Each burst runs in a process of its own, untraced and then traced. */
#include "bench/drivers.h"
#include "bench/measure.h"
#include "bench/read_back.h"
#include "bench/vulkan/gpu.h"
#include "bench/worker.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum burst { LIVE_BUFFERS, WAITING_SUBMITS, WAITING_REPEATS, LABELS, BURSTS };

enum { BUFFER_COUNT = 20000, SUBMIT_COUNT = BUFFER_COUNT, LABEL_COUNT = 100000, QUICK_COUNT = 100 };

struct footprint {
    double peak_mib;
    double later_mib;
};

static struct gpu gpu;

static double resident_mib(void)
{
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file || !fgets(text, sizeof text, file))
        bench_fail("cannot read /proc/self/statm: %m");
    fclose(file);
    char *resident;
    strtoul(text, &resident, 10);
    return strtod(resident, NULL) * getpagesize() / (1 << 20);
}

static void record(VkCommandBuffer buffer, VkCommandBufferUsageFlags usage, uint32_t labels)
{
    const VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                        .pLabelName = "label"};
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = usage};
    MUST(gpu.BeginCommandBuffer(buffer, &info));
    for (uint32_t i = 0; i < labels; i++) {
        gpu.CmdBeginDebugUtilsLabelEXT(buffer, &label);
        gpu.CmdEndDebugUtilsLabelEXT(buffer);
    }
    MUST(gpu.EndCommandBuffer(buffer));
}

/* With a `stride` of 0, each submit has the same buffer. */
static void submit_behind_semaphore(const VkCommandBuffer *buffers, uint32_t stride, uint32_t count)
{
    const uint64_t value = 1;
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphoreSignalInfo gate = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .value = value};
    MUST(gpu.CreateSemaphore(
        gpu.device, &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type, 0},
        NULL, &gate.semaphore));
    const VkTimelineSemaphoreSubmitInfo values = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                  .waitSemaphoreValueCount = 1,
                                                  .pWaitSemaphoreValues = &value};
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    for (size_t i = 0; i < count; i++) {
        const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                   .pNext = &values,
                                   .waitSemaphoreCount = 1,
                                   .pWaitSemaphores = &gate.semaphore,
                                   .pWaitDstStageMask = &stage,
                                   .commandBufferCount = 1,
                                   .pCommandBuffers = &buffers[i * stride]};
        MUST(gpu.QueueSubmit(gpu.queue, 1, &info, i + 1 == count ? gpu.fence : VK_NULL_HANDLE));
    }
    MUST(gpu.SignalSemaphore(gpu.device, &gate));
    gpu_wait(&gpu);
    gpu.DestroySemaphore(gpu.device, gate.semaphore, NULL);
}

static void burst_run(enum burst burst, uint32_t count)
{
    static VkCommandBuffer buffers[BUFFER_COUNT];
    const struct commands commands = commands_create(&gpu);
    const VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = commands.pool,
        .commandBufferCount = burst == LIVE_BUFFERS || burst == WAITING_SUBMITS ? count : 1};
    MUST(gpu.AllocateCommandBuffers(gpu.device, &info, buffers));
    for (uint32_t i = 0; i < info.commandBufferCount; i++)
        record(buffers[i],
               burst == WAITING_REPEATS ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0,
               burst == LABELS ? count : 1);
    if (burst == WAITING_SUBMITS || burst == WAITING_REPEATS) {
        submit_behind_semaphore(buffers, burst == WAITING_SUBMITS, count);
    } else {
        gpu_submit(&gpu, buffers, info.commandBufferCount);
        gpu_wait(&gpu);
    }
    commands_destroy(&gpu, commands);
}

static struct footprint measure(enum burst burst, uint32_t count, const char *trace, bool quick)
{
    struct footprint footprint;
    const struct worker worker = worker_fork("the burst");
    if (worker.pid == 0) {
        if (trace)
            bench_turn_vulkan_layer_on(trace);
        gpu_open(&gpu, vkGetInstanceProcAddr, NULL, false);
        burst_run(burst, count);
        sleep(!quick);
        footprint = (struct footprint){peak_memory_mib(), resident_mib()};
        gpu_close(&gpu);
        exit(write(STDIN_FILENO, &footprint, sizeof footprint) < 0);
    }
    if (!worker_answers(worker, &footprint, sizeof footprint))
        bench_fail("the burst ended early");
    worker_finish(worker);
    return footprint;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        uint32_t count;
        uint64_t zones_each, zones_once;
    } bursts[BURSTS] = {
        [LIVE_BUFFERS] = {"live command buffers of one label", BUFFER_COUNT, 2, 1},
        [WAITING_SUBMITS] = {"submits behind a semaphore", SUBMIT_COUNT, 3, 0},
        [WAITING_REPEATS] = {"submits of one buffer behind a semaphore", SUBMIT_COUNT, 3, 0},
        [LABELS] = {"labels in one command buffer", LABEL_COUNT, 1, 2},
    };
    const bool quick = quick_run(argc, argv);
    bench_choose_vulkan_driver();
    /* All run before any trace is read, so that none inherits a heap that has room to spare. */
    char traces[BURSTS][64];
    struct footprint footprints[BURSTS][2];
    for (enum burst burst = 0; burst < BURSTS; burst++) {
        const uint32_t count = quick ? QUICK_COUNT : bursts[burst].count;
        snprintf(traces[burst], sizeof traces[burst], "%d-%s", burst, bench_trace_path());
        footprints[burst][0] = measure(burst, count, NULL, quick);
        footprints[burst][1] = measure(burst, count, traces[burst], quick);
    }
    for (enum burst burst = 0; burst < BURSTS; burst++) {
        const uint32_t count = quick ? QUICK_COUNT : bursts[burst].count;
        const struct footprint untraced = footprints[burst][0], traced = footprints[burst][1];
        /* There are more submits than may be in flight. */
        const struct trace_counts counts = read_back_losing(traces[burst], "results_full");
        expect_count("GPU zones", counts.gpu_zones + counts.lost,
                     count * bursts[burst].zones_each + bursts[burst].zones_once);

        char title[96];
        snprintf(title, sizeof title, "%u %s", count, bursts[burst].name);
        print_heading(title);
        print_row("untraced, MiB at the peak", &untraced.peak_mib, 1);
        print_target("traced, MiB more at the peak", &(double){traced.peak_mib - untraced.peak_mib},
                     1, 150);
        print_target("and a second after it is freed",
                     &(double){traced.later_mib - untraced.later_mib}, 1, 50);
        if (counts.lost)
            print_whole_row("zones past the limit in flight", &(double){(double)counts.lost}, 1);
    }
    return 0;
}
