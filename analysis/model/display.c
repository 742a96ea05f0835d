/* Keeps what became of the frames' images, and works out a frame's figures from that. */
#include "analysis/model/display.h"

#include <math.h>

struct display_row {
    struct row_key at; /* the event's span */
    int64_t displayed_ns, refresh_ns;
    const char *mode;
    enum trace_display_outcome outcome;
    enum trace_display_source source;
    bool has_variable_refresh;
};

void display_store_add(struct display_store *displays, const struct trace_display *display)
{
    const struct map_entry *series =
        map_named(&displays->series, display->process->index, display->name, sizeof *series);
    row_store_add(&displays->frames,
                  &(struct display_row){{series->index, display->start_ns, display->end_ns},
                                        display->displayed_ns,
                                        display->refresh_ns,
                                        display->mode,
                                        display->outcome,
                                        display->source,
                                        display->has_variable_refresh});
    if (display->outcome == TRACE_DISPLAY_SHOWN && display->end_ns > display->displayed_ns)
        row_store_add(&displays->replacements,
                      &(struct row_key){series->index, display->end_ns, display->displayed_ns});
}

void display_store_finish(struct display_store *displays)
{
    row_store_sort(&displays->frames);
    row_store_sort(&displays->replacements);
}

void display_store_free(struct display_store *displays)
{
    map_clear(&displays->series);
    row_store_free(&displays->frames);
    row_store_free(&displays->replacements);
}

/* Only whole periods count, with a quarter of one allowed for jitter. An image that tears, or that
 * the display waits for, has no refresh to miss. */
static double missed_refreshes(const struct display_row *row, int64_t awaited_ns)
{
    if (row->refresh_ns <= 0 || row->has_variable_refresh || strcmp(row->mode, "immediate") == 0)
        return NAN;
    return fmax(0, floor((double)awaited_ns / (double)row->refresh_ns + 0.25) - 1);
}

static void add_showing(struct display_store *displays, const struct display_row *row,
                        struct frame_display *display)
{
    display->dropped = 0;
    display->displayed_ns = row->displayed_ns;
    display->display_latency_ns = row->displayed_ns - row->at.ns;
    if (row->at.end_ns > row->displayed_ns)
        display->on_screen_ns = row->at.end_ns - row->displayed_ns;
    struct row_key before;
    struct row_cursor replaced = rows_between(&displays->replacements, row->at.group,
                                              row->displayed_ns, row->displayed_ns + 1);
    if (row_next(&replaced, &before)) {
        display->awaited_ns = before.ns - before.end_ns;
        display->missed_refreshes = missed_refreshes(row, display->awaited_ns);
    }
}

struct frame_display display_of_frame(struct display_store *displays,
                                      const struct trace_process *process, const char *series,
                                      int64_t start_ns)
{
    struct frame_display display = {NO_TIME, NO_TIME, NO_TIME, NO_TIME, NAN,
                                    NAN,     NO_TIME, NULL,    NULL};
    const struct map_entry *known = map_find_named(&displays->series, process->index, series);
    if (!known)
        return display;
    /* With VK_EXT_frame_boundary a frame can have several presents. The one that ends last comes
     * first, and stands for them. */
    struct display_row row;
    struct row_cursor rows = rows_between(&displays->frames, known->index, start_ns, start_ns + 1);
    if (!row_next(&rows, &row))
        return display;
    display.present_mode = row.mode[0] ? row.mode : NULL;
    if (row.source != TRACE_NO_DISPLAY_SOURCE)
        display.source = (const char *const[]){TRACE_DISPLAY_SOURCE_NAMES}[row.source];
    if (row.refresh_ns > 0)
        display.refresh_ns = row.refresh_ns;
    if (row.outcome == TRACE_DISPLAY_DROPPED)
        display.dropped = 1;
    else if (row.outcome == TRACE_DISPLAY_SHOWN)
        add_showing(displays, &row, &display);
    return display;
}
