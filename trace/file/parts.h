/* The files that are read as one trace, each with the size that it had at the last look. Usually
 * there is one; a running `gpuzone record` has one for each recorder. */
#ifndef GPUZONE_TRACE_FILE_PARTS_H
#define GPUZONE_TRACE_FILE_PARTS_H

#include "base/array.h"
#include "trace/error.h"

#include <stdio.h>

struct trace_part {
    char *path;
    FILE *handle; /* it still serves once the file is removed or replaced */
    uint64_t size;
    bool is_growing; /* a writer may add to it */
};

/* Starts as zeros. */
struct trace_parts {
    ARRAY(struct trace_part) all;
    bool is_borrowed; /* its paths and handles are another's */
    bool is_followed; /* its reader expects it to grow, and needs no warning of that */
};

/* Opens a file, and checks its header. `has_writer`: it has one outside the program, unless a pool
 * lies beside it. False, with `error` set, if it is no trace. */
bool trace_parts_add(struct trace_parts *parts, const char *path, bool has_writer,
                     struct trace_error *error);
/* A copy that keeps the present sizes. The original must outlive it. False if out of memory. */
bool trace_parts_borrow(struct trace_parts *copy, const struct trace_parts *original);
void trace_parts_close(struct trace_parts *parts);

/* Takes the part's present size. Returns whether its path now leads to another file, as after a
 * flight recorder's turn. */
bool trace_part_look(struct trace_part *part, bool has_writer);

uint64_t trace_parts_size(const struct trace_parts *parts);

#endif
