/* The facts of a trace from which frames, busy time and verdicts are worked out. One reading
 * gathers them; model_finish() sorts them by time, so that the order of events does not matter.
 * They lie in row stores, so memory follows the number of names, threads and queues. */
#ifndef GPUZONE_ANALYSIS_MODEL_MODEL_H
#define GPUZONE_ANALYSIS_MODEL_MODEL_H

#include "analysis/model/display.h"
#include "analysis/model/sleeps.h"
#include "analysis/selection.h"

struct model {
    uint32_t pid; /* the only one that counts, or 0 */
    struct gpu_time gpu;
    struct thread_time cpu;
    struct frame_store frames;
    struct display_store displays;
    struct thread_roles roles;
    struct row_store sleeps;
};

void model_init(struct model *model, const struct selection *selection);
/* After the reading. The model must not move afterwards. */
void model_finish(struct model *model);
void model_free(struct model *model);

/* Their context is a model, or a struct that starts with one. The second is for what a filter
 * drops: a frame that is kept is judged whole, so it takes everything but frames. */
extern const struct trace_visitor model_visitor, model_dropped_visitor;

static inline bool model_selects(const struct model *model, const struct trace_process *process)
{
    return !model->pid || process->pid == model->pid;
}

#endif
