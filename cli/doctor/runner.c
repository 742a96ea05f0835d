/* Gives a job its process, its environment and its time, and reads the trace that it leaves. */
#include "cli/doctor/runner.h"

#include "cli/common/command.h"
#include "cli/common/table.h"
#include "cli/record/environment.h"
#include "cli/record/sample/common.h"
#include "format/settings.h"
#include "trace/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACE_NAME "gpuzone-" JOB_NAME "-%d.gpuz"

struct run {
    char *folder; /* for its trace */
    int job_file;
    int log_file;
    pid_t pid;
    sigset_t original_mask;
};

static _Noreturn void give_up(const char *what, const char *where)
{
    say("cannot %s%s: %s", what, where, strerror(errno));
    exit(STATUS_UNUSABLE);
}

static void set_environment(const struct run *run, unsigned kind, enum tracing tracing)
{
    for (size_t i = 0; i < COUNT_OF(variable_names); i++) {
        char *name = text_format(VARIABLE_PREFIX "%s", variable_names[i]);
        unsetenv(name);
        free(name);
    }
    if (tracing == TRACING_OFF)
        environment_set("GPUZONE_DISABLE", "1");
    else
        environment_enable_recording(run->folder, "snapshot.gpuz");
    if (tracing == TRACING_BY_RECORD)
        layers_offer(1u << kind, NULL);
}

static _Noreturn void become_job(const struct run *run, unsigned kind, enum tracing tracing)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(run->log_file, STDOUT_FILENO);
    dup2(run->log_file, STDERR_FILENO);
    set_environment(run, kind, tracing);
    sigprocmask(SIG_SETMASK, &run->original_mask, NULL);
    execl("/proc/self/exe", JOB_NAME, text_format("%d", run->job_file), (char *)NULL);
    say("cannot run /proc/self/exe: %s", strerror(errno));
    _exit(STATUS_UNUSABLE);
}

/* Those that would end the command stay pending until the job and its folder are gone. */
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

/* False if the time ran out, or one of the signals other than SIGCHLD came. */
static bool await_end(pid_t pid, const sigset_t *signals, uint64_t timeout_ns, int *status)
{
    const uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + timeout_ns;
    while (waitpid(pid, status, WNOHANG) != pid) {
        const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        if (now_ns >= deadline_ns)
            return false;
        const uint64_t left_ns = deadline_ns - now_ns;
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
static void end_job(pid_t pid)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    kill(-pid, SIGKILL);
    await_end(pid, &child, 2 * NS_PER_S, &(int){0});
}

#define TERMINATE(array) ((array)[sizeof(array) - 1] = '\0')

static void read_answer(const struct run *run, struct job_result *result)
{
    struct job_answer *answer = &result->answer;
    if (pread(run->job_file, answer, sizeof *answer, offsetof(struct job, answer)) < 0)
        *answer = (struct job_answer){0};
    TERMINATE(answer->step);
    TERMINATE(answer->error);
    TERMINATE(answer->layer);
    TERMINATE(answer->device);
    TERMINATE(answer->calibration);
    TERMINATE(answer->platform);

    const off_t most = sizeof result->printed - 1;
    const off_t size = lseek(run->log_file, 0, SEEK_END);
    if (pread(run->log_file, result->printed, (size_t)most, size > most ? size - most : 0) < 0)
        result->printed[0] = '\0';
}

static void judge_ending(struct job_answer *answer, bool has_ended, int status, int64_t timeout_ns)
{
    const char *step = *answer->step ? answer->step : "its start";
    const size_t size = sizeof answer->error;
    if (!has_ended)
        snprintf(answer->error, size, "it was still in %s after %s", step,
                 time_text(timeout_ns).text);
    else if (WIFSIGNALED(status))
        snprintf(answer->error, size, "signal %d (%s) in %s", WTERMSIG(status),
                 strsignal(WTERMSIG(status)), step);
    else if (WEXITSTATUS(status) != STATUS_DONE || answer->end < JOB_DONE ||
             answer->end > JOB_NO_DEVICE)
        snprintf(answer->error, size, "exit status %d in %s", WEXITSTATUS(status), step);
    else
        return;
    answer->end = has_ended ? JOB_CRASHED : JOB_HUNG;
}

static bool note_zone(void *context, const struct trace_gpu_zone *zone)
{
    struct job_result *result = context;
    result->gpu_zone_count++;
    result->is_calibrated = zone->queue->calibrated;
    if (zone->error_ns > result->error_ns)
        result->error_ns = zone->error_ns;
    return true;
}

static bool note_queue(void *context, const struct trace_queue *queue)
{
    struct job_result *result = context;
    SET_TEXT(result->driver, queue->driver);
    return true;
}

static bool note_loss(void *context, const struct trace_loss *loss)
{
    struct job_result *result = context;
    if (!*result->loss)
        snprintf(result->loss, sizeof result->loss, "lost %" PRIu64 " (%s): %s", loss->count,
                 loss->cause, loss->meaning);
    return true;
}

static void read_trace(const struct run *run, struct job_result *result)
{
    static const struct trace_visitor visitor = {
        .queue = note_queue, .gpu_zone = note_zone, .loss = note_loss};
    char *path = text_format("%s/" TRACE_NAME, run->folder, run->pid);
    struct trace_error error = {{0}};
    struct trace *trace = access(path, F_OK) == 0 ? trace_open(path, NULL, NULL, &error) : NULL;
    if (trace) {
        trace_read(trace, &visitor, result, &error);
        trace_close(trace);
    }
    if (*error.message)
        snprintf(result->loss, sizeof result->loss, "left an unreadable trace: %s", error.message);
    free(path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

static void run_open(struct run *run, const struct job_request *request)
{
    run->job_file = memfd_create("job", 0);
    run->log_file = memfd_create("log", MFD_CLOEXEC);
    if (run->job_file < 0 || run->log_file < 0 ||
        ftruncate(run->job_file, sizeof(struct job)) != 0 ||
        write(run->job_file, request, sizeof *request) < 0)
        give_up("prepare a job", "");
    const char *temporary = environment_get("TMPDIR", "/tmp");
    char *pattern = text_format("%s/gpuzone-doctor-XXXXXX", temporary);
    run->folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    free(pattern);
    if (!run->folder)
        give_up("make a folder in ", temporary);
}

static void run_close(struct run *run)
{
    nftw(run->folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    free(run->folder);
    close(run->job_file);
    close(run->log_file);
}

void runner_run(const struct runner *runner, const struct job_request *request,
                enum tracing tracing, struct job_result *result)
{
    struct run run;
    const sigset_t signals = awaited_signals();
    signal(SIGCHLD, SIG_DFL); /* were it ignored, the kernel would throw the status away */
    sigprocmask(SIG_BLOCK, &signals, &run.original_mask);
    run_open(&run, request);
    run.pid = fork();
    if (run.pid == 0)
        become_job(&run, request->kind, tracing);
    if (run.pid < 0) {
        run_close(&run);
        give_up("start a job", "");
    }
    setpgid(run.pid, run.pid);

    int status = 0;
    const bool has_ended = await_end(run.pid, &signals, (uint64_t)runner->timeout_ns, &status);
    if (!has_ended)
        end_job(run.pid);
    *result = (struct job_result){0};
    read_answer(&run, result);
    judge_ending(&result->answer, has_ended, status, runner->timeout_ns);
    if (result->answer.end == JOB_DONE)
        read_trace(&run, result);
    run_close(&run);
    sigprocmask(SIG_SETMASK, &run.original_mask, NULL);
}
