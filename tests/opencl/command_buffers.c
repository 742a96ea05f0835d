/* Command buffers are timed, and have the return codes that they have without the layer. */
#include "tests/opencl/mock_runtime.h"
#include "tests/opencl/rig.h"

#include <string.h>

#define PROFILING CL_QUEUE_PROFILING_ENABLE
#define FIND(rig, name) clGetExtensionFunctionAddressForPlatform((rig)->platform, "cl" #name "KHR")

static cl_int call(void *function, void *buffer)
{
    return ((cl_int(*)(void *))function)(buffer);
}

/* Version 0.9.5 of the extension gave every command a list of properties. */
static bool commands_have_properties(const struct cl_rig *rig)
{
    static cl_name_version extensions[512];
    CL_OK(clGetDeviceInfo(rig->device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof extensions,
                          extensions, NULL));
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (strcmp(extensions[i].name, "cl_khr_command_buffer") == 0)
            return extensions[i].version >= CL_MAKE_VERSION(0, 9, 5);
    }
    return false;
}

/* One that fills 64 bytes with 'z'. */
static void *buffer_for(const struct cl_rig *rig, cl_command_queue queue)
{
    typedef cl_int old_fill(void *, void *, cl_mem, const void *, size_t, size_t, size_t, cl_uint,
                            void *, void *, void *);
    typedef cl_int new_fill(void *, void *, void *, cl_mem, const void *, size_t, size_t, size_t,
                            cl_uint, void *, void *, void *);
    const buffer_creator create = FIND(rig, CreateCommandBuffer);
    void *buffer = create(1, &queue, NULL, NULL), *fill = FIND(rig, CommandFillBuffer);
    CL_OK(commands_have_properties(rig)
              ? ((new_fill *)fill)(buffer, NULL, NULL, rig->buffer, "z", 1, 0, 64, 0, NULL, NULL,
                                   NULL)
              : ((old_fill *)fill)(buffer, NULL, rig->buffer, "z", 1, 0, 64, 0, NULL, NULL, NULL));
    CL_OK(call(FIND(rig, FinalizeCommandBuffer), buffer));
    return buffer;
}

static void in_a_zone(void)
{
    struct cl_rig rig = cl_rig_open(0);
    gpu_zone_begin(rig.queue, "begun before any lookup");
    void *buffer = buffer_for(&rig, rig.queue);
    gpu_zone_begin(rig.queue, "around");
    const buffer_enqueuer enqueue = FIND(&rig, EnqueueCommandBuffer);
    REQUIRE(enqueue == FIND(&rig, EnqueueCommandBuffer));
    CL_OK(enqueue(0, NULL, buffer, 0, NULL, NULL));
    gpu_zone_end(rig.queue);
    gpu_zone_end(rig.queue);
    char last;
    CL_OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 63, 1, &last, 0, NULL, NULL));
    REQUIRE(last == 'z');
    CL_OK(call(FIND(&rig, ReleaseCommandBuffer), buffer));
}

/* On PoCL the buffer's event starts after its fill, so the zone needs a marker. */
static void check_in_a_zone(const struct run *run)
{
    yajl_val zone = only_gpu_zone(run, .kind = "command_buffer");
    assert_true(has_arrow(
        timeline_only(&run->timeline, .type = "cpu_zone", .name = "clEnqueueCommandBufferKHR"),
        zone));
    assert_true(event_integer(only_gpu_zone(run, .name = "around"), "start_ns") <
                event_integer(zone, "start_ns"));
    assert_int_equal(event_flag(only_gpu_zone(run, .name = "around"), "approximate"), false);
    assert_true(event_flag(only_gpu_zone(run, .name = "begun before any lookup"), "approximate"));
}

/* Each of two kinds of queue runs a buffer of each kind. */
static void run_on_other_queues(cl_int code_if_unlike)
{
    struct cl_rig rig = cl_rig_open(0);
    const buffer_enqueuer enqueue = FIND(&rig, EnqueueCommandBuffer);
    for (unsigned i = 0; i < 4; i++) {
        const cl_command_queue_properties own_flags = i & 1 ? PROFILING : 0,
                                          flags = i & 2 ? PROFILING : 0;
        cl_command_queue own = clCreateCommandQueue(rig.context, rig.device, own_flags, NULL);
        cl_command_queue other = clCreateCommandQueue(rig.context, rig.device, flags, NULL);
        void *buffer = buffer_for(&rig, own);
        cl_event event = NULL;
        const cl_int code = enqueue(1, &other, buffer, 0, NULL, &event);
        REQUIRE(code == (flags == own_flags ? CL_SUCCESS : code_if_unlike));
        REQUIRE(code ? !event : !clWaitForEvents(1, &event) && !clReleaseEvent(event));
        CL_OK(call(FIND(&rig, ReleaseCommandBuffer), buffer));
        CL_OK(clReleaseCommandQueue(own) | clReleaseCommandQueue(other));
    }
}

static void unlike_queues_refused(void)
{
    run_on_other_queues(INCOMPATIBLE_QUEUE);
}

static void unlike_queues_accepted(void)
{
    run_on_other_queues(CL_SUCCESS);
}

static void check_accepted(const struct run *run)
{
    assert_int_equal(gpu_zones(run, .kind = "command_buffer"), run->with_layer ? 4 : 0);
}

static void profiling_required(void)
{
    struct cl_rig rig = cl_rig_open(0);
    const buffer_creator create = FIND(&rig, CreateCommandBuffer);
    for (cl_command_queue_properties flags = 0; flags <= PROFILING; flags += PROFILING) {
        cl_command_queue queue = clCreateCommandQueue(rig.context, rig.device, flags, NULL);
        cl_int error = 1;
        void *buffer = create(1, &queue, NULL, &error);
        REQUIRE(flags ? !error && !call(FIND(&rig, ReleaseCommandBuffer), buffer)
                      : !buffer && error == INCOMPATIBLE_QUEUE);
        CL_OK(clReleaseCommandQueue(queue));
    }
    cl_rig_close(&rig);
}

static const struct traced_case cases[] = {
    {"a command buffer is timed, and its zone holds all of it", in_a_zone, check_in_a_zone,
     WITH_LAYER, .environment = {NEEDS("pocl")}},
    {"PoCL refuses a queue with other properties", unlike_queues_refused, NULL, WITHOUT_LAYER,
     .environment = {NEEDS("pocl")}},
    {"a queue with other properties is still refused", unlike_queues_refused, NULL, WITH_LAYER,
     .environment = {NEEDS("pocl")}, .loss = "submit_failed", .loss_count = 2},
    {"a driver that accepts such a queue still does", unlike_queues_accepted, check_accepted,
     .environment = {"MOCK_RUNTIME=any_queue"}},
    {"a device that requires profiling still does", profiling_required,
     .environment = {"MOCK_RUNTIME=requires_profiling"}},
};

OPENCL_MAIN(cases)
