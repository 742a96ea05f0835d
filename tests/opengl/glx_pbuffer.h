/* A GLX display with a surface that needs no window. A failure ends the program. */
#ifndef TESTS_OPENGL_GLX_PBUFFER_H
#define TESTS_OPENGL_GLX_PBUFFER_H

#include "samples/opengl/headless.h"

#include <GL/glx.h>

/* Makes that many contexts for the surface, and binds the first. */
static inline Display *pbuffer_open(GLXPbuffer *surface, GLXContext *contexts, int context_count)
{
    Display *display = XOpenDisplay(NULL);
    REQUIRE(display);
    int count;
    GLXFBConfig *configs =
        glXChooseFBConfig(display, DefaultScreen(display),
                          (const int[]){GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, None}, &count);
    REQUIRE(configs && count > 0);
    *surface = glXCreatePbuffer(display, configs[0],
                                (const int[]){GLX_PBUFFER_WIDTH, 64, GLX_PBUFFER_HEIGHT, 64, None});
    for (int i = 0; i < context_count; i++)
        contexts[i] = glXCreateNewContext(display, configs[0], GLX_RGBA_TYPE, NULL, True);
    XFree(configs);
    REQUIRE(contexts[0] && glXMakeContextCurrent(display, *surface, *surface, contexts[0]));
    return display;
}

#endif
