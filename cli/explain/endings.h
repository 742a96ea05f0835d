/* Says what a crash, a hang or a lost device left open and in flight. */
#ifndef GPUZONE_CLI_EXPLAIN_ENDINGS_H
#define GPUZONE_CLI_EXPLAIN_ENDINGS_H

#include "analysis/model.h"
#include "cli/explain/explain.h"

struct process_outline {
    const struct trace_process *process; /* NULL if it is not chosen */
    uint64_t zone_count;
    uint64_t lost_count;
    bool lost_device;
};

/* The first reading of `explain`: the model, and how each process ended. */
struct outline {
    struct model model; /* first, since it shares the visitor's context */
    struct dictionary *texts;
    ARRAY(struct process_outline) processes;
    ARRAY(struct leftover) leftovers; /* of threads; also of processes that ended well */
    uint64_t leftovers_left_out;
};

/* Free it whatever this returns. */
bool outline_read(struct input *input, struct dictionary *texts, struct outline *outline);
void outline_free(struct outline *outline);

/* Fills the explanation's endings and leftovers. */
void outline_explain_endings(struct outline *outline, struct explanation *explanation);

#endif
