/* Lies below the preloaded layer. Has another thread destroy a GLX context that the layer has seen
 * released, but the driver not yet. Then ends the program. */
#include <GL/glx.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))

static Display *display;

static void *destroy(void *context)
{
    glXDestroyContext(display, context);
    return NULL;
}

/* Only the layer calls this. */
EXPORTED Bool glXMakeContextCurrent(Display *dpy, GLXDrawable draw, GLXDrawable read,
                                    GLXContext ctx)
{
    (void)dpy, (void)draw, (void)read, (void)ctx;
    printf("bound twice ");
    return False;
}

EXPORTED Bool glXMakeCurrent(Display *dpy, GLXDrawable drawable, GLXContext ctx)
{
    __typeof__(&glXMakeCurrent) next = dlsym(RTLD_NEXT, "glXMakeCurrent");
    if (ctx)
        return next(dpy, drawable, ctx);
    pthread_t thread;
    display = dpy;
    XUnlockDisplay(dpy);
    pthread_create(&thread, NULL, destroy, glXGetCurrentContext());
    pthread_join(thread, NULL);
    printf("released %d", next(dpy, None, NULL));
    exit(0);
}
