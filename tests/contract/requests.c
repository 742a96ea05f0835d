/* Runs `gpuzone pause` and `gpuzone resume` on this process. */
#include "tests/contract/requests.h"

#include "tests/support/build_folder.h"

#include <fcntl.h>
#include <gpuzone/gpuzone.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The command gets no variable, since one might have it traced. */
static void request(const char *verb, const char *detail)
{
    char program[PATH_MAX], own_pid[16];
    snprintf(program, sizeof program, "%s/bin/gpuzone", host_build_folder());
    snprintf(own_pid, sizeof own_pid, "%d", (int)getpid());
    const char *arguments[] = {program, verb, own_pid, detail ? "--detail" : NULL, detail, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t pid;
    int status;
    if (posix_spawn(&pid, program, &actions, NULL, (char **)arguments, (char *[]){NULL}) != 0 ||
        waitpid(pid, &status, 0) != pid || status != 0) {
        dprintf(STDERR_FILENO, "gpuzone %s has failed\n", verb);
        _exit(1);
    }
    posix_spawn_file_actions_destroy(&actions);
}

void request_pause(void)
{
    request("pause", NULL);
}

void request_resume(const char *detail)
{
    request("resume", detail);
}

int64_t flushed_trace_size(void)
{
    const char *path = getenv("GPUZONE_OUTPUT");
    struct stat status;
    if (gpuzone_flush() != GPUZONE_OK || !path || stat(path, &status) != 0)
        abort();
    return status.st_size;
}
