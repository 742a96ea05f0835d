/* For the files of os/linux/: reading the dynamic section of a loaded module. */
#ifndef GPUZONE_OS_LINUX_DYNAMIC_SECTION_H
#define GPUZONE_OS_LINUX_DYNAMIC_SECTION_H

#include <link.h>
#include <stdint.h>

/* 0 if the dynamic section has no such entry. */
static inline uintptr_t dynamic_value(const ElfW(Dyn) * entry, int tag)
{
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

static inline const void *dynamic_table(const ElfW(Dyn) * section, uintptr_t bias, int tag)
{
    const uintptr_t address = dynamic_value(section, tag);
    /* The loader leaves a read-only section as it is. */
    return (const void *)(address && address < bias ? address + bias : address);
}

#endif
