/* The readings that fill the frame history. Each is false if it failed or was cancelled. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_HISTORY_READINGS_H
#define GPUZONE_CLI_VIEW_FIGURES_HISTORY_READINGS_H

#include "cli/view/figures/history_state.h"

/* Stores when the input's frames begin and end, unless they began before `from_ns`. */
bool history_time_frames(struct frame_history *history, struct input *input, int64_t from_ns,
                         uint64_t era);

struct judging {
    struct time_range kept; /* the other frames are only their neighbours */
    int64_t settled_ns;     /* frames that end later may still change */
    bool is_final;          /* the input is all of a finished recording */
    bool shows_progress;
    uint64_t era;
};

/* Stores the rows of the input's frames. */
bool history_judge_frames(struct frame_history *history, struct input *input,
                          struct judging judging);

#endif
