/* The flight recorder keeps the recent past, whole, in fixed space. */
#include "cpu/flight/record_list.h"
#include "tests/recorder/tally.h"
#include "tests/support/timeline.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MS ((int64_t)1000000)

static const char *snapshot_path(const char *trace, int number)
{
    return test_format("%.*s-snapshot-%d.gpuz", (int)strlen(trace) - 5, trace, number);
}

/* Of the scenario long_run, kept to 1 MiB. */
static void assert_recent_past(const char *path, bool zones_ended)
{
    struct tally tally = tally_trace(path);
    assert_string_equal(tally.losses, "");
    assert_zones(&tally, "early", 0, 0);
    assert_zones(&tally, "unnamed", 0, 0);
    assert_zones(&tally, "whole run", zones_ended, !zones_ended);
    assert_zones(&tally, "the end", zones_ended, !zones_ended);
    assert_string_equal(tally.thread_names, "the main thread\n");
    assert_in_range(tally_zones(&tally, "work", 0).finished, 50000, 600000);
}

static struct outcome long_run(const char **trace, const char *frames, const char *ending)
{
    struct command command = subject_command(trace, "long_run", frames);
    command_set(&command, "GPUZONE_KEEP", "1M");
    command_set(&command, "SUBJECT_ENDING", ending);
    command.timeout_s = 1800;
    struct outcome run = command_run(&command);
    assert_string_equal(run.err, "");
    assert_in_range(number_in(run.out, 0), 1 << 19, 1 << 20);
    return run;
}

static void a_size_is_never_passed_and_memory_stays_flat(void **state)
{
    (void)state;
    const char *trace;
    struct outcome run = long_run(&trace, test_long() ? "1000000" : "3000", NULL);
    assert_status(&run, 0);
    printf("resident: %ld KiB after a tenth, %ld KiB at the end\n", (long)number_in(run.out, 1),
           (long)number_in(run.out, 2));
    /* The pool may still grow to its limit, with the sanitizers' shadow of it. */
    assert_true(number_in(run.out, 2) - number_in(run.out, 1) < (test_long() ? 1024 : 24 * 1024));
    assert_recent_past(trace, true);
    assert_int_equal(folder_entry_count(trace), 1);
}

static void a_crash_leaves_the_recent_past(void **state)
{
    (void)state;
    const char *trace;
    assert_int_equal(long_run(&trace, "2000", "kill").signal, SIGKILL);
    assert_recent_past(trace, false);
}

static void a_call_saves_a_snapshot_that_is_complete_in_itself(void **state)
{
    (void)state;
    const char *trace;
    assert_int_equal(long_run(&trace, "2000", "snapshot").status, 0);
    assert_int_equal(folder_entry_count(trace), 3);
    assert_int_equal(unlink(trace), 0);
    for (int number = 1; number <= 2; number++) {
        assert_recent_past(snapshot_path(trace, number), false);
        assert_string_equal(tally_trace(snapshot_path(trace, number)).warnings, "");
    }
}

/* The trace of a scenario that is kept to 1 MiB. */
static const char *kept_of(const char *scenario)
{
    const char *trace;
    struct command command = subject_command(&trace, scenario, NULL);
    command_set(&command, "GPUZONE_KEEP", "1M");
    command_run_ok(&command);
    return trace;
}

static void what_ended_on_another_thread_is_not_left_open(void **state)
{
    (void)state;
    struct timeline timeline = timeline_load(kept_of("hands_over"));
    assert_no_loss(&timeline);
    assert_false(event_flag(timeline_only(&timeline, .type = "slice"), "unfinished"));
    assert_false(event_flag(timeline_only(&timeline, .name = "job"), "unfinished"));
    assert_int_equal(timeline_count(&timeline, .type = "memory"), 2);
    timeline_free(&timeline);
}

static void many_definitions_push_out_none(void **state)
{
    (void)state;
    struct timeline timeline = timeline_load(kept_of("many_tracks"));
    assert_string_equal(event_string(timeline_only(&timeline, .type = "info"), "value"), "42");
    assert_string_equal(event_string(timeline_only(&timeline, .name = "read"), "track"), "disk");
    timeline_free(&timeline);
}

