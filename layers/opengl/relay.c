/* A vendor of libglvnd that has the name of a real one, and is found before it. So libglvnd chooses
 * among vendors as it always does. The relay loads the real one, lets it introduce itself, and adds
 * the hooks. Where they cannot be loaded, it only passes the vendor on. */
#include "format/relay.h"
#include "format/loader_cache.h"
#include "layers/opengl/vendor.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glad/gl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* libGLX has no second try, so a relay must load where glibc is older than ours. These functions
 * moved into libc in 2.34, and have a new version there. */
#define OLD(name, version) __asm__(".symver " #name ", " #name "@GLIBC_" version)
#define OLD_VERSIONS(of_most, of_dlopen, of_dlinfo) \
    OLD(dlvsym, of_dlopen);                         \
    OLD(dlclose, of_most);                          \
    OLD(dlerror, of_most);                          \
    OLD(dlsym, of_most);                            \
    OLD(dlopen, of_dlopen);                         \
    OLD(dladdr1, of_dlinfo);                        \
    OLD(dlinfo, of_dlinfo)
#if defined(__x86_64__)
OLD_VERSIONS("2.2.5", "2.2.5", "2.3.3");
#elif defined(__i386__)
OLD_VERSIONS("2.0", "2.1", "2.3.3");
#elif defined(__aarch64__)
OLD_VERSIONS("2.17", "2.17", "2.17");
#endif

typedef unsigned vendor_main(uint32_t version, const void *exports, void *vendor, void *imports);

#pragma GCC visibility push(default)
// NOLINTBEGIN(bugprone-reserved-identifier): libglvnd's names
vendor_main __egl_Main, __glx_Main;
// NOLINTEND(bugprone-reserved-identifier)
const char gpuzone_private_relay = 1;
#pragma GCC visibility pop

/* `record` overwrites these in its copy of the file. Were they constant, the compiler would use
 * their first values. */
__attribute__((used)) char relay_name[RELAY_PLACEHOLDER_SIZE] = RELAY_PLACEHOLDER_NAME;
__attribute__((used)) char relay_hooks[RELAY_PLACEHOLDER_SIZE] = RELAY_PLACEHOLDER_HOOKS;

static void *real;
static const void *wrapped;
static __typeof__(&gpuzone_private_vendor_unwrap) unwrap;
static _Atomic __typeof__(&gpuzone_private_vendor_command) relay_hook_of; /* NULL: no hooks yet */

/* The real vendor's own symbol, or NULL. */
static void *relay_vendor_symbol(const char *name)
{
    /* The C library's own dlsym(), since a preloaded tool's would hand out a wrapper that calls
     * us. */
    __typeof__(&dlsym) look_up = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.34");
    /* Volatile, so that this is a call, whose caller is the relay. */
    void *volatile found = (look_up ? look_up : dlsym)(real ? real : RTLD_NEXT, name);
    return found;
}

/* To glibc, the handle of a library is its link map. */
static struct link_map *library_of(const void *address, Dl_info *found)
{
    struct link_map *library = NULL;
    return dladdr1(address, found, (void **)&library, RTLD_DL_LINKMAP) ? library : NULL;
}

/* The dynamic loader passes over a file that is for another machine. */
static bool is_for_this_machine(const char *path)
{
    Dl_info self;
    ElfW(Ehdr) header;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const bool is_read = read(file, &header, sizeof header) == sizeof header;
    close(file);
    const ElfW(Ehdr) *ours = library_of(&real, &self) ? self.dli_fbase : NULL;
    return is_read && ours && header.e_ident[EI_CLASS] == ours->e_ident[EI_CLASS] &&
           header.e_machine == ours->e_machine;
}

