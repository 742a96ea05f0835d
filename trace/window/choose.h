/* Chooses the pieces of a trace that a reader needs to give every event in a stretch of time. */
#ifndef GPUZONE_TRACE_WINDOW_CHOOSE_H
#define GPUZONE_TRACE_WINDOW_CHOOSE_H

#include "trace/window/index.h"

struct choice {
    int64_t from_ns, to_ns; /* both included */
    /* How much of a queue's work and clock samples on either side, for fitting its clock. */
    uint32_t spare_submits, spare_clock_samples;
    /* Only what numbers the frames. The pieces at the two times are split once. */
    bool is_outline;
    /* Gives up, and returns false, if it would have to decode more bytes of blocks. */
    uint64_t most_bytes;
    /* The same for about so many bytes of records, once they are expanded; 0: no limit. */
    uint64_t most_record_bytes;
    /* Leaves the reader wrong about locks and slices, which may need all that came before.
     * What it needs outside the stretch then does not count against `most_record_bytes`. */
    bool is_lean;
    /* Not 0: of each thread only the pieces that are wanted. See overview.h. */
    int64_t rough_ns;
};

/* Sets every piece's `is_chosen`, splitting those of which only some records are needed. */
bool pieces_choose(struct trace_index *index, const struct choice *choice);

#endif
