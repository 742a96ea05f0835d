/* os/command/program.h on Linux. The command blocks signals, and takes them while it waits. */
#include "os/command/program.h"

#include "base/allocate.h"
#include "os/linux/command/group_signals.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DYING_PATIENCE_MS = 5000 };

/* What the program would have inherited without the command. */
static struct {
    sigset_t mask;
    struct sigaction on_child;
    struct rlimit open_files;
} original;

static sigset_t held_signals(void)
{
    static const int held[] = {SIGCHLD, SIGINT,  SIGQUIT, SIGTERM,
                               SIGHUP,  SIGUSR1, SIGUSR2, SIGPIPE};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(held); i++)
        sigaddset(&set, held[i]);
    return set;
}

void os_program_prepare(void)
{
    sigset_t held = held_signals();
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
    const sigset_t held = held_signals();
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

/* Asks every process on the machine for its ancestors, since os_descendants_visit() may miss some
 * while their parents end. */
static struct os_pid_list running_descendants(void)
{
    const int own = os_own_pid();
    const bool has_children = waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
    struct os_pid_list all = own && has_children ? os_processes_list() : (struct os_pid_list){0};
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        struct os_process_state state;
        if (os_process_descends_from(all.items[i], own) && os_process_read(all.items[i], &state) &&
            !state.is_zombie)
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

struct os_pid_list os_program_survivors(void)
{
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    return running_descendants();
}
