/* Writes the chosen pieces of an index as a trace. Each run of the others is replaced by a few
 * stand-in records, which leave the reader as the run would have, and lie outside the window. */
#ifndef GPUZONE_TRACE_WINDOW_COPY_H
#define GPUZONE_TRACE_WINDOW_COPY_H

#include "trace/file/writing.h"
#include "trace/window/choose.h"

/* Every block gets that `span`. */
void pieces_copy(struct trace_index *index, const struct choice *choice, uint32_t span,
                 struct block_writer *writer);

#endif
