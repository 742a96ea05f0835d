/* Finds the real function behind a hook, wherever the program has loaded it. */
#include "layers/opengl/resolve_preloaded.h"

#include "layers/opengl/libraries.h"
#include "layers/opengl/real_dlsym.h"
#include "os/layer.h"

#include <errno.h>

/* Programs unload OpenGL and load it again, but a hook keeps its first function. */
static void hook_set_next(struct gl_hook *hook, gl_function next)
{
    gl_function none = NULL;
    if (atomic_compare_exchange_strong(&hook->next[0], &none, next))
        os_library_keep_loaded((void *)next);
}

/* Looks in the global scope, below the layer. */
static void *next_function(const char *name)
{
    void *found = real_dlsym(RTLD_NEXT, name);
    return found && !is_variable(found) ? found : NULL;
}

static gl_function find_exported(const struct gl_hook *hook, const void *caller)
{
    void *found = next_function(hook->name);
    if (found)
        return (gl_function)found;
    found = find_in_plug_ins(hook->name, caller);
    if (found)
        implementation_offer(found);
    return (gl_function)found;
}

static gl_function find_by_loader(struct gl_hook *loader, const char *name, const void *caller)
{
    gl_function load = loader->next[0] ? loader->next[0] : find_exported(loader, caller);
    gl_function found = load ? ((gl_function(*)(const char *))load)(name) : NULL;
    return can_be_next((void *)found) ? found : NULL;
}

gl_function hook_resolve(struct gl_hook *hook, const void *caller)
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
static bool is_called_by_next(const struct gl_hook *hook, const void *caller)
{
    void *next = hook->next[0] ? (void *)hook->next[0] : next_function(hook->name);
    if (!next)
        dlerror();
    return next && is_in_same_library(next, caller);
}

gl_function hook_substitute(const struct hook_entry *entry, gl_function real, const void *caller)
{
    if (is_called_by_next(entry->hook, caller))
        return real;
    hook_set_next(entry->hook, real);
    return entry->ours;
}
