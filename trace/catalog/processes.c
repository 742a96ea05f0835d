/* Processes, from what the scan and the prepass learnt of sources. */
#include "trace/catalog/processes.h"

#include "trace/catalog/names.h"

#define FIRST_SPARE_ID 5000000u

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

uint32_t id_take(struct map *taken, uint32_t wanted, struct error_log *errors)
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
        holder->process = added;
    }
    struct trace_process *process = source->process = &holder->process->info;
    process->end_ns = later(process->end_ns, source->end_ns);
    process->stopped_cleanly &= source->stopped_cleanly;
    process->is_snapshot |= source->is_snapshot;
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
