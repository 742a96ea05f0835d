/* When each frame was seen. The one definition of the display's figures: see docs/display.md. */
#ifndef GPUZONE_ANALYSIS_MODEL_DISPLAY_H
#define GPUZONE_ANALYSIS_MODEL_DISPLAY_H

#include "analysis/containers/row_store.h"
#include "trace/events.h"

/* Starts as zeros. Add every event, also those that a filter drops, and then finish. */
struct display_store {
    struct map series;             /* by process and name; a value's index is its rows' group */
    struct row_store frames;       /* by the frame's start */
    struct row_store replacements; /* from when an image was replaced, back to its showing */
};

void display_store_add(struct display_store *displays, const struct trace_display *display);
void display_store_finish(struct display_store *displays);
void display_store_free(struct display_store *displays);

/* A time is NO_TIME, a number NAN and a text NULL, where the trace does not prove it. */
struct frame_display {
    int64_t displayed_ns;       /* when its image appeared */
    int64_t display_latency_ns; /* from the frame's start until then */
    int64_t on_screen_ns;       /* from then until the next image appeared */
    int64_t awaited_ns;         /* how long the image before it had been on screen by then */
    double dropped;             /* 1 if it never appeared, 0 if it did */
    double missed_refreshes;    /* those in awaited_ns that showed the image before once more */
    int64_t refresh_ns;         /* the period, or the shortest if that is variable */
    const char *present_mode;
    const char *source; /* "present_timing" or "present_wait" */
};

/* For the frame of that series which begins at start_ns. */
struct frame_display display_of_frame(struct display_store *displays,
                                      const struct trace_process *process, const char *series,
                                      int64_t start_ns);

#endif
