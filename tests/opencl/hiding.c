/* The program cannot tell that the layer has turned profiling on. Each scenario runs without the
 * layer too, which shows that it expects what the driver does. */
#include "tests/opencl/rig.h"

#include <string.h>

#define PROFILING CL_QUEUE_PROFILING_ENABLE
#define ANY_ORDER CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE

static cl_int time_status(cl_event event)
{
    cl_ulong time;
    return clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL);
}

/* Runs one command on the queue, and releases it. */
static void require_flags(const struct cl_rig *rig, cl_command_queue queue,
                          cl_command_queue_properties expected)
{
    cl_command_queue_properties flags;
    CL_OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    REQUIRE(flags == expected);
    cl_event event;
    cl_rig_fill(rig, queue, 64, NULL, &event);
    CL_OK(clFinish(queue));
    cl_int status = expected & PROFILING ? CL_SUCCESS : CL_PROFILING_INFO_NOT_AVAILABLE;
    REQUIRE(time_status(event) == status);
    CL_OK(clReleaseCommandQueue(queue));
    REQUIRE(time_status(event) == status);
    CL_OK(clReleaseEvent(event));
    child_tell("queues", 1);
}

/* Handles are reused, by queues of the other sort. */
static void from_flags(void)
{
    static const cl_command_queue_properties all[] = {0, PROFILING, ANY_ORDER,
                                                      ANY_ORDER | PROFILING, 0};
    struct cl_rig rig = cl_rig_open(0);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        require_flags(&rig, clCreateCommandQueue(rig.context, rig.device, all[i], NULL), all[i]);
    cl_int error;
    REQUIRE(!clCreateCommandQueue(rig.context, rig.device, 1 << 20, &error) && error < 0);
    cl_rig_close(&rig);
}

static void require_list(cl_command_queue queue, const cl_queue_properties *list, size_t length)
{
    cl_queue_properties got[8];
    size_t size = 99;
    CL_OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof got, got, &size));
    REQUIRE(size == length * sizeof *got && (!size || memcmp(got, list, size) == 0));
    REQUIRE(!size || clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, size - 1, got, NULL) ==
                         CL_INVALID_VALUE);
}

static void create_from_lists(const struct cl_rig *rig,
                              __typeof__(&clCreateCommandQueueWithProperties) create)
{
    /* Read-only memory, so writing to them would crash. */
    static const cl_queue_properties lists[][3] = {{0},
                                                   {CL_QUEUE_PROPERTIES, 0, 0},
                                                   {CL_QUEUE_PROPERTIES, PROFILING, 0},
                                                   {CL_QUEUE_PROPERTIES, ANY_ORDER, 0}};
    for (size_t i = 0; i <= COUNT_OF(lists); i++) {
        const cl_queue_properties *list = i < COUNT_OF(lists) ? lists[i] : NULL;
        cl_command_queue queue = create(rig->context, rig->device, list, NULL);
        require_list(queue, list, !list ? 0 : list[0] ? 3 : 1);
        require_flags(rig, queue, list ? list[1] : 0);
    }
    cl_int error;
    REQUIRE(!create(rig->context, rig->device, (cl_queue_properties[]){0x7777, 1, 0}, &error));
    REQUIRE(error == CL_INVALID_VALUE);
}

static void from_lists(void)
{
    struct cl_rig rig = cl_rig_open(0);
    create_from_lists(&rig, clCreateCommandQueueWithProperties);
    cl_rig_close(&rig);
}

static void from_extension(void)
{
    struct cl_rig rig = cl_rig_open(0);
    create_from_lists(&rig, clGetExtensionFunctionAddressForPlatform(
                                rig.platform, "clCreateCommandQueueWithPropertiesKHR"));
    REQUIRE(!clGetExtensionFunctionAddressForPlatform(rig.platform, "clNoSuchFunctionKHR"));
    cl_rig_close(&rig);
}

static void check_all_timed(const struct run *run)
{
    size_t queues = count_occurrences(run->outcome.out, "<queues>");
    assert_true(queues > 0);
    assert_int_equal(gpu_zones(run, .kind = "transfer"), run->with_layer ? queues : 0);
}

static void changing_its_mind(void)
{
    struct cl_rig rig = cl_rig_open(0);
    for (cl_bool stays_on = 0; stays_on <= 1; stays_on++) {
        cl_command_queue queue = cl_rig_queue(&rig, 0);
        cl_command_queue_properties old;
        CL_OK(clSetCommandQueueProperty(queue, PROFILING, CL_TRUE, &old));
        REQUIRE(old == 0);
        CL_OK(clSetCommandQueueProperty(queue, PROFILING, stays_on, &old));
        REQUIRE(old == PROFILING);
        require_flags(&rig, queue, stays_on ? PROFILING : 0);
    }
    cl_rig_close(&rig);
}

static void one_plain_queue(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_int error = 1;
    require_flags(&rig, clCreateCommandQueue(rig.context, rig.device, 0, &error), 0);
    CL_OK(error);
    cl_rig_close(&rig);
}

static void retained_queue(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_command_queue queue = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    CL_OK(clRetainCommandQueue(queue));
    cl_uint references;
    CL_OK(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, 4, &references, NULL));
    REQUIRE(references == 2);
    CL_OK(clRetainCommandQueue(queue));
    for (int i = 0; i < 3; i++)
        require_flags(&rig, queue, 0);
    cl_rig_close(&rig);
}

static void check_one_track(const struct run *run)
{
    check_all_timed(run);
    assert_int_equal(timeline_count(&run->timeline, .type = "queue"), run->with_layer);
}

static const struct traced_case cases[] = {
    {"queues made from flags", from_flags, check_all_timed,
     .environment = {NEEDS("no_times_without_profiling")}},
    {"queues made from lists", from_lists, check_all_timed,
     .environment = {NEEDS("no_times_without_profiling")}},
    {"queues made by the extension", from_extension, check_all_timed,
     .environment = {"MOCK_FAULT="}},
    {"a retained queue stays one queue", retained_queue, check_one_track,
     .environment = {NEEDS("no_times_without_profiling")}},
    {"OpenCL 1.0 turns profiling on and off", changing_its_mind, check_all_timed, WITH_LAYER,
     .environment = {"MOCK_FAULT="}},
    {"a driver that refuses profiling still gives a queue", one_plain_queue, NULL, WITH_LAYER,
     .environment = {"MOCK_FAULT=no_profiling"}, .loss = "no_timestamps", .loss_count = 1},
};

OPENCL_MAIN(cases)
