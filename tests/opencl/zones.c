/* The explicit calls, in what is particular to OpenCL; tests/contract has the rest. */
#include "tests/opencl/rig.h"
#include "tests/support/await.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

static void in_order(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_rig_nap(rig.queue, 10000, NULL);
    gpu_zone_begin(rig.queue, "middle");
    cl_rig_nap(rig.queue, 10000, NULL);
    gpu_zone_end(rig.queue);
    cl_rig_nap(rig.queue, 10000, NULL);
    CL_OK(clFinish(rig.queue));
    cl_rig_close(&rig);
}

static void check_in_order(const struct run *run)
{
    yajl_val zone = only_gpu_zone(run, .kind = "zone");
    assert_holds_nap(run, zone, 1);
    assert_not_after(zone, run_told(run, "ended", 0), event_integer(zone, "start_ns"));
    assert_not_after(zone, event_integer(zone, "end_ns"), run_told(run, "began", 2));
    assert_false(event_flag(zone, "approximate"));
    assert_int_equal(gpu_zones(run, .kind = NULL), run->with_layer ? 4 : 1);
}

static void around_commands(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event earlier;
    cl_rig_fill(&rig, rig.queue, 1, NULL, &earlier);
    gpu_zone_begin(rig.queue, "outer");
    gpu_zone_begin(rig.queue, "empty");
    gpu_zone_end(rig.queue);
    GPUZONE_OPENCL_EVENT_ZONE(earlier, "earlier");
    cl_rig_fill(&rig, rig.queue, 2, NULL, NULL);
    gpu_zone_begin(rig.queue, "inner");
    cl_rig_fill(&rig, rig.queue, 3, NULL, NULL);
    CL_OK(clFinish(rig.queue));
    gpu_zone_end(rig.queue);
    gpu_zone_begin(rig.queue, "empty too");
    gpu_zone_end(rig.queue);
    gpu_zone_end(rig.queue);
    CL_OK(clReleaseEvent(earlier));
    cl_rig_close(&rig);
}

static void assert_spans(yajl_val zone, yajl_val first, yajl_val last)
{
    assert_int_equal(event_integer(zone, "start_ns"), event_integer(first, "start_ns"));
    assert_int_equal(event_integer(zone, "end_ns"), event_integer(last, "end_ns"));
}

static void check_around_commands(const struct run *run)
{
    assert_spans(only_gpu_zone(run, .name = "outer"), transfer_of(run, 2), transfer_of(run, 3));
    assert_spans(only_gpu_zone(run, .name = "inner"), transfer_of(run, 3), transfer_of(run, 3));
    assert_int_equal(event_duration_ns(only_gpu_zone(run, .name = "empty")), 0);
    assert_int_equal(event_duration_ns(only_gpu_zone(run, .name = "empty too")), 0);
    yajl_val earlier = only_gpu_zone(run, .name = "earlier");
    assert_not_after(earlier, event_integer(earlier, "end_ns"),
                     event_integer(transfer_of(run, 1), "end_ns"));
}

static void check_around_commands_in_a_cut(const struct run *run)
{
    const char *cut = scratch_path("cut.gpuz");
    assert_int_equal(run_gpuzone("convert", run->trace_path, "--name", "outer", "-o", cut).status,
                     0);
    struct timeline timeline = timeline_load(cut);
    yajl_val whole = only_gpu_zone(run, .name = "outer");
    assert_spans(timeline_only(&timeline, .type = "gpu_zone"), whole, whole);
    assert_no_loss(&timeline);
    timeline_free(&timeline);
}

static void begun_and_no_more(void)
{
    struct cl_rig rig = cl_rig_open(0);
    gpu_zone_begin(rig.queue, "released");
    gpu_zone_begin(cl_rig_queue(&rig, 0), "left at exit");
    CL_OK(clReleaseCommandQueue(rig.queue));
}

static void ending_in_event_zone(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event first;
    gpu_zone_begin(rig.queue, "both");
    cl_rig_fill(&rig, rig.queue, 1, NULL, &first);
    cl_rig_nap(rig.queue, 10000, NULL);
    GPUZONE_OPENCL_EVENT_ZONE(first, "first");
    gpu_zone_end(rig.queue);
    CL_OK(clFinish(rig.queue) | clReleaseEvent(first));
    cl_rig_close(&rig);
}

static void check_ending_in_event_zone(const struct run *run)
{
    yajl_val zone = only_gpu_zone(run, .name = "both");
    assert_not_after(zone, event_integer(only_gpu_zone(run, .kind = "kernel"), "end_ns"),
                     event_integer(zone, "end_ns"));
    assert_true(event_flag(zone, "approximate"));
}

