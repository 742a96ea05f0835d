/* Samples in the flight recorder, in snapshots, and around a pause. */
#include "tests/sample/sampled.h"

#include <stdlib.h>
#include <string.h>

#define MS INT64_C(1000000)

/* Runs the game under `record`, whose pid is then $record, with its parts in $REPLY. `turn` lets
 * the game go on, and waits until it has done its next step. */
#define TAKING_TURNS(scene)                                                       \
    "mkfifo to from; \"$0\" record -o t.gpuz --sample '%s' " scene " <to >from &" \
    "record=$!; exec 3>to 4<from; read -u 4; turn() { echo >&3; read -u 4; };" AWAIT_FUNCTION

static int64_t first_ns(const struct timeline *timeline, const char *type, const char *field)
{
    int64_t ns = INT64_MAX;
    timeline_each (event, timeline, .type = type)
        ns = event_integer(event, field) < ns ? event_integer(event, field) : ns;
    return ns;
}

static void assert_only_the_recent_past(const struct timeline *timeline)
{
    yajl_val process = timeline_only(timeline, .type = "process");
    assert_true(event_flag(process, "snapshot") && event_flag(process, "stopped_cleanly"));
    assert_int_equal(count_stacks(timeline, "*<show_intro<*"), 0);
    assert_int_equal(timeline_count(timeline, .type = "thread", .name = "errand"), 0);

    /* A thread that fell asleep long ago is there with its name, state and stack. */
    timeline_only(timeline, .type = "thread", .name = "idler");
    const int64_t start_ns = first_ns(timeline, "context_switch", "time_ns");
    assert_int_equal(first_ns(timeline, "sample", "time_ns"), start_ns);
    yajl_val last_frame =
        timeline_nth(timeline, timeline_count(timeline, .type = "frame") - 1, .type = "frame");
    assert_true(blocked_ns(timeline, "*<wait_for_ever<*") >=
                event_integer(last_frame, "start_ns") - start_ns);

    const int64_t frame_ns = event_integer(timeline_nth(timeline, 0, .type = "frame"), "start_ns");
    assert_true(start_ns <= frame_ns);
    assert_string_equal(timeline->warnings, "");
}

/* The long variant lasts until the part has been replaced twice. */
static void a_hitch_and_the_final_trace_have_the_samples_of_their_time(void **state)
{
    (void)state;
    struct sampled run = sample(test_format("\"$0\" record -o t.gpuz --sample --keep 300ms "
                                            "--on-hitch 140ms --max-snapshots 99 '%s' long %d",
                                            GAME, test_long() ? 10000 : 1000));
    assert_only_the_recent_past(&run.timeline);
    bool has_hitch = false;
    for (unsigned number = 1; !has_hitch; number++) {
        struct timeline snapshot = timeline_load(snapshot_path(&run, number));
        has_hitch = count_stacks(&snapshot, "*<find_path<run_long<main<*") >= 20;
        if (has_hitch)
            assert_only_the_recent_past(&snapshot);
        timeline_free(&snapshot);
    }
    timeline_free(&run.timeline);
}

/* A sample of the scene "deep" takes over a kilobyte. */
static void a_limit_of_size_keeps_the_newest_samples(void **state)
{
    (void)state;
    struct sampled run = sample(
        "\"$0\" record -o t.gpuz --sample --keep 1M sh -c '\"$0\" callers; for i in 1 2 3 4 5 6 7 "
        "8;"
        "do \"$0\" deep; \"$0\" deep; wc -c <\"$GPUZONE_OUTPUT\"/samples.gpuz >>t.gpuz.sizes; done;"
        "\"$0\" huge' \"$1\"");
    const char *sizes = file_read(test_format("%s.sizes", run.path), NULL);
    for (char *end; *sizes; sizes = end + 1)
        assert_in_range(strtol(sizes, &end, 10), 1, 1 << 20);
    assert_int_equal(count_stacks(&run.timeline, "*<large_caller<*"), 0);
    assert_stacks(&run.timeline, "*<with_huge_frame<*", 30);
    assert_true(count_stacks(&run.timeline, "*<recurse<*") >= 60);
    timeline_each (process, &run.timeline, .type = "process")
        assert_true(timeline_count(&run.timeline, .type = "context_switch",
                                   .pid = event_integer(process, "pid")) > 0);
    assert_int_equal(timeline_losses(&run.timeline, "max_size"), 0);
    timeline_free(&run.timeline);
}

/* The unwinder is in `record` itself, and the recorder's writer is not. */
static void a_snapshot_waits_for_the_unwinder_and_the_program_does_not(void **state)
{
    (void)state;
    struct sampled run = sample(test_format(
        TAKING_TURNS(
            "ask") "kill -STOP $record; until grep -q ') T' /proc/$record/stat; do :;"
                   "done; turn; ls >t.gpuz.files; kill -CONT $record; echo >&3; wait $record",
        GAME));
    const char *files = file_read(test_format("%s.files", run.path), NULL);
    assert_contains(files, "t-snapshot-1.gpuz.part\n");
    assert_lacks(files, "t-snapshot-1.gpuz\n");
    struct timeline snapshot = timeline_load(snapshot_path(&run, 1));
    assert_stacks(&snapshot, "*<show_intro<*", 10);
    assert_int_equal(count_stacks(&snapshot, "*<show_intro<*"),
                     count_stacks(&run.timeline, "*<show_intro<*"));
    assert_stacks(&run.timeline, "*<work_unseen<*", 10);
    assert_int_equal(count_stacks(&snapshot, "*<work_unseen<*"), 0);
    assert_false(file_exists(test_format("%s.part", snapshot_path(&run, 1))));
    timeline_free(&snapshot);
    timeline_free(&run.timeline);
}

