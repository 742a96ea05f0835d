/* os/command/binary.h on Linux, with libelf. */
#include "os/command/binary.h"

#include "base/text.h"
#include "os/command/files.h"
#include "os/command/self.h"

#include <dlfcn.h>
#include <gelf.h>
#include <link.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

char *os_program_find(const char *name)
{
    if (strchr(name, '/'))
        return os_path_status(name).kind == OS_REGULAR_FILE ? text_format("%s", name) : NULL;
    for (const char *list = os_variable_or("PATH", "/bin:/usr/bin");; list++) {
        const int size = (int)strcspn(list, ":");
        char *path = text_format("%.*s/%s", size ? size : 1, size ? list : ".", name);
        if (os_path_status(path).kind == OS_REGULAR_FILE && access(path, X_OK) == 0)
            return path;
        free(path);
        if (!*(list += size))
            return NULL;
    }
}

static bool needs_a_library(Elf *elf, const GElf_Phdr *dynamic)
{
    Elf_Data *entries =
        elf_getdata_rawchunk(elf, (int64_t)dynamic->p_offset, (size_t)dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++) {
        if (entry.d_tag == DT_NEEDED)
            return true;
    }
    return false;
}

struct os_binary os_binary_identify(const char *path)
{
    struct os_binary binary = {0};
    const int descriptor = os_descriptor_open(path);
    elf_version(EV_CURRENT);
    Elf *elf = descriptor < 0 ? NULL : elf_begin(descriptor, ELF_C_READ, NULL);
    GElf_Ehdr header;
    if (elf && gelf_getehdr(elf, &header)) {
        binary.bits = header.e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64;
        binary.machine = header.e_machine;
        GElf_Phdr segment;
        for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
            binary.is_dynamic |= segment.p_type == PT_INTERP ||
                                 (segment.p_type == PT_DYNAMIC && needs_a_library(elf, &segment));
    }
    elf_end(elf);
    os_descriptor_close(descriptor);

    const bool is_x86 = binary.machine == EM_386 || binary.machine == EM_X86_64;
    if (is_x86 || binary.machine == EM_ARM || binary.machine == EM_AARCH64)
        sprintf(binary.architecture, "%u-bit %s", binary.bits, is_x86 ? "x86" : "Arm");
    else
        sprintf(binary.architecture, "%u-bit ELF machine %u", binary.bits, binary.machine);
    return binary;
}

struct os_binary os_binary_of_self(void)
{
    return os_binary_identify("/proc/self/exe");
}

const char *os_binary_privilege(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (status.st_mode & S_ISUID && status.st_uid != getuid())
        return "is set-uid";
    if (status.st_mode & S_ISGID && status.st_gid != getgid())
        return "is set-gid";
    const bool gains = getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0;
    return gains ? "has file capabilities" : NULL;
}

bool os_binary_privilege_applies(const char *path)
{
    struct statvfs mount;
    return statvfs(path, &mount) == 0 && !(mount.f_flag & ST_NOSUID) &&
           prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) <= 0;
}

void *os_library_load(const char *name, const char **why)
{
    void *library = dlopen(name, RTLD_NOW);
    *why = library ? NULL : dlerror();
    return library;
}

void *os_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

/* `name` points to the file name that is sought, and then to the path that was found. */
static int take_if_named(struct dl_phdr_info *library, size_t size, void *name)
{
    (void)size;
    const bool is_named = strcmp(basename(library->dlpi_name), *(const char **)name) == 0;
    if (is_named)
        *(const char **)name = library->dlpi_name;
    return is_named;
}

char *os_loaded_library_path(const char *file_name)
{
    const char *name = file_name;
    if (!dl_iterate_phdr(take_if_named, &name))
        return NULL;
    char *real = realpath(name, NULL);
    return real ? real : text_format("%s", name);
}
