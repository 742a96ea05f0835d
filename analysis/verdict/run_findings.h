/* Chooses the windows of one process that are worth a verdict, and makes a finding of each. Call
 * one of the run_findings_choose functions, read the trace into `profile` with cpu_profile_visitor,
 * and call run_findings_complete(). */
#ifndef GPUZONE_ANALYSIS_VERDICT_RUN_FINDINGS_H
#define GPUZONE_ANALYSIS_VERDICT_RUN_FINDINGS_H

#include "analysis/verdict/finding.h"
#include "analysis/verdict/frame_summary.h"

/* Starts as zeros, but for `model`. */
struct run_findings {
    struct model *model;
    struct cpu_profile profile;
    /* The run's first. Then the worst frames, or the GPU's longest idle times, longest first. */
    ARRAY(struct finding) findings;
    int64_t median_ns; /* of the frames */
    bool has_hung;     /* the last finding is of the time after the last frame */
};

/* The summary must have samples of its commonest cause, and its asked frame if there is one. It
 * must outlive the findings. */
void run_findings_choose_frames(struct run_findings *run, uint32_t series,
                                struct frame_summary *summary);
/* For a process without frames: the selected time as a whole, and the GPU's longest idle times.
 * Of several captures, the longest stands for the whole. */
void run_findings_choose_idle_times(struct run_findings *run, const struct trace_process *process,
                                    size_t idle_count);
void run_findings_complete(struct run_findings *run);
void run_findings_free(struct run_findings *run);

#endif
