/* What the engine keeps for each thread. */
#ifndef GPUZONE_GPU_OPENGL_PER_THREAD_H
#define GPUZONE_GPU_OPENGL_PER_THREAD_H

#include "cpu/thread_area.h"

struct gl_thread {
    struct context *watched; /* the layer has seen it made current */

    /* Without the layer. The guess is valid while there are no more handovers. */
    struct context *guessed;
    const void *guessed_handle;
    unsigned handovers;
    uint64_t used_ticks;
    uint64_t replacement_ticks; /* the least in which a context can be replaced */
    unsigned last_source;       /* EGL or GLX */
    void *last_mesa_context;    /* Mesa's own idea of the context, when that source was asked */

    unsigned homeless_zones; /* open ones that no context knows of, whose ends are to be ignored */
};

THREAD_AREA_HOLDS(struct gl_thread);

/* NULL if memory is out. */
static inline struct gl_thread *gl_thread(void)
{
    return thread_area(THREAD_AREA_OPENGL);
}

#endif
