/* Commands that end out of order, in failure, late or never; and very many of them. */
#include "tests/opencl/rig.h"
#include "tests/support/await.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ANY_ORDER CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE

enum { HELD = 100, THREADS = 8, EACH = 250, QUEUES = 300, ROUND = 1000, IN_FLIGHT_LIMIT = 1000000 };

/* Nothing but the collector's thread can find the one that is done, behind those that are not. */
static void killed_behind_pending(void)
{
    struct cl_rig rig = cl_rig_open(ANY_ORDER);
    cl_event never = cl_rig_user_event(&rig);
    for (int i = 0; i < HELD; i++)
        cl_rig_fill(&rig, rig.queue, 1, never, NULL);
    cl_rig_nap(rig.queue, 1, NULL);
    CL_OK(clFlush(rig.queue));
    await_gpu_zones("kernel", 1);
    raise(SIGKILL);
}

static void check_nap(const struct run *run)
{
    assert_holds_nap(run, only_gpu_zone(run, .kind = "kernel"), 0);
}

static void overtaking(void)
{
    struct cl_rig rig = cl_rig_open(ANY_ORDER);
    cl_event gate = cl_rig_user_event(&rig), second;
    cl_rig_fill(&rig, rig.queue, 1, gate, NULL);
    cl_rig_fill(&rig, rig.queue, 2, NULL, &second);
    CL_OK(clWaitForEvents(1, &second));
    CL_OK(clReleaseEvent(second));
    usleep(30000);
    child_tell("opened", child_now_ns());
    cl_rig_end_user_event(gate, CL_COMPLETE);
    CL_OK(clFinish(rig.queue));
    cl_rig_close(&rig);
}

static void check_overtaking(const struct run *run)
{
    yajl_val held = transfer_of(run, 1);
    int64_t opened_ns = run_told(run, "opened", 0);
    assert_not_after(held, event_integer(held, "args.queued_ns"), opened_ns - 30000000);
    assert_not_after(held, opened_ns, event_integer(held, "start_ns"));
    yajl_val second = transfer_of(run, 2);
    assert_not_after(second, event_integer(second, "end_ns"), opened_ns - 30000000);
}

/* What a failure does to the rest of the queue is up to the driver. No cl_rig_close(): PoCL itself
 * keeps what failed. */
static void failing(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event gate = cl_rig_user_event(&rig), doomed;
    cl_rig_fill(&rig, rig.queue, 1, gate, &doomed);
    CL_OK(clSetUserEventStatus(gate, -1));
    cl_int status;
    CL_OK(clGetEventInfo(doomed, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &status, NULL));
    REQUIRE(status < 0);
    cl_rig_nap(rig.queue, 1, NULL);
    CL_OK(clFinish(rig.queue));
}

/* A failed command has no end time, so only its status can show that it is over. */
static void failing_long_before_exit(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event gate = cl_rig_user_event(&rig), doomed;
    cl_rig_fill(&rig, rig.queue, 1, gate, &doomed);
    CL_OK(clSetUserEventStatus(gate, -1));
    cl_uint held, references;
    CL_OK(clGetEventInfo(doomed, CL_EVENT_REFERENCE_COUNT, sizeof held, &held, NULL));
    for (references = held; references == held && held > 1; usleep(1000))
        CL_OK(
            clGetEventInfo(doomed, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, NULL));
}

/* On AMD the queue's release would wait for the gate. */
static void all_released_early(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event gate = cl_rig_user_event(&rig), event;
    cl_rig_fill(&rig, rig.queue, 1, gate, NULL);
    cl_rig_nap(rig.queue, 1000, &event);
    CL_OK(clReleaseEvent(event));
    CL_OK(clReleaseCommandQueue(rig.queue));
    rig.queue = NULL;
    cl_rig_end_user_event(gate, CL_COMPLETE);
    cl_rig_close(&rig);
}

static void exit_with_work_held(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_rig_nap(rig.queue, 1, NULL);
    CL_OK(clFinish(rig.queue));
    cl_rig_fill(&rig, rig.queue, 1, cl_rig_user_event(&rig), NULL);
}

static void check_unfinished(const struct run *run)
{
    check_nap(run);
    timeline_only(&run->timeline, .type = "unfinished_gpu_zone", .name = "clEnqueueFillBuffer");
}

static pthread_barrier_t called_back;

