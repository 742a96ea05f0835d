/* Delivers the time in which an OpenGL queue was busy, by the rule of format/busy.h. */
#ifndef GPUZONE_TRACE_GPU_BUSY_H
#define GPUZONE_TRACE_GPU_BUSY_H

#include "format/busy.h"
#include "trace/reading.h"

/* Starts as zeros. Each call does nothing on a queue of another API. */
struct gpu_busy {
    struct busy_log log;
    struct busy_span last;
    bool holds_last; /* it is not delivered yet, since the next may add to it */
};

void gpu_busy_add_submit(struct gpu_busy *busy, struct reading *reading,
                         const struct stream *stream, const struct submit_record *submit,
                         uint64_t ticks);

/* `times` is NULL if the submit's stamps are lost. */
void gpu_busy_add_results(struct gpu_busy *busy, struct reading *reading,
                          const struct stream *stream, uint64_t submit,
                          const struct fitted_time *times, size_t count);

/* Delivers what is held, and frees the rest. */
void gpu_busy_finish(struct gpu_busy *busy, struct reading *reading, const struct stream *stream);

#endif
