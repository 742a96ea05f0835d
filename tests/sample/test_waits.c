/* The stacks at which threads blocked, and what the commands make of them. */
#include "tests/sample/sampled.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define MS INT64_C(1000000)
#define HITCH_NS (150 * MS)

/* The planted waits of the scene "hitches", and the frames that they make slow. */
static const struct {
    const char *frame, *function, *stack;
} planted[] = {
    {"21", "take_nap", "*usleep*<take_nap<run_hitches<main<*<_start<"},
    {"31", "lock_world", "*pthread_mutex_lock*<lock_world<run_hitches<main<*<_start<"},
    {"41", "read_answer", "*read*<read_answer<run_hitches<main<*<_start<"},
    {"51", "save_game", "*flock<save_game<run_hitches<main<*<_start<"},
};

static const char *output_of(struct outcome outcome)
{
    assert_status(&outcome, 0);
    return outcome.out;
}

static yajl_val parse(const char *text)
{
    yajl_val tree = yajl_tree_parse(text, NULL, 0);
    assert_non_null(tree);
    return tree;
}

/* The first row of a table with that value in a field, or NULL. */
static yajl_val row_with(yajl_val parent, const char *table, const char *field, const char *value)
{
    yajl_val rows = event_field(parent, table);
    for (size_t i = 0; i < rows->u.array.len; i++)
        if (strcmp(event_string(rows->u.array.values[i], field), value) == 0)
            return rows->u.array.values[i];
    return NULL;
}

/* Each wait is asleep from its start to its end, by the context switches. */
static void assert_waits_match_switches(const struct timeline *timeline)
{
    timeline_each (wait, timeline, .type = "sample", .name = "blocked") {
        const int64_t tid = event_integer(wait, "tid"), start_ns = event_integer(wait, "time_ns");
        const char *state = "none";
        timeline_each (change, timeline, .type = "context_switch") {
            const int64_t ns = event_integer(change, "time_ns");
            if (event_integer(change, "from_tid") != tid && event_integer(change, "to_tid") != tid)
                continue;
            if (ns <= start_ns)
                state = event_string(change, "from_state");
            else
                assert_true(ns >= start_ns + event_integer(wait, "weight"));
        }
        assert_string_equal(state, "sleeping");
    }
}

static void assert_hitches_are_explained(const char *trace)
{
    struct timeline timeline = timeline_load(trace);
    assert_waits_match_switches(&timeline);
    for (size_t i = 0; i < COUNT_OF(planted); i++) {
        const int64_t ns = blocked_ns(&timeline, planted[i].stack);
        assert_true(ns > 0);
        yajl_val explanation =
            parse(output_of(run_gpuzone("explain", "--json", "--frame", planted[i].frame, trace)));
        yajl_val verdict = row_with(explanation, "verdicts", "scope", "frame");
        yajl_val suspect = row_with(verdict, "suspects", "kind", "blocked");
        /* On a busy machine a thread may spend more of the frame waiting for a core. */
        if (ns > event_integer(verdict, "duration_ns") / 10 * 8) {
            assert_string_equal(event_string(suspect, "name"), planted[i].function);
            assert_true(event_integer(suspect, "duration_ns") >= ns);
            assert_contains(event_string(verdict, "reason"),
                            test_format(" in '%s' (calling '", planted[i].function));
        }
        yajl_tree_free(explanation);
    }
    assert_true(blocked_ns(&timeline, planted[0].stack) >= HITCH_NS - MS);
    assert_stacks(&timeline, "*<find_path<run_hitches<main<*", 5);
    const char *spin = output_of(run_gpuzone("explain", "--frame", "11", trace));
    assert_contains(spin, "CPU-bound");
    assert_lacks(spin, "blocked");
    assert_int_equal(fnmatch("*\n  find_path *caller *", spin, 0), 0);
    timeline_free(&timeline);
}

static void assert_stats_keep_waits_apart(const struct sampled *run)
{
    yajl_val stats = parse(output_of(run_gpuzone("stats", "--json", run->path)));
    assert_null(row_with(stats, "functions", "kind", "blocked"));
    yajl_val row = row_with(stats, "blocked", "name", "lock_world");
    assert_non_null(row);
    assert_int_equal(event_integer(row, "total_ns"), blocked_ns(&run->timeline, "*<lock_world<*"));
    assert_contains(event_string(row, "callee"), "pthread_mutex_lock");
    yajl_tree_free(stats);
}

/* A millisecond in the middle of the nap has none of the nap's records. */
static void assert_windows_keep_a_wait(const struct sampled *run)
{
    int64_t middle_ns = 0;
    timeline_each (wait, &run->timeline, .type = "sample", .name = "blocked")
        if (fnmatch(planted[0].stack, stack_text(wait), 0) == 0)
            middle_ns = event_integer(wait, "time_ns") + event_integer(wait, "weight") / 2;
    middle_ns -= event_integer(timeline_only(&run->timeline, .type = "process"), "start_ns");
    const char *from = test_format("%jdns", (intmax_t)middle_ns);
    const char *to = test_format("%jdns", (intmax_t)(middle_ns + MS));
    const char *paths[] = {scratch_path("cut.gpuz"), scratch_path("window.jsonl")};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        output_of(run_gpuzone("convert", "--from", from, "--to", to, run->path, "-o", paths[i]));
        struct timeline part = i ? timeline_read_jsonl(paths[i]) : timeline_load(paths[i]);
        assert_int_equal(timeline_count(&part, .type = "sample"), 1);
        assert_true(blocked_ns(&part, planted[0].stack) > 0);
        timeline_free(&part);
    }
}

