/* Turns one parsed line of JSON Lines into an event. */
#ifndef GPUZONE_CLI_LINES_JSON_EVENTS_H
#define GPUZONE_CLI_LINES_JSON_EVENTS_H

#include "analysis/dictionary.h"
#include "trace/events.h"

#include <yajl/yajl_tree.h>

/* Starts as zeros. */
struct json_events {
    const struct trace_visitor *visitor;
    void *context;
    unsigned reading;
    bool stopped;
    const char *bad_field; /* of the last line: one that is missing or has an impossible value */
    bool is_observing;     /* the first reading, which finds what the lines do not define */

    struct dictionary processes, threads, queues, tracks, sites, frames, texts;
    struct dictionary frame_series, counter_series, lock_series, pools;
    ARRAY(const struct trace_stack_frame *) stack;
    ARRAY(struct trace_lock_holder) holders;
};

/* Begins a reading, and delivers the processes that earlier ones found. */
void json_events_begin(struct json_events *events, const struct trace_visitor *visitor,
                       void *context);
/* A type that it does not know is skipped. */
void json_events_deliver(struct json_events *events, yajl_val object);
void json_events_free(struct json_events *events);

#endif
