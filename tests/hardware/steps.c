/* Each step is a session of its own, by which its processes are found, whatever their groups. */
#include "tests/hardware/steps.h"

#include "tests/hardware/base.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static double silence_s;
static volatile sig_atomic_t interrupted;

static void note_interruption(int signal)
{
    (void)signal;
    interrupted = true;
}

void steps_prepare(double silence_limit_s)
{
    silence_s = silence_limit_s;
    const struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    sigaction(SIGPIPE, &action, NULL);
}

bool steps_were_interrupted(void)
{
    return interrupted;
}

static void start(struct step *step)
{
    static unsigned started;
    step->output_path = text_of("output-%u", started++);
    step->start_s = step->last_output_s = now_s();
    const int output = open(step->output_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (output < 0 || (step->pid = fork()) < 0)
        die("cannot start %s: %m", step->name);
    if (step->pid == 0) {
        setsid();
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        execv(step->arguments[0], (char *const *)step->arguments);
        dprintf(STDERR_FILENO, "cannot run %s: %m\n", step->arguments[0]);
        _exit(127);
    }
    close(output);
}

static void kill_session(pid_t leader)
{
    kill(leader, SIGKILL);
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && getsid(pid) == leader)
            kill(pid, SIGKILL);
    }
    if (processes)
        closedir(processes);
}

/* One that is killed is not waited for: it may be stuck in the kernel's driver. */
static bool has_ended(struct step *step)
{
    struct stat output;
    if (stat(step->output_path, &output) == 0 && output.st_size != step->output_size) {
        step->output_size = output.st_size;
        step->last_output_s = now_s();
    }
    /* It is left unreaped, so that its number cannot pass to another session. */
    siginfo_t end = {0};
    waitid(P_PID, (id_t)step->pid, &end, WEXITED | WNOHANG | WNOWAIT);
    if (end.si_pid)
        step->status = end.si_status + (end.si_code == CLD_EXITED ? 0 : 128);
    else if (interrupted)
        step->stopped = "it was interrupted";
    else if (now_s() - step->last_output_s > silence_s)
        step->stopped = text_of("it hung, and was ended after %.0f s of silence", silence_s);
    else
        return false;
    if (step->stopped)
        step->status = 128 + SIGKILL;
    kill_session(step->pid);
    waitpid(step->pid, NULL, WNOHANG);
    step->pid = 0;
    step->took_s = now_s() - step->start_s;
    step->output = contents_of(step->output_path, NULL);
    return true;
}

void steps_run(struct step *steps, size_t count, size_t at_once, void (*report)(struct step *step))
{
    for (size_t started = 0, running = 0; running || (started < count && !interrupted);) {
        for (; started < count && running < at_once && !interrupted; running++)
            start(&steps[started++]);
        usleep(20000);
        for (size_t i = 0; i < started; i++) {
            if (!steps[i].pid || !has_ended(&steps[i]))
                continue;
            running--;
            if (report)
                report(&steps[i]);
        }
    }
}
