/* Connects a trace's modules, and frees them. */
#include "trace/trace.h"

#include "trace/gpu/queues.h"

struct trace *trace_create(const struct trace_parts *parts, trace_warning_fn *warn,
                           void *warn_context)
{
    struct trace *trace = calloc(1, sizeof *trace);
    if (!trace)
        return NULL;
    struct error_log *errors = &trace->errors;
    *errors = (struct error_log){.warn = warn, .warn_context = warn_context};
    trace->file = (struct block_file){errors, .parts = parts ? parts : &trace->own_parts};
    trace->compression.errors = trace->sites.errors = trace->stacks.errors = errors;
    trace->flows.errors = trace->processes.errors = trace->threads.errors = errors;
    trace->sink.errors = errors;
    trace->tracks =
        (struct tracks){.sink = &trace->sink, .definitions = &trace->definitions.tracks};
    return trace;
}

void trace_destroy(struct trace *trace)
{
    sink_free(&trace->sink);
    tracks_free(&trace->tracks);
    threads_free(&trace->threads);
    processes_free(&trace->processes);
    flows_free(&trace->flows);
    stacks_free(&trace->stacks);
    sites_free(&trace->sites);
    cuts_free(&trace->cuts);
    map_clear(&trace->shifts);
    definitions_free(&trace->definitions);
    queues_free(&trace->streams);
    free(trace->large_blocks.items);
    streams_free(&trace->streams);
    sources_free(&trace->sources);
    compression_free(&trace->compression);
    block_file_close(&trace->file);
    free(trace->scanned.items);
    trace_parts_close(&trace->own_parts);
    trace_parts_close(&trace->whole_definitions);
    free(trace);
}

struct trace *trace_unless_failed(struct trace *trace, struct trace_error *error)
{
    *error = trace ? trace->errors.error : (struct trace_error){"out of memory"};
    if (!trace || !trace->errors.failed)
        return trace;
    trace_destroy(trace);
    return NULL;
}
