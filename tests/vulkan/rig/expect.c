/* Compares a scenario's trace with what its case expects. */
#include "tests/vulkan/rig/case.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const kinds[] = {"submit", "command_buffer", "pass",     "label",  "zone",
                                    "draw",   "dispatch",       "transfer", "barrier"};

/* Gives each note's key and value in turn. *cursor starts at the child's output. */
static const char *next_note(const char **cursor, int64_t *value)
{
    const char *line = strstr(*cursor, "note ");
    if (!line)
        return NULL;
    char *key;
    *value = strtoll(line + strlen("note "), &key, 10);
    int length = (int)strcspn(++key, "\n");
    *cursor = key + length;
    return test_format("%.*s", length, key);
}

int64_t rig_note(const struct rig_run *run, const char *key)
{
    int64_t value;
    for (const char *cursor = run->outcome.out, *found; (found = next_note(&cursor, &value));) {
        if (strcmp(found, key) == 0)
            return value;
    }
    test_fail("the scenario did not tell %s", key);
}

yajl_val rig_zone(const struct rig_run *run, const char *name)
{
    return timeline_only(&run->timeline, .type = "gpu_zone", .name = name);
}

size_t rig_count(const struct rig_run *run, const char *name)
{
    return timeline_count(&run->timeline, .type = "gpu_zone", .name = name);
}

static const char *append_count(const char *list, const char *name, int64_t count)
{
    return count ? test_format("%s%s%s=%" PRId64, list, *list ? " " : "", name, count) : list;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Counts only the events that have the flag, if one is named. A loss counts as its `count`. */
static const char *tally(const struct timeline *timeline, const char *field,
                         const struct event_filter *filter, const char *flag)
{
    const char **values = test_keep(calloc(timeline->count + 1, sizeof *values));
    size_t count = 0;
    for (yajl_val event, *cursor = timeline->events;
         (event = timeline_next(timeline, &cursor, filter));) {
        if (!flag || event_flag(event, flag))
            values[count++] = event_string(event, field);
    }
    qsort(values, count, sizeof *values, compare_strings);

    bool losses = strcmp(field, "cause") == 0;
    const char *list = "";
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(values[end], values[first]) == 0)
            end++;
        list = append_count(list, values[first],
                            losses ? timeline_losses(timeline, values[first])
                                   : (int64_t)(end - first));
    }
    return list;
}

const char *rig_tally_matches(const struct timeline *timeline, const char *field,
                              const struct event_filter *filter)
{
    return tally(timeline, field, filter, NULL);
}

static const char *difference(const char *what, const char *expected, const char *found)
{
    if (strcmp(expected, "*") == 0 || strcmp(expected, found) == 0)
        return "";
    return test_format("\n%s: expected \"%s\", found \"%s\"", what, expected, found);
}

static void check_counts(const struct rig_run *run)
{
    const struct rig_case *test = run->test;
    const char *zones = "";
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        size_t count = timeline_count(&run->timeline, .type = "gpu_zone", .kind = kinds[i]);
        zones = append_count(zones, kinds[i], (int64_t)count);
    }
    const char *losses = rig_tally(run, "cause", .type = "loss");
    const char *moved =
        tally(&run->timeline, "name", EVENT_FILTER(.type = "gpu_zone"), "approximate");
    const char *differences =
        test_format("%s%s%s", difference("zones", test->zones ? test->zones : "*", zones),
                    difference("losses", test->losses ? test->losses : "", losses),
                    difference("approximate", test->approximate ? test->approximate : "", moved));
    if (*differences)
        test_fail("%s", differences);
}

static void assert_before(yajl_val zone, const char *what, int64_t earlier_ns, int64_t later_ns)
{
    if (earlier_ns > later_ns)
        test_fail("%s %s: false by %" PRId64 " ns", event_string(zone, "name"), what,
                  earlier_ns - later_ns);
}

static void check_lifetimes(const struct rig_run *run)
{
    timeline_each (zone, &run->timeline, .type = "gpu_zone") {
        int64_t start_ns = event_integer(zone, "start_ns");
        int64_t end_ns = event_integer(zone, "end_ns");
        int64_t error_ns = event_integer(zone, "error_ns");
        assert_string_equal(event_string(zone, "api"), "vulkan");
        assert_before(zone, "starts before it ends", start_ns, end_ns);
        assert_before(zone, "starts after its submit", event_integer(zone, "submit_ns"),
                      start_ns + error_ns);
        assert_before(zone, "ends before the program", end_ns - error_ns, run->end_ns);
    }
}

static void check_own_stamps(const struct rig_run *run)
{
    static const char prefix[] = "inside ";
    int64_t time_ns, stamp_error_ns = 0;
    for (const char *cursor = run->outcome.out, *key; (key = next_note(&cursor, &time_ns));) {
        if (strcmp(key, "stamp error") == 0)
            stamp_error_ns = time_ns;
        if (strstr(key, prefix) != key)
            continue;
        yajl_val zone = rig_zone(run, key + strlen(prefix));
        int64_t error_ns = event_integer(zone, "error_ns") + stamp_error_ns;
        assert_before(zone, "starts before the program's timestamp",
                      event_integer(zone, "start_ns") - error_ns, time_ns);
        assert_before(zone, "ends after the program's timestamp", time_ns,
                      event_integer(zone, "end_ns") + error_ns);
    }
}

static int64_t edge_time(const struct rig_run *run, const char *edge, size_t index)
{
    bool begins = edge[0] == '<';
    const char *word = test_format("%.*s", (int)strlen(edge) - 1, edge + begins);
    yajl_val zone = rig_count(run, word)
                        ? timeline_nth(&run->timeline, index, .type = "gpu_zone", .name = word)
                        : timeline_nth(&run->timeline, index, .type = "gpu_zone", .kind = word);
    return event_integer(zone, begins ? "start_ns" : "end_ns");
}

static void check_edges(const struct rig_run *run)
{
    const char *seen = " ";
    int64_t last_ns = 0;
    for (const char *rest = run->test->edges; *rest; rest += strspn(rest, " ")) {
        const char *edge = test_format("%.*s", (int)strcspn(rest, " "), rest);
        int64_t time_ns = edge_time(run, edge, count_occurrences(seen, test_format(" %s ", edge)));
        if (time_ns < last_ns)
            test_fail("%s is %" PRId64 " ns too early to follow%s", edge, last_ns - time_ns, seen);
        seen = test_format("%s%s  ", seen, edge);
        last_ns = time_ns;
        rest += strlen(edge);
    }
}

void rig_check_trace(const struct rig_run *run)
{
    check_counts(run);
    check_lifetimes(run);
    check_own_stamps(run);
    if (run->test->edges)
        check_edges(run);
}
