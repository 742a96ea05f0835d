/* What keeps gpuzone, or one of its layers, out of a running process. Each text is a clause about
 * that process, as in "it is linked statically". */
#ifndef GPUZONE_CLI_RECORD_OBSTACLES_H
#define GPUZONE_CLI_RECORD_OBSTACLES_H

#include "cli/record/layers.h"
#include "cli/record/mapped.h"

/* A text is NULL if nothing was found. */
struct obstacles {
    char *to_all;
    char *to_api[LAYER_COUNT]; /* of those that it has a driver for */
    char *to_collecting;       /* which matters only if gpuzone is loaded, and left no trace */
    bool can_start_itself;     /* in spite of `to_all`: gpuzone_start() would reach our trace */
    bool is_examined;
};

/* Compares the process with the environment that this one has given it. `status` is the text of
 * /proc/PID/status. The result is wrong if the process ends or execs meanwhile. */
struct obstacles obstacles_find(pid_t pid, const char *status, const struct mapped *mapped,
                                const char *parts_folder);
void obstacles_free(struct obstacles *obstacles);

/* How a process that cannot be looked into came by rights that we lack. To be freed, or NULL. */
char *obstacle_of_rights(const char *status);
/* What the executable alone shows. To be freed, or NULL. */
char *obstacle_of_file(const char *path);

/* What follows "KEY:" in such a status; empty if there is no such line. */
const char *status_field(const char *status, const char *key);

#endif
