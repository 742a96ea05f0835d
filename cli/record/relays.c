/* Makes a relay (layers/opengl/relay.c) for each vendor, in a folder that goes first in
 * LD_LIBRARY_PATH. To name a vendor of ours in libglvnd's variables would be less work. But a
 * process that could not load it, as in a container, would lose the vendor that the user has named,
 * and a script that names one, as prime-run does, would lose the layer. */
#include "cli/record/relays.h"

#include "cli/record/defaults.h"
#include "cli/record/environment.h"
#include "cli/record/exports.h"
#include "cli/record/vendors.h"
#include "format/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <gelf.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#define FOLDERS_PATTERN "*/gpuzone-*/relays-*"
#define UNUSED_FOLDER_LIFE_S ((time_t)30 * 24 * 3600)

enum { WIDTH_COUNT = 2, HOME_TRIES = 8 };

/* The relays for programs of one architecture. */
struct width {
    const char *libraries;
    char *template;
    size_t template_size;
    unsigned bits;
    struct vendors vendors;
};

static void list_prepend(const char *variable, const char *first, const char *last)
{
    if (!first)
        return;
    char *list = text_format("%s%s%s", first, *last ? ":" : "", last);
    environment_set(variable, list);
    free(list);
}

static void list_append(char **list, const char *item)
{
    char *longer = text_format("%s%s%s", *list ? *list : "", *list ? ":" : "", item);
    free(*list);
    *list = longer;
}

/* Takes out what an outer `record` has put in. An empty item of LD_LIBRARY_PATH means something. */
static void variable_restore(const char *variable)
{
    const char *value = getenv(variable);
    if (!value || fnmatch(FOLDERS_PATTERN, value, 0) != 0)
        return;
    char *copy = text_format("%s", value), *kept = NULL;
    for (char *rest = copy, *item; (item = strsep(&rest, ":"));) {
        if (fnmatch(FOLDERS_PATTERN, item, 0) != 0)
            list_append(&kept, item);
    }
    environment_set(variable, kept ? kept : "");
    free(kept);
    free(copy);
}

