/* The columns of `frames`. Their keys are its interface for scripts. */
#include "cli/stats/frame_rows.h"

#define DISPLAY_COLUMN(member, type, heading)                                             \
    {                                                                                     \
#member, heading, COLUMN_##type, offsetof(struct frame_row, display.member), true \
    }

static const struct column columns[] = {
    COLUMN(struct frame_row, series, TEXT, "series"),
    COLUMN(struct frame_row, frame, ID, "frame"),
    COLUMN(struct frame_row, start_ns, TIME, "start"),
    COLUMN(struct frame_row, duration_ns, TIME, "duration"),
    COLUMN(struct frame_row, cpu_busy_ns, TIME, "CPU busy"),
    COLUMN(struct frame_row, cpu_wait_ns, TIME, "CPU wait"),
    COLUMN(struct frame_row, gpu_latency_ns, TIME, "GPU latency"),
    COLUMN(struct frame_row, gpu_busy_ns, TIME, "GPU busy"),
    COLUMN(struct frame_row, gpu_wait_ns, TIME, "GPU wait"),
    {"cause", "cause", COLUMN_TEXT, offsetof(struct frame_row, cause_key), false},
    COLUMN(struct frame_row, typical_ns, TIME, NULL),
    COLUMN_IF_VARIED(struct frame_row, hitch, COUNT, "hitch"),
    COLUMN_IF_VARIED(struct frame_row, pid, ID, "pid"),
    DISPLAY_COLUMN(displayed_ns, TIME, NULL),
    DISPLAY_COLUMN(display_latency_ns, TIME, "display latency"),
    DISPLAY_COLUMN(on_screen_ns, TIME, "on screen"),
    DISPLAY_COLUMN(dropped, NUMBER, "dropped"),
    DISPLAY_COLUMN(missed_refreshes, NUMBER, "missed"),
    DISPLAY_COLUMN(refresh_ns, TIME, NULL),
    DISPLAY_COLUMN(present_mode, TEXT, NULL),
    COLUMN_IF_VARIED(struct frame_row, gpu_barrier_ns, TIME, "barriers"),
};

struct table frame_rows_table(const struct frame_row *rows, size_t count)
{
    return TABLE("frames", NULL, columns, rows, count);
}
