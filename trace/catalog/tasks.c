/* Processes and threads, from what the scan and the prepass learnt of sources and streams. */
#include "trace/catalog/tasks.h"

#include "trace/catalog/names.h"
#include "trace/catalog/pauses.h"

#define FIRST_SPARE_ID 5000000u

/* How many of a tid's threads a stream tries to join. One per recorder in the process is enough. */
#define MAX_THREAD_TRIES 8u

static bool knows_its_start(const struct source *source)
{
    return source->described && !source->is_snapshot;
}

/* When a snapshot starts. Every stream is whole from when the flight recorder began the file. The
 * start moves back to that of the first frame, which may be the hitch. A slow series beside the
 * main one does not move it: most of that time is gone. */
static uint64_t window_start_ticks(const struct source *source)
{
    const uint64_t frame_ticks =
        source->main_frame_ticks ? source->main_frame_ticks : source->other_frame_ticks;
    return frame_ticks && frame_ticks < source->snapshot_ticks ? frame_ticks
                                                               : source->snapshot_ticks;
}

static void settle_source_times(const struct map *sources, const struct map *streams)
{
    for (MAP_EACH(source, source, sources)) {
        if (!knows_its_start(source))
            source->first_ticks = source->snapshot_ticks ? window_start_ticks(source) : UINT64_MAX;
        /* A snapshot's ending is written once it has been copied, which takes time. */
        if (source->drained_ticks && source->drained_ticks < source->last_ticks)
            source->last_ticks = source->drained_ticks;
    }
    for (MAP_EACH(stream, stream, streams)) {
        struct source *source = stream->source;
        /* In a snapshot, an idle thread's stream may start long before the window. */
        const bool is_restated = stream->starts_midway && source->snapshot_ticks;
        if (!knows_its_start(source) && !is_restated && stream->first_ticks < source->first_ticks)
            source->first_ticks = stream->first_ticks;
        if (stream->last_ticks > source->last_ticks)
            source->last_ticks = stream->last_ticks;
    }
    for (MAP_EACH(source, source, sources)) {
        if (source->first_ticks > source->last_ticks)
            source->first_ticks = source->last_ticks;
        source->start_ns = source_ns(source, source->first_ticks);
        source->end_ns = later(source->start_ns, source_ns(source, source->last_ticks));
        pauses_settle(source);
    }
}

static int compare_sources(const void *left, const void *right)
{
    const struct source *a = *(struct source *const *)left;
    const struct source *b = *(struct source *const *)right;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns) : COMPARE(a->id, b->id);
}

/* The process that last had a pid. */
struct pid_holder {
    struct map_entry entry; /* by host, boot, and the pid alone or its hash with the instance */
    struct process_entry *process;
};

static struct pid_holder *holder_of(struct processes *processes, const struct source *source,
                                    uint64_t key)
{
    uint64_t host = text_hash(name_text(source, source->host, ""));
    uint64_t boot = text_hash(name_text(source, source->boot_id, ""));
    return map_get_or_fail(&processes->pid_holders, source->described ? NULL : source,
                           hash_word(hash_word(hash_word(0, host), boot), key),
                           sizeof(struct pid_holder), processes->errors);
}

/* Adds an id to `taken`: `wanted` if that is free, and else one above any that Linux gives. */
static uint32_t id_take(struct map *taken, uint32_t wanted, struct error_log *errors)
{
    uint32_t id = wanted;
    for (uint32_t spare = FIRST_SPARE_ID + (uint32_t)map_count(taken); map_find(taken, NULL, id);)
        id = spare++;
    map_get_or_fail(taken, NULL, id, sizeof(struct map_entry), errors);
    return id;
}