static void *read_blocking(void *argument)
{
    const struct cl_rig *rig = argument;
    char byte;
    CL_OK(clEnqueueReadBuffer(rig->queue, rig->buffer, CL_TRUE, 0, 1, &byte, 0, NULL, NULL));
    return NULL;
}

/* The read is enqueued before each zone, and returns before its command or after it. */
static void beside_a_blocking_thread(void)
{
    struct cl_rig rig = cl_rig_open(0);
    for (size_t is_late = 0; is_late < 2; is_late++) {
        pthread_t reader;
        cl_event gate = cl_rig_user_event(&rig);
        cl_rig_fill(&rig, rig.queue, 2, gate, NULL);
        REQUIRE(!pthread_create(&reader, NULL, read_blocking, &rig));
        await_other_threads_asleep();
        gpu_zone_begin(rig.queue, is_late ? "read is late" : "read is early");
        if (is_late)
            cl_rig_fill(&rig, rig.queue, 4, NULL, NULL);
        cl_rig_end_user_event(gate, CL_COMPLETE);
        REQUIRE(!pthread_join(reader, NULL));
        if (!is_late)
            cl_rig_fill(&rig, rig.queue, 3, NULL, NULL);
        gpu_zone_end(rig.queue);
        CL_OK(clFinish(rig.queue));
    }
    cl_rig_close(&rig);
}

static void check_beside_a_blocking_thread(const struct run *run)
{
    yajl_val early = only_gpu_zone(run, .name = "read is early");
    assert_spans(early, transfer_of(run, 3), transfer_of(run, 3));
    assert_false(event_flag(early, "approximate"));
    yajl_val late = only_gpu_zone(run, .name = "read is late"), own = transfer_of(run, 4);
    assert_int_equal(event_integer(late, "start_ns"), event_integer(own, "start_ns"));
    assert_not_after(late, event_integer(own, "end_ns"), event_integer(late, "end_ns"));
    assert_true(event_flag(late, "approximate"));
}

/* With a barrier for the begin, the wait would never return. */
static void out_of_order(void)
{
    struct cl_rig rig = cl_rig_open(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = cl_rig_user_event(&rig), nap;
    cl_rig_fill(&rig, rig.queue, 1, gate, NULL);
    gpu_zone_begin(rig.queue, "loose");
    cl_rig_nap(rig.queue, 1000, &nap);
    gpu_zone_end(rig.queue);
    CL_OK(clWaitForEvents(1, &nap));
    CL_OK(clReleaseEvent(nap));
    cl_rig_end_user_event(gate, CL_COMPLETE);
    CL_OK(clFinish(rig.queue));
    cl_rig_close(&rig);
}

static void check_out_of_order(const struct run *run)
{
    yajl_val zone = only_gpu_zone(run, .kind = "zone");
    assert_true(event_flag(zone, "approximate"));
    const char *key = strstr(run->outcome.out, "<ended>") ? "ended" : "no nap";
    assert_not_after(zone, run_told(run, key, 0), event_integer(zone, "end_ns"));
}

static void event_zones(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event finished, waiting, gate = cl_rig_user_event(&rig);
    child_tell("enqueued", child_now_ns());
    cl_rig_nap(rig.queue, 5000, &finished);
    CL_OK(clFinish(rig.queue));
    usleep(50000);
    child_tell("line", __LINE__ + 1);
    GPUZONE_OPENCL_EVENT_ZONE(finished, "finished");

    cl_rig_fill(&rig, rig.queue, 1, gate, NULL);
    child_tell("enqueued", child_now_ns());
    cl_rig_nap(rig.queue, 5000, &waiting);
    GPUZONE_OPENCL_EVENT_ZONE(waiting, "waiting");
    CL_OK(clReleaseEvent(finished) | clReleaseEvent(waiting));
    usleep(30000);
    cl_rig_end_user_event(gate, CL_COMPLETE);
    CL_OK(clFinish(rig.queue));
    cl_rig_close(&rig);
}

static void check_event_zones(const struct run *run)
{
    static const char *const names[] = {"finished", "waiting"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        yajl_val zone = only_gpu_zone(run, .kind = "zone", .name = names[i]);
        assert_holds_nap(run, zone, i);
        assert_not_after(zone, run_told(run, "enqueued", i), event_integer(zone, "start_ns"));
        /* A past enqueue is estimated, and on the early side by a 512th of its age. */
        assert_not_after(zone, run_told(run, "enqueued", i) - 20000000,
                         event_integer(zone, "submit_ns"));
        if (run->with_layer) {
            yajl_val kernel = timeline_nth(&run->timeline, i, .type = "gpu_zone", .kind = "kernel");
            assert_int_equal(event_integer(zone, "submit_ns"), event_integer(kernel, "submit_ns"));
            assert_in_range(event_duration_ns(zone), event_duration_ns(kernel) - 100,
                            event_duration_ns(kernel) + 100);
        }
    }
    assert_int_equal(event_integer(only_gpu_zone(run, .name = "finished"), "line"),
                     run_told(run, "line", 0));
}

static void running_at_stop(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event event;
    cl_rig_nap(rig.queue, 100000000, &event);
    for (cl_int status = CL_QUEUED; status != CL_RUNNING; usleep(1000))
        CL_OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &status, NULL));
    GPUZONE_OPENCL_EVENT_ZONE(event, "hung");
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
    _exit(0);
}

