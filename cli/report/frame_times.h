/* One series' rows, as `gpuzone frames` lists them: over the run and as a distribution of times, in
 * bounded memory. */
#ifndef GPUZONE_CLI_REPORT_FRAME_TIMES_H
#define GPUZONE_CLI_REPORT_FRAME_TIMES_H

#include "analysis/containers/distribution.h"
#include "cli/explain/explanation.h"
#include "cli/view/page.h"

/* Consecutive frames. The longest is kept whole, so that no hitch is averaged away. */
struct frame_group {
    uint64_t first, count, hitch_count;
    int64_t total_ns;
    struct {
        uint64_t frame;
        enum cause cause;
        int64_t duration_ns, cpu_busy_ns, cpu_wait_ns, gpu_busy_ns;
    } longest;
};

/* Starts as zeros. */
struct frame_times {
    ARRAY(struct frame_group) groups;
    unsigned halvings; /* a full group has 2^halvings frames */
    struct distribution distribution;
};

/* Its context is a struct frame_times. */
frame_taker frame_times_add;
/* Nothing if there are no frames. Without `over_run`, only the distribution. */
void frame_times_write(struct page_writer *page, const char *key, const struct frame_times *times,
                       bool over_run);
void frame_times_free(struct frame_times *times);

#endif
