/* The OpenCL job: counts the devices, or describes one and writes a buffer to it a few times. It
 * may also measure what profiling costs. */
#include "cli/doctor/job_process.h"

#include "os/clocks.h"

#include <stdio.h>

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>

enum { BUFFER_SIZE = 4096, TIME_BITS = 64, COPY_SIZE = 64, COPIES = 100, ROUNDS = 9 };

static cl_command_queue queue_open(cl_context context, cl_device_id device,
                                   cl_command_queue_properties flags)
{
    cl_int error = CL_SUCCESS;
    cl_command_queue queue = CALL(clCreateCommandQueue, context, device, flags, &error);
    job_check(error);
    return queue;
}

static void write_buffer(cl_command_queue queue, cl_mem buffer)
{
    static const char bytes[BUFFER_SIZE];
    for (int i = 0; i < JOB_SUBMITS; i++) {
        job_check(CALL(clEnqueueWriteBuffer, queue, buffer, CL_FALSE, 0, sizeof bytes, bytes, 0,
                       NULL, NULL));
        job_check(CALL(clFinish, queue));
    }
}

/* Keeps the least time of a copy: the one that other work on the machine has spoiled least. */
static void time_copies(cl_command_queue queue, cl_mem buffer, bool with_events, int64_t *least_ns)
{
    __typeof__(&clEnqueueCopyBuffer) copy = job_function("clEnqueueCopyBuffer");
    cl_event events[COPIES];
    const int64_t start_ns = os_monotonic_ns();
    for (int i = 0; i < COPIES; i++)
        job_check(copy(queue, buffer, buffer, 0, COPY_SIZE, COPY_SIZE, 0, NULL,
                       with_events ? &events[i] : NULL));
    job_check(CALL(clFinish, queue));
    const int64_t each_ns = (os_monotonic_ns() - start_ns) / COPIES + 1;
    if (!*least_ns || each_ns < *least_ns)
        *least_ns = each_ns;
    for (int i = 0; with_events && i < COPIES; i++)
        job_check(CALL(clReleaseEvent, events[i]));
}

static void work(struct job_answer *answer, cl_device_id device, bool times_profiling)
{
    cl_int error = CL_SUCCESS;
    cl_context context = CALL(clCreateContext, NULL, 1, &device, NULL, NULL, &error);
    job_check(error);
    cl_command_queue queue = queue_open(context, device, 0);
    cl_mem buffer = CALL(clCreateBuffer, context, CL_MEM_READ_WRITE, BUFFER_SIZE, NULL, &error);
    job_check(error);
    write_buffer(queue, buffer);
    if (times_profiling) {
        cl_command_queue profiled = queue_open(context, device, CL_QUEUE_PROFILING_ENABLE);
        for (int round = 0; round < ROUNDS; round++) {
            time_copies(queue, buffer, false, &answer->plain_command_ns);
            time_copies(profiled, buffer, true, &answer->profiled_command_ns);
        }
        job_check(CALL(clReleaseCommandQueue, profiled));
    }
    job_check(CALL(clReleaseMemObject, buffer));
    job_check(CALL(clReleaseCommandQueue, queue));
    job_check(CALL(clReleaseContext, context));
}

static void describe(struct job_answer *answer, cl_platform_id platform, cl_device_id device)
{
    CALL(clGetDeviceInfo, device, CL_DEVICE_NAME, sizeof answer->device, answer->device, NULL);
    answer->timestamp_bits = TIME_BITS;
    answer->period_ns = 1;
    /* Before OpenCL 2.1 the question fails. */
    cl_ulong resolution_ns = 0;
    CALL(clGetPlatformInfo, platform, CL_PLATFORM_HOST_TIMER_RESOLUTION, sizeof resolution_ns,
         &resolution_ns, NULL);
    SET_TEXT(answer->calibration,
             resolution_ns ? "clGetDeviceAndHostTimer" : "CL_PROFILING_COMMAND_QUEUED");
    CALL(clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof answer->platform, answer->platform,
         NULL);
}

/* Devices are numbered through all platforms. */
static void visit_platform(struct job_answer *answer, cl_platform_id platform,
                           const struct job_request *request)
{
    cl_uint count = 0;
    if (CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count) != CL_SUCCESS)
        return;
    const int index = request->device - (int)answer->device_count;
    answer->device_count += count;
    if (index < 0 || index >= (int)count)
        return;
    cl_device_id *devices = allocated(calloc(count, sizeof *devices));
    job_check(CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, count, devices, NULL));
    describe(answer, platform, devices[index]);
    work(answer, devices[index], request->times_profiling);
    free(devices);
}

void job_opencl(const struct job_request *request, struct job_answer *answer)
{
    job_open_loader("libOpenCL.so.1");
    cl_uint count = 0;
    const cl_int error = CALL(clGetPlatformIDs, 0, NULL, &count);
    if (error == CL_PLATFORM_NOT_FOUND_KHR || (error == CL_SUCCESS && count == 0))
        job_end(JOB_NO_DEVICE, "the loader finds no platform");
    job_check(error);
    job_note_layer("libgpuzone-opencl.so");

    cl_platform_id *platforms = allocated(calloc(count, sizeof *platforms));
    job_check(CALL(clGetPlatformIDs, count, platforms, NULL));
    for (cl_uint i = 0; i < count; i++)
        visit_platform(answer, platforms[i], request);
    free(platforms);
    if (answer->device_count == 0)
        job_end(JOB_NO_DEVICE, "no platform has a device");
    if (request->device >= (int)answer->device_count)
        job_end(JOB_FAILED, "the device is gone");
}
