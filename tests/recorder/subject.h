/* The program that the recorder's tests run, kill and starve: `subject SCENARIO [ARGUMENT]`. */
#ifndef TESTS_RECORDER_SUBJECT_H
#define TESTS_RECORDER_SUBJECT_H

#include <gpuzone/gpuzone.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct scenario {
    const char *name; /* NULL ends a list */
    int (*run)(const char *argument);
};

extern const struct scenario session_scenarios[], life_scenarios[], flight_scenarios[],
    interrupted_scenarios[], capture_scenarios[];

#define REQUIRE(condition)                                                  \
    do {                                                                    \
        if (!(condition)) {                                                 \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                        \
        }                                                                   \
    } while (0)

/* A program's own status, which nothing that happens to its trace may change. */
#define OWN_STATUS 7

/* The zones of the scenario `resumes`, which are more than a pool holds. */
#define RESUMED_WORK 700000

#define STORM_THREADS 6

/* In a file that the subject maps, so that it outlives a kill. */
struct storm_counts {
    struct {
        _Atomic uint64_t tid;
        _Atomic uint64_t about_to_begin;
        _Atomic uint64_t ended;
    } threads[STORM_THREADS];
};

/* That many zones named "work". */
void work(long count);
void sleep_ms(long ms);
void run_threads(int count, void *(*run)(void *), void *argument);

static inline int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
