/* What benchmarks share: their one option, clocks, peak memory, and rows from many rounds. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <stdbool.h>
#include <stddef.h>

/* Whether --quick asked for a run that only shows that the benchmark works. Exits on any other
 * argument. */
bool quick_run(int argc, char **argv);

/* Says why the run does not count, and exits. */
__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);

/* Zeroed; fails the run if there is no memory. */
void *bench_allocate(size_t count, size_t size);

struct times {
    double wall_ns;
    double thread_ns;  /* CPU time of the calling thread */
    double process_ns; /* and of all threads */
};

double wall_time_ns(void); /* CLOCK_MONOTONIC */
double thread_time_ns(void);
struct times times_now(void);
struct times times_since(struct times start);
/* The same, but it then waits for the other threads to fall idle, and adds what they spent to
 * process_ns: work that a tracer puts off is still its cost, and not the next turn's. */
struct times times_settled_since(struct times start);

/* The most that this process has had resident, mapped files included; negative if unknown. */
double peak_memory_mib(void);

double median(const double *values, size_t count);

void print_heading(const char *title);
/* Prints the median, quartiles and extremes. */
void print_row(const char *label, const double *values, size_t count);
/* The same with no decimals. */
void print_whole_row(const char *label, const double *values, size_t count);
/* The same of values[i] / floor[i]. With a limit other than 0, says if the median is within it. */
void print_ratio(const char *label, const double *values, const double *floor, size_t count,
                 double limit);
/* A row with a limit. */
void print_target(const char *label, const double *values, size_t count, double limit);

#endif
