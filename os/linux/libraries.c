/* Shared libraries on Linux. */
#include "os/libraries.h"

#include "os/linux/caller.h"
#include "os/linux/dynamic_section.h"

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
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Dyn) *section = (const void *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
        const void *strings = dynamic_table(section, module->dlpi_addr, DT_STRTAB);
        if (strings &&
            memmem(strings, dynamic_value(section, DT_STRSZ), function, strlen(function) + 1))
            return FOUND;
    }
    return ABSENT;
}

bool os_program_imports(const char *function)
{
    return dl_iterate_phdr(import_search, (void *)(uintptr_t)function) > 0;
}
