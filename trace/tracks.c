/* Threads and queues, from what the survey learned of sources and streams. */
#include "trace/tracks.h"

#include "trace/definitions.h"
#include "trace/names.h"
#include "trace/processes.h"

#include <inttypes.h>
#include <stdio.h>

/* How many of a tid's tracks a stream tries to join. One per recorder in the process will do. */
#define MAX_THREAD_TRIES 8u

static void settle_stream_times(struct stream *stream)
{
    const struct source *source = stream->source;
    stream->end_ns = stream->ended ? source_ns(source, stream->last_ticks) : source_end_ns(source);
    stream->start_ns = stream->first_ticks <= stream->last_ticks
                           ? source_ns(source, stream->first_ticks)
                           : stream->end_ns;
}

static int compare_streams(const void *left, const void *right)
{
    const struct stream *a = *(struct stream *const *)left;
    const struct stream *b = *(struct stream *const *)right;
    if (a->is_own != b->is_own) /* so that an observer's stream takes no thread's first track */
        return COMPARE(b->is_own, a->is_own);
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->first_offset, b->first_offset);
}

/* The tracks of one tid: more than one if two recorders saw the thread at once. */
struct tid_tracks {
    struct map_entry entry; /* by process and tid */
    const char *name;
    uint32_t unique_tid;
    struct thread *threads[MAX_THREAD_TRIES];
};

struct thread *thread_add(struct trace *trace, struct trace_thread track)
{
    struct thread *thread = malloc(sizeof *thread);
    if (!check_memory(&trace->report, thread))
        return NULL;
    *thread = (struct thread){.track = track, .next = trace->threads};
    return trace->threads = thread;
}

static struct tid_tracks *tracks_of(struct trace *trace, const struct trace_process *process,
                                    uint32_t tid)
{
    struct tid_tracks *tracks = map_get(&trace->tids, process, tid, sizeof *tracks, &trace->report);
    if (tracks && !tracks->name) {
        tracks->name = "";
        /* Viewers know a main thread by its having the process's id. */
        tracks->unique_tid =
            id_take(trace, &trace->used_tids, tid == process->os_pid ? process->pid : tid);
    }
    return tracks;
}

static struct thread *add_track(struct trace *trace, const struct tid_tracks *tracks)
{
    return thread_add(trace, (struct trace_thread){
                                 .tid = (uint32_t)tracks->entry.key.number,
                                 .process = tracks->entry.key.owner,
                                 .name = tracks->name,
                                 .group = "",
                                 .unique_tid = tracks->unique_tid,
                             });
}

struct thread *thread_observed(struct trace *trace, const struct trace_process *process,
                               uint32_t tid)
{
    struct tid_tracks *tracks = tracks_of(trace, process, tid);
    if (tracks && !tracks->threads[0])
        tracks->threads[0] = add_track(trace, tracks);
    return tracks ? tracks->threads[0] : NULL;
}

/* Streams share a track only if one follows the other. */
static void assign_thread(struct trace *trace, struct stream *stream)
{
    struct tid_tracks *tracks = tracks_of(trace, stream->source->process, stream->tid);
    if (!tracks)
        return;
    struct thread **slot = tracks->threads;
    while (*slot && (*slot)->end_ns > stream->start_ns &&
           slot < &tracks->threads[MAX_THREAD_TRIES - 1])
        slot++;
    if (!*slot || (*slot)->end_ns > stream->start_ns)
        *slot = add_track(trace, tracks);
    stream->thread = *slot;
    if (stream->thread)
        stream->thread->end_ns = stream->end_ns;
}

static void name_thread(struct trace *trace, const struct trace_process *process,
                        const struct fact *name)
{
    struct tid_tracks *tracks = tracks_of(trace, process, (uint32_t)name->entry.key.number);
    if (tracks)
        tracks->name = name_text(trace, fact_source(name), name->values[0], tracks->name);
}

/* The name that a thread gave itself wins over the one that an observer saw. */
static void settle_names(struct trace *trace)
{
    for (MAP_EACH(fact, name, &trace->facts[FACT_TASK_NAME])) {
        const struct source *source = fact_source(name);
        struct process *process = process_observed(
            trace, source, (uint32_t)(name->entry.key.number >> 32), source->end_ns);
        if (process && (uint32_t)name->entry.key.number)
            name_thread(trace, &process->track, name);
        else if (process && process->track.is_observed)
            process->track.name = name_text(trace, source, name->values[0], "");
    }
    for (MAP_EACH(fact, name, &trace->facts[FACT_THREAD_NAME]))
        name_thread(trace, fact_source(name)->process, name);
}

