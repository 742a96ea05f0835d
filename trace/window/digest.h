/* A trace's definitions and notes, gathered in temporary files that are traces themselves. A window
 * is opened with one of them as its first part, and so need not copy them. */
#ifndef GPUZONE_TRACE_WINDOW_DIGEST_H
#define GPUZONE_TRACE_WINDOW_DIGEST_H

#include "trace/file/compression.h"

/* A temporary file that only grows, and how much of it can be read. */
struct digest_file {
    FILE *handle;
    uint64_t size;
};

struct definitions_digest {
    struct digest_file whole;
    /* Less the blocks that come as time passes: those of only clock samples and loss totals. */
    struct digest_file brief;
};

/* digest_close() is due also if this fails. */
bool digest_open(struct definitions_digest *digest, struct error_log *errors);
void digest_close(struct definitions_digest *digest);

/* Takes a block with its payload. `left_out` starts as 0, and is kept for the block's stream; it is
 * NULL for a block that must stay as it is. */
void digest_add(struct definitions_digest *digest, struct compression *compression,
                struct block block, uint64_t *left_out);

/* Makes what has been added readable. */
void digest_flush(struct definitions_digest *digest, struct error_log *errors);

/* Adds the file as a part that does not depend on the digest's lasting. */
bool digest_file_share(struct digest_file file, struct trace_parts *parts,
                       struct error_log *errors);

/* An empty temporary file; or NULL, with the failure logged. */
FILE *temporary_file_open(struct error_log *errors);
/* Returns its size. */
uint64_t temporary_file_flush(FILE *file, struct error_log *errors);

#endif
