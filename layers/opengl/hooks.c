/* Finding a hook by its name. */
#include "layers/opengl/hooks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The alignment keeps the library's thread-local block from an address that the sanitizers of
 * GCC 12 and clang 14 take for an old glibc's, and then crash on. */
_Alignas(32) __thread unsigned thread_slot;

static int compare_name(const void *name, const void *hook)
{
    return strcmp(name, (*(struct hook *const *)hook)->name);
}

struct hook *hook_find(const char *name)
{
    const struct hook_list *list = name[0] == 'e'                 ? &egl_hooks
                                   : strncmp(name, "glX", 3) == 0 ? &glx_hooks
                                                                  : &gl_hooks;
    struct hook *const *found =
        bsearch(name, list->hooks, list->count, sizeof *list->hooks, compare_name);
    return found ? *found : NULL;
}

static void *do_nothing(void)
{
    return NULL;
}

gl_function hook_miss(struct hook *hook)
{
    if (!atomic_exchange(&hook->was_missed, true))
        fprintf(stderr, "gpuzone: no loaded library has %s, so calls to it do nothing\n",
                hook->name);
    return (gl_function)do_nothing;
}
