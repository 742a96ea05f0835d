/* Executables and libraries: finding one, reading what it is built for, and loading it. */
#ifndef GPUZONE_OS_COMMAND_BINARY_H
#define GPUZONE_OS_COMMAND_BINARY_H

#include <stdbool.h>

/* As a shell would find the program. To be freed, or NULL. */
char *os_program_find(const char *name);

enum { OS_MACHINE_X86 = 3, OS_MACHINE_X86_64 = 62 };

struct os_binary {
    unsigned bits;         /* 0: the file is no executable or library of this system */
    unsigned machine;      /* as ELF numbers it */
    bool is_dynamic;       /* it names an interpreter or a library */
    char architecture[32]; /* as in "32-bit x86" */
};

struct os_binary os_binary_identify(const char *path);
struct os_binary os_binary_of_self(void);

static inline bool os_binary_matches(struct os_binary one, struct os_binary other)
{
    return one.bits == other.bits && one.machine == other.machine;
}

/* What marks the file as giving this user more rights, as in "is set-uid"; or NULL. */
const char *os_binary_privilege(const char *path);
/* False if running the file from this process would ignore such marks. */
bool os_binary_privilege_applies(const char *path);

/* Loads a library for good, with all of its symbols resolved. NULL, and `why` is set, if not. */
void *os_library_load(const char *name, const char **why);
void *os_library_symbol(void *library, const char *name);

/* The real path of the library of that file name in this process. To be freed, or NULL. */
char *os_loaded_library_path(const char *file_name);

#endif
