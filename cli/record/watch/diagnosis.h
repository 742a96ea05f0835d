/* What keeps gpuzone, or one of its layers, out of a running process. Each text is a clause about
 * that process, as in "it is linked statically". */
#ifndef GPUZONE_CLI_RECORD_WATCH_DIAGNOSIS_H
#define GPUZONE_CLI_RECORD_WATCH_DIAGNOSIS_H

#include "cli/record/layers.h"
#include "cli/record/watch/loaded_files.h"
#include "os/command/processes.h"

/* A text is NULL if nothing was found. */
struct diagnosis {
    char *of_process;
    char *of_api[LAYER_COUNT]; /* of those that it has a driver for */
    char *of_parts_folder;     /* matters only if gpuzone is loaded, and left no trace */
    bool can_start_itself;     /* in spite of `of_process`: gpuzone_start() would reach our trace */
    bool is_examined;
};

/* Compares the process with the environment that this one has given it. The result is wrong if the
 * process ends or execs meanwhile. */
struct diagnosis diagnosis_make(int pid, const struct loaded_files *loaded,
                                const char *parts_folder);
void diagnosis_free(struct diagnosis *diagnosis);

/* How a process that cannot be looked into came by rights that we lack. To be freed, or NULL. */
char *diagnose_rights(const struct os_thread_state *state);
/* What the executable alone shows. To be freed, or NULL. */
char *diagnose_executable(const char *path);

#endif
