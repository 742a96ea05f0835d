/* Without the layer: display lists and immediate mode, in a context that has them. */
#ifndef GPUZONE_GPU_OPENGL_LEGACY_H
#define GPUZONE_GPU_OPENGL_LEGACY_H

#include "gpu/opengl/context.h"

/* Before an edge. Finds out whether a list is being compiled, and has Mesa draw the vertices of
 * earlier glBegin() calls, which a stamp would overtake. */
void legacy_prepare(struct context *context);

/* Whether that overlooks a list which is executed while it is compiled. A stamp in such a list is
 * issued again by each call of it. */
static inline bool legacy_may_miss_lists(const struct context *context)
{
    return context->can.legacy && !context->watched && context->glthreads.exist &&
           !context->stamps_were_replayed;
}

#endif
