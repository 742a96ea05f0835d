/* A range's frames in a bounded number of groups, and their figures: the answer `frames`. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_FRAME_CHART_H
#define GPUZONE_CLI_VIEW_FIGURES_FRAME_CHART_H

#include "analysis/containers/distribution.h"
#include "analysis/pauses.h"
#include "analysis/verdict/frames.h"
#include "cli/view/page.h"

enum { MOST_FRAME_COLUMNS = 4096 };

/* How much is known of a frame. An entry is never replaced by one of a lower grade. */
enum frame_grade {
    FRAME_ABSENT,
    FRAME_TIMED,       /* only when it began and ended */
    FRAME_FIRST_READ,  /* judged without the frames before it, where a reading began */
    FRAME_PROVISIONAL, /* judged before all its work and the frames after it had arrived */
    FRAME_JUDGED,      /* among all its neighbours */
    FRAME_FINAL,       /* by a reading of the whole finished trace, as `gpuzone frames` does */
};

/* What a chart needs of a frame's row. */
struct frame_entry {
    uint64_t number;
    int64_t start_ns, end_ns;
    int64_t cpu_busy_ns, cpu_wait_ns, gpu_busy_ns;
    uint8_t grade, cause;
    bool is_hitch, is_start_up;
    uint32_t series; /* only to sort a batch by */
};

struct frame_entry frame_entry_of(const struct frame_row *row, enum frame_grade grade);

static inline int64_t frame_entry_ns(const struct frame_entry *entry)
{
    return entry->end_ns - entry->start_ns;
}

/* Consecutive frames. The longest is kept whole, so that no hitch is averaged away. */
struct frame_group {
    uint64_t first, count, hitch_count;
    int64_t start_ns, end_ns;
    struct frame_entry longest;
};

struct frame_group frame_group_of(const struct frame_entry *entry);
/* `group` may be zeros. */
void frame_group_join(struct frame_group *group, const struct frame_group *next);

struct frame_chart {
    int64_t origin_ns;
    struct time_range range;
    int64_t column_ns; /* frames that begin in one column are one group. 0: each is its own */
    ARRAY(struct frame_group) groups;
    struct distribution times;
    uint64_t hitch_count;
};

/* For `count` frames that reach into the range. */
struct frame_chart frame_chart_start(int64_t origin_ns, struct time_range range, uint64_t count,
                                     uint64_t columns);
/* In the order of time. Their durations must be added to `times` apart. */
void frame_chart_add(struct frame_chart *chart, const struct frame_group *group);
void frame_chart_free(struct frame_chart *chart);

/* A series of frames, as the page lists it. Its texts are not its own. */
struct series_entry {
    uint32_t id, pid;
    const char *name, *process;
    uint64_t count;
};

#define NO_SERIES UINT32_MAX

/* What the answer says besides the chart. */
struct frames_overview {
    ARRAY(struct series_entry) all_series;
    uint32_t series;
    time_ranges pauses;
    bool is_complete;
    double progress;
};

void frame_chart_write(struct page_writer *page, const struct frame_chart *chart,
                       const struct frames_overview *overview, int64_t origin_ns);
void series_id_write(struct page_writer *page, uint32_t series);

#endif
