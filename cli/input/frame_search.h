/* Finds roughly when a range of frames lies, by the summaries in a trace. */
#ifndef GPUZONE_CLI_INPUT_FRAME_SEARCH_H
#define GPUZONE_CLI_INPUT_FRAME_SEARCH_H

#include "analysis/selection.h"
#include "trace/window/seeker.h"

struct frame_search {
    uint32_t pid;
    const char *series;
    uint64_t first, last;
};

/* A range that holds those frames and a few on either side. False if the seeker gave up. */
bool frame_search_range(struct trace_index *index, const struct frame_search *search,
                        struct time_range *range);

#endif
