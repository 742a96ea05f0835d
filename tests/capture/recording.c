/* Pausing and resuming real recordings: under `record`, and with GPUZONE=1 alone. */
#include "tests/capture/checks.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

static const bool by_record = true, by_itself = false;

struct run {
    const char *folder, *trace;
    struct command command;
};

static struct run run_of(void **state, const char *scenario)
{
    struct run run = {.folder = scratch_folder()};
    run.trace = test_format("%s/trace.gpuz", run.folder);
    if (*(const bool *)*state) {
        command_add(&run.command, path_of_gpuzone(), "record", "-o", run.trace, "--");
    } else {
        command_set(&run.command, "GPUZONE", "1");
        command_set(&run.command, "GPUZONE_OUTPUT", run.trace);
    }
    command_add(&run.command, path_in_build("tests/bin/capture_subject"), path_of_gpuzone(),
                scenario);
    return run;
}

static struct timeline checked(const char *trace)
{
    struct timeline timeline = timeline_load(trace);
    assert_pauses_are_empty(&timeline);
    assert_no_loss(&timeline);
    assert_int_equal(timeline_count(&timeline, .name = "unseen"), 0);
    return timeline;
}

static void assert_cut_at(yajl_val event, yajl_val pause)
{
    assert_true(event_flag(event, "unfinished"));
    assert_int_equal(event_integer(event, "end_ns"), event_integer(pause, "start_ns"));
}

static const char *frame_numbers(const struct timeline *timeline, const char *series)
{
    const char *text = "";
    timeline_each (frame, timeline, .type = "frame", .name = series)
        text = test_format("%s %lld", text, (long long)event_integer(frame, "number"));
    return text;
}

static void assert_straddled(const struct timeline *timeline)
{
    yajl_val pause = timeline_only(timeline, .type = "pause");
    assert_cut_at(timeline_only(timeline, .name = "spans"), pause);
    assert_cut_at(timeline_only(timeline, .name = "ends in it"), pause);
    assert_cut_at(timeline_only(timeline, .name = "in first"), pause);
    assert_cut_at(timeline_only(timeline, .type = "slice", .name = "slice spans"), pause);
    assert_cut_at(timeline_nth(timeline, 0, .type = "lock_hold"), pause);
    assert_int_equal(timeline_count(timeline, .type = "lock_hold"), 2);
    assert_false(event_flag(timeline_nth(timeline, 1, .type = "lock_hold"), "unfinished"));
    assert_int_equal(timeline_count(timeline, .name = "begins in it"), 0);

    yajl_val after = timeline_only(timeline, .name = "after");
    assert_int_equal(event_integer(after, "depth"), 0);
    assert_false(event_flag(after, "unfinished"));
    assert_null(event_field(after, "flows_in"));
    assert_int_equal(event_integer(timeline_only(timeline, .name = "in second"), "fiber_id"), 2);
    assert_int_equal(
        event_integer(timeline_only(timeline, .type = "slice", .name = "slice after"), "depth"), 0);
    assert_int_equal(timeline_count(timeline, .type = "memory"), 3);
    assert_int_equal(event_integer(timeline_nth(timeline, 2, .type = "memory"), "bytes_in_use"),
                     50);
    assert_string_equal(frame_numbers(timeline, "frame"), " 1 2 14");
    assert_string_equal(frame_numbers(timeline, "explicit"), " 3");
    timeline_only(timeline, .type = "thread", .name = "renamed");
}

static void nothing_pairs_across_a_pause(void **state)
{
    struct run run = run_of(state, "straddle");
    const struct outcome outcome = command_run_ok(&run.command);
    struct timeline timeline = checked(run.trace);
    assert_straddled(&timeline);
    /* The program read the clock just before that zone, and again within it. */
    yajl_val after = timeline_only(&timeline, .name = "after");
    const int64_t slack_ns = 20000, within_ns = strtoll(outcome.out, NULL, 10);
    assert_in_range(event_integer(after, "start_ns"),
                    event_integer(after, "args.now_ns") - slack_ns, within_ns + slack_ns);
    assert_int_equal(event_integer(json_of("stats", run.trace), "paused_ns"),
                     assert_pauses_are_empty(&timeline));
    timeline_free(&timeline);
}

