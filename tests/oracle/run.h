/* Records the subject on a plan's driver, and asks gpuzone about the trace. */
#ifndef TESTS_ORACLE_RUN_H
#define TESTS_ORACLE_RUN_H

#include "tests/oracle/plan.h"
#include "tests/support/timeline.h"

#define OTHER_PROCESS_NAME "miner"

struct run {
    const struct plan *plan;
    const char *trace;
    const char *truth_text; /* the subject's line */
    yajl_val truth;
};

/* attempt is from 0; each makes the plant stronger. */
struct run run_record(const struct plan *plan, unsigned attempt);
void run_free(struct run *run);

/* The JSON of `gpuzone SUBCOMMAND`, which the caller frees. A frame of 0 is none. */
yajl_val run_ask(const struct run *run, const char *subcommand, int64_t frame);

/* A Vulkan pipeline's specialization constant, or -1 if the trace has no such shader. */
long run_variant_of(const struct run *run, const char *shader);
/* The id of the shader whose name is in the zone's; or NULL. */
const char *run_shader_in(const struct run *run, const char *zone_name);
/* The name of the pass that runs the shader, by its specialization or its dumped code; or NULL. */
const char *run_pass_of(const struct run *run, const char *shader);

/* What ends the plan's frames if --step must say so, or else NULL. */
const char *step_pattern(const struct plan *plan);

#endif