/* Runs `orders` while a snapshot waits for its samples, and `then` once it has its name. */
static void assert_saved_without_samples(const char *orders, const char *then)
{
    /* A limit on the size of files would also bind the one that takes the messages. */
    struct sampled run = sample(test_format(
        "exec 2> >(cat >&2); %s kill -STOP $record; until grep -q ') T' /proc/$record/stat; do :;"
        "done; turn; size=$(wc -c <t-snapshot-1.gpuz.part); %s;"
        "for ((i = 0; i < 600; i++)); do test -e *.part || break; sleep 0.05; done;"
        "%s; test $(wc -c <t-snapshot-1.gpuz) = $size",
        test_format(TAKING_TURNS("ask"), GAME), orders, then));
    assert_contains(run.said, "t-snapshot-1.gpuz has no samples");
    struct timeline snapshot = timeline_load(snapshot_path(&run, 1));
    assert_int_equal(timeline_count(&snapshot, .type = "sample"), 0);
    assert_string_equal(snapshot.warnings, "");
    timeline_free(&snapshot);
    timeline_free(&run.timeline);
}

/* There is room for the first block of the samples' source, and no more. */
static void a_snapshot_with_no_room_for_its_samples_is_kept(void **state)
{
    (void)state;
    assert_saved_without_samples("prlimit -p $record --fsize=$((size + 200)):; kill -CONT $record",
                                 "prlimit -p $record --fsize=unlimited:; echo >&3; wait $record");
}

static void a_waiting_snapshot_outlives_record(void **state)
{
    (void)state;
    assert_saved_without_samples(
        "kill -KILL $record; wait $record",
        "echo >&3; cat <&4; \"$0\" convert t.gpuz -o t.gpuz; rm -rf \"${REPLY:?}\"");
}

static void a_pause_has_no_samples_and_forgets_no_thread(void **state)
{
    (void)state;
    struct sampled run = sample(test_format(
        TAKING_TURNS(
            "pause '%s'") "part=$REPLY/samples.gpuz;"
                          "\"$0\" pause $record; await unobserved; cp \"$part\" before; turn;"
                          "cmp \"$part\" before || exit; \"$0\" resume $record; await '\"idler\"';"
                          "echo >&3; wait $record",
        GAME, path_in_build("tests/lib/libsample_plugin.so")));
    int64_t paused_ns = 0, resumed_ns = INT64_MAX;
    timeline_each (change, &run.timeline, .type = "context_switch") {
        const int64_t ns = event_integer(change, "time_ns");
        if (strcmp(event_string(change, "from_state"), "unobserved") == 0)
            paused_ns = ns;
        else if (paused_ns && ns < resumed_ns)
            resumed_ns = ns;
        if (event_field(change, "to_since_ns"))
            assert_true(event_integer(change, "to_since_ns") > paused_ns || !paused_ns);
    }
    assert_true(paused_ns > 0 && resumed_ns - paused_ns >= 30 * MS);
    timeline_each (wait, &run.timeline, .type = "sample", .name = "blocked") {
        const int64_t ns = event_integer(wait, "time_ns");
        assert_true(ns >= resumed_ns || ns + event_integer(wait, "weight") <= paused_ns);
    }
    assert_int_equal(count_stacks(&run.timeline, "*<work_unseen<*"), 0);
    assert_int_equal(timeline_count(&run.timeline, .type = "thread", .name = "errand"), 0);
    /* These two are in a library that was loaded, and on a thread that was started, in the pause.
     */
    assert_stacks(&run.timeline, "*<in_plugin<run_with_pause<*", 10);
    assert_true(blocked_ns(&run.timeline, "*<wait_for_ever<*") >= 30 * MS);
    timeline_only(&run.timeline, .type = "process");
    timeline_free(&run.timeline);
}

/* An exec turns the kernel's events on. */
static void a_recording_that_stays_paused_has_no_samples(void **state)
{
    (void)state;
    struct sampled run =
        sample("\"$0\" record -o t.gpuz --sample --paused sh -c '\"$0\" huge; \"$0\" huge' \"$1\"");
    assert_int_equal(timeline_count(&run.timeline, .type = "sample"), 0);
    assert_int_equal(timeline_count(&run.timeline, .type = "context_switch"), 0);
    assert_int_equal(timeline_count(&run.timeline, .type = "load"), 0);
    assert_no_loss(&run.timeline);
    timeline_free(&run.timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hitch_and_the_final_trace_have_the_samples_of_their_time),
        cmocka_unit_test(a_limit_of_size_keeps_the_newest_samples),
        cmocka_unit_test(a_snapshot_waits_for_the_unwinder_and_the_program_does_not),
        cmocka_unit_test(a_snapshot_with_no_room_for_its_samples_is_kept),
        cmocka_unit_test(a_waiting_snapshot_outlives_record),
        cmocka_unit_test(a_pause_has_no_samples_and_forgets_no_thread),
        cmocka_unit_test(a_recording_that_stays_paused_has_no_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
