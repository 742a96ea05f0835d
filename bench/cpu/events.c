/* What each kind of event costs, in plain zones and against Tracy's equivalent. The kinds take
 * turns, so all meet the same machine. */
#include "bench/cpu/loops.h"
#include "bench/measure.h"
#include "bench/read_back.h"
#include "bench/tracy/peer.h"

#include <gpuzone/events.h>
#include <gpuzone/locks.h>
#include <gpuzone/memory.h>

enum { ROUNDS = 15 };

GPUZONE_CATEGORY(on, "on");
GPUZONE_CATEGORY(off, "off");

static gpuzone_lock lock = GPUZONE_LOCK_INIT("lock");

#define KIND(function, ...)                            \
    static void function(uint64_t count)               \
    {                                                  \
        for (int64_t i = 0; i < (int64_t)count; i++) { \
            __VA_ARGS__;                               \
        }                                              \
    }

KIND(switched_off, GPUZONE_SCOPE_WITH(&off, "zone", gpuzone_int("index", i)))
KIND(with_number, GPUZONE_SCOPE_WITH(&on, "zone", gpuzone_int("index", i)))
KIND(with_string, GPUZONE_SCOPE_WITH(&on, "zone", gpuzone_string("path", "textures/stone.png")))
KIND(with_stack, GPUZONE_SCOPE_WITH(&on, "zone", gpuzone_stack(16)))
KIND(counter, GPUZONE_COUNTER(&on, gpuzone_int("counter", i)))
KIND(hold, gpuzone_lock_event(&lock, GPUZONE_LOCK_OBTAIN);
     gpuzone_lock_event(&lock, GPUZONE_LOCK_RELEASE))
KIND(allocation, gpuzone_memory_alloc("pool", &lock, 64); gpuzone_memory_free("pool", &lock, 0))

struct costs {
    double thread_ns[ROUNDS], process_ns[ROUNDS];
};

static struct kind {
    const char *name;
    zone_loop *loop;
    const char *tracy_function;
    double target; /* in plain zones */
    bool is_zone, is_slow;
    struct costs own, tracy;
} kinds[] = {
    {.name = "a plain zone", loop_of_zones, .is_zone = true},
    {.name = "a zone whose category is off", switched_off},
    {.name = "a zone with a category and a number", with_number, "with_number", 2, true},
    {.name = "a zone with a category and a string", with_string, "with_string", 2, true},
    {.name = "a zone with a call stack", with_stack, .is_zone = true, .is_slow = true},
    {.name = "a counter", counter, "counter", 2},
    {.name = "a lock's obtain and release", hold, "hold", 2},
    {.name = "an alloc and its free", allocation, "allocation"},
};

static const struct kind *const kinds_end = kinds + sizeof kinds / sizeof kinds[0];

static void take_turn(zone_loop *loop, uint64_t count, struct costs *costs, size_t round)
{
    const struct times start = times_now();
    loop(count);
    const struct times spent = times_settled_since(start);
    costs->thread_ns[round] = spent.thread_ns / (double)count;
    costs->process_ns[round] = spent.process_ns / (double)count;
}

int main(int argc, char **argv)
{
    const bool quick = quick_run(argc, argv);
    const size_t rounds = quick ? 2 : ROUNDS;
    void *tracy = tracy_load("tracy_cpu");
    bench_recording_start();
    gpuzone_category_switch("on", true);
    gpuzone_category_switch("off", false);
    uint64_t zones = 0;
    for (size_t round = 0; round < rounds; round++) {
        for (struct kind *kind = kinds; kind < kinds_end; kind++) {
            const uint64_t count = quick ? 100 : kind->is_slow ? 5000 : 400000;
            take_turn(kind->loop, count, &kind->own, round);
            zones += kind->is_zone ? count : 0;
            if (tracy && kind->tracy_function)
                take_turn((zone_loop *)tracy_function(tracy, kind->tracy_function), count,
                          &kind->tracy, round);
        }
    }
    expect_count("zones", bench_recording_stop().cpu_zones, zones);

    const struct costs *plain = &kinds[0].own;
    print_heading("Other events, in plain zones");
    print_row("a plain zone on its thread, ns", plain->thread_ns, rounds);
    for (const struct kind *kind = kinds + 1; kind < kinds_end; kind++) {
        print_ratio(kind->name, kind->own.thread_ns, plain->thread_ns, rounds, kind->target);
        print_ratio("  for the whole process", kind->own.process_ns, plain->process_ns, rounds, 0);
        if (!tracy || !kind->tracy_function)
            continue;
        print_ratio("  over Tracy's, on its thread", kind->own.thread_ns, kind->tracy.thread_ns,
                    rounds, kind->target ? 1 : 0);
        print_ratio("  over Tracy's, for the whole process", kind->own.process_ns,
                    kind->tracy.process_ns, rounds, kind->target ? 1 : 0);
    }
    if (tracy)
        tracy_check_drained();
    return 0;
}
