/* Where the program wants a trace, and under what name: its options, and else the variables. */
#ifndef GPUZONE_CPU_TARGET_H
#define GPUZONE_CPU_TARGET_H

#include "cpu/writer/outlet.h"

#include <gpuzone/gpuzone.h>

/* Must not move, since the outlet points into it. */
struct target {
    struct outlet outlet; /* its `owner` is filled in when the file is created */
    uint32_t session_name;
    int (*sink)(void *context, const void *data, size_t size);
    void *sink_context;
};

/* `pattern` is as in GPUZONE_OUTPUT, may be NULL, and serves if the options give no path. A failure
 * is explained on stderr. */
bool target_choose(struct target *target, const gpuzone_options *options, const char *pattern);

#endif
