/* The options that choose some of a trace's events, and the visitor that applies them. */
#include "cli/input/filter.h"

#include "cli/common/messages.h"
#include "format/settings.h"
#include "trace/event_forest.h"
#include "trace/event_kinds.h"

#include <inttypes.h>

enum { VALUE_FROM, VALUE_TO, VALUE_FRAMES, VALUE_SERIES, VALUE_STEP, VALUE_PID, VALUE_NAME };

bool option_number(const char *option, const char *value, uint64_t least, uint64_t most,
                   uint64_t *number)
{
    if (!value)
        return true;
    const char *rest = value;
    *number = whole_number_parse(&rest);
    if (rest != value && !*rest && *number >= least && *number <= most)
        return true;
    say("--%s is '%s', but must be a whole number from %" PRIu64 " to %" PRIu64, option, value,
        least, most);
    return false;
}

static bool parse_time(const char *option, const char *value, bool may_be_zero, uint64_t *ns)
{
    int64_t parsed = 0;
    if (value && !(may_be_zero ? time_parse : duration_parse)(value, &parsed)) {
        say("--%s is '%s', but must be %s", option, value,
            may_be_zero ? TIME_FORMS : DURATION_FORMS);
        return false;
    }
    *ns = (uint64_t)parsed;
    return true;
}

static bool parse_frames(const char *value, struct filter *filter)
{
    struct frame_range range = {0, 0};
    if (value && !frame_range_parse(value, &range)) {
        say("--frames is '%s', but must be " FRAME_RANGE_FORMS, value);
        return false;
    }
    filter->first_frame = range.first;
    filter->last_frame = range.last;
    return true;
}

bool filter_parse_range(const char *const *values, struct filter *filter)
{
    *filter = (struct filter){0};
    if (!parse_time("from", values[VALUE_FROM], true, &filter->from_ns) ||
        !parse_time("to", values[VALUE_TO], false, &filter->to_ns) ||
        !parse_frames(values[VALUE_FRAMES], filter))
        return false;
    filter->series = values[VALUE_SERIES];
    filter->step = values[VALUE_STEP];
    filter->processes = values[VALUE_PID];
    if (filter->step && filter->series) {
        say("--series and --step exclude each other: the steps replace every series of frames");
        return false;
    }
    if (filter->to_ns && filter->to_ns <= filter->from_ns) {
        say("--to is '%s', but must be later than --from", values[VALUE_TO]);
        return false;
    }
    return true;
}

bool filter_parse(const char *const *values, struct filter *filter)
{
    bool parsed = filter_parse_range(values, filter);
    filter->name = values[VALUE_NAME];
    filter->takes_name = true;
    return parsed;
}

bool filter_keeps_all(const struct filter *filter)
{
    return !filter->from_ns && !filter->to_ns && !filter->first_frame && !filter->step &&
           !filter->processes && !filter->name;
}

static bool has_name(struct event_filter *event_filter, const char *name)
{
    const bool matches = selection_has_name(&event_filter->selection, name);
    event_filter->met_name |= matches;
    return matches;
}

/* A sample is kept whole, but its quantities are chosen by their names as counters. */
static void note_gpu_quantities(struct event_filter *event_filter,
                                const struct trace_gpu_state *state)
{
#define LABEL(member, label, unit) label,
    static const char *const labels[] = {TRACE_GPU_QUANTITIES(LABEL, LABEL) "throttled"};
    for (size_t i = 0; i < COUNT_OF(labels) && !event_filter->met_name; i++) {
        char name[128];
        snprintf(name, sizeof name, TRACE_GPU_QUANTITY_NAME, state->pci, labels[i]);
        has_name(event_filter, name);
    }
}

/* Inlined into each callback, where all that the kind lacks folds away. */
static inline __attribute__((always_inline)) bool keeps(struct event_filter *event_filter,
                                                        struct trace_event_summary event)
{
    if (!event.has_time)
        return selection_has_process(&event_filter->selection, event.process);
    if (event_filter->note_time && ++event_filter->events % 256 == 0 && event.end_ns != INT64_MAX)
        event_filter->note_time(event.end_ns);
    return (selection_has_time(&event_filter->selection, event.process, event.start_ns,
                               event.end_ns) ||
            selection_has_time(&event_filter->selection, event.other_process, event.start_ns,
                               event.end_ns)) &&
           (!event.name || has_name(event_filter, event.name));
}

/* The pattern drops no frame, but `diff` chooses among frames by it: so a match counts as met. */
#define DEFINE_CALLBACK(kind, type, ...)                                                         \
    static bool filter_##kind(void *context, const struct type *event)                           \
    {                                                                                            \
        struct event_filter *event_filter = context;                                             \
        if (TRACE_EVENT_##kind == TRACE_EVENT_frame)                                             \
            has_name(event_filter, ((const struct trace_frame *)event)->name);                   \
        if (TRACE_EVENT_##kind == TRACE_EVENT_gpu_state)                                         \
            note_gpu_quantities(event_filter, (const struct trace_gpu_state *)event);            \
        const struct trace_visitor *visitor = keeps(event_filter, trace_summarize_##kind(event)) \
                                                  ? event_filter->kept                           \
                                                  : event_filter->dropped;                       \
        return !visitor->kind || visitor->kind(event_filter->context, event);                    \
    }
TRACE_EVENT_KINDS(DEFINE_CALLBACK, TRACE_SKIP)

/* A forest stays whole unless the filter may tell its zones apart. */
static bool filter_cpu_forest(void *context, const struct trace_forest *forest)
{
    struct event_filter *event_filter = context;
    const struct selection *selection = &event_filter->selection;
    const struct time_range window = selection_window(selection, forest->thread->process);
    if (event_filter->note_time)
        event_filter->note_time(forest->end_ns);
    if (!selection_has_process(selection, forest->thread->process) ||
        forest->end_ns < window.from_ns || forest->start_ns >= window.to_ns)
        return trace_forest_deliver(forest, event_filter->dropped, event_filter->context);
    if (!selection->name && forest->start_ns >= window.from_ns && forest->end_ns < window.to_ns)
        return trace_forest_deliver(forest, event_filter->kept, event_filter->context);
    return trace_forest_visit(forest, filter_cpu_zone, event_filter);
}

#define LIST_CALLBACK(kind, ...) filter_##kind,
const struct trace_visitor event_filter_visitor = {TRACE_EVENT_KINDS(LIST_CALLBACK, TRACE_SKIP)
                                                       filter_cpu_forest};
