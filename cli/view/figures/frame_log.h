/* One series' frames by their numbers, in a temporary file. Memory holds a summary of each block of
 * frames, so a question reads only the blocks that it must look into. Not for several threads. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_FRAME_LOG_H
#define GPUZONE_CLI_VIEW_FIGURES_FRAME_LOG_H

#include "cli/view/figures/frame_chart.h"

/* Holds the blocks of any number of logs. Starts as zeros. */
struct frame_file {
    FILE *file;
    uint32_t slot_count;
    ARRAY(uint32_t) free_slots;
    int error; /* errno of the first failure, after which the logs are not to be trusted */
};

void frame_file_close(struct frame_file *file);

/* Starts as zeros, but for the file. */
struct frame_log {
    struct frame_file *file;
    ARRAY(struct frame_block) blocks; /* by their numbers; none is empty */
    struct map volumes;
    uint64_t count;
};

/* The entries are sorted by their numbers. */
void frame_log_store(struct frame_log *log, const struct frame_entry *entries, size_t count);
/* Forgets the frames of a lower grade; or the blocks that ended before that time. */
void frame_log_drop_below(struct frame_log *log, enum frame_grade grade);
void frame_log_drop_before(struct frame_log *log, int64_t ns);
void frame_log_free(struct frame_log *log);

/* When the last frame ended; INT64_MIN if there is none. */
int64_t frame_log_end_ns(const struct frame_log *log);

/* Of the frames that reach into the range. Free the chart. */
struct frame_chart frame_log_chart(struct frame_log *log, int64_t origin_ns,
                                   struct time_range range, uint64_t columns);

/* Each of these gives FRAME_ABSENT if there is no such frame. */

/* That frame, or else the first after it. */
struct frame_entry frame_log_from_number(struct frame_log *log, uint64_t number);
/* The first that ends after that time. */
struct frame_entry frame_log_from_time(struct frame_log *log, int64_t ns);
struct frame_entry frame_log_last(struct frame_log *log);
/* The first in the range that has not been judged. */
struct frame_entry frame_log_unjudged(struct frame_log *log, struct time_range range);
/* The first or last hitch that starts within the range. */
struct frame_entry frame_log_hitch(struct frame_log *log, struct time_range range, bool wants_last);
/* The longest hitch in the range, or else its longest frame; the start-up only if it is alone. */
struct frame_entry frame_log_worst(struct frame_log *log, struct time_range range);

#endif
