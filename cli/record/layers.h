/* Turning gpuzone on in a program and in all that it starts: the recorder's variables, and those
 * that show each API's loader where our layer is. Sets of APIs are as in format/apis.h. */
#ifndef GPUZONE_CLI_RECORD_LAYERS_H
#define GPUZONE_CLI_RECORD_LAYERS_H

#include "base/text.h"
#include "format/apis.h"
#include "os/command/binary.h"

#define VULKAN_LAYER_NAME "VK_LAYER_GPUZONE_trace"
#define MANIFESTS_FOLDER "vulkan/implicit_layer.d"
#define DEFAULT_DATA_FOLDERS "/usr/local/share:/usr/share"

enum { LAYER_COUNT = GPU_API_OPENCL + 1 };

/* As in "OpenGL". */
const char *api_title(enum gpu_api api);
unsigned layers_built(void);

/* The folder above the executable's. To be freed. */
char *layers_prefix(void);

/* Where this installation keeps an API's layer. A text is empty if there is no such thing. */
struct layer_location {
    char folder[PATH_TEXT_SIZE];      /* for Vulkan, the one above MANIFESTS_FOLDER */
    const char *file;                 /* below that; for Vulkan, a pattern */
    char by_platform[PATH_TEXT_SIZE]; /* what to name to the loader in place of `folder` */
    char folder_32[PATH_TEXT_SIZE];   /* where the 32-bit x86 library would be; not for Vulkan */
    char complaint[PATH_TEXT_SIZE];   /* why it cannot be offered */
};

struct layer_location layer_locate(enum gpu_api api);

/* Whether the API's layer is installed for programs of another architecture than the command's. */
bool layer_exists_for(enum gpu_api api, struct os_binary program);

/* `given` is a valid --api, or NULL for every API that was built. False, with a message, if it
 * names one that was not. */
bool layers_choose(const char *given, unsigned *apis);

/* Sets the loaders' variables. `command` is the program and its arguments, or NULL. Returns a line
 * for each layer that could not be offered. */
struct text_list layers_offer(unsigned apis, char *const *command);

/* Makes every recorder write into `parts_folder`, and by default name its snapshots after the
 * absolute path `snapshots`. */
void recording_variables_set(const char *parts_folder, const char *snapshots);

/* A manifest of our Vulkan layer. Both texts are empty if there is none. */
struct layer_manifest {
    char path[PATH_TEXT_SIZE];
    char library[PATH_TEXT_SIZE]; /* a path, or a bare name */
};

/* Of the layer for programs of 32 or 64 bits. `data_folder` is the one above MANIFESTS_FOLDER. */
struct layer_manifest layer_manifest_below(const char *data_folder, unsigned bits);
/* Of those in the loader's search path, counting from 0. */
struct layer_manifest layer_manifest_in_search_path(unsigned bits, unsigned index);

#endif
