/* A relay is a copy of a small library, which `record` makes for each vendor of libglvnd and names
 * like it. These are the placeholders in the copy that `record` fills in. */
#ifndef GPUZONE_FORMAT_RELAY_H
#define GPUZONE_FORMAT_RELAY_H

#define RELAY_TEMPLATE "gpuzone-opengl-relay.so"
#define RELAY_HOOKS "libgpuzone-opengl-vendor.so"

/* Each placeholder is this long with its closing zero, and starts with one of the texts below. */
#define RELAY_PLACEHOLDER_SIZE 1024

/* These three are in the dynamic section: layers/opengl/CMakeLists.txt has them too. */
#define RELAY_PLACEHOLDER_SONAME "@soname@"
#define RELAY_PLACEHOLDER_DEPENDENCY "@dependency@"
#define RELAY_PLACEHOLDER_RUN_PATH "@run_path@"

#define RELAY_PLACEHOLDER_NAME "@name@"   /* what libglvnd asks dlopen() for */
#define RELAY_PLACEHOLDER_HOOKS "@hooks@" /* the path of RELAY_HOOKS */

#endif
