/* A program times its own work while it is traced, and places those times on the host's clock by
 * itself. Each of gpuzone's zones is then compared with the program's. */
#include "bench/hardware/contender.h"
#include "bench/hardware/jobs.h"
#include "bench/hardware/own_clock.h"
#include "bench/measure.h"
#include "bench/read_back.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Long enough for gpuzone to sample the clock again, and for a wrong rate to show. */
static const double run_ns = 1.5e9;

/* A trace's CLOCK_MONOTONIC is itself converted from the processor's counter. */
static const double host_error_ns = 1000;

struct zones {
    struct placed_zone *items;
    size_t count;
    size_t capacity;
};

struct traced {
    struct zones enclosing; /* stage labels, or kernels */
    struct zones passes;
};

static void keep_zone(void *context, const struct trace_gpu_zone *gpu)
{
    struct traced *traced = context;
    struct zones *zones = &traced->passes;
    if (strcmp(gpu->zone.name, STAGE_LABEL) == 0 || strcmp(gpu->kind, "kernel") == 0)
        zones = &traced->enclosing;
    else if (strcmp(gpu->kind, "pass") != 0)
        return;
    if (zones->count == zones->capacity)
        bench_fail("the trace has more zones than the program ran");
    zones->items[zones->count++] = (struct placed_zone){
        (double)(gpu->zone.end_ns - gpu->zone.start_ns), true, (double)gpu->zone.start_ns,
        (double)gpu->zone.end_ns, (double)gpu->error_ns};
}

static struct zones zones_create(size_t capacity)
{
    return (struct zones){bench_allocate(capacity, sizeof(struct placed_zone)), 0, capacity};
}

static void read_own_zones(const char *path, struct zones *zones)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        bench_fail("%s: %m", path);
    zones->count = fread(zones->items, sizeof *zones->items, zones->capacity, file);
    fclose(file);
    unlink(path);
}

static void print_differences(const char *kind, const struct zones *traced, const struct zones *own)
{
    static const char *const measures[] = {"duration", "start", "end"};
    expect_count(kind, traced->count, own->count);
    double *values = bench_allocate(own->count, sizeof *values);
    for (size_t measure = 0; measure < (own->items[0].is_placed ? 3 : 1); measure++) {
        for (size_t i = 0; i < own->count; i++) {
            const struct placed_zone *a = &traced->items[i], *b = &own->items[i];
            values[i] = (double[]){a->duration_ns - b->duration_ns, a->start_ns - b->start_ns,
                                   a->end_ns - b->end_ns}[measure];
        }
        char label[64];
        snprintf(label, sizeof label, "%s: %s", kind, measures[measure]);
        print_whole_row(label, values, own->count);
    }
    free(values);
}

static void print_context(const struct zones *traced, const struct zones *own)
{
    static const char *const labels[] = {"for scale: the program's durations", "gpuzone's error_ns",
                                         "the program's own error"};
    double *values = bench_allocate(own->count, sizeof *values);
    for (size_t row = 0; row < (own->items[0].is_placed ? 3 : 2); row++) {
        for (size_t i = 0; i < own->count; i++)
            values[i] = (double[]){own->items[i].duration_ns, traced->items[i].error_ns,
                                   own->items[i].error_ns}[row];
        print_whole_row(labels[row], values, own->count);
    }
    free(values);
}

/* A zone encloses the program's, and reaches into neither of its neighbours, within both errors. */
static void check_edges(const struct zones *traced, const struct zones *own)
{
    size_t wrong = 0;
    double worst_ns = 0;
    for (size_t i = 0; i < own->count; i++) {
        const struct placed_zone *zone = &traced->items[i], *inner = &own->items[i];
        const double error_ns = zone->error_ns + inner->error_ns + host_error_ns;
        double off_ns = fmax(zone->start_ns - inner->start_ns, inner->end_ns - zone->end_ns);
        if (i > 0)
            off_ns = fmax(off_ns, inner[-1].end_ns - inner[-1].error_ns - zone->start_ns);
        if (i + 1 < own->count)
            off_ns = fmax(off_ns, zone->end_ns - inner[1].start_ns - inner[1].error_ns);
        wrong += off_ns > error_ns;
        worst_ns = fmax(worst_ns, off_ns - error_ns);
    }
    if (wrong)
        bench_fail("%zu of %zu zones contradict the program's timestamps, by up to %.0f ns more "
                   "than the error bounds",
                   wrong, own->count, worst_ns);
    printf("All %zu zones agree with the program's timestamps, within the error bounds.\n",
           own->count);
}

struct device_facts compare_timestamps(bool quick)
{
    const struct shape *shape = workload.compared_shape;
    struct contender contender = contender_start(SELF_TIMED_AND_TRACED, shape);
    const struct device_facts facts = contender_facts(&contender);
    if (*facts.missing) {
        contender_finish(&contender, NULL, NULL);
        unlink(contender.own_zones_path);
        return facts;
    }
    const struct turn_request request = contender_calibrate(&contender, quick);
    const double start_ns = wall_time_ns();
    do
        contender_turn(&contender, request);
    while (!quick && wall_time_ns() - start_ns < run_ns);

    const size_t capacity = (size_t)contender.frames * MAX_OWN_ZONES;
    struct traced traced = {zones_create(capacity), zones_create(capacity)};
    struct zones own = zones_create(capacity);
    contender_finish(&contender, keep_zone, &traced);
    read_own_zones(contender.own_zones_path, &own);
    if (*contender.flaw)
        bench_fail("the run does not count: its trace has %s", contender.flaw);

    printf("%s; a tick of %g ns, %u bits\n", shape->description, facts.period_ns,
           facts.timestamp_bits);
    print_heading("gpuzone's time less the program's own, ns");
    print_differences(shape->zones[ZONE_KERNEL] ? "kernels" : "labels", &traced.enclosing, &own);
    if (shape->zones[ZONE_PASS])
        print_differences("passes", &traced.passes, &own);
    print_context(&traced.enclosing, &own);
    if (own.items[0].is_placed)
        check_edges(&traced.enclosing, &own);
    else
        puts("The program cannot read the device's clock, so only durations are compared.");
    free(traced.enclosing.items);
    free(traced.passes.items);
    free(own.items);
    return facts;
}