static void CL_CALLBACK enqueue_in_callback(cl_event event, cl_int status, void *data)
{
    const struct cl_rig *rig = data;
    (void)event;
    CL_OK(status);
    cl_rig_fill(rig, rig->queue, 2, NULL, NULL);
    pthread_barrier_wait(&called_back);
}

static void callback(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_command_queue first = cl_rig_queue(&rig, 0);
    cl_event gate = cl_rig_user_event(&rig), event;
    pthread_barrier_init(&called_back, NULL, 2);
    cl_rig_fill(&rig, first, 1, gate, &event);
    CL_OK(clSetEventCallback(event, CL_COMPLETE, enqueue_in_callback, &rig));
    CL_OK(clReleaseEvent(event));
    cl_rig_end_user_event(gate, CL_COMPLETE);
    CL_OK(clFlush(first));
    pthread_barrier_wait(&called_back);
    CL_OK(clFinish(rig.queue));
    CL_OK(clReleaseCommandQueue(first));
    cl_rig_close(&rig);
}

static void check_callback(const struct run *run)
{
    assert_int_equal(event_integer(transfer_of(run, 1), "submit_tid"), run->outcome.pid);
    assert_int_not_equal(event_integer(transfer_of(run, 2), "submit_tid"), run->outcome.pid);
}

/* Takes turns between the shared queue and its own, and between the ways of waiting. */
static void *enqueue_many(void *data)
{
    const struct cl_rig *rig = data;
    cl_command_queue own = cl_rig_queue(rig, ANY_ORDER);
    for (int i = 0; i < EACH; i++) {
        cl_event event;
        cl_rig_fill(rig, i % 2 ? own : rig->queue, 8, NULL, &event);
        if (i % 7 == 0)
            CL_OK(clWaitForEvents(1, &event));
        if (i % 50 == 0)
            CL_OK(clFinish(rig->queue));
        CL_OK(clReleaseEvent(event));
    }
    CL_OK(clFinish(own));
    CL_OK(clReleaseCommandQueue(own));
    return NULL;
}

static void many_threads(void)
{
    struct cl_rig rig = cl_rig_open(0);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, enqueue_many, &rig) == 0);
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
    CL_OK(clFinish(rig.queue));
    cl_rig_close(&rig);
}

static void check_many_threads(const struct run *run)
{
    assert_int_equal(gpu_zones(run, .kind = "transfer"), THREADS * EACH);
}

static void many_queues(void)
{
    struct cl_rig rig = cl_rig_open(0);
    for (int i = 0; i < QUEUES; i++) {
        cl_command_queue queue = cl_rig_queue(&rig, 0);
        gpu_zone_begin(queue, "job");
        cl_rig_fill(&rig, queue, 8, NULL, NULL);
        gpu_zone_end(queue);
        if (i % 2)
            CL_OK(clFinish(queue));
        CL_OK(clReleaseCommandQueue(queue));
    }
    cl_rig_close(&rig);
}

static void check_many_queues(const struct run *run)
{
    assert_int_equal(gpu_zones(run, .name = "job"), QUEUES);
    assert_int_equal(timeline_count(&run->timeline, .type = "queue"), QUEUES);
}

/* The child's exit handlers include ours, which must neither wait for the parent's work nor join
 * the parent's thread. Other drivers' handlers do not survive a fork. */
static void fork_with_work_held(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event gate = cl_rig_user_event(&rig);
    cl_rig_fill(&rig, rig.queue, 1, gate, NULL);
    cl_rig_nap(rig.queue, 1, NULL);
    await_other_threads_asleep();
    pid_t child = fork();
    if (child == 0)
        exit(0);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    cl_rig_end_user_event(gate, CL_COMPLETE);
    CL_OK(clFinish(rig.queue));
    cl_rig_close(&rig);
}

/* Waits by polling an event, which the layer does not see. */
static void run_kernels(const struct cl_rig *rig, cl_kernel kernel, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        cl_event last;
        for (int i = 1; i <= ROUND; i++)
            CL_OK(clEnqueueTask(rig->queue, kernel, 0, NULL, i == ROUND ? &last : NULL));
        CL_OK(clFlush(rig->queue));
        for (cl_int status = CL_QUEUED; status != CL_COMPLETE; usleep(200))
            CL_OK(clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &status, NULL));
        CL_OK(clReleaseEvent(last));
        await_other_threads_asleep(); /* a stalled collector would keep every event */
    }
    struct rusage usage;
    REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0);
    child_tell("peak KiB", usage.ru_maxrss);
}

