/* Three frames of a million: what each command takes for them, against `stats` on all. */
#include "bench/commands/runs.h"
#include "bench/measure.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_ROUNDS = 5 };

static const char *const programs[] = {"", "run counters slices worker", "run gpu",
                                       "gpu calibrated", "memory"};

static const struct {
    const char *label, *arguments;
} commands[] = {
    {"stats", "stats"},
    {"explain", "explain"},
    {"convert to .pftrace", "convert -o out.pftrace"},
    {"cut to .gpuz", "convert -o out.gpuz"},
};

static void measure(const char *features, uint64_t frames, size_t rounds)
{
    char text[512];
    snprintf(text, sizeof text, "record -o long.gpuz -- " SHORT_FRAMES_PATH " %" PRIu64 "%s%s",
             frames, features[0] ? " " : "", features);
    run_gpuzone(text);
    snprintf(text, sizeof text, "%" PRIu64 " frames%s%s, %% of stats on all", frames,
             features[0] ? ": " : "", features);
    print_heading(text);
    double whole_ns[MOST_ROUNDS], percents[MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++)
        whole_ns[round] = run_gpuzone("stats long.gpuz").wall_ns;
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        for (size_t round = 0; round < rounds; round++) {
            const uint64_t first = frames * (round + 1) / (MOST_ROUNDS + 1);
            snprintf(text, sizeof text, "%s long.gpuz --frames %" PRIu64 "-%" PRIu64,
                     commands[i].arguments, first, first + 2);
            percents[round] = 100 * run_gpuzone(text).wall_ns / median(whole_ns, rounds);
        }
        print_target(commands[i].label, percents, rounds, 5);
    }
    unlink("long.gpuz");
}

int main(int argc, char **argv)
{
    const bool is_quick = quick_run(argc, argv);
    enter_scratch_folder();
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++)
        measure(programs[i], is_quick ? 20000 : 1000000, is_quick ? 1 : MOST_ROUNDS);
    return 0;
}
