/* live_subject API PERIOD_MS FRAMES: each frame has a CPU zone and some GPU work, and the program
 * sleeps for the rest of the period. It calls an API no more than a plain program would. */
#include <gpuzone/gpuzone.h>

#include "bench/opencl/work.h"
#include "bench/vulkan/gpu.h"
#include "samples/opengl/headless.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vulkan.h>

static void vulkan_work(bool is_first)
{
    static struct gpu gpu;
    static struct commands commands;
    if (is_first) {
        gpu_open(&gpu, vkGetInstanceProcAddr, NULL, false);
        commands = commands_create(&gpu);
    } else {
        gpu_wait(&gpu);
    }
    commands_begin(&gpu, commands);
    MUST(gpu.EndCommandBuffer(commands.buffer));
    gpu_submit(&gpu, &commands.buffer, 1);
}

static void opencl_work(bool is_first)
{
    static struct work work;
    if (is_first)
        work = work_open();
    kernel_enqueue(&work, NULL);
    clFlush(work.queue);
}

static void opengl_work(bool is_first, void (*end)(void))
{
    if (is_first)
        headless_open(PROFILE_CORE, 64, EGL_NO_CONTEXT);
    glClear(GL_COLOR_BUFFER_BIT);
    end();
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const long period_ms = strtol(argv[2], NULL, 10), frames = strtol(argv[3], NULL, 10);
    for (long frame = 0; frame < frames; frame++) {
        GPUZONE_BEGIN("tick");
        if (strcmp(argv[1], "Vulkan") == 0)
            vulkan_work(frame == 0);
        else if (strcmp(argv[1], "OpenCL") == 0)
            opencl_work(frame == 0);
        else
            opengl_work(frame == 0, strstr(argv[1], "glFlush") ? glFlush : glFinish);
        GPUZONE_END();
        gpuzone_frame_mark();
        nanosleep(&(struct timespec){period_ms / 1000, period_ms % 1000 * 1000000}, NULL);
    }
    return 0;
}
