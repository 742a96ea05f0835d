/* Sums up a series' rows, and chooses the frames that are worth a verdict. */
#ifndef GPUZONE_ANALYSIS_VERDICT_FRAME_SUMMARY_H
#define GPUZONE_ANALYSIS_VERDICT_FRAME_SUMMARY_H

#include "analysis/containers/distribution.h"
#include "analysis/verdict/frames.h"

typedef ARRAY(struct frame_row) frame_rows;

/* Of some frames. A sum leaves out the frames that lack the figure, and is NO_TIME if all do. */
struct frame_sums {
    uint64_t count, hitch_count;
    int64_t total_ns, cpu_busy_ns, cpu_wait_ns, gpu_busy_ns, gpu_wait_ns;
};

/* Of the durations of some frames. */
static inline double frames_per_second(const struct distribution *times)
{
    return 1e9 * (double)times->count / (double)times->total;
}

static inline double low_1_percent_fps(const struct distribution *times)
{
    return 1e9 / distribution_mean_of_top(times, 1);
}

struct cause_summary {
    struct frame_sums sums;
    uint64_t ordinary_count; /* the frames that were judged whole, but for the start-up */
    frame_rows samples;      /* of the ordinary frames; the same ones whatever else is read */
    int64_t excess_ns;       /* of its hitches over their neighbours */
    /* Of hitches that follow closely on one another, only the longest is here. Longest first. */
    frame_rows worst;
    struct frame_row pending; /* the longest so far of the latest such burst, if it is a hitch */
    uint64_t last_hitch_index;
};

/* Of the frames for which the trace tells how many refreshes they missed, but for the start-up. */
enum { MOST_MISSED_COUNTED = 8 };
struct refresh_summary {
    uint64_t count;
    uint64_t by_missed[MOST_MISSED_COUNTED + 1]; /* the last also has those that missed more */
    struct frame_display worst;
    uint64_t worst_frame;
};

/* How many refreshes the median frame missed; and how many frames missed more than `missed`. */
unsigned refresh_summary_usual(const struct refresh_summary *refreshes);
uint64_t refresh_summary_count_above(const struct refresh_summary *refreshes, unsigned missed);

/* Starts as zeros, but for the first three. */
struct frame_summary {
    size_t worst_count; /* how many frames are to be judged */
    bool wants_samples;
    uint64_t asked_frame;

    struct frame_sums sums;
    struct distribution times, latencies;
    struct cause_summary causes[CAUSE_COUNT];
    struct refresh_summary refreshes;
    frame_rows longest;
    struct frame_row start_up, asked, last; /* their frame is 0 if there is none */
};

void frame_summary_make(struct model *model, uint32_t series, struct frame_summary *summary);
void frame_summary_free(struct frame_summary *summary);

/* The worst hitches, of several causes if there are; then the longest of the other frames. Longest
 * first; free() its items. */
frame_rows frame_summary_worst(const struct frame_summary *summary);

/* The cause of the most ordinary frames. */
enum cause frame_summary_commonest(const struct frame_summary *summary);

#endif
