/* Under `record`, gpuzone_start() and gpuzone_stop() give the program its own trace of what lies
 * between them, and leave record's whole. */
#include "tests/recorder/tally.h"
#include "tests/support/timeline.h"

#include <glob.h>
#include <signal.h>

static void assert_holds_only(const char *path, const char *zone, uint64_t frames, uint64_t work)
{
    const struct tally tally = tally_trace(path);
    assert_zones(&tally, zone, frames, 0);
    assert_zones(&tally, "work", work, 0);
    assert_int_equal(tally.zone_kinds, 2);
    assert_int_equal(tally.frames, frames);
    assert_string_equal(tally.losses, "");
    assert_string_equal(tally.warnings, "");
}

static void run_captures(struct command command)
{
    const char *folder = command.folder = scratch_folder();
    assert_contains(command_run_ok(&command).err, "no folder/third.gpuz: No such file");
    assert_holds_only(test_format("%s/first.gpuz", folder), "first", 3, 30);
    assert_holds_only(test_format("%s/second.gpuz", folder), "second", 5, 250000);
    glob_t found;
    assert_int_equal(glob(test_format("%s/gpuzone-recorder_subject-*", folder), 0, NULL, &found),
                     0);
    assert_holds_only(found.gl_pathv[0], "last", 2, 20);
    globfree(&found);
    assert_int_equal(folder_entry_count(test_format("%s/", folder)), 3);

    struct timeline first = timeline_load(test_format("%s/first.gpuz", folder));
    assert_string_equal(event_string(timeline_only(&first, .type = "process"), "session"),
                        "the first");
    timeline_free(&first);
}

static void assert_whole_run(const char *trace)
{
    const struct tally tally = tally_trace(trace);
    assert_zones(&tally, "work", 30 + 200000 + 250000 + 20, 0);
    assert_int_equal(tally.frames, 30);
    assert_string_equal(tally.losses, "");
    assert_string_equal(tally.warnings, "");
}

static void each_pair_holds_the_same_as_when_alone(void **state)
{
    (void)state;
    run_captures(subject_command(NULL, "captures", NULL));
    const char *trace;
    run_captures(subject_recorded(&trace, "captures", NULL));
    assert_whole_run(trace);
}

static void so_it_does_where_the_program_writes_its_own_part(void **state)
{
    (void)state;
    const char *trace = scratch_path("trace.gpuz");
    struct command command = {0};
    command_add(&command, path_of_gpuzone(), "record", "-o", trace, "--", "env", "-u",
                "__GPUZONE_MAILBOX", path_in_build("tests/bin/recorder_subject"), "captures");
    run_captures(command);
    assert_whole_run(trace);
}

static void a_stop_does_not_cut_records_trace(void **state)
{
    (void)state;
    const char *trace;
    struct command command = subject_recorded(&trace, "stops_unstarted", NULL);
    command_run_ok(&command);
    const struct tally tally = tally_trace(trace);
    assert_zones(&tally, "before", 2, 0);
    assert_zones(&tally, "after", 3, 0);
}

static void the_programs_trace_outlives_a_crash(void **state)
{
    (void)state;
    const char *trace, *own = scratch_path("own.gpuz");
    struct command command = subject_recorded(&trace, "captures_and_dies", own);
    assert_int_equal(command_run(&command).status, 128 + SIGKILL);
    assert_holds_only(own, "fatal", 4, 40);
}

static void a_flight_recorder_bounds_the_programs_trace_too(void **state)
{
    (void)state;
    const char *trace, *own = scratch_path("own.gpuz");
    struct command command = subject_recorded(&trace, "captures_long", own);
    command_set(&command, "GPUZONE_KEEP", "1M");
    command_run_ok(&command);
    assert_in_range(file_size(own), 1 << 18, 1 << 20);
    const struct tally tally = tally_trace(own);
    assert_zones(&tally, "early", 0, 0);
    assert_zones(&tally, "late", 1, 0);
    assert_string_equal(tally.losses, "");
    assert_string_equal(tally.warnings, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_pair_holds_the_same_as_when_alone),
        cmocka_unit_test(so_it_does_where_the_program_writes_its_own_part),
        cmocka_unit_test(a_stop_does_not_cut_records_trace),
        cmocka_unit_test(the_programs_trace_outlives_a_crash),
        cmocka_unit_test(a_flight_recorder_bounds_the_programs_trace_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
