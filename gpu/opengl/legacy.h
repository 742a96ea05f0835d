/* Without the layer: display lists, in a context that has them. */
#ifndef GPUZONE_GPU_OPENGL_LEGACY_H
#define GPUZONE_GPU_OPENGL_LEGACY_H

#include "gpu/opengl/context.h"

/* Before a zone begins or ends: finds out whether a display list is being compiled. */
void legacy_prepare(struct context *context, bool is_new_site);

/* Whether legacy_prepare() may overlook a list which is executed while it is compiled. A stamp in
 * such a list is issued again by each call of it. */
static inline bool legacy_may_miss_lists(const struct context *context)
{
    return context->can.legacy && !context->has_layer && context->glthreads.exist &&
           !context->stamps_were_replayed;
}

#endif
