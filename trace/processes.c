/* Processes, from what the scan and the survey learned of sources. */
#include "trace/processes.h"

#include "format/hash.h"
#include "trace/hosts.h"
#include "trace/names.h"

#define FIRST_SPARE_ID 5000000u

static bool knows_its_start(const struct source *source)
{
    return source->described && !source->is_snapshot;
}

/* Every stream is whole from when the flight recorder began the file. The window reaches back to
 * the start of the first frame, which may be the hitch, but not for a slow series beside the main
 * one: most of that time is gone. */
static uint64_t window_start_ticks(const struct source *source)
{
    const uint64_t frame_ticks =
        source->main_frame_ticks ? source->main_frame_ticks : source->other_frame_ticks;
    return frame_ticks && frame_ticks < source->snapshot_ticks ? frame_ticks
                                                               : source->snapshot_ticks;
}

static void settle_source_times(struct trace *trace)
{
    for (MAP_EACH(source, source, &trace->sources)) {
        if (!knows_its_start(source))
            source->first_ticks = source->snapshot_ticks ? window_start_ticks(source) : UINT64_MAX;
        /* A snapshot's ending is written once it has been copied, which takes time. */
        if (source->drained_ticks && source->drained_ticks < source->last_ticks)
            source->last_ticks = source->drained_ticks;
    }
    for (MAP_EACH(stream, stream, &trace->streams)) {
        struct source *source = stream->source;
        /* A thread's stream starts where it was cut, which for an idle one is long ago. */
        const bool is_restated = stream->is_cut && source->snapshot_ticks;
        if (!knows_its_start(source) && !is_restated && stream->first_ticks < source->first_ticks)
            source->first_ticks = stream->first_ticks;
        if (stream->last_ticks > source->last_ticks)
            source->last_ticks = stream->last_ticks;
    }
    for (MAP_EACH(source, source, &trace->sources)) {
        if (source->first_ticks > source->last_ticks)
            source->first_ticks = source->last_ticks;
        source->start_ns = source_ns(source, source->first_ticks);
        source->end_ns = later(source->start_ns, source_ns(source, source->last_ticks));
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
    struct process *process;
};

static struct pid_holder *holder_of(struct trace *trace, const struct source *source, uint64_t key)
{
    uint64_t host = text_hash(name_text(trace, source, source->host, ""));
    uint64_t boot = text_hash(name_text(trace, source, source->boot_id, ""));
    return map_get(&trace->pid_holders, source->described ? NULL : source,
                   hash_word(hash_word(hash_word(0, host), boot), key), sizeof(struct pid_holder),
                   &trace->report);
}

uint32_t id_take(struct trace *trace, struct map *taken, uint32_t wanted)
{
    uint32_t id = wanted;
    for (uint32_t spare = FIRST_SPARE_ID + (uint32_t)map_count(taken); map_find(taken, NULL, id);)
        id = spare++;
    map_get(taken, NULL, id, sizeof(struct map_entry), &trace->report);
    return id;
}

static struct process *add_process(struct trace *trace, const struct source *source, uint32_t pid,
                                   const char *name)
{
    struct pid_holder *holder = holder_of(trace, source, pid);
    struct process *process = holder ? malloc(sizeof *process) : NULL;
    if (!check_memory(&trace->report, process && array_push(&trace->processes, process))) {
        free(process);
        return NULL;
    }
    *process = (struct process){
        .track = {.os_pid = pid,
                  .name = name,
                  .host = name_text(trace, source, source->host, ""),
                  .session = "",
                  .start_ns = source->start_ns,
                  .end_ns = source->end_ns,
                  .stopped_cleanly = true,
                  .realtime_offset_ns = unshifted(source, source->realtime_offset_ns),
                  .boottime_offset_ns = unshifted(source, source->boottime_offset_ns),
                  .by_wall_clock = source->by_wall_clock,
                  .shift_ns = source->shift_ns,
                  .uncertainty_ns = source->uncertainty_ns},
        .earlier = holder->process,
    };
    return holder->process = process;
}

/* A process that ended without stopping its recording is gone, whatever has its pid later. */
static bool continues(const struct trace_process *process, const struct source *source,
                      const char *name)
{
    return source->start_ns < process->end_ns ||
           (process->stopped_cleanly && strcmp(process->name, name) == 0);
}

static void assign_process(struct trace *trace, struct source *source)
{
    struct pid_holder *holder =
        holder_of(trace, source, hash_word(hash_word(0, source->instance), source->pid));
    if (!holder)
        return;
    const char *name = name_text(trace, source, source->name, UNNAMED);
    if (!holder->process || !continues(&holder->process->track, source, name)) {
        struct process *added = add_process(trace, source, source->pid, name);
        if (!added)
            return;
        holder->process = added;
    }
    struct trace_process *process = source->process = &holder->process->track;
    process->end_ns = later(process->end_ns, source->end_ns);
    process->stopped_cleanly &= source->stopped_cleanly;
    process->is_snapshot |= source->is_snapshot;
    process->session = name_text(trace, source, source->session, process->session);
}

/* A pid stays with the first host's last process that had it: after an exec, that is the program.
 */
static void give_pids(struct trace *trace)
{
    for (int by_wall_clock = 0; by_wall_clock <= 1; by_wall_clock++) {
        for (size_t i = trace->processes.count; i-- > 0;) {
            struct trace_process *process = &trace->processes.items[i]->track;
            if (process->by_wall_clock == by_wall_clock)
                process->pid = id_take(trace, &trace->used_pids, process->os_pid);
        }
    }
}

void processes_settle(struct trace *trace)
{
    settle_source_times(trace);
    ARRAY(struct source *) sources = {0};
    for (MAP_EACH(source, source, &trace->sources))
        check_memory(&trace->report, array_push(&sources, source));
    if (sources.count)
        qsort(sources.items, sources.count, sizeof *sources.items, compare_sources);
    for (size_t i = 0; i < sources.count; i++)
        assign_process(trace, sources.items[i]);
    free(sources.items);
    trace->recording_processes = trace->processes.count;
    give_pids(trace);
}

struct process *process_observed(struct trace *trace, const struct source *observer, uint32_t pid,
                                 int64_t ns)
{
    if (pid == 0 || pid == observer->pid)
        return (struct process *)observer->process;
    const struct pid_holder *holder = holder_of(trace, observer, pid);
    struct process *process = holder ? holder->process : NULL;
    if (process) {
        /* A process runs for a while before it begins to record. */
        while (process->earlier && ns < process->track.start_ns &&
               ns <= process->earlier->track.end_ns)
            process = process->earlier;
        return process;
    }
    process = add_process(trace, observer, pid, "");
    if (process) {
        process->track.pid = id_take(trace, &trace->used_pids, pid);
        process->track.is_observed = true;
    }
    return process;
}
