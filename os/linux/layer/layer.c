/* The dynamic loader and the environment, as the layers need them. */
#include "os/layer.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

void os_library_keep_loaded(const void *address)
{
    Dl_info library;
    if (dladdr(address, &library) &&
        !dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror();
}

static bool library_holds(const struct dl_phdr_info *library, const void *address)
{
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - library->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

/* Ends the search at the library of either address: with -1 for the second, else 1. */
static int find_either(struct dl_phdr_info *library, size_t size, void *addresses)
{
    (void)size;
    const void **both = addresses;
    return library_holds(library, both[1]) ? -1 : library_holds(library, both[0]);
}

bool os_library_precedes(const void *one, const void *other)
{
    return dl_iterate_phdr(find_either, (const void *[]){one, other}) > 0;
}

/* What follows a value is known to be readable only among the strings that the process started
 * with, where it is otherwise a variable or the name of the executable. */
void os_variable_rejoin(const char *name, const char *item)
{
    char *value = getenv(name);
    char *end = value ? strchr(value, 0) : NULL;
    const uintptr_t next = (uintptr_t)end + 1;
    if (next > getauxval(AT_RANDOM) && next < getauxval(AT_EXECFN) && value &&
        (size_t)(end - value) >= strlen(item) && strcmp(end - strlen(item), item) == 0 && end[1] &&
        !strchr(end + 1, '='))
        *end = ':';
}
