/* os/command/opengl.h on Linux. Makes a relay (glvnd/relay.h) for each of libglvnd's vendors, in a
 * folder that goes first in LD_LIBRARY_PATH.
 *
 * To name a vendor of ours in libglvnd's variables would be less work. But a process that could not
 * load it, as in a container, would lose the vendor that the user has named, and a script that
 * names one, as prime-run does, would lose the layer. */
#include "os/command/opengl.h"

#include "base/text.h"
#include "os/command/files.h"
#include "os/command/self.h"
#include "os/linux/command/glvnd/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>

enum { ARCHITECTURE_COUNT = 2 }; /* the command's own, and 32-bit x86 */

struct architecture {
    struct relay_template template;
    vendor_list vendors;
};

/* Takes our folders out of the list. Keeps empty items, which mean something in LD_LIBRARY_PATH. */
static void variable_restore(const char *variable)
{
    const char *value = getenv(variable);
    if (!value || fnmatch(RELAY_PATHS_PATTERN, value, 0) != 0)
        return;
    char *copy = text_format("%s", value), *kept = NULL;
    for (char *rest = copy, *item; (item = strsep(&rest, ":"));) {
        if (fnmatch(RELAY_PATHS_PATTERN, item, 0) != 0)
            text_append(&kept, ":", "%s", item);
    }
    os_variable_set(variable, kept ? kept : "");
    free(kept);
    free(copy);
}

