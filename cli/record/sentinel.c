/* The sentinel blocks every signal. Given a number, it takes that signal and says who sent it. */
#include "cli/record/sentinel.h"

#include "cli/record/helper.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NO_SENDER = -1, PATIENCE_MS = 2000 };

static pid_t sentinel = -1;
static int line = -1;

static _Noreturn void sentinel_run(int own_end)
{
    helper_step_aside(SENTINEL_NAME, own_end);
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

void sentinel_start(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    sentinel = fork();
    if (sentinel == 0) {
        close(ends[0]);
        sentinel_run(ends[1]);
    }
    close(ends[1]);
    line = ends[0];
}

bool sentinel_also_got(const siginfo_t *signal)
{
    pid_t sender = NO_SENDER;
    if (send(line, &signal->si_signo, sizeof signal->si_signo, MSG_NOSIGNAL) > 0 &&
        poll(&(struct pollfd){.fd = line, .events = POLLIN}, 1, PATIENCE_MS) > 0 &&
        read(line, &sender, sizeof sender) > 0)
        return sender == signal->si_pid;
    sentinel_stop();
    return false;
}

void sentinel_stop(void)
{
    /* One that has died may have been reaped, and its id be another's. */
    if (sentinel > 0 && waitpid(sentinel, NULL, WNOHANG) == 0 && kill(sentinel, SIGKILL) == 0)
        waitpid(sentinel, NULL, 0);
    if (line >= 0)
        close(line);
    sentinel = line = -1;
}