static void a_pause_survives_copies(void **state)
{
    struct run run = run_of(state, "straddle"), other = run_of(state, "child");
    command_add(&other.command, "other");
    command_run_ok(&run.command);
    command_run_ok(&other.command);
    const char *lines = scratch_path("a.jsonl");
    const char *merged = scratch_path("merged.gpuz"), *cut = scratch_path("cut.gpuz");
    run_gpuzone("convert", run.trace, "-o", lines);
    assert_string_equal(run_gpuzone("stats", lines, "--json").out,
                        run_gpuzone("stats", run.trace, "--json").out);
    struct timeline timeline = timeline_read_jsonl(lines);
    assert_straddled(&timeline);
    const int64_t origin_ns =
        event_integer(timeline_only(&timeline, .type = "process"), "start_ns");
    yajl_val pause = timeline_only(&timeline, .type = "pause");
    const int64_t from_ns = event_integer(pause, "end_ns") - 1000 - origin_ns;
    timeline_free(&timeline);

    run_gpuzone("merge", run.trace, other.trace, "-o", merged);
    timeline = checked(merged);
    assert_straddled(&timeline);
    timeline_free(&timeline);

    const char *from = test_format("%lldns", (long long)from_ns);
    run_gpuzone("convert", run.trace, "--from", from, "-o", cut);
    timeline = checked(cut);
    assert_string_equal(frame_numbers(&timeline, "frame"), " 14");
    assert_int_equal(timeline_count(&timeline, .name = "spans"), 0);
    timeline_free(&timeline);
    assert_int_equal(event_integer(json_of("stats", cut), "paused_ns"), 1000);
    assert_int_equal(event_integer(json_of("stats", run.trace, "--from", from), "paused_ns"), 1000);
    assert_contains(run_gpuzone("frames", run.trace, "--frames", "14", "--csv").out, ",14,");
    assert_contains(run_gpuzone("convert", run.trace, "--format", "json", "-o", "-").out,
                    "\"paused\"");
}

static void assert_zone_is_true(yajl_val zone)
{
    const char *name = event_string(zone, "name");
    const bool is_leaf = strcmp(name, "leaf") == 0;
    assert_in_range(event_integer(zone, "depth"), 0, is_leaf ? 2 : strcmp(name, "middle") == 0);
    assert_int_equal(event_field(zone, "fiber_id") != NULL, strcmp(name, "on fiber") == 0);
    if (event_field(zone, "args.ends") || (!is_leaf && !event_flag(zone, "unfinished")))
        assert_string_equal(event_string(zone, "args.ends"), name);
}

/* Each frame has an instant with the number that the program has counted. */
static void assert_numbers_are_the_programs(const struct timeline *timeline)
{
    const struct event_filter of_instants = {.name = "in frame"};
    yajl_val *instants = timeline->events;
    timeline_each (frame, timeline, .type = "frame") {
        if (event_integer(frame, "number") == 1)
            continue;
        yajl_val instant;
        do
            assert_non_null(instant = timeline_next(timeline, &instants, &of_instants));
        while (event_integer(instant, "time_ns") < event_integer(frame, "start_ns"));
        assert_int_equal(event_integer(instant, "args.number"), event_integer(frame, "number"));
    }
}

