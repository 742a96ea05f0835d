/* Follows a thread's wait to the queues whose work held it up. */
#ifndef GPUZONE_ANALYSIS_VERDICT_WAITS_H
#define GPUZONE_ANALYSIS_VERDICT_WAITS_H

#include "analysis/model/model.h"

enum { MOST_AWAITED_QUEUES = 8 };

/* A queue held the wait up whenever it was busy before `until_ns`. */
struct awaited_queue {
    uint32_t queue;
    int64_t until_ns;
};

struct awaited_queues {
    struct awaited_queue
        queues[MOST_AWAITED_QUEUES]; /* a queue comes before those that it waited for */
    size_t count;
    bool is_behind_display; /* the work could not start until an image was free */
};

/* `own_queue` is the frame's or the thread's, or NO_QUEUE. It stands in where no arrow tells. */
struct awaited_queues awaited_by(struct model *model, const struct call_row *call,
                                 uint32_t own_queue);

#endif
