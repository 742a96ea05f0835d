/* A row per frame: what `frames` prints, `stats` sums up, and `explain` and `report` rest on.
 * docs/analysis.md defines the figures. */
#ifndef GPUZONE_ANALYSIS_VERDICT_FRAMES_H
#define GPUZONE_ANALYSIS_VERDICT_FRAMES_H

#include "analysis/verdict/cause.h"

/* A frame is compared with up to this many before it, and as many after. */
enum { NEIGHBOURS = 15 };

struct frame_row {
    const char *series;
    uint64_t pid;
    uint64_t frame;
    int64_t start_ns, duration_ns;
    int64_t cpu_busy_ns, cpu_wait_ns;                 /* NO_TIME if no thread is known */
    int64_t gpu_latency_ns, gpu_busy_ns, gpu_wait_ns; /* NO_TIME if it has no GPU work */
    int64_t gpu_barrier_ns;                           /* NO_TIME if none was timed */
    int64_t typical_ns;                               /* of its neighbours; or NO_TIME */
    uint64_t hitch;                                   /* 1 or 0 */
    const char *cause_key;
    struct frame_display display;

    enum cause cause;
    struct frame_pace pace;
    bool is_start_up; /* it began with the recording, and is compared with nothing */
    bool has_grown;   /* so it is judged by what it has above `typical` */
    struct thread_window window;
    struct window_times times;
    struct breakdown actual, typical; /* `actual` is times.own or times.followed */
    /* Indices in the model's frame marks: this frame's, and those that `typical` is of. */
    uint64_t mark_index, first_typical, typical_count;
};

/* Calls `take` for each frame of the series in turn, until that returns false. */
typedef bool frame_taker(void *context, const struct frame_row *row);
void frames_each(struct model *model, uint32_t series, frame_taker *take, void *context);

/* The frame at that index of the model's frame marks. False if the series has none there. */
bool frame_window(struct model *model, uint32_t series, uint64_t mark_index,
                  struct thread_window *window);

/* How long the row's holding queue ran what was submitted in `source`: in all, and during the row.
 */
struct source_work {
    int64_t total_ns, within_ns;
};
struct source_work frame_work_of(struct model *model, const struct frame_row *row,
                                 const struct thread_window *source);

#endif
