/* Writes a trace file, block by block, for commands that copy or cut a trace. */
#ifndef GPUZONE_TRACE_FILE_WRITING_H
#define GPUZONE_TRACE_FILE_WRITING_H

#include "trace/file/compression.h"

#include <stdio.h>

struct block_writer {
    FILE *output; /* or NULL, with `write` */
    struct error_log *errors;
    struct compression compression;
    bool stays_plain; /* nothing is compressed */
    void (*write)(void *context, const void *bytes, size_t size);
    void *context;
};

static inline struct block_writer block_writer_start(FILE *output, struct error_log *errors)
{
    return (struct block_writer){output, errors, .compression.errors = errors};
}

void block_writer_add_file_header(struct block_writer *writer);

/* Compresses the block, where that makes it smaller. */
void block_writer_add(struct block_writer *writer, struct block block);

/* Adds all the blocks that a scan found in the file. */
void block_writer_add_all(struct block_writer *writer, struct block_file *file);

/* block_writer_add() as the `write` of a block_builder, whose context is the writer. */
int block_writer_add_built(void *writer, const void *bytes, size_t size);

/* Adds a note on the file as a whole: one record, whose fields are [fields, end). */
void block_writer_add_note(struct block_writer *writer, uint8_t type, const uint8_t *fields,
                           const uint8_t *end);

/* Notes `count` damaged places that left no gap in a stream, and so would not show in the copy. */
void block_writer_add_damage(struct block_writer *writer, uint64_t count);

/* Ends each source that is still recording as a snapshot would, so that the copy shows no crash. */
void block_writer_add_endings(struct block_writer *writer, const struct map *sources);

/* Flushes the output, and frees the writer. False, with `error` set, if anything has failed. */
bool block_writer_finish(struct block_writer *writer, struct trace_error *error);

#endif
