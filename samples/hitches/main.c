/* hitches CAUSE [--fixed]: renders 30 frames, and makes frame 20 slow in the way that is asked.
 * Run it under `gpuzone record`, and see whether `gpuzone explain` finds the cause. */
#include "samples/hitches/window.h"
#include "samples/vulkan/renderer.h"

#include <gpuzone/gpuzone.h>
#include <gpuzone/locks.h>

#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "material.comp.h"

enum { FRAME_COUNT = 30, SLOW_FRAME = 20, HITCH_MS = 400, HITCH_FRAMES = 12, SIMULATION_MS = 4 };

enum cause { NONE, GPU, CPU, PRESENT, STALL, LOCK, COMPILE, HANG, CAUSE_COUNT };
static const char *const cause_names[] = {"none",  "gpu",  "cpu",     "present",
                                          "stall", "lock", "compile", "hang"};

static struct device device;
static struct renderer renderer;
static gpuzone_mutex textures;
static pthread_barrier_t loader_has_lock;
static bool is_fixed;
static double hitch_ms = HITCH_MS;

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static void work_for(double ms)
{
    for (double end = now_ms() + ms; now_ms() < end;)
        continue;
}

static void record_clouds(VkCommandBuffer cmd, const char *name, uint32_t layers)
{
    label_begin(&device, cmd, name);
    vkCmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, renderer.nebula);
    for (uint32_t layer = 0; layer < layers; layer++) {
        vkCmdPushConstants(cmd, renderer.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof layer,
                           &layer);
        vkCmdDispatch(cmd, IMAGE_WIDTH / 8, IMAGE_HEIGHT / 8, 1);
        record_barrier(cmd);
    }
    label_end(&device, cmd);
}

static void wait_for(const struct frame *frame)
{
    CHECK(vkWaitForFences(device.handle, 1, &frame->done, VK_TRUE, UINT64_MAX));
}

/* Returns how long it took. */
static double run_and_wait(struct frame *frame, const char *name, uint32_t layers)
{
    double start = now_ms();
    VkCommandBuffer cmd = frame_begin(&renderer, frame);
    record_clouds(cmd, name, layers);
    command_buffer_submit(&device, cmd, frame->done);
    wait_for(frame);
    return now_ms() - start;
}

/* So that the hitch has about the same length on any device. */
static uint32_t layers_for_a_hitch(void)
{
    double least_ms = HITCH_MS;
    for (int i = 0; i < 5; i++) {
        least_ms = fmin(least_ms, run_and_wait(&renderer.frames[0], "warm up", 2) / 2);
    }
    return (uint32_t)fmax(HITCH_MS / least_ms, 4 * HITCH_FRAMES);
}

static void find_paths(void)
{
    GPUZONE_SCOPE("find paths");
    work_for(hitch_ms);
}

/* The CPU and the GPU take turns. */
static void pick_objects(struct frame *frame, uint32_t layers)
{
    GPUZONE_SCOPE("pick objects");
    for (double end = now_ms() + hitch_ms; now_ms() < end;)
        work_for(run_and_wait(frame, "object ids", layers / 12));
}

static void load_materials(void)
{
    GPUZONE_SCOPE("load materials");
    VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = sizeof material_comp,
                                     .pCode = material_comp};
    uint32_t variant = 0;
    VkSpecializationInfo constants = {1, &(VkSpecializationMapEntry){0, 0, sizeof variant},
                                      sizeof variant, &variant};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main",
                  .pSpecializationInfo = &constants},
        .layout = renderer.layout,
    };
    CHECK(vkCreateShaderModule(device.handle, &code, NULL, &info.stage.module));
    VkPipelineCacheCreateInfo empty = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    VkPipelineCache cache;
    CHECK(vkCreatePipelineCache(device.handle, &empty, NULL, &cache));
    for (double end = now_ms() + hitch_ms; now_ms() < end; variant++) {
        VkPipeline pipeline;
        CHECK(vkCreateComputePipelines(device.handle, cache, 1, &info, NULL, &pipeline));
        vkDestroyPipeline(device.handle, pipeline, NULL);
    }
    vkDestroyPipelineCache(device.handle, cache, NULL);
    vkDestroyShaderModule(device.handle, info.stage.module, NULL);
}

static void read_texture_file(void)
{
    GPUZONE_SCOPE("read file");
    pthread_barrier_wait(&loader_has_lock);
    usleep((useconds_t)(1000 * hitch_ms));
}

