/* Shared libraries on Linux. */
#include "os/libraries.h"

#include "os/linux/caller.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static os_function library_function(const char *library, int flags, const char *name)
{
    KEEP_CALLER_STATE;
    void *handle = dlopen(library, RTLD_LAZY | flags);
    return handle ? (os_function)dlsym(handle, name) : NULL;
}

os_function os_library_function(const char *library, const char *name)
{
    return library_function(library, 0, name);
}

os_function os_loaded_function(const char *library, const char *name)
{
    return library_function(library, RTLD_NOLOAD, name);
}

/* Looks only at the first module, the executable. An import's name is among its dynamic strings. */
static int import_search(struct dl_phdr_info *module, size_t size, void *function)
{
    enum { FOUND = 1, ABSENT = -1 };
    (void)size;
    uintptr_t strings = 0, strings_size = 0;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Dyn) *entry = (const void *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            strings = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : strings;
            strings_size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : strings_size;
        }
    }
    if (!strings)
        return ABSENT;
    if (strings < module->dlpi_addr) /* the loader leaves a read-only section as it is */
        strings += module->dlpi_addr;
    return memmem((const void *)strings, strings_size, function, strlen(function) + 1) ? FOUND
                                                                                       : ABSENT;
}

bool os_program_imports(const char *function)
{
    return dl_iterate_phdr(import_search, (void *)(uintptr_t)function) > 0;
}
