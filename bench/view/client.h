/* Runs `gpuzone view`, and asks it what its page would. Any failure fails the benchmark. */
#ifndef BENCH_VIEW_CLIENT_H
#define BENCH_VIEW_CLIENT_H

#include <stdint.h>
#include <sys/types.h>

struct viewer {
    pid_t pid;
    uint16_t port;
    char token[64];
};

struct viewer viewer_start(const char *trace);
/* Returns the most MiB that it had resident. */
double viewer_stop(const struct viewer *viewer);

/* The whole answer, until the next call. */
__attribute__((format(printf, 2, 3))) const char *viewer_ask(const struct viewer *viewer,
                                                             const char *format, ...);

/* The number after the first such key. */
int64_t answer_number(const char *answer, const char *key);

#endif
