/* A program that has never heard of gpuzone, for the API that -DUSE_API names. Its threads share as
 * little as that API lets them, and it has no fault of its own. */
#include <pthread.h>
#include <stddef.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 30 };

#if defined(USE_opengl)
#include "samples/opengl/headless.h"

/* Mesa sets itself up at the first context, with atomics that a sanitizer cannot see. */
static struct headless contexts[THREADS];

static void set_up(void)
{
    for (size_t i = 0; i < THREADS; i++) {
        contexts[i] = headless_open(PROFILE_CORE, 16, EGL_NO_CONTEXT);
        glClear(GL_COLOR_BUFFER_BIT);
        glFinish();
        headless_release(&contexts[i]);
    }
}

static void work(size_t thread)
{
    headless_bind(&contexts[thread]);
    for (int i = 0; i < ROUNDS; i++) {
        glClear(GL_COLOR_BUFFER_BIT);
        glFinish();
    }
    headless_release(&contexts[thread]);
}

static void tear_down(void)
{
    for (size_t i = 0; i < THREADS; i++)
        headless_close(&contexts[i]);
}

#elif defined(USE_opencl)
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static cl_device_id device;
static cl_context context;

static void set_up(void)
{
    cl_platform_id platform;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
}

static void work(size_t thread)
{
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, NULL, NULL);
    for (int i = 0; i < ROUNDS; i++) {
        clEnqueueFillBuffer(queue, buffer, &thread, sizeof thread, 0, 4096, 0, NULL, NULL);
        clFinish(queue);
    }
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
}

static void tear_down(void)
{
    clReleaseContext(context);
}

#else
#include "samples/vulkan/device.h"

static struct device device;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

static void set_up(void)
{
    device_create(&device);
}

static void work(size_t thread)
{
    struct buffer buffer = buffer_create(&device, 4096, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    for (int i = 0; i < ROUNDS; i++) {
        VkCommandPool pool = command_pool_create(&device);
        VkCommandBuffer cmd = command_buffer_create(&device, pool);
        command_buffer_begin(cmd);
        label_begin(&device, cmd, "fill");
        vkCmdFillBuffer(cmd, buffer.handle, 0, VK_WHOLE_SIZE, (uint32_t)thread);
        label_end(&device, cmd);
        pthread_mutex_lock(&queue_lock);
        command_buffer_submit(&device, cmd, VK_NULL_HANDLE);
        CHECK(vkQueueWaitIdle(device.queue));
        pthread_mutex_unlock(&queue_lock);
        vkDestroyCommandPool(device.handle, pool, NULL);
    }
    buffer_destroy(&device, &buffer);
}

static void tear_down(void)
{
    device_destroy(&device);
}

#endif

static void *run(void *thread)
{
    work((size_t)thread);
    return NULL;
}

int main(void)
{
    set_up();
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run, (void *)i);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    usleep(150000); /* the writer gets a turn */
    tear_down();
    return 0;
}
