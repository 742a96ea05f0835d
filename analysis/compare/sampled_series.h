/* Times in the order of a run, in bounded memory: consecutive ones are joined in blocks, each with
 * its total and one of its times drawn at random. */
#ifndef GPUZONE_ANALYSIS_COMPARE_SAMPLED_SERIES_H
#define GPUZONE_ANALYSIS_COMPARE_SAMPLED_SERIES_H

#include "analysis/base.h"

struct series_block {
    int64_t total_ns; /* of all its times */
    int64_t drawn_ns; /* of one of them, at random */
    int64_t extra_ns; /* whatever else the caller keeps of the drawn one */
};

/* Starts as zeros; free() the items of `blocks`. */
struct sampled_series {
    ARRAY(struct series_block) blocks;
    uint64_t count;
    uint64_t stride; /* the times in each block but the last: 1 until there are too many */
};

/* `most_blocks` is even. The same times give the same draws. */
void sampled_series_add(struct sampled_series *series, size_t most_blocks, int64_t ns,
                        int64_t extra_ns);

#endif
