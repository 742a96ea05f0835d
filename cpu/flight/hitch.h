/* Finds frames whose CPU or GPU time passes GPUZONE_ON_HITCH. It sees records as they are written
 * out, so it costs the recording threads nothing. Any thread. */
#ifndef GPUZONE_CPU_FLIGHT_HITCH_H
#define GPUZONE_CPU_FLIGHT_HITCH_H

#include "cpu/flight/bytes.h"
#include "format/busy.h"
#include "format/fields.h"

/* Returns 0 or an error number. */
int hitch_open(void);
void hitch_reset_in_child(void);

/* Takes the fields of a RECORD_NAME. */
void hitch_note_name(struct fields fields);

void hitch_note_frame_mark(uint64_t series_name, uint64_t ticks, bool follows_pause);
void hitch_note_frame(uint64_t start_ticks, uint64_t end_ticks);

void hitch_note_bytes(size_t size);

/* Adds GPU work to its frames. Every frame that ended before `written_ticks` has been noted. */
void hitch_place_work(uint64_t written_ticks);

/* Whether there has been a hitch, and enough after it. With `now`, that is not waited for. */
bool hitch_is_ready(bool now);

/* Call once a copy of the trace holds the hitch, so that the next one can be found. */
void hitch_forget(void);

/* What is known of one queue's busy time. Starts as zeros. The gpu_time_ functions each take a
 * record's time and fields, under the trace file's lock. */
struct flight_gpu_time {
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
bool gpu_time_note(struct flight_gpu_time *queue, uint64_t type, uint64_t ticks,
                   struct fields fields);

void gpu_time_note_results(struct flight_gpu_time *queue, uint64_t submit_ticks, uint64_t ticks,
                           struct fields fields);

#endif
