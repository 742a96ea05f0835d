/* A cause with its evidence: the zones, locks, functions and GPU work that bear it out. */
#ifndef GPUZONE_ANALYSIS_VERDICT_FINDING_H
#define GPUZONE_ANALYSIS_VERDICT_FINDING_H

#include "analysis/verdict/cpu_profile.h"
#include "analysis/verdict/frames.h"
#include "analysis/verdict/gpu_profile.h"

/* A consumer of time, on one group of threads, that may be the culprit. */
struct suspect {
    const struct time_consumer *consumer;
    const struct consumer_time *example; /* from one of the windows */
    enum thread_group group;
    int64_t ns, typical_ns, growth_ns;
    int64_t count, typical_count;
};

struct finding {
    /* Set these first. `row` may stand for any window; then its frame is 0. */
    struct frame_row row;
    uint32_t series;
    bool is_frame;
    const struct frame_row *samples; /* to judge by their medians, with `row` as the example */
    size_t sample_count;

    ARRAY(struct thread_window)
    windows; /* the row's first, then the other samples or its neighbours */
    bool has_typical;
    ARRAY(struct suspect) suspects; /* by their growth, the greatest first */
    const struct suspect *culprit;  /* or NULL */
    const struct suspect *module;   /* where most of the samples of the work were; or NULL */
    const struct suspect *caller; /* the program's innermost function that has most of them, unless
                                    it is the culprit; or NULL */
    /* Where finding_thread() was blocked most, and the thread that waited for it; or NULL. */
    const struct suspect *blocked, *waiter_blocked;
    struct gpu_profile gpu;
    struct call_row wait; /* the longest while the GPU's culprit ran; its name is NULL if none */
};

/* Adds the windows that the finding needs to the profile. */
void finding_prepare(struct finding *finding, struct cpu_profile *profile);
/* After the profile has been read. */
void finding_complete(struct finding *finding, const struct cpu_profile *profile);
void finding_free(struct finding *finding);

/* The thread whose time decided: the window's own, or the one that it mostly waited for; but never
 * one that only waited for the GPU on the program's behalf. */
thread_key finding_thread(const struct finding *finding);
/* The name of the GPU work, zone, lock or function that is to blame; or NULL. */
const char *finding_culprit_name(const struct finding *finding, const struct model *model);

/* What the cause has to explain: the row's growth, or all of it. */
struct breakdown finding_growth(const struct finding *finding);

#endif
