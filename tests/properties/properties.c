/* Checks the properties through the command, with sums of its own over the JSON Lines. */
#include "tests/properties/properties.h"

#include "base/array.h"
#include "tests/calibrate/chance.h"
#include "tests/support/timeline.h"

#include <inttypes.h>
#include <string.h>

static const char *const commands[] = {"stats", "frames", "explain"};

static const char *printed_by(const char *arguments)
{
    const struct outcome outcome = run_script(NULL, test_format("exec \"$0\" %s", arguments));
    if (outcome.status > 1) /* 1 is a regression that diff found */
        test_fail("gpuzone %s failed: %s", arguments, outcome.err);
    return outcome.out;
}

const char *answer_of(const char *command, const char *trace, const char *filter)
{
    return printed_by(test_format("%s %s %s --json", command, trace, filter));
}

const char *cut_of(const char *trace, const char *filter)
{
    const char *part = scratch_path("part.gpuz");
    printed_by(test_format("convert %s -o %s %s", trace, part, filter));
    return part;
}

void assert_same_answer(const char *expected, const char *actual, const char *what)
{
    size_t same = 0;
    while (expected[same] && expected[same] == actual[same])
        same++;
    const size_t shown = same > 200 ? same - 200 : 0;
    if (expected[same] != actual[same])
        test_fail("%s gives\n%.300s\nand not\n%.300s", what, actual + shown, expected + shown);
}

/* The head of a for loop over the rows of an answer's table. */
#define EACH_ROW(row, answer, table)              \
    size_t row##_index = 0;                       \
    ((row) = row_at(answer, table, row##_index)); \
    row##_index++

static yajl_val row_at(yajl_val answer, const char *table, size_t index)
{
    yajl_val rows = event_field(answer, table);
    assert_true(YAJL_IS_ARRAY(rows));
    return index < rows->u.array.len ? rows->u.array.values[index] : NULL;
}

static yajl_val parsed_answer(const char *command, const char *trace, const char *filter)
{
    yajl_val answer = yajl_tree_parse(answer_of(command, trace, filter), NULL, 0);
    assert_non_null(answer);
    return answer;
}

/* Null counts as nothing. */
static int64_t figure(yajl_val row, const char *key)
{
    return YAJL_IS_NULL(event_field(row, key)) ? 0 : event_integer(row, key);
}

static void expect_equal(int64_t a, int64_t b, const char *what, const char *trace,
                         const char *filter)
{
    if (a != b)
        test_fail("%s: %" PRId64 " and not %" PRId64 ", in %s %s", what, a, b, trace, filter);
}

void assert_busy_time_within_window(const char *trace, const char *filter)
{
    yajl_val stats = parsed_answer("stats", trace, filter);
    yajl_val queue;
    for (EACH_ROW(queue, stats, "queues")) {
        const int64_t busy_ns = figure(queue, "busy_ns");
        const bool has_share = !YAJL_IS_NULL(event_field(queue, "busy_share"));
        const double share = has_share ? event_number(queue, "busy_share") : 0;
        if (busy_ns < 0 || busy_ns > event_duration_ns(stats) || share < 0 || share > 1)
            test_fail("%s is busy for %" PRId64 " of %" PRId64 " ns, a share of %g, in %s %s",
                      event_string(queue, "name"), busy_ns, event_duration_ns(stats), share, trace,
                      filter);
    }
    yajl_tree_free(stats);
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(event_integer(*(const yajl_val *)left, "start_ns"),
                   event_integer(*(const yajl_val *)right, "start_ns"));
}

static bool is_of_queue(yajl_val zone, yajl_val queue)
{
    return event_integer(zone, "pid") == event_integer(queue, "pid") &&
           strcmp(event_string(zone, "queue"), event_string(queue, "name")) == 0;
}

static int64_t union_ns(const struct timeline *timeline, yajl_val queue)
{
    yajl_val *zones = test_keep(calloc(timeline->count, sizeof(yajl_val)));
    size_t count = 0;
    timeline_each (zone, timeline, .type = "gpu_zone")
        if (is_of_queue(zone, queue))
            zones[count++] = zone;
    qsort(zones, count, sizeof(yajl_val), compare_starts);
    int64_t sum_ns = 0, reached_ns = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t start_ns = event_integer(zones[i], "start_ns");
        const int64_t end_ns = event_integer(zones[i], "end_ns");
        if (end_ns > reached_ns) {
            sum_ns += end_ns - (start_ns > reached_ns ? start_ns : reached_ns);
            reached_ns = end_ns;
        }
    }
    return sum_ns;
}

void assert_self_times_sum_to_the_whole(const char *trace)
{
    struct timeline timeline = timeline_load(trace);
    yajl_val stats = parsed_answer("stats", trace, "");
    yajl_val row;
    static const char *const nested[][2] = {{"cpu_zone", "cpu_zones"}, {"slice", "slices"}};
    for (size_t i = 0; i < COUNT_OF(nested); i++) {
        int64_t outermost_ns = 0, self_ns = 0;
        timeline_each (zone, &timeline, .type = nested[i][0])
            outermost_ns += event_integer(zone, "depth") == 0 ? event_duration_ns(zone) : 0;
        for (EACH_ROW(row, stats, nested[i][1]))
            self_ns += event_integer(row, "self_ns");
        expect_equal(self_ns, outermost_ns, nested[i][1], trace, "");
    }
    timeline_each (queue, &timeline, .type = "queue") {
        int64_t self_ns = 0;
        for (EACH_ROW(row, stats, "gpu_zones"))
            self_ns += is_of_queue(row, queue) ? event_integer(row, "self_ns") : 0;
        expect_equal(self_ns, union_ns(&timeline, queue), event_string(queue, "name"), trace, "");
    }
    yajl_tree_free(stats);
    timeline_free(&timeline);
}

void assert_frames_sum_to_stats(const char *trace, const char *filter)
{
    static const char *const sums[][2] = {
        {"duration_ns", "total_ns"},    {"cpu_busy_ns", "cpu_busy_ns"},
        {"cpu_wait_ns", "cpu_wait_ns"}, {"gpu_busy_ns", "gpu_busy_ns"},
        {"gpu_wait_ns", "gpu_wait_ns"}, {"hitch", "hitch_count"}};
    yajl_val frames = parsed_answer("frames", trace, filter);
    yajl_val stats = parsed_answer("stats", trace, filter);
    yajl_val series, row;
    size_t summed_rows = 0;
    for (EACH_ROW(series, stats, "frames")) {
        int64_t count = 0, totals[COUNT_OF(sums)] = {0};
        for (EACH_ROW(row, frames, "frames")) {
            if (event_integer(row, "pid") != event_integer(series, "pid") ||
                strcmp(event_string(row, "series"), event_string(series, "name")) != 0)
                continue;
            count++;
            for (size_t i = 0; i < COUNT_OF(sums); i++)
                totals[i] += figure(row, sums[i][0]);
            if (!YAJL_IS_NULL(event_field(row, "cpu_busy_ns")))
                expect_equal(figure(row, "cpu_busy_ns") + figure(row, "cpu_wait_ns"),
                             figure(row, "duration_ns"), "CPU busy and waiting", trace, filter);
        }
        expect_equal(count, event_integer(series, "count"), "frames", trace, filter);
        for (size_t i = 0; i < COUNT_OF(sums); i++)
            expect_equal(totals[i], figure(series, sums[i][1]), sums[i][0], trace, filter);
        summed_rows += (size_t)count;
    }
    assert_true(summed_rows > 0);
    assert_null(row_at(frames, "frames", summed_rows));
    yajl_tree_free(frames);
    yajl_tree_free(stats);
}

static void assert_same_answers(const char *expected_trace, const char *filter, const char *trace)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_same_answer(
            answer_of(commands[i], expected_trace, filter), answer_of(commands[i], trace, ""),
            test_format("%s of %s, for %s %s,", commands[i], trace, expected_trace, filter));
}

