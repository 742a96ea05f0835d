/* Decodes a queue's submits, marks and results, the same way for the survey and for a reading. */
#ifndef GPUZONE_TRACE_QUEUE_RECORDS_H
#define GPUZONE_TRACE_QUEUE_RECORDS_H

#include "format/marks.h"
#include "trace/streams.h"

struct mark {
    uint8_t op;
    uint8_t stamp;
    uint8_t scope;
    uint8_t cause; /* with STAMP_LOST */
    bool approximate;
    uint64_t name; /* of a begin; the key of a stamp or a value */

    /* Of a begin. */
    uint64_t site;
    uint32_t tid;
    uint64_t ticks;
    size_t argument_count;
    struct fields arguments;
};

/* False at the end of the marks, and with `overrun` set at a malformed one. */
bool get_mark(struct fields *marks, struct mark *mark);

/* What a submit's results must hold. */
struct result_counts {
    size_t stamps;
    size_t values;
};

struct submit_record {
    uint64_t id;
    uint32_t tid;
    struct fields marks;
    struct result_counts counts;
    bool has_begins;
    bool has_labels; /* their begins or ends */
};

/* False if it is malformed, in any of its marks too. */
bool get_submit(struct fields *in, struct submit_record *submit);

/* Room for one submit's results, used again and again. */
struct stamp_buffer {
    ARRAY(uint64_t) stamps;
    ARRAY(uint64_t) values;
    ARRAY(struct fitted_time) times;
};

void stamp_buffer_free(const struct stamp_buffer *buffer);

/* Reads a RECORD_QUEUE_RESULTS from after its submit. Returns the cause of their loss, if any. */
uint8_t get_results(struct fields *in, struct result_counts counts, struct stamp_buffer *buffer,
                    struct report *report);

/* When a submit's stamps can have been taken. */
struct time_window submit_window(const struct source *source, uint64_t submit_ticks,
                                 uint64_t results_ticks);

#endif
