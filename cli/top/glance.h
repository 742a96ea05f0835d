/* What `stats` and `explain` find in one stretch of a recording, and the figures that `top` picks
 * from that. */
#ifndef GPUZONE_CLI_TOP_GLANCE_H
#define GPUZONE_CLI_TOP_GLANCE_H

#include "analysis/stats/stats.h"
#include "cli/explain/explanation.h"
#include "cli/top/strip.h"
#include "cli/view/known_losses.h"
#include "cli/view/standing.h"

/* NAN, NO_TIME and NULL do not apply. */
struct top_row {
    const char *state;
    int64_t start_ns, end_ns;
    uint64_t frames, hitches;
    double fps;
    int64_t median_ns, max_ns;
    int64_t cpu_busy_ns, cpu_wait_ns, gpu_busy_ns, gpu_wait_ns; /* of the mean frame */
    double queue_busy_share;                                    /* of the busiest */
    const char *cause, *culprit;
    const char *dearest; /* the pass or kernel */
    uint64_t lost;       /* since the start */
};

struct glance {
    struct recording_status status;
    enum standing standing;
    struct top_row row;
    const struct verdict *verdict; /* the stretch's, or a hang's; or NULL */
    const struct verdict *hitch;   /* of the worst; or NULL */
    zone_stats_list work;          /* the GPU's zones, less those that only hold others */
    struct stats stats;
    struct explanation explanation;
    struct input *input;
};

/* With no range, it has only the standing. Adds the frames to the strip, which may be NULL.
 * `losses` carries those of earlier glances. A failure has gone to say(). Free the glance either
 * way, before the recording is refreshed. */
bool glance_take(struct glance *glance, struct open_recording *recording,
                 const struct time_range *range, struct frame_strip *strip,
                 struct known_losses *losses);
void glance_free(struct glance *glance);

struct table glance_table(const struct glance *glance);

#endif