static void threads_may_race_the_edges(void **state)
{
    const size_t pauses = test_long() ? 100 : 10;
    struct run run = run_of(state, "race");
    command_add(&run.command, test_format("%zu", pauses));
    command_run_ok(&run.command);
    struct timeline timeline = checked(run.trace);
    assert_int_equal(timeline_count(&timeline, .type = "pause"), pauses);
    assert_true(timeline_count(&timeline, .type = "frame") >= pauses);
    timeline_each (zone, &timeline, .type = "cpu_zone")
        assert_zone_is_true(zone);
    timeline_each (slice, &timeline, .type = "slice") {
        assert_int_equal(event_integer(slice, "depth"), 0);
        if (!event_flag(slice, "unfinished"))
            assert_int_equal(event_integer(slice, "args.opens"),
                             event_integer(slice, "args.closes"));
    }
    timeline_each (change, &timeline, .type = "memory")
        assert_in_range(event_integer(change, "live_count"), 0, 4);
    assert_numbers_are_the_programs(&timeline);
    /* `stats` takes plain zones in bulk, and JSON Lines one by one. */
    assert_int_equal(
        event_integer(row_named(json_of("stats", run.trace), "cpu_zones", "leaf"), "count"),
        timeline_count(&timeline, .name = "leaf"));
    timeline_free(&timeline);
}

static void the_file_does_not_grow(void **state)
{
    struct run run = run_of(state, "idle");
    char *second;
    const long first = strtol(command_run_ok(&run.command).out, &second, 10);
    assert_true(first > 0);
    assert_int_equal(strtol(second, NULL, 10), first);
    struct timeline timeline = checked(run.trace);
    assert_string_equal(event_string(timeline_only(&timeline, .name = "late"), "track"),
                        "track 119");
    timeline_free(&timeline);
}

static void a_forked_child_takes_the_present_state(void **state)
{
    struct run run = run_of(state, "forks");
    command_add(&run.command, "name");
    command_set(&run.command, "GPUZONE_PAUSED", "1");
    command_run_ok(&run.command);
    glob_t traces;
    assert_int_equal(glob(test_format("%s/*.gpuz", run.folder), 0, NULL, &traces), 0);
    size_t zones = 0, resumed = 0;
    for (char **trace = traces.gl_pathv; *trace; trace++) {
        struct timeline timeline = checked(*trace);
        zones += timeline_count(&timeline, .type = "cpu_zone");
        resumed += timeline_count(&timeline, .name = "resumed");
        timeline_free(&timeline);
    }
    globfree(&traces);
    assert_int_equal(zones, 1);
    assert_int_equal(resumed, 1);
}

static void assert_lacks_writer(const char *subject, const char *way)
{
    struct command command = {0};
    command_set(&command, "GPUZONE", "1");
    command_set(&command, "GPUZONE_OUTPUT", test_format("%s/trace.gpuz", scratch_folder()));
    command_add(&command, path_in_build(subject), path_of_gpuzone(), "writerless", way);
    assert_contains(command_run_ok(&command).err, "has no writer thread");
}

static void a_child_without_a_writer_is_named_as_such(void **state)
{
    (void)state;
#ifndef __SANITIZE_THREAD__ /* it does not see a raw clone, and takes the child for a thread */
    assert_lacks_writer("tests/bin/capture_subject", "clone");
#endif
#ifdef HAS_SUBJECT_CALLOC
    assert_lacks_writer("tests/bin/capture_subject_calloc", "fork");
#endif
}

static void a_request_holds_while_no_program_runs(void **state)
{
    (void)state;
    const char *trace = scratch_path("trace.gpuz");
    static const char script[] = "$1 $0 child unseen; $0 resume $$; $1 $0 child first;"
                                 "unset GPUZONE_PAUSED; $1 $0 child second;"
                                 "$0 pause $$; $1 $0 child unseen";
    const struct outcome outcome =
        run_gpuzone("record", "--paused", "-o", trace, "--", "sh", "-ec", script, path_of_gpuzone(),
                    path_in_build("tests/bin/capture_subject"));
    assert_status(&outcome, 0);
    assert_contains(outcome.err, "it was paused for");
    struct timeline timeline = checked(trace);
    assert_int_equal(timeline_count(&timeline, .type = "process"), 4);
    assert_int_equal(timeline_count(&timeline, .type = "pause"), 2);
    assert_int_equal(timeline_count(&timeline, .type = "cpu_zone"), 2);
    timeline_free(&timeline);
}

