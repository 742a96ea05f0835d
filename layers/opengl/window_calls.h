/* The functions of EGL and GLX that have hooks, sorted by name, as F(role, name, result,
 * (parameters), (arguments)). The role is the macro in egl.c or glx.c that defines the hook; OWN
 * means that it is written out there. Their handles are pointers and X ids, so their headers are
 * not needed. */
#ifndef GPUZONE_LAYERS_OPENGL_WINDOW_CALLS_H
#define GPUZONE_LAYERS_OPENGL_WINDOW_CALLS_H

#include "layers/opengl/hooks.h"

#include <string.h>

typedef unsigned egl_boolean;
typedef unsigned long x_id;

/* clang-format off */
#define EGL_CALLS(F) \
    F(CLIENT_WAIT, eglClientWaitSync, int32_t, \
      (void *display, void *sync, int32_t flags, uint64_t timeout), \
      (display, sync, flags, timeout)) \
    F(CLIENT_WAIT, eglClientWaitSyncKHR, int32_t, \
      (void *display, void *sync, int32_t flags, uint64_t timeout), \
      (display, sync, flags, timeout)) \
    F(OWN, eglCreateContext, void *, \
      (void *display, void *config, void *share, const int32_t *attributes), \
      (display, config, share, attributes)) \
    F(FENCE, eglCreateSync, void *, (void *display, unsigned type, const intptr_t *attributes), \
      (display, type, attributes)) \
    F(FENCE, eglCreateSyncKHR, void *, (void *display, unsigned type, const int32_t *attributes), \
      (display, type, attributes)) \
    F(OWN, eglDestroyContext, egl_boolean, (void *display, void *context), (display, context)) \
    F(OWN, eglDestroySurface, egl_boolean, (void *display, void *surface), (display, surface)) \
    F(OWN, eglMakeCurrent, egl_boolean, (void *display, void *draw, void *read, void *context), \
      (display, draw, read, context)) \
    F(SWAP, eglPostSubBufferNV, egl_boolean, \
      (void *display, void *surface, int32_t x, int32_t y, int32_t width, int32_t height), \
      (display, surface, x, y, width, height)) \
    F(OWN, eglQuerySurface, egl_boolean, \
      (void *display, void *surface, int32_t attribute, int32_t *value), \
      (display, surface, attribute, value)) \
    F(OWN, eglReleaseThread, egl_boolean, (void), ()) \
    F(SWAP, eglSwapBuffers, egl_boolean, (void *display, void *surface), (display, surface)) \
    F(SWAP, eglSwapBuffersRegion2NOK, egl_boolean, \
      (void *display, void *surface, int32_t count, const int32_t *rects), \
      (display, surface, count, rects)) \
    F(SWAP, eglSwapBuffersRegionNOK, egl_boolean, \
      (void *display, void *surface, int32_t count, const int32_t *rects), \
      (display, surface, count, rects)) \
    F(SWAP, eglSwapBuffersWithDamageEXT, egl_boolean, \
      (void *display, void *surface, const int32_t *rects, int32_t count), \
      (display, surface, rects, count)) \
    F(SWAP, eglSwapBuffersWithDamageKHR, egl_boolean, \
      (void *display, void *surface, const int32_t *rects, int32_t count), \
      (display, surface, rects, count)) \
    F(OWN, eglTerminate, egl_boolean, (void *display), (display)) \
    F(WAIT, eglWaitClient, egl_boolean, (void), ()) \
    F(WAIT, eglWaitGL, egl_boolean, (void), ())

#define GLX_CALLS(F) \
    F(SWAP, glXCopySubBufferMESA, void, \
      (void *display, x_id drawable, int x, int y, int width, int height), \
      (display, drawable, x, y, width, height)) \
    F(CREATE, glXCreateContext, void *, (void *display, void *visual, void *share, int direct), \
      (display, visual, share, direct)) \
    F(CREATE, glXCreateContextAttribsARB, void *, \
      (void *display, void *config, void *share, int direct, const int *attributes), \
      (display, config, share, direct, attributes)) \
    F(CREATE, glXCreateNewContext, void *, \
      (void *display, void *config, int type, void *share, int direct), \
      (display, config, type, share, direct)) \
    F(OWN, glXDestroyContext, void, (void *display, void *context), (display, context)) \
    F(OWN, glXDestroyWindow, void, (void *display, x_id window), (display, window)) \
    F(BIND, glXMakeContextCurrent, int, (void *display, x_id draw, x_id read, void *context), \
      (display, draw, read, context)) \
    F(BIND, glXMakeCurrent, int, (void *display, x_id draw, void *context), \
      (display, draw, context)) \
    F(BIND, glXMakeCurrentReadSGI, int, (void *display, x_id draw, x_id read, void *context), \
      (display, draw, read, context)) \
    F(OWN, glXQueryDrawable, void, (void *display, x_id drawable, int attribute, unsigned *value), \
      (display, drawable, attribute, value)) \
    F(SWAP, glXSwapBuffers, void, (void *display, x_id drawable), (display, drawable)) \
    F(OWN, glXSwapBuffersMscOML, int64_t, \
      (void *display, x_id drawable, int64_t target, int64_t divisor, int64_t remainder), \
      (display, drawable, target, divisor, remainder)) \
    F(OWN, glXWaitGL, void, (void), ())
/* clang-format on */

#define DECLARE_CALL(role, name, result, parameters, arguments) EXPORTED result name parameters;
#define DEFINE_CALL(role, name, ...) \
    static HOOK(name);               \
    role(name, __VA_ARGS__)
#define OWN(...)

EGL_CALLS(DECLARE_CALL)
GLX_CALLS(DECLARE_CALL)

EXPORTED gl_function eglGetProcAddress(const char *name);
EXPORTED gl_function glXGetProcAddress(const char *name);
EXPORTED gl_function glXGetProcAddressARB(const char *name);

extern const struct hook_list gl_hooks, egl_hooks, glx_hooks; /* in commands.c, egl.c and glx.c */

/* NULL if there is none. The hooks of GetProcAddress are left to each library. */
static inline const struct hook_entry *hook_find(const char *name)
{
    if (name[0] == 'e')
        return hook_list_find(&egl_hooks, name);
    return hook_list_find(strncmp(name, "glX", 3) == 0 ? &glx_hooks : &gl_hooks, name);
}

#endif
