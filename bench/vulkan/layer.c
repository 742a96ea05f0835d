/* What the layer adds to recording and submitting, against no layer, against a program that writes
 * the same timestamps itself, and against Mesa's overlay.
 * A process runs under each, and they take turns. They are started again for each round, since
 * where a process's memory happens to lie moves its times by a few percent. */
#include "bench/drivers.h"
#include "bench/measure.h"
#include "bench/read_back.h"
#include "bench/vulkan/frames.h"
#include "bench/worker.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROUNDS = 11, TURNS = 5 };

#define OVERLAY_MANIFEST "/usr/share/vulkan/explicit_layer.d/VkLayer_MESA_overlay.json"

struct contender {
    const char *label;
    const char *detail; /* NULL: without gpuzone */
    bool is_paused;
    const char *variant;
    double limit;
    const struct contender *floor;    /* what the driver takes for the same timestamps */
    const struct contender *untraced; /* the same work; NULL: the first */
    uint64_t zones_per_buffer;

    struct worker worker;
    char trace[64];
    double record_ns[ROUNDS];
    double total_ns[ROUNDS];
};

struct plan {
    const char *driver; /* a hardware one, with no GPU; NULL: the usual */
    int threads;
    size_t rounds;
    size_t frames; /* in a turn */
    bool has_targets;
};

static void contender_exec(const struct contender *contender, struct plan plan)
{
    char text[16];
    snprintf(text, sizeof text, "%d", plan.threads);
    setenv("VK_LAYER_MESA_OVERLAY_CONFIG", "gpu_timing,no_display", 1);
    /* These leak, and are unloaded before a suppression could name them. */
    if (!contender->detail || plan.driver)
        setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
    if (contender->detail) {
        setenv("GPUZONE_DETAIL", contender->detail, 1);
        setenv("GPUZONE_PAUSED", contender->is_paused ? "1" : "0", 1);
        bench_turn_vulkan_layer_on(contender->trace);
    }
    /* A sanitizer's runtime must come before the stand-in for the kernel. */
    Dl_info sanitizer;
    if (dladdr(dlsym(RTLD_DEFAULT, "__asan_init"), &sanitizer))
        setenv("GPUZONE_TEST_PRELOAD", sanitizer.dli_fname, 1);
    if (plan.driver)
        execl(SOURCE_FOLDER "/scripts/on-hardware-driver", "on-hardware-driver", plan.driver,
              FRAMES_PROGRAM, text, contender->variant, (char *)NULL);
    else
        execl(FRAMES_PROGRAM, "vulkan_frames", text, contender->variant, (char *)NULL);
    _exit(127);
}

static void contender_start(struct contender *contender, size_t index, struct plan plan)
{
    snprintf(contender->trace, sizeof contender->trace, "%zu-%s", index, bench_trace_path());
    contender->worker = worker_fork(contender->label);
    if (contender->worker.pid == 0)
        contender_exec(contender, plan);
}

static struct frames_cost take_turn(const struct contender *contender, size_t frames)
{
    struct frames_cost cost;
    worker_ask(contender->worker, frames, &cost, sizeof cost);
    return cost;
}

/* With no GPU to write its timestamps, a zone is in the trace as a loss. */
static void contender_finish(const struct contender *contender, struct plan plan)
{
    worker_finish(contender->worker);
    if (!contender->detail)
        return;
    const struct trace_counts counts =
        read_back_losing(contender->trace, plan.driver ? "impossible_time" : NULL);
    expect_count("GPU zones", counts.gpu_zones + counts.lost,
                 (uint64_t)!contender->is_paused * plan.frames * (TURNS + 1) *
                     (1 + (uint64_t)plan.threads * contender->zones_per_buffer));
}

