/* A vendor of libglvnd that wraps another, which it knows by its soname. */
#include <dlfcn.h>
#include <stdint.h>

typedef unsigned vendor_main(uint32_t version, const void *exports, void *vendor, void *imports);

static void *(*inner_function)(const char *name);

static void *get_function(const char *name)
{
    return inner_function(name);
}

__attribute__((visibility("default"))) unsigned MAIN(uint32_t version, const void *exports,
                                                     void *vendor, void **imports)
{
    vendor_main *inner = dlsym(dlopen(INNER, RTLD_LAZY), __func__);
    const unsigned accepted = inner(version, exports, vendor, imports);
    void **look_up = &imports[__func__[2] == 'e' ? 3 : 1];
    inner_function = *look_up;
    *look_up = get_function;
    return accepted;
}
