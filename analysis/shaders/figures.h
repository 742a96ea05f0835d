/* What the drivers' many statistics say of a shader's registers, spills, occupancy and
 * instructions: the one definition of each. docs/shaders.md lists the names that are known. */
#ifndef GPUZONE_ANALYSIS_SHADERS_FIGURES_H
#define GPUZONE_ANALYSIS_SHADERS_FIGURES_H

#include "analysis/common.h"
#include "trace/events.h"

/* In the driver's own units, so they compare only with figures from the same driver. */
enum shader_figure_kind {
    FIGURE_REGISTERS,    /* of the part that needs most */
    FIGURE_SPILLS,       /* to memory, in all parts */
    FIGURE_WAVES,        /* that a core can hold at once, of the part with the lowest occupancy */
    FIGURE_INSTRUCTIONS, /* in all parts */
    FIGURE_COUNT
};

/* A share of the waves that a core can hold, at or below which occupancy is low. */
#define LOW_OCCUPANCY 0.25

struct shader_figure {
    double value; /* NAN if the driver does not tell */
    /* The evidence: the statistic that gives the value, or most of it. NULL with NAN. */
    const struct trace_shader_statistic *source;
};

struct shader_figures {
    struct shader_figure of[FIGURE_COUNT];
    double occupancy; /* the waves, as a share of the most that the GPU holds; NAN if not known */
};

/* Each part's statistics must be adjacent. `device` may be NULL. The result points to them. */
struct shader_figures shader_figures_of(const struct trace_shader_statistic *statistics,
                                        size_t count, const char *device);

/* These two are false where the figures do not prove it. */
static inline bool shader_spills(const struct shader_figures *figures)
{
    return figures->of[FIGURE_SPILLS].value > 0;
}

static inline bool shader_has_low_occupancy(const struct shader_figures *figures)
{
    return figures->occupancy <= LOW_OCCUPANCY;
}

#endif
