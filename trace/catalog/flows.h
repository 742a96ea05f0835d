/* Arrows to and from GPU work. An id is a hash of what its two ends both know, so neither end has
 * to remember the other. */
#ifndef GPUZONE_TRACE_CATALOG_FLOWS_H
#define GPUZONE_TRACE_CATALOG_FLOWS_H

#include "trace/catalog/entries.h"
#include "trace/file/source.h"

/* Names one submit within a trace. */
struct submit_key {
    const struct source *source;
    uint64_t queue;
    uint64_t submit;
};

#define FLOW_FILTER_PAGES 256u

/* Starts as zeros, but for `errors`. */
struct flows {
    struct error_log *errors;
    struct map producers, links;
    uint8_t *filter[FLOW_FILTER_PAGES]; /* allocated on first use, so a small trace opens quickly */
    bool warned_of_unended;             /* the program's own flows: see cpu/attributes.c */
};

/* The id of an arrow between CPU events, from a number that a read gives out once. */
uint64_t flow_id_of(const struct source *source, uint64_t number);

/* The prepass tells of every arrow. A wait's `consumer` is a queue, or NULL for any thread. */
void flows_note_submit(struct flows *flows, struct submit_key work);
void flows_note_wait(struct flows *flows, struct submit_key work,
                     const struct queue_entry *consumer);

void flows_free(struct flows *flows);

/* Before each read. */
void flows_rewind(struct flows *flows);

/* A zone's flows while they are gathered. */
typedef ARRAY(uint64_t) flow_ids;
struct flow_lists {
    flow_ids outgoing;
    flow_ids incoming;
};

/* Adds the arrow of the CPU zone that submitted the work. */
void flows_add_submitter(struct flows *flows, struct flow_lists *lists, struct submit_key work);

/* Adds the arrows of the work's outermost zone. */
void flows_add_work(struct flows *flows, struct flow_lists *lists, struct submit_key work);

/* Adds the arrow of a zone that waited for the work. Only a consumer's first wait gets one. */
void flows_add_waiter(struct flows *flows, struct flow_lists *lists, struct submit_key work,
                      const struct queue_entry *consumer);

static inline struct trace_flows flow_lists_view(const struct flow_lists *lists)
{
    return (struct trace_flows){lists->outgoing.items, lists->incoming.items, lists->outgoing.count,
                                lists->incoming.count};
}

static inline void flow_lists_free(const struct flow_lists *lists)
{
    free(lists->outgoing.items);
    free(lists->incoming.items);
}

#endif
