/* What a CPU zone costs when it is written to disk, against two bare reads of the tick counter and
 * against Tracy, on one thread and on every core. They take turns, so all meet the same machine. */
#include "bench/cpu/loops.h"
#include "bench/measure.h"
#include "bench/read_back.h"
#include "bench/tracy/peer.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

enum { ROUNDS = 21 };

struct contender {
    zone_loop *loop;
    int threads;
    uint64_t count; /* on each thread, in each round */
    double wall_ns[ROUNDS];
    double process_ns[ROUNDS];
};

static void *run_loop(void *argument)
{
    const struct contender *contender = argument;
    contender->loop(contender->count);
    return NULL;
}

static void take_turn(struct contender *contender, int round)
{
    pthread_t others[CPU_SETSIZE];
    const int other_count = contender->threads - 1;
    const struct times start = times_now();
    for (int i = 0; i < other_count; i++) {
        if (pthread_create(&others[i], NULL, run_loop, contender) != 0)
            bench_fail("cannot start a thread");
    }
    run_loop(contender);
    for (int i = 0; i < other_count; i++)
        pthread_join(others[i], NULL);
    const struct times spent = times_settled_since(start);
    contender->wall_ns[round] = spent.wall_ns / (double)contender->count;
    contender->process_ns[round] = spent.process_ns / (double)contender->count;
}

static FILE *scratch;

/* What the kernel alone takes for a trace of that many zones. */
static void loop_of_writes(uint64_t count)
{
    static char block[128 * 1024];
    const double bytes_a_zone = 3.2;
    for (uint64_t done = 0; (double)done < bytes_a_zone * (double)count; done += sizeof block) {
        if (write(fileno(scratch), block, sizeof block) < 0)
            bench_fail("cannot write: %m");
    }
}

static int count_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

int main(int argc, char **argv)
{
    const bool quick = quick_run(argc, argv);
    const uint64_t count = quick ? 10000 : 2000000;
    const int rounds = quick ? 3 : ROUNDS;
    const int cores = count_cores();
    zone_loop *tracy_loop = load_loop_of_tracy_zones();
    enum { FLOOR, WRITES, ZONE, NEXT, TRACY, ALL_FLOOR, ALL_ZONE, ALL_TRACY, CONTENDERS };
    struct contender all[CONTENDERS] = {
        [FLOOR] = {.loop = loop_of_tick_reads, .threads = 1, .count = count},
        [WRITES] = {.loop = loop_of_writes, .threads = 1, .count = count},
        [ZONE] = {.loop = loop_of_zones, .threads = 1, .count = count},
        [NEXT] = {.loop = loop_of_zones_back_to_back, .threads = 1, .count = count},
        [TRACY] = {.loop = tracy_loop, .threads = 1, .count = count},
        [ALL_FLOOR] = {.loop = loop_of_tick_reads, .threads = cores, .count = count},
        [ALL_ZONE] = {.loop = loop_of_zones, .threads = cores, .count = count},
        [ALL_TRACY] = {.loop = tracy_loop, .threads = cores, .count = count},
    };
    if (!(scratch = fopen(bench_trace_path(), "wx")) || unlink(bench_trace_path()) != 0)
        bench_fail("%s: %m", bench_trace_path());
    bench_recording_start();
    for (int round = 0; round < rounds; round++) {
        for (struct contender *each = all; each < all + CONTENDERS; each++) {
            if (each->loop)
                take_turn(each, round);
        }
    }
    fclose(scratch);
    expect_count("zones", bench_recording_stop().cpu_zones,
                 count * (uint64_t)(rounds * (2 + cores)));

    const size_t n = (size_t)rounds;
    const double *floor = all[FLOOR].wall_ns;
    const double *process_floor = all[FLOOR].process_ns;
    print_heading("A CPU zone, in pairs of tick reads");
    print_row("two tick reads, ns", floor, n);
    print_ratio("on its thread", all[ZONE].wall_ns, floor, n, 1.05);
    print_ratio("CPU time of the whole process", all[ZONE].process_ns, process_floor, n, 1.15);
    print_ratio("  of which a bare write() of 3.2 bytes a zone", all[WRITES].process_ns,
                process_floor, n, 0);
    print_ratio("back to back", all[NEXT].wall_ns, floor, n, 0.6);
    print_ratio("a thread on every core", all[ALL_ZONE].wall_ns, all[ALL_FLOOR].wall_ns, n, 1.2);
    if (!tracy_loop)
        return 0;
    tracy_check_drained();
    print_ratio("Tracy, on its thread", all[TRACY].wall_ns, floor, n, 0);
    print_ratio("Tracy, CPU time of the whole process", all[TRACY].process_ns, process_floor, n, 0);
    print_ratio("Tracy, a thread on every core", all[ALL_TRACY].wall_ns, all[ALL_FLOOR].wall_ns, n,
                0);
    print_ratio("gpuzone over Tracy, on its thread", all[ZONE].wall_ns, all[TRACY].wall_ns, n, 1);
    return 0;
}
