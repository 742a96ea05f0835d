/* The files among a process's mappings that tell which GPU APIs it uses, and whether gpuzone is in
 * them. Sets of APIs are as in format/apis.h. */
#ifndef GPUZONE_CLI_RECORD_MAPPED_H
#define GPUZONE_CLI_RECORD_MAPPED_H

#include "format/apis.h"

#include <sys/types.h>

enum role {
    /* These three are each followed by OpenGL's and OpenCL's, in the order of enum gpu_api. */
    ROLE_LAYER,
    ROLE_LOADER = ROLE_LAYER + 3,
    ROLE_DRIVER = ROLE_LOADER + 3, /* OpenGL's is a GLX vendor of libglvnd, */
    ROLE_EGL_DRIVER = ROLE_DRIVER + 3,
    ROLE_RELAY,          /* of relays.h, which has its vendor's name */
    ROLE_OWN_OPENGL,     /* one that never goes through libglvnd */
    ROLE_OPENGL_LIBRARY, /* a libGL or libEGL that may be libglvnd's under another name */
    ROLE_MESA_DRIVER,    /* X servers and GBM load these too, so one proves no API */
    ROLE_NVIDIA_VULKAN,
    ROLE_OTHER_API,
    ROLE_DEVICE,
    ROLE_RECORDER,
    ROLE_SHARED_MEMORY, /* ours, so the process has reached the pool server */
    ROLE_DYNAMIC_LINKER,
    ROLE_COUNT
};

/* Starts zeroed. */
struct mapped {
    char *paths[ROLE_COUNT]; /* the first file that was ever seen in each role, or NULL */
};

enum mapped_news { MAPPED_SAME, MAPPED_MORE, MAPPED_FORBIDDEN };

enum mapped_news mapped_update(struct mapped *mapped, pid_t pid);
void mapped_free(struct mapped *mapped);

/* 1 << role for each that has a file. */
unsigned mapped_roles(const struct mapped *mapped);
/* The driver that shows the API to be in use, or NULL. A loader alone may be merely linked. */
const char *mapped_driver(const struct mapped *mapped, enum gpu_api api);
/* NVIDIA has one library for Vulkan and OpenGL. The APIs that mapped_driver() may have mixed up. */
unsigned mapped_alike_apis(const struct mapped *mapped);

#endif
