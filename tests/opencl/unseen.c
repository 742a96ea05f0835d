/* Commands that bypass the loader's table, or whose calls give no chance to write them; and a
 * process in which no thread can look for them. */
#include "tests/opencl/rig.h"
#include "tests/support/no_threads.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

enum { ROUNDS = 50 };

#define LOOK_UP(rig, name, like) \
    ((__typeof__(&(like)))clGetExtensionFunctionAddressForPlatform((rig).platform, #name))

typedef cl_int (*semaphore_enqueuer)(cl_command_queue queue, cl_uint count, const void *semaphores,
                                     const void *values, cl_uint wait_count, const cl_event *waits,
                                     cl_event *event);

static void extensions(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_command_queue queue = rig.queue;
    void *shared = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 64, 0);
    CL_OK(LOOK_UP(rig, clEnqueueSVMMapARM, clEnqueueSVMMap)(queue, CL_TRUE, CL_MAP_READ, shared, 48,
                                                            0, NULL, NULL));
    CL_OK(LOOK_UP(rig, clEnqueueSVMUnmapARM, clEnqueueSVMUnmap)(queue, shared, 0, NULL, NULL));
    CL_OK(LOOK_UP(rig, clEnqueueMigrateMemObjectEXT,
                  clEnqueueMigrateMemObjects)(queue, 1, &rig.buffer, 0, 0, NULL, NULL));
    CL_OK(LOOK_UP(rig, clEnqueueAcquireExternalMemObjectsKHR,
                  clEnqueueAcquireGLObjects)(queue, 1, &rig.buffer, 0, NULL, NULL));
    CL_OK(LOOK_UP(rig, clEnqueueAcquireGLObjects, clEnqueueAcquireGLObjects)(queue, 1, &rig.buffer,
                                                                             0, NULL, NULL));
    CL_OK(LOOK_UP(rig, clEnqueueReleaseGLObjects, clEnqueueReleaseGLObjects)(queue, 1, &rig.buffer,
                                                                             0, NULL, NULL));
    CL_OK(LOOK_UP(rig, clEnqueueSignalSemaphoresKHR, *(semaphore_enqueuer)0)(queue, 0, NULL, NULL,
                                                                             0, NULL, NULL));
    CL_OK(clFinish(queue));
    clSVMFree(rig.context, shared);
    cl_rig_close(&rig);
}

static void check_extensions(const struct run *run)
{
    static const char *const names[] = {
        "clEnqueueSVMMapARM",           "clEnqueueSVMUnmapARM",
        "clEnqueueMigrateMemObjectEXT", "clEnqueueAcquireExternalMemObjectsKHR",
        "clEnqueueAcquireGLObjects",    "clEnqueueReleaseGLObjects"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        only_gpu_zone(run, .kind = "transfer", .name = names[i]);
    assert_int_equal(gpu_zones(run, .kind = NULL), COUNT_OF(names));
    assert_string_equal(event_string(transfer_of(run, 48), "name"), names[0]);
}

static cl_uint references_of(cl_command_queue queue)
{
    cl_uint count;
    CL_OK(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static void *read_for_ever(void *data)
{
    const struct cl_rig *rig = data;
    cl_event never = cl_rig_user_event(rig);
    char byte;
    clEnqueueReadBuffer(rig->queue, rig->buffer, CL_TRUE, 0, 1, &byte, 1, &never, NULL);
    return NULL;
}

/* On PoCL a command's event holds its queue. */
static void killed_in_blocking_call(void)
{
    struct cl_rig rig = cl_rig_open(0);
    const cl_uint references = references_of(rig.queue);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, read_for_ever, &rig) == 0);
    while (references_of(rig.queue) == references)
        usleep(1000);
    raise(SIGKILL);
}

static void await_status(cl_event event, cl_int wanted)
{
    for (cl_int status = CL_QUEUED; status > wanted;)
        CL_OK(
            clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
}

static void run_for_ever(void *unused)
{
    (void)unused;
    for (;;)
        pause();
}

static void killed_with_event_running(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event event;
    CL_OK(clEnqueueNativeKernel(rig.queue, run_for_ever, NULL, 0, 0, NULL, NULL, 0, NULL, &event));
    CL_OK(clFlush(rig.queue));
    await_status(event, CL_SUBMITTED);
    GPUZONE_OPENCL_EVENT_ZONE(event, "running");
    raise(SIGKILL);
}

/* The program's last call must have collected the last command. */
static void without_thread(void)
{
    struct cl_rig rig = cl_rig_open(0);
    REQUIRE(forbid_new_threads());
    for (int i = 0; i < ROUNDS; i++) {
        cl_event event;
        cl_rig_fill(&rig, rig.queue, 1, NULL, &event);
        CL_OK(clFlush(rig.queue));
        await_status(event, CL_COMPLETE);
        CL_OK(clReleaseEvent(event));
    }
    raise(SIGKILL);
}

static void check_without_thread(const struct run *run)
{
    assert_int_equal(gpu_zones(run, .kind = "transfer"), ROUNDS);
}

static void CL_CALLBACK post(cl_event event, cl_int status, void *semaphore)
{
    (void)event, (void)status;
    sem_post(semaphore);
}

/* The engine looks at other queues at most every 10 ms. */
static void forgotten_queue_without_thread(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_command_queue forgotten = cl_rig_queue(&rig, 0);
    cl_event event, gate = cl_rig_user_event(&rig);
    sem_t has_ended;
    REQUIRE(sem_init(&has_ended, 0, 0) == 0 && forbid_new_threads());
    cl_rig_fill(&rig, forgotten, 1, gate, &event);
    CL_OK(clSetEventCallback(event, CL_COMPLETE, post, &has_ended));
    cl_rig_end_user_event(gate, CL_COMPLETE);
    REQUIRE(sem_wait(&has_ended) == 0);
    usleep(11000);
    CL_OK(clFinish(rig.queue));
    raise(SIGKILL);
}

static void check_forgotten_queue(const struct run *run)
{
    transfer_of(run, 1);
}

/* With no thread, nothing but the question itself can have released our reference. */
static void references_without_thread(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event event;
    cl_uint count = 0;
    REQUIRE(forbid_new_threads());
    cl_rig_nap(rig.queue, 20000, &event);
    CL_OK(clFlush(rig.queue));
    for (int tries = 0; count != 1; usleep(1000)) {
        REQUIRE(++tries < 10000);
        CL_OK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL));
    }
    raise(SIGKILL);
}

#define KILLED .environment = {NEEDS("pocl")}, .signal = SIGKILL

static const struct traced_case cases[] = {
    {"the enqueues of extensions are timed, once each", extensions, check_extensions, WITH_LAYER,
     .environment = {"MOCK_FAULT="}},
    {"a blocking command that never returns is counted", killed_in_blocking_call, NULL, WITH_LAYER,
     KILLED, .loss = "never_finished", .loss_count = 1},
    {"so is the zone of an event that runs at a crash", killed_with_event_running, NULL,
     WITHOUT_LAYER, KILLED, .loss = "never_finished", .loss_count = 1},
    {"with no thread, polling collects", without_thread, check_without_thread, WITH_LAYER, KILLED},
    {"and a call on one queue collects another", forgotten_queue_without_thread,
     check_forgotten_queue, WITH_LAYER, KILLED},
    {"an ended command's event has no reference of ours", references_without_thread, NULL,
     WITH_LAYER, KILLED},
};

OPENCL_MAIN(cases)
