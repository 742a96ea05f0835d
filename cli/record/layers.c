/* Finds the layers relative to the executable, so that an installation can be moved, and adds them
 * to the loaders' variables beside whatever the user has there. */
#include "cli/record/layers.h"

#include "cli/common/messages.h"
#include "cli/record/launchers.h"
#include "format/relay.h"
#include "os/command/files.h"
#include "os/command/folders.h"
#include "os/command/opengl.h"
#include "os/command/self.h"

#include <yajl/yajl_tree.h>

#define OPENCL_LAYER "libgpuzone-opencl.so"

/* Newer loaders take variables of their own, which put our layer ahead of any other installation's.
 * With VK_IMPLICIT_LAYER_PATH set, they look nowhere else. */
static void offer_vulkan(const char *folder)
{
    const char *name = os_variable_or("VK_IMPLICIT_LAYER_PATH", NULL)
                           ? "VK_IMPLICIT_LAYER_PATH"
                           : "VK_ADD_IMPLICIT_LAYER_PATH";
    os_variable_set_list(name, PATH_OF("%s/" MANIFESTS_FOLDER, folder), os_variable_or(name, ""));
    os_variable_set_list("XDG_DATA_DIRS", folder,
                         os_variable_or("XDG_DATA_DIRS", DEFAULT_DATA_FOLDERS));
}

/* Returns a complaint, or NULL. */
static char *offer_opengl(const struct layer_location *place, char *const *command)
{
    os_opengl_layer_withdraw();
    launchers_examine(command);
    return os_opengl_layer_offer(&(struct os_opengl_offer){
        .folder = place->folder,
        .folder_32 = place->folder_32,
        .program = command ? command[0] : NULL,
        .may_set_library_path = !launchers_objection(LIBRARY_PATH_VARIABLE),
        .may_set_egl_folders = !launchers_objection(EGL_FOLDERS_VARIABLE)});
}

/* Ours goes first: ocl-icd cuts the variable at its first colon before any child can inherit it. */
static void offer_opencl(const char *folder)
{
    os_variable_set_list("OPENCL_LAYERS", PATH_OF("%s/" OPENCL_LAYER, folder),
                         os_variable_or("OPENCL_LAYERS", ""));
}

static const struct layer_kind {
    const char *api;
    const char *what;
    const char *installed_then_built[2]; /* its folder, from the executable's */
    const char *file;                    /* a pattern, below that */
} layers[] = {
    [GPU_API_VULKAN] = {"Vulkan",
                        "layer",
                        {CLI_DATA_FROM_BIN, "../share"},
                        MANIFESTS_FOLDER "/gpuzone*.json"},
    [GPU_API_OPENGL] = {"OpenGL", "layer library", {CLI_LIB_FROM_BIN, "../lib"}, RELAY_HOOKS},
    [GPU_API_OPENCL] = {"OpenCL", "layer library", {CLI_LIB_FROM_BIN, "../lib"}, OPENCL_LAYER},
};

const char *api_title(enum gpu_api api)
{
    return layers[api].api;
}

unsigned layers_built(void)
{
    return CLI_BUILT_APIS;
}

bool layers_choose(const char *given, unsigned *apis)
{
    const unsigned built = layers_built();
    *apis = built;
    if (given)
        api_set_parse(given, apis);
    for (size_t api = 0; api < COUNT_OF(layers); api++) {
        if ((*apis & ~built) >> api & 1)
            say("%s cannot be traced: this gpuzone was built without it", layers[api].api);
    }
    return (*apis & ~built) == 0;
}

static bool folder_holds(const char *folder, const char *file_pattern)
{
    const char *name = path_name(file_pattern);
    const char *parent = PATH_OF("%s/%.*s", folder, (int)(name - file_pattern), file_pattern);
    struct text_list matches = {0};
    const bool found = os_folder_list(parent, name, &matches) && matches.count;
    text_list_free(&matches);
    return found;
}

static void find_folder(struct layer_location *place, const struct layer_kind *layer,
                        const char *bin)
{
    for (size_t i = 0; i < COUNT_OF(layer->installed_then_built) && !*place->folder; i++) {
        const char *candidate = PATH_OF("%s/%s", bin, layer->installed_then_built[i]);
        char *real = folder_holds(candidate, layer->file) ? os_real_path(candidate) : NULL;
        path_format(place->folder, "%s", real ? real : "");
        free(real);
    }
}

/* Where there is a 32-bit layer too, each process expands $PLATFORM and so finds the one of its own
 * width. */
static void find_platform_folder(struct layer_location *place, const char *bin)
{
    char *platforms = os_real_path(PATH_OF("%s/" CLI_PLATFORMS_FROM_BIN, bin));
    if (platforms && folder_holds(PATH_OF("%s/" CLI_PLATFORM, platforms), place->file) &&
        folder_holds(PATH_OF("%s/i686", platforms), place->file))
        path_format(place->by_platform, "%s/$PLATFORM", platforms);
    free(platforms);
}

