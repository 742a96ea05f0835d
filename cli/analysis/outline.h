/* The first reading of `explain`: the frames worth a look, when the queues were busy, and how
 * each process ended. */
#ifndef GPUZONE_CLI_ANALYSIS_OUTLINE_H
#define GPUZONE_CLI_ANALYSIS_OUTLINE_H

#include "analysis/distribution.h"
#include "cli/analysis/explain.h"
#include "cli/analysis/queue_use.h"

/* A frame's number is 0 where there is none. */
struct series_outline {
    uint64_t count;
    struct trace_frame start_up; /* it began with the recording, and is in none of the below */
    struct distribution times;
    ARRAY(struct trace_frame) samples; /* chosen at random, the same way in every run */
    ARRAY(struct trace_frame) worst;   /* longest first */
    struct trace_frame asked_for;
};

struct queue_outline {
    const struct trace_queue *queue;
    struct queue_use use;
    struct leftover last_finished; /* its name is NULL if nothing did */
    uint64_t unfinished_count, first_unfinished;
};

struct process_outline {
    const struct trace_process *process;
    uint64_t zone_count;
    uint64_t lost_count;
    bool lost_device, has_unfinished_work;
};

struct outline {
    const struct selection *selection;
    struct explain_options options;
    struct dictionary *texts;
    uint64_t chance;
    ARRAY(struct process_outline) processes;
    ARRAY(struct series_outline) series;
    ARRAY(struct queue_outline) queues;
    ARRAY(struct leftover) leftovers; /* also of processes that ended well */
    uint64_t leftovers_left_out;
};

/* Free it whatever this returns. */
bool outline_read(struct input *input, struct explain_options options, struct dictionary *texts,
                  struct outline *outline);
void outline_free(struct outline *outline);

/* Fills the explanation's endings and leftovers. */
void outline_explain_endings(struct outline *outline, struct explanation *explanation);

#endif
