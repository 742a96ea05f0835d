/* Names the calls of a stack: function, module, file and line, with the functions inlined there. */
#ifndef GPUZONE_OS_LINUX_COMMAND_SAMPLER_FRAMES_H
#define GPUZONE_OS_LINUX_COMMAND_SAMPLER_FRAMES_H

#include "os/linux/command/sampler/unwind.h"

/* Starts as zeros, but for `visitor`. map_clear() frees `known`. */
struct frame_namer {
    const struct os_system_visitor *visitor;
    struct map known;
};

/* These two drop a frame that does not fit. */
void frames_add_call(struct os_sample *sample, struct frame_namer *namer, struct stack_call call);

/* A frame that stands for no code in particular, such as "[kernel]". */
void frames_add_label(struct os_sample *sample, struct frame_namer *namer, const char *label);

#endif
