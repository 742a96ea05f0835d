/* One trace as the report sees it, and its headline figures. */
#ifndef GPUZONE_CLI_REPORT_HEADLINE_H
#define GPUZONE_CLI_REPORT_HEADLINE_H

#include "cli/report/frame_times.h"
#include "cli/stats/tables.h"

/* Starts as zeros, but for the path. No pattern of names applies to any of it. */
struct report_run {
    const char *path;
    struct input *input;
    struct stats stats;
    struct explanation explanation;
    struct frame_times frames;
};

/* Picked from the stats and the explanation, never computed anew. NAN and NO_TIME do not apply. */
struct headline {
    const char *file, *process, *verdict, *ending;
    int64_t duration_ns;
    double frame_count, fps, low_1_percent_fps;
    int64_t median_ns, max_ns;
    double hitch_count;
    double busy_share, busiest_share; /* of the only queue; of the busiest of several */
    double gpu_zone_count, cpu_zone_count, thread_count; /* where there are no frames */
};

struct headline headline_of(const struct report_run *run);
struct table headlines_table(const struct headline *headlines, size_t count);

#endif