static void annotations_of_an_open_zone_do_not_pile_up(void **state)
{
    (void)state;
    const char *trace = kept_of("annotates");
    assert_in_range(file_size(trace), 1, 1 << 20);
    struct timeline timeline = timeline_load(trace);
    timeline_only(&timeline, .name = "the last task");
    timeline_free(&timeline);
}

static void a_time_keeps_at_least_that_much(void **state)
{
    (void)state;
    const char *trace;
    struct command command = subject_command(&trace, "paced", "250");
    command_set(&command, "GPUZONE_KEEP", "300ms");
    const char *last_mark = command_run_ok(&command).out;
    struct tally tally = tally_trace(trace);
    assert_true(number_in(last_mark, 2) - tally.first_frame_start_ns >= 300 * MS);
    assert_int_equal(tally.last_frame_number, 250);
    assert_true(tally.start_ns <= tally.first_frame_start_ns);
    assert_in_range(tally.frames, 1, 2 * (300 / 5 + 2));
    assert_in_range(tally.last_frame_end_ns, number_in(last_mark, 0) - MS,
                    number_in(last_mark, 1) + MS);
    assert_string_equal(tally.losses, "");
}

static void the_command_saves_a_snapshot_of_a_stuck_program(void **state)
{
    (void)state;
    const char *trace;
    struct command command = subject_recorded(&trace, "hangs", NULL);
    command_set(&command, "GPUZONE_KEEP", "10s");
    struct process process = command_start(&command);
    for (int waited = 0; waited < 6000 && !strstr(file_read(process.out_path, NULL), "ready");
         waited++)
        usleep(10000);
    struct outcome asked = run_gpuzone("snapshot", test_format("%d", process.pid));
    kill(process.pid, SIGTERM);
    process_wait(&process);
    assert_status(&asked, 0);
    assert_string_equal(asked.out, test_format("%s\n", snapshot_path(trace, 1)));
    struct tally tally = tally_trace(snapshot_path(trace, 1));
    assert_zones(&tally, "work", 50, 0);
    assert_zones(&tally, "stuck", 0, 1);
    assert_int_equal(folder_entry_count(trace), 2);
}

