/* The variables that turn gpuzone on in a program and in all that it starts. */
#include "cli/record/environment.h"

#include "cli/common/base.h"

#include <stdlib.h>
#include <string.h>

const char *environment_get(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

void environment_set(const char *name, const char *value)
{
    if (setenv(name, value, true) != 0)
        out_of_memory();
}

/* A recorder reads the variable as a pattern. */
static void set_literal_path(const char *variable, const char *path, const char *ending)
{
    char *pattern = allocated(calloc(strlen(path) + strlen(ending) + 1, 2));
    char *cursor = pattern;
    for (; *path; path++) {
        if (*path == '%')
            *cursor++ = '%';
        *cursor++ = *path;
    }
    memcpy(cursor, ending, strlen(ending) + 1);
    environment_set(variable, pattern);
    free(pattern);
}

void environment_enable_recording(const char *parts_folder, const char *snapshots)
{
    environment_set("GPUZONE", "1");
    unsetenv("GPUZONE_SAMPLE"); /* it is for us, and a recorder would say so */
    set_literal_path("GPUZONE_OUTPUT", parts_folder, "/");
    if (!environment_get("GPUZONE_SNAPSHOT_OUTPUT", NULL))
        set_literal_path("GPUZONE_SNAPSHOT_OUTPUT", snapshots, "");
}
