/* A cause with its evidence: the zones, locks, functions and GPU work that bear it out. */
#ifndef GPUZONE_ANALYSIS_FINDING_H
#define GPUZONE_ANALYSIS_FINDING_H

#include "analysis/cpu_evidence.h"
#include "analysis/frames.h"
#include "analysis/gpu_evidence.h"

/* A subject, on one side, as it bears on one finding. */
struct lead {
    const struct subject *subject;
    const struct share *share; /* an example of it */
    enum side side;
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

    ARRAY(struct window) windows; /* the row's first, then the other samples or its neighbours */
    bool has_typical;
    ARRAY(struct lead) leads;   /* by their growth, the greatest first */
    const struct lead *culprit; /* or NULL */
    const struct lead *module;  /* where most of the samples of the work were; or NULL */
    struct gpu_evidence gpu;
    bool has_wait;
    struct call_row wait; /* that the GPU's culprit ended */
};

/* Adds the windows that it needs to the evidence. Call evidence_sort() after the last. */
void finding_prepare(struct finding *finding, struct cpu_evidence *evidence);
void evidence_sort(struct cpu_evidence *evidence);
/* After the evidence has been read. */
void finding_complete(struct finding *finding, const struct cpu_evidence *evidence);
void finding_free(struct finding *finding);

/* The thread whose time decided: the window's own, or the one that it mostly waited for. */
thread_key row_thread(const struct frame_row *row);

/* What the cause has to explain: the row's growth, or all of it. */
struct breakdown finding_growth(const struct finding *finding);

#endif