static void run_round(struct contender *all, size_t count, struct plan plan, size_t round)
{
    for (size_t i = 0; i < count; i++) {
        contender_start(&all[i], i, plan);
        take_turn(&all[i], plan.frames); /* to warm up */
        all[i].record_ns[round] = all[i].total_ns[round] = 0;
    }
    for (int turn = 0; turn < TURNS; turn++) {
        for (size_t i = 0; i < count; i++) {
            const struct frames_cost cost = take_turn(&all[i], plan.frames);
            all[i].record_ns[round] += cost.record_ns / TURNS;
            all[i].total_ns[round] += cost.total_ns / TURNS;
        }
    }
    for (size_t i = 0; i < count; i++)
        contender_finish(&all[i], plan);
}

static void compare(struct plan plan)
{
    struct contender all[] = {
        {.label = "no layer"},
        {.label = "no layer, two timestamps around the submit", .variant = "time-submits"},
        {.label = "submit detail", .detail = "submit", .limit = 1.03, .floor = &all[1]},
        {.label = "paused", .detail = "draw", .is_paused = true, .limit = 1.03},
        {.label = "no layer, the timestamps of pass detail", .variant = "time-passes"},
        {.label = "pass detail",
         .detail = "pass",
         .limit = 1.10,
         .floor = &all[4],
         .zones_per_buffer = 2 + FRAME_LABELS},
        {.label = "the same, where dynamic rendering is enabled",
         .detail = "pass",
         .variant = "dynamic-rendering",
         .limit = 1.10,
         .floor = &all[4],
         .zones_per_buffer = 2 + FRAME_LABELS},
        {.label = "no layer, dispatches and barriers", .variant = "compute"},
        {.label = "no layer, a timestamp between runs of dispatches",
         .variant = "time-runs",
         .untraced = &all[7]},
        {.label = "pass detail, dispatches and barriers",
         .detail = "pass",
         .variant = "compute",
         .limit = 1.10,
         .floor = &all[8],
         .untraced = &all[7],
         .zones_per_buffer = 1 + FRAME_RUNS},
        {.label = "Mesa's overlay", .variant = "overlay"},
    };
    const bool has_overlay = !plan.driver && access(OVERLAY_MANIFEST, R_OK) == 0;
    const size_t count = sizeof all / sizeof all[0] - !has_overlay;
    for (size_t round = 0; round < plan.rounds; round++)
        run_round(all, count, plan, round);

    char text[96];
    snprintf(text, sizeof text, "The Vulkan layer on %s, %d recording thread%s",
             plan.driver ? plan.driver : "the usual driver", plan.threads,
             plan.threads > 1 ? "s" : "");
    print_heading(text);
    print_row("no layer: recording and submitting, ns", all[0].total_ns, plan.rounds);
    for (const struct contender *each = all + 1; each < all + count; each++) {
        const struct contender *untraced = each->untraced ? each->untraced : &all[0];
        print_ratio(each->label, each->total_ns, untraced->total_ns, plan.rounds,
                    plan.has_targets ? each->limit : 0);
        print_ratio("  recording alone", each->record_ns, untraced->record_ns, plan.rounds, 0);
        if (each->floor)
            print_ratio("  against the timestamps alone", each->total_ns, each->floor->total_ns,
                        plan.rounds, 0);
    }
}

int main(int argc, char **argv)
{
    const bool quick = quick_run(argc, argv);
    bench_choose_vulkan_driver();
    static const char *const drivers[] = {NULL, "radv", "nvk"};
    const bool has_drivers = access(SOURCE_FOLDER "/build-drivers/.packages", R_OK) == 0;
    if (!has_drivers)
        puts("RADV and NVK are left out: see scripts/hardware-drivers");
    for (size_t i = 0; i < (has_drivers ? sizeof drivers / sizeof drivers[0] : 1); i++) {
        const bool has_targets = i < 2;
        if (!quick)
            compare((struct plan){drivers[i], 1, ROUNDS, 100, has_targets});
        compare(quick ? (struct plan){drivers[i], 2, 1, 1, false}
                      : (struct plan){drivers[i], MOST_THREADS, ROUNDS, 9, has_targets});
    }
    return 0;
}
