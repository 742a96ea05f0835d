/* A set of moments, as sorted ranges that do not touch. To bound its memory, short gaps that lie
 * far behind its end are closed: their length still counts exactly, but their position is lost. */
#ifndef GPUZONE_ANALYSIS_CONTAINERS_TIME_SET_H
#define GPUZONE_ANALYSIS_CONTAINERS_TIME_SET_H

#include "analysis/common.h"

struct time_set_range {
    int64_t start_ns, end_ns;
    int64_t gaps_ns; /* the gaps that were closed within it */
};

/* Starts as zeros; free() its items. */
struct time_set {
    struct time_set_range *items;
    size_t count, capacity;
};

/* In any order, but cheapest near the end. An empty range adds nothing. */
void time_set_add(struct time_set *set, int64_t start_ns, int64_t end_ns);

int64_t time_set_total(const struct time_set *set);
int64_t time_set_within(const struct time_set *set, int64_t start_ns, int64_t end_ns);

#endif
