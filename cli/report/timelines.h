/* The page's timelines, of the moments that matter, from one reading. */
#ifndef GPUZONE_CLI_REPORT_TIMELINES_H
#define GPUZONE_CLI_REPORT_TIMELINES_H

#include "cli/explain/explanation.h"
#include "cli/input/input.h"
#include "cli/report/timeline_bars.h"

/* Besides the worst frames, there are timelines of the typical frame, the end and the whole run. */
enum { WORST_SHOWN = 5, MOST_TIMELINES = WORST_SHOWN + 3 };

struct report_timeline {
    const char *scope; /* a verdict's, or "typical" or "end" */
    uint64_t frame;
    int64_t start_ns, end_ns;      /* the bars reach a little further */
    const struct verdict *verdict; /* or NULL */
    struct timeline_bars bars;
};

/* What a queue was given and was not seen to finish. */
struct unfinished_bars {
    const struct trace_queue *queue;
    struct timeline_bar bars[8];
};

/* Starts as zeros. It points into the input and the explanation. */
struct timelines {
    ARRAY(const struct trace_process *) processes;
    ARRAY(const struct trace_queue *) queues;
    ARRAY(struct unfinished_bars) in_flight; /* by queue; only during the reading */
    int64_t start_ns, end_ns;                /* the selected time */
    struct report_timeline items[MOST_TIMELINES];
    size_t count;
};

bool timelines_make(struct input *input, const struct explanation *explanation,
                    struct timelines *timelines);
void timelines_free(struct timelines *timelines);

#endif
