/* A survey of a trace's series of frames: which is the main one, and where a range of it lies. */
#ifndef GPUZONE_CLI_INPUT_SERIES_H
#define GPUZONE_CLI_INPUT_SERIES_H

#include "base/array.h"
#include "cli/input/filter.h"

typedef ARRAY(int64_t) time_list;

struct series_tally {
    const struct trace_process *process;
    const char *name;
    uint64_t count, latest; /* `latest` is the number of the last so far */
    uint64_t first, last;   /* the numbers that it has; 0 if none */
    bool reaches_range;
    int64_t start_ns, end_ns; /* of its frames within the range */
    time_list present_ends;   /* if it is of presents whose thread is not known */
};

/* The context of series_surveyor. Starts as zeros, but for the first four. */
struct series_survey {
    const struct selection *selection;
    struct time_range held; /* a cut has all frames, and what is in them only for this time */
    uint64_t first, last;   /* the range */
    ARRAY(struct series_tally) series; /* by index */
    ARRAY(time_list) swap_ends;        /* by process */
};

extern const struct trace_visitor series_surveyor;

/* After the reading. NULL if there is none. */
const struct series_tally *series_survey_main(const struct series_survey *survey);
void series_survey_free(struct series_survey *survey);

#endif
