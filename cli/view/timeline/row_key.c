/* A key goes into the page's address, so it holds a hash in place of a name. */
#include "cli/view/timeline/row_key.h"

#include "format/hash.h"

#include <inttypes.h>
#include <stdio.h>

const char *const row_type_names[ROW_TYPE_COUNT] = {
    "frames", "display", "queue", "unfinished", "thread", "state",     "samples",
    "fiber",  "track",   "lock",  "counter",    "memory", "gpu_state", "pauses"};

struct row_key_text row_key_of(enum row_type type, uint32_t pid, uint64_t id)
{
    struct row_key_text key;
    snprintf(key.text, sizeof key.text, "%s.%" PRIu32 ".%" PRIu64, row_type_names[type], pid, id);
    return key;
}

uint64_t row_id_of_name(const char *name)
{
    return hash_bytes(0, name, strlen(name)) >> 16;
}

/* Which of the like-named tracks that the program did not define serves an id depends on what came
 * before, so they all share a row. */
uint64_t row_id_of_track(const struct trace_track *track)
{
    return track->id ? track->id : row_id_of_name(track->name);
}

struct row_key_text row_key_of_thread(const struct trace_thread *thread)
{
    return thread->fiber ? row_key_of(ROW_FIBER, thread->process->pid, thread->fiber)
                         : row_key_of(ROW_THREAD, thread->process->pid, thread->tid);
}

struct row_key_text row_key_of_queue(const struct trace_queue *queue)
{
    return row_key_of(ROW_QUEUE, queue->process->pid, row_id_of_name(queue->name));
}

struct row_key_text row_key_of_cpu_zone(const struct trace_cpu_zone *cpu)
{
    return cpu->track ? row_key_of(ROW_TRACK, cpu->track->process->pid, row_id_of_track(cpu->track))
                      : row_key_of_thread(cpu->thread);
}
