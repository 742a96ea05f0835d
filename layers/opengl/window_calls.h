/* The functions of EGL and GLX that have hooks, sorted by name, as F(result, name, (parameters),
 * (arguments)). Their handles are pointers and X ids, so their headers are not needed. */
#ifndef GPUZONE_LAYERS_OPENGL_WINDOW_CALLS_H
#define GPUZONE_LAYERS_OPENGL_WINDOW_CALLS_H

#include "layers/opengl/hooks.h"

typedef unsigned egl_boolean;
typedef unsigned long x_id;

/* clang-format off */
#define EGL_CALLS(F) \
    F(int32_t, eglClientWaitSync, (void *display, void *sync, int32_t flags, uint64_t timeout), \
      (display, sync, flags, timeout)) \
    F(int32_t, eglClientWaitSyncKHR, (void *display, void *sync, int32_t flags, uint64_t timeout), \
      (display, sync, flags, timeout)) \
    F(void *, eglCreateSync, (void *display, unsigned type, const intptr_t *attributes), \
      (display, type, attributes)) \
    F(void *, eglCreateSyncKHR, (void *display, unsigned type, const int32_t *attributes), \
      (display, type, attributes)) \
    F(egl_boolean, eglDestroyContext, (void *display, void *context), (display, context)) \
    F(egl_boolean, eglDestroySurface, (void *display, void *surface), (display, surface)) \
    F(gl_function, eglGetProcAddress, (const char *name), (name)) \
    F(egl_boolean, eglMakeCurrent, (void *display, void *draw, void *read, void *context), \
      (display, draw, read, context)) \
    F(egl_boolean, eglPostSubBufferNV, \
      (void *display, void *surface, int32_t x, int32_t y, int32_t width, int32_t height), \
      (display, surface, x, y, width, height)) \
    F(egl_boolean, eglQuerySurface, \
      (void *display, void *surface, int32_t attribute, int32_t *value), \
      (display, surface, attribute, value)) \
    F(egl_boolean, eglReleaseThread, (void), ()) \
    F(egl_boolean, eglSwapBuffers, (void *display, void *surface), (display, surface)) \
    F(egl_boolean, eglSwapBuffersRegion2NOK, \
      (void *display, void *surface, int32_t count, const int32_t *rects), \
      (display, surface, count, rects)) \
    F(egl_boolean, eglSwapBuffersRegionNOK, \
      (void *display, void *surface, int32_t count, const int32_t *rects), \
      (display, surface, count, rects)) \
    F(egl_boolean, eglSwapBuffersWithDamageEXT, \
      (void *display, void *surface, const int32_t *rects, int32_t count), \
      (display, surface, rects, count)) \
    F(egl_boolean, eglSwapBuffersWithDamageKHR, \
      (void *display, void *surface, const int32_t *rects, int32_t count), \
      (display, surface, rects, count)) \
    F(egl_boolean, eglTerminate, (void *display), (display)) \
    F(egl_boolean, eglWaitClient, (void), ()) \
    F(egl_boolean, eglWaitGL, (void), ())

#define GLX_CALLS(F) \
    F(void, glXCopySubBufferMESA, \
      (void *display, x_id drawable, int x, int y, int width, int height), \
      (display, drawable, x, y, width, height)) \
    F(void *, glXCreateContext, (void *display, void *visual, void *share, int direct), \
      (display, visual, share, direct)) \
    F(void *, glXCreateContextAttribsARB, \
      (void *display, void *config, void *share, int direct, const int *attributes), \
      (display, config, share, direct, attributes)) \
    F(void *, glXCreateNewContext, \
      (void *display, void *config, int type, void *share, int direct), \
      (display, config, type, share, direct)) \
    F(void, glXDestroyContext, (void *display, void *context), (display, context)) \
    F(void, glXDestroyWindow, (void *display, x_id window), (display, window)) \
    F(gl_function, glXGetProcAddress, (const char *name), (name)) \
    F(gl_function, glXGetProcAddressARB, (const char *name), (name)) \
    F(int, glXMakeContextCurrent, (void *display, x_id draw, x_id read, void *context), \
      (display, draw, read, context)) \
    F(int, glXMakeCurrent, (void *display, x_id drawable, void *context), \
      (display, drawable, context)) \
    F(int, glXMakeCurrentReadSGI, (void *display, x_id draw, x_id read, void *context), \
      (display, draw, read, context)) \
    F(void, glXQueryDrawable, (void *display, x_id drawable, int attribute, unsigned *value), \
      (display, drawable, attribute, value)) \
    F(void, glXSwapBuffers, (void *display, x_id drawable), (display, drawable)) \
    F(int64_t, glXSwapBuffersMscOML, \
      (void *display, x_id drawable, int64_t target, int64_t divisor, int64_t remainder), \
      (display, drawable, target, divisor, remainder)) \
    F(void, glXWaitGL, (void), ())
/* clang-format on */

#define DECLARE_CALL(result, name, parameters, arguments) \
    EXPORTED result name parameters;                      \
    extern struct hook hook_##name;
#define DEFINE_HOOK(result, name, ...) HOOK(name);
#define LIST_HOOK(result, name, ...) &hook_##name,

EGL_CALLS(DECLARE_CALL)
GLX_CALLS(DECLARE_CALL)

#endif
