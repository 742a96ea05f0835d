/* AMD's runtime and rusticl, as mock_runtime.c plays them. */
#include "tests/opencl/mock_runtime.h"
#include "tests/opencl/rig.h"
#include "tests/support/await.h"

#include <semaphore.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 20, NAP_US = 1000, POLLS_US = 30000 };

#ifndef SYS_clock_gettime64
#define SYS_clock_gettime64 SYS_clock_gettime
#endif

/* The machine has been suspended, as the library sees it. */
__attribute__((visibility("default"))) int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    const bool is_boottime = clock_id == CLOCK_BOOTTIME;
    const long result = syscall(SYS_clock_gettime64, is_boottime ? CLOCK_MONOTONIC : clock_id, tp);
    tp->tv_sec += is_boottime ? MOCK_SLEPT_S : 0;
    return (int)result;
}

/* Fills are on the first clock, and naps on the second. */
static void run_rounds(cl_command_queue_properties flags, void (*after_nap)(cl_event event))
{
    struct cl_rig rig = cl_rig_open(flags);
    for (int i = 0; i < ROUNDS; i++) {
        cl_event fill, nap;
        cl_rig_fill(&rig, rig.queue, 1, NULL, &fill);
        cl_rig_nap(rig.queue, NAP_US, &nap);
        GPUZONE_OPENCL_EVENT_ZONE(fill, "fill");
        GPUZONE_OPENCL_EVENT_ZONE(nap, "nap");
        CL_OK(clFinish(rig.queue));
        if (after_nap)
            after_nap(nap);
        CL_OK(clReleaseEvent(fill) | clReleaseEvent(nap));
        usleep(2000);
    }
    cl_rig_close(&rig);
}

static void two_clocks(void)
{
    run_rounds(0, NULL);
}

static void check_two_clocks(const struct run *run)
{
    assert_int_equal(gpu_zones(run, .name = "fill"), ROUNDS);
    assert_int_equal(gpu_zones(run, .name = "nap"), ROUNDS);
    assert_int_equal(gpu_zones(run, .kind = "kernel"), run->with_layer ? ROUNDS : 0);
    size_t index = 0;
    timeline_each (zone, &run->timeline, .type = "gpu_zone", .name = "nap")
        assert_holds_nap(run, zone, index++);
    index = 0;
    timeline_each (zone, &run->timeline, .type = "gpu_zone", .kind = "kernel") {
        assert_holds_nap(run, zone, index++);
        assert_in_range(event_integer(zone, "args.submitted_ns"),
                        event_integer(zone, "args.queued_ns"), event_integer(zone, "start_ns"));
    }
}

