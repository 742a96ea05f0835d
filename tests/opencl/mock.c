/* A loader layer that gives PoCL the faults and the extensions of other drivers.
 * MOCK_CLOCK distorts the events' clock, as in tests/hostile/settings.h. MOCK_FAULT has any of:
 *   timer          there is a device timer call
 *   wrong_timer    there is one, on another clock than the events'
 *   no_queued      queued and submitted times are 0
 *   host_queued    they are on another clock than the start and the end
 *   no_profiling   a queue with profiling cannot be made
 *   no_markers     markers are refused
 *   late_builds    a build's callback comes only at clUnloadPlatformCompiler()
 *   compiler       kernels tell their spills as Intel's do, and binaries are text as NVIDIA's are
 * Any IL is taken for an empty kernel named `from_il`, with any constants.
 * With neither timer it is an old platform, on which making that call would crash.
 * MOCK_KERNEL_NAME is the name of every kernel. */
#include "tests/hostile/settings.h"
#include "tests/opencl/mock_layer.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define OTHER_CLOCK_NS UINT64_C(77000000000)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct hostile_clock device_clock;

static bool has_fault(const char *name)
{
    return variable_contains("MOCK_FAULT", name);
}

/* The clock of PoCL's events. */
static int64_t raw_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static cl_ulong distorted(int64_t raw_ns)
{
    pthread_mutex_lock(&lock);
    cl_ulong ticks = hostile_clock_ticks(&device_clock, raw_ns);
    pthread_mutex_unlock(&lock);
    return ticks;
}

static cl_int get_time(cl_event event, cl_profiling_info name, size_t size, void *value,
                       size_t *size_out)
{
    cl_int error = next->clGetEventProfilingInfo(event, name, size, value, size_out);
    if (error || !value)
        return error;
    cl_ulong *time = value;
    *time = distorted((int64_t)*time);
    if (name < CL_PROFILING_COMMAND_START && has_fault("no_queued"))
        *time = 0;
    if (name < CL_PROFILING_COMMAND_START && has_fault("host_queued"))
        *time -= OTHER_CLOCK_NS;
    return error;
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t size,
                                void *value, size_t *size_out)
{
    if (name == CL_PLATFORM_NAME && has_fault("compiler"))
        return answer_text("mock", size, value, size_out);
    if (name != CL_PLATFORM_HOST_TIMER_RESOLUTION)
        return next->clGetPlatformInfo(platform, name, size, value, size_out);
    if (!has_fault("timer"))
        return CL_INVALID_VALUE;
    *(cl_ulong *)value = 1;
    return CL_SUCCESS;
}

static cl_int read_timers(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time)
{
    (void)device;
    if (!has_fault("timer"))
        abort();
    *device_time = distorted(raw_now_ns()) + (has_fault("wrong_timer") ? OTHER_CLOCK_NS : 0);
    *host_time = 12345; /* no clock that a program could name */
    return CL_SUCCESS;
}

static cl_int run_native(cl_command_queue queue, void(CL_CALLBACK *run)(void *), void *arguments,
                         size_t size, cl_uint count, const cl_mem *objects, const void **places,
                         cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    pthread_mutex_lock(&lock);
    hostile_clock_wake(&device_clock, raw_now_ns());
    pthread_mutex_unlock(&lock);
    return next->clEnqueueNativeKernel(queue, run, arguments, size, count, objects, places,
                                       wait_count, waits, event);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties flags, cl_int *error)
{
    if (!(flags & CL_QUEUE_PROFILING_ENABLE && has_fault("no_profiling")))
        return next->clCreateCommandQueue(context, device, flags, error);
    if (error)
        *error = CL_INVALID_QUEUE_PROPERTIES;
    return NULL;
}

/* Profiling is the only property that it lets change, and it cannot take that away. */
static cl_int set_property(cl_command_queue queue, cl_command_queue_properties flags,
                           cl_bool enable, cl_command_queue_properties *old_flags)
{
    if (flags && !enable)
        abort();
    return next->clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof *old_flags, old_flags,
                                       NULL);
}

static cl_int enqueue_marker(cl_command_queue queue, cl_event *event)
{
    return has_fault("no_markers") ? CL_OUT_OF_RESOURCES : next->clEnqueueMarker(queue, event);
}

static cl_int get_kernel_info(cl_kernel kernel, cl_kernel_info name, size_t size, void *value,
                              size_t *size_out)
{
    const char *text = getenv("MOCK_KERNEL_NAME");
    if (!text || name != CL_KERNEL_FUNCTION_NAME)
        return next->clGetKernelInfo(kernel, name, size, value, size_out);
    return answer_text(text, size, value, size_out);
}

static struct late_build {
    void(CL_CALLBACK *notify)(cl_program, void *);
    cl_program program;
    void *data;
} late_build;

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void(CL_CALLBACK *notify)(cl_program, void *), void *data)
{
    if (!notify || !has_fault("late_builds"))
        return next->clBuildProgram(program, count, devices, options, notify, data);
    late_build = (struct late_build){notify, program, data};
    return next->clBuildProgram(program, count, devices, options, NULL, NULL);
}

static cl_int end_late_build(cl_platform_id platform)
{
    (void)platform;
    late_build.notify(late_build.program, late_build.data);
    return CL_SUCCESS;
}

