/* The second reading of `explain`: what one process did in a few windows of time. Memory follows
 * the number of windows, threads and names. */
#ifndef GPUZONE_CLI_ANALYSIS_SCENE_H
#define GPUZONE_CLI_ANALYSIS_SCENE_H

#include "analysis/activity.h"
#include "analysis/dictionary.h"
#include "analysis/nesting.h"
#include "cli/analysis/outline.h"

/* One thread in one window. */
struct thread_time {
    struct spans in[ACTIVITY_LOCK + 1]; /* from ACTIVITY_SUBMIT on */
    struct nesting nesting;
    int64_t traced_ns, off_core_ns;
};

/* A call that waited for the GPU or the display. */
struct wait {
    const char *name;
    const struct trace_thread *thread;
    int64_t start_ns, end_ns;
};

struct window {
    int64_t start_ns, end_ns;
    uint64_t frame;
    bool is_sample;                    /* it helps to say what is typical */
    struct spans busy;                 /* of any queue */
    struct spans submitted;            /* the work that was submitted in it, whenever that ran */
    ARRAY(struct thread_time) threads; /* by the index of their actors */
    ARRAY(struct wait) waits;
};

/* A subject's time in one window, and its longest instance there. */
struct share {
    const struct window *window;
    int64_t ns, longest_ns;
    int64_t start_ns, end_ns;
    const char *within;              /* the CPU zone around it, or NULL */
    struct trace_lock_holder holder; /* of a lock */
    int64_t record_ns, submit_ns;    /* these and the rest: of a GPU zone */
    uint32_t record_tid, submit_tid;
};

/* A name on a thread or a queue. */
struct subject {
    struct entry entry;
    enum activity activity;
    const char *kind;
    const struct trace_site *site;
    const struct trace_thread *thread; /* one of these two */
    const struct trace_queue *queue;
    struct subject *on_any_thread; /* the sum over the threads; NULL on a queue */
    ARRAY(struct share) shares;
};

/* A thread or fiber of the process. */
struct actor {
    const struct trace_thread *thread;
    uint32_t index;
    uint64_t presents, submits;
    int64_t inside_ns; /* in zones that cross no edge of a window */
    bool is_instrumented;
};

struct scene {
    /* Set these before the reading. The windows are sorted, and do not overlap. Without frames, one
     * more comes after them and spans them all; CPU zones then count only while the GPU is idle. */
    const struct trace_process *process;
    const struct outline *outline;
    ARRAY(struct window) windows;
    const struct spans *run_busy; /* NULL with frames */

    ARRAY(struct actor) actors; /* by the index of their threads; others' are zeros */
    uint32_t actor_count;
    struct dictionary subjects, sums, kinds;
    ARRAY(struct subject *) by_site;
    bool has_gpu_work;
    int64_t error_ns; /* the most of any GPU zone in a window */
};

bool scene_read(struct input *input, struct scene *scene);
void scene_free(struct scene *scene);

/* NULL if it has no time there. */
const struct share *subject_share(const struct subject *subject, const struct window *window);

#endif
