/* What the display made of the frames of one series, summed up. */
#ifndef GPUZONE_ANALYSIS_STATS_DISPLAY_STATS_H
#define GPUZONE_ANALYSIS_STATS_DISPLAY_STATS_H

#include "analysis/model/model.h"

/* A time is NO_TIME, and a double NAN, if no frame has the figure. */
struct display_stats {
    const char *name;
    uint64_t pid;
    const char *present_mode; /* "several" if it changes; NULL if no frame was presented */
    const char *source;       /* likewise, or "none" */
    int64_t refresh_ns;       /* the median */
    uint64_t shown_count, unknown_count;
    double dropped_count; /* only present timing tells of those */
    double missed_refreshes;
    int64_t latency_median_ns, latency_p99_ns, latency_max_ns;
    int64_t on_screen_median_ns, on_screen_max_ns;
};

struct display_stats display_stats_of(struct model *model, const struct series_facts *series);

#endif
