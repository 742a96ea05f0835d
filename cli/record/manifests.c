/* Follows "Linux Layer Discovery" in the Vulkan loader's LoaderLayerInterface.md. A distribution
 * may have added folders, so this only explains what the real loader did. */
#include "cli/record/manifests.h"

#include "os/command/files.h"
#include "os/command/folders.h"
#include "os/command/self.h"

#include <yajl/yajl_tree.h>

static const char *layer_member(yajl_val root, const char *key)
{
    yajl_val member = yajl_tree_get(root, (const char *[]){"layer", key, NULL}, yajl_t_string);
    return member ? member->u.string : NULL;
}

/* Fills in `found` if the file describes our layer. */
static void manifest_read(const char *folder, const char *path, unsigned bits,
                          struct layer_manifest *found)
{
    enum { MAX_SIZE = 64 * 1024 }; /* far more than ours needs */
    char *text = os_path_status(path).size < MAX_SIZE ? os_file_contents(path, &(size_t){0}) : NULL;
    yajl_val root = text ? yajl_tree_parse(text, NULL, 0) : NULL;
    const char *name = layer_member(root, "name"), *library = layer_member(root, "library_path");
    if (name && library &&
        !strcmp(name, bits == 32 ? VULKAN_LAYER_NAME "_32" : VULKAN_LAYER_NAME)) {
        const bool is_relative = library[0] != '/' && strchr(library, '/');
        char *joined = is_relative ? text_format("%s/%s", folder, library) : NULL;
        char *real = joined ? os_real_path(joined) : NULL;
        snprintf(found->path, OS_PATH_SIZE, "%s", path);
        snprintf(found->library, OS_PATH_SIZE, "%s", real ? real : joined ? joined : library);
        free(real);
        free(joined);
    }
    yajl_tree_free(root);
    free(text);
}

/* Goes by the contents: Steam's container gives the manifests that it imports new names. */
static struct layer_manifest manifest_in(const char *parent, const char *below, unsigned bits)
{
    struct layer_manifest found = {"", ""};
    struct text_list files = {0};
    char *folder = text_format("%s%s", parent, below);
    os_folder_list(folder, "*.json", &files);
    for (size_t i = 0; i < files.count && !*found.path; i++)
        manifest_read(folder, files.items[i], bits, &found);
    text_list_free(&files);
    free(folder);
    return found;
}

struct layer_manifest layer_manifest_below(const char *data_folder, unsigned bits)
{
    return manifest_in(data_folder, "/" MANIFESTS_FOLDER, bits);
}

/* Passes over the first `*skipped` manifests, and counts them down. */
static struct layer_manifest search_list(const char *list, const char *below, unsigned bits,
                                         unsigned *skipped)
{
    struct layer_manifest found = {"", ""};
    struct text_list folders = text_split(list, ":");
    for (size_t i = 0; i < folders.count && !*found.path; i++) {
        const struct layer_manifest each = manifest_in(folders.items[i], below, bits);
        if (*each.path && (*skipped)-- == 0)
            found = each;
    }
    text_list_free(&folders);
    return found;
}

struct layer_manifest layer_manifest_in_search_path(unsigned bits, unsigned index)
{
    const char *only = os_variable_or("VK_IMPLICIT_LAYER_PATH", NULL);
    struct layer_manifest found = search_list(
        only ? only : os_variable_or("VK_ADD_IMPLICIT_LAYER_PATH", ""), "", bits, &index);
    if (*found.path || only)
        return found;
    char *config = text_format("%s/.config", os_variable_or("HOME", ""));
    char *data = text_format("%s/.local/share", os_variable_or("HOME", ""));
    char *folders = text_format("%s:%s:/etc:%s:%s", os_variable_or("XDG_CONFIG_HOME", config),
                                os_variable_or("XDG_CONFIG_DIRS", "/etc/xdg"),
                                os_variable_or("XDG_DATA_HOME", data),
                                os_variable_or("XDG_DATA_DIRS", DEFAULT_DATA_FOLDERS));
    found = search_list(folders, "/" MANIFESTS_FOLDER, bits, &index);
    free(folders);
    free(data);
    free(config);
    return found;
}