static void *load_texture(void *unused)
{
    gpuzone_thread_name("loader");
    GPUZONE_SCOPE("load texture");
    if (is_fixed)
        read_texture_file();
    gpuzone_mutex_lock(&textures);
    if (!is_fixed)
        read_texture_file(); /* the fault: the lock is held while the disk works */
    gpuzone_mutex_unlock(&textures);
    return unused;
}

static void simulate(void)
{
    GPUZONE_SCOPE("simulate");
    work_for(SIMULATION_MS);
}

static void bind_textures(void)
{
    GPUZONE_SCOPE("bind textures");
    gpuzone_mutex_lock(&textures);
    gpuzone_mutex_unlock(&textures);
}

/* Work that waits for an event which nobody sets, and a watchdog that gives up on it. */
static void hang(struct frame *frame)
{
    GPUZONE_SCOPE("stream geometry");
    VkEvent event;
    VkEventCreateInfo info = {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    CHECK(vkCreateEvent(device.handle, &info, NULL, &event));
    CHECK(vkDeviceWaitIdle(device.handle));
    VkCommandBuffer cmd = frame_begin(&renderer, frame);
    label_begin(&device, cmd, "wait for geometry");
    vkCmdWaitEvents(cmd, 1, &event, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                    0, NULL, 0, NULL, 0, NULL);
    label_end(&device, cmd);
    command_buffer_submit(&device, cmd, frame->done);
    vkWaitForFences(device.handle, 1, &frame->done, VK_TRUE, 1000000000);
    _exit(3);
}

/* The GPU runs one frame while the CPU prepares the next. */
static void render(uint32_t number, uint32_t fog_layers)
{
    GPUZONE_SCOPE("render");
    struct frame *frame = &renderer.frames[number % FRAMES_IN_FLIGHT];
    bind_textures();
    VkCommandBuffer cmd = frame_begin(&renderer, frame);
    record_clouds(cmd, "sky", 1);
    record_clouds(cmd, "fog", fog_layers);
    command_buffer_submit(&device, cmd, frame->done);
    wait_for(&renderer.frames[(number - 1) % FRAMES_IN_FLIGHT]);
}

static void run_frames(enum cause cause, struct window *window, uint32_t hitch_layers)
{
    pthread_t loader = pthread_self();
    gpuzone_frame_mark(); /* frame 1 is the set-up */
    double start_ms = now_ms();
    for (uint32_t number = 2; number <= FRAME_COUNT; number++) {
        enum cause now = number == SLOW_FRAME ? cause : NONE;
        struct frame *frame = &renderer.frames[number % FRAMES_IN_FLIGHT];
        /* On a slow or busy machine, the hitch grows with the frames. */
        if (number == SLOW_FRAME - 1)
            hitch_ms = fmax(HITCH_MS, HITCH_FRAMES * (now_ms() - start_ms) / (number - 2));
        simulate();
        if (now == CPU)
            find_paths();
        if (now == STALL)
            pick_objects(frame, hitch_layers);
        if (now == COMPILE)
            load_materials();
        if (now == HANG)
            hang(frame);
        if (now == LOCK && pthread_create(&loader, NULL, load_texture, NULL) == 0)
            pthread_barrier_wait(&loader_has_lock);
        /* The CPU feels slow GPU work a frame after it submitted it. */
        render(number, cause == GPU && number == SLOW_FRAME - 1 ? hitch_layers : 1);
        if (now == PRESENT)
            window_block_display(window, (unsigned)hitch_ms);
        if (window)
            window_present(window);
        gpuzone_frame_mark();
    }
    CHECK(vkDeviceWaitIdle(device.handle));
    if (!pthread_equal(loader, pthread_self()))
        pthread_join(loader, NULL);
}

int main(int argc, char **argv)
{
    enum cause cause = NONE;
    while (argc > 1 && cause < CAUSE_COUNT && strcmp(argv[1], cause_names[cause]) != 0)
        cause++;
    is_fixed = argc == 3 && cause == LOCK && strcmp(argv[2], "--fixed") == 0;
    if (argc != 2 + is_fixed || cause == CAUSE_COUNT) {
        fprintf(stderr, "usage: %s none|gpu|cpu|present|stall|lock [--fixed]|compile|hang\n",
                argv[0]);
        return 2;
    }

    gpuzone_thread_name("main");
    gpuzone_mutex_init(&textures, NULL, "textures");
    pthread_barrier_init(&loader_has_lock, NULL, 2);
    struct window *window = cause == PRESENT ? window_open() : NULL;
    device_create(&device);
    renderer_create(&renderer, &device);

    run_frames(cause, window, layers_for_a_hitch());

    renderer_destroy(&renderer);
    device_destroy(&device);
    if (window)
        window_close(window);
    return 0;
}
