/* A control, preloaded into glmark2: it takes a timestamp at each end of a frame, as a program that
 * times itself would, and allocates nothing. On llvmpipe that alone moves the driver's buffers to
 * the top of the heap in some scenes, where glibc gives them back to the kernel in each frame. */
#include <dlfcn.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { QUERY_COUNT = 64, TIMESTAMP = 0x8e28, QUERY_RESULT = 0x8866 };

static struct {
    void *(*find)(const char *name);
    int (*make_current)(void *display, unsigned long drawable, void *context);
    void (*swap)(void *display, unsigned long drawable);
    void (*clear)(unsigned mask);
    void (*stamp)(unsigned query, unsigned target);
    void (*read)(unsigned query, unsigned what, uint64_t *result);
} real;

static unsigned queries[QUERY_COUNT];
static unsigned issued; /* in this context; odd within a frame */

static int hook_make_current(void *display, unsigned long drawable, void *context)
{
    issued = 0;
    return real.make_current(display, drawable, context);
}

static void hook_clear(unsigned mask)
{
    if (!issued) {
        real.stamp = real.find("glQueryCounter");
        real.read = real.find("glGetQueryObjectui64v");
        ((void (*)(int, unsigned *))real.find("glGenQueries"))(QUERY_COUNT, queries);
    }
    if (issued % 2 == 0)
        real.stamp(queries[issued++ % QUERY_COUNT], TIMESTAMP);
    real.clear(mask);
}

static void hook_swap(void *display, unsigned long drawable)
{
    const unsigned stamps = issued % 2 * 2;
    if (stamps)
        real.stamp(queries[issued++ % QUERY_COUNT], TIMESTAMP);
    real.swap(display, drawable);
    for (unsigned i = issued - stamps; i < issued; i++)
        real.read(queries[i % QUERY_COUNT], QUERY_RESULT, &(uint64_t){0});
}

static void *hook_find(const char *name);

static void *hook_or_keep(const char *name, void *found)
{
#define HOOK(wanted, member)                  \
    if (found && strcmp(name, wanted) == 0) { \
        real.member = found;                  \
        return hook_##member;                 \
    }
    HOOK("glXGetProcAddress", find)
    HOOK("glXGetProcAddressARB", find)
    HOOK("glXMakeCurrent", make_current)
    HOOK("glXSwapBuffers", swap)
    HOOK("glClear", clear)
    return found;
}

static void *hook_find(const char *name)
{
    return hook_or_keep(name, real.find(name));
}

__attribute__((visibility("default"))) void *dlsym(void *handle, const char *name)
{
    void *(*const next)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    return hook_or_keep(name, next(handle, name));
}

/* A run in which the hooks were missed does not count. strace loads this too. */
__attribute__((destructor)) static void check_stamped(void)
{
    if (!real.stamp && strcmp(program_invocation_short_name, "glmark2") == 0)
        _Exit(1);
}