/* Returns whether the search ends at this file, as it does at one that cannot be loaded. */
static bool try_file(const char *path)
{
    if (!is_for_this_machine(path))
        return false;
    real = dlopen(path, RTLD_LAZY);
    /* A vendor that links another has that one's relay among its dependencies. */
    Dl_info unused;
    if (!real || library_of(dlsym(real, "gpuzone_private_relay"), &unused) != real)
        return true;
    dlclose(real);
    real = NULL;
    return false;
}

/* Searches the process's own ld.so.cache, which in a container is not the one that `record` saw. */
static bool try_cache(void)
{
    const int file = open(LOADER_CACHE_PATH, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const size_t size = (size_t)lseek(file, 0, SEEK_END);
    char *all = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (all == MAP_FAILED)
        return false;
    const struct loader_cache cache = loader_cache_in(all, size);
    const char *name, *path;
    bool has_ended = false;
    for (uint32_t i = 0; i < cache.count && !has_ended; i++)
        has_ended = loader_cache_at(&cache, i, &name, &path) && strcmp(name, relay_name) == 0 &&
                    try_file(path);
    munmap(all, size);
    return has_ended;
}

/* The dynamic loader asks its cache just before its default folders, and does not say which those
 * are. They are the folders of the system that hold a libc, in their last place in the list. */
static bool has_cache_before(const Dl_serpath *folder, const Dl_serpath *end)
{
    const char *name = folder->dls_name;
    while (++folder < end) {
        if (strcmp(folder->dls_name, name) == 0)
            return false;
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/libc.so.6", name);
    return (strncmp(name, "/lib", 4) == 0 || strncmp(name, "/usr/lib", 8) == 0) &&
           access(path, F_OK) == 0;
}

/* Searches for the real vendor as libglvnd's dlopen() would have, had there been no relay. */
static void search(struct link_map *loader)
{
    Dl_serinfo size, *list = NULL;
    if (loader && dlinfo(loader, RTLD_DI_SERINFOSIZE, &size) == 0 && (list = malloc(size.dls_size)))
        *list = size;
    const unsigned count = list && dlinfo(loader, RTLD_DI_SERINFO, list) == 0 ? list->dls_cnt : 0;
    bool has_ended = false;
    for (unsigned i = 0; i < count && !has_ended; i++) {
        const Dl_serpath *folders = list->dls_serpath;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folders[i].dls_name, relay_name);
        has_ended =
            (has_cache_before(&folders[i], folders + count) && try_cache()) || try_file(path);
    }
    free(list);
    if (!has_ended)
        try_cache();
}

static void real_load(struct link_map *loader)
{
    char path[RELAY_PLACEHOLDER_SIZE + 2];
    if (relay_name[0] != '/') {
        search(loader);
        return;
    }
    /* Spelled otherwise, since that path is now our name. */
    snprintf(path, sizeof path, "/.%s", relay_name);
    real = dlopen(path, RTLD_LAZY);
}

static bool is_vendor(const struct link_map *library, const char *main_name)
{
    void *handle = library ? dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    Dl_info unused;
    const bool has_main = handle && library_of(dlsym(handle, main_name), &unused) == library;
    if (handle)
        dlclose(handle);
    return has_main;
}

/* A vendor may wrap another, and each has a relay. Only the outer one adds hooks, which it has
 * loaded by the time that the inner one is called. NULL if this one is to add none. */
static void *hooks_open(bool is_called_by_libglvnd)
{
    if (!is_called_by_libglvnd && dlopen(relay_hooks, RTLD_LAZY | RTLD_NOLOAD))
        return NULL;
    void *hooks = dlopen(relay_hooks, RTLD_LAZY);
    if (!hooks)
        fprintf(stderr, "gpuzone: OpenGL is not traced: %s\n", dlerror());
    return hooks;
}

static void hooks_add(void *hooks, bool is_egl, const char *loader, void *imports)
{
    /* libglvnd has been loaded anew, while the program or the Vulkan loader kept the relay. */
    if (wrapped)
        unwrap(wrapped);
    __typeof__(&gpuzone_private_vendor_wrap) wrap = dlsym(hooks, "gpuzone_private_vendor_wrap");
    unwrap = dlsym(hooks, "gpuzone_private_vendor_unwrap");
    relay_hook_of = dlsym(hooks, "gpuzone_private_vendor_command");
    if (wrap && unwrap)
        wrapped = wrap(is_egl, loader, imports);
}

static unsigned relay(bool is_egl, const void *caller, uint32_t version, const void *exports,
                      void *vendor, void *imports)
{
    const int saved_errno = errno;
    Dl_info unused;
    struct link_map *loader = library_of(exports, &unused);
    if (!real)
        real_load(loader);
    const char *main_name = is_egl ? "__egl_Main" : "__glx_Main";
    vendor_main *real_main = real ? dlsym(real, main_name) : NULL;
    /* Another major version may lay its table out otherwise. */
    void *hooks = NULL;
    if (real_main && loader && version >> 16 == (is_egl ? 0 : 1))
        hooks = hooks_open(library_of(caller, &unused) == loader && !is_vendor(loader, main_name));
    const unsigned accepted = real_main ? real_main(version, exports, vendor, imports) : 0;
    if (accepted && hooks)
        hooks_add(hooks, is_egl, loader->l_name, imports);
    dlerror();
    errno = saved_errno;
    return accepted;
}

/* In a list of EGL vendors the real one follows its relay, in case that cannot be loaded. libEGL
 * drops it since its name leads to the relay, unless the program has loaded another build. */
static bool name_leads_here(void)
{
    Dl_info unused;
    void *named = dlopen(relay_name, RTLD_LAZY | RTLD_NOLOAD);
    if (named)
        dlclose(named);
    return named == library_of(&real, &unused);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
unsigned __egl_Main(uint32_t version, const void *exports, void *vendor, void *imports)
{
    const void *caller = __builtin_return_address(0);
    return name_leads_here() ? relay(true, caller, version, exports, vendor, imports) : 0;
}

unsigned __glx_Main(uint32_t version, const void *exports, void *vendor, void *imports)
{
    return relay(false, __builtin_return_address(0), version, exports, vendor, imports);
}
// NOLINTEND(bugprone-reserved-identifier)

/* A program that unloads OpenGL and loads it again is due a fresh vendor. */
__attribute__((destructor)) static void unload(void)
{
    if (wrapped)
        unwrap(wrapped);
    if (real)
        dlclose(real);
}

/* Mesa 22's GLX vendor exports OpenGL's commands, and opens itself by name to make them global. A
 * plug-in that is bound after that calls them, and not libglvnd's. But that name is the relay's, so
 * these come first. `record` hides each that Mesa does not export, and all for other vendors. */
struct relay_command {
    const char *name;
    void *_Atomic hook;
    void *_Atomic vendor_function;
};

static void *do_nothing(void)
{
    return NULL;
}

/* With no context of libglvnd's, Mesa's function may still serve one of OSMesa's. In a container
 * the vendor may lack it. */
static __attribute__((noinline)) void *function_for(struct relay_command *command)
{
    __typeof__(&gpuzone_private_vendor_command) hook_of = relay_hook_of;
    void *function = hook_of ? hook_of(command->name, &command->hook) : NULL;
    if (function)
        return function;
    if (!command->vendor_function)
        command->vendor_function = relay_vendor_symbol(command->name);
    function = command->vendor_function;
    return function ? function : (void *)do_nothing;
}

// NOLINTBEGIN(bugprone-macro-parentheses): argument lists come with their parentheses
#define COMMAND(role, function, result, parameters, arguments, ...)        \
    __attribute__((visibility("default"))) result function parameters;     \
    result function parameters                                             \
    {                                                                      \
        static struct relay_command command = {.name = #function};         \
        return ((__typeof__(&(function)))function_for(&command))arguments; \
    }
// NOLINTEND(bugprone-macro-parentheses)
#include <opengl_commands.h>
