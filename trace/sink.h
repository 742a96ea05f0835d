/* Where a read's events go: calls the visitor, announces what events belong to, and counts losses.
 */
#ifndef GPUZONE_TRACE_SINK_H
#define GPUZONE_TRACE_SINK_H

#include "trace/catalog/entries.h"
#include "trace/event_forest.h"
#include "trace/file/streams.h"

/* Starts as zeros, but for `errors`. Lives as long as the trace, so each read gives the same
 * indices. */
struct sink {
    struct error_log *errors;
    const struct trace_visitor *visitor;
    void *context;
    uint64_t read_number;                /* of the present read, from 1 */
    uint32_t processes, threads, queues; /* how many have an index */
    struct map losses;                   /* of the present read */
    uint64_t arrows;                     /* between CPU events, in the present read */
    struct map texts;
};

/* Before each read. */
void sink_start(struct sink *sink, const struct trace_visitor *visitor, void *context);
void sink_free(struct sink *sink);

/* Calls one of the visitor's functions. After a failure nothing more is delivered, so the code that
 * ends a stream normally also serves to free it. */
#define DELIVER(sink, callback, event)                                    \
    do {                                                                  \
        if ((sink)->visitor->callback && !(sink)->errors->failed &&       \
            RARELY(!(sink)->visitor->callback((sink)->context, (event)))) \
            (sink)->errors->failed = true;                                \
    } while (0)

/* True the first time in each read. In the first read that asks, sets *index to (*count)++. */
bool sink_must_announce(const struct sink *sink, uint64_t *announced_in, uint32_t *index,
                        uint32_t *count);

/* Call these before each event that names the process, thread or queue. */
void sink_announce_process(struct sink *sink, struct process_entry *process);
void sink_announce_thread(struct sink *sink, struct thread_entry *thread);
void sink_announce_queue(struct sink *sink, struct queue_entry *queue);

/* A copy of the text that lives as long as the trace. Empty if out of memory. */
const char *sink_keep_text(struct sink *sink, const char *text);

/* The events of one name in one process. `entry.index` is their `series`. */
struct event_series {
    struct map_entry entry; /* by process, and a hash of the name and kind */
    uint64_t count;
};

/* Finds or adds a series in `map`. `kind` keeps equal names apart. NULL if out of memory. */
struct event_series *series_get(struct sink *sink, struct map *map, const struct source *source,
                                const char *name, unsigned kind);

/* `process` is NULL for damage that belongs to none. */
void losses_add(struct sink *sink, const struct trace_process *process, uint64_t cause,
                uint64_t count);
uint64_t losses_so_far(const struct sink *sink, const struct trace_process *process,
                       unsigned cause);
void loss_deliver(struct sink *sink, const struct trace_process *process, unsigned cause,
                  uint64_t count);

/* Counts one loss. */
void loss_count(struct sink *sink, const struct source *source, uint8_t cause);
/* The same for an end that has no begin, which is no loss in a snapshot, in a growing trace, or
 * after a pause. */
void loss_count_unmatched(struct sink *sink, const struct source *source, uint8_t cause);
/* The same, with a warning, for a record whose block is whole but whose fields are not. */
void loss_count_malformed(struct sink *sink, const struct stream *stream);

#endif
