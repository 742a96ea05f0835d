/* Finds frames whose CPU or GPU time passes GPUZONE_ON_HITCH. It sees records as they are written
 * out, so it costs the recording threads nothing. Any thread. */
#ifndef GPUZONE_CPU_FLIGHT_HITCH_H
#define GPUZONE_CPU_FLIGHT_HITCH_H

#include "format/fields.h"

/* Returns 0 or an error number. */
int hitch_open(void);
void hitch_reset_in_child(void);

/* Takes the fields of a RECORD_NAME. */
void hitch_note_name(struct fields fields);

void hitch_note_frame_mark(uint64_t series_name, uint64_t ticks);
void hitch_note_frame(uint64_t start_ticks, uint64_t end_ticks);

struct gpu_work {
    uint32_t stream;
    uint64_t submit_ticks;
    uint64_t done_ticks;
    int64_t busy_ns;
    bool continues; /* it is more of the work before it */
    bool joins;     /* and surely of the same frame */
};

void hitch_note_gpu_work(struct gpu_work work);
void hitch_note_bytes(size_t size);

/* Adds GPU work to its frames. Every frame that ended before `written_ticks` has been noted. */
void hitch_place_work(uint64_t written_ticks);

/* Whether there has been a hitch, and enough after it. With `now`, that is not waited for. */
bool hitch_is_ready(bool now);

/* Call once a copy of the trace holds the hitch, so that the next one can be found. */
void hitch_forget(void);

#endif
