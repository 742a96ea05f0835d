/* What a zone takes in a file, and how long `stats` and `convert` take against recording. Empty
 * zones are the hardest case for the two, since nothing is recorded faster, so the targets are
 * for them. */
#include "bench/commands/runs.h"
#include "bench/measure.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

enum { MOST_ROUNDS = 3, MEMORY_LIMIT_MIB = 128 };

static void measure_size(const char *kind, uint64_t zones, double plain_limit)
{
    char label[64];
    record_plain("plain.gpuz", kind, zones);
    double bytes = (double)check_trace("plain.gpuz", zones) / (double)zones;
    snprintf(label, sizeof label, "%s, as recorded", kind);
    print_target(label, &bytes, 1, plain_limit);

    record_compressed("compressed.gpuz", kind, zones);
    bytes = (double)check_trace("compressed.gpuz", zones) / (double)zones;
    snprintf(label, sizeof label, "%s, from record", kind);
    print_target(label, &bytes, 1, plain_limit > 0 ? 2 : 0);
}

struct rounds {
    double ns[MOST_ROUNDS]; /* a zone */
    double cpu_ns[MOST_ROUNDS];
    double mib[MOST_ROUNDS];
};

static void note(struct rounds *rounds, size_t round, struct cost cost, uint64_t zones)
{
    rounds->ns[round] = cost.wall_ns / (double)zones;
    rounds->cpu_ns[round] = cost.cpu_ns / (double)zones;
    rounds->mib[round] = cost.peak_mib;
}

static struct cost run_on(const char *command, const char *path)
{
    char arguments[128];
    snprintf(arguments, sizeof arguments, "%s %s", command, path);
    return run_gpuzone(arguments);
}

static struct cost run_on_one_core(const char *command, const char *path)
{
    cpu_set_t all, one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    if (sched_getaffinity(0, sizeof all, &all) != 0 || sched_setaffinity(0, sizeof one, &one) != 0)
        bench_fail("cannot choose a core: %m");
    const struct cost cost = run_on(command, path);
    sched_setaffinity(0, sizeof all, &all);
    return cost;
}

static void measure_command(const char *command, const char *kind, uint64_t zones, size_t count,
                            double limit)
{
    struct rounds recording, plain, compressed, alone;
    record_compressed("compressed.gpuz", kind, zones);
    for (size_t round = 0; round < count; round++) {
        note(&recording, round, record_plain("plain.gpuz", kind, zones), zones);
        note(&plain, round, run_on(command, "plain.gpuz"), zones);
        note(&compressed, round, run_on(command, "compressed.gpuz"), zones);
        note(&alone, round, run_on_one_core(command, "plain.gpuz"), zones);
        check_trace("plain.gpuz", zones);
    }
    check_trace("compressed.gpuz", zones);

    char title[96];
    snprintf(title, sizeof title, "%s, %" PRIu64 " zones: %s", command, zones, kind);
    print_heading(title);
    print_row("recording, ns a zone", recording.ns, count);
    print_row("plain, ns a zone", plain.ns, count);
    print_ratio("plain / recording", plain.ns, recording.ns, count, limit);
    print_ratio("compressed / recording", compressed.ns, recording.ns, count, limit);
    print_ratio("plain, CPU time / recording", plain.cpu_ns, recording.ns, count, 0);
    print_ratio("plain, one core / recording", alone.ns, recording.ns, count, 0);
    print_target("plain, peak MiB", plain.mib, count, MEMORY_LIMIT_MIB);
    print_target("compressed, peak MiB", compressed.mib, count, MEMORY_LIMIT_MIB);
}

int main(int argc, char **argv)
{
    const bool quick = quick_run(argc, argv);
    const uint64_t million = quick ? 1000 : 1000000;
    const size_t rounds = quick ? 1 : MOST_ROUNDS;
    enter_scratch_folder();

    print_heading("File, bytes a zone");
    measure_size("empty", 10 * million, 5);
    measure_size("nested", 3 * million, 5);
    /* The targets are for CPU zones, and 2% of these are GPU zones. */
    measure_size("frames", 3 * million, 0);

    const char *const convert = "convert -o out.pftrace";
    measure_command("stats", "empty", 100 * million, rounds, 0.3);
    measure_command(convert, "empty", 20 * million, rounds, 2.5);
    static const char *const kinds[] = {"nested", "threads", "detailed", "frames"};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        measure_command("stats", kinds[i], 4 * million, rounds, 0);
        measure_command(convert, kinds[i], 4 * million, rounds, 0);
    }
    return 0;
}
