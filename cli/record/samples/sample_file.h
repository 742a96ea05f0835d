/* A source of samples that is being appended to a file. Its ticks are ns of os_monotonic_ns(). */
#ifndef GPUZONE_CLI_RECORD_SAMPLES_SAMPLE_FILE_H
#define GPUZONE_CLI_RECORD_SAMPLES_SAMPLE_FILE_H

#include "format/block_builder.h"
#include "format/losses.h"
#include "os/files.h"

enum { SAMPLE_BLOCK_SIZE = BLOCK_BUFFER_SIZE(65536) };

/* Room for the fields of any record in it. */
enum {
    SAMPLE_FIELDS_SIZE =
        sample_record_max_size + STACK_MAX_DEPTH * sample_frame_max_size + NAME_MAX_SIZE
};

struct sample_file {
    struct os_file file;
    int error; /* the first; nothing is written after it */
    uint64_t start_ns;
    uint64_t last_ns;    /* of the records so far */
    uint64_t written_ns; /* the file has the events before then */
    uint64_t written_losses[LOSS_CAUSE_LIMIT];
    struct block_builder definitions, events;
    uint8_t buffers[2][SAMPLE_BLOCK_SIZE];
};

/* Takes over the file, and begins a new source in it; in an empty one, a trace. `tid` is the thread
 * that the events' stream is said to be of. */
struct sample_file *sample_file_begin(const struct os_file *to, uint32_t tid, uint64_t start_ns);

/* Adds a definition or an event, which was over by `ns`, with the fields [fields, end). */
void sample_file_add(struct sample_file *file, enum record_type type, uint64_t ns,
                     const uint8_t *fields, const uint8_t *end);

/* A later one renames the process. */
void sample_file_describe(struct sample_file *file, const struct process_record *process);
void sample_file_add_clock(struct sample_file *file, uint64_t ns);

/* Writes all that has been added, and the totals of losses by cause. */
void sample_file_flush(struct sample_file *file, const uint64_t *losses);
void sample_file_end(struct sample_file *file, const uint64_t *losses, uint64_t end_ns);

/* Closes the file too. */
void sample_file_free(struct sample_file *file);

#endif
