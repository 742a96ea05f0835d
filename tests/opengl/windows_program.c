/* A GLX program with two windows, which it replaces and gives new contexts. The first window and
 * its replacements show 6 frames, and the second 8. With an argument it only ends a context beside
 * another. */
#include "samples/opengl/headless.h"

#include <GL/glx.h>
#include <xcb/xcb.h>

static Display *display;
static XVisualInfo *visual;

static Window window_open(void)
{
    Window root = DefaultRootWindow(display);
    XSetWindowAttributes attributes = {
        .colormap = XCreateColormap(display, root, visual->visual, AllocNone)};
    Window window = XCreateWindow(display, root, 0, 0, 64, 64, 0, visual->depth, InputOutput,
                                  visual->visual, CWColormap | CWBorderPixel, &attributes);
    XMapWindow(display, window);
    return window;
}

/* Two of its three clears go to the window. */
static void show(Window window, GLXContext context, GLuint offscreen)
{
    REQUIRE(glXMakeCurrent(display, window, context));
    glBindFramebuffer(GL_FRAMEBUFFER, offscreen);
    glClear(GL_COLOR_BUFFER_BIT);
    glFlush();
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glClear(GL_COLOR_BUFFER_BIT);
    glClear(GL_COLOR_BUFFER_BIT);
    glXSwapBuffers(display, window);
    glFinish();
    REQUIRE(glGetError() == GL_NO_ERROR);
}

static GLXContext context_open(Window window, GLuint *offscreen)
{
    GLXContext context = glXCreateContext(display, visual, NULL, True);
    REQUIRE(context && glXMakeCurrent(display, window, context));
    *offscreen = framebuffer_create(8);
    return context;
}

/* With the display locked and a result unread. Mesa then calls Xlib about the window. */
static void context_close(GLXContext context)
{
    framebuffer_create(8);
    glClear(GL_COLOR_BUFFER_BIT);
    XLockDisplay(display);
    glXMakeCurrent(display, None, NULL);
    glXDestroyContext(display, context);
    XUnlockDisplay(display);
}

/* It never unlocks the display. */
static int close_beside_another(Window window)
{
    glClear(GL_COLOR_BUFFER_BIT);
    GLXContext context = glXGetCurrentContext();
    context_open(window, &(GLuint){0});
    XLockDisplay(display);
    glXDestroyContext(display, context);
    XCloseDisplay(display);
    return 0;
}

int main(int argc, char **argv)
{
    (void)argv;
    REQUIRE(XInitThreads() && (display = XOpenDisplay(NULL)));
    visual =
        glXChooseVisual(display, DefaultScreen(display), (int[]){GLX_RGBA, GLX_DOUBLEBUFFER, None});
    Window first = window_open(), second = window_open();
    GLuint offscreen;
    GLXContext context = context_open(first, &offscreen);
    if (argc > 1)
        return close_beside_another(second);
    for (int i = 0; i < 4; i++) {
        show(first, context, offscreen);
        show(second, context, offscreen);
    }
    context_close(context);

    context = context_open(second, &offscreen);
    for (int i = 0; i < 3; i++)
        show(second, context, offscreen);
    show(first, context, offscreen);
    show(second, context, offscreen);
    /* Behind Xlib's back. */
    xcb_connection_t *connection = xcb_connect(NULL, NULL);
    REQUIRE(
        !xcb_request_check(connection, xcb_destroy_window_checked(connection, (uint32_t)first)));
    xcb_disconnect(connection);
    show(window_open(), context, offscreen);
    context_close(context);
    XFree(visual);
    XCloseDisplay(display);
    return 0;
}
