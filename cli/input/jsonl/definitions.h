/* The processes, threads, tracks and queues of JSON Lines. The first pass learns them from any line
 * that names them, so their own lines may stand anywhere, or be missing. */
#ifndef GPUZONE_CLI_INPUT_JSONL_DEFINITIONS_H
#define GPUZONE_CLI_INPUT_JSONL_DEFINITIONS_H

#include "cli/input/jsonl/fields.h"
#include "trace/event_kinds.h"

/* Starts as zeros, which is the first pass. */
struct jsonl_definitions {
    const struct trace_visitor *visitor; /* NULL in the first pass */
    void *context;
    unsigned reading;
    bool stopped;

    struct trace_process *process; /* of the current line, or NULL */
    bool has_pid, lacks_pid;       /* the current line names a process; leaves one to be guessed */

    struct map processes, threads, fibers, tracks, queues;
    uint32_t announced[TRACE_EVENT_COUNT]; /* how many have an index */
};

void jsonl_definitions_end_first_pass(struct jsonl_definitions *definitions);
/* Begins a reading, and delivers the processes. */
void jsonl_definitions_begin(struct jsonl_definitions *definitions,
                             const struct trace_visitor *visitor, void *context);
/* Does nothing in the first pass, or once the visitor has stopped the reading. */
void jsonl_definitions_deliver(struct jsonl_definitions *definitions, enum trace_event_kind kind,
                               const void *event);
void jsonl_definitions_free(struct jsonl_definitions *definitions);

struct trace_process *jsonl_definitions_process(struct jsonl_definitions *definitions,
                                                struct jsonl_line line, const char *pid_key);
/* Notes that the process, which may be NULL, lived at that time. */
void jsonl_definitions_note_time(struct trace_process *process, int64_t ns);

/* These announce what they return. A thread's `fiber` is 0. */
const struct trace_thread *jsonl_definitions_thread(struct jsonl_definitions *definitions,
                                                    const struct trace_process *process,
                                                    uint64_t fiber, uint32_t tid);
const struct trace_track *jsonl_definitions_track(struct jsonl_definitions *definitions,
                                                  uint64_t id, const char *name);
/* Also learns what the line tells of the queue that `key` names. */
const struct trace_queue *jsonl_definitions_queue(struct jsonl_definitions *definitions,
                                                  struct jsonl_line line, const char *key,
                                                  bool is_own_line);

/* For the first pass: what a process's own line says, and a thread's name from some time on. */
void jsonl_definitions_describe_process(struct jsonl_definitions *definitions,
                                        struct jsonl_line line,
                                        const struct trace_process *described);
void jsonl_definitions_name_thread(const struct trace_thread *thread, const char *name,
                                   const char *group, uint64_t ns);

#endif
