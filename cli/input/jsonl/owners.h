/* The processes, threads and queues of JSON Lines. The survey learns them from any line, so their
 * own lines may stand anywhere, or be missing. */
#ifndef GPUZONE_CLI_INPUT_JSONL_OWNERS_H
#define GPUZONE_CLI_INPUT_JSONL_OWNERS_H

#include "cli/input/jsonl/fields.h"

#define EMIT(events, callback, event)                                                   \
    do {                                                                                \
        if ((events)->visitor && (events)->visitor->callback && !(events)->stopped &&   \
            !(events)->bad_field)                                                       \
            (events)->stopped = !(events)->visitor->callback((events)->context, event); \
    } while (0)

struct known_process {
    struct entry entry;
    struct trace_process process;
    bool has_line, has_extent;
    int64_t first_ns, last_ns; /* of its events */
};

/* The line, as one of the process in that field. */
struct line owned_by(struct line line, const char *pid_key);
/* Notes that the line's process lived at that time, which it returns. */
int64_t lived_at(struct line line, int64_t ns);

/* These announce what they return. */
const struct trace_thread *thread_with(struct line line, uint64_t fiber, uint32_t tid);
const struct trace_thread *thread_of(struct line line);
const struct trace_queue *queue_of(struct line line);

void read_process(struct line line);
void read_thread(struct line line);
void read_queue(struct line line);
/* A fiber has the name of its last run. */
void name_fiber(struct line line, const struct trace_thread *fiber, int64_t run_ns);

void owners_end_survey(struct json_events *events);
void owners_free(struct json_events *events);

#endif
