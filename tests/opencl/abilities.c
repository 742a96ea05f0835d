/* Prints a word for each thing that the tests' device, and its loader, can do, after the numbers of
 * its platform and of itself. OPENCL_LAYERS must name one layer. */
#include "tests/opencl/device.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATIENCE_MS 2000

static cl_device_id device;

/* Narrower answers fill the low bytes. */
static void tell_bit(const char *word, cl_device_info name, cl_bitfield bit)
{
    cl_bitfield bits = 0;
    if (!clGetDeviceInfo(device, name, sizeof bits, &bits, NULL) && bits & bit)
        puts(word);
}

/* A queue may be out of order by name, and still run its commands in turn. */
static void tell_overtaking(cl_context context, cl_mem buffer)
{
    cl_command_queue queue =
        clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    if (!queue)
        return;
    puts("out_of_order");
    cl_event gate = clCreateUserEvent(context, NULL), second = NULL;
    clEnqueueFillBuffer(queue, buffer, "", 1, 0, 1, 1, &gate, NULL);
    clEnqueueFillBuffer(queue, buffer, "", 1, 0, 1, 0, NULL, &second);
    clFlush(queue);
    cl_int status = CL_QUEUED;
    for (int ms = 0; status != CL_COMPLETE && ms < PATIENCE_MS; ms++, usleep(1000))
        clGetEventInfo(second, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (status == CL_COMPLETE)
        puts("overtaking");
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFinish(queue);
}

/* rusticl 26.1 answers for a queue without profiling, against the specification. */
static void tell_refusing_times(cl_context context, cl_mem buffer)
{
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_event event = NULL;
    cl_ulong end;
    clEnqueueFillBuffer(queue, buffer, "", 1, 0, 1, 0, NULL, &event);
    clFinish(queue);
    if (clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL))
        puts("no_times_without_profiling");
}

int main(void)
{
    const struct chosen_device chosen = device_choose();
    if (!(device = chosen.device))
        return 0;
    printf("%u %u\ndevice\n", chosen.platform_index, chosen.device_index);
    char name[256] = "";
    clGetPlatformInfo(chosen.platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (strcmp(name, "Portable Computing Language") == 0)
        puts("pocl");
    if (dlopen(getenv("OPENCL_LAYERS"), RTLD_LAZY | RTLD_NOLOAD))
        puts("layers");
    tell_bit("native_kernels", CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_NATIVE_KERNEL);
    tell_bit("images", CL_DEVICE_IMAGE_SUPPORT, CL_TRUE);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, 0, 1, NULL, NULL);
    tell_overtaking(context, buffer);
    tell_refusing_times(context, buffer);
    return 0;
}
