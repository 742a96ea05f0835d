/* One series' frame times, over the run and as a distribution, in bounded memory. */
#ifndef GPUZONE_CLI_REPORT_FRAMES_H
#define GPUZONE_CLI_REPORT_FRAMES_H

#include "analysis/distribution.h"
#include "cli/report/page.h"

/* Consecutive frames. The longest is known by number, so that no hitch is averaged away. */
struct frame_group {
    uint64_t first, count, longest;
    int64_t total_ns, longest_ns;
};

/* Starts as zeros. */
struct frame_times {
    ARRAY(struct frame_group) groups;
    unsigned halvings; /* a full group has 2^halvings frames */
    struct distribution distribution;
};

void frame_times_add(struct frame_times *times, const struct trace_frame *frame);
void frame_times_write(struct page *page, const char *key, const struct frame_times *times);
void frame_times_free(struct frame_times *times);

#endif
