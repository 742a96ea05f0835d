/* Expands TRACE_EVENT_KINDS into the functions that take an event of any kind. */
#include "trace/event_kinds.h"

#define NAME(kind, ...) #kind,
const char *const trace_event_names[] = {TRACE_EVENT_KINDS(NAME, NAME)};

enum trace_event_kind trace_event_base_kind(enum trace_event_kind kind)
{
#define BASE_KIND(variant, base)       \
    if (kind == TRACE_EVENT_##variant) \
        return TRACE_EVENT_##base;
    TRACE_EVENT_KINDS(TRACE_SKIP, BASE_KIND)
    return kind;
}

struct trace_event_summary trace_event_summarize(enum trace_event_kind kind, const void *event)
{
#define SUMMARIZE(kind, ...) \
    case TRACE_EVENT_##kind: \
        return trace_summarize_##kind(event);
    switch (trace_event_base_kind(kind)) {
        TRACE_EVENT_KINDS(SUMMARIZE, TRACE_SKIP)
    default:
        return (struct trace_event_summary){0};
    }
}

bool trace_visitor_call(const struct trace_visitor *visitor, void *context,
                        enum trace_event_kind kind, const void *event)
{
#define CALL(kind, ...)      \
    case TRACE_EVENT_##kind: \
        return !visitor->kind || visitor->kind(context, event);
    switch (trace_event_base_kind(kind)) {
        TRACE_EVENT_KINDS(CALL, TRACE_SKIP)
    default:
        return true;
    }
}

#define DEFINE_FORWARDER(kind, type, ...)                                         \
    static bool forward_##kind(void *context, const struct type *event)           \
    {                                                                             \
        return (*(trace_event_fn **)context)(context, TRACE_EVENT_##kind, event); \
    }
TRACE_EVENT_KINDS(DEFINE_FORWARDER, TRACE_SKIP)

#define LIST_FORWARDER(kind, ...) forward_##kind,
const struct trace_visitor trace_forwarding_visitor = {TRACE_EVENT_KINDS(LIST_FORWARDER, TRACE_SKIP)
                                                           NULL};
