/* What the layer makes of each kind of command, and the arrows between them. */
#include "tests/opencl/rig.h"
#include "tests/support/polling.h"

#include <string.h>

#define TEN "abcdefghij"
#define HUNDRED TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN
#define LONG_NAME "k" HUNDRED HUNDRED HUNDRED

static yajl_val cpu_zone(const struct run *run, const char *name, size_t index)
{
    return timeline_nth(&run->timeline, index, .type = "cpu_zone", .name = name);
}

static void kernels(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_kernel count = cl_rig_kernel(&rig, "count");
    CL_OK(clEnqueueNDRangeKernel(rig.queue, count, 3, NULL, (size_t[]){8, 6, 2},
                                 (size_t[]){4, 3, 1}, 0, NULL, NULL));
    CL_OK(clEnqueueNDRangeKernel(rig.queue, count, 1, NULL, (size_t[]){5}, NULL, 0, NULL, NULL));
    CL_OK(clEnqueueTask(rig.queue, count, 0, NULL, NULL));
    CL_OK(clReleaseKernel(count));
    int total;
    CL_OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, 4, &total, 0, NULL, NULL));
    REQUIRE(total == 8 * 6 * 2 + 5 + 1);
    cl_rig_close(&rig);
}

static void check_kernels(const struct run *run)
{
    assert_int_equal(gpu_zones(run, .kind = "kernel", .name = "count"), 3);
    yajl_val zones[3];
    for (size_t i = 0; i < 3; i++)
        zones[i] = timeline_nth(&run->timeline, i, .type = "gpu_zone", .kind = "kernel");
    static const char *const keys[] = {"global_x", "global_y", "global_z",
                                       "local_x",  "local_y",  "local_z"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        assert_int_equal(event_integer(zones[0], test_format("args.%s", keys[i])),
                         ((int[]){8, 6, 2, 4, 3, 1})[i]);
    assert_int_equal(event_integer(zones[1], "args.global_x"), 5);
    assert_null(event_field(zones[1], "args.global_y"));
    assert_null(event_field(zones[1], "args.local_x"));
    assert_true(has_arrow(cpu_zone(run, "clEnqueueNDRangeKernel", 1), zones[1]));
    assert_true(has_arrow(cpu_zone(run, "clEnqueueTask", 0), zones[2]));
    assert_true(event_duration_ns(cpu_zone(run, "clBuildProgram", 0)) > 0);

    yajl_val read = cpu_zone(run, "clEnqueueReadBuffer", 0);
    assert_int_equal(event_integer(read, "args.blocking"), 1);
    assert_not_after(zones[2], event_integer(zones[2], "end_ns"), event_integer(read, "end_ns"));
}

/* PoCL names files after kernels, so it cannot build this one. */
static void long_name(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_kernel kernel = cl_rig_kernel(&rig, "count");
    CL_OK(clEnqueueTask(rig.queue, kernel, 0, NULL, NULL));
    CL_OK(clFinish(rig.queue));
    CL_OK(clReleaseKernel(kernel));
    cl_rig_close(&rig);
}

static void check_long_name(const struct run *run)
{
    assert_string_equal(event_string(only_gpu_zone(run, .kind = "kernel"), "name"), LONG_NAME);
}

static void compile_and_link(void)
{
    struct cl_rig rig = cl_rig_open(0);
    const char *source = "kernel void nothing(void) {}";
    cl_program part = clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
    CL_OK(clCompileProgram(part, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    CL_OK(clReleaseProgram(clLinkProgram(rig.context, 0, NULL, NULL, 1, &part, NULL, NULL, NULL)));
    CL_OK(clReleaseProgram(part));
    CL_OK(clFlush(rig.queue));
    cl_rig_close(&rig);
}

static void check_compile_and_link(const struct run *run)
{
    timeline_only(&run->timeline, .type = "cpu_zone", .name = "clCompileProgram");
    timeline_only(&run->timeline, .type = "cpu_zone", .name = "clLinkProgram");
    timeline_only(&run->timeline, .type = "cpu_zone", .name = "clFlush");
}

static void profiled_nap(void)
{
    struct cl_rig rig = cl_rig_open(CL_QUEUE_PROFILING_ENABLE);
    cl_event event;
    cl_rig_nap(rig.queue, 20000, NULL);
    cl_rig_nap(rig.queue, 5000, &event);
    CL_OK(clWaitForEvents(1, &event));
    for (cl_profiling_info i = CL_PROFILING_COMMAND_QUEUED; i <= CL_PROFILING_COMMAND_END; i++) {
        cl_ulong time;
        CL_OK(clGetEventProfilingInfo(event, i, sizeof time, &time, NULL));
        child_tell("time", (int64_t)time);
    }
    CL_OK(clReleaseEvent(event));
    cl_rig_close(&rig);
}

static void check_four_times(const struct run *run)
{
    static const char *const fields[] = {"args.queued_ns", "args.submitted_ns", "start_ns",
                                         "end_ns"};
    yajl_val zone = timeline_nth(&run->timeline, 1, .type = "gpu_zone", .kind = "kernel");
    assert_holds_nap(run, zone, 1);
    int64_t queued_ns = event_integer(zone, fields[0]);
    assert_true(event_integer(zone, "submit_ns") <= queued_ns);
    for (size_t i = 1; i < COUNT_OF(fields); i++) {
        int64_t ours = event_integer(zone, fields[i]) - queued_ns;
        int64_t drivers = run_told(run, "time", i) - run_told(run, "time", 0);
        assert_in_range(ours, drivers - drivers / 500 - 2, drivers + drivers / 500 + 2);
    }
    assert_true(has_arrow(zone, cpu_zone(run, "clWaitForEvents", 0)));
}

static char host[CL_RIG_BUFFER_SIZE];
static const size_t zero[3];

static void buffer_transfers(const struct cl_rig *rig, cl_mem other)
{
    cl_command_queue queue = rig->queue;
    cl_mem buffer = rig->buffer;
    CL_OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 1, 101, host, 0, NULL, NULL));
    CL_OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 2, 102, host, 0, NULL, NULL));
    CL_OK(clEnqueueCopyBuffer(queue, buffer, other, 3, 4, 103, 0, NULL, NULL));
    cl_rig_fill(rig, queue, 104, NULL, NULL);
    CL_OK(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, zero, zero, (size_t[]){3, 5, 7}, 0, 0, 0,
                                   0, host, 0, NULL, NULL));
    CL_OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, zero, zero, (size_t[]){53, 2, 1}, 0, 0, 0,
                                  0, host, 0, NULL, NULL));
    CL_OK(clEnqueueCopyBufferRect(queue, buffer, other, zero, zero, (size_t[]){107, 1, 1}, 0, 0, 0,
                                  0, 0, NULL, NULL));
    char *mapping =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 108, 0, NULL, NULL, NULL);
    REQUIRE(mapping && mapping[107] == 0);
    CL_OK(clEnqueueUnmapMemObject(queue, buffer, mapping, 0, NULL, NULL));
    CL_OK(clEnqueueMigrateMemObjects(queue, 1, &other, 0, 0, NULL, NULL));
}

