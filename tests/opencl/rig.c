/* The loader's variables, and short ways to make objects and enqueue commands. */
#include "tests/opencl/rig.h"

#include "tests/support/vulkan_stack.h"
#include <pthread.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *path_of_mock(void)
{
    return path_in_build("tests/lib/libtest_opencl_mock.so");
}

void command_use_opencl(struct command *command, bool with_layer)
{
    const char *icd = getenv("GPUZONE_TEST_OPENCL_ICD");
    if (!icd && !uses_system_drivers())
        icd = "/etc/OpenCL/vendors/pocl.icd";
    if (icd && !file_exists(icd))
        test_skip("PoCL is not installed: there is no %s", icd);
    if (icd)
        command_set(command, "OCL_ICD_VENDORS", icd);
    command_set(command, "POCL_CACHE_DIR", path_in_build("tests/pocl-cache"));
    command_set(command, "OPENCL_LAYERS",
                with_layer ? path_in_build("lib/libgpuzone-opencl.so") : NULL);
    if (command_get(command, "MOCK_CLOCK") || command_get(command, "MOCK_FAULT"))
        command_prepend(command, "OPENCL_LAYERS", path_of_mock());
    command_excuse_leaks(command, "tests/opencl/known_leaks.txt");
    /* LLVM, inside PoCL, puts a signal stack of its own in place of the sanitizer's. */
    command_prepend(command, "ASAN_OPTIONS", "use_sigaltstack=0");
    command_prepend(command, "TSAN_OPTIONS", "ignore_noninstrumented_modules=1");
}

bool has_arrow(yajl_val from, yajl_val to)
{
    yajl_val out = event_field(from, "flows_out");
    yajl_val in = event_field(to, "flows_in");
    for (size_t i = 0; out && in && i < out->u.array.len; i++) {
        for (size_t j = 0; j < in->u.array.len; j++) {
            if (out->u.array.values[i]->u.number.i == in->u.array.values[j]->u.number.i)
                return true;
        }
    }
    return false;
}

yajl_val transfer_of(const struct run *run, int64_t bytes)
{
    yajl_val found = NULL;
    timeline_each (zone, &run->timeline, .type = "gpu_zone", .kind = "transfer") {
        if (event_field(zone, "args.bytes") && event_integer(zone, "args.bytes") == bytes) {
            assert_null(found);
            found = zone;
        }
    }
    if (!found)
        test_fail("no transfer has %d bytes", (int)bytes);
    return found;
}

cl_command_queue cl_rig_queue(const struct cl_rig *rig, cl_command_queue_properties properties)
{
    if (!child_has_layer)
        properties |= CL_QUEUE_PROFILING_ENABLE;
    cl_command_queue queue = clCreateCommandQueue(rig->context, rig->device, properties, NULL);
    REQUIRE(queue);
    return queue;
}

static struct cl_rig first_device;

static void find_device(void)
{
    CL_OK(clGetPlatformIDs(1, &first_device.platform, NULL));
    CL_OK(clGetDeviceIDs(first_device.platform, CL_DEVICE_TYPE_ALL, 1, &first_device.device, NULL));
    /* PoCL shuts its devices down with the last context, which races with the next one. */
    first_device.context = clCreateContext(NULL, 1, &first_device.device, NULL, NULL, NULL);
}

struct cl_rig cl_rig_open(cl_command_queue_properties properties)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static char zeroes[CL_RIG_BUFFER_SIZE];
    pthread_once(&once, find_device);
    struct cl_rig rig = first_device;
    REQUIRE(rig.context = clCreateContext(NULL, 1, &rig.device, NULL, NULL, NULL));
    rig.buffer = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, sizeof zeroes, zeroes, NULL);
    REQUIRE(rig.buffer);
    rig.queue = cl_rig_queue(&rig, properties);
    return rig;
}

void cl_rig_close(struct cl_rig *rig)
{
    if (rig->queue)
        CL_OK(clReleaseCommandQueue(rig->queue));
    CL_OK(clReleaseMemObject(rig->buffer));
    const int64_t deadline_ns = child_now_ns() + INT64_C(60000000000);
    for (cl_uint references;; usleep(1000)) {
        CL_OK(clGetContextInfo(rig->context, CL_CONTEXT_REFERENCE_COUNT, sizeof references,
                               &references, NULL));
        if (references == 1)
            break;
        REQUIRE(child_now_ns() < deadline_ns);
    }
    CL_OK(clReleaseContext(rig->context));
}

void cl_rig_fill(const struct cl_rig *rig, cl_command_queue queue, size_t bytes, cl_event after,
                 cl_event *event)
{
    CL_OK(clEnqueueFillBuffer(queue, rig->buffer, "\1", 1, 0, bytes, after != NULL,
                              after ? &after : NULL, event));
}

static void nap(void *microseconds)
{
    int64_t began_ns = child_now_ns();
    usleep(*(unsigned *)microseconds);
    child_tell("began", began_ns);
    child_tell("ended", child_now_ns());
}

void cl_rig_nap(cl_command_queue queue, unsigned microseconds, cl_event *event)
{
    CL_OK(clEnqueueNativeKernel(queue, nap, &microseconds, sizeof microseconds, 0, NULL, NULL, 0,
                                NULL, event));
}

void assert_holds_nap(const struct run *run, yajl_val zone, size_t index)
{
    assert_not_after(zone, event_integer(zone, "start_ns"), run_told(run, "began", index));
    assert_not_after(zone, run_told(run, "ended", index), event_integer(zone, "end_ns"));
}

cl_event cl_rig_user_event(const struct cl_rig *rig)
{
    cl_event event = clCreateUserEvent(rig->context, NULL);
    REQUIRE(event);
    return event;
}

void cl_rig_end_user_event(cl_event event, cl_int status)
{
    CL_OK(clSetUserEventStatus(event, status));
    CL_OK(clReleaseEvent(event));
}

cl_kernel cl_rig_kernel(const struct cl_rig *rig, const char *name)
{
    const char *source[] = {"kernel void ", name, "(global int *n) { atomic_inc(n); }"};
    cl_program program =
        clCreateProgramWithSource(rig->context, COUNT_OF(source), source, NULL, NULL);
    CL_OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    CL_OK(clSetKernelArg(kernel, 0, sizeof rig->buffer, &rig->buffer));
    CL_OK(clReleaseProgram(program));
    return kernel;
}
