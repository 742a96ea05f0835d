/* Polls the process's own trace, and its threads' states. */
#include "tests/support/await.h"

#include "tests/support/build_folder.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Needs no shell. The command gets no variable that would have it traced, or load a layer. */
static FILE *start_converting(pid_t *pid)
{
    char program[PATH_MAX];
    snprintf(program, sizeof program, "%s/bin/gpuzone", host_build_folder());
    char *arguments[] = {program, "convert", getenv("GPUZONE_OUTPUT"), "--format", "jsonl", "-o",
                         "-",     NULL};
    char *variables[2] = {NULL};
    for (char **variable = environ; *variable && getenv("GPUZONE_TEST_BUILD"); variable++) {
        if (strstr(*variable, "LD_LIBRARY_PATH=") == *variable)
            variables[0] = *variable;
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        abort();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (posix_spawn(pid, program, &actions, NULL, arguments, variables) != 0)
        abort();
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return fdopen(ends[0], "r");
}

static size_t count_gpu_zones(const char *kind)
{
    pid_t pid;
    FILE *lines = start_converting(&pid);
    if (!lines)
        abort();
    char field[64];
    snprintf(field, sizeof field, "\"kind\":\"%s\"", kind);
    size_t count = 0;
    for (char line[4096]; fgets(line, sizeof line, lines);)
        count += strstr(line, "\"type\":\"gpu_zone\"") && strstr(line, field);
    fclose(lines);
    waitpid(pid, NULL, 0);
    return count;
}

void await_gpu_zones(const char *kind, size_t count)
{
    do
        usleep(20000);
    while (count_gpu_zones(kind) < count);
}

static size_t count_threads_awake(void)
{
    glob_t paths;
    if (glob("/proc/self/task/*/stat", 0, NULL, &paths) != 0)
        abort();
    size_t count = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        char line[512];
        FILE *file = fopen(paths.gl_pathv[i], "re");
        count += file && fgets(line, sizeof line, file) && !strstr(line, ") S ");
        if (file)
            fclose(file);
    }
    globfree(&paths);
    return count;
}

void await_other_threads_asleep(void)
{
    /* Twice running, since one that is not yet looked at may wake one that was. */
    for (int quiet = 0; quiet < 2; quiet = count_threads_awake() == 1 ? quiet + 1 : 0)
        usleep(1000);
}
