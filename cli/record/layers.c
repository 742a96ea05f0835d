/* Finds the layers relative to the executable, so that an installation can be moved, and adds them
 * to the loaders' variables beside whatever the user has there. */
#include "cli/record/layers.h"

#include "cli/common/base.h"
#include "cli/record/environment.h"
#include "cli/record/relays.h"
#include "format/relay.h"

#include <glob.h>
#include <libgen.h>
#include <stdlib.h>

#define OPENCL_LAYER "libgpuzone-opencl.so"

/* Either part may be NULL. */
static void set_list(const char *name, const char *first, const char *last)
{
    char *list =
        text_format("%s%s%s", first ? first : "", first && last ? ":" : "", last ? last : "");
    environment_set(name, list);
    free(list);
}

/* Newer loaders take variables of their own, which put our layer ahead of any other installation's.
 * With VK_IMPLICIT_LAYER_PATH set, they look nowhere else. */
static char *offer_vulkan(const struct layer_place *place, char *const *command)
{
    (void)command;
    const char *folder = place->folder;
    const char *name = environment_get("VK_IMPLICIT_LAYER_PATH", NULL)
                           ? "VK_IMPLICIT_LAYER_PATH"
                           : "VK_ADD_IMPLICIT_LAYER_PATH";
    char *manifests = text_format("%s/" MANIFESTS_FOLDER, folder);
    set_list(name, manifests, environment_get(name, NULL));
    free(manifests);
    set_list("XDG_DATA_DIRS", folder, environment_get("XDG_DATA_DIRS", DEFAULT_DATA_FOLDERS));
    return NULL;
}

static char *offer_opengl(const struct layer_place *place, char *const *command)
{
    return relays_offer(place->folder, place->folder_32, command);
}

/* First, since ocl-icd cuts the variable at its first colon before any child can inherit it. */
static char *offer_opencl(const struct layer_place *place, char *const *command)
{
    (void)command;
    char *path =
        text_format("%s/" OPENCL_LAYER, place->by_platform ? place->by_platform : place->folder);
    set_list("OPENCL_LAYERS", path, environment_get("OPENCL_LAYERS", NULL));
    free(path);
    return NULL;
}

static const struct layer {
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
    char *pattern = allocated(calloc(2 * strlen(folder) + strlen(file_pattern) + 2, 1));
    char *cursor = pattern;
    for (; *folder; folder++) {
        if (strchr("*?[\\", *folder))
            *cursor++ = '\\';
        *cursor++ = *folder;
    }
    stpcpy(stpcpy(cursor, "/"), file_pattern);
    glob_t matches;
    bool found = glob(pattern, 0, NULL, &matches) == 0;
    globfree(&matches);
    free(pattern);
    return found;
}

/* To be freed, or NULL. */
static char *find_folder(const struct layer *layer, const char *bin)
{
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(layer->installed_then_built) && !found; i++) {
        char *candidate = text_format("%s/%s", bin, layer->installed_then_built[i]);
        if (folder_holds(candidate, layer->file))
            found = realpath(candidate, NULL);
        free(candidate);
    }
    return found;
}

/* The folder to name to a loader in place of the layer's own, or NULL. Where there is a 32-bit
 * layer too, each process expands $PLATFORM and so finds the one of its own width. */
static char *platform_folder(const struct layer *layer, const char *bin)
{
    char *relative = text_format("%s/" CLI_PLATFORMS_FROM_BIN, bin);
    char *platforms = realpath(relative, NULL);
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
    char *executable = realpath("/proc/self/exe", NULL);
    char *prefix = text_format("%s", executable ? dirname(dirname(executable)) : "..");
    free(executable);
    return prefix;
}

struct layer_place layer_locate(enum gpu_api api)
{
    const struct layer *layer = &layers[api];
    char *executable = realpath("/proc/self/exe", NULL);
    const char *bin = executable ? dirname(executable) : ".";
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
    free(executable);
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

struct complaints layers_offer(unsigned apis, char *const *command)
{
    struct complaints complaints = {{NULL}};
    for (enum gpu_api api = 0; api < COUNT_OF(layers); api++) {
        if (!(apis >> api & 1))
            continue;
        struct layer_place place = layer_locate(api);
        if (place.complaint)
            complaints.texts[api] = text_format("%s", place.complaint);
        else
            complaints.texts[api] = layers[api].offer(&place, command);
        layer_place_free(&place);
    }
    return complaints;
}

void complaints_end(struct complaints *complaints, bool say_them)
{
    for (size_t api = 0; api < COUNT_OF(complaints->texts); api++) {
        if (complaints->texts[api] && say_them)
            say("warning: %s", complaints->texts[api]);
        free(complaints->texts[api]);
    }
}
