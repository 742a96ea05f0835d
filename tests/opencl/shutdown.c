/* The life of the layer under version 1.0.1 of the protocol. The scenario plays the loader, over
 * the driver's own table. */
#include "tests/opencl/rig.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

static const cl_icd_dispatch *icd;
static _Atomic bool is_unloaded;

static cl_int get_time(cl_event event, cl_profiling_info name, size_t size, void *value,
                       size_t *size_out)
{
    REQUIRE(!is_unloaded);
    return icd->clGetEventProfilingInfo(event, name, size, value, size_out);
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void *value,
                             size_t *size_out)
{
    REQUIRE(!is_unloaded);
    return icd->clGetEventInfo(event, name, size, value, size_out);
}

/* One command ends unwaited for, and one never does. Returns the layer's library. */
static void *enqueue_two(void)
{
    static cl_icd_dispatch target;
    const struct cl_rig rig = cl_rig_open(0);
    icd = *(const cl_icd_dispatch **)rig.platform;
    target = *icd;
    target.clGetEventProfilingInfo = get_time;
    target.clGetEventInfo = get_event_info;

    void *library = dlopen(path_in_build("lib/libgpuzone-opencl.so"), RTLD_NOW);
    REQUIRE(library);
    __typeof__(&clInitLayerWithProperties) init = dlsym(library, "clInitLayerWithProperties");
    const cl_icd_dispatch *layer;
    cl_uint count;
    CL_OK(init(DISPATCH_ENTRIES, &target, &count, &layer, NULL));

    cl_command_queue queue = layer->clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    cl_event gate = cl_rig_user_event(&rig), first;
    CL_OK(layer->clEnqueueFillBuffer(queue, rig.buffer, "", 1, 0, 1, 0, NULL, &first));
    CL_OK(layer->clEnqueueFillBuffer(queue, rig.buffer, "", 1, 0, 2, 1, &gate, NULL));
    CL_OK(icd->clWaitForEvents(1, &first));
    return library;
}

static void shut_down_before_exit(void)
{
    void *library = enqueue_two();
    __typeof__(&clDeinitLayer) deinit = dlsym(library, "clDeinitLayer");
    CL_OK(deinit());
    is_unloaded = true;
    REQUIRE(dlclose(library) == 0);
    usleep(30000); /* for a thread that still polled */
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
}

static void stop_without_driver(void)
{
    is_unloaded = true;
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
}

/* The handler is registered before the driver's, and so runs after them. */
static void stop_in_exit_handler(void)
{
    REQUIRE(atexit(stop_without_driver) == 0);
    enqueue_two();
}

static void check_shut_down(const struct run *run)
{
    assert_int_equal(event_integer(only_gpu_zone(run, .kind = "transfer"), "args.bytes"), 1);
}

static const struct traced_case cases[] = {
    {"shutdown collects what has ended, and no driver is called after it", shut_down_before_exit,
     check_shut_down, WITHOUT_LAYER, .environment = {NEEDS("pocl")}, .loss = "never_finished",
     .loss_count = 1},
    {"a stop in an exit handler calls no driver", stop_in_exit_handler, check_shut_down,
     WITHOUT_LAYER, .environment = {NEEDS("pocl")}, .loss = "never_finished", .loss_count = 1},
};

OPENCL_MAIN(cases)
