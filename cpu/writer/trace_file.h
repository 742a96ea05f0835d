/* Where blocks go: the trace file, or the program's sink. A process has one at a time. */
#ifndef GPUZONE_CPU_WRITER_TRACE_FILE_H
#define GPUZONE_CPU_WRITER_TRACE_FILE_H

#include "cpu/clock.h"
#include "cpu/writer/destination.h"
#include "format/file.h"
#include "format/pool.h"
#include "format/records.h"

#define DEFINITIONS_STREAM 1u

/* The time that a trace holds, by os_monotonic_ns(). `from_ns` is 0 if it still has its start. */
struct held_time {
    int64_t from_ns, to_ns;
};

/* All that the writer knows of the recorder. The writer runs in a thread of the program or, under
 * `gpuzone record`, in a process of the command, and each fills this in its own way. */
struct writer_input {
    struct pool_header *header;
    const uint64_t *tree_request; /* the mailbox's: see format/capture.h. Or NULL */
    /* Appends the full chunks to the trace, or everything that is recorded so far. */
    void (*drain)(bool everything);
    /* Adds a record to the definitions. */
    void (*define)(enum record_type type, uint64_t ticks, const void *fields, size_t size);
    /* Sends every thread's next inline record to the library. */
    void (*divert)(void);
    /* Tells the recorder that nothing more will be written. */
    void (*end_early)(void);
    /* May be NULL. True if another will add to a whole snapshot, and then rename it to `path`. */
    bool (*hand_over)(const struct os_file *snapshot, const char *path, struct held_time held);
};

/* Creates the trace, never replacing a file. Returns 0 or an error number, and explains it. */
int trace_file_create(struct destination *destination);

/* Call one of these two next. Discarding removes the file, and explains the error. */
void trace_file_begin(const struct writer_input *input);
void trace_file_discard(int error);

/* Ends the trace with that sample as its last. Without one, the ending is that of a process which
 * died or was cut off, and whose pool the reader will not get. False if a write had failed. */
bool trace_file_close(const struct clock_sample *stop);

void trace_file_reset_in_child(void);

uint64_t trace_file_source(void);
const struct trace_owner *trace_file_owner(void);

/* Whether the trace has a size limit. That is kept in whole blocks, so they should be small. */
bool trace_file_is_bounded(void);

/* Whether a failed write, or the size limit, has ended the recording. */
bool trace_file_has_ended(void);

/* Any thread. After one failure every later call fails too. */
bool trace_file_append(const void *block, size_t size);

/* For the command's writer, which numbers the definitions' blocks itself: the position of the next
 * one, and appending one of a single record. */
uint64_t trace_file_definitions_position(void);
void trace_file_define(enum record_type type, uint64_t ticks, const void *fields, size_t size);

/* Paused time does not count towards what a flight recorder keeps. */
void trace_file_set_paused(bool is_paused);

/* Ends the recording, and says why. */
void trace_file_fail(int error);

/* A second handle on the trace as it is now. Whoever gets one closes its file. */
struct trace_copy {
    struct os_file file;
    struct block_header next_definitions;
    uint64_t drained_ticks; /* it holds every stream up to then; 0 if that is not known */
    struct held_time held;
};

/* Returns 0 or an error number. */
int trace_copy_take(struct trace_copy *copy, uint64_t drained_ticks);

/* Gives the trace that holds the oldest unsaved hitch: one that rotation has replaced since, or, if
 * `drained_ticks` is not 0, the present one. False if there is neither; else sets *error. */
bool trace_copy_of_hitch(struct trace_copy *copy, uint64_t drained_ticks, int *error);

/* Appends what ends a trace: the losses, a last clock sample and the mark of a clean stop. */
int trace_copy_end(const struct trace_copy *copy, struct os_file *file);

/* Call cpu/flight/excerpt.h under the trace's lock. `action` is an enum excerpt_action. A begin
 * takes `own_file`, an end takes the fields of a RECORD_PROCESS in `bytes`, and a read fills
 * `bytes`. */
int trace_excerpt_serve(uint32_t action, const struct os_file *own_file, uint64_t drained_ticks,
                        void *bytes, size_t *size);
bool trace_excerpt_catch_up(void);

#endif
