/* Chooses what a job's process does. In the command: gives that process its environment, judges
 * how it ended, and reads the trace that it leaves. */
#include "cli/doctor/job.h"

#include "cli/common/command.h"
#include "cli/common/table.h"
#include "cli/record/sampler.h"
#include "format/settings.h"
#include "os/command/files.h"
#include "os/command/job.h"
#include "os/command/self.h"
#include "trace/reader.h"

#include <inttypes.h>

#define TRACE_NAME "gpuzone-" JOB_NAME "-%d.gpuz"

enum { SAMPLE_HZ = 1000 };

/* The job at hand. */
static struct job_context {
    struct job job;
    enum tracing tracing;
    struct job_result result;
} run;

static int64_t timeout_ns = 30 * NS_PER_S;

void job_main(const char *argument)
{
    /* NULL for an API that is not built. */
    static __typeof__(&job_vulkan) const by_api[LAYER_COUNT] = {CLI_API_JOBS};
    struct job *job = job_attach(argument);
    if (job->request.kind == JOB_LOAD_LIBRARY) {
        job_open_loader(job->request.library);
    } else if (job->request.kind == JOB_TRY_SAMPLING) {
        job_step("perf_event_open");
        if (!sampler_try(SAMPLE_HZ))
            job_end(JOB_FAILED, "no call stacks");
    } else {
        by_api[job->request.kind](&job->request, &job->answer);
    }
    job_end(JOB_DONE, "done");
}

/* Runs just before an exec, so nothing is freed. */
static void set_variables(const struct os_job *process)
{
    for (size_t i = 0; i < COUNT_OF(variable_names); i++)
        os_variable_set(text_format(VARIABLE_PREFIX "%s", variable_names[i]), NULL);
    if (run.tracing == TRACING_OFF)
        os_variable_set("GPUZONE_DISABLE", "1");
    else
        recording_variables_set(process->folder, "snapshot.gpuz");
    if (run.tracing == TRACING_BY_RECORD)
        layers_offer(1u << run.job.request.kind, NULL);
}

static void judge_ending(struct job_answer *answer, const struct os_job *process)
{
    const char *step = *answer->step ? answer->step : "its start";
    const size_t size = sizeof answer->error;
    if (!process->has_ended)
        snprintf(answer->error, size, "it was still in %s after %s", step,
                 time_text(process->timeout_ns).text);
    else if (process->ending.signal)
        snprintf(answer->error, size, "signal %d (%s) in %s", process->ending.signal,
                 process->ending.signal_name, step);
    else if (process->ending.status != STATUS_DONE || answer->end < JOB_DONE ||
             answer->end > JOB_NO_DEVICE)
        snprintf(answer->error, size, "exit status %d in %s", process->ending.status, step);
    else
        return;
    answer->end = process->has_ended ? JOB_CRASHED : JOB_HUNG;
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

static void read_trace(const struct os_job *process, struct job_result *result)
{
    static const struct trace_visitor visitor = {
        .queue = note_queue, .gpu_zone = note_zone, .loss = note_loss};
    const char *path = PATH_OF("%s/" TRACE_NAME, process->folder, (int)process->pid);
    struct trace_error error = {{0}};
    struct trace *trace = os_path_status(path).kind ? trace_open(path, NULL, NULL, &error) : NULL;
    if (trace) {
        trace_read(trace, &visitor, result, &error);
        trace_close(trace);
    }
    if (*error.message)
        snprintf(result->loss, sizeof result->loss, "left an unreadable trace: %s", error.message);
}

/* A driver may have written anything into the job's memory. */
#define TERMINATE(array) ((array)[sizeof(array) - 1] = '\0')

static void collect(const struct os_job *process)
{
    run.result.answer = run.job.answer;
    struct job_answer *answer = &run.result.answer;
    TERMINATE(answer->step);
    TERMINATE(answer->error);
    TERMINATE(answer->layer);
    TERMINATE(answer->device);
    TERMINATE(answer->calibration);
    TERMINATE(answer->platform);
    SET_TEXT(run.result.printed, process->printed);
    judge_ending(answer, process);
    if (answer->end == JOB_DONE)
        read_trace(process, &run.result);
}

void job_timeout_set(int64_t ns)
{
    timeout_ns = ns;
}

struct job_result job_run(struct job_request request, enum tracing tracing)
{
    run = (struct job_context){.job.request = request, .tracing = tracing};
    struct os_job process = {.name = JOB_NAME,
                             .memory = &run.job,
                             .memory_size = sizeof run.job,
                             .timeout_ns = timeout_ns,
                             .set_variables = set_variables,
                             .collect = collect};
    char *failure = os_job_run(&process, "gpuzone-doctor-");
    if (!failure)
        return run.result;
    say("%s", failure);
    free(failure);
    exit(STATUS_UNUSABLE);
}