static void check_hung(const struct run *run)
{
    timeline_only(&run->timeline, .type = "unfinished_gpu_zone", .name = "hung");
}

static void no_profiling(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_command_queue queue = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    cl_event event;
    gpu_zone_begin(queue, "lost");
    cl_rig_fill(&rig, queue, 1, NULL, &event);
    gpu_zone_end(queue);
    GPUZONE_OPENCL_EVENT_ZONE(event, "lost too");
    CL_OK(clFinish(queue));
    CL_OK(clReleaseEvent(event) | clReleaseCommandQueue(queue));
    cl_rig_close(&rig);
}

static void no_target(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event user = cl_rig_user_event(&rig);
    gpu_zone_begin((cl_command_queue)NULL, "lost");
    gpu_zone_end((cl_command_queue)NULL);
    GPUZONE_OPENCL_EVENT_ZONE(NULL, "lost");
    GPUZONE_OPENCL_EVENT_ZONE(user, "lost");
    cl_rig_end_user_event(user, CL_COMPLETE);
    cl_rig_close(&rig);
}

static void check_only_the_zone(const struct run *run)
{
    assert_holds_nap(run, only_gpu_zone(run, .kind = NULL), 1);
    assert_int_equal(timeline_count(&run->timeline, .type = "cpu_zone"), 0);
}

static void as_if_no_layer(void)
{
    child_has_layer = false;
    in_order();
}

/* The same times in a later submit look like results that a driver left over. */
static void zones_of_one_event(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event event, gate = cl_rig_user_event(&rig);
    cl_rig_fill(&rig, rig.queue, 1, gate, &event);
    for (int i = 0; i < 3; i++)
        GPUZONE_OPENCL_EVENT_ZONE(event, "same");
    cl_rig_end_user_event(gate, CL_COMPLETE);
    CL_OK(clFinish(rig.queue));
    for (int i = 0; i < 3; i++)
        GPUZONE_OPENCL_EVENT_ZONE(event, "same");
    CL_OK(clReleaseEvent(event));
    cl_rig_close(&rig);
}

static void check_zones_of_one_event(const struct run *run)
{
    assert_int_equal(gpu_zones(run, .name = "same"), 6);
}

enum { BURSTS = 12, BURST_SIZE = 100 };

/* Without the layer the program's own thread collects these, and the other samples the clock. */
static void bursts(void)
{
    struct cl_rig rig = cl_rig_open(0);
    for (int burst = 0; burst < BURSTS; burst++) {
        cl_event event, gate = cl_rig_user_event(&rig);
        for (int i = 0; i < BURST_SIZE; i++) {
            cl_rig_fill(&rig, rig.queue, 1, gate, &event);
            GPUZONE_OPENCL_EVENT_ZONE(event, "fill");
            CL_OK(clReleaseEvent(event));
        }
        child_tell("opened", child_now_ns());
        cl_rig_end_user_event(gate, CL_COMPLETE);
        CL_OK(clFinish(rig.queue));
        child_tell("finished", child_now_ns());
        /* The bursts after the long rest end before the clock is sampled again. */
        usleep(burst == BURSTS / 2 ? 130000 : 1000);
    }
    cl_rig_close(&rig);
}

static void check_bursts(const struct run *run)
{
    assert_int_equal(gpu_zones(run, .name = "fill"), BURSTS * BURST_SIZE);
    timeline_each (zone, &run->timeline, .type = "gpu_zone", .name = "fill") {
        const int64_t error_ns = event_integer(zone, "error_ns");
        bool is_in_a_burst = false;
        for (size_t i = 0; i < BURSTS; i++)
            is_in_a_burst |=
                event_integer(zone, "start_ns") + error_ns >= run_told(run, "opened", i) &&
                event_integer(zone, "end_ns") - error_ns <= run_told(run, "finished", i);
        assert_true(is_in_a_burst);
    }
}

static void CL_CALLBACK zone_on_completion(cl_event event, cl_int status, void *called)
{
    REQUIRE(status == CL_COMPLETE);
    usleep(100);
    GPUZONE_OPENCL_EVENT_ZONE(event, "called back");
    CL_OK(clReleaseEvent(event));
    sem_post(called);
}