static void assert_exports_draw_waits_as_slices(const struct sampled *run)
{
    const char *path = scratch_path("t.json");
    output_of(run_gpuzone("convert", run->path, "-o", path));
    const char *chrome = file_read(path, NULL);
    assert_int_equal(count_occurrences(chrome, "\"ph\":\"P\""), count_stacks(&run->timeline, "*"));
    assert_contains(chrome, "Blocked: sample_game");
    const char *tool = getenv("GPUZONE_TEST_PERFETTO_SQL");
    if (!tool)
        return;
    output_of(run_gpuzone("convert", run->path, "-o", path = scratch_path("t.pftrace")));
    assert_contains(
        run_program(tool, path,
                    "select 'ns=' || sum(dur) || ';' from slice where name='lock_world'")
            .out,
        test_format("ns=%jd;", (intmax_t)blocked_ns(&run->timeline, "*<lock_world<*")));
}

static void a_snapshot_names_the_function_of_each_hitch(void **state)
{
    (void)state;
    struct sampled run =
        sample(test_format("\"$0\" record -o t.gpuz --sample --keep 1min '%s' hitches", GAME));
    assert_hitches_are_explained(snapshot_path(&run, 1));
    assert_stats_keep_waits_apart(&run);
    assert_windows_keep_a_wait(&run);
    assert_exports_draw_waits_as_slices(&run);
    timeline_free(&run.timeline);
}

/* The frame pointer is a register that the kernel does not tell. */
static void so_it_does_for_an_ordinary_user_and_with_frame_pointers(void **state)
{
    (void)state;
    struct sampled run =
        sample_as_user(path_in_build("tests/bin/sample_game_with_frame_pointers"),
                       "--sample=100 --keep 1min ./sample_game_with_frame_pointers hitches");
    assert_hitches_are_explained(snapshot_path(&run, 1));
    assert_lacks(run.said, "no stacks of blocked threads");
    timeline_free(&run.timeline);
}

static void a_wait_whose_stack_is_refused_is_still_there(void **state)
{
    (void)state;
    struct sampled run = sample_as_user(PROGRAM, "--sample=100 ./" PROGRAM_NAME " secretive");
    assert_contains(run.said, "no stacks of blocked threads: the program has changed its user or "
                              "is not dumpable");
    assert_true(blocked_ns(&run.timeline, "<\\[stack not taken]<") >= 99 * MS);
    timeline_free(&run.timeline);
}

static void a_flood_of_short_waits_leaves_a_long_one_its_stack(void **state)
{
    (void)state;
    struct sampled run = sample("\"$0\" record -o t.gpuz --sample=10 \"$1\" flood");
    const int64_t run_ns = event_duration_ns(timeline_only(&run.timeline, .type = "process"));
    size_t stacks = 0;
    timeline_each (wait, &run.timeline, .type = "sample", .name = "blocked")
        stacks += !strstr(stack_text(wait), "[stack not taken]");
    assert_true(timeline_count(&run.timeline, .type = "context_switch") > 2000);
    /* The credit at the start, the rate, and the pieces of the waits that last. */
    assert_in_range(stacks, 1, 128 + (10 + 2) * (run_ns / (1000 * MS) + 1));
    assert_true(blocked_ns(&run.timeline, "*<wait_in_flood<*") >= 99 * MS);
    timeline_free(&run.timeline);
}

static void a_hang_shows_while_it_lasts_in_a_snapshot_and_after_a_kill(void **state)
{
    (void)state;
    struct sampled run = sample(
        test_format("\"$0\" record -o t.gpuz --sample --keep 1min sh -c 'echo $$ >pid; exec \"$0\" "
                    "hang' '%s' &" AWAIT_FUNCTION
                    "await read_answer; \"$0\" snapshot $! >named; test -f \"$(cat named)\" ||"
                    "exit; kill -KILL $(cat pid); wait $!; test $? = 137",
                    GAME));
    const char *traces[] = {snapshot_path(&run, 1), run.path};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        yajl_val explanation = parse(output_of(run_gpuzone("explain", "--json", traces[i])));
        yajl_val end = row_with(explanation, "verdicts", "scope", "end");
        assert_non_null(end);
        assert_string_equal(event_string(end, "cause"), "sleep");
        assert_string_equal(event_string(end, "culprit"), "read_answer");
        assert_int_equal(row_with(explanation, "leftovers", "state", "last_wait") != NULL, i == 1);
        yajl_tree_free(explanation);
    }
    yajl_val stats = parse(output_of(run_gpuzone("stats", "--json", run.path)));
    yajl_val row = row_with(stats, "blocked", "name", "read_answer");
    assert_int_equal(event_integer(row, "count"), 1);
    assert_int_equal(event_integer(row, "max_ns"), blocked_ns(&run.timeline, "*<read_answer<*"));
    yajl_tree_free(stats);
    timeline_free(&run.timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_snapshot_names_the_function_of_each_hitch),
        cmocka_unit_test(so_it_does_for_an_ordinary_user_and_with_frame_pointers),
        cmocka_unit_test(a_wait_whose_stack_is_refused_is_still_there),
        cmocka_unit_test(a_flood_of_short_waits_leaves_a_long_one_its_stack),
        cmocka_unit_test(a_hang_shows_while_it_lasts_in_a_snapshot_and_after_a_kill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
