/* Edits copies of the template: its texts, its dynamic section and its symbols. */
#include "os/linux/command/glvnd/relay.h"

#include "base/text.h"
#include "os/command/files.h"
#include "os/linux/command/glvnd/folder.h"

#include <errno.h>
#include <gelf.h>
#include <limits.h>
#include <unistd.h>

/* An OpenGL command that a library exports. */
struct exported {
    const char *name;
    size_t offset, size; /* of its entry in the file */
};

struct exports {
    ARRAY(struct exported) all;
};

static int compare_names(const void *one, const void *other)
{
    return strcmp(((const struct exported *)one)->name, ((const struct exported *)other)->name);
}

/* Sorted. The names last as long as `elf`, which may be NULL. */
static struct exports commands_of(Elf *elf)
{
    struct exports commands = {0};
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
                ARRAY_APPEND(commands.all,
                             ((struct exported){name, (size_t)table.sh_offset + i * size, size}));
        }
    }
    if (commands.all.count)
        qsort(commands.all.items, commands.all.count, sizeof(struct exported), compare_names);
    return commands;
}

/* Hides each command in `relay` that the library at `path` does not export; with no path, all.
 * See layers/opengl/relay_commands.c. */
static void exports_trim(char *relay, size_t size, const char *path)
{
    elf_version(EV_CURRENT);
    const int file = path ? os_descriptor_open(path) : -1;
    Elf *vendor = elf_begin(file, ELF_C_READ, NULL), *copy = elf_memory(relay, size);
    const struct exports wanted = commands_of(vendor), offered = commands_of(copy);
    for (size_t i = 0; i < offered.all.count; i++) {
        const struct exported *each = &offered.all.items[i];
        if (wanted.all.count &&
            bsearch(each, wanted.all.items, wanted.all.count, sizeof *each, compare_names))
            continue;
        /* The name's offset comes first in both classes, and the rest makes it undefined. */
        memset(relay + each->offset + sizeof(Elf32_Word), 0, each->size - sizeof(Elf32_Word));
    }
    free(offered.all.items);
    free(wanted.all.items);
    elf_end(copy);
    elf_end(vendor);
    os_descriptor_close(file);
}

static bool placeholder_fill(char *relay, size_t size, const char *placeholder, const char *text)
{
    char *found = memmem(relay, size, placeholder, strlen(placeholder));
    if (!found || (size_t)(relay + size - found) < RELAY_PLACE_SIZE ||
        strlen(text) >= RELAY_PLACE_SIZE)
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
    char *name = full_path ? text_format("%s", basename(full_path))
                 : vendor->path
                     ? text_format("%s%s", vendor->name[0] == '/' ? "/." : "", vendor->path)
                     : text_format("libc.so.6");
    if (full_path)
        *basename(full_path) = '\0';
    const bool ok =
        dependency_retag(bridge, size, DT_RUNPATH) &&
        placeholder_fill(bridge, size, RELAY_PLACE_RUN_PATH, full_path ? full_path : "") &&
        placeholder_fill(bridge, size, RELAY_PLACE_DEPENDENCY, name) &&
        placeholder_fill(bridge, size, RELAY_PLACE_SONAME, path) &&
        relay_folder_put(path, bridge, size);
    free(name);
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
    char *hooks = text_format("%s/" RELAY_HOOKS, template->folder);
    char *bridge = text_format("%s.bridge", path);
    errno = ENOEXEC;
    const bool ok = bridge_write(bridge, template, vendor) &&
                    dependency_retag(relay, size, DT_RUNPATH) &&
                    dependency_retag(relay, size, DT_NEEDED) &&
                    placeholder_fill(relay, size, RELAY_PLACE_RUN_PATH, "") &&
                    placeholder_fill(relay, size, RELAY_PLACE_DEPENDENCY, bridge) &&
                    placeholder_fill(relay, size, RELAY_PLACE_SONAME, vendor->name) &&
                    placeholder_fill(relay, size, RELAY_PLACE_NAME, vendor->name) &&
                    placeholder_fill(relay, size, RELAY_PLACE_HOOKS, hooks) &&
                    relay_folder_put(path, relay, size);
    free(bridge);
    free(hooks);
    free(relay);
    return ok;
}

struct relay_template relay_template_read(const char *folder)
{
    char *path = text_format("%s/" RELAY_TEMPLATE, folder);
    struct relay_template template = {.folder = folder, .kind = os_binary_identify(path)};
    template.bytes = template.kind.bits ? os_file_contents(path, &template.size) : NULL;
    free(path);
    return template;
}