#define ROWS(count) ((size_t[]){16, count, 1}) /* of 64 bytes */

static void image_transfers(const struct cl_rig *rig)
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_command_queue queue = rig->queue;
    cl_mem image = clCreateImage2D(rig->context, 0, &format, 16, 32, 0, NULL, NULL);
    CL_OK(clEnqueueWriteImage(queue, image, CL_FALSE, zero, ROWS(11), 0, 0, host, 0, NULL, NULL));
    CL_OK(clEnqueueReadImage(queue, image, CL_FALSE, zero, ROWS(12), 0, 0, host, 0, NULL, NULL));
    CL_OK(clEnqueueCopyImage(queue, image, image, zero, (size_t[]){0, 16, 0}, ROWS(13), 0, NULL,
                             NULL));
    CL_OK(clEnqueueFillImage(queue, image, zero, zero, ROWS(14), 0, NULL, NULL));
    CL_OK(clEnqueueCopyImageToBuffer(queue, image, rig->buffer, zero, ROWS(15), 0, 0, NULL, NULL));
    CL_OK(clEnqueueCopyBufferToImage(queue, rig->buffer, image, 0, zero, ROWS(16), 0, NULL, NULL));
    size_t row = 0;
    cl_int error = 1;
    void *mapping = clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, zero, ROWS(17), &row,
                                      NULL, 0, NULL, NULL, &error);
    REQUIRE(error == CL_SUCCESS && row == 64);
    CL_OK(clEnqueueUnmapMemObject(queue, image, mapping, 0, NULL, NULL));
    CL_OK(clReleaseMemObject(image));
}

