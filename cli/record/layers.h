/* Showing each API's loader where our layer is. Sets of APIs are as in format/apis.h. */
#ifndef GPUZONE_CLI_RECORD_LAYERS_H
#define GPUZONE_CLI_RECORD_LAYERS_H

#include "base/text.h"
#include "cli/record/manifests.h"
#include "format/apis.h"
#include "os/command/binary.h"

enum { LAYER_COUNT = GPU_API_OPENCL + 1 };

/* As in "OpenGL". */
const char *api_title(enum gpu_api api);
unsigned layers_built(void);

/* The folder above the executable's. To be freed. */
char *layers_prefix(void);

/* Where this installation keeps an API's layer. */
struct layer_place {
    char *folder;      /* for Vulkan, the one above MANIFESTS_FOLDER; NULL if it is missing */
    const char *file;  /* below that; for Vulkan, a pattern */
    char *by_platform; /* what to name to the loader in place of `folder`, or NULL */
    char *folder_32;   /* where the 32-bit x86 library would be; not for Vulkan */
    char *complaint;   /* why it cannot be offered, or NULL */
};

struct layer_place layer_locate(enum gpu_api api);
void layer_place_free(struct layer_place *place);

/* Whether the API's layer is installed for programs of another architecture than the command's. */
bool layer_exists_for(enum gpu_api api, struct os_binary program);

/* `given` is a valid --api, or NULL for every API that was built. False, with a message, if it
 * names one that was not. */
bool layers_choose(const char *given, unsigned *apis);

/* Sets the loaders' variables. `command` is the program and its arguments, or NULL. Returns a line
 * for each layer that could not be offered. */
struct text_list layers_offer(unsigned apis, char *const *command);

#endif
