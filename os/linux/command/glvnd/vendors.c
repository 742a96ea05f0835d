/* Looks where the dynamic loader and libEGL do. A vendor that is missed here is not traced, and one
 * too many is never asked for: neither changes which one a program gets. */
#include "os/linux/command/glvnd/vendors.h"

#include "format/loader_cache.h"
#include "os/command/files.h"
#include "os/command/folders.h"
#include "os/command/self.h"
#include "os/command/text.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <yajl/yajl_tree.h>

#define VENDOR_PATTERN "lib[EG][GL][LX]_*.so.0"

/* Where the dynamic loader looks, for programs of one kind. */
struct library_search {
    struct os_binary kind;
    char *cache_file;
    struct loader_cache cache;
    struct text_list folders;
    size_t folders_before_cache;
};

/* To be freed, or NULL; as is the result of find_library(). */
static char *find_cached(const struct library_search *search, const char *wanted)
{
    const char *name, *path;
    for (uint32_t i = 0; i < search->cache.count; i++) {
        if (loader_cache_at(&search->cache, i, &name, &path) && strcmp(name, wanted) == 0 &&
            os_binary_matches(os_binary_identify(path), search->kind))
            return text_format("%s", path);
    }
    return NULL;
}

static char *find_library(const struct library_search *search, const char *name)
{
    if (name[0] == '/')
        return os_binary_matches(os_binary_identify(name), search->kind) ? text_format("%s", name)
                                                                         : NULL;
    for (size_t i = 0; i < search->folders.count; i++) {
        char *path = i == search->folders_before_cache ? find_cached(search, name) : NULL;
        if (path)
            return path;
        path = text_format("%s/%s", search->folders.items[i], name);
        if (os_binary_matches(os_binary_identify(path), search->kind))
            return path;
        free(path);
    }
    return NULL;
}

static struct library_search search_open(struct os_binary kind)
{
    struct library_search search = {.kind = kind};
    size_t size = 0;
    search.cache_file = os_file_contents(LOADER_CACHE_PATH, &size);
    search.cache = loader_cache_in(search.cache_file, size);

    struct text_list given = text_split(os_variable_or("LD_LIBRARY_PATH", ""), ":;");
    for (size_t i = 0; i < given.count; i++) {
        char *absolute = realpath(given.items[i], NULL);
        if (absolute)
            ARRAY_APPEND(search.folders, absolute);
    }
    text_list_free(&given);
    search.folders_before_cache = search.folders.count;

    /* The loader's default folders are the C library's. */
    Dl_info own;
    char *libc = find_cached(&search, "libc.so.6");
    const char *path = libc                                         ? libc
                       : dladdr((void *)gnu_get_libc_version, &own) ? own.dli_fname
                                                                    : NULL;
    const char *slash = path ? strrchr(path, '/') : NULL;
    if (slash) {
        text_list_format(&search.folders, "%.*s", (int)(slash - path), path);
        text_list_format(&search.folders, "/usr%.*s", (int)(slash - path), path);
    }
    free(libc);
    return search;
}

static void search_close(struct library_search *search)
{
    text_list_free(&search->folders);
    free(search->cache_file);
}

static void vendor_add(vendor_list *vendors, const struct library_search *search, const char *name)
{
    for (size_t i = 0; i < vendors->count; i++) {
        if (strcmp(vendors->items[i].name, name) == 0)
            return;
    }
    char *path = find_library(search, name);
    /* Only the dynamic loader knows what $LIB is. */
    if (path || strchr(name, '$'))
        ARRAY_APPEND(*vendors, ((struct vendor){text_format("%s", name), path}));
}

vendor_list vendors_find(struct os_binary kind, const struct egl_list *list)
{
    vendor_list vendors = {0};
    struct library_search search = search_open(kind);
    for (size_t i = 0; i < list->entries.count; i++) {
        if (list->entries.items[i].library)
            vendor_add(&vendors, &search, list->entries.items[i].library);
    }
    const char *name, *path;
    for (uint32_t i = 0; i < search.cache.count; i++) {
        if (loader_cache_at(&search.cache, i, &name, &path) && !strchr(name, '/') &&
            os_pattern_matches(VENDOR_PATTERN, name, 0))
            vendor_add(&vendors, &search, name);
    }
    struct text_list files = {0};
    char *const *folders = search.folders.items;
    for (size_t i = 0; i < search.folders.count; i++) {
        /* /lib is mostly a link to /usr/lib, which has thousands of files. */
        if (i == 0 || !os_is_same_file(os_path_status(folders[i - 1]), os_path_status(folders[i])))
            os_folder_list(folders[i], VENDOR_PATTERN, &files);
    }
    for (size_t i = 0; i < files.count; i++)
        vendor_add(&vendors, &search, path_name(files.items[i]));
    text_list_free(&files);
    search_close(&search);
    return vendors;
}

void vendors_free(vendor_list *vendors)
{
    for (size_t i = 0; i < vendors->count; i++) {
        free(vendors->items[i].name);
        free(vendors->items[i].path);
    }
    free(vendors->items);
}

/* The folders that a libEGL looks in, or NULL. They are built into it, and no call tells them. */
static char *default_folders_of(const char *path)
{
    size_t size = 0;
    char *library = path ? os_file_contents(path, &size) : NULL;
    const char *text =
        size ? memmem(library, size, "/egl_vendor.d", strlen("/egl_vendor.d")) : NULL;
    while (text && text > library && (unsigned char)text[-1] >= ' ')
        text--;
    char *folders = text ? text_format("%s", text) : NULL;
    free(library);
    return folders;
}

static bool prefix_has_other_default(const char *bin, size_t length, const char *folders)
{
    char *its = default_folders_of(PATH_OF("%.*s/../lib/libEGL.so.1", (int)length, bin));
    const bool differs = its && strcmp(its, folders) != 0;
    free(its);
    return differs;
}

/* Whether the program may load another libEGL, with other folders: a conda environment's, say. */
static bool other_default_is_near(const char *program, const char *folders)
{
    char *path = program && strchr(program, '/') ? realpath(program, NULL) : NULL;
    bool found =
        path && prefix_has_other_default(path, (size_t)(strrchr(path, '/') - path), folders);
    free(path);
    for (const char *bin = os_variable_or("PATH", ""); !found && *bin;) {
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
    char *text = os_file_contents(entry.file, &size);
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

void egl_list_read(struct egl_list *list, const char *program)
{
    /* To libEGL an empty variable is a list with no vendor. */
    const char *value = getenv(list->variable);
    if (value) {
        list->value = text_format("%s", value);
    } else {
        struct library_search search = search_open(os_binary_of_self());
        char *path = find_library(&search, "libEGL.so.1");
        list->value = default_folders_of(path);
        free(path);
        search_close(&search);
    }
    /* To set the variable would take its own default from another libEGL. */
    if (!list->value || (!value && other_default_is_near(program, list->value)))
        return;
    struct text_list named = text_split(list->value, ":"), in_folders = {0};
    for (size_t i = 0; !list->names_files && i < named.count; i++)
        os_folder_list(named.items[i], "*.json", &in_folders);
    const struct text_list *files = list->names_files ? &named : &in_folders;
    for (size_t i = 0; i < files->count; i++)
        entry_add(list, files->items[i]);
    text_list_free(&in_folders);
    text_list_free(&named);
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
