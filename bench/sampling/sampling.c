/* What `record --sample` costs against plain `record`: a program that keeps one core busy, and one
 * that does nothing but switch between two threads. */
#include "bench/measure.h"
#include "bench/read_back.h"
#include "bench/worker.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ROUNDS = 15, STEPS = 100, QUICK_STEPS = 5, KEYS = 50000, SWITCHES_PER_STEP = 1000 };

static int key_order(const void *a, const void *b)
{
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* Sorting recurses through the C library, which has no frame pointers. */
static void sort(size_t steps)
{
    static uint32_t keys[KEYS];
    while (steps-- > 0) {
        for (uint32_t i = 0; i < KEYS; i++)
            keys[i] = (keys[i] + i) * 2654435761u;
        qsort(keys, KEYS, sizeof keys[0], key_order);
    }
}

static sem_t turns[2];

static void *answer(void *unused)
{
    while (sem_wait(&turns[0]) == 0)
        sem_post(&turns[1]);
    return unused;
}

/* On one core, so that each turn is one switch. */
static void switch_threads(size_t steps)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)sched_getcpu(), &cores);
    pthread_t other;
    if (sched_setaffinity(0, sizeof cores, &cores) != 0 || sem_init(&turns[0], 0, 0) != 0 ||
        sem_init(&turns[1], 0, 0) != 0 || pthread_create(&other, NULL, answer, NULL) != 0)
        exit(1);
    for (size_t i = 0; i < steps * SWITCHES_PER_STEP / 2; i++) {
        sem_post(&turns[0]);
        sem_wait(&turns[1]);
    }
}

static int work(void (*job)(size_t steps))
{
    size_t steps;
    if (read(STDIN_FILENO, &steps, sizeof steps) != sizeof steps)
        return 1;
    const struct times start = times_now();
    job(steps);
    const struct times spent = times_since(start);
    return write(STDIN_FILENO, &spent, sizeof spent) != sizeof spent;
}

static double children_time_ns(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e9 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e3;
}

struct costs {
    double work_ns[ROUNDS]; /* as the program's own clock saw it */
    double cpu_ns[ROUNDS];  /* of the program and of `record`, from start to end */
};

enum mode { PLAIN, SAMPLED, PAUSED, MODE_COUNT };

static void run(enum mode mode, const char *job, size_t steps, struct costs *costs, size_t round)
{
    const char *trace = bench_trace_path(), *option = mode == PLAIN ? "--sample=0" : "--sample";
    const double before_ns = children_time_ns();
    const struct worker worker = worker_fork(option);
    if (worker.pid == 0) {
        if (freopen("/dev/null", "w", stderr))
            execl(GPUZONE_COMMAND, "gpuzone", "record", option,
                  mode == PAUSED ? "--paused" : "--force", "-o", trace, "--", SELF, job,
                  (char *)NULL);
        _exit(127);
    }
    struct times spent;
    worker_ask(worker, steps, &spent, sizeof spent);
    worker_finish(worker);
    costs->work_ns[round] = spent.wall_ns;
    costs->cpu_ns[round] = children_time_ns() - before_ns;
}

/* False if there were no samples. */
static bool compare(const char *heading, const char *job, bool quick)
{
    const size_t rounds = quick ? 1 : ROUNDS, steps = quick ? QUICK_STEPS : STEPS;
    struct costs costs[MODE_COUNT];
    for (size_t round = 0; round < rounds; round++) {
        for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
            run(mode, job, steps, &costs[mode], round);
            if (mode == SAMPLED && read_back(bench_trace_path()).samples == 0)
                return false;
            unlink(bench_trace_path());
        }
    }
    print_heading(heading);
    print_row("the work under plain record, ns", costs[PLAIN].work_ns, rounds);
    for (enum mode mode = SAMPLED; mode < MODE_COUNT; mode++) {
        print_ratio(mode == SAMPLED ? "  sampled" : "  sampled, but paused", costs[mode].work_ns,
                    costs[PLAIN].work_ns, rounds, 0);
        print_ratio("    CPU time, with record's own", costs[mode].cpu_ns, costs[PLAIN].cpu_ns,
                    rounds, 0);
    }
    return true;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--sort") == 0)
        return work(sort);
    if (argc == 2 && strcmp(argv[1], "--switch") == 0)
        return work(switch_threads);
    const bool quick = quick_run(argc, argv);
    if (!compare("Sampling at 1000 Hz: sorting", "--sort", quick) ||
        !compare("Sampling at 1000 Hz: 100,000 context switches", "--switch", quick))
        puts("skipped: the kernel allows no sampling; `gpuzone doctor` says why");
    return 0;
}
