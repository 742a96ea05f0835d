/* Which contexts share their objects. The layer keeps this itself, since contexts are created
 * before the engine is loaded. Any thread. */
#ifndef GPUZONE_LAYERS_OPENGL_SHARING_H
#define GPUZONE_LAYERS_OPENGL_SHARING_H

#include "gpu/opengl/layer_interface.h"

/* Puts a new context in the group of `share`, or in one of its own if that is NULL. */
void sharing_add(struct gl_identity context, void *share);

/* A key that no other group has while this one lives. NULL if out of memory. */
const void *sharing_group(struct gl_identity context);

/* With a NULL handle, removes every context of the display, or with none of the system. Tells the
 * engine, which may be NULL, of each group that has ended. */
void sharing_remove(struct gl_identity context, const struct gl_engine *told);

#endif
