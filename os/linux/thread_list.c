/* Finds the process's threads in /proc. */
#include "os/thread_list.h"

#include "os/files.h"
#include "os/linux/caller.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define TASKS "/proc/self/task/"

bool os_thread_exists(uint32_t id)
{
    char path[sizeof TASKS + 10];
    snprintf(path, sizeof path, TASKS "%u", id);
    return os_exists(path) || !os_exists(TASKS);
}

unsigned long os_thread_tally(void)
{
    KEEP_CALLER_STATE;
    struct stat tasks;
    return stat(TASKS, &tasks) == 0 ? (unsigned long)tasks.st_nlink : 0;
}

static bool name_ends_with(const char *path, const char *ending)
{
    char name[32] = "";
    FILE *file = fopen(path, "re");
    const bool is_read = file && fgets(name, sizeof name, file);
    if (file)
        fclose(file);
    const size_t size = strcspn(name, "\n"), wanted = strlen(ending);
    return is_read && size >= wanted && memcmp(name + size - wanted, ending, wanted) == 0;
}

size_t os_threads_named(const char *ending, uint32_t *ids, size_t capacity)
{
    KEEP_CALLER_STATE;
    glob_t paths;
    if (glob(TASKS "*/comm", GLOB_NOSORT, NULL, &paths) != 0)
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        const char *path = paths.gl_pathv[i];
        if (name_ends_with(path, ending) && count++ < capacity)
            ids[count - 1] = (uint32_t)strtoul(path + strlen(TASKS), NULL, 10);
    }
    globfree(&paths);
    return count;
}
