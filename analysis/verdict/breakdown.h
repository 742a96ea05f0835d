/* Where one thread's time went between two moments. */
#ifndef GPUZONE_ANALYSIS_VERDICT_BREAKDOWN_H
#define GPUZONE_ANALYSIS_VERDICT_BREAKDOWN_H

#include "analysis/model/model.h"

/* What time is spent on. */
enum time_use {
    /* These add up to the whole. BUSY and IDLE are said of the queues that were waited for. */
    USE_ZONES,
    USE_UNTRACED,
    USE_COMPILE,
    USE_SLEEP,     /* outside any traced call */
    USE_WAIT_BUSY, /* on a fence or a read-back */
    USE_WAIT_IDLE,
    USE_IN_FLIGHT, /* on work that never finished */
    USE_PRESENT_BUSY,
    USE_PRESENT_IDLE,
    USE_LOCK,
    USE_CAPTURE, /* gpuzone's own compiling, for --shaders */
    USES_OF_WHOLE,

    USE_WHOLE = USES_OF_WHOLE,
    /* These are within the uses above: */
    USE_CPU_BUSY,     /* the thread's own zones, untraced time and compiling */
    USE_UNCLOCKED,    /* untraced or silent, with no CPU time to tell work from sleep */
    USE_PREEMPTED,    /* ready to work, with no core */
    USE_SLEEP_BUSY,   /* asleep while its queue worked, or may have */
    USE_DOUBTFUL,     /* asleep while another thread kept working in its zones */
    USE_UNSEEN,       /* asleep while threads without zones worked */
    USE_OTHER_THREAD, /* waiting for another thread, counted as what that one did */
    USE_READ_BACK,
    USE_BLIND,   /* waiting for a queue whose work the trace does not show */
    USE_OVERLAP, /* working while its queue did */
    /* Of the GPU: */
    USE_GPU_BUSY,   /* any queue of the process */
    USE_STAMPED,    /* the thread's own queue, by its timestamps */
    USE_QUEUE_BUSY, /* the same, unless those miss the drawing */
    USE_WORK,       /* of a frame that grew: by how much the awaited GPU work grew */
    USE_UNFINISHED, /* work that never finished was in flight */
    USE_RESUMING,   /* so soon after a pause that its queue may have run work that is not traced */
    USE_COUNT
};

struct breakdown {
    int64_t ns[USE_COUNT];
};

/* A frame, or any other stretch of one thread's time. */
struct thread_window {
    const struct trace_process *process;
    int64_t start_ns, end_ns;
    thread_key thread; /* the one whose time decides the cause */
    uint32_t queue;    /* the thread's own, or NO_QUEUE */
    bool ends_on_gpu;
};

struct window_times {
    struct breakdown own;
    /* The same, but each wait for another thread is replaced by what that thread did. */
    struct breakdown followed;
    thread_key awaited;     /* the thread that was waited for longest, or NO_THREAD */
    uint32_t holding_queue; /* the queue that was; else the window's own */
};

/* The queue with work that never finished which the window's thread is likeliest to have awaited:
 * its own, else the last that it submitted to, else any. NULL if there is none. */
const struct queue_facts *window_unfinished_queue(const struct model *model,
                                                  const struct thread_window *window);

struct window_times window_times_of(struct model *model, const struct thread_window *window);

/* The median of each use. */
struct breakdown breakdown_median(const struct breakdown *const *breakdowns, size_t count);
/* By how much each use exceeds the base. USE_WHOLE is the sum of the growths. */
struct breakdown breakdown_growth(const struct breakdown *actual, const struct breakdown *base);

/* The lower of the middle two, of an even count; 0 of none. Sorts the values. */
int64_t lower_median(int64_t *values, size_t count);

/* The most that breakdown_median() takes. */
enum { MOST_COMPARED = 101 };

#endif
