/* The environment that another process was started with, and what in it keeps gpuzone out. Each
 * obstacle is a clause as in obstacles.h, to be freed, or NULL. */
#ifndef GPUZONE_CLI_RECORD_VARIABLES_H
#define GPUZONE_CLI_RECORD_VARIABLES_H

#include "format/apis.h"

#include <sys/types.h>

struct variables {
    char *entries; /* each ends with a zero; NULL if they are not known */
    size_t size;
};

struct variables variables_read(pid_t pid);
void variables_free(struct variables *variables);

/* Sets `can_start_itself` if only GPUZONE is amiss. */
char *variables_obstacle_to_all(const struct variables *variables, bool *can_start_itself);
/* --api, or the process's own GPUZONE_API. */
char *variables_obstacle_by_choice(const struct variables *variables, enum gpu_api api);
/* The loader's variables. `is_egl` tells OpenGL's two loaders apart. */
char *variables_obstacle_to_layer(const struct variables *variables, enum gpu_api api, bool is_egl);
/* EGL's list, which is the only way to the relay of a vendor that is named by its path. */
char *variables_obstacle_in_egl_list(const struct variables *variables);

#endif
