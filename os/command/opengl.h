/* Getting the OpenGL layer into the programs that the command starts, through their variables. */
#ifndef GPUZONE_OS_COMMAND_OPENGL_H
#define GPUZONE_OS_COMMAND_OPENGL_H

#include <stdbool.h>

/* The variables that lead libglvnd to the layer. */
#define LIBRARY_PATH_VARIABLE "LD_LIBRARY_PATH"
#define EGL_FILES_VARIABLE "__EGL_VENDOR_LIBRARY_FILENAMES"
#define EGL_FOLDERS_VARIABLE "__EGL_VENDOR_LIBRARY_DIRS"

/* Matches the paths of what is put into them. */
#define RELAY_PATHS_PATTERN "*/gpuzone-*/relays-*"

/* Takes out of the variables what an outer `record` has put in. */
void os_opengl_layer_withdraw(void);

struct os_opengl_offer {
    const char *folder, *folder_32; /* of the layer's libraries; the second need not exist */
    const char *program;            /* may be NULL */
    bool may_set_library_path, may_set_egl_folders;
};

/* Returns NULL, or else why it could not, which is to be freed. */
char *os_opengl_layer_offer(const struct os_opengl_offer *offer);

#endif
