/* Pausing an OpenCL program. The contract suite has its explicit zones. */
#include "tests/contract/requests.h"
#include "tests/opencl/rig.h"

static void launch(const struct cl_rig *rig, cl_kernel kernel, cl_event after, cl_event *event)
{
    CL_OK(clEnqueueNDRangeKernel(rig->queue, kernel, 1, NULL, &(size_t){1}, NULL, after != NULL,
                                 after ? &after : NULL, event));
}

static void kernels(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_kernel kernel = cl_rig_kernel(&rig, "made_in_the_pause");
    cl_event unseen, gate = cl_rig_user_event(&rig);
    launch(&rig, kernel, NULL, &unseen);
    request_resume(NULL);
    launch(&rig, kernel, unseen, NULL);
    launch(&rig, kernel, gate, NULL);
    request_pause();
    launch(&rig, kernel, NULL, NULL);
    child_tell("released", child_now_ns());
    cl_rig_end_user_event(gate, CL_COMPLETE);
    CL_OK(clFinish(rig.queue));
    CL_OK(clReleaseEvent(unseen));
    CL_OK(clReleaseKernel(kernel));
    cl_rig_close(&rig);
}

static void check_kernels(const struct run *run)
{
    assert_int_equal(gpu_zones(run, .kind = "kernel"), 2);
    yajl_val held =
        timeline_nth(&run->timeline, 1, .type = "gpu_zone", .name = "made_in_the_pause");
    assert_not_after(held, run_told(run, "released", 0), event_integer(held, "start_ns"));
}

/* The layer times a zone by its first and last command, and here both are in a pause. */
static void untimed_commands(void)
{
    struct cl_rig rig = cl_rig_open(0);
    gpu_zone_begin(rig.queue, "zone");
    request_pause();
    cl_rig_fill(&rig, rig.queue, 4, NULL, NULL);
    request_resume(NULL);
    cl_rig_fill(&rig, rig.queue, 8, NULL, NULL);
    request_pause();
    cl_rig_nap(rig.queue, 100, NULL);
    gpu_zone_end(rig.queue);
    CL_OK(clFinish(rig.queue));
    cl_rig_close(&rig);
}

static void check_untimed_commands(const struct run *run)
{
    yajl_val zone = only_gpu_zone(run, .name = "zone");
    assert_true(event_flag(zone, "approximate"));
    assert_true(event_encloses(zone, transfer_of(run, 8)));
    assert_holds_nap(run, zone, 0);
}

static const struct traced_case cases[] = {
    {"only commands enqueued while running are timed", kernels, check_kernels, WITH_LAYER,
     .environment = {"GPUZONE_PAUSED=1"}},
    {"a zone around untimed commands is approximate", untimed_commands, check_untimed_commands,
     .layers = WITH_LAYER},
};

OPENCL_MAIN(cases)
