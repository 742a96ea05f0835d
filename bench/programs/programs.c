/* What tracing adds to whole programs at the default detail. Each is run for one frame and for
 * many: the first gives the cost of starting and ending, and the difference between the two gives
 * the cost of a frame. A machine's speed drifts by more than what is measured here, so the long
 * runs that are compared go side by side, and take turns to be stopped. */
#include "bench/measure.h"
#include "bench/programs/subjects.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 15, QUICK_FRAMES = 3, TURN_MS = 25, WITHOUT_TURNS = -1, ENDS_LIMIT_MS = 10 };

/* The last two are of the whole process tree, which under `record` has the writers too. */
enum cost { WALL_MS, CPU_MS, PAGE_FAULTS, COSTS };

typedef double cost_table[COSTS][WAYS][ROUNDS];

struct run {
    pid_t pid;
    int ended; /* becomes readable; -1 after that */
    double costs[COSTS];
};

/* It is stopped, in a process group of its own. */
static struct run run_prepare(const struct subject *subject, unsigned frames, enum way way)
{
    struct run run = {.pid = fork()};
    if (run.pid == 0) {
        setpgid(0, 0);
        raise(SIGSTOP);
        subject_exec(subject, frames, way, "");
    }
    if (run.pid < 0 || waitpid(run.pid, NULL, WUNTRACED) != run.pid ||
        (run.ended = (int)syscall(SYS_pidfd_open, run.pid, 0)) < 0)
        bench_fail("cannot start a process: %m");
    return run;
}

/* The pool servers of `record` lead groups of their own, and must not work in another's turn. */
static void run_signal(const struct run *run, int signal)
{
    kill(-run->pid, signal);
    char path[64], word[16];
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", run->pid, run->pid);
    FILE *children = fopen(path, "re");
    while (children && fscanf(children, "%15s", word) == 1)
        kill(-(pid_t)strtol(word, NULL, 10), signal);
    if (children)
        fclose(children);
}

static double ms_of(struct timeval time)
{
    return 1e3 * (double)time.tv_sec + (double)time.tv_usec / 1e3;
}

static void take_turn(struct run *run, const struct subject *subject, int turn_ms)
{
    const double start_ns = wall_time_ns();
    run_signal(run, SIGCONT);
    const bool has_ended = poll(&(struct pollfd){run->ended, POLLIN, 0}, 1, turn_ms) > 0;
    if (!has_ended)
        run_signal(run, SIGSTOP);
    run->costs[WALL_MS] += (wall_time_ns() - start_ns) / 1e6;
    if (!has_ended)
        return;
    close(run->ended);
    run->ended = -1;
    int status;
    struct rusage usage;
    if (wait4(run->pid, &status, 0, &usage) != run->pid || status != 0)
        bench_fail("this failed: %s", subject->command);
    run->costs[CPU_MS] = ms_of(usage.ru_utime) + ms_of(usage.ru_stime);
    run->costs[PAGE_FAULTS] = (double)usage.ru_minflt;
}

/* A run of one frame is never stopped: it would wait for the kernel in another's turn. */
static void run_round(const struct subject *subject, unsigned frames, size_t round,
                      cost_table costs)
{
    const enum way ways = subject_way_count(subject);
    struct run runs[WAYS];
    for (enum way way = 0; way < ways; way++)
        runs[way] = run_prepare(subject, frames, way);
    for (size_t turn = round, left = ways; left > 0; turn++) {
        struct run *run = &runs[turn % ways];
        if (run->ended >= 0) {
            take_turn(run, subject, frames == 1 ? WITHOUT_TURNS : TURN_MS);
            left -= run->ended < 0;
        }
    }
    for (enum way way = 0; way < ways; way++) {
        for (enum cost cost = 0; cost < COSTS; cost++)
            costs[cost][way][round] = runs[way].costs[cost];
        subject_check_trace(subject, frames, way);
    }
}

/* Turns the short runs' costs into what each way adds, and the long runs' into a frame's. */
static void take_out_ends(const struct subject *subject, double runs[WAYS][ROUNDS],
                          double ends[WAYS][ROUNDS], size_t rounds)
{
    const double untraced = median(ends[UNTRACED], rounds);
    for (enum way way = 0; way < subject_way_count(subject); way++) {
        for (size_t round = 0; way != UNTRACED && round < rounds; round++)
            ends[way][round] -= ends[UNTRACED][round];
        const double usual = untraced + (way == UNTRACED ? 0 : median(ends[way], rounds));
        for (size_t round = 0; round < rounds; round++)
            runs[way][round] = (runs[way][round] - usual) / (subject->frames - 1);
    }
}

static void print_ends(const char *label, double ends[WAYS][ROUNDS], size_t rounds, double limit)
{
    print_row(label, ends[UNTRACED], rounds);
    print_target("  more under the layers", ends[UNDER_LAYERS], rounds, limit);
    print_target("  more under record", ends[UNDER_RECORD], rounds, limit);
}

static void print_runs(const struct subject *subject, cost_table runs, size_t rounds,
                       bool per_frame)
{
    static const char *const names[COSTS] = {"ms", "CPU ms of all processes", "page faults"};
    for (enum cost cost = 0; cost < COSTS; cost++) {
        char label[64];
        snprintf(label, sizeof label, "a %s, untraced, %s", per_frame ? "frame" : "run",
                 names[cost]);
        print_row(label, runs[cost][UNTRACED], rounds);
        for (enum way way = UNDER_LAYERS; way < subject_way_count(subject); way++) {
            if (cost == PAGE_FAULTS)
                print_row(way_labels[way], runs[cost][way], rounds);
            else
                print_ratio(way_labels[way], runs[cost][way], runs[cost][UNTRACED], rounds,
                            way == SELF_TIMED ? 0 : subject->limit);
        }
    }
}

static void measure(const struct subject *subject, bool quick)
{
    const size_t rounds = quick ? 1 : ROUNDS;
    const unsigned frames = quick && subject->frames ? QUICK_FRAMES : subject->frames;
    const bool per_frame = frames && !quick;
    cost_table ends, runs;
    if (!quick)
        run_round(subject, frames, 0, runs); /* fills the drivers' caches */
    for (size_t round = 0; round < rounds; round++) {
        if (per_frame)
            run_round(subject, 1, round, ends);
        run_round(subject, frames, round, runs);
    }
    print_heading(subject->name);
    if (per_frame) {
        for (enum cost cost = 0; cost < COSTS; cost++)
            take_out_ends(subject, runs[cost], ends[cost], rounds);
        print_ends("start and end, untraced, ms", ends[WALL_MS], rounds, ENDS_LIMIT_MS);
        print_ends("start and end, untraced, CPU ms", ends[CPU_MS], rounds, 0);
    }
    print_runs(subject, runs, rounds, per_frame);
}

int main(int argc, char **argv)
{
    subjects_measure(measure, quick_run(argc, argv));
    return 0;
}
