/* Keeps the relays where a program can load them, and where no other user can replace them. Makes
 * each by editing a copy of the template: its texts, its dynamic section and its symbols. */
#include "os/linux/command/glvnd/relay.h"

#include "os/command/files.h"
#include "os/command/folders.h"
#include "os/command/self.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

/* An OpenGL command that a library exports. */
struct exported {
    const char *name;
    size_t offset, size; /* of its entry in the file */
};

typedef ARRAY(struct exported) export_list;

#define UNUSED_FOLDER_LIFE_S ((time_t)30 * 24 * 3600)

enum { HOME_TRIES = 8 };

bool relay_folder_make(const char *path)
{
    struct stat status;
    if (mkdir(path, 0755) == 0)
        chmod(path, 0755);
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* The home is never removed: processes outlive `record` with it in their search path, and another
 * user must not be able to make it anew. */
char *relay_home_make(void)
{
    const char *const places[] = {"/var/tmp", "/tmp", "/dev/shm", os_variable_or("TMPDIR", ""),
                                  os_variable_or("XDG_RUNTIME_DIR", "")};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct statvfs system;
        if (places[i][0] != '/' || strpbrk(places[i], ":;$\"\\") ||
            statvfs(places[i], &system) != 0 || system.f_flag & (ST_NOEXEC | ST_RDONLY) ||
            system.f_bavail == 0)
            continue;
        for (unsigned try = 0; try < HOME_TRIES; try++) {
            const char *home = PATH_OF("%s/gpuzone-%u%.*s", places[i], geteuid(), try, "________");
            if (relay_folder_make(home))
                return text_format("%s", home);
        }
    }
    return NULL;
}

void relay_home_tidy(const char *home)
{
    struct text_list folders = {0};
    os_folder_list(home, "relays-*", &folders);
    for (size_t i = 0; i < folders.count; i++) {
        struct stat status;
        if (lstat(folders.items[i], &status) == 0 &&
            time(NULL) - status.st_mtime > UNUSED_FOLDER_LIFE_S)
            os_folder_remove_with_contents(folders.items[i]);
    }
    text_list_free(&folders);
}

static bool file_holds(const char *path, const char *contents, size_t size)
{
    size_t old_size = 0;
    char *old = os_file_contents(path, &old_size);
    const bool is_same = old && old_size == size && memcmp(old, contents, size) == 0;
    free(old);
    return is_same;
}

bool relay_folder_put(const char *path, const char *contents, size_t size)
{
    if (size && file_holds(path, contents, size))
        return true;
    char *draft = PATH_OF("%s.XXXXXX", path);
    const int file = mkostemp(draft, O_CLOEXEC);
    bool ok = file >= 0;
    if (ok && size)
        ok = write(file, contents, size) == (ssize_t)size && fchmod(file, 0644) == 0;
    else if (ok)
        ok = unlink(draft) == 0 && symlink(contents, draft) == 0;
    ok = file >= 0 && close(file) == 0 && ok && rename(draft, path) == 0;
    const int error = errno;
    if (!ok)
        unlink(draft);
    errno = error;
    return ok;
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(((const struct exported *)one)->name, ((const struct exported *)other)->name);
}

/* The names last as long as `elf`, which may be NULL. */
static export_list commands_of(Elf *elf)
{
    export_list commands = {0};
    GElf_Shdr table;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &table) || table.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        const size_t size = gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
        for (size_t i = 0; gelf_getsym(data, (int)i, &symbol); i++) {
            const char *name = elf_strptr(elf, table.sh_link, symbol.st_name);
            if (name && strncmp(name, "gl", 2) == 0 && symbol.st_shndx != SHN_UNDEF)
                ARRAY_APPEND(commands,
                             ((struct exported){name, (size_t)table.sh_offset + i * size, size}));
        }
    }
    return commands;
}

/* Hides each command in `relay` that the library at `path` does not export; with no path, all.
 * See layers/opengl/relay.c. */
static void exports_trim(char *relay, size_t size, const char *path)
{
    elf_version(EV_CURRENT);
    const int file = path ? os_descriptor_open(path) : -1;
    Elf *vendor = elf_begin(file, ELF_C_READ, NULL), *copy = elf_memory(relay, size);
    export_list wanted = commands_of(vendor), offered = commands_of(copy);
    array_sort(&wanted, compare_names);
    for (size_t i = 0; i < offered.count; i++) {
        const struct exported *each = &offered.items[i];
        if (wanted.count && bsearch(each, wanted.items, wanted.count, sizeof *each, compare_names))
            continue;
        /* The name's offset comes first in both classes, and the rest makes it undefined. */
        memset(relay + each->offset + sizeof(Elf32_Word), 0, each->size - sizeof(Elf32_Word));
    }
    free(offered.items);
    free(wanted.items);
    elf_end(copy);
    elf_end(vendor);
    os_descriptor_close(file);
}

static bool placeholder_fill(char *relay, size_t size, const char *placeholder, const char *text)
{
    char *found = memmem(relay, size, placeholder, strlen(placeholder));
    if (!found || (size_t)(relay + size - found) < RELAY_PLACEHOLDER_SIZE ||
        strlen(text) >= RELAY_PLACEHOLDER_SIZE)
        return false;
    memcpy(found, text, strlen(text) + 1);
    return true;
}

