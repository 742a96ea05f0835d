/* Decodes a queue's submits and results, the same way for the prepass and for a read. */
#ifndef GPUZONE_TRACE_GPU_QUEUE_RECORDS_H
#define GPUZONE_TRACE_GPU_QUEUE_RECORDS_H

#include "format/marks.h"
#include "trace/file/streams.h"

/* The cause of a STAMP_LOST; else LOSS_NONE. */
static inline uint8_t mark_loss_cause(const struct gpu_mark *mark)
{
    return mark->stamp == STAMP_LOST ? loss_cause_of_field(mark->cause) : LOSS_NONE;
}

/* What a submit's results must hold. */
struct result_counts {
    size_t stamps;
    size_t values;
};

struct decoded_submit {
    uint64_t id;
    uint32_t tid;
    struct fields marks;
    struct result_counts counts;
    bool has_begins;
    bool has_labels; /* their begins or ends */
};

/* Decodes a RECORD_QUEUE_SUBMIT. False if it is malformed, in any of its marks too. */
bool submit_get(struct fields *in, struct decoded_submit *submit);

/* Room for one submit's results, used again and again. */
struct stamp_buffer {
    ARRAY(uint64_t) stamps;
    ARRAY(uint64_t) values;
    ARRAY(struct fitted_time) times;
};

void stamp_buffer_free(const struct stamp_buffer *buffer);

/* Decodes the tail of a RECORD_QUEUE_RESULTS. Returns the cause of their loss, if any. */
uint8_t results_decode(const struct queue_results_record *record, struct fields *in,
                       struct result_counts counts, struct stamp_buffer *buffer,
                       struct error_log *errors);

/* When a submit's stamps can have been taken. */
struct time_window submit_window(const struct source *source, uint64_t submit_ticks,
                                 uint64_t results_ticks);

/* Sets the times of the buffer's first `count` stamps: to those in `rest`, which is what follows
 * the values in a cut, or else by the queue's fit. */
void results_fit(const struct stream *stream, struct fields rest, size_t count,
                 uint64_t submit_ticks, uint64_t results_ticks, struct stamp_buffer *buffer);

/* Writes those times for a cut, and returns the byte after them. */
uint8_t *fitted_times_put(uint8_t *out, const struct source *source,
                          const struct stamp_buffer *buffer, size_t count);

#endif
