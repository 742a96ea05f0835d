/* Compares each event with each pause. */
#include "tests/capture/checks.h"

#include <stdlib.h>
#include <string.h>

static bool may_reach_into_pause(const char *type)
{
    return strcmp(type, "pause") == 0 || strcmp(type, "process") == 0 || strstr(type, "gpu_");
}

struct span {
    int64_t pid, start_ns, end_ns;
};

static struct span span_of(yajl_val event)
{
    const bool is_moment = event_field(event, "time_ns");
    return (struct span){event_integer(event, "pid"),
                         event_integer(event, is_moment ? "time_ns" : "start_ns"),
                         event_integer(event, is_moment ? "time_ns" : "end_ns")};
}

int64_t assert_pauses_are_empty(const struct timeline *timeline)
{
    struct span *pauses = test_keep(calloc(timeline->count + 1, sizeof *pauses)), *end = pauses;
    int64_t paused_ns = 0;
    timeline_each (pause, timeline, .type = "pause") {
        *end++ = span_of(pause);
        paused_ns += event_duration_ns(pause);
    }
    timeline_each (event, timeline, .type = NULL) {
        const char *type = event_string(event, "type");
        if ((!event_field(event, "time_ns") && !event_field(event, "end_ns")) ||
            may_reach_into_pause(type))
            continue;
        const struct span span = span_of(event);
        for (const struct span *pause = pauses; pause < end; pause++)
            if (span.pid == pause->pid && span.start_ns < pause->end_ns &&
                span.end_ns > pause->start_ns)
                test_fail("a %s reaches into the pause at %lld", type, (long long)pause->start_ns);
    }
    return paused_ns;
}

yajl_val json_parse(struct outcome outcome)
{
    static yajl_val kept[256];
    static size_t count;
    assert_status(&outcome, 0);
    assert_true(count < COUNT_OF(kept));
    kept[count] = yajl_tree_parse(outcome.out, NULL, 0);
    assert_non_null(kept[count]);
    return kept[count++];
}

yajl_val row_named(yajl_val object, const char *list, const char *name)
{
    yajl_val rows = event_field(object, list);
    for (size_t i = 0; rows && i < rows->u.array.len; i++)
        if (strcmp(event_string(rows->u.array.values[i], "name"), name) == 0)
            return rows->u.array.values[i];
    test_fail("%s has no row '%s'", list, name);
}
