/* All that the writer knows of the recorder. The writer runs in a thread of the program or, under
 * `gpuzone record`, in a process of the command, and each fills this in its own way. */
#ifndef GPUZONE_CPU_WRITER_INPUT_H
#define GPUZONE_CPU_WRITER_INPUT_H

#include "format/pool.h"
#include "format/records.h"

#include <stdbool.h>

struct feed {
    struct pool_header *header;
    /* Appends the full chunks to the trace, or everything that is recorded so far. */
    void (*drain)(bool everything);
    /* Adds a record to the definitions. */
    void (*define)(enum record_type type, uint64_t ticks, const void *fields, size_t size);
    /* Tells the recorder that nothing more will be written. */
    void (*end_early)(void);
};

#endif
