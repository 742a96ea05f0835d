/* Turns parsed lines of JSON Lines into events. A first pass delivers nothing: it checks each line,
 * and learns what processes, threads and queues there are. Any number of readings follow. */
#ifndef GPUZONE_CLI_INPUT_JSONL_EVENTS_H
#define GPUZONE_CLI_INPUT_JSONL_EVENTS_H

#include "cli/input/jsonl/definitions.h"
#include "cli/input/jsonl/sites.h"

/* Starts as zeros, which is the first pass. */
struct jsonl_events {
    struct jsonl_fields fields;
    struct jsonl_definitions definitions;
    struct jsonl_sites sites;
    struct map frame_series, counter_series, lock_series, pools;

    /* Of the current line. */
    enum trace_event_kind kind;
    const struct trace_cpu_zone *parent;
    struct trace_attributes attributes;
    ARRAY(struct trace_lock_holder) holders;
};

/* The first pass: fills in what orders the line. False if its type is unknown. */
bool jsonl_events_check(struct jsonl_events *events, yajl_val object, struct line_entry *entry);
void jsonl_events_end_first_pass(struct jsonl_events *events);

/* Begins a reading, and delivers the processes. */
void jsonl_events_begin(struct jsonl_events *events, const struct trace_visitor *visitor,
                        void *context);
/* A line's zone or slice as its children see it, without an end. The caller frees it. */
struct trace_cpu_zone *jsonl_events_open(struct jsonl_events *events, yajl_val object,
                                         const struct trace_cpu_zone *parent);
void jsonl_events_deliver(struct jsonl_events *events, yajl_val object,
                          const struct line_entry *entry, const struct trace_cpu_zone *parent);
void jsonl_events_free(struct jsonl_events *events);

#endif
