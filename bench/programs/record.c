/* What `gpuzone record` costs in all of its processes: for a CPU zone, for a thread's life, and
 * while a program draws 60 frames a second. The programs are this one again. Each figure leaves out
 * starting and ending, which is measured with no work at all. */
#include "bench/cpu/loops.h"
#include "bench/measure.h"
#include "bench/read_back.h"

#include <gpuzone/gpuzone.h>

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORK_VARIABLE "BENCH_WORK"

enum { ROUNDS = 7, ZONES = 10000000, THREADS = 2000, FRAMES = 60, ZONES_A_FRAME = 4 };

static void *one_zone(void *unused)
{
    loop_of_zones(1);
    return unused;
}

static void loop_of_threads(uint64_t count)
{
    for (pthread_t thread; count--; pthread_join(thread, NULL)) {
        if (pthread_create(&thread, NULL, one_zone, NULL) != 0)
            bench_fail("cannot start a thread");
    }
}

static void loop_of_frames(uint64_t count)
{
    while (count--) {
        loop_of_zones(ZONES_A_FRAME);
        gpuzone_frame_mark();
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / 60}, NULL);
    }
}

enum work { TICK_READS, EMPTY_ZONES, BRIEF_THREADS, SLOW_FRAMES };

static const struct {
    zone_loop *loop;
    unsigned zones; /* in each turn of it */
} works[] = {{loop_of_tick_reads, 0},
             {loop_of_zones, 1},
             {loop_of_threads, 1},
             {loop_of_frames, ZONES_A_FRAME}};

/* In nanoseconds. The program sends the first three. */
enum cost {
    LOOP_WALL,
    PROGRAM_CPU,
    LOOP_END,  /* a time of day, as files have */
    JOIN_WALL, /* from then until the trace has its name */
    READ_WALL, /* and from then to the end */
    COMMAND_CPU,
    DRAIN_CPU,
    ALL_CPU,
    ALL_WALL,
    COSTS
};

static double ns_of(struct timespec time)
{
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static double clock_ns(clockid_t clock)
{
    struct timespec now;
    if (clock_gettime(clock, &now) != 0)
        bench_fail("cannot read a clock: %m");
    return ns_of(now);
}

static int be_program(const char *order)
{
    const double start_ns = wall_time_ns();
    works[*order - '0'].loop(strtoull(order + 1, NULL, 10));
    const double costs[] = {wall_time_ns() - start_ns, times_now().process_ns,
                            clock_ns(CLOCK_REALTIME)};
    return write(STDOUT_FILENO, costs, sizeof costs) != sizeof costs;
}

static void run(enum work work, uint64_t count, bool is_recorded, double costs[COSTS])
{
    const char *trace = bench_trace_path();
    char order[32];
    snprintf(order, sizeof order, "%d %ju", work, (uintmax_t)count);
    int report[2];
    const double start_ns = wall_time_ns();
    const pid_t pid = pipe2(report, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) {
        setenv(WORK_VARIABLE, order, 1);
        dup2(report[1], STDOUT_FILENO);
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        const char *const words[] = {GPUZONE_COMMAND, "record", "-o", trace, "--", SELF, NULL};
        execv(words[is_recorded ? 0 : 5], (char *const *)words + (is_recorded ? 0 : 5));
        _exit(127);
    }
    /* Until it is reaped, a process's clock still tells its own time, without its children's. */
    clockid_t own_clock;
    if (pid < 0 || clock_getcpuclockid(pid, &own_clock) != 0 ||
        waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOWAIT) != 0)
        bench_fail("cannot run a process: %m");
    costs[ALL_WALL] = wall_time_ns() - start_ns;
    const double end_ns = clock_ns(CLOCK_REALTIME);
    costs[COMMAND_CPU] = clock_ns(own_clock);
    int status;
    struct rusage usage;
    close(report[1]);
    if (wait4(pid, &status, 0, &usage) != pid || status != 0 ||
        read(report[0], costs, JOIN_WALL * sizeof *costs) <= 0)
        bench_fail("the program failed");
    close(report[0]);
    costs[ALL_CPU] = 1e9 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                     1e3 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
    costs[DRAIN_CPU] = costs[ALL_CPU] - costs[COMMAND_CPU] - costs[PROGRAM_CPU];
    struct stat file = {0};
    stat(trace, &file);
    costs[JOIN_WALL] = ns_of(file.st_ctim) - costs[LOOP_END];
    costs[READ_WALL] = end_ns - ns_of(file.st_ctim);
    if (is_recorded)
        expect_count("CPU zones", read_back(trace).cpu_zones, count * works[work].zones);
}