static void tell_delay(cl_event nap)
{
    cl_ulong queued, start;
    CL_OK(clGetEventProfilingInfo(nap, CL_PROFILING_COMMAND_QUEUED, sizeof queued, &queued, NULL));
    CL_OK(clGetEventProfilingInfo(nap, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    child_tell("delay", (int64_t)(start - queued) - MOCK_SLEPT_NS);
}

static void two_known_clocks(void)
{
    run_rounds(CL_QUEUE_PROFILING_ENABLE, tell_delay);
}

/* A second clock that was fitted would be tens of microseconds off. */
static void check_two_known_clocks(const struct run *run)
{
    check_two_clocks(run);
    size_t index = 0;
    timeline_each (zone, &run->timeline, .type = "gpu_zone", .kind = "kernel") {
        const int64_t delay_ns = run_told(run, "delay", index++);
        const int64_t off_ns =
            event_integer(zone, "start_ns") - event_integer(zone, "args.queued_ns") - delay_ns;
        assert_in_range(off_ns < 0 ? -off_ns : off_ns, 0, 3000 + delay_ns / 500);
    }
}

/* The program waits for one command while the next is pending, and so it stays for a few polls. */
static void pending_work(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event first, second, gate = cl_rig_user_event(&rig);
    cl_rig_fill(&rig, rig.queue, 1, NULL, &first);
    cl_rig_fill(&rig, rig.queue, 2, gate, &second);
    CL_OK(clWaitForEvents(1, &first));
    usleep(POLLS_US);
    GPUZONE_OPENCL_EVENT_ZONE(second, "second");
    usleep(POLLS_US);
    cl_rig_end_user_event(gate, CL_COMPLETE);
    CL_OK(clFinish(rig.queue));
    CL_OK(clReleaseEvent(first) | clReleaseEvent(second));
    cl_rig_close(&rig);
}

static void check_undisturbed(const struct run *run)
{
    assert_lacks(run->outcome.out, "<disturbed>");
    assert_int_equal(gpu_zones(run, .kind = NULL), run->with_layer ? 3 : 1);
}

static sem_t has_begun, may_end;

static void run_until_told(void *unused)
{
    (void)unused;
    child_tell("began", child_now_ns());
    sem_post(&has_begun);
    sem_wait(&may_end);
    child_tell("ended", child_now_ns());
}

static void zone_for_running_command(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event event;
    REQUIRE(!sem_init(&has_begun, 0, 0) && !sem_init(&may_end, 0, 0));
    CL_OK(
        clEnqueueNativeKernel(rig.queue, run_until_told, NULL, 0, 0, NULL, NULL, 0, NULL, &event));
    CL_OK(clFlush(rig.queue));
    REQUIRE(sem_wait(&has_begun) == 0);
    usleep(POLLS_US);
    GPUZONE_OPENCL_EVENT_ZONE(event, "running");
    sem_post(&may_end);
    CL_OK(clFinish(rig.queue) | clReleaseEvent(event));
    cl_rig_close(&rig);
}

static void check_running_command(const struct run *run)
{
    assert_holds_nap(run, only_gpu_zone(run, .name = "running"), 0);
}

static void zone_by_markers(void)
{
    struct cl_rig rig = cl_rig_open(0);
    gpu_zone_begin(rig.queue, "zone");
    cl_rig_nap(rig.queue, NAP_US, NULL);
    CL_OK(clFinish(rig.queue));
    gpu_zone_end(rig.queue);
    CL_OK(clFinish(rig.queue));
    cl_rig_close(&rig);
}

static void check_zone_by_markers(const struct run *run)
{
    yajl_val zone = only_gpu_zone(run, .kind = "zone");
    assert_holds_nap(run, zone, 0);
    assert_int_equal(event_flag(zone, "approximate"), !run->with_layer);
}

static void unknown_extension(void)
{
    struct cl_rig rig = cl_rig_open(0);
    __typeof__(&clEnqueueNativeKernel) enqueue =
        clGetExtensionFunctionAddressForPlatform(rig.platform, "clEnqueueUnheardOfEXT");
    REQUIRE(!sem_init(&has_begun, 0, 0) && !sem_init(&may_end, 0, 0));
    gpu_zone_begin(rig.queue, "running");
    CL_OK(enqueue(rig.queue, run_until_told, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
    gpu_zone_end(rig.queue);
    usleep(POLLS_US);
    sem_post(&may_end);
    CL_OK(clFinish(rig.queue));
    cl_rig_close(&rig);
}

static void kernel_with_children(void)
{
    struct cl_rig rig = cl_rig_open(0);
    const cl_queue_properties list[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    cl_command_queue on_device =
        clCreateCommandQueueWithProperties(rig.context, rig.device, list, NULL);
    cl_kernel kernel = cl_rig_kernel(&rig, "parent");
    CL_OK(clEnqueueTask(rig.queue, kernel, 0, NULL, NULL));
    CL_OK(clFinish(rig.queue));
    CL_OK(clReleaseKernel(kernel) | clReleaseCommandQueue(on_device));
    cl_rig_close(&rig);
}

static void check_children(const struct run *run)
{
    yajl_val zone = only_gpu_zone(run, .name = "parent");
    assert_true(event_integer(zone, "end_ns") > event_integer(zone, "start_ns"));
}

/* The command never ends, so a wait for it would hang. */
static void end_behind_running_command(void)
{
    struct cl_rig rig = cl_rig_open(0);
    REQUIRE(!sem_init(&has_begun, 0, 0) && !sem_init(&may_end, 0, 0));
    cl_rig_fill(&rig, rig.queue, 1, NULL, NULL);
    CL_OK(clEnqueueNativeKernel(rig.queue, run_until_told, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
    CL_OK(clFlush(rig.queue));
    REQUIRE(sem_wait(&has_begun) == 0);
    await_gpu_zones("transfer", 1);
    if (!getenv("STOPS"))
        return;
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
    _exit(0);
}

static void check_ended_first(const struct run *run)
{
    transfer_of(run, 1);
}

#define TIMER "MOCK_FAULT=timer"

static const struct traced_case cases[] = {
    {"kernels on a second clock, by the timer", two_clocks, check_two_clocks,
     .environment = {"MOCK_RUNTIME=second_clock", TIMER}},
    {"kernels on a second clock, by brackets", two_clocks, check_two_clocks,
     .environment = {"MOCK_RUNTIME=second_clock"}},
    {"AMD's second clock is known exactly", two_known_clocks, check_two_known_clocks, WITH_LAYER,
     .environment = {"MOCK_RUNTIME=amd,second_clock", TIMER}},
    {"AMD is not asked for a pending command's status", pending_work, check_undisturbed,
     .environment = {"MOCK_RUNTIME=amd,status_drains"}},
    {"no thread of the program's asks rusticl about a pending command", pending_work,
     check_undisturbed, .environment = {"MOCK_RUNTIME=rusticl,questions_block"}},
    {"a running command may be said to be submitted", zone_for_running_command,
     check_running_command, .environment = {"MOCK_RUNTIME=status_lags"}},
    {"AMD's markers have a neighbour's time", zone_by_markers, check_zone_by_markers,
     .environment = {"MOCK_RUNTIME=amd,early_markers"}},
    {"a zone holds the work of an unknown extension", unknown_extension, check_running_command,
     WITHOUT_LAYER, .environment = {"MOCK_RUNTIME="}},
    {"the layer counts such work too", unknown_extension, check_running_command, WITH_LAYER,
     .environment = {"MOCK_RUNTIME="}, .loss = "unknown_command", .loss_count = 1,
     .message = "clEnqueueUnheardOfEXT"},
    {"a kernel's zone holds its children, which are counted", kernel_with_children, check_children,
     WITH_LAYER, .environment = {"MOCK_RUNTIME=children"}, .loss = "device_enqueue",
     .loss_count = 1},
    {"a stop does not wait for rusticl's running command", end_behind_running_command,
     check_ended_first, .environment = {"MOCK_RUNTIME=rusticl,questions_wait", "STOPS=1"},
     .layers = WITH_LAYER, .loss = "never_finished", .loss_count = 1},
    {"nor does an exit", end_behind_running_command, check_ended_first, WITH_LAYER,
     .environment = {"MOCK_RUNTIME=rusticl,questions_wait"}, .loss = "never_finished",
     .loss_count = 1},
};

OPENCL_MAIN(cases)
