/* The hooks as a library that is preloaded or linked ahead of OpenGL, which needs no libglvnd.
 * Whichever way a program finds a function, it gets the hook, and the hook the real function. */
#include "layers/opengl/preload.h"

#include "layers/opengl/engine.h"
#include "layers/opengl/hook_find.h"
#include "layers/opengl/libraries.h"
#include "layers/opengl/real_dlsym.h"
#include "layers/opengl/resolve_preloaded.h"

static HOOK(glXGetProcAddress);

static const struct hook_entry *find(const char *name)
{
    static const struct hook_entry entries[] = {
        {&hook_eglGetProcAddress, (gl_function)eglGetProcAddress},
        {&hook_glXGetProcAddress, (gl_function)glXGetProcAddress},
        {&hook_glXGetProcAddressARB, (gl_function)glXGetProcAddressARB},
    };
    const struct hook_entry *entry = hook_find(name);
    return entry ? entry : hook_list_find(&(const struct hook_list)HOOK_LIST(entries), name);
}

static gl_function substitute(const char *name, gl_function real, const void *caller)
{
    const struct hook_entry *entry = real && engine_may_load() ? find(name) : NULL;
    return entry && can_be_next((void *)real) ? hook_substitute(entry, real, caller) : real;
}

#define GET_PROC_ADDRESS(function)                                                  \
    gl_function function(const char *name)                                          \
    {                                                                               \
        return substitute(name, NEXT(function)(name), __builtin_return_address(0)); \
    }

GET_PROC_ADDRESS(eglGetProcAddress)
GET_PROC_ADDRESS(glXGetProcAddress)
GET_PROC_ADDRESS(glXGetProcAddressARB)

/* Whether a lookup that finds our export would find a function without it. To a library,
 * RTLD_DEFAULT also shows all that was opened along with it, and nothing tells what that was. */
static bool exists_without_us(void *library, const char *name, const void *caller)
{
    const void *next = real_dlsym(RTLD_NEXT, name);
    if (next)
        return !is_variable(next);
    return library == RTLD_DEFAULT && !is_ahead_of_layer(caller) && find_in_plug_ins(name, caller);
}

bool hook_look_up(void *library, const char *name, const void *caller, void **found)
{
    const struct hook_entry *entry = find(name);
    if (!entry || (library == RTLD_NEXT && !is_ahead_of_layer(caller)))
        return false;
    /* From ahead of us, RTLD_NEXT finds our export if that is the first of all. */
    void *scope = library == RTLD_NEXT ? RTLD_DEFAULT : library;
    void *real = real_dlsym(scope, name);
    if (real == (void *)entry->ours) {
        /* Our exports must not make OpenGL seem present. The last lookup sets dlerror(). */
        *found = real_dlsym(exists_without_us(library, name, caller) ? scope : RTLD_NEXT, name);
        return true;
    }
    /* Another implementation, such as a browser's own OpenGL ES, is left alone. */
    if (library == RTLD_NEXT || !engine_may_load() || !can_be_next(real) ||
        !implementation_offer(real))
        return false;
    *found = (void *)hook_substitute(entry, (gl_function)real, caller);
    dlerror();
    return true;
}
