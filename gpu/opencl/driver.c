/* Finding OpenCL's functions, and the questions that several files of the engine ask. */
#include "gpu/opencl/driver.h"

#include "os/libraries.h"
#include "os/locks.h"

/* All of OpenCL 1.0, so that every driver has them. */
#define NEEDED_FUNCTIONS(X)    \
    X(clCreateCommandQueue)    \
    X(clEnqueueMarker)         \
    X(clFlush)                 \
    X(clGetCommandQueueInfo)   \
    X(clGetDeviceInfo)         \
    X(clGetEventInfo)          \
    X(clGetEventProfilingInfo) \
    X(clGetImageInfo)          \
    X(clGetKernelInfo)         \
    X(clGetPlatformInfo)       \
    X(clReleaseCommandQueue)   \
    X(clReleaseEvent)          \
    X(clRetainCommandQueue)    \
    X(clRetainEvent)

#define OPTIONAL_FUNCTIONS(X) X(clGetDeviceAndHostTimer) X(clReleaseDevice) X(clRetainDevice)

enum driver_source { SOURCE_UNKNOWN, SOURCE_LAYER, SOURCE_LOADER, SOURCE_NONE, SOURCE_CLOSED };

cl_icd_dispatch driver;
static _Atomic enum driver_source source;

static bool is_usable(const cl_icd_dispatch *table)
{
#define IS_THERE(name) table->name &&
    return NEEDED_FUNCTIONS(IS_THERE) true;
#undef IS_THERE
}

static os_mutex lock = OS_MUTEX_INIT;
OS_UNLOCK_IN_CHILD(&lock)

/* The first table serves for good: any loader's reaches every driver, through the handles. */
static enum driver_source choose_table(const cl_icd_dispatch *table, enum driver_source from)
{
    os_lock(&lock);
    if (source == SOURCE_UNKNOWN) {
        driver = *table;
        source = is_usable(table) ? from : SOURCE_NONE;
    }
    os_unlock(&lock);
    return source;
}

bool driver_use_layer(const cl_icd_dispatch *next)
{
    return is_usable(next) && choose_table(next, SOURCE_LAYER) == SOURCE_LAYER;
}

bool driver_load(void)
{
    if (source == SOURCE_UNKNOWN) {
        cl_icd_dispatch table = {0};
#define LOAD(name) table.name = (__typeof__(&(name)))os_library_function("libOpenCL.so.1", #name);
        NEEDED_FUNCTIONS(LOAD)
        OPTIONAL_FUNCTIONS(LOAD)
#undef LOAD
        choose_table(&table, SOURCE_LOADER);
    }
    return source < SOURCE_NONE;
}

void driver_close(void)
{
    source = SOURCE_CLOSED;
}

bool driver_is_closed(void)
{
    return source == SOURCE_CLOSED;
}

cl_device_id queue_device(cl_command_queue queue)
{
    cl_device_id device;
    return driver.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL)
               ? NULL
               : device;
}

cl_platform_id device_platform(cl_device_id device)
{
    cl_platform_id platform;
    return driver.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL)
               ? NULL
               : platform;
}

bool device_is_of_platform(cl_device_id device, const char *wanted)
{
    char name[64];
    cl_platform_id platform = device_platform(device);
    return platform &&
           !driver.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) &&
           strcmp(name, wanted) == 0;
}

/* Goes by the platform's name. The vendor would not tell: rusticl drives AMD's GPUs too. */
enum opencl_runtime device_runtime(cl_device_id device)
{
    if (device_is_of_platform(device, "AMD Accelerated Parallel Processing"))
        return RUNTIME_AMD;
    return device_is_of_platform(device, "rusticl") ? RUNTIME_RUSTICL : RUNTIME_OTHER;
}
