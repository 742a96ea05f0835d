/* A set of moments, as sorted spans that do not touch. To bound its memory, short gaps that lie
 * far behind its end are closed: their length still counts exactly, but their place is lost. */
#ifndef GPUZONE_ANALYSIS_SPANS_H
#define GPUZONE_ANALYSIS_SPANS_H

#include "analysis/base.h"

struct span {
    int64_t start_ns, end_ns;
    int64_t hollow_ns; /* the gaps that were closed within it */
};

/* Starts as zeros; free() its items. */
struct spans {
    struct span *items;
    size_t count, capacity;
};

/* In any order, but cheapest near the end. An empty span adds nothing. */
void spans_add(struct spans *spans, int64_t start_ns, int64_t end_ns);

int64_t spans_total(const struct spans *spans);
int64_t spans_within(const struct spans *spans, int64_t start_ns, int64_t end_ns);

#endif
