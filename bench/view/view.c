/* The viewer's timeline on 100 million zones, through its server: the first picture, and jumps at
 * every scale, both while the pyramid is being made and after. `stats` is the floor: what it takes
 * to read the trace once. */
#include "bench/commands/runs.h"
#include "bench/measure.h"
#include "bench/view/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRACE "long.gpuz"

enum { COLUMNS = 1920, ZOOM_FACTOR = 3, NARROWEST_NS = 1000, MOST_JUMPS = 1000 };

static const struct {
    const char *features;
    bool is_plain;
} programs[] = {
    {"flat frameless", false},     {"flat frameless", true}, {"gpu", false},
    {"gpu details memory", false}, {"gpu details", true},    {"gpu threads=16", false},
};

struct jumps {
    double ms[MOST_JUMPS];
    size_t count;
    double coarsest; /* in columns */
};

static double ms_since(double start_ns)
{
    return (wall_time_ns() - start_ns) / 1e6;
}

static bool is_rough(const char *answer)
{
    return strstr(answer, "\"isRough\":true");
}

/* One window of each width, from the whole run down, each at another place. */
static void zoom_in(const struct viewer *viewer, int64_t length_ns, struct jumps *jumps)
{
    for (int64_t ns = length_ns; ns >= NARROWEST_NS && jumps->count < MOST_JUMPS;
         ns /= ZOOM_FACTOR) {
        const int64_t from_ns = (int64_t)(drand48() * (double)(length_ns - ns));
        const double start_ns = wall_time_ns();
        const char *answer =
            viewer_ask(viewer, "timeline?from=%" PRId64 "&to=%" PRId64 "&columns=%d", from_ns,
                       from_ns + ns, COLUMNS);
        jumps->ms[jumps->count++] = ms_since(start_ns);
        const double columns = (double)answer_number(answer, "resolution") * COLUMNS / (double)ns;
        jumps->coarsest = columns > jumps->coarsest ? columns : jumps->coarsest;
    }
}

static void print_jumps(const char *label, const struct jumps *jumps)
{
    double slowest = 0;
    for (size_t i = 0; i < jumps->count; i++)
        slowest = jumps->ms[i] > slowest ? jumps->ms[i] : slowest;
    print_row(label, jumps->ms, jumps->count);
    print_target("  the slowest", &slowest, 1, 200);
}

static void record(const char *features, bool is_plain, uint64_t zones)
{
    char text[512];
    snprintf(text, sizeof text, "%s" LONG_RUN_PATH " %" PRIu64 " %s",
             is_plain ? "GPUZONE=1 GPUZONE_OUTPUT=" TRACE " " : "record -o " TRACE " -- ", zones,
             features);
    if (!is_plain)
        run_gpuzone(text);
    else if (system(text) != 0) /* NOLINT(cert-env33-c) */
        bench_fail("%s failed", text);
    snprintf(text, sizeof text, "%" PRIu64 " zones: %s, %s", zones, features,
             is_plain ? "plain" : "compressed");
    print_heading(text);
}

static void measure(size_t rounds)
{
    const double floor_ms = run_gpuzone("stats " TRACE).wall_ns / 1e6;
    const double start_ns = wall_time_ns();
    const struct viewer viewer = viewer_start(TRACE);
    const char *answer = viewer_ask(&viewer, "timeline?columns=%d", COLUMNS);
    const double first_ms = ms_since(start_ns);
    const int64_t length_ns = answer_number(answer, "to");

    struct jumps early = {0}, late = {0};
    zoom_in(&viewer, length_ns, &early);
    while (is_rough(answer = viewer_ask(&viewer, "timeline?columns=%d", COLUMNS)))
        usleep(500000);
    if (!strstr(answer, "\"load level\""))
        bench_fail("the picture of the whole run lacks the hitches");
    const double fine_ms = ms_since(start_ns);
    for (size_t round = 0; round < rounds; round++)
        zoom_in(&viewer, length_ns, &late);
    const double peak_mib = viewer_stop(&viewer);

    print_row("stats, ms", &floor_ms, 1);
    print_target("first picture, ms from the start", &first_ms, 1, 2000);
    print_ratio("  of stats", &first_ms, &floor_ms, 1, 0);
    print_ratio("no picture is rough after, of stats", &fine_ms, &floor_ms, 1, 0);
    print_jumps("a jump before that, ms", &early);
    print_jumps("a jump after that, ms", &late);
    print_row("  the coarsest, in columns", &late.coarsest, 1);
    print_target("peak MiB", &peak_mib, 1, 256);
    unlink(TRACE);
}

int main(int argc, char **argv)
{
    const bool is_quick = quick_run(argc, argv);
    enter_scratch_folder();
    for (size_t i = 0; i < (is_quick ? 1 : sizeof programs / sizeof *programs); i++) {
        record(programs[i].features, programs[i].is_plain, is_quick ? 2000000 : 100000000);
        measure(is_quick ? 1 : 5);
    }
    return 0;
}
