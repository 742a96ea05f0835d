/* The tick counter, and what the kernel lets `record --sample` see. */
#include "cli/doctor/machine.h"

#include "calibrate/counter.h"
#include "os/command/files.h"

#include <stdlib.h>

static void check_counter(struct doctor *doctor)
{
    char sources[256];
    const bool is_known = os_text_read(sources, sizeof sources, CLOCK_SOURCES_PATH);
    if (counter_is_trusted(sources)) {
        FOUND(doctor, OK, "tick_counter", "CPU zones read the processor's tick counter.");
        return;
    }
    FOUND(doctor, NOTE, "no_tick_counter",
          doctor_text(doctor, "CPU zones call clock_gettime, which is exact but costs more: %s.",
                      is_known ? "the kernel does not trust the tick counter"
                               : CLOCK_SOURCES_PATH " cannot be read"),
          .remedy = is_known ? "The kernel's log says why (dmesg | grep -i tsc). A virtual machine "
                               "needs an invariant TSC from its host."
                             : "Mount /sys in this container.");
}

/* The command that sets the perf_event_paranoid that the sampler's message asks for; or NULL. */
static const char *level_command(struct doctor *doctor, const char *why)
{
    static const char lead[] = ", and must be ";
    const char *found = strstr(why, lead);
    return found ? doctor_text(doctor, "sudo sysctl kernel.perf_event_paranoid=%ld",
                               strtol(found + strlen(lead), NULL, 10))
                 : NULL;
}

/* The sampler says "gpuzone: no WHAT: WHY" of each thing that it is refused. */
static void note_refusals(struct doctor *doctor, char *lines)
{
    static const char lead[] = "gpuzone: no ";
    for (const char *line; (line = strsep(&lines, "\n"));) {
        if (strncmp(line, lead, strlen(lead)) != 0)
            continue;
        const char *what = line + strlen(lead);
        const char *why = strstr(what, ": ");
        if (why)
            FOUND(doctor, NOTE, "sampling_limited",
                  doctor_text(doctor, "record --sample gets no %.*s.", (int)(why - what), what),
                  .remedy = doctor_text(doctor, "%s.", why + strlen(": ")),
                  .command = level_command(doctor, why));
    }
}

static void check_sampling(struct doctor *doctor)
{
    struct job_result result;
    runner_run(&(struct job_request){.kind = JOB_TRY_SAMPLING}, doctor->timeout_ns, TRACING_OFF,
               &result);
    if (result.answer.end == JOB_DONE)
        FOUND(doctor, OK, "sampling", "record --sample gets call stacks and context switches.");
    else if (result.answer.end != JOB_FAILED)
        FOUND(doctor, NOTE, "sampling_limited",
              doctor_text(doctor, "record --sample would not run: %s.", result.answer.error),
              .remedy =
                  "Allow perf_event_open in the seccomp filter of this container or service.");
    note_refusals(doctor, result.printed);
}

void check_machine(struct doctor *doctor)
{
    doctor_begin_topic(doctor, "machine", "This machine");
    check_counter(doctor);
    check_sampling(doctor);
}
