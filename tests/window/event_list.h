/* The events of a stretch of time as a list, to compare two ways of reading them. */
#ifndef TESTS_WINDOW_EVENT_LIST_H
#define TESTS_WINDOW_EVENT_LIST_H

#include "base/array.h"
#include "tests/support/command.h"
#include "trace/event_kinds.h"
#include "trace/reader.h"

struct listed_event {
    enum trace_event_kind kind;
    char name[24];
    uint64_t facts[2]; /* its numbers other than times */
    int64_t order;     /* a time that no GPU clock moves */
    int64_t start_ns, end_ns, error_ns;
};

/* The context of trace_forwarding_visitor. */
struct event_list {
    trace_event_fn *add;
    int64_t from_ns, to_ns;
    ARRAY(struct listed_event) events;
    size_t delivered; /* also outside the stretch */
    uint64_t lost;
};

struct event_list event_list_start(int64_t from_ns, int64_t to_ns);
struct event_list event_list_read(struct trace *trace, int64_t from_ns, int64_t to_ns);

enum tolerance {
    SAME_TIMES,
    GPU_TIMES_WITHIN_ERRORS, /* GPU zones are listed by when they were submitted */
    ANY_TIMES,
};

/* Frees both. */
void assert_same_events(struct event_list expected, struct event_list found,
                        enum tolerance tolerance);

/* A command that records the program short_frames by itself, with those words as its arguments. */
struct command short_frames_command(const char *trace, const char *arguments);

#endif
