/* Finds what in a process's environment keeps gpuzone out. Each result is a clause as in
 * diagnosis.h, to be freed, or NULL. */
#ifndef GPUZONE_CLI_RECORD_WATCH_VARIABLES_H
#define GPUZONE_CLI_RECORD_WATCH_VARIABLES_H

#include "format/apis.h"

/* From os_process_variables(). */
struct process_variables {
    char *entries; /* each ends with a zero; NULL if they are not known */
    size_t size;
};

/* Sets `can_start_itself` if only GPUZONE is amiss. */
char *variables_diagnose_process(const struct process_variables *variables, bool *can_start_itself);
/* --api, or the process's own GPUZONE_API. */
char *variables_diagnose_api_choice(const struct process_variables *variables, enum gpu_api api);
/* The loader's variables. `is_egl` tells OpenGL's two loaders apart. */
char *variables_diagnose_layer(const struct process_variables *variables, enum gpu_api api,
                               bool is_egl);
/* EGL's list, which is the only way to the relay of a vendor that is named by its path. */
char *variables_diagnose_egl_list(const struct process_variables *variables);

#endif