char *layers_prefix(void)
{
    char *bin = os_executable_folder();
    const int size = bin ? (int)(path_name(bin) - bin) : 0;
    char *prefix = bin ? text_format("%.*s", size - (size > 1), bin) : text_format("..");
    free(bin);
    return prefix;
}

struct layer_location layer_locate(enum gpu_api api)
{
    const struct layer_kind *layer = &layers[api];
    char *known_bin = os_executable_folder();
    const char *bin = known_bin ? known_bin : ".";
    struct layer_location place = {.file = layer->file};
    find_folder(&place, layer, bin);
    find_platform_folder(&place, bin);
    path_format(place.folder_32, "%s/" CLI_PLATFORMS_FROM_BIN "/i686", bin);
    if (!*place.folder)
        path_format(place.complaint, "the %s %s is missing: there is no %s/%s/%s", layer->api,
                    layer->what, bin, layer->installed_then_built[0], layer->file);
    else if (strchr(place.folder, ':'))
        path_format(place.complaint, "the %s %s cannot be loaded from %s, which has a colon",
                    layer->api, layer->what, place.folder);
    free(known_bin);
    return place;
}

/* The search for manifests follows "Linux Layer Discovery" in the Vulkan loader's
 * LoaderLayerInterface.md. A distribution may have added folders, so it only explains what the real
 * loader did. */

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
        const char *joined = is_relative ? PATH_OF("%s/%s", folder, library) : library;
        char *real = is_relative ? os_real_path(joined) : NULL;
        path_format(found->path, "%s", path);
        path_format(found->library, "%s", real ? real : joined);
        free(real);
    }
    yajl_tree_free(root);
    free(text);
}

/* Goes by the contents: Steam's container gives the manifests that it imports new names. */
static struct layer_manifest manifest_in(const char *parent, const char *below, unsigned bits)
{
    struct layer_manifest found = {"", ""};
    struct text_list files = {0};
    const char *folder = PATH_OF("%s%s", parent, below);
    os_folder_list(folder, "*.json", &files);
    for (size_t i = 0; i < files.count && !*found.path; i++)
        manifest_read(folder, files.items[i], bits, &found);
    text_list_free(&files);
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
    const char *config = PATH_OF("%s/.config", os_variable_or("HOME", ""));
    const char *data = PATH_OF("%s/.local/share", os_variable_or("HOME", ""));
    char *folders = text_format("%s:%s:/etc:%s:%s", os_variable_or("XDG_CONFIG_HOME", config),
                                os_variable_or("XDG_CONFIG_DIRS", "/etc/xdg"),
                                os_variable_or("XDG_DATA_HOME", data),
                                os_variable_or("XDG_DATA_DIRS", DEFAULT_DATA_FOLDERS));
    found = search_list(folders, "/" MANIFESTS_FOLDER, bits, &index);
    free(folders);
    return found;
}

bool layer_exists_for(enum gpu_api api, struct os_binary program)
{
    const struct layer_location place = layer_locate(api);
    if (api != GPU_API_VULKAN)
        return os_binary_matches(os_binary_identify(PATH_OF("%s/%s", place.folder_32, place.file)),
                                 program);
    struct layer_manifest found = {"", ""};
    if (*place.folder)
        found = layer_manifest_below(place.folder, program.bits);
    if (!*found.library)
        found = layer_manifest_in_search_path(program.bits, 0);
    return os_binary_matches(os_binary_identify(found.library), program);
}

struct text_list layers_offer(unsigned apis, char *const *command)
{
    struct text_list complaints = {0};
    for (enum gpu_api api = 0; api < COUNT_OF(layers); api++) {
        if (!(apis >> api & 1))
            continue;
        const struct layer_location place = layer_locate(api);
        char *complaint = NULL;
        if (*place.complaint)
            complaint = text_format("%s", place.complaint);
        else if (api == GPU_API_VULKAN)
            offer_vulkan(place.folder);
        else if (api == GPU_API_OPENGL)
            complaint = offer_opengl(&place, command);
        else
            offer_opencl(*place.by_platform ? place.by_platform : place.folder);
        if (complaint)
            text_list_add(&complaints, complaint);
    }
    return complaints;
}

/* A recorder reads the variable as a pattern, in which % must be doubled. */
static void set_literal_path(const char *variable, const char *path, const char *ending)
{
    char *pattern = NULL;
    for (; *path; path++)
        text_append(&pattern, "", "%s%c", *path == '%' ? "%" : "", *path);
    text_append(&pattern, "", "%s", ending);
    os_variable_set(variable, pattern);
    free(pattern);
}

void recording_variables_set(const char *parts_folder, const char *snapshots)
{
    os_variable_set("GPUZONE", "1");
    os_variable_set("GPUZONE_SAMPLE", NULL); /* it is for us, and a recorder would say so */
    set_literal_path("GPUZONE_OUTPUT", parts_folder, "/");
    if (!os_variable_or("GPUZONE_SNAPSHOT_OUTPUT", NULL))
        set_literal_path("GPUZONE_SNAPSHOT_OUTPUT", snapshots, "");
}
