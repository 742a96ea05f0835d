/* An open trace: the state of each module that outlives a read. Only the passes (scan.c, prepass.c
 * and pass.c) and what copies a trace see the whole; they hand each module the pieces it needs. */
#ifndef GPUZONE_TRACE_TRACE_H
#define GPUZONE_TRACE_TRACE_H

#include "trace/catalog/flows.h"
#include "trace/catalog/names.h"
#include "trace/catalog/stacks.h"
#include "trace/catalog/tasks.h"
#include "trace/catalog/tracks.h"
#include "trace/cuts.h"
#include "trace/file/read_ahead.h"

struct scanned_part {
    uint64_t offset; /* where the scan goes on; 0 before it began */
    bool has_blocks;
    bool is_finished; /* its writer was gone at the last scan */
};

struct trace {
    struct error_log errors;
    struct trace_parts own_parts;
    /* Of a window, whose first part has them less the clock samples: see trace/window/digest.h. */
    struct trace_parts whole_definitions;
    struct block_file file;
    ARRAY(struct scanned_part) scanned; /* by part */
    struct compression compression;
    struct map sources; /* of struct source */
    struct map streams; /* of struct stream */
    large_blocks large_blocks;
    size_t queue_count;
    uint64_t damage;       /* damaged places that belong to no known source */
    uint64_t noted_damage; /* the same, in the files that this one was joined from */
    uint64_t whole_size;   /* of the file; for a window, of the one that it lies in */

    struct definitions definitions;
    struct map shifts; /* see hosts.h */
    struct cuts cuts;
    struct sites sites;
    struct stacks stacks;
    struct flows flows;
    struct processes processes;
    struct threads threads;
    struct tracks tracks;
    struct sink sink;
};

/* The parts must outlive the trace; NULL stands for its `own_parts`. NULL if out of memory. */
struct trace *trace_create(const struct trace_parts *parts, trace_warning_fn *warn,
                           void *warn_context);
void trace_destroy(struct trace *trace);

/* Ends a step of opening: sets `error`, and returns the trace, or destroys it if the step failed.
 * Accepts the NULL of trace_create(). */
struct trace *trace_unless_failed(struct trace *trace, struct trace_error *error);

#endif
