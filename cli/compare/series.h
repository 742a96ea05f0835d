/* Times in the order of a run, in bounded memory. */
#ifndef GPUZONE_CLI_COMPARE_SERIES_H
#define GPUZONE_CLI_COMPARE_SERIES_H

#include "analysis/base.h"

struct stretch {
    int64_t total_ns; /* of all its items */
    int64_t drawn_ns; /* of one of them, at random */
    int64_t note_ns;  /* whatever else the caller keeps of that one */
};

/* Starts as zeros; free() the items of `stretches`. */
struct series {
    ARRAY(struct stretch) stretches;
    uint64_t count;
    uint64_t stride; /* the items of each stretch but the last: 1 until there are too many */
};

/* `most_stretches` is even. Equal items give equal draws. */
void series_add(struct series *series, size_t most_stretches, int64_t ns, int64_t note_ns);

#endif
