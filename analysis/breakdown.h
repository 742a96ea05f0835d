/* Where one thread's time went between two moments. */
#ifndef GPUZONE_ANALYSIS_BREAKDOWN_H
#define GPUZONE_ANALYSIS_BREAKDOWN_H

#include "analysis/model.h"

enum part {
    /* These add up to the whole. BUSY and IDLE are said of the queues that were waited for. */
    PART_ZONES,
    PART_UNTRACED,
    PART_COMPILE,
    PART_SLEEP,     /* outside any traced call */
    PART_WAIT_BUSY, /* on a fence or a read-back */
    PART_WAIT_IDLE,
    PART_IN_FLIGHT, /* on work that never finished */
    PART_PRESENT_BUSY,
    PART_PRESENT_IDLE,
    PART_LOCK,
    PARTS_OF_WHOLE,

    PART_WHOLE = PARTS_OF_WHOLE,
    /* Of the parts above: */
    PART_CPU_BUSY,   /* the thread's own zones, untraced time and compiling */
    PART_UNCLOCKED,  /* untraced, with no CPU time to tell work from sleep */
    PART_PREEMPTED,  /* ready to work, with no core */
    PART_SLEEP_BUSY, /* asleep while its queue worked, or may have */
    PART_DOUBTFUL,   /* asleep while another thread kept working in its zones */
    PART_UNSEEN,     /* asleep while threads worked that left no marks of it */
    PART_LENT,       /* spent waiting for another thread, and counted as what that one did */
    PART_READ_BACK,
    PART_BLIND,   /* waiting for a queue whose work the trace does not show */
    PART_OVERLAP, /* working while its queue did */
    /* Of the GPU: */
    PART_GPU_BUSY,   /* any queue of the process */
    PART_STAMPED,    /* the thread's own queue, by its timestamps */
    PART_QUEUE_BUSY, /* the same, unless those miss the drawing */
    PART_WORK,       /* of a frame that grew: by how much the awaited work had */
    PART_UNFINISHED, /* work that never finished was in flight */
    PART_COUNT
};

struct breakdown {
    int64_t ns[PART_COUNT];
};

/* A frame, or any other stretch of time. */
struct window {
    const struct trace_process *process;
    int64_t start_ns, end_ns;
    thread_key thread; /* the deciding one */
    uint32_t queue;    /* its own, or NO_QUEUE */
    bool ends_on_gpu;
};

struct account {
    struct breakdown own;
    /* The same, but where the thread waited for another, with what that one did. */
    struct breakdown followed;
    thread_key awaited;     /* the one that it waited for longest, or NO_THREAD */
    uint32_t holding_queue; /* likewise; else the window's own */
};

/* The queue with work that never finished which the window's thread is likeliest to have awaited:
 * its own, else the last that it submitted to, else any. NULL if there is none. */
const struct queue_facts *window_unfinished_queue(const struct model *model,
                                                  const struct window *window);

struct account account_of(struct model *model, const struct window *window);

/* Each part's median. */
struct breakdown breakdown_median(const struct breakdown *const *breakdowns, size_t count);
/* By how much each part exceeds the base. Its whole is the sum of those of the whole. */
struct breakdown breakdown_growth(const struct breakdown *actual, const struct breakdown *base);

/* The lower one, of an even count; 0 of none. Reorders the values. */
int64_t lower_median(int64_t *values, size_t count);

/* The most that breakdown_median() takes. */
enum { MOST_COMPARED = 101 };

#endif
