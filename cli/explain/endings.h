/* Says what a crash, a hang or a lost device left open and in flight. */
#ifndef GPUZONE_CLI_EXPLAIN_ENDINGS_H
#define GPUZONE_CLI_EXPLAIN_ENDINGS_H

#include "analysis/blocked_call.h"
#include "analysis/verdict/side_findings.h"
#include "cli/explain/explanation.h"
#include "cli/input/input.h"

struct process_ending {
    const struct trace_process *process; /* NULL if it is not chosen */
    uint64_t zone_count;
    uint64_t lost_count;
    bool lost_device;
};

/* A thread's last wait that has a stack. */
struct final_wait {
    const struct trace_thread *thread; /* NULL if it has none */
    struct blocked_call call;
    int64_t start_ns, end_ns;
};

/* The first reading of `explain`: the model, its circumstances, and how each process ended. */
struct explain_reading {
    struct model model; /* first, since it shares the visitor's context */
    struct circumstances circumstances;
    struct map *texts;
    ARRAY(struct process_ending) processes;
    ARRAY(const struct trace_queue *) queues;
    ARRAY(struct leftover) leftovers; /* of threads; also of processes that ended well */
    ARRAY(struct final_wait) waits;   /* by thread */
    uint64_t leftovers_left_out;
};

/* Free it whatever this returns. */
bool explain_reading_make(struct input *input, struct map *texts, struct explain_reading *reading);
void explain_reading_free(struct explain_reading *reading);

/* Fills the explanation's endings and leftovers. Afterwards `processes` is no longer by index. */
void explain_reading_add_endings(struct explain_reading *reading, struct explanation *explanation);

#endif
