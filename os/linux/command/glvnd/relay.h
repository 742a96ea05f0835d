/* Makes a relay: a copy of layers/opengl/relay.c's library that libglvnd loads in place of one of
 * its vendors, and which leads to the OpenGL layer and to that vendor. */
#ifndef GPUZONE_OS_LINUX_COMMAND_GLVND_RELAY_H
#define GPUZONE_OS_LINUX_COMMAND_GLVND_RELAY_H

#include "format/relay.h"
#include "os/linux/command/glvnd/vendors.h"

/* The library that is copied, for programs of one architecture. */
struct relay_template {
    const char *folder; /* of it, and of the layer's other libraries */
    char *bytes;        /* to be freed; NULL if it is missing */
    size_t size;
    struct os_binary kind;
};

struct relay_template relay_template_read(const char *folder);

/* Sets errno if it fails. */
bool relay_write(const char *path, const struct relay_template *template,
                 const struct vendor *vendor);

#endif
