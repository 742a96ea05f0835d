/* The manifests of gpuzone's Vulkan layer, where the loader would look for them. */
#ifndef GPUZONE_CLI_RECORD_MANIFESTS_H
#define GPUZONE_CLI_RECORD_MANIFESTS_H

#include "os/os.h"

#define VULKAN_LAYER_NAME "VK_LAYER_GPUZONE_trace"
#define MANIFESTS_FOLDER "vulkan/implicit_layer.d"
#define DEFAULT_DATA_FOLDERS "/usr/local/share:/usr/share"

/* Both are empty if there is none. */
struct layer_manifest {
    char path[OS_PATH_SIZE];
    char library[OS_PATH_SIZE]; /* a path, or a bare name */
};

/* Of the layer for programs of 32 or 64 bits. `data_folder` is the one above MANIFESTS_FOLDER. */
struct layer_manifest layer_manifest_below(const char *data_folder, unsigned bits);
/* Of those in the loader's search path, counting from 0. */
struct layer_manifest layer_manifest_in_search_path(unsigned bits, unsigned index);

#endif
