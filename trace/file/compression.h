/* Blocks whose payload is compressed. Not for the traced program: it needs libzstd. */
#ifndef GPUZONE_TRACE_FILE_COMPRESSION_H
#define GPUZONE_TRACE_FILE_COMPRESSION_H

#include "trace/file/blocks.h"

/* Starts as zeros, but for `errors`. */
struct compression {
    struct error_log *errors;
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *expander;
    ARRAY(uint8_t) compressed, expanded;
};

/* Compresses a plain block, unless that gains nothing. The payload lasts until the next call. */
void block_compress(struct compression *compression, struct block *block);

/* The records of any block, until the next call. None, with `overrun` set, if it is corrupt. */
struct fields block_expand(struct compression *compression, const struct block *block);

void compression_free(struct compression *compression);

#endif
