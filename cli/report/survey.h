/* What the page draws from one reading: timelines of the moments that matter. */
#ifndef GPUZONE_CLI_REPORT_SURVEY_H
#define GPUZONE_CLI_REPORT_SURVEY_H

#include "cli/explain/explain.h"
#include "cli/report/excerpt.h"

/* With the typical frame, the end and the whole run. */
enum { WORST_SHOWN = 5, MOST_SCENES = WORST_SHOWN + 3 };

struct scene {
    const char *scope; /* a verdict's, or "typical" or "end" */
    uint64_t frame;
    int64_t start_ns, end_ns;      /* the excerpt reaches a little further */
    const struct verdict *verdict; /* or NULL */
    struct excerpt excerpt;
};

/* What a queue was given and was not seen to finish. */
struct in_flight {
    const struct trace_queue *queue;
    struct bar bars[8];
};

/* Starts as zeros. It points into the input and the explanation. */
struct survey {
    ARRAY(const struct trace_process *) processes;
    ARRAY(const struct trace_queue *) queues;
    ARRAY(struct in_flight) in_flight; /* by queue; only during the reading */
    int64_t start_ns, end_ns;          /* of the part of the trace that is read */
    struct scene scenes[MOST_SCENES];
    size_t scene_count;
};

bool survey_make(struct input *input, const struct explanation *explanation, struct survey *survey);
void survey_free(struct survey *survey);

#endif
