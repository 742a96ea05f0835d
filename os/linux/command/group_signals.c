/* The listener blocks every signal. Sent a number, it takes that signal and says who sent it. */
#include "os/linux/command/group_signals.h"

#include "os/linux/command/detach.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NO_SENDER = -1, PATIENCE_MS = 2000 };

static pid_t listener = -1;
static int connection = -1;

static _Noreturn void listener_run(int own_end)
{
    process_detach("signal sentinel", own_end); /* a name that `pkill gpuzone` does not match */
    for (int number; read(STDIN_FILENO, &number, sizeof number) == sizeof number;) {
        sigset_t one;
        siginfo_t taken;
        sigemptyset(&one);
        sigaddset(&one, number);
        const pid_t sender =
            sigtimedwait(&one, &taken, &(struct timespec){0, 0}) > 0 ? taken.si_pid : NO_SENDER;
        if (write(STDIN_FILENO, &sender, sizeof sender) < 0)
            break;
    }
    _exit(0);
}

void group_listener_start(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    listener = fork();
    if (listener == 0) {
        close(ends[0]);
        listener_run(ends[1]);
    }
    close(ends[1]);
    connection = ends[0];
}

bool group_listener_also_got(const siginfo_t *signal)
{
    pid_t sender = NO_SENDER;
    if (send(connection, &signal->si_signo, sizeof signal->si_signo, MSG_NOSIGNAL) > 0 &&
        poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, PATIENCE_MS) > 0 &&
        read(connection, &sender, sizeof sender) > 0)
        return sender == signal->si_pid;
    group_listener_stop();
    return false;
}

void group_listener_stop(void)
{
    /* A listener that has died may have been reaped, and its id be another's. */
    if (listener > 0 && waitpid(listener, NULL, WNOHANG) == 0 && kill(listener, SIGKILL) == 0)
        waitpid(listener, NULL, 0);
    if (connection >= 0)
        close(connection);
    listener = connection = -1;
}
