/* os/command/companion.h on Linux. */
#include "os/command/companion.h"

#include "os/command/loopback.h"
#include "os/command/self.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* True in a grandchild that has a session of its own, and whose parent is gone. */
static bool fork_orphan(void)
{
    const pid_t child = fork();
    if (child == 0) {
        if (setsid() < 0 || fork() != 0)
            _exit(0);
        return true;
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    return false;
}

static void descriptors_replace(int input_and_output, int errors)
{
    dup2(input_and_output, STDIN_FILENO);
    dup2(input_and_output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
}

FILE *os_companion_start(void (*run)(void *), void *context)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    if (fork_orphan()) {
        descriptors_replace(ends[1], STDERR_FILENO);
        run(context);
        _exit(0);
    }
    close(ends[1]);
    return fdopen(ends[0], "r");
}

bool os_companion_is_dismissed(void)
{
    return os_peer_has_left(STDIN_FILENO);
}

void os_browser_open(const char *address)
{
    /* With none of these, xdg-open would start a text browser that nobody sees. */
    if (!os_variable_or("DISPLAY",
                        os_variable_or("WAYLAND_DISPLAY", os_variable_or("BROWSER", NULL))) ||
        !fork_orphan())
        return;
    const int nothing = open("/dev/null", O_RDWR);
    descriptors_replace(nothing, nothing);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execlp("xdg-open", "xdg-open", address, (char *)NULL);
    _exit(127);
}