typedef double cost_table[COSTS][ROUNDS];

/* One round's costs for each turn of a loop. */
static void measure(enum work work, uint64_t count, bool is_recorded, cost_table table,
                    size_t round)
{
    double idle[COSTS], costs[COSTS];
    run(work, 0, is_recorded, idle);
    run(work, count, is_recorded, costs);
    for (enum cost cost = 0; cost < COSTS; cost++)
        table[cost][round] = (costs[cost] - idle[cost]) / (double)count;
}

static void print_added(const char *label, const double *recorded, const double *untraced,
                        size_t rounds, double unit, double limit)
{
    double added[ROUNDS];
    for (size_t round = 0; round < rounds; round++)
        added[round] = (recorded[round] - untraced[round]) / unit;
    print_target(label, added, rounds, limit);
}

static void measure_ends(size_t rounds)
{
    cost_table table[2];
    for (size_t i = 0; i < 2 * rounds; i++) {
        double costs[COSTS];
        run(EMPTY_ZONES, 1, i % 2, costs);
        for (enum cost cost = 0; cost < COSTS; cost++)
            table[i % 2][cost][i / 2] = costs[cost];
    }
    print_heading("starting and ending");
    print_added("ms more", table[1][ALL_WALL], table[0][ALL_WALL], rounds, 1e6, 10);
    print_added("CPU ms more", table[1][ALL_CPU], table[0][ALL_CPU], rounds, 1e6, 0);
}

static void measure_zones(size_t rounds, uint64_t count)
{
    cost_table floor, zones;
    double running[ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        measure(TICK_READS, count, false, floor, round);
        measure(EMPTY_ZONES, count, true, zones, round);
        running[round] = zones[PROGRAM_CPU][round] + zones[DRAIN_CPU][round];
    }
    const double *floor_ns = floor[PROGRAM_CPU];
    print_heading("a CPU zone, over two tick reads");
    print_row("two tick reads, ns", floor_ns, rounds);
    print_ratio("the loop's wall time", zones[LOOP_WALL], floor[LOOP_WALL], rounds, 1.2);
    print_ratio("CPU time while it runs", running, floor_ns, rounds, 1.15);
    print_ratio("  in the program", zones[PROGRAM_CPU], floor_ns, rounds, 1.05);
    print_ratio("  in the writer", zones[DRAIN_CPU], floor_ns, rounds, 0);
    print_ratio("CPU time of the command, mostly at the end", zones[COMMAND_CPU], floor_ns, rounds,
                0);
    print_ratio("  wall time to join and compress", zones[JOIN_WALL], floor_ns, rounds, 0);
    print_ratio("  wall time to read it for the summary", zones[READ_WALL], floor_ns, rounds, 0);
    print_ratio("all CPU time", zones[ALL_CPU], floor_ns, rounds, 0);
}

static void measure_threads_and_frames(size_t rounds, uint64_t threads, uint64_t frames)
{
    cost_table untraced, recorded;
    for (size_t i = 0; i < 2 * rounds; i++)
        measure(BRIEF_THREADS, threads, i % 2, i % 2 ? recorded : untraced, i / 2);
    print_heading("a thread that records one zone");
    print_added("us more in its life", recorded[LOOP_WALL], untraced[LOOP_WALL], rounds, 1e3, 0);
    print_added("us more of all CPU time", recorded[ALL_CPU], untraced[ALL_CPU], rounds, 1e3, 0);

    for (size_t round = 0; round < rounds; round++) {
        measure(SLOW_FRAMES, frames, true, recorded, round);
        for (enum cost cost = COMMAND_CPU; cost <= DRAIN_CPU; cost++)
            recorded[cost][round] *= 100;
    }
    print_heading("at 60 frames a second, % of a core");
    print_ratio("the writer and the pool servers", recorded[DRAIN_CPU], recorded[LOOP_WALL], rounds,
                0);
    print_ratio("the command", recorded[COMMAND_CPU], recorded[LOOP_WALL], rounds, 0);
}

int main(int argc, char **argv)
{
    const char *order = getenv(WORK_VARIABLE);
    if (order)
        return be_program(order);
    const bool quick = quick_run(argc, argv);
    const size_t rounds = quick ? 1 : ROUNDS;
    measure_ends(rounds);
    measure_zones(rounds, quick ? 1000 : ZONES);
    measure_threads_and_frames(rounds, quick ? 10 : THREADS, quick ? 1 : FRAMES);
    return 0;
}