static struct process_entry *add_process(struct processes *processes, const struct source *source,
                                         uint32_t pid, const char *name)
{
    struct pid_holder *holder = holder_of(processes, source, pid);
    struct process_entry *process = holder ? malloc(sizeof *process) : NULL;
    if (!check_memory(processes->errors, process && array_push(&processes->all, process))) {
        free(process);
        return NULL;
    }
    *process = (struct process_entry){
        .info = {.os_pid = pid,
                 .name = name,
                 .host = name_text(source, source->host, ""),
                 .session = "",
                 .start_ns = source->start_ns,
                 .end_ns = source->end_ns,
                 .stopped_cleanly = true,
                 .realtime_offset_ns =
                     subtract_saturating(source->realtime_offset_ns, source->shift_ns),
                 .boottime_offset_ns =
                     subtract_saturating(source->boottime_offset_ns, source->shift_ns),
                 .by_wall_clock = source->by_wall_clock,
                 .shift_ns = source->shift_ns,
                 .uncertainty_ns = source->uncertainty_ns},
        .earlier = holder->process,
    };
    return holder->process = process;
}

/* Whether the source belongs to an earlier process with its pid. One that ended without stopping
 * its recording is gone. */
static bool continues(const struct trace_process *process, const struct source *source,
                      const char *name)
{
    return source->start_ns < process->end_ns ||
           (process->stopped_cleanly && strcmp(process->name, name) == 0);
}

static void assign_process(struct processes *processes, struct source *source)
{
    struct pid_holder *holder =
        holder_of(processes, source, hash_word(hash_word(0, source->instance), source->pid));
    if (!holder)
        return;
    const char *name = name_text(source, source->name, UNNAMED);
    if (!holder->process || !continues(&holder->process->info, source, name)) {
        struct process_entry *added = add_process(processes, source, source->pid, name);
        if (!added)
            return;
        /* The instance holds the process's start time, so the earlier program ended by exec. */
        if (holder->process && source->instance)
            holder->process->info.stopped_cleanly = true;
        holder->process = added;
    }
    struct trace_process *process = source->process = &holder->process->info;
    process->end_ns = later(process->end_ns, source->end_ns);
    process->stopped_cleanly &= source->stopped_cleanly || source->live;
    process->is_live_from_start =
        !source->is_snapshot && (process->is_snapshot ? process->is_live_from_start : source->live);
    process->is_snapshot |= source->is_snapshot || source->live;
    process->session = name_text(source, source->session, process->session);
}

/* Of the processes with one pid, the first host's last keeps it: after an exec, that is the
 * program. */
static void give_pids(struct processes *processes)
{
    for (int by_wall_clock = 0; by_wall_clock <= 1; by_wall_clock++) {
        for (size_t i = processes->all.count; i-- > 0;) {
            struct trace_process *process = &processes->all.items[i]->info;
            if (process->by_wall_clock == by_wall_clock)
                process->pid = id_take(&processes->used_pids, process->os_pid, processes->errors);
        }
    }
}

void processes_settle(struct processes *processes, const struct map *sources,
                      const struct map *streams)
{
    settle_source_times(sources, streams);
    ARRAY(struct source *) sorted = {0};
    for (MAP_EACH(source, source, sources))
        check_memory(processes->errors, array_push(&sorted, source));
    array_sort(&sorted, compare_sources);
    for (size_t i = 0; i < sorted.count; i++)
        assign_process(processes, sorted.items[i]);
    free(sorted.items);
    processes->recorded_count = processes->all.count;
    give_pids(processes);
}

struct process_entry *process_observed(struct processes *processes, const struct source *observer,
                                       uint32_t pid, int64_t ns)
{
    if (pid == 0 || pid == observer->pid)
        return (struct process_entry *)observer->process;
    const struct pid_holder *holder = holder_of(processes, observer, pid);
    struct process_entry *process = holder ? holder->process : NULL;
    if (process) {
        /* A process runs for a while before it begins to record. */
        while (process->earlier && ns < process->info.start_ns &&
               ns <= process->earlier->info.end_ns)
            process = process->earlier;
        return process;
    }
    process = add_process(processes, observer, pid, "");
    if (process) {
        process->info.pid = id_take(&processes->used_pids, pid, processes->errors);
        process->info.is_observed = true;
    }
    return process;
}

void processes_free(struct processes *processes)
{
    for (size_t i = 0; i < processes->all.count; i++)
        free(processes->all.items[i]);
    free(processes->all.items);
    map_clear(&processes->pid_holders);
    map_clear(&processes->used_pids);
}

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
