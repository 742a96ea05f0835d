/* What tracing adds to whole programs, in counts that no neighbour on the machine can disturb:
 * instructions outside the kernel, by valgrind, and system calls, by strace. A frame's count is the
 * difference between a run and one twice as long. Both tools slow the program, so what gpuzone does
 * by the clock weighs more here. */
#include "bench/measure.h"
#include "bench/programs/subjects.h"
#include "bench/read_back.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct counts {
    double all;
    double own; /* in gpuzone's libraries, without what they call; 0 if the tool cannot tell */
};

static struct counts read_strace(FILE *report)
{
    struct counts counts = {0};
    for (char line[256]; fgets(line, sizeof line, report);) {
        if (strstr(line, " total"))
            counts.all = strtod(line, NULL);
    }
    return counts;
}

/* A cost follows a line number. The one after "calls=" is the callee's, and is listed there too. */
static struct counts read_callgrind(FILE *report)
{
    struct counts counts = {0};
    bool is_own = false, is_call = false;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, report) > 0;) {
        if (strncmp(line, "ob=", 3) == 0)
            is_own = strstr(basename(line), "gpuzone");
        const double cost =
            isdigit((unsigned char)*line) && !is_call ? strtod(line + strcspn(line, " "), NULL) : 0;
        counts.all += cost;
        counts.own += is_own ? cost : 0;
        is_call = strncmp(line, "calls=", 6) == 0;
    }
    free(line);
    return counts;
}

static const struct tool {
    const char *name;
    const char *unit;
    const char *options; /* the path of its report follows */
    struct counts (*read)(FILE *report);
    unsigned shortening; /* of the runs */
} tools[] = {
    {"strace", "system calls", "-f -c -U calls,name -o ", read_strace, 2},
    {"valgrind", "instructions",
     "--tool=callgrind --compress-strings=no --compress-pos=no --callgrind-out-file=",
     read_callgrind, 20},
};

/* Zeros if the tool or the program fails. */
static struct counts count(const struct tool *tool, const struct subject *subject, unsigned frames,
                           enum way way)
{
    char path[80], line[256];
    snprintf(path, sizeof path, "%s.counts", bench_trace_path());
    snprintf(line, sizeof line, "%s %s%s", tool->name, tool->options, path);
    const pid_t pid = fork();
    if (pid == 0)
        subject_exec(subject, frames, way, line);
    int status;
    if (pid < 0 || waitpid(pid, &status, 0) != pid)
        bench_fail("cannot start a process: %m");
    FILE *report = fopen(path, "re");
    const struct counts counts = report && status == 0 ? tool->read(report) : (struct counts){0};
    if (report)
        fclose(report);
    unlink(path);
    if (counts.all > 0)
        subject_check_trace(subject, frames, way);
    return counts;
}

/* With no frames, it counts the shortest run as a whole. */
static void measure_with(const struct tool *tool, const struct subject *subject, unsigned frames)
{
    /* This fills the drivers' caches, which are apart for the CPU that valgrind shows them. */
    if (frames)
        count(tool, subject, 1, UNTRACED);
    double untraced = 0;
    for (enum way way = 0; way < subject_way_count(subject); way++) {
        if (way == UNDER_RECORD)
            continue;
        const struct counts longer = count(tool, subject, frames ? 2 * frames : 1, way);
        if (longer.all == 0 && tool->read == read_strace)
            bench_fail("strace could not run: %s", subject->command);
        if (longer.all == 0) {
            printf("  Without %s: %s did not run it.\n", tool->unit, tool->name);
            return;
        }
        const struct counts shorter =
            frames ? count(tool, subject, frames, way) : (struct counts){0};
        const double divisor = frames ? frames : 1, all = (longer.all - shorter.all) / divisor;
        char label[64];
        snprintf(label, sizeof label, "%s a %s, untraced", tool->unit, frames ? "frame" : "run");
        if (way == UNTRACED) {
            untraced = all;
            print_row(label, &all, 1);
        } else {
            print_ratio(way_labels[way], &all, &untraced, 1, 0);
        }
        if (longer.own > 0)
            print_row("    in gpuzone's own code", &(double){(longer.own - shorter.own) / divisor},
                      1);
    }
}

static void measure(const struct subject *subject, bool quick)
{
    print_heading(subject->name);
    for (size_t i = 0;
         i < (quick || subject->is_too_slow_for_valgrind ? 1 : sizeof tools / sizeof tools[0]); i++)
        measure_with(&tools[i], subject,
                     quick ? 0 : (subject->frames + tools[i].shortening - 1) / tools[i].shortening);
}

int main(int argc, char **argv)
{
    setenv("GPUZONE_TEST_SYSTEM_DRIVERS", "1", 1); /* valgrind cannot run SwiftShader's code */
    subjects_measure(measure, quick_run(argc, argv));
    return 0;
}