static void a_crash_in_a_pause_is_told(void **state)
{
    struct run run = run_of(state, "crash");
    const struct outcome outcome = command_run(&run.command);
    assert_status(&outcome, 128 + 9);
    struct timeline timeline = checked(run.trace);
    assert_false(event_flag(timeline_only(&timeline, .type = "process"), "stopped_cleanly"));
    assert_cut_at(timeline_only(&timeline, .name = "ended unseen"),
                  timeline_only(&timeline, .type = "pause"));
    timeline_free(&timeline);
    assert_contains(run_gpuzone("explain", run.trace).out, "did not stop cleanly");
    assert_int_equal(event_field(json_of("explain", run.trace), "leftovers")->u.array.len, 0);
}

static void a_timed_capture_ends_by_itself(void **state)
{
    struct run run = run_of(state, "timed");
    command_set(&run.command, "GPUZONE_PAUSED", "1");
    assert_contains(command_run_ok(&run.command).err, "a later request has replaced it");
    struct timeline timeline = checked(run.trace);
    /* A writer that gets no core for 200 ms misses the last capture. */
    assert_true(timeline_count(&timeline, .type = "pause") >= 3);
    timeline_free(&timeline);
}

static void a_pause_is_no_hitch_and_pushes_nothing_out(void **state)
{
    struct run run = run_of(state, "flight");
    command_set(&run.command, "GPUZONE_KEEP", "700ms");
    command_set(&run.command, "GPUZONE_ON_HITCH", "2s");
    const struct outcome outcome = command_run_ok(&run.command);
    assert_lacks(outcome.err, "slow frame");
    struct timeline timeline = checked(test_format("%s/trace-snapshot-1.gpuz", run.folder));
    assert_string_equal(frame_numbers(&timeline, "frame"), " 1 2 3 4 5");
    assert_true(event_duration_ns(timeline_only(&timeline, .type = "pause")) >= 2100000000);
    timeline_free(&timeline);
    timeline = checked(run.trace);
    assert_contains(frame_numbers(&timeline, "frame"), " 107 108 109 110");
    timeline_free(&timeline);
}

static void rotation_keeps_true_numbers_and_no_cut_zone(void **state)
{
    struct run run = run_of(state, "rotate");
    command_set(&run.command, "GPUZONE_KEEP", "1M");
    command_run_ok(&run.command);
    const struct outcome last = run_gpuzone("frames", run.trace, "--frames", "1205-", "--csv");
    assert_int_equal(count_occurrences(last.out, "\nframes,"), 1);
    assert_contains(last.out, ",1205,");
    yajl_val stats = json_of("stats", run.trace);
    assert_int_equal(event_field(stats, "cpu_zones")->u.array.len, 1);
    assert_int_equal(event_field(stats, "losses")->u.array.len, 0);
    assert_int_equal(event_integer(stats, "paused_ns"), 0);
}

static void the_programs_own_trace_pauses_too(void **state)
{
    struct run run = run_of(state, "excerpt");
    const char *own = scratch_path("own.gpuz");
    command_add(&run.command, own);
    command_run_ok(&run.command);
    struct timeline timeline = checked(own);
    assert_int_equal(timeline_count(&timeline, .type = "pause"), 2);
    assert_int_equal(timeline_count(&timeline, .name = "work"), 3);
    assert_string_equal(frame_numbers(&timeline, "frame"), " 8 9");
    timeline_free(&timeline);
}

static void diff_counts_only_whole_frames(void **state)
{
    struct run run = run_of(state, "halves");
    command_run_ok(&run.command);
    yajl_val diff = json_of("diff", run.trace, run.trace, "--all");
    assert_int_equal(event_integer(row_named(diff, "zones", "frame"), "new_count"), 2 * 9);
    assert_int_equal(event_integer(row_named(diff, "zones", "work"), "new_count"), 2 * 9);
    assert_true(event_number(row_named(diff, "zones", "work"), "new_calls") == 1);
}

