/* Runs the recorded program as if gpuzone were not in between, and outlives it. */
#include "cli/record/child.h"

#include "cli/record/recorders.h"
#include "cli/record/sentinel.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_NAMED_SURVIVORS = 8, FLUSH_PATIENCE_S = 20, DYING_PATIENCE_MS = 5000 };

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

void child_hold_signals(struct child_signals *original)
{
    sigset_t held = held_signals();
    sigprocmask(SIG_BLOCK, &held, &original->mask);
    /* Were it ignored, the kernel would throw the program's status away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original->on_child);
    getrlimit(RLIMIT_NOFILE, &original->open_files);
}

/* The pid, or -1 with errno set. posix_spawn cannot hand on an ignored SIGCHLD. */
static pid_t start(char *const *arguments, const struct child_signals *original)
{
    int failure[2];
    if (pipe2(failure, O_CLOEXEC) != 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        sigaction(SIGCHLD, &original->on_child, NULL);
        sigprocmask(SIG_SETMASK, &original->mask, NULL);
        setrlimit(RLIMIT_NOFILE, &original->open_files);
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
    errno = error;
    return pid;
}

static bool should_pass_on(const siginfo_t *info, pid_t program)
{
    if (info->si_signo == SIGCHLD || info->si_signo == SIGPIPE)
        return false;
    const bool was_for_group = sentinel_also_got(info);
    /* The terminal's keys reach the whole process group, but a hang-up only the session's leader.
     */
    if (info->si_code == SI_KERNEL && info->si_signo != SIGHUP)
        return false;
    return info->si_pid != program && !(was_for_group && getpgid(program) == getpgrp());
}

static bool was_alone;

bool child_was_alone(void)
{
    return was_alone;
}

/* Of a process that has ended. Each child that it waited for has added page faults, and ignoring
 * SIGCHLD would spare it the wait. */
static bool waited_for_none(pid_t pid)
{
    struct process_status status;
    return process_status_read(pid, &status) && !status.children_faults &&
           !(status.ignored_signals >> (SIGCHLD - 1) & 1);
}

/* A child of ours that has ended and is yet to be reaped, or 0. */
static pid_t next_ended(void)
{
    siginfo_t info = {0};
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 ? info.si_pid : 0;
}

static int wait_for(pid_t program)
{
    const sigset_t held = held_signals();
    for (bool had_orphans = false;;) {
        for (pid_t ended; (ended = next_ended()); had_orphans = true) {
            const bool had_none = ended == program && !had_orphans && waited_for_none(program);
            int status = 0;
            waitpid(ended, &status, 0);
            was_alone = had_none && !next_ended();
            if (ended == program)
                return status;
        }
        siginfo_t info;
        if (sigwaitinfo(&held, &info) > 0 && should_pass_on(&info, program))
            kill(program, info.si_signo);
    }
}

pid_t child_start(char *const *arguments, const struct child_signals *original)
{
    /* Orphans become our children, so even a daemon can be found afterwards. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t program = start(arguments, original);
    if (program < 0)
        say("cannot run %s: %s", arguments[0], strerror(errno));
    else
        sentinel_start();
    return program;
}

static bool descends_from_us(struct process_status status)
{
    while (status.parent != getpid())
        if (!process_status_read(status.parent, &status))
            return false;
    return true;
}

/* The next descendant that is no zombie, or 0. */
static long next_descendant(DIR *processes, struct process_status *status)
{
    for (const struct dirent *entry; (entry = readdir(processes));) {
        const long pid = strtol(entry->d_name, NULL, 10);
        if (process_status_read(pid, status) && status->state != 'Z' && descends_from_us(*status))
            return pid;
    }
    return 0;
}

/* A process that was killed together with the program, as by `timeout`, may take longer to end. */
static void await_dying(void)
{
    DIR *processes = opendir("/proc");
    struct process_status status;
    unsigned polls = 0;
    for (long pid; processes && (pid = next_descendant(processes, &status));) {
        while (status.is_dying && polls++ < DYING_PATIENCE_MS && usleep(1000) == 0 &&
               process_status_read(pid, &status))
            continue;
    }
    if (processes)
        closedir(processes);
}

int child_wait(pid_t program, const char *name)
{
    int ending = wait_for(program);
    sentinel_stop();
    await_dying();
    if (WIFSIGNALED(ending))
        say("%s was ended by signal %d (%s)", name, WTERMSIG(ending), strsignal(WTERMSIG(ending)));
    return WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending);
}

/* A recorder that could not reach the pool server writes its own part. Its pool cannot be read
 * while it lives, so it has to write out what is in it. False if there are any: their parts have no
 * end. */
static bool flush_survivors(void)
{
    struct recorders recorders = {0};
    recorders_find(&recorders, getpid());
    const bool has_none = recorders.all.count + recorders.unreachable == 0;
    struct recorder *all = recorders.all.items;
    for (size_t i = 0; i < recorders.all.count; i++)
        recorder_ask(&all[i], &all[i].header->flush_requested);
    for (size_t i = 0; i < recorders.all.count; i++) {
        if (recorder_await(&all[i], &all[i].header->flush_served, FLUSH_PATIENCE_S) == REPLY_NONE)
            say("warning: process %d is stopped or does not answer, so its last events may be "
                "missing",
                all[i].pid);
    }
    recorders_free(&recorders);
    return has_none;
}

bool child_name_survivors(void)
{
    pid_t ended;
    do
        ended = waitpid(-1, NULL, WNOHANG);
    while (ended > 0);
    DIR *processes = ended == 0 ? opendir("/proc") : NULL;
    if (!processes)
        return true;

    unsigned count = 0;
    struct process_status status;
    for (long pid; (pid = next_descendant(processes, &status));) {
        if (++count <= MAX_NAMED_SURVIVORS)
            say("warning: %s (pid %ld) is still running; what it does from now on is not in the "
                "trace",
                status.name, pid);
    }
    closedir(processes);
    if (count > MAX_NAMED_SURVIVORS)
        say("warning: and %u more", count - MAX_NAMED_SURVIVORS);
    return count == 0 || flush_survivors();
}
