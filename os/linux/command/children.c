/* os/command/children.h on Linux. The command blocks signals, and takes them while it waits. */
#include "os/command/children.h"

#include "os/command/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DYING_PATIENCE_MS = 5000 };

/* What the program would have inherited without the command. */
static struct {
    sigset_t mask;
    struct sigaction on_child;
    struct rlimit open_files;
} original;

static sigset_t held; /* the signals that the command blocks */

static bool was_told_to_end;

static struct os_pid_list servers;
static pid_t dying_server; /* it was killed, and a driver holds up its end */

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
    os_descriptor_close(descriptor);
}

/* Makes a forked copy of the command inconspicuous. Blocks every signal and takes the name, also in
 * place of the command line, by which users find the program. Of the descriptors it keeps stderr,
 * and `input` as standard input: no pipe of the program's should wait for this process to end. */
static void process_detach(const char *name, int input)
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

/* A signal that was sent to the command's whole process group has reached the program already, and
 * many take a second one for an order to quit at once. The kernel does not say which signals those
 * are, so an idle process of the same group, the listener, is asked whether it got it too. */

enum { NO_SENDER = -1, PATIENCE_MS = 2000 };

static pid_t listener = -1;
static int connection = -1;

/* Blocks every signal. Sent a number, it takes that signal and says who sent it. */
static _Noreturn void listener_run(int own_end)
{
    process_detach(OS_LISTENER_NAME, own_end);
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

/* Call after the program has started: a group is signalled from its youngest member on. */
static void group_listener_start(void)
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

static void group_listener_stop(void)
{
    /* A listener that has died may have been reaped, and its id be another's. */
    if (listener > 0 && waitpid(listener, NULL, WNOHANG) == 0 && kill(listener, SIGKILL) == 0)
        waitpid(listener, NULL, 0);
    os_descriptor_close(connection);
    listener = connection = -1;
}

static bool group_listener_also_got(const siginfo_t *signal)
{
    pid_t sender = NO_SENDER;
    if (send(connection, &signal->si_signo, sizeof signal->si_signo, MSG_NOSIGNAL) > 0 &&
        poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, PATIENCE_MS) > 0 &&
        read(connection, &sender, sizeof sender) > 0)
        return sender == signal->si_pid;
    group_listener_stop();
    return false;
}

void os_program_prepare(void)
{
    static const int numbers[] = {SIGCHLD, SIGINT,  SIGQUIT, SIGTERM,
                                  SIGHUP,  SIGUSR1, SIGUSR2, SIGPIPE};
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&held, numbers[i]);
    sigprocmask(SIG_BLOCK, &held, &original.mask);
    /* Were it ignored, the kernel would throw the program's status away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original.on_child);
    getrlimit(RLIMIT_NOFILE, &original.open_files);
}

/* posix_spawn() could not hand on an ignored SIGCHLD. */
int os_program_start(char *const *arguments)
{
    /* Orphans become our children, so even a daemon can be found afterwards. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int failure[2];
    if (pipe2(failure, O_CLOEXEC) != 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        sigaction(SIGCHLD, &original.on_child, NULL);
        sigprocmask(SIG_SETMASK, &original.mask, NULL);
        setrlimit(RLIMIT_NOFILE, &original.open_files);
        execvp(arguments[0], arguments);
        _exit(write(failure[1], &errno, sizeof errno) < 0 ? 126 : 127);
    }
    int error = errno;
    close(failure[1]);
    if (pid > 0 && read(failure[0], &error, sizeof error) > 0) {
        waitpid(pid, NULL, 0);
        pid = -1;
    }
    close(failure[0]);
    if (pid > 0)
        group_listener_start();
    errno = error;
    return pid;
}

static bool should_pass_on(const siginfo_t *info, pid_t program)
{
    if (info->si_signo == SIGCHLD || info->si_signo == SIGPIPE)
        return false;
    was_told_to_end |= info->si_signo == SIGTERM || info->si_signo == SIGHUP;
    const bool was_for_group = group_listener_also_got(info);
    /* The terminal's keys reach the whole process group; a hang-up only the session's leader. */
    if (info->si_code == SI_KERNEL && info->si_signo != SIGHUP)
        return false;
    return info->si_pid != program && !(was_for_group && getpgid(program) == getpgrp());
}

