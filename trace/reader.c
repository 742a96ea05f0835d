/* Opens and closes a trace. Opening is two passes, scan.c and survey.c; reading.c is the third. */
#include "trace/reader.h"

#include "trace/cuts.h"
#include "trace/flows.h"
#include "trace/scan.h"
#include "trace/streams.h"
#include "trace/survey.h"
#include "trace/symbols.h"

struct trace *trace_open(const char *path, trace_warning_fn *warn, void *warn_context,
                         struct trace_error *error)
{
    struct trace *trace = trace_scan(path, warn, warn_context, error);
    if (!trace)
        return NULL;
    trace_survey(trace);
    cuts_settle(trace);
    *error = trace->report.error;
    if (!trace->report.failed)
        return trace;
    trace_close(trace);
    return NULL;
}

static void free_tracks(struct trace *trace)
{
    for (size_t i = 0; i < trace->processes.count; i++)
        free(trace->processes.items[i]);
    free(trace->processes.items);
    while (trace->threads) {
        struct thread *thread = trace->threads;
        trace->threads = thread->next;
        free(thread);
    }
}

static void free_stream(struct stream *stream)
{
    stream_release(stream);
    free(stream->steps.items);
    if (!stream->queue)
        return;
    if (stream->queue->fit)
        clock_fit_destroy(stream->queue->fit);
    for (size_t i = 0; i < LABEL_SCOPES; i++)
        free(stream->queue->labels[i].runs.items);
    free(stream->queue->arguments.items);
    free(stream->queue->numbered_name);
    free(stream->queue);
}

void trace_close(struct trace *trace)
{
    if (!trace)
        return;
    free_tracks(trace);
    flows_free(trace);
    cuts_free(trace);
    for (MAP_EACH(stream, stream, &trace->streams))
        free_stream(stream);
    for (MAP_EACH(source, source, &trace->sources)) {
        free(source->modules.items);
        if (source->clock)
            tick_map_destroy(source->clock);
    }
    symbols_free(trace);
    struct map *const maps[] = {
        &trace->streams,     &trace->sources,      &trace->definitions, &trace->sites,
        &trace->shifts,      &trace->stack_frames, &trace->functions,   &trace->fibers,
        &trace->tracks,      &trace->spare_tracks, &trace->load_names,  &trace->loss_totals,
        &trace->cause_names, &trace->pid_holders,  &trace->used_pids,   &trace->tids,
        &trace->used_tids,
    };
    for (size_t i = 0; i < sizeof maps / sizeof *maps; i++)
        map_clear(maps[i]);
    for (size_t i = 0; i < FACT_KINDS; i++)
        map_clear(&trace->facts[i]);
    compression_free(&trace->compression);
    block_file_close(&trace->file);
    free(trace);
}