static int rounds_in_all(void)
{
    return test_long() ? 1000 : 50;
}

static void many_kernels(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_kernel kernel = cl_rig_kernel(&rig, "count");
    run_kernels(&rig, kernel, rounds_in_all() / 10);
    run_kernels(&rig, kernel, rounds_in_all() / 10 * 9);
    CL_OK(clReleaseKernel(kernel));
    cl_rig_close(&rig);
}

static void check_many(const struct run *run)
{
    /* AddressSanitizer holds freed memory back. */
#ifndef __SANITIZE_ADDRESS__
    assert_in_range(run_told(run, "peak KiB", 1) - run_told(run, "peak KiB", 0), 0, 16384);
#endif
    const char *lines = scratch_path("trace.jsonl");
    assert_string_equal(run_gpuzone("convert", run->trace_path, "-o", lines).err, "");
    assert_string_equal(run_program("grep", "-c", "gpu_zone.*\"kind\":\"kernel\"", lines).out,
                        test_format("%d\n", rounds_in_all() * ROUND));
}

/* The driver needs a gigabyte to reach the limit, so only the long run does. */
static int held_in_all(void)
{
    return test_long() ? IN_FLIGHT_LIMIT + HELD : 10 * ROUND;
}

static void very_many_held(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event gate = cl_rig_user_event(&rig);
    for (int i = 0; i < held_in_all(); i++)
        cl_rig_fill(&rig, rig.queue, 1, i == 0 ? gate : NULL, NULL);
    cl_rig_end_user_event(gate, CL_COMPLETE);
    CL_OK(clFinish(rig.queue));
    await_other_threads_asleep();
    cl_rig_nap(rig.queue, 1, NULL);
    CL_OK(clFinish(rig.queue));
    cl_rig_close(&rig);
}

static void check_very_many_held(const struct run *run)
{
    const char *lines = scratch_path("trace.jsonl");
    const char *warnings = run_gpuzone("convert", run->trace_path, "-o", lines).err;
    if (test_long())
        assert_contains(warnings, test_format("lost %d (results_full)", HELD));
    assert_int_equal(count_occurrences(warnings, "\n"), test_long());
    assert_string_equal(run_program("grep", "-c", "\"kind\":\"transfer\"", lines).out,
                        test_format("%d\n", held_in_all() - (test_long() ? HELD : 0)));
    assert_string_equal(run_program("grep", "-c", "gpu_zone.*\"kind\":\"kernel\"", lines).out,
                        "1\n");
}

static const struct traced_case cases[] = {
    {"pending commands hold up no other, even at SIGKILL", killed_behind_pending, check_nap,
     WITH_LAYER, .environment = {NEEDS("overtaking")}, .loss = "never_finished", .loss_count = HELD,
     .signal = SIGKILL},
    {"a command overtakes one that waits for a user event", overtaking, check_overtaking,
     WITH_LAYER, .environment = {NEEDS("overtaking")}},
    {"a failed command is counted, and holds up no other", failing, check_nap, WITH_LAYER,
     .environment = {NEEDS("pocl")}, .loss = "command_failed", .loss_count = 1},
    {"a failed command's event is let go", failing_long_before_exit, NULL, WITH_LAYER,
     .environment = {NEEDS("pocl")}, .loss = "command_failed", .loss_count = 1},
    {"event and queue may be released before the command runs", all_released_early, check_nap,
     WITH_LAYER, .environment = {NEEDS("pocl")}},
    {"exit does not wait for ever, and names what never finished", exit_with_work_held,
     check_unfinished, WITH_LAYER, .loss = "never_finished", .loss_count = 1},
    {"a callback may enqueue", callback, check_callback, .layers = WITH_LAYER},
    {"many threads share a queue", many_threads, check_many_threads, WITH_LAYER,
     .environment = {NEEDS("out_of_order")}},
    {"hundreds of queues come and go", many_queues, .check = check_many_queues},
    {"a forked child leaves the parent's work alone", fork_with_work_held, check_nap, WITH_LAYER,
     .environment = {NEEDS("pocl")}},
    {"many kernels take no more memory than a tenth of them", many_kernels, check_many, WITH_LAYER,
     .is_huge = true},
    {"held commands are timed up to the limit, and counted past it", very_many_held,
     check_very_many_held, WITH_LAYER, .is_huge = true},
};

OPENCL_MAIN(cases)
