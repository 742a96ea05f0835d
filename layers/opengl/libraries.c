/* Finds the real function behind a hook of the preloaded library, even where RTLD_NEXT does not
 * search, and tells whose a function is. */
#include "layers/opengl/libraries.h"

#include "layers/opengl/real_dlsym.h"
#include "os/layer.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const void *_Atomic served; /* a function of the implementation that the layer serves */

static Dl_info library_of(const void *address)
{
    Dl_info library;
    return dladdr(address, &library) ? library : (Dl_info){.dli_fname = NULL};
}

static bool is_in_same_library(const void *one, const void *other)
{
    const void *base = library_of(one).dli_fbase;
    return base && base == library_of(other).dli_fbase;
}

bool is_ahead_of_layer(const void *address)
{
    return os_library_precedes(address, &served);
}

bool is_variable(const void *definition)
{
    Dl_info library;
    ElfW(Sym) *symbol = NULL;
    return dladdr1(definition, &library, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT;
}

/* A layer that came with a plug-in is in no global scope: earlier libraries cannot call it. */
static bool may_call_hooks(const void *definition)
{
    if (!is_ahead_of_layer(definition))
        return false;
    void *global_scope = dlopen(NULL, RTLD_LAZY);
    bool has_hooks = real_dlsym(global_scope, "glFinish") != NULL;
    dlclose(global_scope);
    return has_hooks;
}

bool can_be_next(const void *definition)
{
    return definition && !may_call_hooks(definition) && !is_in_same_library(definition, &served) &&
           !is_variable(definition);
}

static bool folder_of(const void *address, struct stat *folder)
{
    const char *path = library_of(address).dli_fname;
    const char *slash = path ? strrchr(path, '/') : NULL;
    char *name = slash ? strndup(path, (size_t)(slash + 1 - path)) : NULL;
    bool found = name && stat(name, folder) == 0;
    free(name);
    return found;
}

/* Whether a function is in the served implementation's folder. Paths cannot tell, since /lib is
 * often /usr/lib. */
static bool is_served(const void *function)
{
    struct stat ours, theirs;
    return served && (is_in_same_library(served, function) ||
                      (folder_of(served, &ours) && folder_of(function, &theirs) &&
                       ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino));
}

/* A function of the OpenGL that the program links, or NULL. These are ones that an overlay has no
 * reason to wrap. */
static const void *linked_implementation(void)
{
    static const char *const names[] = {"eglQueryAPI", "glXWaitX", "glDepthMask"};
    const void *found = NULL;
    for (size_t i = 0; !found && i < sizeof names / sizeof *names; i++)
        found = real_dlsym(RTLD_NEXT, names[i]);
    return found;
}

bool implementation_offer(const void *function)
{
    if (!served) {
        const void *none = NULL, *linked = linked_implementation();
        if (atomic_compare_exchange_strong(&served, &none, linked ? linked : function))
            os_library_keep_loaded(served);
    }
    return is_served(function);
}

/* Looks in a loaded library, and in those that it needs. */
static void *find_function_from(const char *path, const char *name)
{
    void *library = path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        return NULL;
    void *found = real_dlsym(library, name);
    dlclose(library);
    return can_be_next(found) ? found : NULL;
}

/* Only notes the path: to open a library within dl_iterate_phdr() would take the dynamic loader's
 * locks in the wrong order. */
static int note_path(struct dl_phdr_info *library, size_t size, void *list)
{
    (void)size;
    fprintf(list, "%s%c", library->dlpi_name, '\0');
    return 0;
}

static void *find_anywhere(const char *name)
{
    char *paths = NULL;
    size_t size = 0;
    FILE *list = open_memstream(&paths, &size);
    if (!list)
        return NULL;
    dl_iterate_phdr(note_path, list);
    fclose(list);
    void *best = NULL;
    for (size_t at = 0; paths && at < size; at += strlen(paths + at) + 1) {
        void *found = find_function_from(paths + at, name);
        if (found && (!best || (!is_served(best) && is_served(found))))
            best = found;
    }
    free(paths);
    return best;
}

void *find_in_plug_ins(const char *name, const void *caller)
{
    void *found =
        is_ahead_of_layer(caller) ? NULL : find_function_from(library_of(caller).dli_fname, name);
    return found ? found : find_anywhere(name);
}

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
