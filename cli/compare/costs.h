/* What one zone costs in one run: call by call, and frame by frame. */
#ifndef GPUZONE_CLI_COMPARE_COSTS_H
#define GPUZONE_CLI_COMPARE_COSTS_H

#include "analysis/model.h"
#include "cli/compare/series.h"
#include "cli/compare/statistics.h"
#include "cli/input/input.h"

/* The frames that costs are divided by: those of the main series, but for start-up. A gap before a
 * frame counts with that frame. */
struct counted_frames {
    struct series lengths; /* each with its start as the note */
    int64_t *starts_ns;    /* of each stretch, and then the end of the last */
    bool end_on_gpu;
};

/* Takes up to two readings. */
bool counted_frames_read(struct counted_frames *frames, struct input *input);
bool counted_frames_hold(const struct counted_frames *frames, int64_t ns);
void counted_frames_free(struct counted_frames *frames);

/* Starts as zeros. */
struct costs {
    struct series calls;                 /* each with its duration as the note */
    ARRAY(struct stretch_cost) by_frame; /* in order, for the stretches of frames that have any */
    double calls_in_frames;              /* a call that reaches over frames may count in part */
    uint64_t calls_outside_frames;
    bool has_idle_time; /* some call cost less than it lasted */
};

struct call {
    int64_t start_ns; /* it counts in the frame that holds this time */
    int64_t duration_ns;
    int64_t cost_ns;
    bool may_span_frames; /* then a long one is shared among the frames that it covers */
};

void costs_add(struct costs *costs, const struct counted_frames *frames, struct call call);
/* Leaves it as zeros. */
void costs_free(struct costs *costs);

/* There must be a call. */
void costs_per_frame(const struct costs *costs, const struct counted_frames *frames,
                     struct average averages[AVERAGE_COUNT]);
void series_averages(const struct series *series, struct average averages[AVERAGE_COUNT]);

#endif
