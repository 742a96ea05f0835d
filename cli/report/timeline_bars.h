/* The bars of one timeline. It keeps the longest, and of the others only their number and roughly
 * where they were. Likewise it keeps only the busiest rows. */
#ifndef GPUZONE_CLI_REPORT_TIMELINE_BARS_H
#define GPUZONE_CLI_REPORT_TIMELINE_BARS_H

#include "cli/view/page.h"

/* A queue's unfinished work has a row of its own, or it would seem to hold what did finish. */
enum row_type { ROW_FRAMES, ROW_THREAD, ROW_TRACK, ROW_QUEUE, ROW_IN_FLIGHT, ROW_TYPE_COUNT };

/* A bit for each of the equal stretches into which a timeline is divided. */
enum { CELL_COUNT = 512, CELLS_PER_DIGIT = 4 };
struct time_cells {
    uint8_t digits[CELL_COUNT / CELLS_PER_DIGIT];
};

/* Whose row it is. Its strings and process must last as long as the bars. */
struct row_owner {
    enum row_type type;
    uint32_t index; /* within the type */
    const struct trace_process *process;
    const char *name;
    uint32_t tid;
};

struct timeline_bar {
    const char *name; /* is copied */
    const char *kind;
    int64_t start_ns, end_ns;
    uint32_t depth;      /* orders bars with equal edges */
    uint64_t unfinished; /* how many zones that never ended it stands for; else 0 */
    uint32_t submit_tid; /* these two of GPU work; else 0 */
    int64_t submit_ns;
};

/* Starts as zeros, but for the first two. */
struct timeline_bars {
    int64_t from_ns, to_ns;
    struct map rows;
    ARRAY(uint8_t) has_met[ROW_TYPE_COUNT]; /* a bit for each owner, also of a dropped row */
    uint64_t owner_count;
    struct time_cells dropped; /* where the rows that were dropped had bars */
    ARRAY(struct kept_bar) kept;
    int64_t shortest_ns; /* that a bar may be; it rises as the room runs out */
    uint64_t left_out;
};

/* Ignores a bar that lies outside. */
void timeline_bars_add(struct timeline_bars *bars, const struct row_owner *owner,
                       const struct timeline_bar *bar);
/* As members of the open object, in about `bytes`, with times counted from `zero_ns`. */
void timeline_bars_write(struct page_writer *page, struct timeline_bars *bars, int64_t zero_ns,
                         size_t bytes);
void timeline_bars_free(struct timeline_bars *bars);

#endif
