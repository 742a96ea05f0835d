/* The frames on OpenCL. Self-timed, the queue has profiling, and each kernel's event is read. */
#include "bench/hardware/workload.h"
#include "bench/measure.h"
#include "gpu/opencl/api.h"

#include <stdio.h>

enum { KERNELS = STAGES * DISPATCHES_PER_STAGE, MAX_PLATFORMS = 16 };

static const struct shape shapes[] = {
    {"kernels", "192 kernels on an in-order queue", {[ZONE_KERNEL] = KERNELS}, 0}};

const struct workload workload = {"opencl", shapes, 1, shapes, false};

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem results;
static size_t first_event; /* the kernels before it have none */
static cl_event events[FRAMES_IN_FLIGHT][KERNELS];

static void expect_success(cl_int status, const char *call)
{
    if (status != CL_SUCCESS)
        bench_fail("%s gave %d", call, status);
}
#define MUST(call) expect_success(call, #call)

static cl_device_id find_device(cl_device_type type)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_device_id device;
    clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS)
            return device;
    }
    return NULL;
}

static void make_kernel(void)
{
    const char *source = "kernel void churn(global float *results, uint iterations) {"
                         "    float4 value = (float4)(get_global_id(0), 1, 2, 3) * 0.000001f;"
                         "    for (uint i = 0; i < iterations; i++)"
                         "        value = value * value.yzwx + 0.1f;"
                         "    results[get_global_id(0)] = dot(value, value);"
                         "}";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    MUST(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    kernel = clCreateKernel(program, "churn", NULL);
    MUST(clReleaseProgram(program));
    results = clCreateBuffer(context, 0, sizeof(float) * MAX_SIDE * MAX_SIDE, NULL, NULL);
    MUST(clSetKernelArg(kernel, 0, sizeof results, &results));
}

void workload_open(const struct shape *shape, bool self_timed, struct device_facts *facts)
{
    (void)shape;
    cl_device_id device = find_device(CL_DEVICE_TYPE_GPU);
    facts->is_software = !device;
    if (!device && !(device = find_device(CL_DEVICE_TYPE_ALL))) {
        snprintf(facts->missing, sizeof facts->missing, "no OpenCL driver offers a device");
        return;
    }
    char texts[3][160] = {""};
    const cl_device_info names[] = {CL_DEVICE_NAME, CL_DRIVER_VERSION, CL_DEVICE_VERSION};
    for (size_t i = 0; i < 3; i++)
        clGetDeviceInfo(device, names[i], sizeof texts[i], texts[i], NULL);
    snprintf(facts->text, sizeof facts->text, "%s; %s; %s", texts[0], texts[1], texts[2]);
    facts->period_ns = 1;
    facts->timestamp_bits = 64;

    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_int status;
    queue =
        clCreateCommandQueue(context, device, self_timed ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    expect_success(status, "clCreateCommandQueue");
    first_event = self_timed ? 0 : KERNELS - 1;
    make_kernel();
}

void workload_close(void)
{
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(results));
    MUST(clReleaseCommandQueue(queue));
    MUST(clReleaseContext(context));
}

void workload_submit(unsigned slot, struct load load, bool resubmit)
{
    (void)resubmit;
    const size_t items = (size_t)load.side * load.side, group = 64;
    MUST(clSetKernelArg(kernel, 1, sizeof load.iterations, &load.iterations));
    for (size_t i = 0; i < KERNELS; i++)
        MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL,
                                    i < first_event ? NULL : &events[slot][i]));
    MUST(clFlush(queue));
}

static uint64_t time_of(cl_event event, cl_profiling_info name)
{
    cl_ulong ns;
    MUST(clGetEventProfilingInfo(event, name, sizeof ns, &ns, NULL));
    return ns;
}

size_t workload_wait(unsigned slot, struct own_zone zones[MAX_OWN_ZONES])
{
    MUST(clWaitForEvents(1, &events[slot][KERNELS - 1]));
    for (size_t i = first_event; i < KERNELS; i++) {
        if (first_event == 0)
            zones[i] = (struct own_zone){time_of(events[slot][i], CL_PROFILING_COMMAND_START),
                                         time_of(events[slot][i], CL_PROFILING_COMMAND_END)};
        MUST(clReleaseEvent(events[slot][i]));
    }
    return first_event == 0 ? KERNELS : 0;
}

/* Few runtimes have a call for this, but a marker is queued during its enqueue. */
bool workload_read_clock(struct clock_reading *reading)
{
    cl_event marker;
    reading->before_ns = wall_time_ns();
    MUST(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
    reading->after_ns = wall_time_ns();
    MUST(clWaitForEvents(1, &marker));
    reading->ticks = time_of(marker, CL_PROFILING_COMMAND_QUEUED);
    MUST(clReleaseEvent(marker));
    return reading->ticks != 0;
}
