/* The program whose absence from a trace `record` has to explain. Its arguments are steps, taken in
 * order. It then stays until `record` has had a whole look at it. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void need(int is_true, const char *what)
{
    if (is_true)
        return;
    perror(what);
    _exit(EXIT_FAILURE);
}

#ifndef IS_STATIC
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <dlfcn.h>
#include <vulkan/vulkan.h>

static void *symbol(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_NOW);
    void *found = handle ? dlsym(handle, name) : NULL;
    need(found != NULL, library);
    return found;
}

#define CALL(library, name, ...) ((__typeof__(&(name)))symbol(library, #name))(__VA_ARGS__)
#define CL(name, ...) CALL("libOpenCL.so.1", name, __VA_ARGS__)

static void use_vulkan(void)
{
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    VkInstance instance;
    need(CALL("libvulkan.so.1", vkCreateInstance, &info, NULL, &instance) == VK_SUCCESS, "Vulkan");
}

static void use_egl(void)
{
    EGLDisplay display =
        CALL("libEGL.so.1", eglGetPlatformDisplay, EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    need(display != EGL_NO_DISPLAY, "EGL");
}

static cl_device_id use_opencl(void)
{
    cl_platform_id platform;
    cl_device_id device;
    need(CL(clGetPlatformIDs, 1, &platform, NULL) == CL_SUCCESS, "OpenCL");
    need(CL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS,
         "device");
    return device;
}

static void fill_with_opencl(void)
{
    cl_device_id device = use_opencl();
    cl_context context = CL(clCreateContext, NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = CL(clCreateCommandQueueWithProperties, context, device, NULL, NULL);
    cl_mem buffer = CL(clCreateBuffer, context, CL_MEM_READ_WRITE, 64, NULL, NULL);
    CL(clEnqueueFillBuffer, queue, buffer, "x", 1, 0, 64, 0, NULL, NULL);
    CL(clFinish, queue);
}

static void take_dynamic_step(const char *step)
{
    if (strcmp(step, "vulkan") == 0)
        use_vulkan();
    else if (strcmp(step, "egl") == 0)
        use_egl();
    else if (strcmp(step, "opencl") == 0)
        use_opencl();
    else if (strcmp(step, "fill") == 0)
        fill_with_opencl();
    else
        need(dlopen(step, RTLD_NOW) != NULL, step);
}
#else
#define take_dynamic_step(step) need(0, step)
#endif

/* Each look opens the status once. The first may have begun before our exec, and the second is over
 * when the third begins. */
static void await_look(void)
{
    const int openings = inotify_init();
    need(open("/proc/self/status", O_RDONLY) >= 0, "status"); /* keeps its inode */
    need(inotify_add_watch(openings, "/proc/self/status", IN_OPEN) >= 0, "inotify");
    close(open("/usr/share/vulkan/icd.d", O_RDONLY)); /* which makes them come sooner */
    struct inotify_event event;
    for (int looks = 0; looks < 3; looks++)
        need(read(openings, &event, sizeof event) > 0, "read");
}

static void fork_idle_child(void)
{
    if (fork() == 0) {
        await_look();
        _exit(0);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strncmp(argv[i], "map=", 4) == 0) /* a file that stands in for a library */
            need(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(argv[i] + 4, O_RDONLY),
                      0) != MAP_FAILED,
                 argv[i]);
        else if (strcmp(argv[i], "nobody") == 0)
            need(setuid(65534) == 0, "setuid");
        else if (strcmp(argv[i], "clearenv") == 0)
            clearenv();
        else if (strcmp(argv[i], "fork") == 0)
            fork_idle_child();
        else
            take_dynamic_step(argv[i]);
    }
    await_look();
    return 0;
}
