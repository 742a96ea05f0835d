/* The survey of the queues: what they are, the evidence on their clocks, their dependencies, and
 * which of their labels never end. */
#ifndef GPUZONE_TRACE_QUEUE_SURVEY_H
#define GPUZONE_TRACE_QUEUE_SURVEY_H

#include "trace/queue_records.h"

/* Starts as zeros, but for the trace. */
struct queue_survey {
    struct trace *trace;
    struct map submits; /* those without results */
    struct stamp_buffer stamps;
};

/* Passes over malformed records: a reading counts those. */
void queue_survey_record(struct queue_survey *survey, const struct stream *stream,
                         struct record *record);

/* Records of the stream, which may be of any kind, are missing here. */
void queue_survey_gap(const struct stream *stream);

/* Fits the clocks, and frees the survey. */
void queue_survey_finish(struct queue_survey *survey);

#endif
