/* What an OpenCL zone costs, recorded and collected, with the small kernel that it times. Tracy's
 * zone is that of one command's event, so its like is GPUZONE_OPENCL_EVENT_ZONE, or the layer's
 * own. The pair can span many commands, which without the layer takes two markers, and so has a
 * floor of its own. */
#include "bench/contest.h"
#include "bench/measure.h"
#include "bench/opencl/work.h"
#include "bench/read_back.h"
#include "bench/tracy/peer.h"

#include <gpuzone/opencl.h>

enum { ZONES = 500 };

#define LAYER_VARIABLES "GPUZONE=1", "GPUZONE_OUTPUT=bench-%p.gpuz", "OPENCL_LAYERS=" LAYER_PATH

static struct work work;
static void (*tracy_zones)(const struct work *work, int count);

static bool bare_open(void)
{
    work = work_open();
    return true;
}

static void time_read(cl_event event, cl_profiling_info which)
{
    cl_ulong time;
    if (clGetEventProfilingInfo(event, which, sizeof time, &time, NULL) != CL_SUCCESS)
        bench_fail("an event has no times");
}

static void bare_frame(void)
{
    cl_event events[ZONES];
    cl_event gate = frame_begin(&work);
    for (int i = 0; i < ZONES; i++)
        kernel_enqueue(&work, &events[i]);
    frame_finish(&work, gate);
    for (int i = 0; i < ZONES; i++) {
        time_read(events[i], CL_PROFILING_COMMAND_START);
        time_read(events[i], CL_PROFILING_COMMAND_END);
        clReleaseEvent(events[i]);
    }
}

static void markers_frame(void)
{
    cl_event events[2 * ZONES];
    cl_event gate = frame_begin(&work);
    for (int i = 0; i < 2 * ZONES; i += 2) {
        clEnqueueMarkerWithWaitList(work.queue, 0, NULL, &events[i]);
        kernel_enqueue(&work, NULL);
        clEnqueueMarkerWithWaitList(work.queue, 0, NULL, &events[i + 1]);
    }
    frame_finish(&work, gate);
    for (int i = 0; i < 2 * ZONES; i++) {
        time_read(events[i], CL_PROFILING_COMMAND_END);
        clReleaseEvent(events[i]);
    }
}

static bool traced_open(void)
{
    bench_recording_start();
    return bare_open();
}

static void event_frame(void)
{
    cl_event gate = frame_begin(&work);
    for (int i = 0; i < ZONES; i++) {
        cl_event event;
        kernel_enqueue(&work, &event);
        GPUZONE_OPENCL_EVENT_ZONE(event, "zone");
        clReleaseEvent(event);
    }
    frame_finish(&work, gate);
}

static void layer_frame(void)
{
    cl_event gate = frame_begin(&work);
    for (int i = 0; i < ZONES; i++)
        kernel_enqueue(&work, NULL);
    frame_finish(&work, gate);
}

static void pair_frame(void)
{
    cl_event gate = frame_begin(&work);
    for (int i = 0; i < ZONES; i++) {
        gpu_zone_begin(work.queue, "zone");
        kernel_enqueue(&work, NULL);
        gpu_zone_end(work.queue);
    }
    frame_finish(&work, gate);
}

static void traced_close(uint64_t frames)
{
    expect_count("zones", bench_recording_stop().gpu_zones, frames * ZONES);
}

/* Each kernel has the layer's zone too. */
static void layer_pair_close(uint64_t frames)
{
    traced_close(2 * frames);
}

static void paused_close(uint64_t frames)
{
    (void)frames;
    traced_close(0);
}

static bool tracy_open(void)
{
    void *module = tracy_load("tracy_opencl");
    if (!module)
        return false;
    work = work_open();
    ((void (*)(const struct work *))tracy_function(module, "tracy_context_open"))(&work);
    tracy_zones = (void (*)(const struct work *, int))tracy_function(module, "tracy_frame");
    return true;
}

static void tracy_frame(void)
{
    tracy_zones(&work, ZONES);
}

static void tracy_close(uint64_t frames)
{
    (void)frames;
    tracy_check_drained();
}

int main(int argc, char **argv)
{
    enum { BARE, TRACY, EVENT, LAYER, LAYER_PAIR, PAIR, MARKERS, PAUSED, COUNT };
    struct contender all[COUNT] = {
        [BARE] = {.name = "bare calls", .open = bare_open, .frame = bare_frame},
        [TRACY] = {.name = "Tracy", .open = tracy_open, .frame = tracy_frame, .close = tracy_close},
        [EVENT] = {.name = "an event's zone",
                   .open = traced_open,
                   .frame = event_frame,
                   .close = traced_close},
        [LAYER] = {.name = "the layer's zone",
                   .variables = {LAYER_VARIABLES},
                   .open = bare_open,
                   .frame = layer_frame,
                   .close = traced_close},
        [LAYER_PAIR] = {.name = "the pair under the layer",
                        .variables = {LAYER_VARIABLES},
                        .open = bare_open,
                        .frame = pair_frame,
                        .close = layer_pair_close},
        [PAIR] = {.name = "the pair",
                  .open = traced_open,
                  .frame = pair_frame,
                  .close = traced_close},
        [MARKERS] = {.name = "bare markers", .open = bare_open, .frame = markers_frame},
        [PAUSED] = {.name = "the layer, paused",
                    .variables = {LAYER_VARIABLES, "GPUZONE_PAUSED=1"},
                    .open = bare_open,
                    .frame = layer_frame,
                    .close = paused_close},
    };
    struct contest contest = {.contenders = all,
                              .count = COUNT,
                              .zones_a_frame = ZONES,
                              .frames_a_round = 20,
                              .warming_frames = 20};
    contest_run(&contest, argc, argv);

    print_heading("An OpenCL zone and its kernel, in CPU time");
    contest_print_times(&contest, &all[BARE]);
    for (int i = TRACY; i <= PAIR; i++)
        contest_print_ratios(&contest, &all[i], &all[BARE], 0);
    contest_print_ratios(&contest, &all[PAUSED], &all[LAYER], 1);
    for (int i = EVENT; i <= PAIR; i++)
        contest_print_ratios(&contest, &all[i], &all[TRACY], i == LAYER || i == LAYER_PAIR ? 0 : 1);
    contest_print_ratios(&contest, &all[MARKERS], &all[TRACY], 0);
    contest_print_ratios(&contest, &all[PAIR], &all[MARKERS], 0);
    return 0;
}
