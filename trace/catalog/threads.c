/* Threads, from what the prepass learnt of streams. */
#include "trace/catalog/threads.h"

#include "trace/catalog/names.h"

/* How many of a tid's threads a stream tries to join. One per recorder in the process is enough. */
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
    /* A sampler's stream must not become a tid's first thread. */
    if (a->has_own_events != b->has_own_events)
        return COMPARE(b->has_own_events, a->has_own_events);
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->first_offset, b->first_offset);
}

/* The threads with one tid: more than one if two recorders saw the thread at once. */
struct tid_threads {
    struct map_entry entry; /* by process and tid */
    const char *name;
    uint32_t unique_tid;
    struct thread_entry *entries[MAX_THREAD_TRIES];
};

static struct tid_threads *threads_of_tid(struct threads *threads,
                                          const struct trace_process *process, uint32_t tid)
{
    struct tid_threads *same_tid =
        map_get_or_fail(&threads->by_tid, process, tid, sizeof *same_tid, threads->errors);
    if (same_tid && !same_tid->name) {
        same_tid->name = "";
        /* Viewers know a main thread by its having the process's id. */
        same_tid->unique_tid = id_take(
            &threads->used_tids, tid == process->os_pid ? process->pid : tid, threads->errors);
    }
    return same_tid;
}

static struct thread_entry *add_thread(struct threads *threads, const struct tid_threads *same_tid)
{
    struct thread_entry *thread = map_get_or_fail(&threads->all, NULL, map_count(&threads->all),
                                                  sizeof *thread, threads->errors);
    if (thread)
        thread->info = (struct trace_thread){.tid = (uint32_t)same_tid->entry.number,
                                             .process = same_tid->entry.owner,
                                             .name = same_tid->name,
                                             .group = "",
                                             .unique_tid = same_tid->unique_tid};
    return thread;
}

struct thread_entry *thread_observed(struct threads *threads, const struct trace_process *process,
                                     uint32_t tid)
{
    struct tid_threads *same_tid = threads_of_tid(threads, process, tid);
    if (same_tid && !same_tid->entries[0])
        same_tid->entries[0] = add_thread(threads, same_tid);
    return same_tid ? same_tid->entries[0] : NULL;
}

struct thread_entry *thread_of_fiber(struct threads *threads, const struct source *source,
                                     uint64_t id)
{
    struct thread_entry *fiber =
        map_get_or_fail(&threads->all, source, id, sizeof *fiber, threads->errors);
    if (fiber && !fiber->info.process)
        fiber->info = (struct trace_thread){.process = source->process, .fiber = id};
    return fiber;
}

/* Streams share a thread only if one follows the other. */
static void assign_thread(struct threads *threads, struct stream *stream)
{
    struct tid_threads *same_tid = threads_of_tid(threads, stream->source->process, stream->tid);
    if (!same_tid)
        return;
    struct thread_entry **slot = same_tid->entries;
    while (*slot && (*slot)->end_ns > stream->start_ns &&
           slot < &same_tid->entries[MAX_THREAD_TRIES - 1])
        slot++;
    if (!*slot || (*slot)->end_ns > stream->start_ns)
        *slot = add_thread(threads, same_tid);
    stream->thread = *slot;
    if (stream->thread)
        stream->thread->end_ns = stream->end_ns;
}

static void name_thread(struct threads *threads, const struct trace_process *process, uint32_t tid,
                        const char *name)
{
    struct tid_threads *same_tid = threads_of_tid(threads, process, tid);
    if (same_tid && name)
        same_tid->name = name;
}

/* The name that a thread gave itself wins over the one that a sampler saw. */
static void settle_names(struct threads *threads, struct processes *processes,
                         const struct definitions *definitions)
{
    for (MAP_EACH(definition, each, &definitions->task_names)) {
        const struct source *source = definition_source(each);
        const uint32_t pid = (uint32_t)(each->task_name.task >> 32),
                       tid = (uint32_t)each->task_name.task;
        const char *name = name_text(source, each->task_name.name, NULL);
        struct process_entry *process = process_observed(processes, source, pid, source->end_ns);
        if (process && tid)
            name_thread(threads, &process->info, tid, name);
        else if (process && process->info.is_observed)
            process->info.name = name ? name : "";
    }
    for (MAP_EACH(definition, each, &definitions->thread_names)) {
        const struct source *source = definition_source(each);
        name_thread(threads, source->process, (uint32_t)each->thread_name.tid,
                    name_text(source, each->thread_name.name, NULL));
    }
}

void threads_settle(struct threads *threads, struct processes *processes,
                    const struct definitions *definitions, const struct map *streams)
{
    settle_names(threads, processes, definitions);
    ARRAY(struct stream *) sorted = {0};
    for (MAP_EACH(stream, stream, streams)) {
        settle_stream_times(stream);
        if (stream->kind == STREAM_THREAD)
            check_memory(threads->errors, array_push(&sorted, stream));
    }
    array_sort(&sorted, compare_streams);
    for (size_t i = 0; i < sorted.count; i++)
        assign_thread(threads, sorted.items[i]);
    free(sorted.items);
}

void threads_free(struct threads *threads)
{
    map_clear(&threads->all);
    map_clear(&threads->by_tid);
    map_clear(&threads->used_tids);
}
