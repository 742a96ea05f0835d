/* The files among a process's mappings that tell which GPU APIs it uses, and whether gpuzone is in
 * them. Sets of APIs are as in format/apis.h. */
#ifndef GPUZONE_CLI_RECORD_WATCH_LOADED_FILES_H
#define GPUZONE_CLI_RECORD_WATCH_LOADED_FILES_H

#include "format/apis.h"

/* What a file is to the process. */
enum file_role {
    /* These three are each followed by OpenGL's and OpenCL's, in the order of enum gpu_api. */
    ROLE_LAYER,
    ROLE_LOADER = ROLE_LAYER + 3,
    ROLE_DRIVER = ROLE_LOADER + 3, /* OpenGL's is a GLX vendor of libglvnd, */
    ROLE_EGL_DRIVER = ROLE_DRIVER + 3,
    ROLE_RELAY,          /* the OpenGL layer's stand-in for a vendor */
    ROLE_OWN_OPENGL,     /* one that never goes through libglvnd */
    ROLE_OPENGL_LIBRARY, /* a libGL or libEGL that may be libglvnd's under another name */
    ROLE_MESA_DRIVER,    /* X servers and GBM load these too, so one proves no API */
    ROLE_NVIDIA_VULKAN,
    ROLE_OTHER_API,
    ROLE_DEVICE,
    ROLE_RECORDER,
    ROLE_POOL_FOLDER, /* any file in one: the process has reached a pool server */
    ROLE_DYNAMIC_LINKER,
    ROLE_COUNT
};

/* Starts zeroed. */
struct loaded_files {
    char *paths[ROLE_COUNT]; /* the first file that was ever seen in each role, or NULL */
};

enum loaded_change { LOADED_SAME, LOADED_MORE, LOADED_FORBIDDEN };

enum loaded_change loaded_files_update(struct loaded_files *loaded, int pid);
void loaded_files_free(struct loaded_files *loaded);

/* 1 << role for each that has a file. */
unsigned loaded_files_roles(const struct loaded_files *loaded);
/* The driver that shows the API to be in use, or NULL. A loader alone may be merely linked. */
const char *loaded_files_driver(const struct loaded_files *loaded, enum gpu_api api);
/* NVIDIA has one library for Vulkan and OpenGL. The APIs that loaded_files_driver() may have mixed
 * up. */
unsigned loaded_files_alike_apis(const struct loaded_files *loaded);

#endif