static cl_program create_from_il(cl_context context, const void *il, size_t size, cl_int *error)
{
    (void)il, (void)size;
    return next->clCreateProgramWithSource(
        context, 1, (const char *[]){"kernel void from_il(void) {}"}, NULL, error);
}

static cl_int set_constant(cl_program program, cl_uint id, size_t size, const void *value)
{
    (void)program, (void)id, (void)size, (void)value;
    return CL_SUCCESS;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
                              size_t *size_out)
{
    if (name == CL_DEVICE_EXTENSIONS && has_fault("compiler"))
        return answer_text("cl_khr_fp64 cl_intel_required_subgroup_size", size, value, size_out);
    return next->clGetDeviceInfo(device, name, size, value, size_out);
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                             size_t size, void *value, size_t *size_out)
{
    enum { SPILL_MEM_SIZE_INTEL = 0x4109 };
    if (name != SPILL_MEM_SIZE_INTEL)
        return next->clGetKernelWorkGroupInfo(kernel, device, name, size, value, size_out);
    if (!has_fault("compiler") || size != sizeof(cl_ulong))
        abort();
    *(cl_ulong *)value = 96;
    return CL_SUCCESS;
}

static cl_int get_program_info(cl_program program, cl_program_info name, size_t size, void *value,
                               size_t *size_out)
{
    static const char ptx[] = ".version 8.0\n.target sm_90\n";
    if (name == CL_PROGRAM_IL)
        return answer_text("some IL", size, value, size_out);
    if (!has_fault("compiler") || (name != CL_PROGRAM_BINARY_SIZES && name != CL_PROGRAM_BINARIES))
        return next->clGetProgramInfo(program, name, size, value, size_out);
    if (name == CL_PROGRAM_BINARY_SIZES)
        *(size_t *)value = sizeof ptx;
    else
        memcpy(*(char **)value, ptx, sizeof ptx);
    return CL_SUCCESS;
}

static cl_int acquire(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                      cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    return next->clEnqueueMigrateMemObjects(queue, count, objects, 0, wait_count, waits, event);
}

static cl_int signal_semaphores(cl_command_queue queue, cl_uint count, const void *semaphores,
                                const void *values, cl_uint wait_count, const cl_event *waits,
                                cl_event *event)
{
    (void)count, (void)semaphores, (void)values;
    return next->clEnqueueMarkerWithWaitList(queue, wait_count, waits, event);
}

/* One of the two for GL objects leads to the driver, and one to the loader: loaders differ. */
static void *find_extension(cl_platform_id platform, const char *name)
{
    if (strcmp(name, "clCreateCommandQueueWithPropertiesKHR") == 0)
        return next->clCreateCommandQueueWithProperties;
    if (strcmp(name, "clCreateProgramWithILKHR") == 0)
        return create_from_il;
    if (strcmp(name, "clEnqueueSVMMapARM") == 0)
        return next->clEnqueueSVMMap;
    if (strcmp(name, "clEnqueueSVMUnmapARM") == 0)
        return next->clEnqueueSVMUnmap;
    if (strcmp(name, "clEnqueueMigrateMemObjectEXT") == 0)
        return next->clEnqueueMigrateMemObjects;
    if (strcmp(name, "clEnqueueAcquireExternalMemObjectsKHR") == 0 ||
        strcmp(name, "clEnqueueAcquireGLObjects") == 0)
        return acquire;
    if (strcmp(name, "clEnqueueReleaseGLObjects") == 0)
        return dlsym(RTLD_DEFAULT, name);
    if (strcmp(name, "clEnqueueSignalSemaphoresKHR") == 0)
        return signal_semaphores;
    if (strcmp(name, "clEnqueueMemcpyINTEL") == 0)
        return next->clEnqueueSVMMemcpy;
    if (strcmp(name, "clEnqueueMemFillINTEL") == 0)
        return next->clEnqueueSVMMemFill;
    return next->clGetExtensionFunctionAddressForPlatform(platform, name);
}

const cl_icd_dispatch *mock_start(void)
{
    static const cl_icd_dispatch table = {
        .clBuildProgram = build,
        .clCreateCommandQueue = create_queue,
        .clCreateProgramWithIL = create_from_il,
        .clEnqueueMarker = enqueue_marker,
        .clEnqueueNativeKernel = run_native,
        .clEnqueueReleaseGLObjects = acquire,
        .clGetDeviceAndHostTimer = read_timers,
        .clGetDeviceInfo = get_device_info,
        .clGetEventProfilingInfo = get_time,
        .clGetExtensionFunctionAddressForPlatform = find_extension,
        .clGetKernelInfo = get_kernel_info,
        .clGetKernelWorkGroupInfo = get_group_info,
        .clGetPlatformInfo = get_platform_info,
        .clGetProgramInfo = get_program_info,
        .clSetCommandQueueProperty = set_property,
        .clSetProgramSpecializationConstant = set_constant,
        .clUnloadPlatformCompiler = end_late_build,
    };
    struct settings settings = DEFAULT_SETTINGS;
    const char *text = getenv("MOCK_CLOCK");
    if (text && !settings_apply(&settings, text))
        abort();
    hostile_clock_start(&device_clock, settings.clock, raw_now_ns());
    return &table;
}