struct line {
    const char *text;
    int64_t key;
};

static int compare_lines(const void *left, const void *right)
{
    return COMPARE(((const struct line *)left)->key, ((const struct line *)right)->key);
}

enum order { AS_WRITTEN, BY_TIME, REVERSED, SHUFFLED, ORDER_COUNT };

static const char *reordered(const char *text, enum order order, uint64_t *seed)
{
    struct line *lines = test_keep(calloc(count_occurrences(text, "\n"), sizeof *lines));
    size_t count = 0;
    char *rest = test_keep(strdup(text));
    for (char *line; (line = strsep(&rest, "\n")) && *line; count++) {
        const char *time = strstr(line, "\"start_ns\":");
        lines[count] = (struct line){line, order == AS_WRITTEN ? (int64_t)count
                                           : order == REVERSED ? -(int64_t)count
                                           : order == SHUFFLED ? between(seed, 0, INT32_MAX)
                                           : time ? strtoll(strchr(time, ':') + 1, NULL, 10)
                                                  : INT64_MAX};
    }
    qsort(lines, count, sizeof *lines, compare_lines);
    char *joined = test_keep(malloc(strlen(text) + 1));
    char *end = joined;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, lines[i].text), "\n");
    const char *path = scratch_path("lines.jsonl");
    file_write(path, joined, (size_t)(end - joined));
    return path;
}

void assert_order_of_lines_is_immaterial(const char *trace, uint64_t seed)
{
    const char *text = printed_by(test_format("convert %s -o - --format jsonl", trace));
    const char *expected[COUNT_OF(commands)];
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        expected[i] = answer_of(commands[i], trace, "");
    for (enum order order = 0; order < ORDER_COUNT; order++) {
        const char *lines = reordered(text, order, &seed);
        for (size_t i = 0; i < COUNT_OF(commands); i++)
            assert_same_answer(expected[i], answer_of(commands[i], lines, ""),
                               test_format("%s of %s, for %s,", commands[i], lines, trace));
    }
}

void assert_order_of_merging_is_immaterial(const char *first, const char *second)
{
    const char *one = scratch_path("one.gpuz"), *other = scratch_path("other.gpuz");
    printed_by(test_format("merge -o %s %s %s", one, first, second));
    printed_by(test_format("merge -o %s %s %s", other, second, first));
    assert_same_answers(one, "", other);
}

void assert_cut_is_as_the_filter(const char *trace, const char *other, const char *filter)
{
    const char *part = cut_of(trace, filter);
    const char *name = strstr(filter, "--name"); /* it comes last, and is only for these two */
    assert_same_answer(answer_of("diff", test_format("%s %s", trace, other), filter),
                       answer_of("diff", test_format("%s %s", part, cut_of(other, filter)), ""),
                       test_format("diff of %s, for %s %s %s,", part, trace, other, filter));
    if (name)
        assert_same_answer(answer_of("stats", trace, filter), answer_of("stats", part, ""),
                           test_format("stats of %s, for %s %s,", part, trace, filter));
    else
        assert_same_answers(trace, filter, part);
}
