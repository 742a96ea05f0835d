/* The hooks as a library that is preloaded or linked ahead of OpenGL, which needs no libglvnd.
 * Whichever way a program finds a function, it gets the hook, and the hook the real function. */
#include "layers/opengl/preload.h"

#include "layers/opengl/engine.h"
#include "layers/opengl/libraries.h"

#include <dlfcn.h>
#include <errno.h>

/* Programs unload OpenGL and load it again, but a hook keeps its first function. */
static void hook_set_next(struct hook *hook, gl_function next)
{
    gl_function none = NULL;
    if (atomic_compare_exchange_strong(&hook->next[0], &none, next))
        library_keep_loaded((void *)next);
}

/* In the global scope, below the layer. */
static void *next_function(const char *name)
{
    void *found = real_dlsym(RTLD_NEXT, name);
    return found && !is_variable(found) ? found : NULL;
}

static gl_function find_exported(const struct hook *hook, const void *caller)
{
    void *found = next_function(hook->name);
    if (found)
        return (gl_function)found;
    found = find_in_plug_ins(hook->name, caller);
    if (found)
        implementation_offer(found);
    return (gl_function)found;
}

static gl_function find_by_loader(struct hook *loader, const char *name, const void *caller)
{
    gl_function load = loader->next[0] ? loader->next[0] : find_exported(loader, caller);
    gl_function found = load ? ((gl_function(*)(const char *))load)(name) : NULL;
    return can_be_next((void *)found) ? found : NULL;
}

gl_function hook_resolve(struct hook *hook, const void *caller)
{
    int saved_errno = errno;
    gl_function next = find_exported(hook, caller);
    if (!next && hook->name[0] != 'e')
        next = find_by_loader(&hook_glXGetProcAddressARB, hook->name, caller);
    if (!next)
        next = find_by_loader(&hook_eglGetProcAddress, hook->name, caller);
    if (next)
        hook_set_next(hook, next);
    dlerror();
    errno = saved_errno;
    return hook->next[0] ? hook->next[0] : hook_miss(hook);
}

/* A wrapper below us that looks for the real function must not get ours, which leads back to it. */
static bool is_called_by_next(const struct hook *hook, const void *caller)
{
    void *next = hook->next[0] ? (void *)hook->next[0] : next_function(hook->name);
    if (!next)
        dlerror();
    return next && is_in_same_library(next, caller);
}

static gl_function substitute(struct hook *hook, gl_function real, const void *caller)
{
    if (is_called_by_next(hook, caller))
        return real;
    hook_set_next(hook, real);
    return hook->ours;
}

gl_function hook_substitute(const char *name, gl_function real, const void *caller)
{
    struct hook *hook = real && engine_may_load() ? hook_find(name) : NULL;
    return hook && can_be_next((void *)real) ? substitute(hook, real, caller) : real;
}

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
    struct hook *hook = hook_find(name);
    if (!hook || (library == RTLD_NEXT && !is_ahead_of_layer(caller)))
        return false;
    /* From ahead of us, RTLD_NEXT finds our export if that is the first of all. */
    void *scope = library == RTLD_NEXT ? RTLD_DEFAULT : library;
    void *real = real_dlsym(scope, name);
    if (real == (void *)hook->ours) {
        /* Our exports must not make OpenGL seem present. The last lookup sets dlerror(). */
        *found = real_dlsym(exists_without_us(library, name, caller) ? scope : RTLD_NEXT, name);
        return true;
    }
    /* Another implementation, such as a browser's own OpenGL ES, is left alone. */
    if (library == RTLD_NEXT || !engine_may_load() || !can_be_next(real) ||
        !implementation_offer(real))
        return false;
    *found = (void *)substitute(hook, (gl_function)real, caller);
    dlerror();
    return true;
}
