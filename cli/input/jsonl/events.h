/* Turns one parsed line of JSON Lines into an event. */
#ifndef GPUZONE_CLI_INPUT_JSONL_EVENTS_H
#define GPUZONE_CLI_INPUT_JSONL_EVENTS_H

#include "analysis/dictionary.h"
#include "cli/input/jsonl/order.h"

#include <yajl/yajl_tree.h>

/* Starts as zeros, and so in the survey: a pass that delivers nothing, but checks each line, and
 * learns what processes, threads and queues there are. */
struct json_events {
    const struct trace_visitor *visitor; /* NULL in the survey */
    void *context;
    unsigned reading;
    bool stopped;

    /* Of the last line. */
    const char *bad_field; /* one that is missing or has an impossible value, */
    const char *expected;  /* and what it must be */
    bool has_pid, lacks_pid;

    struct dictionary processes, threads, queues, texts, zone_places;
    ARRAY(struct trace_process *) process_order;
    uint32_t announced_threads, announced_queues;

    /* Their indices follow the order of delivery, so the survey's are thrown away. */
    struct dictionary tracks, sites, frames, frame_series, counter_series, lock_series, pools;

    /* What the last event points to. */
    ARRAY(const struct trace_stack_frame *) stack;
    ARRAY(struct trace_lock_holder) holders;
    ARRAY(struct trace_argument) arguments;
    ARRAY(uint64_t) flows;
    struct trace_attributes attributes;
};

/* Fills in what orders the line. False if its type is unknown. */
bool json_events_survey(struct json_events *events, yajl_val object, struct line_entry *entry);
void json_events_end_survey(struct json_events *events);

/* Begins a reading, and delivers the processes. */
void json_events_begin(struct json_events *events, const struct trace_visitor *visitor,
                       void *context);
/* A line's zone or slice as its children see it, without an end. The caller frees it. */
struct trace_cpu_zone *json_events_open(struct json_events *events, yajl_val object,
                                        const struct trace_cpu_zone *parent);
void json_events_deliver(struct json_events *events, yajl_val object,
                         const struct line_entry *entry, const struct trace_cpu_zone *parent);
void json_events_free(struct json_events *events);

#endif
