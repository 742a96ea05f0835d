/* Looks where the dynamic loader and libEGL do. A vendor that is missed here is not traced, and one
 * too many is never asked for: neither changes which one a program gets. */
#include "cli/record/vendors.h"

#include "cli/record/defaults.h"
#include "cli/record/environment.h"
#include "format/loader_cache.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <yajl/yajl_tree.h>

#define VENDOR_PATTERN "lib[EG][GL][LX]_*.so.0"

/* Where the dynamic loader looks, for programs of one kind. */
struct search {
    struct binary kind;
    char *cache_file;
    struct loader_cache cache;
    ARRAY(char *) folders;
    size_t folders_before_cache;
};

char *file_contents(const char *path, size_t *size)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    char *contents = allocated(calloc((size_t)status.st_size + 1, 1));
    *size = fread(contents, 1, (size_t)status.st_size, file);
    fclose(file);
    return contents;
}

/* These two return what is to be freed, or NULL. */

static char *find_cached(const struct search *search, const char *wanted)
{
    const char *name, *path;
    for (uint32_t i = 0; i < search->cache.count; i++) {
        if (loader_cache_at(&search->cache, i, &name, &path) && strcmp(name, wanted) == 0 &&
            binary_matches(binary_identify(path), search->kind))
            return text_format("%s", path);
    }
    return NULL;
}

static char *find_library(const struct search *search, const char *name)
{
    if (name[0] == '/')
        return binary_matches(binary_identify(name), search->kind) ? text_format("%s", name) : NULL;
    for (size_t i = 0; i < search->folders.count; i++) {
        char *path = i == search->folders_before_cache ? find_cached(search, name) : NULL;
        if (path)
            return path;
        path = text_format("%s/%s", search->folders.items[i], name);
        if (binary_matches(binary_identify(path), search->kind))
            return path;
        free(path);
    }
    return NULL;
}

static void add_default_folders(struct search *search, const char *libc)
{
    const char *slash = libc ? strrchr(libc, '/') : NULL;
    if (!slash)
        return;
    ARRAY_APPEND(search->folders, text_format("%.*s", (int)(slash - libc), libc));
    ARRAY_APPEND(search->folders, text_format("/usr%.*s", (int)(slash - libc), libc));
}

static struct search search_open(struct binary kind)
{
    struct search search = {.kind = kind};
    size_t size = 0;
    search.cache_file = file_contents(LOADER_CACHE_PATH, &size);
    search.cache = loader_cache_in(search.cache_file, size);

    char *list = text_format("%s", environment_get("LD_LIBRARY_PATH", ""));
    for (char *rest = list, *folder; (folder = strtok_r(rest, ":;", &rest));) {
        char *absolute = realpath(folder, NULL);
        if (absolute)
            ARRAY_APPEND(search.folders, absolute);
    }
    free(list);
    search.folders_before_cache = search.folders.count;

    Dl_info own;
    char *libc = find_cached(&search, "libc.so.6");
    if (libc || dladdr((void *)gnu_get_libc_version, &own))
        add_default_folders(&search, libc ? libc : own.dli_fname);
    free(libc);
    return search;
}

static void search_close(struct search *search)
{
    for (size_t i = 0; i < search->folders.count; i++)
        free(search->folders.items[i]);
    free(search->folders.items);
    free(search->cache_file);
}

static void vendor_add(struct vendors *vendors, const struct search *search, const char *name)
{
    for (size_t i = 0; i < vendors->list.count; i++) {
        if (strcmp(vendors->list.items[i].name, name) == 0)
            return;
    }
    char *path = find_library(search, name);
    /* Only the dynamic loader knows what $LIB is. */
    if (path || strchr(name, '$'))
        ARRAY_APPEND(vendors->list, ((struct vendor){text_format("%s", name), path}));
}

static int is_vendor(const struct dirent *entry)
{
    return fnmatch(VENDOR_PATTERN, entry->d_name, 0) == 0;
}

static int by_bytes(const struct dirent **one, const struct dirent **other)
{
    return strcmp((*one)->d_name, (*other)->d_name);
}

struct vendors vendors_find(struct binary kind, const struct egl_list *list)
{
    struct vendors vendors = {0};
    struct search search = search_open(kind);
    for (size_t i = 0; i < list->entries.count; i++) {
        if (list->entries.items[i].library)
            vendor_add(&vendors, &search, list->entries.items[i].library);
    }
    const char *name, *path;
    for (uint32_t i = 0; i < search.cache.count; i++) {
        if (loader_cache_at(&search.cache, i, &name, &path) &&
            fnmatch(VENDOR_PATTERN, name, FNM_PATHNAME) == 0)
            vendor_add(&vendors, &search, name);
    }
    for (size_t i = 0; i < search.folders.count; i++) {
        struct dirent **files = NULL;
        const int count = scandir(search.folders.items[i], &files, is_vendor, by_bytes);
        for (int j = 0; j < count; j++) {
            vendor_add(&vendors, &search, files[j]->d_name);
            free(files[j]);
        }
        free(files);
    }
    search_close(&search);
    return vendors;
}

