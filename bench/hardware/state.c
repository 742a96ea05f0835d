/* Keeps the GPU busy under `gpuzone record`, and compares the samples of its state with what does
 * not come from the sampler: the trace's own timestamps, and nvidia-smi. */
#include "bench/hardware/contender.h"
#include "bench/hardware/jobs.h"
#include "bench/measure.h"
#include "bench/read_back.h"
#include "os/command/gpu_state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Drivers average over up to a second, so the first second of the load is not compared. */
static const double settling_ns = 1.2e9, compared_ns = 3e9;

enum { MAX_READINGS = 1024 };

#define SMI_QUERY                                                                            \
    "exec nvidia-smi --format=csv,noheader,nounits --query-gpu=pci.bus_id,clocks.gr,"        \
    "clocks.max.gr,clocks.mem,power.draw,enforced.power.limit,temperature.gpu,memory.total," \
    "memory.free,utilization.gpu 2>/dev/null"

struct reading {
    char pci[32];
    struct trace_gpu_state state; /* only its quantities */
};

struct readings {
    struct reading items[MAX_READINGS];
    size_t count;
};

static struct {
    int64_t from_ns, to_ns;
    struct readings sampled, smi;
    size_t throttled;
    int64_t zones_ns, zones_until_ns; /* what the GPU's zones cover of that time */
} run;

static double field_take(char **rest, double unit)
{
    const char *field = *rest ? strsep(rest, ",") : "";
    char *end;
    const double value = strtod(field, &end);
    return end == field ? (double)NAN : value * unit;
}

static void smi_read(void)
{
    FILE *lines = popen(SMI_QUERY, "re"); /* NOLINT(cert-env33-c): a fixed command */
    for (char line[512], *rest; lines && (rest = fgets(line, sizeof line, lines));) {
        if (!strchr(line, ',') || run.smi.count == MAX_READINGS)
            continue;
        struct reading *reading = &run.smi.items[run.smi.count++];
        struct trace_gpu_state *state = &reading->state;
#define NOT_READ(member, ...) state->member = (double)NAN;
        TRACE_GPU_QUANTITIES(NOT_READ, NOT_READ)
        /* Its domain has eight digits. */
        const char *pci = strsep(&rest, ",");
        snprintf(reading->pci, sizeof reading->pci, "%.31s", pci + (strlen(pci) == 16 ? 4 : 0));
        state->clock_mhz = field_take(&rest, 1);
        state->max_clock_mhz = field_take(&rest, 1);
        state->memory_clock_mhz = field_take(&rest, 1);
        state->power_watts = field_take(&rest, 1);
        state->power_limit_watts = field_take(&rest, 1);
        state->temperature_celsius = field_take(&rest, 1);
        state->total_memory_bytes = field_take(&rest, 0x1p20);
        state->memory_bytes = state->total_memory_bytes - field_take(&rest, 0x1p20);
        state->busy_share = field_take(&rest, 0.01);
    }
    if (lines)
        pclose(lines);
}

static bool keep_sample(void *unused, const struct trace_gpu_state *state)
{
    (void)unused;
    if (state->end_ns < run.from_ns || state->end_ns > run.to_ns ||
        run.sampled.count == MAX_READINGS)
        return true;
    struct reading *reading = &run.sampled.items[run.sampled.count++];
    snprintf(reading->pci, sizeof reading->pci, "%s", state->pci);
    reading->state = *state;
    run.throttled += trace_gpu_is_throttled(state);
    return true;
}

/* Submits, or OpenCL's kernels, come in their order. */
static bool add_zone(void *unused, const struct trace_gpu_zone *gpu)
{
    (void)unused;
    if (strcmp(gpu->kind, "submit") != 0 && strcmp(gpu->kind, "kernel") != 0)
        return true;
    const int64_t after_ns = run.zones_until_ns > run.from_ns ? run.zones_until_ns : run.from_ns;
    const int64_t start_ns = gpu->zone.start_ns > after_ns ? gpu->zone.start_ns : after_ns,
                  end_ns = gpu->zone.end_ns < run.to_ns ? gpu->zone.end_ns : run.to_ns;
    if (end_ns > start_ns) {
        run.zones_ns += end_ns - start_ns;
        run.zones_until_ns = end_ns;
    }
    return true;
}

/* NaN if no reading of that GPU has the quantity. */
static double median_of(const struct readings *readings, const char *pci, size_t offset)
{
    double values[MAX_READINGS];
    size_t count = 0;
    for (size_t i = 0; i < readings->count; i++) {
        memcpy(&values[count], (const char *)&readings->items[i].state + offset, sizeof *values);
        count += strcasecmp(readings->items[i].pci, pci) == 0 && !isnan(values[count]);
    }
    return count ? median(values, count) : (double)NAN;
}
#define SAMPLED(pci, member) median_of(&run.sampled, pci, offsetof(struct trace_gpu_state, member))

