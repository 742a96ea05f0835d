/* One stream's share of the checkpoint: the records that a trace starting now would have to
 * restate. */
#ifndef GPUZONE_CPU_FLIGHT_STREAM_CHECKPOINT_H
#define GPUZONE_CPU_FLIGHT_STREAM_CHECKPOINT_H

#include "cpu/flight/gpu_time.h"
#include "cpu/flight/record_list.h"
#include "format/file.h"
#include "format/walk.h"

/* Starts as zero. */
struct stream_checkpoint {
    struct block_header next;   /* of the stream's next block */
    struct bytes fragments;     /* of a record that has not ended yet */
    struct record_list lasting; /* never replaced */
    struct record_list current; /* replaced by key; for a thread, its own stack of zones */
    struct bytes keyed;         /* record_lists of TRAIT_KEYED definitions, by hash */

    uint64_t last_ticks;
    bool in_fiber;
    uint64_t unkept_depth; /* open zones past the limit */
    uint64_t clock_samples;
    struct gpu_time gpu_time; /* of a queue */
};

/* Takes the stream's next record. False if out of memory. */
bool stream_checkpoint_note(struct stream_checkpoint *stream, const struct record *record);

/* The lists of kept records, in the order in which they are written. NULL after the last. */
struct record_list *stream_checkpoint_list(struct stream_checkpoint *stream, size_t index);

void stream_checkpoint_free(struct stream_checkpoint *stream);

#endif