void vendors_free(struct vendors *vendors)
{
    for (size_t i = 0; i < vendors->list.count; i++) {
        free(vendors->list.items[i].name);
        free(vendors->list.items[i].path);
    }
    free(vendors->list.items);
}

/* They are chosen when libEGL is built, and it has no call that tells them. NULL without it. */
static char *default_folders_of(const char *path)
{
    size_t size = 0;
    char *library = path ? file_contents(path, &size) : NULL;
    const char *text =
        size ? memmem(library, size, "/egl_vendor.d", strlen("/egl_vendor.d")) : NULL;
    while (text && text > library && (unsigned char)text[-1] >= ' ')
        text--;
    char *folders = text ? text_format("%s", text) : NULL;
    free(library);
    return folders;
}

static char *default_folders(void)
{
    struct search search = search_open(binary_of_self());
    char *path = find_library(&search, "libEGL.so.1");
    char *folders = default_folders_of(path);
    free(path);
    search_close(&search);
    return folders;
}

static bool prefix_has_other_default(const char *bin, size_t length, const char *folders)
{
    char *path = text_format("%.*s/../lib/libEGL.so.1", (int)length, bin);
    char *its = default_folders_of(path);
    const bool differs = its && strcmp(its, folders) != 0;
    free(its);
    free(path);
    return differs;
}

/* As that of a conda environment, which its programs find by their own search paths. */
static bool other_default_is_near(const char *program, const char *folders)
{
    char *path = program && strchr(program, '/') ? realpath(program, NULL) : NULL;
    bool found =
        path && prefix_has_other_default(path, (size_t)(strrchr(path, '/') - path), folders);
    free(path);
    for (const char *bin = environment_get("PATH", ""); !found && *bin;) {
        const size_t length = strcspn(bin, ":");
        found = prefix_has_other_default(bin, length, folders);
        bin += length + (bin[length] == ':');
    }
    return found;
}

static const char *member_text(yajl_val root, const char **path)
{
    yajl_val member = yajl_tree_get(root, path, yajl_t_string);
    return member ? member->u.string : NULL;
}

static void entry_add(struct egl_list *list, const char *path)
{
    struct egl_entry entry = {.file = realpath(path, NULL)};
    if (!entry.file)
        return;
    size_t size;
    char *text = file_contents(entry.file, &size);
    yajl_val root = text ? yajl_tree_parse(text, NULL, 0) : NULL;
    const char *version = member_text(root, (const char *[]){"file_format_version", NULL});
    const char *library = member_text(root, (const char *[]){"ICD", "library_path", NULL});
    if (version && !version[strspn(version, "0123456789.")] && library && *library) {
        const bool is_relative = library[0] != '/' && strchr(library, '/');
        const int folder_size = is_relative ? (int)(strrchr(entry.file, '/') + 1 - entry.file) : 0;
        entry.version = text_format("%s", version);
        entry.library = text_format("%.*s%s", folder_size, entry.file, library);
    }
    ARRAY_APPEND(list->entries, entry);
    yajl_tree_free(root);
    free(text);
}

static int is_json(const struct dirent *entry)
{
    return ends_with(entry->d_name, ".json");
}

static void folder_add(struct egl_list *list, const char *folder)
{
    struct dirent **files = NULL;
    const int count = scandir(folder, &files, is_json, by_bytes);
    for (int i = 0; i < count; i++) {
        char *path = text_format("%s/%s", folder, files[i]->d_name);
        entry_add(list, path);
        free(path);
        free(files[i]);
    }
    free(files);
}

/* To libEGL an empty variable is a list with no vendor. */
struct egl_list egl_list_read(const char *program)
{
    struct egl_list list = {.names_files = getenv(EGL_FILES_VARIABLE) != NULL};
    list.variable = list.names_files ? EGL_FILES_VARIABLE : EGL_FOLDERS_VARIABLE;
    const char *value = getenv(list.variable);
    list.value = value ? text_format("%s", value) : default_folders();
    /* To set the variable would take its own default from another libEGL, or from a script. */
    if (!list.value || defaults_obstacle(list.variable) ||
        (!value && other_default_is_near(program, list.value)))
        return list;
    char *copy = text_format("%s", list.value);
    for (char *rest = copy, *each; (each = strtok_r(rest, ":", &rest));)
        (list.names_files ? entry_add : folder_add)(&list, each);
    free(copy);
    return list;
}

void egl_list_free(struct egl_list *list)
{
    for (size_t i = 0; i < list->entries.count; i++) {
        free(list->entries.items[i].file);
        free(list->entries.items[i].version);
        free(list->entries.items[i].library);
    }
    free(list->entries.items);
    free(list->value);
}
