/* What else the trace proves about a finding's time: of its shaders, compiles and barriers, and of
 * the GPU's state and the display. None changes the cause. docs/analysis.md states the rules. */
#ifndef GPUZONE_ANALYSIS_VERDICT_SIDE_FINDINGS_H
#define GPUZONE_ANALYSIS_VERDICT_SIDE_FINDINGS_H

#include "analysis/model/gpu_state.h"
#include "analysis/shaders/catalog.h"
#include "analysis/verdict/finding.h"
#include "analysis/verdict/frame_summary.h"

/* What a trace tells besides where the time went. Starts as zeros. */
struct circumstances {
    struct shader_catalog shaders;
    struct gpu_states states;
    struct refresh_summary refreshes; /* of the series that is judged */
};

enum side_finding_kind {
    FOUND_SPILLS,
    FOUND_LOW_OCCUPANCY,
    FOUND_CACHE_MISS,
    FOUND_BARRIERS,
    FOUND_THROTTLED,
    FOUND_OUT_OF_MEMORY,
    FOUND_OTHER_PROCESS,
    FOUND_MISSED_REFRESH,
};

struct side_finding {
    enum side_finding_kind kind;
    const struct shader_facts *shader; /* or NULL */
    int64_t ns, count;                 /* of work or compiles; in a run, the median frame's */
    struct gpu_state_summary state;
    uint64_t late_count; /* the frames that missed a refresh */
};

typedef ARRAY(struct side_finding) side_findings;

/* The finding must be complete. free() the items. */
side_findings side_findings_of(const struct finding *finding, struct model *model,
                               struct circumstances *circumstances);

#endif
