/* Making a forked copy of the command inconspicuous. */
#include "os/linux/command/detach.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void command_line_replace(const char *name)
{
    char piece[4096];
    size_t size = 0;
    const int descriptor = open("/proc/self/cmdline", O_RDONLY);
    for (ssize_t got; descriptor >= 0 && (got = read(descriptor, piece, sizeof piece)) > 0;)
        size += (size_t)got;
    /* Under an explicit ld.so, the line starts before our own arguments do. */
    if (size > strlen(name) && pread(descriptor, piece, sizeof piece - 1, 0) > 0 &&
        strncmp(piece, program_invocation_name, sizeof piece - 1) == 0) {
        memset(program_invocation_name, 0, size);
        memcpy(program_invocation_name, name, strlen(name) + 1);
    }
    if (descriptor >= 0)
        close(descriptor);
}

void process_detach(const char *name, int input)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_NAME, name);
    command_line_replace(name);
    const int nothing = open("/dev/null", O_RDWR);
    dup2(input, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    if (fcntl(STDERR_FILENO, F_GETFD) < 0)
        dup2(nothing, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
}
