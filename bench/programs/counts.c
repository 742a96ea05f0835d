/* What tracing adds to whole programs, in counts that no neighbour on the machine can disturb:
 * instructions outside the kernel, by valgrind, and system calls, by strace. A frame's count is the
 * difference between a run and one twice as long. Both tools slow the program, so what gpuzone does
 * by the clock weighs more here. */
#include "bench/measure.h"
#include "bench/programs/subjects.h"
#include "bench/read_back.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct tool {
    const char *name;
    const char *unit;
    const char *options; /* the path of its report follows */
    const char *mark;    /* in the report's line that has the count */
    unsigned shortening; /* of the runs */
} tools[] = {
    {"strace", "system calls", "-f -c -U calls,name -o ", " total", 2},
    {"valgrind", "instructions",
     "--tool=cachegrind --cache-sim=no --cachegrind-out-file=", "summary:", 20},
};

/* Negative if the tool or the program fails. */
static double count(const struct tool *tool, const struct subject *subject, unsigned frames,
                    enum way way)
{
    char report[80], line[256];
    snprintf(report, sizeof report, "%s.counts", bench_trace_path());
    snprintf(line, sizeof line, "%s %s%s", tool->name, tool->options, report);
    const pid_t pid = fork();
    if (pid == 0)
        subject_exec(subject, frames, way, line);
    int status;
    if (pid < 0 || waitpid(pid, &status, 0) != pid)
        bench_fail("cannot start a process: %m");
    double total = -1;
    FILE *file = fopen(report, "re");
    while (file && status == 0 && fgets(line, sizeof line, file)) {
        if (strstr(line, tool->mark))
            total = strtod(line + strcspn(line, "0123456789"), NULL);
    }
    if (file)
        fclose(file);
    unlink(report);
    if (total >= 0)
        subject_check_trace(subject, frames, way);
    return total;
}

static void measure_with(const struct tool *tool, const struct subject *subject, unsigned frames)
{
    double counts[WAYS];
    for (enum way way = 0; way <= UNDER_LAYERS; way++) {
        const double longer = count(tool, subject, frames ? 2 * frames : 1, way);
        const double shorter = frames && longer >= 0 ? count(tool, subject, frames, way) : 0;
        if (longer < 0 || shorter < 0) {
            printf("  Without %s: %s did not run it.\n", tool->unit, tool->name);
            return;
        }
        counts[way] = (longer - shorter) / (frames ? frames : 1);
    }
    char label[64];
    snprintf(label, sizeof label, "%s a %s, untraced", tool->unit, frames ? "frame" : "run");
    print_row(label, &counts[UNTRACED], 1);
    print_row("  more under the layers", &(double){counts[UNDER_LAYERS] - counts[UNTRACED]}, 1);
    print_ratio("  as a ratio", &counts[UNDER_LAYERS], &counts[UNTRACED], 1, 0);
}

static void measure(const struct subject *subject, bool quick)
{
    print_heading(subject->name);
    for (size_t i = 0; i < (quick ? 1 : sizeof tools / sizeof tools[0]); i++)
        measure_with(&tools[i], subject,
                     quick ? 0 : (subject->frames + tools[i].shortening - 1) / tools[i].shortening);
}

int main(int argc, char **argv)
{
    setenv("GPUZONE_TEST_SYSTEM_DRIVERS", "1", 1); /* valgrind cannot run SwiftShader's code */
    subjects_measure(measure, quick_run(argc, argv));
    return 0;
}
