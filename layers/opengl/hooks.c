/* What all hooks share. */
#include "layers/opengl/hooks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The alignment keeps the library's thread-local block from an address that the sanitizers of
 * GCC 12 and clang 14 take for an old glibc's, and then crash on. */
_Alignas(32) __thread unsigned thread_slot;

HOOK(eglGetProcAddress);
HOOK(glXGetProcAddressARB);
HOOK(eglGetCurrentContext);
HOOK(glXGetCurrentContext);

static int compare_name(const void *name, const void *entry)
{
    return strcmp(name, ((const struct hook_entry *)entry)->hook->name);
}

const struct hook_entry *hook_list_find(const struct hook_list *list, const char *name)
{
    return bsearch(name, list->entries, list->count, sizeof *list->entries, compare_name);
}

static void *do_nothing(void)
{
    return NULL;
}

gl_function hook_miss(struct gl_hook *hook)
{
    if (!atomic_exchange(&hook->was_missed, true))
        fprintf(stderr, "gpuzone: no loaded library has %s, so calls to it do nothing\n",
                hook->name);
    return (gl_function)do_nothing;
}
