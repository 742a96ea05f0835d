/* The writer moves chunks into the trace, samples the host's clock and serves requests. It runs in
 * a thread of the program or, under `gpuzone record`, in a process of the command. So the code of
 * cpu/writer/ and cpu/flight/ knows the recorder only through the feed. */
#ifndef GPUZONE_CPU_WRITER_WRITER_H
#define GPUZONE_CPU_WRITER_WRITER_H

#include "format/pool.h"
#include "format/records.h"
#include "os/os.h"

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

extern struct feed feed;

/* After trace_file_create(). Returns 0 or an error number. */
int writer_open(struct feed new_feed);

/* Any thread. Writes everything that is recorded so far, and the losses that have grown. */
void writer_flush(void);

/* Does what is due, and returns when to call it again at the latest. One thread at a time. */
int64_t writer_turn(void);

/* Any thread, one at a time. Does what the header's `excerpt` asks for. A begin may be given the
 * program's own file. */
void writer_serve_excerpt(const struct os_file *own_file);

#endif