/* The template has its run path and then its dependency as libraries that may be missing, so as to
 * be a sound library. Gives the first that is still such a library the wanted tag. */
static bool dependency_retag(char *relay, size_t size, uint32_t wanted)
{
    const uint32_t optional = DT_AUXILIARY;
    char *tag = NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(relay, size);
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_DYNAMIC && segment.p_offset <= size &&
            segment.p_filesz <= size - segment.p_offset)
            tag = memmem(relay + segment.p_offset, (size_t)segment.p_filesz, &optional,
                         sizeof optional);
    }
    elf_end(elf);
    if (!tag)
        return false;
    memcpy(tag, &wanted, sizeof wanted);
    return true;
}

/* The vendor's path with its other name, as libGLX_mesa.so.0.0.0. To be freed, or NULL. */
static char *full_path_of(const struct vendor *vendor)
{
    char target[NAME_MAX + 1] = "", *path = NULL;
    if (vendor->name[0] == '/' || !vendor->path)
        return NULL;
    /* Debian links NVIDIA's from another folder. Other vendors may need their $ORIGIN. */
    if (strstr(vendor->name, "_nvidia"))
        path = realpath(vendor->path, NULL);
    else if (readlink(vendor->path, target, NAME_MAX) > 0 && !strchr(target, '/'))
        path = text_format("%.*s%s", (int)(basename(vendor->path) - vendor->path), vendor->path,
                           target);
    if (path && !strpbrk(path, ":$") && !ends_with(path, ".so.0"))
        return path;
    free(path);
    return NULL;
}

/* Programs link a vendor or open it by name, for Mesa's interop functions or NVIDIA's Vulkan
 * driver. They find its symbols in what the relay depends on. But the relay must load wherever it
 * can be seen, and a dependency that may be missing would be searched before it. So it needs a
 * bridge, another copy of the template, and that has the vendor as such a dependency.
 *
 * The vendor's own name would lead back to the relay, so the bridge asks for the full name. The
 * dynamic loader seeks that in the process's own LD_LIBRARY_PATH, then where the vendor is now, and
 * last in the system's folders. */
static bool bridge_write(const char *path, const struct relay_template *template,
                         const struct vendor *vendor)
{
    const size_t size = template->size;
    char *bridge = memcpy(allocated(malloc(size)), template->bytes, size);
    exports_trim(bridge, size, NULL);
    char *full_path = full_path_of(vendor);
    /* Spelled otherwise, in case the path is the relay's name. */
    const char *name = full_path ? PATH_OF("%s", basename(full_path))
                       : vendor->path
                           ? PATH_OF("%s%s", vendor->name[0] == '/' ? "/." : "", vendor->path)
                           : "libc.so.6";
    if (full_path)
        *basename(full_path) = '\0';
    const bool ok =
        dependency_retag(bridge, size, DT_RUNPATH) &&
        placeholder_fill(bridge, size, RELAY_PLACEHOLDER_RUN_PATH, full_path ? full_path : "") &&
        placeholder_fill(bridge, size, RELAY_PLACEHOLDER_DEPENDENCY, name) &&
        placeholder_fill(bridge, size, RELAY_PLACEHOLDER_SONAME, path) &&
        relay_folder_put(path, bridge, size);
    free(full_path);
    free(bridge);
    return ok;
}

bool relay_write(const char *path, const struct relay_template *template,
                 const struct vendor *vendor)
{
    const size_t size = template->size;
    char *relay = memcpy(allocated(malloc(size)), template->bytes, size);
    /* NVIDIA's exports commands too, but may look its own up by the name that is now ours. */
    exports_trim(relay, size, strcmp(vendor->name, "libGLX_mesa.so.0") == 0 ? vendor->path : NULL);
    const char *hooks = PATH_OF("%s/" RELAY_HOOKS, template->folder);
    const char *bridge = PATH_OF("%s.bridge", path);
    errno = ENOEXEC;
    const bool ok = bridge_write(bridge, template, vendor) &&
                    dependency_retag(relay, size, DT_RUNPATH) &&
                    dependency_retag(relay, size, DT_NEEDED) &&
                    placeholder_fill(relay, size, RELAY_PLACEHOLDER_RUN_PATH, "") &&
                    placeholder_fill(relay, size, RELAY_PLACEHOLDER_DEPENDENCY, bridge) &&
                    placeholder_fill(relay, size, RELAY_PLACEHOLDER_SONAME, vendor->name) &&
                    placeholder_fill(relay, size, RELAY_PLACEHOLDER_NAME, vendor->name) &&
                    placeholder_fill(relay, size, RELAY_PLACEHOLDER_HOOKS, hooks) &&
                    relay_folder_put(path, relay, size);
    free(relay);
    return ok;
}

struct relay_template relay_template_read(const char *folder)
{
    const char *path = PATH_OF("%s/" RELAY_TEMPLATE, folder);
    struct relay_template template = {.folder = folder, .kind = os_binary_identify(path)};
    template.bytes = template.kind.bits ? os_file_contents(path, &template.size) : NULL;
    return template;
}
