/* The frames of call stacks, each kept once. */
#ifndef GPUZONE_TRACE_CATALOG_STACKS_H
#define GPUZONE_TRACE_CATALOG_STACKS_H

#include "trace/file/source.h"

/* Starts as zeros, but for `errors`. */
struct stacks {
    struct error_log *errors;
    struct map frames, functions, symbol_files;
};

void stacks_free(struct stacks *stacks);

/* The kept copy of a frame whose strings live as long as the trace. A function that is NULL is
 * shown by its address. NULL if out of memory, as for the next. */
const struct trace_stack_frame *stack_frame_named(struct stacks *stacks,
                                                  struct trace_stack_frame frame);

/* The frame of an address in the source's process, by the modules that it had at `ticks`. */
const struct trace_stack_frame *stack_frame_at(struct stacks *stacks, const struct source *source,
                                               uint64_t ticks, uint64_t address,
                                               bool is_return_address);

#endif