static void the_command_says_why_there_is_no_snapshot(void **state)
{
    (void)state;
    const char *const cases[][2] = {{test_format("%d", getpid()), "is recording"},
                                    {"2147483647", "No such process"},
                                    {"game", "process id"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome run = run_gpuzone("snapshot", cases[i][0]);
        assert_status(&run, 2);
        assert_contains(run.err, cases[i][1]);
    }
}

static struct outcome hitch_run(const char **trace, const char *slow_frames,
                                const char *most_snapshots)
{
    struct command command = subject_command(trace, "hitches", slow_frames);
    command_set(&command, "GPUZONE_KEEP", "2M");
    command_set(&command, "GPUZONE_ON_HITCH", "1s");
    command_set(&command, "GPUZONE_MAX_SNAPSHOTS", most_snapshots);
    return command_run_ok(&command);
}

/* A loaded machine makes slow frames of its own, and those are rightly saved too. */
static struct tally snapshot_of_the_slow_part(const char *trace, const char *messages)
{
    for (int number = 1; file_exists(snapshot_path(trace, number)); number++) {
        assert_contains(messages, snapshot_path(trace, number));
        struct tally tally = tally_trace(snapshot_path(trace, number));
        if (tally_zones(&tally, "the slow part", 0).finished && tally.longest_frame_ns > 1000 * MS)
            return tally;
    }
    test_fail("no snapshot holds the slow frame: %s", messages);
}

static void one_slow_frame_among_100000_is_caught(void **state)
{
    (void)state;
    const char *trace;
    struct outcome run = hitch_run(&trace, "1", "1000");
    assert_int_equal(folder_entry_count(trace), 1 + count_occurrences(run.err, "is saved in"));
    assert_in_range(folder_entry_count(trace), 2, 2 + number_in(run.out, 0));
    struct tally tally = snapshot_of_the_slow_part(trace, run.err);
    assert_zones(&tally, "the slow part", 1, 0);
    assert_in_range(tally.frames, 1000, 50000);
    assert_string_equal(tally.losses, "");
    /* By the end it has long been dropped from the trace itself. */
    tally = tally_trace(trace);
    assert_zones(&tally, "the slow part", 0, 0);
}

static void snapshots_of_hitches_are_capped_and_none_is_made_without_one(void **state)
{
    (void)state;
    const char *trace;
    assert_contains(hitch_run(&trace, "3", "2").err, "GPUZONE_MAX_SNAPSHOTS");
    assert_int_equal(folder_entry_count(trace), 3);
    const struct outcome run = hitch_run(&trace, "0", "2");
    assert_in_range(count_occurrences(run.err, "\n"), 0, number_in(run.out, 0));
    assert_in_range(folder_entry_count(trace), 1, 1 + number_in(run.out, 0));
}

static size_t hitches_on_custom_queue(const char *shape)
{
    const char *trace;
    struct command command = subject_command(&trace, "custom_queue", shape);
    command_set(&command, "GPUZONE_ON_HITCH", "25ms");
    return count_occurrences(command_run_ok(&command).err, "is saved in");
}

static void work_whose_stamps_come_alone_is_judged(void **state)
{
    (void)state;
    assert_int_equal(hitches_on_custom_queue("nested"), 1);
    assert_int_equal(hitches_on_custom_queue("apart"), 0);
}

static void work_for_another_window_is_no_hitch_once_the_frames_have_stopped(void **state)
{
    (void)state;
    assert_int_equal(hitches_on_custom_queue("after the last frame"), 0);
}

static void begun_frames_keep_their_numbers(void **state)
{
    (void)state;
    const struct tally tally = tally_trace(kept_of("begins_frames"));
    assert_int_equal(tally.frames, 1);
    assert_int_equal(tally.last_frame_number, 4);
}

static void kept_records_match_a_plain_list(void **state)
{
    (void)state;
    unsigned short seed[3] = {4, 5, 6};
    struct record_list kept = {0};
    uint64_t keys[64];
    size_t count = 0;
    for (uint64_t key = 1; key < 50000; key++) {
        if (count < COUNT_OF(keys) && nrand48(seed) % 2) {
            uint8_t fields[200];
            memset(fields, (int)key, sizeof fields);
            assert_true(record_list_add(&kept, 1, key, 0, fields, (size_t)(key % sizeof fields)));
            keys[count++] = key;
        } else if (count > 0) {
            const size_t places[] = {0, count - 1, (size_t)nrand48(seed) % count};
            size_t place = places[nrand48(seed) % 3];
            record_list_remove(&kept, record_list_find(&kept, 1, keys[place]));
            memmove(keys + place, keys + place + 1, (--count - place) * sizeof *keys);
        }
        const struct listed_record *record = NULL;
        for (size_t i = 0; i < count; i++) {
            record = record_list_next(&kept, record);
            assert_true(record && record->key == keys[i] &&
                        (!record->size || record->fields[record->size - 1] == (uint8_t)keys[i]));
        }
        assert_ptr_equal(record_list_last(&kept), record);
        assert_null(record_list_next(&kept, record));
    }
    assert_true(kept.bytes.capacity < 128 * (size_t)1024);
    bytes_free(&kept.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_size_is_never_passed_and_memory_stays_flat),
        cmocka_unit_test(a_crash_leaves_the_recent_past),
        cmocka_unit_test(a_call_saves_a_snapshot_that_is_complete_in_itself),
        cmocka_unit_test(what_ended_on_another_thread_is_not_left_open),
        cmocka_unit_test(many_definitions_push_out_none),
        cmocka_unit_test(annotations_of_an_open_zone_do_not_pile_up),
        cmocka_unit_test(a_time_keeps_at_least_that_much),
        cmocka_unit_test(the_command_saves_a_snapshot_of_a_stuck_program),
        cmocka_unit_test(the_command_says_why_there_is_no_snapshot),
        cmocka_unit_test(one_slow_frame_among_100000_is_caught),
        cmocka_unit_test(snapshots_of_hitches_are_capped_and_none_is_made_without_one),
        cmocka_unit_test(work_whose_stamps_come_alone_is_judged),
        cmocka_unit_test(work_for_another_window_is_no_hitch_once_the_frames_have_stopped),
        cmocka_unit_test(begun_frames_keep_their_numbers),
        cmocka_unit_test(kept_records_match_a_plain_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