static void diff_leaves_a_pause_out_of_a_gpu_zone(void **state)
{
    struct run run = run_of(state, "gpu_span");
    command_run_ok(&run.command);
    struct timeline timeline = timeline_load(run.trace);
    const int64_t captured_ns = event_duration_ns(timeline_only(&timeline, .name = "epoch")) -
                                event_duration_ns(timeline_only(&timeline, .type = "pause"));
    timeline_free(&timeline);
    yajl_val zone = row_named(json_of("diff", run.trace, run.trace, "--all"), "zones", "epoch");
    assert_int_equal(event_integer(zone, "new_median_ns"), captured_ns);
    assert_int_equal(event_integer(zone, "new_cost_ns"), captured_ns);
}

static void a_recording_that_was_never_resumed_says_so(void **state)
{
    struct run run = run_of(state, "child");
    command_add(&run.command, "unseen");
    command_set(&run.command, "GPUZONE_PAUSED", "1");
    const struct outcome outcome = command_run_ok(&run.command);
    assert_contains(outcome.err, "paused throughout");
    assert_lacks(outcome.err, "no GPU work");
    assert_contains(run_gpuzone("explain", run.trace).out, "Nothing was captured");
}

static void bad_requests_name_their_cause(void **state)
{
    (void)state;
    const struct {
        struct outcome outcome;
        const char *message;
    } cases[] = {
        {run_gpuzone("pause"), "pause needs one process id"},
        {run_gpuzone("resume", "game"), "resume needs one process id"},
        {run_gpuzone("pause", "2147483647"), "No such process"},
        {run_gpuzone("resume", "2147483647", "--for", "2"), "a time above 0 with its unit"},
        {run_gpuzone("resume", "2147483647", "--detail", "all"), "submit, pass or draw"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_status(&cases[i].outcome, 2);
        assert_contains(cases[i].outcome.err, cases[i].message);
    }
}

#define WITH(test, writer)                                     \
    {                                                          \
#test " " #writer, test, NULL, NULL, (void *)&(writer) \
    }
#define BOTH(test) WITH(test, by_record), WITH(test, by_itself)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        BOTH(nothing_pairs_across_a_pause),
        WITH(a_pause_survives_copies, by_record),
        BOTH(threads_may_race_the_edges),
        WITH(the_file_does_not_grow, by_record),
        BOTH(a_forked_child_takes_the_present_state),
        cmocka_unit_test(a_child_without_a_writer_is_named_as_such),
        cmocka_unit_test(a_request_holds_while_no_program_runs),
        BOTH(a_crash_in_a_pause_is_told),
        WITH(a_timed_capture_ends_by_itself, by_record),
        WITH(a_pause_is_no_hitch_and_pushes_nothing_out, by_record),
        WITH(rotation_keeps_true_numbers_and_no_cut_zone, by_record),
        WITH(the_programs_own_trace_pauses_too, by_record),
        WITH(diff_counts_only_whole_frames, by_record),
        WITH(diff_leaves_a_pause_out_of_a_gpu_zone, by_record),
        WITH(a_recording_that_was_never_resumed_says_so, by_record),
        cmocka_unit_test(bad_requests_name_their_cause),
    };
    const struct CMUnitTest long_tests[] = {
        WITH(the_file_does_not_grow, by_itself),
        WITH(a_timed_capture_ends_by_itself, by_itself),
        WITH(a_pause_is_no_hitch_and_pushes_nothing_out, by_itself),
        WITH(rotation_keeps_true_numbers_and_no_cut_zone, by_itself),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL) +
           (test_long() ? cmocka_run_group_tests(long_tests, NULL, NULL) : 0);
}
