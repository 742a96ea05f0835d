/* What an explicit OpenGL zone costs, recorded and collected, with the layer and without. The bare
 * calls are the least that any tracer must make: two timestamps, and a read of each. */
#include "bench/contest.h"
#include "bench/measure.h"
#include "bench/read_back.h"
#include "bench/tracy/peer.h"
#include "samples/opengl/headless.h"

#include <gpuzone/opengl.h>
#include <stdlib.h>

enum { ZONES = 500, STAMPS = 2 * ZONES };

static GLuint queries[STAMPS];
static void (*tracy_zones)(int count);

/* llvmpipe's threads make a timestamp cost up to three times as much, by the core that they get. */
static void context_open(void)
{
    setenv("LP_NUM_THREADS", "0", 0);
    headless_open(PROFILE_CORE, 64, EGL_NO_CONTEXT);
    glClear(GL_COLOR_BUFFER_BIT);
    glFinish();
}

static bool bare_open(void)
{
    context_open();
    glGenQueries(STAMPS, queries);
    return true;
}

static void bare_frame(void)
{
    for (int i = 0; i < STAMPS; i++)
        glQueryCounter(queries[i], GL_TIMESTAMP);
    glFinish();
    GLuint64 time;
    for (int i = 0; i < STAMPS; i++)
        glGetQueryObjectui64v(queries[i], GL_QUERY_RESULT, &time);
}

static bool traced_open(void)
{
    context_open();
    bench_recording_start();
    return true;
}

static void layer_frame(void)
{
    for (int i = 0; i < ZONES; i++) {
        gpu_zone_begin(GPUZONE_GL, "zone");
        gpu_zone_end(GPUZONE_GL);
    }
    glFinish();
}

static void traced_frame(void)
{
    layer_frame();
    gpuzone_opengl_collect();
}

static void traced_close(uint64_t frames)
{
    expect_count("zones", bench_recording_stop().gpu_zones, frames * ZONES);
}

/* Its CPU zones, one for each glFinish(), show that the layer was there. With no swap, the whole
 * run is one more GPU zone, `frame`. */
static void layer_close(uint64_t frames)
{
    const struct trace_counts counts = bench_recording_stop();
    expect_count("calls", counts.cpu_zones, frames);
    expect_count("zones", counts.gpu_zones, frames * ZONES + 1);
}

static bool tracy_open(void)
{
    void *module = tracy_load("tracy_opengl");
    if (!module)
        return false;
    context_open();
    tracy_function(module, "tracy_context_open")();
    tracy_zones = (void (*)(int))tracy_function(module, "tracy_frame");
    return true;
}

static void tracy_frame(void)
{
    tracy_zones(ZONES);
}

static void tracy_close(uint64_t frames)
{
    (void)frames;
    tracy_check_drained();
}

int main(int argc, char **argv)
{
    enum { BARE, TRACY, ALONE, LAYER, COUNT };
    struct contender all[COUNT] = {
        [BARE] = {.name = "bare calls", .open = bare_open, .frame = bare_frame},
        [TRACY] = {.name = "Tracy", .open = tracy_open, .frame = tracy_frame, .close = tracy_close},
        [ALONE] = {.name = "without the layer",
                   .open = traced_open,
                   .frame = traced_frame,
                   .close = traced_close},
        [LAYER] = {.name = "under the layer",
                   .variables = {"LD_PRELOAD=" LAYER_NAME},
                   .open = traced_open,
                   .frame = layer_frame,
                   .close = layer_close},
    };
    /* Tracy is warm once it has used each of its 65,536 queries. */
    struct contest contest = {.contenders = all,
                              .count = COUNT,
                              .zones_a_frame = ZONES,
                              .frames_a_round = 100,
                              .warming_frames = 100};
    contest_run(&contest, argc, argv);

    print_heading("An OpenGL zone, 500 a frame, in CPU time");
    contest_print_times(&contest, &all[BARE]);
    for (int i = TRACY; i < COUNT; i++)
        contest_print_ratios(&contest, &all[i], &all[BARE], 0);
    for (int i = ALONE; i < COUNT; i++)
        contest_print_ratios(&contest, &all[i], &all[TRACY], 0.8);
    return 0;
}
