/* A queue's busy time, by which a frame can be a hitch. Each call takes a record's time and fields.
 * Runs under the trace file's lock. */
#ifndef GPUZONE_CPU_FLIGHT_GPU_TIME_H
#define GPUZONE_CPU_FLIGHT_GPU_TIME_H

#include "cpu/flight/bytes.h"
#include "format/busy.h"

/* Starts as zeros. */
struct gpu_time {
    uint32_t id;
    double period_ns;
    uint64_t stamp_mask;
    uint64_t last_stamp;

    /* Of a queue on which each stamp is a submit of its own. */
    bool submits_each_stamp;
    bool holds_back;       /* the queue keeps commands until it is flushed */
    int64_t last_stamp_ns; /* on the host's clock; 0 if unknown */
    bool may_join;         /* the next busy span may be added to the last */
    uint64_t frames_begun;
    int64_t started_up_ns; /* when the second frame began */
    struct busy_log log;
    struct bytes log_memory;
};

void gpu_time_note_host_clock(uint64_t ticks, struct fields fields);

/* Takes any record of the queue, and passes over results. False if out of memory. */
bool gpu_time_note(struct gpu_time *queue, uint64_t type, uint64_t ticks, struct fields fields);

void gpu_time_note_results(struct gpu_time *queue, uint64_t submit_ticks, uint64_t ticks,
                           struct fields fields);

#endif
