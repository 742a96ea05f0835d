/* Names the calls of a stack: function, module, file and line, with the functions inlined there. */
#ifndef GPUZONE_CLI_RECORD_SAMPLE_FRAMES_H
#define GPUZONE_CLI_RECORD_SAMPLE_FRAMES_H

#include "cli/record/sample/part.h"
#include "cli/record/sample/unwind.h"

/* Names are ids in the part, or 0. */
struct frame {
    uint32_t function;
    uint32_t module;
    uint32_t file;
    uint32_t line;
};

/* Innermost first. One more than fits is dropped. */
struct frames {
    size_t count;
    struct frame items[STACK_MAX_DEPTH];
};

/* Starts as zeros, but for `part`. map_clear() frees `known`. */
struct frame_namer {
    struct part *part;
    struct map known;
};

void frames_add_call(struct frames *frames, struct frame_namer *namer, struct call call);

/* A frame that stands for no code in particular, such as "[kernel]". */
void frames_add_label(struct frames *frames, struct frame_namer *namer, const char *label);

#endif
