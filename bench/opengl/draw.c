/* What the layer adds to a draw, at the usual detail and where each draw is a zone. The draws are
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
    enum { BARE, PASS, DRAW, COUNT };
    struct contender all[COUNT] = {
        [BARE] = {.name = "no layer", .open = bare_open, .frame = frame},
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