/* Anyone may read it, since a program may drop its privileges, and only we may write. */
static bool folder_make(const char *path)
{
    struct stat status;
    if (mkdir(path, 0755) == 0)
        chmod(path, 0755);
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* It is never removed: processes outlive `record` with it in their search path, and another user
 * must not be able to make it anew. To be freed, or NULL. */
static char *home_make(void)
{
    const char *const places[] = {"/var/tmp", "/tmp", "/dev/shm", environment_get("TMPDIR", ""),
                                  environment_get("XDG_RUNTIME_DIR", "")};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct statvfs system;
        if (places[i][0] != '/' || strpbrk(places[i], ":;$\"\\") ||
            statvfs(places[i], &system) != 0 || system.f_flag & (ST_NOEXEC | ST_RDONLY) ||
            system.f_bavail == 0)
            continue;
        for (unsigned try = 0; try < HOME_TRIES; try++) {
            char *home = text_format("%s/gpuzone-%u%.*s", places[i], geteuid(), try, "________");
            if (folder_make(home))
                return home;
            free(home);
        }
    }
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

static void home_tidy(const char *home)
{
    glob_t folders;
    char *pattern = text_format("%s/relays-*", home);
    const bool is_listed = glob(pattern, GLOB_NOSORT, NULL, &folders) == 0;
    for (size_t i = 0; is_listed && i < folders.gl_pathc; i++) {
        struct stat status;
        if (lstat(folders.gl_pathv[i], &status) == 0 &&
            time(NULL) - status.st_mtime > UNUSED_FOLDER_LIFE_S)
            nftw(folders.gl_pathv[i], remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    }
    globfree(&folders);
    free(pattern);
}

static bool file_holds(const char *path, const char *contents, size_t size)
{
    size_t old_size = 0;
    char *old = file_contents(path, &old_size);
    const bool is_same = old && old_size == size && memcmp(old, contents, size) == 0;
    free(old);
    return is_same;
}

/* In one step, since other recordings may be using the folder. With no size, makes a link. */
static bool file_put(const char *path, const char *contents, size_t size)
{
    if (size && file_holds(path, contents, size))
        return true;
    char *draft = text_format("%s.XXXXXX", path);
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
    free(draft);
    errno = error;
    return ok;
}

static bool place_fill(char *relay, size_t size, const char *place, const char *text)
{
    char *found = memmem(relay, size, place, strlen(place));
    if (!found || (size_t)(relay + size - found) < RELAY_PLACE_SIZE ||
        strlen(text) >= RELAY_PLACE_SIZE)
        return false;
    memcpy(found, text, strlen(text) + 1);
    return true;
}

/* The template has its run path and then its dependency as libraries that may be missing, so as to
 * be a sound library. Changes the first that is still one. */
static bool place_retag(char *relay, size_t size, uint32_t wanted)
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
static bool bridge_write(const char *path, const struct width *width, const struct vendor *vendor)
{
    const size_t size = width->template_size;
    char *bridge = memcpy(allocated(malloc(size)), width->template, size);
    exports_trim(bridge, size, NULL);
    char *full_path = full_path_of(vendor);
    /* Spelled otherwise, in case the path is the relay's name. */
    char *name = full_path ? text_format("%s", basename(full_path))
                 : vendor->path
                     ? text_format("%s%s", vendor->name[0] == '/' ? "/." : "", vendor->path)
                     : text_format("libc.so.6");
    if (full_path)
        *basename(full_path) = '\0';
    const bool ok = place_retag(bridge, size, DT_RUNPATH) &&
                    place_fill(bridge, size, RELAY_PLACE_RUN_PATH, full_path ? full_path : "") &&
                    place_fill(bridge, size, RELAY_PLACE_DEPENDENCY, name) &&
                    place_fill(bridge, size, RELAY_PLACE_SONAME, path) &&
                    file_put(path, bridge, size);
    free(name);
    free(full_path);
    free(bridge);
    return ok;
}

static char *relay_path(const char *folder, const struct width *width, size_t index)
{
    const char *name = width->vendors.list.items[index].name;
    return name[0] == '/' ? text_format("%s/%u/%zu.so", folder, width->bits, index)
                          : text_format("%s/%u/%s", folder, width->bits, name);
}

static bool relay_write(const char *folder, const struct width *width, size_t index)
{
    const struct vendor *vendor = &width->vendors.list.items[index];
    const size_t size = width->template_size;
    char *relay = memcpy(allocated(malloc(size)), width->template, size);
    /* NVIDIA's exports commands too, but may look its own up by the name that is now ours. */
    exports_trim(relay, size, strcmp(vendor->name, "libGLX_mesa.so.0") == 0 ? vendor->path : NULL);
    char *hooks = text_format("%s/" RELAY_HOOKS, width->libraries);
    char *path = relay_path(folder, width, index);
    char *bridge = text_format("%s.bridge", path);
    errno = ENOEXEC;
    const bool ok =
        bridge_write(bridge, width, vendor) && place_retag(relay, size, DT_RUNPATH) &&
        place_retag(relay, size, DT_NEEDED) && place_fill(relay, size, RELAY_PLACE_RUN_PATH, "") &&
        place_fill(relay, size, RELAY_PLACE_DEPENDENCY, bridge) &&
        place_fill(relay, size, RELAY_PLACE_SONAME, vendor->name) &&
        place_fill(relay, size, RELAY_PLACE_NAME, vendor->name) &&
        place_fill(relay, size, RELAY_PLACE_HOOKS, hooks) && file_put(path, relay, size);
    free(bridge);
    free(path);
    free(hooks);
    free(relay);
    return ok;
}

static bool is_listed(const struct egl_list *list, const char *name)
{
    for (size_t i = 0; i < list->entries.count; i++) {
        if (list->entries.items[i].library && strcmp(list->entries.items[i].library, name) == 0)
            return true;
    }
    return false;
}

/* libEGL loads a library once, however many names its list has for it. Behind a relay it could not
 * tell, and would show each device twice. */
static bool is_listed_twice(const struct egl_list *list, const struct vendors *vendors,
                            const struct vendor *vendor)
{
    struct stat own, theirs;
    if (!is_listed(list, vendor->name) || !vendor->path || stat(vendor->path, &own) != 0)
        return false;
    for (size_t i = 0; i < vendors->list.count; i++) {
        const struct vendor *other = &vendors->list.items[i];
        if (other != vendor && is_listed(list, other->name) && other->path &&
            stat(other->path, &theirs) == 0 && own.st_dev == theirs.st_dev &&
            own.st_ino == theirs.st_ino)
            return true;
    }
    return false;
}

static bool width_write(const char *folder, const struct width *width, const struct egl_list *list,
                        char **search_path)
{
    if (!width->vendors.list.count)
        return true;
    char *own = text_format("%s/%u", folder, width->bits);
    bool ok = folder_make(own);
    for (size_t i = 0; ok && i < width->vendors.list.count; i++)
        ok = is_listed_twice(list, &width->vendors, &width->vendors.list.items[i]) ||
             relay_write(folder, width, i);
    list_append(search_path, own);
    free(own);
    return ok;
}

static bool entry_put(const char *folder, size_t *count, const char *contents, size_t size,
                      char **files)
{
    char *path = text_format("%s/%04zu.json", folder, (*count)++);
    const bool ok = file_put(path, contents, size);
    list_append(files, path);
    free(path);
    return ok;
}

/* libEGL's list can name a relay by its path, which serves for a vendor that is named by one, and
 * outlasts a script that sets its own LD_LIBRARY_PATH. Each vendor still follows its relays, for a
 * process that can load none. */
static bool list_write(const char *folder, const struct width *widths, const struct egl_list *list,
                       char **files)
{
    bool ok = true;
    size_t count = 0;
    for (size_t i = 0; ok && i < list->entries.count; i++) {
        const struct egl_entry *entry = &list->entries.items[i];
        for (const struct width *width = widths; width < widths + WIDTH_COUNT; width++) {
            for (size_t j = 0; ok && entry->library && j < width->vendors.list.count; j++) {
                if (strcmp(width->vendors.list.items[j].name, entry->library) != 0)
                    continue;
                char *relay = relay_path(folder, width, j);
                char *text = text_format(
                    "{\"file_format_version\": \"%s\", \"ICD\": {\"library_path\": \"%s\"}}\n",
                    entry->version, relay);
                ok = entry_put(folder, &count, text, strlen(text), files);
                free(text);
                free(relay);
            }
        }
        ok = ok && entry_put(folder, &count, entry->file, 0, files);
    }
    return ok;
}

/* FNV-1a. */
static void hash_add(uint64_t *hash, const char *text)
{
    do
        *hash = (*hash ^ (unsigned char)(text ? *text : 0)) * 0x100000001b3;
    while (text && *text++);
}

/* Recordings with the same vendors share a folder. */
static uint64_t hash_of(const struct width *widths, const struct egl_list *list)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (const struct width *width = widths; width < widths + WIDTH_COUNT; width++) {
        hash_add(&hash, width->libraries);
        for (size_t i = 0; i < width->vendors.list.count; i++) {
            hash_add(&hash, width->vendors.list.items[i].name);
            hash_add(&hash, width->vendors.list.items[i].path);
        }
    }
    for (size_t i = 0; i < list->entries.count; i++) {
        hash_add(&hash, list->entries.items[i].file);
        hash_add(&hash, list->entries.items[i].library);
    }
    return hash;
}

static char *offer(const struct width *widths, const struct egl_list *list)
{
    char *home = home_make();
    if (!home)
        return text_format("the OpenGL layer needs a folder that can hold libraries, and /var/tmp, "
                           "/tmp, /dev/shm and TMPDIR are all read-only, full or noexec");
    char *folder = text_format("%s/relays-%016" PRIx64, home, hash_of(widths, list));
    char *search_path = NULL, *files = NULL, *complaint = NULL;
    bool ok = folder_make(folder) && utimensat(AT_FDCWD, folder, NULL, 0) == 0;
    for (size_t i = 0; ok && i < WIDTH_COUNT; i++)
        ok = width_write(folder, &widths[i], list, &search_path);
    if (ok && list_write(folder, widths, list, &files)) {
        if (!defaults_obstacle("LD_LIBRARY_PATH"))
            list_prepend("LD_LIBRARY_PATH", search_path, environment_get("LD_LIBRARY_PATH", ""));
        /* The old list stays, for a process that cannot see the folder. */
        list_prepend(list->variable, list->names_files || !files ? files : folder, list->value);
    } else {
        complaint =
            text_format("the OpenGL layer cannot be set up in %s: %s", folder, strerror(errno));
    }
    home_tidy(home);
    free(files);
    free(search_path);
    free(folder);
    free(home);
    return complaint;
}

static struct width width_open(const char *libraries, const struct egl_list *list)
{
    struct width width = {.libraries = libraries};
    char *path = text_format("%s/" RELAY_TEMPLATE, libraries);
    const struct binary kind = binary_identify(path);
    width.bits = kind.bits;
    width.template = kind.bits ? file_contents(path, &width.template_size) : NULL;
    if (width.template)
        width.vendors = vendors_find(kind, list);
    free(path);
    return width;
}

char *relays_offer(const char *folder, const char *folder_32, char *const *command)
{
    variable_restore("LD_LIBRARY_PATH");
    variable_restore(EGL_FILES_VARIABLE);
    variable_restore(EGL_FOLDERS_VARIABLE);
    defaults_find(command);
    struct egl_list list = egl_list_read(command ? command[0] : NULL);
    struct width widths[WIDTH_COUNT] = {width_open(folder, &list)};
    if (widths[0].bits != 32)
        widths[1] = width_open(folder_32, &list);

    char *complaint = NULL;
    if (!widths[0].template)
        complaint =
            text_format("the OpenGL layer is missing: there is no %s/" RELAY_TEMPLATE, folder);
    else if (widths[0].vendors.list.count || widths[1].vendors.list.count)
        complaint = offer(widths, &list);
    for (size_t i = 0; i < WIDTH_COUNT; i++) {
        vendors_free(&widths[i].vendors);
        free(widths[i].template);
    }
    egl_list_free(&list);
    return complaint;
}
