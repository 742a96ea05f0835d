/* gpuzone_start() and gpuzone_stop() around some frames, with no GPUZONE=1; and which copies of the
 * layer are on. */
#include "tests/opencl/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void start(const char *suffix)
{
    char path[4096];
    snprintf(path, sizeof path, "%s%s", getenv("GPUZONE_OUTPUT"), suffix);
    const gpuzone_options options = {.struct_size = sizeof options, .output_path = path};
    REQUIRE(gpuzone_start(&options) == GPUZONE_OK);
}

static void frames(const struct cl_rig *rig, const char *name, int count)
{
    for (int i = 0; i < count; i++) {
        gpu_zone_begin(rig->queue, name);
        cl_rig_fill(rig, rig->queue, 1, NULL, NULL);
        gpu_zone_end(rig->queue);
    }
    CL_OK(clFinish(rig->queue));
}

/* The held work runs during the second recording, where it does not belong. */
static void two_pairs(void)
{
    struct cl_rig rig = cl_rig_open(0);
    frames(&rig, "before", 2);
    start(".first");
    frames(&rig, "first", 3);
    cl_event gate = cl_rig_user_event(&rig);
    gpu_zone_begin(rig.queue, "held");
    cl_rig_fill(&rig, rig.queue, 2, gate, NULL);
    gpu_zone_end(rig.queue);
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
    cl_rig_fill(&rig, rig.queue, 3, NULL, NULL);
    start("");
    cl_rig_end_user_event(gate, CL_COMPLETE);
    frames(&rig, "second", 4);
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
    frames(&rig, "after", 5);
    cl_rig_close(&rig);
}

static void check_two_pairs(const struct run *run)
{
    const size_t each = run->with_layer ? 2 : 1;
    assert_int_equal(gpu_zones(run, .name = "second"), 4);
    assert_int_equal(gpu_zones(run, .kind = NULL), 4 * each);
    struct run first = {.timeline = timeline_load(test_format("%s.first", run->trace_path))};
    assert_int_equal(gpu_zones(&first, .name = "first"), 3);
    assert_int_equal(gpu_zones(&first, .kind = NULL), 3 * each);
    assert_only_loss(&first.timeline, "never_finished", (int64_t)each);
    timeline_free(&first.timeline);
}

/* A loaded machine may not finish the nap in time, so this tries until it has. */
static void stop_while_running(void)
{
    struct cl_rig rig = cl_rig_open(0);
    const char *path = getenv("GPUZONE_OUTPUT");
    REQUIRE(path);
    for (cl_int status = CL_QUEUED, tries = 0; status != CL_COMPLETE; tries++) {
        cl_event event;
        REQUIRE(tries < 20);
        unlink(path);
        start("");
        cl_rig_nap(rig.queue, 30000, &event);
        GPUZONE_OPENCL_EVENT_ZONE(event, "last");
        const int64_t began_ns = child_now_ns();
        REQUIRE(gpuzone_stop() == GPUZONE_OK);
        if (child_now_ns() - began_ns < 100000000)
            CL_OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                                 NULL));
        CL_OK(clFinish(rig.queue) | clReleaseEvent(event));
    }
    cl_rig_close(&rig);
}

static void check_last_is_whole(const struct run *run)
{
    only_gpu_zone(run, .name = "last");
}

/* The samples in the first file are of no use to the second. */
static void nap_in_each_pair(void)
{
    struct cl_rig rig = cl_rig_open(0);
    for (int pair = 0; pair < 2; pair++) {
        cl_event event;
        start(pair ? "" : ".first");
        cl_rig_nap(rig.queue, 100, &event);
        GPUZONE_OPENCL_EVENT_ZONE(event, "last");
        CL_OK(clFinish(rig.queue) | clReleaseEvent(event));
        REQUIRE(gpuzone_stop() == GPUZONE_OK);
    }
    cl_rig_close(&rig);
}

static void check_second_nap(const struct run *run)
{
    assert_true(event_flag(timeline_only(&run->timeline, .type = "queue"), "calibrated"));
    assert_holds_nap(run, only_gpu_zone(run, .name = "last"), 1);
}

/* The mock, which refuses markers, lies between the two. A child would inherit it. */
static void two_copies(void)
{
    struct cl_rig rig = cl_rig_open(0);
    cl_event marker;
    frames(&rig, "zone", 1);
    const char *inherited = getenv("OPENCL_LAYERS");
    REQUIRE(inherited && strstr(inherited, "mock"));
    REQUIRE(clEnqueueMarker(rig.queue, &marker) == CL_OUT_OF_RESOURCES);
    cl_rig_close(&rig);
}

static void check_two_copies(const struct run *run)
{
    assert_int_equal(gpu_zones(run, .kind = NULL), 2);
}

static void prepare(struct command *command, bool with_layer)
{
    command_use_opencl(command, with_layer);
    if (!command_get(command, "MOCK_FAULT") || command_get(command, "MOCK_RUNTIME")) {
        command_set(command, "GPUZONE", NULL);
        return;
    }
    const char *copy = scratch_path("libgpuzone-opencl.so");
    run_program("cp", path_in_build("lib/libgpuzone-opencl.so"), copy);
    command_prepend(command, "OPENCL_LAYERS", copy);
}

static const struct traced_case cases[] = {
    {"each pair has just its own frames", two_pairs, check_two_pairs, .layers = BOTH_WAYS},
    {"a stop waits for the last command", stop_while_running, check_last_is_whole,
     .layers = BOTH_WAYS},
    {"a second pair has samples of its own", nap_in_each_pair, check_second_nap,
     .layers = BOTH_WAYS, .environment = {"MOCK_RUNTIME=second_clock", "MOCK_FAULT=timer"}},
    {"a second copy of the layer changes nothing", two_copies, check_two_copies, WITH_LAYER,
     .environment = {"MOCK_FAULT=no_markers"}},
};

int main(int argc, char **argv)
{
    return cases_main(argc, argv, cases, COUNT_OF(cases), prepare);
}
