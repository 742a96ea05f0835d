/* For code that treats all kinds of event alike. All of it is made from TRACE_EVENT_KINDS. */
#ifndef GPUZONE_TRACE_EVENT_KINDS_H
#define GPUZONE_TRACE_EVENT_KINDS_H

#include "trace/events.h"

#define TRACE_ENUMERATOR(kind, ...) TRACE_EVENT_##kind,
enum trace_event_kind { TRACE_EVENT_KINDS(TRACE_ENUMERATOR, TRACE_ENUMERATOR) TRACE_EVENT_COUNT };

/* Whose an event is, and when. Any pointer may be NULL. */
struct trace_event_summary {
    const struct trace_process *process;
    const struct trace_process *other_process; /* to which it belongs as well */
    const struct trace_thread *thread;
    const char *name; /* what the pattern of --name chooses it by; brief */
    bool has_time;
    int64_t start_ns, end_ns; /* equal for a moment; INT64_MAX ends what never finished */
};

/* Defines trace_summarize_KIND(event) for each kind. */
#define ON(thread_) .thread = (thread_), .process = (thread_)->process
#define BETWEEN(start, end) .has_time = true, .start_ns = (start), .end_ns = (end)
#define DURING(span) BETWEEN((span).start_ns, (span).end_ns)
#define AT(ns) BETWEEN(ns, ns)
#define TRACE_SUMMARIZER(kind, type, ...)                                                 \
    static inline struct trace_event_summary trace_summarize_##kind(const struct type *e) \
    {                                                                                     \
        return (struct trace_event_summary){__VA_ARGS__};                                 \
    }
TRACE_EVENT_KINDS(TRACE_SUMMARIZER, TRACE_SKIP)
#undef ON
#undef BETWEEN
#undef DURING
#undef AT

/* The kind that a variant belongs to; a kind stays as it is. */
enum trace_event_kind trace_event_base_kind(enum trace_event_kind kind);

/* Below, `event` points to the struct of that kind. */

/* The variant that the event is of, or else its kind. */
static inline enum trace_event_kind trace_event_variant(enum trace_event_kind kind,
                                                        const void *event)
{
    if (kind == TRACE_EVENT_counter)
        return kind + (unsigned)((const struct trace_counter *)event)->kind;
    if (kind == TRACE_EVENT_thread)
        return ((const struct trace_thread *)event)->fiber ? TRACE_EVENT_fiber : kind;
    return kind;
}

/* By kind or variant: the "type" in JSON Lines. */
extern const char *const trace_event_names[TRACE_EVENT_COUNT];

struct trace_event_summary trace_event_summarize(enum trace_event_kind kind, const void *event);

/* Calls the visitor's callback for the kind. True if it has none. */
bool trace_visitor_call(const struct trace_visitor *visitor, void *context,
                        enum trace_event_kind kind, const void *event);

/* A visitor that hands every event to one function. Its context must be a struct whose first member
 * is a pointer to that function. */
typedef bool trace_event_fn(void *context, enum trace_event_kind kind, const void *event);
extern const struct trace_visitor trace_forwarding_visitor;

#endif
