/* Reads the clocks and the memory in use, and summarizes rounds. */
#include "bench/measure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool is_quick; /* so its figures mean nothing */

bool quick_run(int argc, char **argv)
{
    if (argc > 2 || (argc == 2 && strcmp(argv[1], "--quick") != 0))
        bench_fail("usage: %s [--quick]", argv[0]);
    is_quick = argc == 2;
    return is_quick;
}

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(1);
}

void *bench_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        bench_fail("out of memory");
    return memory;
}

static double read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

double wall_time_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

double thread_time_ns(void)
{
    return read_ns(CLOCK_THREAD_CPUTIME_ID);
}

struct times times_now(void)
{
    return (struct times){read_ns(CLOCK_MONOTONIC), read_ns(CLOCK_THREAD_CPUTIME_ID),
                          read_ns(CLOCK_PROCESS_CPUTIME_ID)};
}

struct times times_since(struct times start)
{
    struct times now = times_now();
    return (struct times){now.wall_ns - start.wall_ns, now.thread_ns - start.thread_ns,
                          now.process_ns - start.process_ns};
}

struct times times_settled_since(struct times start)
{
    /* Longer than the 10 ms for which Tracy's idle worker sleeps. */
    static const struct timespec pause = {.tv_nsec = 15000000};
    enum { IDLE_NS = 300000, MOST_PAUSES = 400 };
    struct times spent = times_since(start);
    for (int i = 0; i < MOST_PAUSES; i++) {
        start = times_now();
        nanosleep(&pause, NULL);
        const struct times late = times_since(start);
        spent.process_ns += late.process_ns - late.thread_ns;
        if (late.process_ns - late.thread_ns < IDLE_NS)
            break;
    }
    return spent;
}

/* getrusage() would count what the process was before its exec. */
double peak_memory_mib(void)
{
    static const char key[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return -1;
    double mib = -1;
    for (char line[256]; fgets(line, sizeof line, status);) {
        if (strncmp(line, key, strlen(key)) == 0)
            mib = strtod(line + strlen(key), NULL) / 1024;
    }
    fclose(status);
    return mib;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double *copy_of(const double *values, size_t count)
{
    return memcpy(bench_allocate(count, sizeof *values), values, count * sizeof *values);
}

struct summary {
    double median, low_quartile, high_quartile, least, most;
};

static struct summary summarize(const double *values, size_t count)
{
    double *sorted = copy_of(values, count);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    const size_t last = count - 1;
    const struct summary summary = {(sorted[last / 2] + sorted[count / 2]) / 2, sorted[last / 4],
                                    sorted[last - last / 4], sorted[0], sorted[last]};
    free(sorted);
    return summary;
}

double median(const double *values, size_t count)
{
    return summarize(values, count).median;
}

void print_heading(const char *title)
{
    printf("\n%-52s %9s %19s %19s\n", title, "median", "quartiles", "extremes");
}

void print_target(const char *label, const double *values, size_t count, double limit)
{
    const struct summary row = summarize(values, count);
    printf("  %-50s %9.3f", label, row.median);
    if (count > 1)
        printf(" %9.3f %9.3f %9.3f %9.3f", row.low_quartile, row.high_quartile, row.least,
               row.most);
    if (limit != 0 && !is_quick)
        printf("%*s  at most %g: %s", count > 1 ? 0 : 40, "", limit,
               row.median <= limit ? "met" : "MISSED");
    putchar('\n');
    fflush(stdout);
}

void print_row(const char *label, const double *values, size_t count)
{
    print_target(label, values, count, 0);
}

void print_whole_row(const char *label, const double *values, size_t count)
{
    const struct summary row = summarize(values, count);
    printf("  %-50s %9.0f %9.0f %9.0f %9.0f %9.0f\n", label, row.median, row.low_quartile,
           row.high_quartile, row.least, row.most);
}

void print_ratio(const char *label, const double *values, const double *floor, size_t count,
                 double limit)
{
    double *ratios = copy_of(values, count);
    for (size_t i = 0; i < count; i++)
        ratios[i] /= floor[i];
    print_target(label, ratios, count, limit);
    free(ratios);
}
