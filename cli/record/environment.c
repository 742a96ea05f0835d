/* The variables that turn gpuzone on in a program and in all that it starts. */
#include "cli/record/environment.h"

#include "base/allocate.h"
#include "os/command/self.h"

/* A recorder reads the variable as a pattern, in which % must be doubled. */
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
    os_variable_set(variable, pattern);
    free(pattern);
}

void environment_enable_recording(const char *parts_folder, const char *snapshots)
{
    os_variable_set("GPUZONE", "1");
    os_variable_set("GPUZONE_SAMPLE", NULL); /* it is for us, and a recorder would say so */
    set_literal_path("GPUZONE_OUTPUT", parts_folder, "/");
    if (!os_variable_or("GPUZONE_SNAPSHOT_OUTPUT", NULL))
        set_literal_path("GPUZONE_SNAPSHOT_OUTPUT", snapshots, "");
}
