/* OpenGL and OpenGL ES without the layer. Needs none of their headers.
 *
 * gpu_zone_begin(GPUZONE_GL, name) needs no set-up. Without the layer, though, gpuzone runs only
 * when it is called, and reads the times of zones that are a second old as later ones are opened.
 * The pair then counts as OpenGL commands, and so is not allowed between glBegin() and glEnd(). */
#ifndef GPUZONE_OPENGL_H
#define GPUZONE_OPENGL_H

#include <gpuzone/gpu.h>

#ifdef GPUZONE_COMPILE_OUT

#define gpuzone_opengl_collect() ((void)0)

#else

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the times that the current context has ready; after glFinish(), that is all of them.
 * Never waits for the GPU. Without the layer, call it before a context is destroyed or
 * released for good, or its last zones are counted as lost. It may then flush, so it is best
 * called after a swap, flush or finish. Under the layer it is never needed. */
GPUZONE_EXPORT_ void gpuzone_opengl_collect(void);

#ifdef __cplusplus
}
#endif

#endif

#endif
