/* What else the trace proves about a finding's time: of its shaders, compiles and barriers, and of
 * the GPU's state. None changes the cause. docs/analysis.md states the rules. */
#ifndef GPUZONE_ANALYSIS_VERDICT_SIDE_FINDINGS_H
#define GPUZONE_ANALYSIS_VERDICT_SIDE_FINDINGS_H

#include "analysis/model/gpu_state.h"
#include "analysis/shaders/catalog.h"
#include "analysis/verdict/finding.h"

/* What a trace tells besides where the time went. Starts as zeros. */
struct circumstances {
    struct shader_catalog shaders;
    struct gpu_states states;
};

enum side_finding_kind {
    FOUND_SPILLS,
    FOUND_LOW_OCCUPANCY,
    FOUND_CACHE_MISS,
    FOUND_BARRIERS,
    FOUND_THROTTLED,
    FOUND_OUT_OF_MEMORY,
    FOUND_OTHER_PROCESS,
};

struct side_finding {
    enum side_finding_kind kind;
    /* Of the first four. A run with frames has the median frame's. */
    const struct shader_facts *shader; /* or NULL */
    int64_t ns, count;
    /* Of the rest. */
    struct gpu_state_summary state;
};

typedef ARRAY(struct side_finding) side_findings;

/* The finding must be complete. free() the items. */
side_findings side_findings_of(const struct finding *finding, struct model *model,
                               struct circumstances *circumstances);

#endif