/* A child of ours that has ended and is yet to be reaped, or 0. */
static pid_t next_ended(void)
{
    siginfo_t info = {0};
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 ? info.si_pid : 0;
}

static int wait_for(pid_t program, bool *was_alone)
{
    for (bool had_orphans = false;;) {
        for (pid_t ended; (ended = next_ended()); had_orphans = true) {
            struct os_process_state state;
            const bool had_none = ended == program && !had_orphans &&
                                  os_process_read(program, &state) && !state.may_have_reaped;
            int status = 0;
            waitpid(ended, &status, 0);
            *was_alone = had_none && !next_ended();
            if (ended == program)
                return status;
        }
        siginfo_t info;
        if (sigwaitinfo(&held, &info) > 0 && should_pass_on(&info, program))
            kill(program, info.si_signo);
    }
}

static bool note_unless_server(void *has_others, int pid, const struct os_process_state *state)
{
    (void)state;
    bool is_server = false;
    for (size_t i = 0; i < servers.count; i++)
        is_server |= servers.items[i] == pid;
    *(bool *)has_others |= !is_server;
    return false;
}

/* Whatever the program leaves behind hangs on a child of ours, which stays until it is reaped. */
static bool may_have_descendants(int own)
{
    bool has_others = false;
    return own && waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           (!os_descendants_visit(own, note_unless_server, &has_others) || has_others);
}

/* Asks every process on the machine for its ancestors, since os_descendants_visit() may miss some
 * while their parents end. */
static struct os_pid_list running_descendants(void)
{
    const int own = os_own_pid();
    struct os_pid_list all =
        may_have_descendants(own) ? os_processes_list() : (struct os_pid_list){0};
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        struct os_process_state state;
        if (os_process_descends_from(all.items[i], own) && os_process_read(all.items[i], &state) &&
            !state.is_zombie && all.items[i] != dying_server)
            all.items[kept++] = all.items[i];
    }
    all.count = kept;
    return all;
}

/* A process that was killed together with the program, as by `timeout`, may take longer to end. */
static void await_dying(void)
{
    const struct os_pid_list running = running_descendants();
    unsigned polls = 0;
    for (size_t i = 0; i < running.count; i++) {
        struct os_process_state state;
        while (os_process_read(running.items[i], &state) && state.is_dying &&
               polls++ < DYING_PATIENCE_MS)
            usleep(1000);
    }
    free(running.items);
}

struct os_ending os_program_wait(int program, bool *was_alone)
{
    const int status = wait_for(program, was_alone);
    group_listener_stop();
    await_dying();
    return os_ending_of(status);
}

bool os_command_was_told_to_end(void)
{
    return was_told_to_end;
}

struct os_pid_list os_program_survivors(void)
{
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    return running_descendants();
}

/* A server leads a process group, which its workers share. */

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
    if (server > 0) {
        setpgid(server, server);
        ARRAY_APPEND(servers, server);
    }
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
    servers.count = 0; /* their ids may become others' */
    return os_ending_of(status);
}

bool os_server_kill(int server)
{
    enum { POLLS = 200, POLL_GAP_US = 100 };
    if (waitpid(-server, NULL, WNOHANG) != 0)
        return false;
    kill(server, SIGKILL);
    for (int polls = 0; waitpid(server, NULL, WNOHANG) == 0; polls++) {
        if (polls == POLLS) {
            dying_server = server;
            break;
        }
        usleep(POLL_GAP_US);
    }
    return true;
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
