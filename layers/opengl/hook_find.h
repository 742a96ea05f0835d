/* Finding any hook by its name. */
#ifndef GPUZONE_LAYERS_OPENGL_HOOK_FIND_H
#define GPUZONE_LAYERS_OPENGL_HOOK_FIND_H

#include "layers/opengl/window_calls.h"

#include <string.h>

extern const struct hook_list gl_hooks, egl_hooks, glx_hooks; /* in commands.c, egl.c and glx.c */

/* NULL if there is none. The hooks of GetProcAddress are left to each library. */
static inline const struct hook_entry *hook_find(const char *name)
{
    if (name[0] == 'e')
        return hook_list_find(&egl_hooks, name);
    return hook_list_find(strncmp(name, "glX", 3) == 0 ? &glx_hooks : &gl_hooks, name);
}

#endif
