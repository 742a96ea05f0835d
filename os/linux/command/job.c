/* os/command/job.h on Linux. A job leads a process group, so that what it starts is killed too. */
#include "os/command/job.h"

#include "os/clocks.h"
#include "os/command/files.h"
#include "os/command/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct job_files {
    int memory;
    int log;
};

static _Noreturn void become_job(const struct os_job *job, struct job_files files,
                                 const sigset_t *mask)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(files.log, STDOUT_FILENO);
    dup2(files.log, STDERR_FILENO);
    job->set_variables(job);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execl("/proc/self/exe", job->name, text_format("%d", files.memory), (char *)NULL);
    perror("gpuzone: cannot run /proc/self/exe");
    _exit(2);
}

/* SIGCHLD, and the signals that would end the command. */
static sigset_t awaited_signals(void)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(ending); i++) {
        struct sigaction action;
        if (sigaction(ending[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, ending[i]);
    }
    return set;
}

/* False if the time ran out, or if a signal other than SIGCHLD came, which is then left pending. */
static bool await_end(pid_t pid, const sigset_t *signals, int64_t timeout_ns, int *status)
{
    const int64_t start_ns = os_monotonic_ns();
    while (waitpid(pid, status, WNOHANG) != pid) {
        const int64_t left_ns = timeout_ns - (os_monotonic_ns() - start_ns);
        if (left_ns <= 0)
            return false;
        const struct timespec left = {(time_t)(left_ns / NS_PER_S), (long)(left_ns % NS_PER_S)};
        const int number = sigtimedwait(signals, NULL, &left);
        if (number > 0 && number != SIGCHLD) {
            raise(number);
            return false;
        }
    }
    return true;
}

/* A process that is stuck in the kernel's driver cannot be killed, and is then left behind. */
static void job_kill(pid_t pid)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    kill(-pid, SIGKILL);
    await_end(pid, &child, 2 * NS_PER_S, &(int){0});
}

static void job_await(struct os_job *job, pid_t pid, struct job_files files,
                      const sigset_t *signals)
{
    int status = 0;
    setpgid(pid, pid);
    job->pid = (uint32_t)pid;
    job->has_ended = await_end(pid, signals, job->timeout_ns, &status);
    if (!job->has_ended)
        job_kill(pid);
    job->ending = os_ending_of(status);

    if (pread(files.memory, job->memory, job->memory_size, 0) < 0)
        memset(job->memory, 0, job->memory_size);
    const off_t most = sizeof job->printed - 1, size = lseek(files.log, 0, SEEK_END);
    const ssize_t got = pread(files.log, job->printed, (size_t)most, size > most ? size - most : 0);
    job->printed[got > 0 ? got : 0] = '\0';
    job->collect(job);
}

char *os_job_run(struct os_job *job, const char *folder_stem)
{
    const sigset_t signals = awaited_signals();
    sigset_t mask;
    signal(SIGCHLD, SIG_DFL); /* were it ignored, the kernel would throw the status away */
    sigprocmask(SIG_BLOCK, &signals, &mask);

    const struct job_files files = {memfd_create("job", 0), memfd_create("log", MFD_CLOEXEC)};
    const bool has_memory =
        files.memory >= 0 && files.log >= 0 &&
        write(files.memory, job->memory, job->memory_size) == (ssize_t)job->memory_size;
    char *folder = has_memory ? os_private_folder_create(os_temporary_folder(), folder_stem) : NULL;
    job->folder = folder;
    const pid_t pid = folder ? fork() : -1;
    if (pid == 0)
        become_job(job, files, &mask);
    char *failure = NULL;
    if (pid > 0)
        job_await(job, pid, files, &signals);
    else if (has_memory && !folder)
        failure =
            text_format("cannot make a folder in %s: %s", os_temporary_folder(), strerror(errno));
    else
        failure = text_format("cannot %s a job: %s", folder ? "start" : "prepare", strerror(errno));

    if (folder)
        os_folder_remove_with_contents(folder);
    free(folder);
    os_descriptor_close(files.memory);
    os_descriptor_close(files.log);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return failure;
}

void *os_job_attach(const char *argument, size_t memory_size)
{
    const int descriptor = (int)strtol(argument, NULL, 10);
    void *memory = mmap(NULL, memory_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    return memory == MAP_FAILED ? NULL : memory;
}
