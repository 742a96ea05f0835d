/* Runs the command and the workload as a user would, and tells what each run cost. */
#ifndef BENCH_COMMANDS_RUNS_H
#define BENCH_COMMANDS_RUNS_H

#include <stdint.h>

struct cost {
    double wall_ns;
    double cpu_ns;
    double peak_mib;
};

/* Moves into a new folder within the working one. It is removed at exit, with its files. */
void enter_scratch_folder(void);

/* Runs gpuzone with the words of `arguments`, then removes the files that are named out.*. Fails
 * the benchmark unless it exits with 0. */
struct cost run_gpuzone(const char *arguments);

/* The workload writes a plain trace by itself, and a compressed one under `gpuzone record`. */
struct cost record_plain(const char *path, const char *kind, uint64_t zones);
struct cost record_compressed(const char *path, const char *kind, uint64_t zones);

/* Fails the benchmark unless the trace holds that many zones. Removes it, and returns its size. */
uint64_t check_trace(const char *path, uint64_t zones);

#endif
