/* Finding functions where RTLD_NEXT does not search, and telling whose a function is. */
#include "layers/opengl/libraries.h"

#include "layers/opengl/preload.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const void *_Atomic served; /* any function of that implementation */

static Dl_info library_of(const void *address)
{
    Dl_info library;
    return dladdr(address, &library) ? library : (Dl_info){.dli_fname = NULL};
}

bool is_in_same_library(const void *one, const void *other)
{
    const void *base = library_of(one).dli_fbase;
    return base && base == library_of(other).dli_fbase;
}

void library_keep_loaded(const void *address)
{
    const char *path = library_of(address).dli_fname;
    if (path)
        dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static const ElfW(Phdr) * segment_holding(const struct dl_phdr_info *library, const void *address)
{
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - library->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

enum { MET_NEITHER, MET_LAYER, MET_ADDRESS };

static int meet(struct dl_phdr_info *library, size_t size, void *address)
{
    (void)size;
    if (segment_holding(library, (void *)meet))
        return MET_LAYER;
    return segment_holding(library, address) ? MET_ADDRESS : MET_NEITHER;
}

bool is_ahead_of_layer(const void *address)
{
    return dl_iterate_phdr(meet, (void *)address) == MET_ADDRESS;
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
    return definition && !may_call_hooks(definition) &&
           !is_in_same_library(definition, (void *)meet) && !is_variable(definition);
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

/* Not by name, since /lib is often /usr/lib. */
static bool is_served(const void *function)
{
    struct stat ours, theirs;
    return served && (is_in_same_library(served, function) ||
                      (folder_of(served, &ours) && folder_of(function, &theirs) &&
                       ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino));
}

/* By functions that an overlay, which is no implementation, has no reason to wrap. */
static const void *linked_implementation(void)
{
    static const char *const witnesses[] = {"eglQueryAPI", "glXWaitX", "glDepthMask"};
    const void *found = NULL;
    for (size_t i = 0; !found && i < sizeof witnesses / sizeof *witnesses; i++)
        found = real_dlsym(RTLD_NEXT, witnesses[i]);
    return found;
}

bool implementation_offer(const void *function)
{
    if (!served) {
        const void *none = NULL, *linked = linked_implementation();
        if (atomic_compare_exchange_strong(&served, &none, linked ? linked : function))
            library_keep_loaded(served);
    }
    return is_served(function);
}

/* In the library, or in those that it needs. */
static void *find_from(const char *path, const char *name)
{
    void *library = path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        return NULL;
    void *found = real_dlsym(library, name);
    dlclose(library);
    return found;
}

static void *find_function_from(const char *path, const char *name)
{
    void *found = find_from(path, name);
    return can_be_next(found) ? found : NULL;
}

/* To open a library from here would take the dynamic loader's locks in the wrong order. */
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
