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

struct trace {
    struct error_log errors;
    struct block_file file;
    struct compression compression;
    struct map sources; /* of struct source */
    struct map streams; /* of struct stream */
    large_blocks large_blocks;
    uint64_t damage;       /* damaged places that belong to no known source */
    uint64_t noted_damage; /* the same, in the files that this one was joined from */
    uint64_t whole_size;   /* of the file; for a window, of the one that it lies in */
    bool ends_silently;    /* for a follower: what is open at the end, and losses, are held back */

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

/* NULL if out of memory. The caller opens the file next, before anything can destroy the trace. */
struct trace *trace_create(trace_warning_fn *warn, void *warn_context);
void trace_destroy(struct trace *trace);

/* Ends a step of opening: sets `error`, and returns the trace, or destroys it if the step failed.
 */
struct trace *trace_unless_failed(struct trace *trace, struct trace_error *error);

#endif
