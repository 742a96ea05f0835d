/* Lists are sorted before they are compared, since streams may interleave in any way. */
#include "tests/window/event_list.h"

#include <inttypes.h>
#include <stdio.h>

static void add_facts(struct listed_event *listed, const void *event)
{
    const struct trace_cpu_zone *cpu = event;
    const struct trace_gpu_zone *gpu = event;
    const struct trace_memory *memory = event;
    const struct trace_lock_wait *wait = event;
    switch (listed->kind) {
    case TRACE_EVENT_cpu_zone:
    case TRACE_EVENT_slice:
        listed->facts[0] = cpu->depth << 1 | cpu->unfinished;
        listed->facts[1] = cpu->zone.argument_count;
        break;
    case TRACE_EVENT_gpu_zone:
    case TRACE_EVENT_unfinished_gpu_zone:
        listed->facts[0] = gpu->submit;
        listed->order = gpu->submit_ns;
        listed->error_ns = gpu->error_ns;
        break;
    case TRACE_EVENT_frame:
        listed->facts[0] = ((const struct trace_frame *)event)->number;
        break;
    case TRACE_EVENT_counter:
        listed->facts[0] = (uint64_t)((const struct trace_counter *)event)->value;
        break;
    case TRACE_EVENT_memory:
        listed->facts[0] = memory->bytes_in_use;
        listed->facts[1] = memory->size;
        break;
    case TRACE_EVENT_lock_wait:
        listed->facts[0] = wait->holder_count;
        break;
    default:
        break;
    }
}

static bool add_event(void *context, enum trace_event_kind kind, const void *event)
{
    struct event_list *list = context;
    const struct trace_event_summary summary = trace_event_summarize(kind, event);
    list->lost += kind == TRACE_EVENT_loss ? ((const struct trace_loss *)event)->count : 0;
    list->delivered++;
    struct listed_event listed = {kind, .order = summary.start_ns, .start_ns = summary.start_ns,
                                  .end_ns = summary.end_ns};
    add_facts(&listed, event);
    /* A GPU zone's own times may move across an edge. */
    const bool is_brief_gpu_zone = kind == TRACE_EVENT_gpu_zone && strcmp(summary.name, "run") != 0;
    const int64_t end_ns = is_brief_gpu_zone ? listed.order : listed.end_ns;
    if (!summary.has_time || listed.order > list->to_ns || end_ns < list->from_ns)
        return true;
    snprintf(listed.name, sizeof listed.name, "%s", summary.name ? summary.name : "");
    assert_true(array_push(&list->events, listed));
    return true;
}

struct event_list event_list_start(int64_t from_ns, int64_t to_ns)
{
    return (struct event_list){add_event, from_ns, .to_ns = to_ns};
}

struct event_list event_list_read(struct trace *trace, int64_t from_ns, int64_t to_ns)
{
    struct event_list list = event_list_start(from_ns, to_ns);
    assert_non_null(trace);
    assert_true(trace_read(trace, &trace_forwarding_visitor, &list, &(struct trace_error){0}));
    return list;
}

static int compare_facts(const struct listed_event *a, const struct listed_event *b)
{
    int order = COMPARE(a->kind, b->kind);
    order = order ? order : strcmp(a->name, b->name);
    order = order ? order : COMPARE(a->facts[0], b->facts[0]);
    return order ? order : COMPARE(a->facts[1], b->facts[1]);
}

static int compare_events(const void *left, const void *right)
{
    const struct listed_event *a = left, *b = right;
    const int order = compare_facts(a, b);
    return order                  ? order
           : a->order != b->order ? COMPARE(a->order, b->order)
                                  : COMPARE(a->end_ns, b->end_ns);
}

static const char *described(const struct event_list *list, size_t index)
{
    if (index >= list->events.count)
        return "nothing";
    const struct listed_event *event = &list->events.items[index];
    return test_format("%s '%s' (%" PRIu64 ", %" PRIu64 ") from %" PRId64 " to %" PRId64
                       " +- %" PRId64,
                       trace_event_names[event->kind], event->name, event->facts[0],
                       event->facts[1], event->start_ns, event->end_ns, event->error_ns);
}

static bool is_same(const struct listed_event *a, const struct listed_event *b,
                    enum tolerance tolerance)
{
    const int64_t slack_ns = tolerance == SAME_TIMES ? 0 : a->error_ns + b->error_ns;
    return compare_facts(a, b) == 0 &&
           (tolerance == ANY_TIMES || (llabs(a->start_ns - b->start_ns) <= slack_ns &&
                                       llabs(a->end_ns - b->end_ns) <= slack_ns));
}

void assert_same_events(struct event_list expected, struct event_list found,
                        enum tolerance tolerance)
{
    assert_true(expected.events.count > 0 && found.events.count > 0);
    qsort(expected.events.items, expected.events.count, sizeof(struct listed_event),
          compare_events);
    qsort(found.events.items, found.events.count, sizeof(struct listed_event), compare_events);
    for (size_t i = 0; i < expected.events.count || i < found.events.count; i++)
        if (i >= expected.events.count || i >= found.events.count ||
            !is_same(&expected.events.items[i], &found.events.items[i], tolerance))
            test_fail("from %" PRId64 " to %" PRId64 ", found %s in place of %s", expected.from_ns,
                      expected.to_ns, described(&found, i), described(&expected, i));
    assert_int_equal(found.lost, expected.lost);
    free(expected.events.items);
    free(found.events.items);
}

struct command short_frames_command(const char *trace, const char *arguments)
{
    struct command command = {0};
    command_set(&command, "GPUZONE", "1");
    command_set(&command, "GPUZONE_OUTPUT", trace);
    command_add(&command, SHORT_FRAMES);
    char *rest = test_keep(strdup(arguments));
    while (rest)
        command_add(&command, strsep(&rest, " "));
    return command;
}
