/* The loader's variables, and short ways to make objects and enqueue commands. */
#include "tests/opencl/rig.h"

#include "tests/opencl/device.h"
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

static void command_use_driver_alone(struct command *command)
{
    const char *icd = getenv("GPUZONE_TEST_OPENCL_ICD");
    if (!icd && !uses_system_drivers())
        icd = "/etc/OpenCL/vendors/pocl.icd";
    if (icd && !file_exists(icd))
        test_skip("PoCL is not installed: there is no %s", icd);
    if (icd)
        command_set(command, "OCL_ICD_VENDORS", icd);
    command_set(command, "POCL_CACHE_DIR", path_in_build("tests/pocl-cache"));
    command_excuse_leaks(command, "tests/opencl/known_leaks.txt");
    /* LLVM, inside PoCL, puts a signal stack of its own in place of the sanitizer's. */
    command_prepend(command, "ASAN_OPTIONS", "use_sigaltstack=0");
    command_prepend(command, "TSAN_OPTIONS", "ignore_noninstrumented_modules=1");
}

/* What abilities.c prints; NULL for the PoCL that the tests were written for. The loader is tried
 * with a mock, so that a fault of our own layer is no reason to skip. */
static const char *abilities(void)
{
    static char text[256];
    if (!getenv("GPUZONE_TEST_OPENCL_ICD") && !uses_system_drivers())
        return NULL;
    if (!*text) {
        struct command command = {0};
        command_add(&command, path_in_build("tests/bin/opencl_abilities"));
        command_use_driver_alone(&command);
        if (!file_exists(path_of_mock()))
            test_fail("there is no %s", path_of_mock());
        command_set(&command, "OPENCL_LAYERS", path_of_mock());
        snprintf(text, sizeof text, "%s\n", command_run_ok(&command).out);
    }
    return text;
}

void opencl_need(const char *ability)
{
    if (abilities() && !strstr(abilities(), test_format("\n%s\n", ability)))
        test_skip("it needs what this OpenCL driver or loader lacks: %s", ability);
}

struct device_numbers opencl_device_numbers(void)
{
    opencl_need("device");
    char *rest;
    const unsigned long platform = strtoul(abilities() ? abilities() : "0 0", &rest, 10);
    return (struct device_numbers){test_format("%lu", platform),
                                   test_format("%lu", strtoul(rest, NULL, 10))};
}

void command_use_opencl(struct command *command, bool with_layer)
{
    const bool has_mock = command_get(command, "MOCK_CLOCK") || command_get(command, "MOCK_FAULT");
    const bool has_mock_runtime = command_get(command, "MOCK_RUNTIME");
    opencl_need("device");
    if (with_layer || has_mock || has_mock_runtime)
        opencl_need("layers");
    if (has_mock || has_mock_runtime)
        opencl_need("pocl");
    if (command_get(command, "OPENCL_NEEDS"))
        opencl_need(command_get(command, "OPENCL_NEEDS"));

    command_use_driver_alone(command);
    command_set(command, "OPENCL_LAYERS",
                with_layer ? path_in_build("lib/libgpuzone-opencl.so") : NULL);
    if (has_mock_runtime)
        command_prepend(command, "OPENCL_LAYERS",
                        path_in_build("tests/lib/libtest_opencl_mock_runtime.so"));
    if (has_mock)
        command_prepend(command, "OPENCL_LAYERS", path_of_mock());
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

static struct cl_rig shared;

static void find_device(void)
{
    const struct chosen_device chosen = device_choose();
    shared.platform = chosen.platform;
    REQUIRE(shared.device = chosen.device);
    /* PoCL shuts its devices down with the last context, which races with the next one. */
    shared.context = clCreateContext(NULL, 1, &shared.device, NULL, NULL, NULL);
}

struct cl_rig cl_rig_open(cl_command_queue_properties properties)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static char zeroes[CL_RIG_BUFFER_SIZE];
    pthread_once(&once, find_device);
    struct cl_rig rig = shared;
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

static cl_kernel kernel_build(cl_context context, const char *name, const char *rest)
{
    const char *source[] = {"kernel void ", name, rest};
    cl_program program = clCreateProgramWithSource(context, COUNT_OF(source), source, NULL, NULL);
    CL_OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    CL_OK(clReleaseProgram(program));
    return kernel;
}

static bool has_native_kernels(cl_command_queue queue)
{
    cl_device_id device;
    cl_device_exec_capabilities abilities;
    CL_OK(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL));
    CL_OK(clGetDeviceInfo(device, CL_DEVICE_EXECUTION_CAPABILITIES, sizeof abilities, &abilities,
                          NULL));
    return abilities & CL_EXEC_NATIVE_KERNEL;
}

void cl_rig_nap(cl_command_queue queue, unsigned microseconds, cl_event *event)
{
    if (has_native_kernels(queue)) {
        CL_OK(clEnqueueNativeKernel(queue, nap, &microseconds, sizeof microseconds, 0, NULL, NULL,
                                    0, NULL, event));
        return;
    }
    cl_context context;
    CL_OK(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL));
    cl_kernel kernel = kernel_build(context, "nothing", "(void) {}");
    child_tell("no nap", child_now_ns());
    CL_OK(clEnqueueTask(queue, kernel, 0, NULL, event));
    CL_OK(clReleaseKernel(kernel));
}

void assert_holds_nap(const struct run *run, yajl_val zone, size_t index)
{
    if (strstr(run->outcome.out, "<no nap>")) {
        assert_not_after(zone, run_told(run, "no nap", index), event_integer(zone, "start_ns"));
        return;
    }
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
    cl_kernel kernel = kernel_build(rig->context, name, "(global int *n) { atomic_inc(n); }");
    CL_OK(clSetKernelArg(kernel, 0, sizeof rig->buffer, &rig->buffer));
    return kernel;
}
