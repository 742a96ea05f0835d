/* A row per frame: what `frames` prints, `stats` sums up, and `explain` and `report` rest on.
 * docs/analysis.md defines the figures. */
#ifndef GPUZONE_ANALYSIS_FRAMES_H
#define GPUZONE_ANALYSIS_FRAMES_H

#include "analysis/cause.h"

/* A frame is compared with up to this many before it, and as many after. */
enum { NEIGHBOURS = 15 };

struct frame_row {
    const char *series;
    uint64_t pid;
    uint64_t frame;
    int64_t start_ns, duration_ns;
    int64_t cpu_busy_ns, cpu_wait_ns;                 /* NO_TIME if no thread is known */
    int64_t gpu_latency_ns, gpu_busy_ns, gpu_wait_ns; /* NO_TIME if it has no GPU work */
    int64_t typical_ns;                               /* of its neighbours; or NO_TIME */
    uint64_t hitch;                                   /* 1 or 0 */
    const char *cause_key;

    enum cause cause;
    struct pace pace;
    bool is_start_up; /* it began with the recording, and is compared with nothing */
    bool has_grown;   /* so it is judged by what it has above `typical` */
    struct window window;
    struct account account;
    struct breakdown actual, typical; /* the former is one of the account's */
    /* The neighbours that `typical` is of, by their places in model->frames. */
    uint64_t place, first_typical, typical_count;
};

/* Calls `take` for each frame of the series in turn, until that returns false. */
typedef bool frame_taker(void *context, const struct frame_row *row);
void frames_each(struct model *model, uint32_t series, frame_taker *take, void *context);

/* The frame at that place of model->frames. False if there is none of that series. */
bool frame_window(struct model *model, uint32_t series, uint64_t place, struct window *window);

/* How long, between two moments, the queue ran what was submitted in the frame. */
int64_t frame_work_ns(struct model *model, uint32_t queue, const struct window *frame,
                      int64_t from_ns, int64_t to_ns);

/* The series' indices by process and name. The caller frees them; the last is UINT32_MAX. */
uint32_t *series_in_order(const struct model *model);

#endif
