/* Finds the layers relative to the executable, so that an installation can be moved, and adds them
 * to the loaders' variables beside whatever the user has there. */
#include "cli/record/layers.h"

#include "cli/common/base.h"
#include "cli/record/launchers.h"
#include "format/relay.h"
#include "os/command/files.h"
#include "os/command/folders.h"
#include "os/command/opengl.h"
#include "os/command/self.h"

#define OPENCL_LAYER "libgpuzone-opencl.so"

/* Newer loaders take variables of their own, which put our layer ahead of any other installation's.
 * With VK_IMPLICIT_LAYER_PATH set, they look nowhere else. */
static char *offer_vulkan(const struct layer_place *place, char *const *command)
{
    (void)command;
    const char *folder = place->folder;
    const char *name = os_variable_or("VK_IMPLICIT_LAYER_PATH", NULL)
                           ? "VK_IMPLICIT_LAYER_PATH"
                           : "VK_ADD_IMPLICIT_LAYER_PATH";
    char *manifests = text_format("%s/" MANIFESTS_FOLDER, folder);
    os_variable_set_list(name, manifests, os_variable_or(name, ""));
    free(manifests);
    os_variable_set_list("XDG_DATA_DIRS", folder,
                         os_variable_or("XDG_DATA_DIRS", DEFAULT_DATA_FOLDERS));
    return NULL;
}

static char *offer_opengl(const struct layer_place *place, char *const *command)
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
static char *offer_opencl(const struct layer_place *place, char *const *command)
{
    (void)command;
    char *path =
        text_format("%s/" OPENCL_LAYER, place->by_platform ? place->by_platform : place->folder);
    os_variable_set_list("OPENCL_LAYERS", path, os_variable_or("OPENCL_LAYERS", ""));
    free(path);
    return NULL;
}

static const struct layer_kind {
    const char *api;
    const char *what;
    const char *installed_then_built[2]; /* its folder, from the executable's */
    const char *file;                    /* a pattern, below that */
    /* Returns a complaint, or NULL. */
    char *(*offer)(const struct layer_place *place, char *const *command);
} layers[] = {
    [GPU_API_VULKAN] = {"Vulkan",
                        "layer",
                        {CLI_DATA_FROM_BIN, "../share"},
                        MANIFESTS_FOLDER "/gpuzone*.json",
                        offer_vulkan},
    [GPU_API_OPENGL] =
        {"OpenGL", "layer library", {CLI_LIB_FROM_BIN, "../lib"}, RELAY_HOOKS, offer_opengl},
    [GPU_API_OPENCL] =
        {"OpenCL", "layer library", {CLI_LIB_FROM_BIN, "../lib"}, OPENCL_LAYER, offer_opencl},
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
    char *parent = text_format("%s/%.*s", folder, (int)(name - file_pattern), file_pattern);
    struct text_list matches = {0};
    const bool found = os_folder_list(parent, name, &matches) && matches.count;
    text_list_free(&matches);
    free(parent);
    return found;
}

/* To be freed, or NULL. */
static char *find_folder(const struct layer_kind *layer, const char *bin)
{
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(layer->installed_then_built) && !found; i++) {
        char *candidate = text_format("%s/%s", bin, layer->installed_then_built[i]);
        if (folder_holds(candidate, layer->file))
            found = os_real_path(candidate);
        free(candidate);
    }
    return found;
}

/* The folder to name to a loader in place of the layer's own, or NULL. Where there is a 32-bit
 * layer too, each process expands $PLATFORM and so finds the one of its own width. */
static char *platform_folder(const struct layer_kind *layer, const char *bin)
{
    char *relative = text_format("%s/" CLI_PLATFORMS_FROM_BIN, bin);
    char *platforms = os_real_path(relative);
    free(relative);
    if (!platforms)
        return NULL;
    char *own = text_format("%s/" CLI_PLATFORM, platforms);
    char *narrow = text_format("%s/i686", platforms);
    char *chosen = NULL;
    if (folder_holds(own, layer->file) && folder_holds(narrow, layer->file))
        chosen = text_format("%s/$PLATFORM", platforms);
    free(narrow);
    free(own);
    free(platforms);
    return chosen;
}

char *layers_prefix(void)
{
    char *bin = os_executable_folder();
    const int size = bin ? (int)(path_name(bin) - bin) : 0;
    char *prefix = bin ? text_format("%.*s", size - (size > 1), bin) : text_format("..");
    free(bin);
    return prefix;
}

struct layer_place layer_locate(enum gpu_api api)
{
    const struct layer_kind *layer = &layers[api];
    char *known_bin = os_executable_folder();
    const char *bin = known_bin ? known_bin : ".";
    struct layer_place place = {.folder = find_folder(layer, bin), .file = layer->file};
    place.by_platform = platform_folder(layer, bin);
    place.folder_32 = text_format("%s/" CLI_PLATFORMS_FROM_BIN "/i686", bin);
    if (!place.folder)
        place.complaint =
            text_format("the %s %s is missing: there is no %s/%s/%s", layer->api, layer->what, bin,
                        layer->installed_then_built[0], layer->file);
    else if (strchr(place.folder, ':'))
        place.complaint = text_format("the %s %s cannot be loaded from %s, which has a colon",
                                      layer->api, layer->what, place.folder);
    free(known_bin);
    return place;
}

void layer_place_free(struct layer_place *place)
{
    free(place->folder);
    free(place->by_platform);
    free(place->folder_32);
    free(place->complaint);
}

bool layer_exists_for(enum gpu_api api, struct os_binary program)
{
    struct layer_place place = layer_locate(api);
    struct layer_manifest found = {"", ""};
    if (api != GPU_API_VULKAN)
        snprintf(found.library, sizeof found.library, "%s/%s", place.folder_32, place.file);
    else if (place.folder)
        found = layer_manifest_below(place.folder, program.bits);
    if (!*found.library)
        found = layer_manifest_in_search_path(program.bits, 0);
    layer_place_free(&place);
    return os_binary_matches(os_binary_identify(found.library), program);
}

struct text_list layers_offer(unsigned apis, char *const *command)
{
    struct text_list complaints = {0};
    for (enum gpu_api api = 0; api < COUNT_OF(layers); api++) {
        if (!(apis >> api & 1))
            continue;
        struct layer_place place = layer_locate(api);
        char *complaint = place.complaint ? text_format("%s", place.complaint)
                                          : layers[api].offer(&place, command);
        if (complaint)
            text_list_add(&complaints, complaint);
        layer_place_free(&place);
    }
    return complaints;
}
