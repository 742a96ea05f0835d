/* The keys of a timeline's rows. A key is the same in every window of a recording, unlike an index.
 */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_ROW_KEY_H
#define GPUZONE_CLI_VIEW_TIMELINE_ROW_KEY_H

#include "trace/events.h"

/* In the order in which a process's rows are shown; but a thread's three stay together. */
enum row_type {
    ROW_FRAMES,
    ROW_DISPLAY,
    ROW_QUEUE,
    ROW_UNFINISHED, /* apart from its queue, or it would seem to hold what did finish */
    ROW_THREAD,
    ROW_STATE,
    ROW_SAMPLES,
    ROW_FIBER,
    ROW_TRACK,
    ROW_LOCK,
    ROW_COUNTER,
    ROW_MEMORY,
    ROW_GPU_STATE,
    ROW_PAUSES, /* not shown as a row */
    ROW_TYPE_COUNT,
};
extern const char *const row_type_names[ROW_TYPE_COUNT];

struct row_key_text {
    char text[64];
};

/* `id` tells the row from the others of its type and process: a tid, or a hash of a name. */
struct row_key_text row_key_of(enum row_type type, uint32_t pid, uint64_t id);
uint64_t row_id_of_name(const char *name);
uint64_t row_id_of_track(const struct trace_track *track);

/* Also of a fiber. */
struct row_key_text row_key_of_thread(const struct trace_thread *thread);
struct row_key_text row_key_of_queue(const struct trace_queue *queue);
/* Also of a slice or an instant. */
struct row_key_text row_key_of_cpu_zone(const struct trace_cpu_zone *cpu);

#endif
