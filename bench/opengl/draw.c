/* What the layer adds to a draw, while paused and at each detail. The draws are
 * empty, so the driver does next to nothing. */
#include "bench/contest.h"
#include "bench/measure.h"
#include "bench/read_back.h"
#include "samples/opengl/headless.h"

#include <stdlib.h>

enum { DRAWS = 2000 };

static bool bare_open(void)
{
    setenv("LP_NUM_THREADS", "0", 0);
    headless_open(PROFILE_CORE, 64, EGL_NO_CONTEXT);
    GLuint vertices;
    glGenVertexArrays(1, &vertices);
    glBindVertexArray(vertices);
    glUseProgram(program_create(PROFILE_CORE, "color = vec4(1.0);"));
    return true;
}

static bool traced_open(void)
{
    bare_open();
    bench_recording_start();
    return true;
}

static void frame(void)
{
    for (int i = 0; i < DRAWS; i++)
        glDrawArrays(GL_TRIANGLES, 0, 0);
    glFinish();
}

static void paused_close(uint64_t frames)
{
    (void)frames;
    expect_count("zones", bench_recording_stop().gpu_zones, 0);
}

static void submit_close(uint64_t frames)
{
    (void)frames;
    expect_count("zones", bench_recording_stop().gpu_zones, 1);
}

/* Each frame is a pass. With no swap, the whole run is one more zone, `frame`. */
static void pass_close(uint64_t frames)
{
    expect_count("zones", bench_recording_stop().gpu_zones, frames + 1);
}

static void draw_close(uint64_t frames)
{
    pass_close(frames + frames * DRAWS);
}

int main(int argc, char **argv)
{
    enum { BARE, PAUSED, SUBMIT, PASS, DRAW, COUNT };
    struct contender all[COUNT] = {
        [BARE] = {.name = "no layer", .open = bare_open, .frame = frame},
        [PAUSED] = {.name = "paused",
                    .variables = {"LD_PRELOAD=" LAYER_NAME, "GPUZONE=1", "GPUZONE_PAUSED=1",
                                  "GPUZONE_OUTPUT=bench-%p.gpuz"},
                    .open = bare_open,
                    .frame = frame,
                    .close = paused_close},
        [SUBMIT] = {.name = "submit detail",
                    .variables = {"LD_PRELOAD=" LAYER_NAME, "GPUZONE_DETAIL=submit"},
                    .open = traced_open,
                    .frame = frame,
                    .close = submit_close},
        [PASS] = {.name = "pass detail",
                  .variables = {"LD_PRELOAD=" LAYER_NAME},
                  .open = traced_open,
                  .frame = frame,
                  .close = pass_close},
        [DRAW] = {.name = "draw detail",
                  .variables = {"LD_PRELOAD=" LAYER_NAME, "GPUZONE_DETAIL=draw"},
                  .open = traced_open,
                  .frame = frame,
                  .close = draw_close},
    };
    struct contest contest = {.contenders = all,
                              .count = COUNT,
                              .zones_a_frame = DRAWS,
                              .frames_a_round = 25,
                              .warming_frames = 10};
    contest_run(&contest, argc, argv);

    print_heading("An empty OpenGL draw, 2,000 a frame, in CPU time");
    for (int i = 0; i < COUNT; i++)
        contest_print_times(&contest, &all[i]);
    return 0;
}
