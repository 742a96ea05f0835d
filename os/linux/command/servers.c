/* os/command/servers.h on Linux. A server leads a process group, which its workers share. */
#include "os/command/servers.h"

#include "os/linux/command/detach.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define FINISH_SIGNAL SIGRTMIN

static pid_t command_pid;
static volatile sig_atomic_t is_asked_to_finish;

static void finish_note(int signal_number)
{
    (void)signal_number;
    is_asked_to_finish = true;
}

static void become_server(const char *name, int kept_descriptor)
{
    process_detach(name, kept_descriptor);
    setpgid(0, 0); /* not even a SIGKILL for the program's group is meant for us */
    sigset_t finish;
    sigemptyset(&finish);
    sigaddset(&finish, FINISH_SIGNAL);
    sigaction(FINISH_SIGNAL, &(struct sigaction){.sa_handler = finish_note, .sa_flags = SA_RESTART},
              NULL);
    sigprocmask(SIG_UNBLOCK, &finish, NULL);
}

int os_server_start(const char *name, int kept_descriptor, bool (*run)(void *), void *context)
{
    command_pid = getpid();
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    const pid_t server = fork();
    if (server == 0) {
        become_server(name, kept_descriptor);
        _exit(!run(context));
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (server > 0)
        setpgid(server, server);
    return server;
}

void os_server_ask_to_finish(int server)
{
    /* While the group has a child of ours, its id cannot have become another's. */
    if (waitid(P_PGID, (id_t)server, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0 &&
        kill(-server, FINISH_SIGNAL) == 0)
        kill(-server, SIGCONT);
}

struct os_ending os_server_await(int server)
{
    int status = W_EXITCODE(0, SIGKILL); /* stays if it ended early, and has been reaped */
    waitpid(server, &status, 0);
    /* The workers of a server that was killed have become our own children. */
    while (waitpid(-server, NULL, 0) > 0)
        continue;
    return os_ending_of(status);
}

bool os_server_is_orphaned(void)
{
    return getppid() != command_pid;
}

bool os_is_asked_to_finish(void)
{
    return is_asked_to_finish;
}

int os_worker_start(bool (*run)(void *), void *context)
{
    const pid_t worker = fork();
    if (worker == 0)
        _exit(!run(context));
    return worker;
}

void os_worker_ask_to_finish(int worker)
{
    kill(worker, FINISH_SIGNAL);
}

int os_worker_reap(bool waits, struct os_ending *ending)
{
    int status = 0;
    const pid_t worker = waitpid(-1, &status, waits ? 0 : WNOHANG);
    *ending = os_ending_of(status);
    return worker > 0 ? worker : 0;
}
