/* Knows each driver's statistics by their names. */
#include "analysis/shaders/figures.h"

#include "os/command/text.h"

#include <math.h>

static const struct {
    const char *name;
    enum shader_figure_kind figure;
    /* It counts more than spills, such as arrays in memory, so it tells of them only if it is 0. */
    bool only_if_zero;
} known_statistics[] = {
    /* RADV, and AMD's own driver. Spilled SGPRs go to the lanes of a VGPR, not to memory. */
    {"VGPRs", .figure = FIGURE_REGISTERS},
    {"Spilled VGPRs", .figure = FIGURE_SPILLS},
    {"Subgroups per SIMD", .figure = FIGURE_WAVES},
    {"numUsedVgprs", .figure = FIGURE_REGISTERS},
    {"scratchMemUsageInBytes", FIGURE_SPILLS, true},
    /* NVK, and NVIDIA's own driver, whose "Local Memory Size" can have stray high bits. */
    {"Number of GPRs", .figure = FIGURE_REGISTERS},
    {"Spills to memory", .figure = FIGURE_SPILLS},
    {"Max warps/SM", .figure = FIGURE_WAVES},
    {"Instruction count", .figure = FIGURE_INSTRUCTIONS},
    {"Register Count", .figure = FIGURE_REGISTERS},
    /* Turnip and PanVK */
    {"Registers used", .figure = FIGURE_REGISTERS},
    {"STP Count", FIGURE_SPILLS, true},
    {"Max Waves Per Core", .figure = FIGURE_WAVES},
    /* Asahi */
    {"GPRs", .figure = FIGURE_REGISTERS},
    {"Threads", .figure = FIGURE_WAVES},
    /* ANV, whose "GRF registers" is the size of the file on most of its GPUs; and V3DV */
    {"Max live registers", .figure = FIGURE_REGISTERS},
    {"Spill Count", .figure = FIGURE_SPILLS},
    {"TMU Spills", .figure = FIGURE_SPILLS},
    /* OpenCL, whose private memory holds arrays too. Intel gives spills in bytes. */
    {"CL_KERNEL_SPILL_MEM_SIZE_INTEL", .figure = FIGURE_SPILLS},
    {"CL_KERNEL_MAX_WARP_COUNT_ARM", .figure = FIGURE_WAVES},
    /* Several of Mesa's drivers */
    {"Spills", .figure = FIGURE_SPILLS},
    {"Instructions", .figure = FIGURE_INSTRUCTIONS},
    {"Instruction Count", .figure = FIGURE_INSTRUCTIONS},
};

/* No API tells how many waves a core holds at most, so that goes by the device's name. The first
 * row that matches holds. */
static const struct {
    const char *statistic, *device;
    double most;
    bool counts_by_32; /* a wave of 64 threads counts twice, in the statistic only */
} ceilings[] = {
    {"Subgroups per SIMD", "*RADV @(NAVI1|GFX101)*", 20, true},
    {"Subgroups per SIMD",
     "*RADV @(NAVI|GFX1|VANGOGH|REMBRANDT|RAPHAEL|PHOENIX|STRIX|KRACKAN|SIENNA|NAVY|DIMGREY)*", 16,
     true},
    {"Subgroups per SIMD", "*RADV @(POLARIS|VEGAM)*", .most = 8},
    {"Subgroups per SIMD", "*RADV @(VEGA|RAVEN|RENOIR|FIJI|TONGA|HAWAII|TAHITI)*", .most = 10},
    {"Max warps/SM", "*NVK TU*", .most = 32},
    {"Max warps/SM", "*NVK @(G[KMPVH]|GA100|GB10)*", .most = 64},
    {"Max warps/SM", "*NVK @(GA|AD|GB2)*", .most = 48},
    {"Max Waves Per Core", "*", .most = 16},
    {"Threads", "*Apple M[12]*", .most = 1024},
};

typedef const struct trace_shader_statistic statistic;

static double subgroup_size_of(statistic *part, statistic *end)
{
    for (; part < end; part++)
        if (strcmp(part->name, "Subgroup size") == 0 && part->value >= 32)
            return part->value;
    return NAN;
}

static double occupancy_of(statistic *waves, double subgroup_size, const char *device)
{
    for (size_t i = 0; waves && i < COUNT_OF(ceilings); i++) {
        if (strcmp(waves->name, ceilings[i].statistic) != 0 ||
            !os_pattern_matches(ceilings[i].device, device ? device : "", OS_PATTERN_GROUPS))
            continue;
        const double share =
            waves->value / (ceilings[i].counts_by_32 ? subgroup_size / 32 : 1) / ceilings[i].most;
        return share > 1 ? 1 : share > 0 ? share : NAN;
    }
    return NAN;
}

static struct shader_figures unknown_figures(void)
{
    struct shader_figures figures = {.occupancy = NAN};
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        figures.of[i].value = NAN;
    return figures;
}

/* Also sets `*may_spill` if the part has private memory, and does not say what for. */
static struct shader_figures figures_of_part(statistic *part, statistic *end, const char *device,
                                             bool *may_spill)
{
    struct shader_figures figures = unknown_figures();
    for (statistic *each = part; each < end; each++) {
        for (size_t i = 0; i < COUNT_OF(known_statistics); i++) {
            if (strcmp(each->name, known_statistics[i].name) != 0 || each->value < 0)
                continue;
            struct shader_figure *figure = &figures.of[known_statistics[i].figure];
            if (known_statistics[i].only_if_zero && each->value > 0)
                *may_spill = true;
            else if (!(figure->value >= each->value))
                *figure = (struct shader_figure){each->value, each};
        }
    }
    figures.occupancy =
        occupancy_of(figures.of[FIGURE_WAVES].source, subgroup_size_of(part, end), device);
    return figures;
}

static void add_part(struct shader_figures *all, const struct shader_figures *part)
{
    for (enum shader_figure_kind kind = 0; kind < FIGURE_COUNT; kind++) {
        struct shader_figure *figure = &all->of[kind];
        const struct shader_figure *added = &part->of[kind];
        if (!added->source)
            continue;
        const bool is_worse = !figure->source        ? true
                              : kind != FIGURE_WAVES ? added->value > figure->source->value
                              : isnan(part->occupancy) || isnan(all->occupancy)
                                  ? added->value < figure->value
                                  : part->occupancy < all->occupancy;
        const bool adds_up = kind == FIGURE_SPILLS || kind == FIGURE_INSTRUCTIONS;
        if (adds_up && figure->source)
            figure->value += added->value;
        else if (is_worse)
            figure->value = added->value;
        if (is_worse)
            figure->source = added->source;
        if (is_worse && kind == FIGURE_WAVES)
            all->occupancy = part->occupancy;
    }
}

struct shader_figures shader_figures_of(const struct trace_shader_statistic *statistics,
                                        size_t count, const char *device)
{
    struct shader_figures all = unknown_figures();
    bool may_spill = false;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count; end++)
            if (strcmp(statistics[end].part, statistics[first].part) != 0)
                break;
        const struct shader_figures part =
            figures_of_part(statistics + first, statistics + end, device, &may_spill);
        add_part(&all, &part);
    }
    if (may_spill && !shader_spills(&all))
        all.of[FIGURE_SPILLS] = (struct shader_figure){NAN, NULL};
    return all;
}