static void settle_threads(struct trace *trace)
{
    ARRAY(struct stream *) streams = {0};
    for (MAP_EACH(stream, stream, &trace->streams)) {
        settle_stream_times(stream);
        if (stream->kind == STREAM_THREAD)
            check_memory(&trace->report, array_push(&streams, stream));
    }
    if (streams.count)
        qsort(streams.items, streams.count, sizeof *streams.items, compare_streams);
    for (size_t i = 0; i < streams.count; i++)
        assign_thread(trace, streams.items[i]);
    free(streams.items);
}

struct queue_name {
    struct map_entry entry; /* by process and text */
    uint32_t uses;
};

/* The second queue with a name becomes "NAME #2", unless that is taken too. */
static void number_queue(struct trace *trace, struct map *names, struct queue *queue)
{
    const struct trace_process *process = queue->track.process;
    const char *plain = queue->track.name;
    struct queue_name *first =
        map_get(names, process, text_hash(plain), sizeof *first, &trace->report);
    for (struct queue_name *name = first; name && name->uses++ > 0;) {
        first->uses += name != first;
        char *numbered;
        if (!check_memory(&trace->report,
                          asprintf(&numbered, "%s #%" PRIu32, plain, first->uses) >= 0))
            return;
        free(queue->numbered_name);
        queue->track.name = queue->numbered_name = numbered;
        name = map_get(names, process, text_hash(numbered), sizeof *name, &trace->report);
    }
}

/* In the order of their creation. */
static int compare_queues(const void *left, const void *right)
{
    const struct stream *a = *(struct stream *const *)left;
    const struct stream *b = *(struct stream *const *)right;
    if (a->source->start_ns != b->source->start_ns)
        return COMPARE(a->source->start_ns, b->source->start_ns);
    if (a->source != b->source)
        return COMPARE(a->source->id, b->source->id);
    return a->queue->id != b->queue->id ? COMPARE(a->queue->id, b->queue->id)
                                        : COMPARE(a->first_offset, b->first_offset);
}

static void settle_queues(struct trace *trace)
{
    ARRAY(struct stream *) streams = {0};
    for (MAP_EACH(stream, stream, &trace->streams)) {
        struct queue *queue = stream->queue;
        if (!queue)
            continue;
        if (!queue->fit)
            queue->track =
                (struct trace_queue){.api = "unknown", .name = UNNAMED, .device = "", .driver = ""};
        queue->track.process = stream->source->process;
        if (queue->has_zones)
            check_memory(&trace->report, array_push(&streams, stream));
    }
    if (streams.count)
        qsort(streams.items, streams.count, sizeof *streams.items, compare_queues);
    struct map names = {0};
    for (size_t i = 0; i < streams.count; i++)
        number_queue(trace, &names, streams.items[i]->queue);
    map_clear(&names);
    free(streams.items);
}

struct queue_by_id {
    struct map_entry entry; /* by source and id */
    struct queue *queue;
};

static void add_queue_argument(struct trace *trace, struct queue *queue, const struct fact *info)
{
    struct trace_argument argument = {
        name_text(trace, fact_source(info), (uint32_t)info->entry.key.number, UNNAMED),
        .type = TRACE_DOUBLE};
    memcpy(&argument.double_value, info->values, sizeof argument.double_value);
    check_memory(&trace->report, array_push(&queue->arguments, argument));
    queue->track.arguments = queue->arguments.items;
    queue->track.argument_count = queue->arguments.count;
}

static void settle_queue_arguments(struct trace *trace)
{
    struct map queues = {0};
    for (MAP_EACH(stream, stream, &trace->streams)) {
        struct queue_by_id *found =
            stream->queue
                ? map_get(&queues, stream->source, stream->queue->id, sizeof *found, &trace->report)
                : NULL;
        if (found)
            found->queue = stream->queue;
    }
    for (MAP_EACH(fact, info, &trace->facts[FACT_QUEUE_INFO])) {
        const struct queue_by_id *found =
            map_find(&queues, fact_source(info), info->entry.key.number >> 32);
        if (found)
            add_queue_argument(trace, found->queue, info);
    }
    map_clear(&queues);
}

void tracks_settle(struct trace *trace)
{
    processes_settle(trace);
    if (trace->report.failed)
        return;
    settle_names(trace);
    settle_threads(trace);
    settle_queues(trace);
    settle_queue_arguments(trace);
}
