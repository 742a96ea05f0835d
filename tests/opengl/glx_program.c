/* A GLX program that ends a context in each of four ways, with a slow zone still in flight.
 * With an argument it collects, as a program without the layer must. */
#include "tests/opengl/glx_pbuffer.h"

#include <gpuzone/opengl.h>

enum ending {
    RELEASE_AND_DESTROY,
    DESTROY_WHILE_CURRENT,
    CLOSE_DISPLAY,
    DESTROY_BESIDE_ANOTHER,
    ENDING_COUNT
};

static void run(enum ending ending, int collects)
{
    GLXPbuffer surface;
    GLXContext contexts[2];
    Display *display = pbuffer_open(&surface, contexts, 2);
    GLXContext context = contexts[0], other = contexts[1];

    framebuffer_create(1024);
    glUseProgram(program_create(PROFILE_COMPATIBILITY, "color = sin(vec4(at, at));"));
    gpu_zone_begin(GPUZONE_GL, "slow");
    glDrawArraysInstanced(GL_TRIANGLES, 0, 3, 2);
    gpu_zone_end(GPUZONE_GL);
    if (collects) {
        glFinish();
        gpuzone_opengl_collect();
    }
    REQUIRE(glGetError() == GL_NO_ERROR);

    GLXContext last = ending == RELEASE_AND_DESTROY      ? NULL
                      : ending == DESTROY_BESIDE_ANOTHER ? other
                                                         : context;
    REQUIRE(glXMakeContextCurrent(display, last ? surface : None, last ? surface : None, last));
    if (ending != DESTROY_BESIDE_ANOTHER)
        XLockDisplay(display);
    if (ending != CLOSE_DISPLAY)
        glXDestroyContext(display, context);
    if (ending != DESTROY_BESIDE_ANOTHER)
        XUnlockDisplay(display);
    REQUIRE(glXGetCurrentContext() == last);
    if (ending != CLOSE_DISPLAY)
        glXMakeCurrent(display, None, NULL);
    glXDestroyContext(display, other);
    XCloseDisplay(display);
}

int main(int argc, char **argv)
{
    (void)argv;
    REQUIRE(XInitThreads());
    for (enum ending ending = 0; ending < ENDING_COUNT; ending++)
        run(ending, argc > 1);
    return 0;
}
