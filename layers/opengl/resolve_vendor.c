/* The vendor library's hook_resolve(). libglvnd gets no hook without its next function, so this is
 * reached only if a driver hands a context to a thread by itself. */
#include "layers/opengl/hooks.h"

gl_function hook_resolve(struct gl_hook *hook, const void *caller)
{
    (void)caller;
    return hook_miss(hook);
}
