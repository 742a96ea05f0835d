/* The tick counter, and what the kernel lets `record --sample` see. */
#include "cli/doctor/checks.h"

#include "calibrate/counter.h"
#include "cli/record/sample/common.h"

#include <stdlib.h>

static void check_counter(struct exam *exam)
{
    char sources[256];
    const bool is_known = kernel_text(sources, sizeof sources, CLOCK_SOURCES_PATH);
    if (counter_is_trusted(sources)) {
        FOUND(exam, OK, "tick_counter", "CPU zones read the processor's tick counter.");
        return;
    }
    FOUND(exam, NOTE, "no_tick_counter",
          exam_text(exam, "CPU zones call clock_gettime, which is exact but costs more: %s.",
                    is_known ? "the kernel does not trust the tick counter"
                             : CLOCK_SOURCES_PATH " cannot be read"),
          .remedy = is_known ? "The kernel's log says why (dmesg | grep -i tsc). A virtual machine "
                               "needs an invariant TSC from its host."
                             : "Mount /sys in this container.");
}

/* The command that gives the level which the sampler's reason names; or NULL. */
static const char *level_command(struct exam *exam, const char *why)
{
    static const char lead[] = ", and must be ";
    const char *found = strstr(why, lead);
    return found ? exam_text(exam, "sudo sysctl kernel.perf_event_paranoid=%ld",
                             strtol(found + strlen(lead), NULL, 10))
                 : NULL;
}

/* The sampler says "gpuzone: no WHAT: WHY" of each thing that it is refused. */
static void note_refusals(struct exam *exam, char *lines)
{
    static const char lead[] = "gpuzone: no ";
    for (const char *line; (line = strsep(&lines, "\n"));) {
        if (strncmp(line, lead, strlen(lead)) != 0)
            continue;
        const char *what = line + strlen(lead);
        const char *why = strstr(what, ": ");
        if (why)
            FOUND(exam, NOTE, "sampling_limited",
                  exam_text(exam, "record --sample gets no %.*s.", (int)(why - what), what),
                  .remedy = exam_text(exam, "%s.", why + strlen(": ")),
                  .command = level_command(exam, why));
    }
}

static void check_sampling(struct exam *exam)
{
    struct job_result result;
    runner_run(&exam->runner, &(struct job_request){.kind = JOB_TRY_SAMPLING}, TRACING_OFF,
               &result);
    if (result.answer.end == JOB_DONE)
        FOUND(exam, OK, "sampling", "record --sample gets call stacks and context switches.");
    else if (result.answer.end != JOB_FAILED)
        FOUND(exam, NOTE, "sampling_limited",
              exam_text(exam, "record --sample would not run: %s.", result.answer.error),
              .remedy =
                  "Allow perf_event_open in the seccomp filter of this container or service.");
    note_refusals(exam, result.printed);
}

void check_machine(struct exam *exam)
{
    exam_begin_topic(exam, "machine", "This machine");
    check_counter(exam);
    check_sampling(exam);
}
