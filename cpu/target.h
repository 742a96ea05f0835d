/* Where a trace goes, by the options or else the variables, and what it says about its process.
 * With the session's lock. */
#ifndef GPUZONE_CPU_TARGET_H
#define GPUZONE_CPU_TARGET_H

#include "cpu/writer/destination.h"
#include "format/codec.h"

#include <gpuzone/gpuzone.h>

/* Must not move, since the destination points into it. */
struct target {
    struct destination destination; /* its `owner` is filled in when the file is created */
    uint32_t session_name;
    int (*sink)(void *context, const void *data, size_t size);
    void *sink_context;
};

/* `pattern` is as in GPUZONE_OUTPUT, may be NULL, and serves if the options give no path. A failure
 * is explained on stderr. */
bool target_choose(struct target *target, const gpuzone_options *options, const char *pattern);

/* Asks the system about the process now, since a sandbox may forbid it later. The functions below
 * use the answers. Returns os_process_instance(). */
uint64_t identity_read(void);

struct trace_owner identity_as_owner(void);

/* Writes the fields of a RECORD_PROCESS, and returns their size. */
size_t identity_put(uint8_t fields[process_record_max_size], uint32_t session_name);

#endif
