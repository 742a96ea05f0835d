/* Small programs for test_real_runs.c. The argument names one. */
#include "samples/opengl/headless.h"

#include <CL/cl.h>
#include <gpuzone/events.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FRAMES = 20 };

static void work_for_ms(long ms)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < ms);
}

static void flush_then_idle(bool sleeps)
{
    const struct headless headless = headless_open(PROFILE_CORE, 16, EGL_NO_CONTEXT);
    for (int frame = 0; frame < FRAMES; frame++) {
        glClear(GL_COLOR_BUFFER_BIT);
        glFlush();
        if (sleeps)
            usleep(40000);
        else
            work_for_ms(20);
        glClear(GL_COLOR_BUFFER_BIT);
        eglSwapBuffers(headless.display, headless.surface);
    }
    headless_close(&headless);
}

static void draw_heavily(void)
{
    const struct headless headless = headless_open(PROFILE_CORE, 512, EGL_NO_CONTEXT);
    glUseProgram(program_create(PROFILE_CORE,
                                "color = vec4(at, 0, 1); for (int i = 0; i < 40; i++) "
                                "color = sin(color * 3.0 + time);"));
    for (int frame = 0; frame < FRAMES; frame++) {
        glDrawArrays(GL_TRIANGLES, 0, 3);
        glFinish();
        eglSwapBuffers(headless.display, headless.surface);
    }
    headless_close(&headless);
}

/* SIGALRM kills it, once it has waited for longer than it took to start. */
static void run_endless_kernel(void)
{
    const char *source = "kernel void endless(volatile global int *stop) { while (!*stop); }";
    const time_t start = time(NULL);
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    REQUIRE(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    REQUIRE(clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS);
    cl_kernel kernel = clCreateKernel(program, "endless", NULL);
    cl_mem stop = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(int), &(int){0}, NULL);
    REQUIRE(clSetKernelArg(kernel, 0, sizeof(cl_mem), &stop) == CL_SUCCESS);
    REQUIRE(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL) ==
            CL_SUCCESS);
    alarm((unsigned)(time(NULL) - start) + 1);
    clFinish(queue);
}

static void run_many_fibers(bool has_frames)
{
    for (uint64_t fiber = 1; fiber <= 50000; fiber++) {
        gpuzone_fiber_enter(fiber, "fiber", NULL);
        {
            GPUZONE_SCOPE("job");
        }
        gpuzone_fiber_leave();
        if (has_frames && fiber % 100 == 0)
            gpuzone_frame_mark();
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    if (strcmp(argv[1], "sleep") == 0 || strcmp(argv[1], "work") == 0)
        flush_then_idle(strcmp(argv[1], "sleep") == 0);
    else if (strcmp(argv[1], "draw") == 0)
        draw_heavily();
    else if (strcmp(argv[1], "endless") == 0)
        run_endless_kernel();
    else
        run_many_fibers(strcmp(argv[1], "fibers in frames") == 0);
    return 0;
}