static void shared_transfers(const struct cl_rig *rig)
{
    cl_command_queue queue = rig->queue;
    void *memory = clSVMAlloc(rig->context, CL_MEM_READ_WRITE, 4096, 0);
    REQUIRE(memory);
    CL_OK(clEnqueueSVMMemcpy(queue, CL_TRUE, memory, host, 201, 0, NULL, NULL));
    CL_OK(clEnqueueSVMMemFill(queue, memory, "x", 1, 202, 0, NULL, NULL));
    CL_OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, memory, 203, 0, NULL, NULL));
    CL_OK(clEnqueueSVMUnmap(queue, memory, 0, NULL, NULL));

    __typeof__(&clEnqueueSVMMemcpy) copy =
        clGetExtensionFunctionAddressForPlatform(rig->platform, "clEnqueueMemcpyINTEL");
    __typeof__(&clEnqueueSVMMemFill) fill =
        clGetExtensionFunctionAddressForPlatform(rig->platform, "clEnqueueMemFillINTEL");
    CL_OK(fill(queue, memory, "y", 1, 204, 0, NULL, NULL));
    CL_OK(copy(queue, CL_TRUE, host, memory, 205, 0, NULL, NULL));
    REQUIRE(host[203] == 'y');
    clSVMFree(rig->context, memory);
}

static void transfers(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_mem other = clCreateBuffer(rig.context, 0, 4096, NULL, NULL);
    buffer_transfers(&rig, other);
    image_transfers(&rig);
    shared_transfers(&rig);
    CL_OK(clFinish(rig.queue));
    CL_OK(clReleaseMemObject(other));
    cl_rig_close(&rig);
}

static void check_transfers(const struct run *run)
{
    static const struct {
        int bytes;
        const char *name;
    } expected[] = {
        {101, "WriteBuffer"},       {102, "ReadBuffer"},         {103, "CopyBuffer"},
        {104, "FillBuffer"},        {105, "WriteBufferRect"},    {106, "ReadBufferRect"},
        {107, "CopyBufferRect"},    {108, "MapBuffer"},          {704, "WriteImage"},
        {768, "ReadImage"},         {832, "CopyImage"},          {896, "FillImage"},
        {960, "CopyImageToBuffer"}, {1024, "CopyBufferToImage"}, {1088, "MapImage"},
        {201, "SVMMemcpy"},         {202, "SVMMemFill"},         {203, "SVMMap"},
        {204, "MemFillINTEL"},      {205, "MemcpyINTEL"},
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const char *name = test_format("clEnqueue%s", expected[i].name);
        yajl_val zone = transfer_of(run, expected[i].bytes);
        assert_string_equal(event_string(zone, "name"), name);
        assert_true(has_arrow(cpu_zone(run, name, 0), zone));
    }
    assert_int_equal(gpu_zones(run, .name = "clEnqueueUnmapMemObject"), 2);
    assert_int_equal(gpu_zones(run, .name = "clEnqueueMigrateMemObjects"), 1);
    assert_int_equal(gpu_zones(run, .name = "clEnqueueSVMUnmap"), 1);
    assert_int_equal(gpu_zones(run, .kind = "transfer"), COUNT_OF(expected) + 4);
}

/* 1 on the first queue; 2 waits for it; 3 by a marker; 4 by a barrier; 5 for a user event. */
static void wait_lists(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_command_queue queues[] = {cl_rig_queue(&rig, 0), cl_rig_queue(&rig, 0),
                                 cl_rig_queue(&rig, 0)};
    cl_event first, event, marker;
    cl_rig_fill(&rig, rig.queue, 1, NULL, &first);
    cl_rig_fill(&rig, queues[0], 2, first, &event);
    CL_OK(clEnqueueMarkerWithWaitList(queues[0], 0, NULL, &marker));
    cl_rig_fill(&rig, queues[1], 3, marker, NULL);
    CL_OK(clEnqueueBarrierWithWaitList(queues[2], 1, &first, NULL));
    cl_rig_fill(&rig, queues[2], 4, NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        CL_OK(clFinish(queues[i]));
        CL_OK(clReleaseCommandQueue(queues[i]));
    }
    CL_OK(clReleaseEvent(first) | clReleaseEvent(event) | clReleaseEvent(marker));
    cl_event user = cl_rig_user_event(&rig); /* likely with the handle of one of those */
    cl_rig_fill(&rig, rig.queue, 5, user, NULL);
    cl_rig_end_user_event(user, CL_COMPLETE);
    CL_OK(clFinish(rig.queue));
    cl_rig_close(&rig);
}

static void check_wait_lists(const struct run *run)
{
    for (int from = 1; from <= 5; from++) {
        for (int to = 1; to <= 5; to++)
            assert_int_equal(has_arrow(transfer_of(run, from), transfer_of(run, to)),
                             (from == 1 && (to == 2 || to == 4)) || (from == 2 && to == 3));
    }
    for (size_t i = 0; i < 4; i++)
        assert_true(has_arrow(transfer_of(run, (int64_t)i + 2), cpu_zone(run, "clFinish", i)));
    assert_int_equal(gpu_zones(run, .kind = NULL), 5);
}