/* Each comes after a lull, and so collects on the driver's own thread. */
static void zones_in_callbacks(void)
{
    static sem_t called;
    REQUIRE(sem_init(&called, 0, 0) == 0);
    struct cl_rig rig = cl_rig_open(0);
    cl_event event, gate = cl_rig_user_event(&rig);
    for (int i = 0; i < BURST_SIZE; i++) {
        cl_rig_fill(&rig, rig.queue, 1, gate, &event);
        CL_OK(clSetEventCallback(event, CL_COMPLETE, zone_on_completion, &called));
    }
    cl_rig_end_user_event(gate, CL_COMPLETE);
    CL_OK(clFinish(rig.queue));
    for (int i = 0; i < BURST_SIZE; i++)
        REQUIRE(sem_wait(&called) == 0);
    cl_rig_close(&rig);
}

static void check_zones_in_callbacks(const struct run *run)
{
    assert_int_equal(gpu_zones(run, .name = "called back"), BURST_SIZE);
}

static const struct traced_case cases[] = {
    {"a zone holds its own commands and no others", in_order, check_in_order,
     .environment = {NEEDS("native_kernels")}},
    {"a zone's edges are its commands'", around_commands, check_around_commands,
     .layers = WITH_LAYER},
    {"such a zone outlives a cut", around_commands, check_around_commands_in_a_cut,
     .layers = WITH_LAYER},
    {"a zone with no command and no end is counted", begun_and_no_more, NULL, WITH_LAYER,
     .loss = "no_work", .loss_count = 2},
    {"such a zone enqueues no marker", around_commands, check_around_commands, WITH_LAYER,
     .environment = {"MOCK_FAULT=no_markers"}},
    {"an earlier event's zone does not cut a zone short", ending_in_event_zone,
     check_ending_in_event_zone, .layers = WITH_LAYER},
    {"another thread's blocking call is not a zone's edge", beside_a_blocking_thread,
     check_beside_a_blocking_thread, WITH_LAYER, .environment = {NEEDS("pocl")}},
    {"out of order, a zone is approximate and bars nothing", out_of_order, check_out_of_order,
     .environment = {NEEDS("overtaking")}},
    {"an event's zone is its command's", event_zones, .check = check_event_zones},
    {"an event's zone is its command's, by the timer", event_zones, check_event_zones,
     .environment = {"MOCK_FAULT=timer", "MOCK_CLOCK=offset=-99999999999,drift_ppm=200"}},
    {"an event's zone is its command's, despite the timer", event_zones, check_event_zones,
     .environment = {"MOCK_FAULT=wrong_timer"}},
    {"bursts of events' zones keep their places", bursts, check_bursts, WITHOUT_LAYER,
     .environment = {"MOCK_CLOCK=offset=-99999999999,drift_ppm=200"}},
    {"bursts keep their places by the timer", bursts, check_bursts, WITHOUT_LAYER,
     .environment = {"MOCK_FAULT=timer", "MOCK_CLOCK=offset=-99999999999,drift_ppm=200"}},
    {"bursts keep their places despite the timer", bursts, check_bursts, WITHOUT_LAYER,
     .environment = {"MOCK_FAULT=wrong_timer"}},
    {"a callback may give its event a zone", zones_in_callbacks, .check = check_zones_in_callbacks},
    {"one event may have several zones", zones_of_one_event, .check = check_zones_of_one_event},
    {"an event that runs on is unfinished", running_at_stop, check_hung, WITHOUT_LAYER,
     .environment = {NEEDS("native_kernels")}, .loss = "never_finished", .loss_count = 1},
    {"a queue with no profiling is explained", no_profiling, NULL, WITHOUT_LAYER,
     .loss = "no_timestamps", .loss_count = 2, .message = "CL_QUEUE_PROFILING_ENABLE"},
    {"what is no queue or command is explained", no_target, .loss = "unknown_device",
     .loss_count = 3, .message = "needs a command queue"},
    {"a refused marker costs one zone", in_order, NULL, WITHOUT_LAYER,
     .environment = {"MOCK_FAULT=no_markers"}, .loss = "submit_failed", .loss_count = 1},
    {"GPUZONE_API keeps the layer off, and zones on", as_if_no_layer, check_only_the_zone,
     WITH_LAYER, .environment = {"GPUZONE_API=vulkan,opengl"}},
    {"a mistyped GPUZONE_API is named", in_order, check_in_order, WITH_LAYER,
     .environment = {"GPUZONE_API=cuda", NEEDS("native_kernels")},
     .message = "GPUZONE_API=cuda is ignored"},
    {"the layer is off without GPUZONE=1", in_order, NULL, WITH_LAYER, .environment = {"GPUZONE=0"},
     .leaves_no_trace = true},
};

OPENCL_MAIN(cases)