/* Returns whether they differ. A value that only the other reading has is a difference too. */
static bool row_print(const char *label, const char *unit, double sampled, const char *source,
                      double other)
{
    const double allowed = *unit ? 0.15 * other : 0.2;
    const bool differs = !isnan(other) && !(fabs(sampled - other) <= allowed);
    printf(isnan(sampled) ? "  %-20s unknown" : "  %-20s %.5g %s", label, sampled, unit);
    if (!isnan(other))
        printf("; %s: %.5g%s", source, other, differs ? "  DIFFERS" : "");
    puts("");
    return differs;
}

/* A wrong unit is off by a factor of 10 at least. */
static bool is_plausible(const char *pci)
{
    const double clock = SAMPLED(pci, clock_mhz), celsius = SAMPLED(pci, temperature_celsius),
                 watts = SAMPLED(pci, power_watts);
    return !(clock < 100 || clock > 5000 || clock > 1.5 * SAMPLED(pci, max_clock_mhz) ||
             celsius < 10 || celsius > 125 || watts < 0.5 || watts > 2000 ||
             watts > 2 * SAMPLED(pci, power_limit_watts) ||
             SAMPLED(pci, memory_bytes) > SAMPLED(pci, total_memory_bytes));
}

/* Where several GPUs were sampled, the busiest is the one with the load. */
static const char *loaded_gpu(void)
{
    const struct reading *busiest = run.sampled.items;
    for (size_t i = 0; i < run.sampled.count; i++)
        if (run.sampled.items[i].state.busy_share > busiest->state.busy_share)
            busiest = &run.sampled.items[i];
    return busiest->pci;
}

static void compare(bool is_software)
{
    const char *pci = loaded_gpu();
    printf("The GPU at %s, as medians of %zu samples; it was throttled in %zu\n", pci,
           run.sampled.count, run.throttled);
    int differences = 0;
#define ROW(member, label, unit)                                              \
    differences += row_print(label, unit, SAMPLED(pci, member), "nvidia-smi", \
                             median_of(&run.smi, pci, offsetof(struct trace_gpu_state, member)));
    TRACE_GPU_QUANTITIES(ROW, ROW)
    const double own = SAMPLED(pci, own_share), share = isnan(own) ? SAMPLED(pci, busy_share) : own;
    if (!is_software && run.zones_ns && !isnan(share))
        differences += row_print("share of the load", "", share, "its GPU zones",
                                 (double)run.zones_ns / (double)(run.to_ns - run.from_ns));
    if (differences)
        bench_fail("%d of the figures differ from another reading", differences);
    if (!is_plausible(pci))
        bench_fail("a figure is outside what a GPU can have");
    puts("No figure contradicts another reading.");
}

/* Asks for a turn of that length, and reads nvidia-smi during it. */
static void load_and_read(struct contender *contender, struct turn_request request, bool quick)
{
    const double frame_ns = contender_turn(contender, request).frame_ns;
    const double settled_ns = quick ? 0 : settling_ns, length_ns = quick ? 0 : compared_ns;
    request.frames = (uint32_t)fmin((settled_ns + length_ns) * 1.2 / frame_ns + 1, 1e5);
    if (write(contender->worker.socket, &request, sizeof request) < 0)
        bench_fail("the load ended early");
    usleep((useconds_t)(settled_ns / 1e3));
    run.from_ns = (int64_t)wall_time_ns();
    do {
        smi_read();
        usleep(100000);
        run.to_ns = (int64_t)wall_time_ns();
    } while ((double)(run.to_ns - run.from_ns) < length_ns);
    struct turn_answer answer;
    if (!worker_answers(contender->worker, &answer, sizeof answer))
        bench_fail("the load ended early");
}

struct device_facts compare_state(bool quick)
{
    if (!os_gpus_find())
        return (struct device_facts){.missing = "there is no GPU of amdgpu, i915, xe or NVIDIA"};
    os_gpus_forget();
    struct contender contender = contender_start(RECORDED, workload.shapes);
    struct device_facts facts = contender_facts(&contender);
    quick &= facts.is_software; /* a GPU's readings agree only once they have settled */
    if (!*facts.missing)
        load_and_read(&contender, contender_calibrate(&contender, quick), quick);
    worker_finish(contender.worker);
    if (*facts.missing) {
        unlink(contender.trace_path);
        return facts;
    }
    read_back_with(contender.trace_path,
                   &(struct trace_visitor){.gpu_zone = add_zone, .gpu_state = keep_sample}, NULL);
    if (run.sampled.count)
        compare(facts.is_software);
    else if (facts.is_software)
        snprintf(facts.missing, sizeof facts.missing, "a software driver uses no GPU");
    else
        bench_fail("the trace has no sample of the GPU's state: see the part doctor");
    return facts;
}