static void refused(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event untouched = (cl_event)host;
    cl_event event = untouched;
    cl_int error;
    REQUIRE(clEnqueueFillBuffer(rig.queue, rig.buffer, "", 1, 0, 1, 1, NULL, &event) ==
            CL_INVALID_EVENT_WAIT_LIST);
    REQUIRE(clEnqueueReadBufferRect(rig.queue, rig.buffer, CL_TRUE, zero, zero, NULL, 0, 0, 0, 0,
                                    host, 0, NULL, NULL) == CL_INVALID_VALUE);
    REQUIRE(!clEnqueueMapBuffer(rig.queue, rig.buffer, CL_TRUE, CL_MAP_READ, 0, 1 << 30, 0, NULL,
                                NULL, &error));
    REQUIRE(error == CL_INVALID_VALUE && event == untouched);
    REQUIRE(clWaitForEvents(1, NULL) == CL_INVALID_VALUE);
    cl_rig_close(&rig);
}

static void blocking_or_not(void)
{
    struct cl_rig rig = cl_rig_open(0);
    int word = 0;
    for (cl_bool blocks = CL_FALSE; blocks <= CL_TRUE; blocks++) {
        CL_OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, blocks, 0, 4, &word, 0, NULL, NULL));
        CL_OK(clEnqueueReadBuffer(rig.queue, rig.buffer, blocks, 0, 4, &word, 0, NULL, NULL));
        void *mapping = clEnqueueMapBuffer(rig.queue, rig.buffer, blocks, CL_MAP_READ, 0, 4, 0,
                                           NULL, NULL, NULL);
        CL_OK(clEnqueueUnmapMemObject(rig.queue, rig.buffer, mapping, 0, NULL, NULL));
    }
    CL_OK(clFinish(rig.queue));
    cl_rig_close(&rig);
}

static void check_blocking_or_not(const struct run *run)
{
    static const char *const calls[] = {"clEnqueueWriteBuffer", "clEnqueueReadBuffer",
                                        "clEnqueueMapBuffer"};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        assert_null(event_field(cpu_zone(run, calls[i], 0), "args.blocking"));
        assert_int_equal(event_integer(cpu_zone(run, calls[i], 1), "args.blocking"), 1);
    }
    assert_null(event_field(cpu_zone(run, "clEnqueueUnmapMemObject", 1), "args.blocking"));
}

struct gated_fill {
    cl_event gate, fill;
};

static bool fill_is_done(void *work)
{
    cl_int status;
    CL_OK(clGetEventInfo(((struct gated_fill *)work)->fill, CL_EVENT_COMMAND_EXECUTION_STATUS,
                         sizeof status, &status, NULL));
    return status == CL_COMPLETE;
}

static void gate_open(void *work)
{
    cl_rig_end_user_event(((struct gated_fill *)work)->gate, CL_COMPLETE);
}

static void polls(void)
{
    struct cl_rig rig = cl_rig_open(0);
    for (enum between_polls between = POLLS_SPIN; between <= POLLS_WORK; between++) {
        struct gated_fill work = {.gate = cl_rig_user_event(&rig)};
        cl_rig_fill(&rig, rig.queue, 1, work.gate, &work.fill);
        CL_OK(clFlush(rig.queue));
        poll_until_done(between, fill_is_done, gate_open, &work);
        CL_OK(clReleaseEvent(work.fill));
    }
    cl_rig_close(&rig);
}

static void check_polls(const struct run *run)
{
    assert_polled(&run->timeline, 2);
}

static const struct traced_case cases[] = {
    {"a kernel has its name and work sizes", kernels, check_kernels, .layers = WITH_LAYER},
    {"a kernel's name may be long", long_name, check_long_name, WITH_LAYER,
     .environment = {"MOCK_FAULT=", "MOCK_KERNEL_NAME=" LONG_NAME}},
    {"compiling and linking are CPU zones", compile_and_link, check_compile_and_link,
     .layers = WITH_LAYER},
    {"the four times are the driver's", profiled_nap, check_four_times, .layers = WITH_LAYER},
    {"each transfer has its bytes", transfers, check_transfers, WITH_LAYER,
     .environment = {"MOCK_FAULT="}},
    {"arrows follow wait lists", wait_lists, check_wait_lists, .layers = WITH_LAYER},
    {"only a call that blocks says so", blocking_or_not, check_blocking_or_not,
     .layers = WITH_LAYER},
    {"polling is a wait, unless there is work between", polls, check_polls, .layers = WITH_LAYER},
    {"a refused enqueue keeps its error", refused, NULL, WITH_LAYER, .loss = "submit_failed",
     .loss_count = 3},
};

OPENCL_MAIN(cases)
