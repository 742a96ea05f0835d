/* Makes a relay: a copy of layers/opengl/relay.c's library that libglvnd loads in place of one of
 * its vendors, and which leads to the OpenGL layer and to that vendor. */
#ifndef GPUZONE_OS_LINUX_COMMAND_GLVND_RELAY_H
#define GPUZONE_OS_LINUX_COMMAND_GLVND_RELAY_H

#include "format/relay.h"
#include "os/linux/command/glvnd/vendors.h"

#include <stddef.h>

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

/* Finds or makes the one place where all of this user's recordings keep their folders of relays.
 * To be freed, or NULL. */
char *relay_home_make(void);
/* Removes the folders in it that have not been used for a month. */
void relay_home_tidy(const char *home);

/* Anyone may read this folder, since a program may drop its privileges, and only we may write. */
bool relay_folder_make(const char *path);

/* Puts a file there in one step, since other recordings may be using the folder. With a size of 0
 * it is a link, to `contents`. Sets errno if it fails. */
bool relay_folder_put(const char *path, const char *contents, size_t size);

#endif