static char *relay_path(const char *folder, const struct architecture *arch, size_t index)
{
    const char *name = arch->vendors.items[index].name;
    return name[0] == '/' ? text_format("%s/%u/%zu.so", folder, arch->template.kind.bits, index)
                          : text_format("%s/%u/%s", folder, arch->template.kind.bits, name);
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
static bool is_listed_twice(const struct egl_list *list, const vendor_list *vendors,
                            const struct vendor *vendor)
{
    for (size_t i = 0; vendor->path && is_listed(list, vendor->name) && i < vendors->count; i++) {
        const struct vendor *other = &vendors->items[i];
        if (other != vendor && is_listed(list, other->name) && other->path &&
            os_is_same_file(os_path_status(vendor->path), os_path_status(other->path)))
            return true;
    }
    return false;
}

static bool relays_write(const char *folder, const struct architecture *arch,
                         const struct egl_list *list, char **search_path)
{
    if (!arch->vendors.count)
        return true;
    const char *own = PATH_OF("%s/%u", folder, arch->template.kind.bits);
    bool ok = relay_folder_make(own);
    for (size_t i = 0; ok && i < arch->vendors.count; i++) {
        const struct vendor *vendor = &arch->vendors.items[i];
        char *path = relay_path(folder, arch, i);
        ok = is_listed_twice(list, &arch->vendors, vendor) ||
             relay_write(path, &arch->template, vendor);
        free(path);
    }
    text_append(search_path, ":", "%s", own);
    return ok;
}

static bool egl_entry_put(const char *folder, size_t *count, const char *contents, size_t size,
                          char **files)
{
    const char *path = PATH_OF("%s/%04zu.json", folder, (*count)++);
    text_append(files, ":", "%s", path);
    return relay_folder_put(path, contents, size);
}

/* libEGL's list can name a relay by its path, which serves for a vendor that is named by one, and
 * outlasts a script that sets its own LD_LIBRARY_PATH. Each vendor still follows its relays, for a
 * process that can load none. */
static bool egl_list_write(const char *folder, const struct architecture *archs,
                           const struct egl_list *list, char **files)
{
    bool ok = true;
    size_t count = 0;
    for (size_t i = 0; ok && i < list->entries.count; i++) {
        const struct egl_entry *entry = &list->entries.items[i];
        for (const struct architecture *arch = archs; arch < archs + ARCHITECTURE_COUNT; arch++) {
            for (size_t j = 0; ok && entry->library && j < arch->vendors.count; j++) {
                if (strcmp(arch->vendors.items[j].name, entry->library) != 0)
                    continue;
                char *relay = relay_path(folder, arch, j);
                char *text = text_format(
                    "{\"file_format_version\": \"%s\", \"ICD\": {\"library_path\": \"%s\"}}\n",
                    entry->version, relay);
                ok = egl_entry_put(folder, &count, text, strlen(text), files);
                free(text);
                free(relay);
            }
        }
        ok = ok && egl_entry_put(folder, &count, entry->file, 0, files);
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
static uint64_t hash_of(const struct architecture *archs, const struct egl_list *list)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (const struct architecture *arch = archs; arch < archs + ARCHITECTURE_COUNT; arch++) {
        hash_add(&hash, arch->template.folder);
        for (size_t i = 0; i < arch->vendors.count; i++) {
            hash_add(&hash, arch->vendors.items[i].name);
            hash_add(&hash, arch->vendors.items[i].path);
        }
    }
    for (size_t i = 0; i < list->entries.count; i++) {
        hash_add(&hash, list->entries.items[i].file);
        hash_add(&hash, list->entries.items[i].library);
    }
    return hash;
}

static char *relays_set_up(const struct architecture *archs, const struct egl_list *list,
                           bool may_set_library_path)
{
    char *home = relay_home_make();
    if (!home)
        return text_format("the OpenGL layer needs a folder that can hold libraries, and /var/tmp, "
                           "/tmp, /dev/shm and TMPDIR are all read-only, full or noexec");
    const char *folder = PATH_OF("%s/relays-%016" PRIx64, home, hash_of(archs, list));
    char *search_path = NULL, *files = NULL, *complaint = NULL;
    bool ok = relay_folder_make(folder) && utimensat(AT_FDCWD, folder, NULL, 0) == 0;
    for (size_t i = 0; ok && i < ARCHITECTURE_COUNT; i++)
        ok = relays_write(folder, &archs[i], list, &search_path);
    if (ok && egl_list_write(folder, archs, list, &files)) {
        if (may_set_library_path && search_path)
            os_variable_set_list(LIBRARY_PATH_VARIABLE, search_path,
                                 os_variable_or(LIBRARY_PATH_VARIABLE, ""));
        /* The old list stays, for a process that cannot see the folder. */
        if (files)
            os_variable_set_list(list->variable, list->names_files ? files : folder, list->value);
    } else {
        complaint =
            text_format("the OpenGL layer cannot be set up in %s: %s", folder, strerror(errno));
    }
    relay_home_tidy(home);
    free(files);
    free(search_path);
    free(home);
    return complaint;
}

static struct architecture architecture_open(const char *folder, const struct egl_list *list)
{
    struct architecture arch = {.template = relay_template_read(folder)};
    if (arch.template.bytes)
        arch.vendors = vendors_find(arch.template.kind, list);
    return arch;
}

void os_opengl_layer_withdraw(void)
{
    variable_restore(LIBRARY_PATH_VARIABLE);
    variable_restore(EGL_FILES_VARIABLE);
    variable_restore(EGL_FOLDERS_VARIABLE);
}

char *os_opengl_layer_offer(const struct os_opengl_offer *offer)
{
    const bool names_files = getenv(EGL_FILES_VARIABLE);
    struct egl_list list = {.variable = names_files ? EGL_FILES_VARIABLE : EGL_FOLDERS_VARIABLE,
                            .names_files = names_files};
    if (names_files || offer->may_set_egl_folders)
        egl_list_read(&list, offer->program);
    struct architecture archs[ARCHITECTURE_COUNT] = {architecture_open(offer->folder, &list)};
    if (archs[0].template.kind.bits != 32)
        archs[1] = architecture_open(offer->folder_32, &list);

    char *complaint = NULL;
    if (!archs[0].template.bytes)
        complaint = text_format("the OpenGL layer is missing: there is no %s/" RELAY_TEMPLATE,
                                offer->folder);
    else if (archs[0].vendors.count || archs[1].vendors.count)
        complaint = relays_set_up(archs, &list, offer->may_set_library_path);
    for (size_t i = 0; i < ARCHITECTURE_COUNT; i++) {
        vendors_free(&archs[i].vendors);
        free(archs[i].template.bytes);
    }
    egl_list_free(&list);
    return complaint;
}
