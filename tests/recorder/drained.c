/* Under `record` a process of the command drains the pool, and nothing that happens to either side
 * harms the other. */
#include "tests/recorder/subject.h"
#include "tests/recorder/tally.h"
#include "tests/support/timeline.h"

#include <string.h>

/* Shell functions for the scripts. `start` runs the subject under record until it is ready, and
 * sets $record and $writer; `resume` lets it go on. */
static const char prelude[] =
    "gpuzone=$0 subject=$1; "
    "children() { cat /proc/$1/task/*/children; }; "
    "start() { mkfifo go; \"$gpuzone\" record -o out.gpuz -- \"$subject\" resumes $1 <go >ready & "
    "record=$!; exec 3>go; until test -s ready; do sleep 0.01; done; "
    "set -- $(children $record); program=$3; server=$1; writer=$(children $server); "
    "pool=$(grep -o '/.*[.]pool$' /proc/$program/maps | head -1); }; "
    "resume() { echo >&3; }; ";

struct run {
    struct outcome outcome;
    const char *trace;
};

static struct run run_script(const char *script)
{
    struct command command = {.folder = scratch_folder()};
    command_add(&command, "sh", "-c", test_format("%s%s", prelude, script), path_of_gpuzone(),
                path_in_build("tests/bin/recorder_subject"));
    command_set(&command, "TMPDIR", scratch_folder());
    return (struct run){command_run(&command), test_format("%s/out.gpuz", command.folder)};
}

static struct tally assert_whole(const char *trace)
{
    const struct tally tally = tally_trace(trace);
    assert_string_equal(tally.losses, "");
    assert_string_equal(tally.warnings, "");
    return tally;
}

static void the_program_has_no_thread_of_ours_and_leaves_no_pool(void **state)
{
    (void)state;
    const struct run run =
        run_script("start; cat /proc/$program/task/*/comm; test -e $pool || exit;"
                   "resume; wait $record; test ! -e ${pool%/*} && echo gone");
    assert_lacks(run.outcome.out, "gpuzone");
    assert_contains(run.outcome.out, "gone");
    const struct tally tally = assert_whole(run.trace);
    assert_zones(&tally, "work", RESUMED_WORK, 0);
}

static void many_threads_and_closed_descriptors_lose_nothing(void **state)
{
    (void)state;
    const char *trace;
    struct command command = subject_recorded(&trace, "live_threads", "300");
    command_run_ok(&command);
    struct tally tally = assert_whole(trace);
    assert_zones(&tally, "alive", 300, 0);

    const char *own = scratch_path("own");
    command = subject_recorded(&trace, "closes_descriptors", own);
    command_run_ok(&command);
    tally = assert_whole(trace);
    assert_zones(&tally, "work", 301000, 0);
    assert_int_equal(file_size(own), 0);
}

static void a_slow_writer_makes_the_program_wait_in_bounded_memory(void **state)
{
    (void)state;
    const struct run run = run_script(
        "start ticking; "
        "while test ! -s done; do kill -STOP $writer; test -e resumed || resume; : >resumed; "
        "sleep 0.1; stat -c %s $pool; kill -CONT $writer; sleep 0.01; tail -n +2 ready >done; "
        "done 2>/dev/null | sort -n | tail -1; wait $record");
    assert_status(&run.outcome, OWN_STATUS);
    assert_in_range(number_in(run.outcome.out, 0), 1 << 20, 5 << 20);
    const struct tally tally = assert_whole(run.trace);
    assert_zones(&tally, "work", RESUMED_WORK, 0);
}

static void a_killed_writer_is_reported_and_the_program_goes_on(void **state)
{
    (void)state;
    const struct run run = run_script("start; kill -KILL $writer; resume; wait $record");
    assert_status(&run.outcome, OWN_STATUS);
    assert_contains(run.outcome.err, "its writer was ended by a signal");
    assert_lacks(run.outcome.err, "nothing was lost");
}

static void a_stopped_writer_and_a_killed_server_still_give_a_trace(void **state)
{
    (void)state;
    const struct run run =
        run_script("start; kill -KILL $server; kill -STOP $writer; kill $program; wait $record");
    assert_contains(run.outcome.err, "a process that serves the recorders was killed");
    const struct tally tally = assert_whole(run.trace);
    assert_zones(&tally, "work", 1000, 0);
}

static void the_pools_of_a_killed_tree_are_removed_by_the_next_run(void **state)
{
    (void)state;
    const struct run run = run_script(
        "start; all=\"$record $(children $record) $writer\"; kill -STOP $all; kill -KILL $all; "
        "while test -e ${pool%/*}; do \"$gpuzone\" record -f -o out.gpuz -- true; done");
    assert_status(&run.outcome, 0);
}

static void a_killed_record_leaves_whole_parts(void **state)
{
    (void)state;
    const struct run run =
        run_script("start; kill -KILL $record; resume; while test -e ${pool%/*}; do sleep 0.01; "
                   "done; mv \"$TMPDIR\"/gpuzone-parts-*/* out.gpuz");
    assert_status(&run.outcome, 0);
    const struct tally tally = assert_whole(run.trace);
    assert_zones(&tally, "work", RESUMED_WORK, 0);
}

/* `timeout` kills itself too, so record may see it end before the program has. */
static void a_program_that_is_killed_with_its_parent_is_whole(void **state)
{
    (void)state;
    for (int round = 0; round < (test_long() ? 300 : 10); round++) {
        const struct run run =
            run_script("\"$gpuzone\" record -o out.gpuz -- setsid sh -c '\"$0\" hangs >ready & "
                       "until test -s ready; do sleep 0.01; done; kill -KILL 0' \"$subject\"");
        assert_lacks(run.outcome.err, "warning");
        assert_contains(run.outcome.err, "nothing was lost");
        const struct tally tally = assert_whole(run.trace);
        assert_zones(&tally, "work", 50, 0);
    }
}

/* The clock is sampled ever less often. The snapshot makes the writer look at the program. */
static void a_hung_program_lasts_until_it_is_killed(void **state)
{
    (void)state;
    const struct run run =
        run_script("start; sleep 0.3; \"$gpuzone\" snapshot $program >/dev/null; "
                   "kill -KILL $program; wait $record");
    struct timeline timeline = timeline_load(run.trace);
    assert_true(event_duration_ns(timeline_only(&timeline, .type = "process")) >= 300000000);
    timeline_free(&timeline);
}

static void a_size_limit_ends_the_recording_but_not_the_program(void **state)
{
    (void)state;
    const struct run run = run_script("export GPUZONE_MAX_SIZE=1M; start; resume; wait $record");
    assert_status(&run.outcome, OWN_STATUS);
    assert_string_equal(tally_trace(run.trace).losses, "max_size 1\n");
}

static void a_part_that_cannot_grow_says_so_in_the_trace(void **state)
{
    (void)state;
    const struct run run =
        run_script("start; prlimit --pid $writer --fsize=100000; resume; wait $record");
    assert_status(&run.outcome, OWN_STATUS);
    assert_lacks(run.outcome.err, "no pool");
    assert_string_equal(tally_trace(run.trace).losses, "write_failed 1\n");
}

/* Whatever the pool holds, the writer ends, and so does record. */
static void a_pool_that_is_written_over_harms_only_its_events(void **state)
{
    (void)state;
    const struct run run =
        run_script("start; kill -STOP $program; dd if=\"$subject\" of=$pool bs=64k seek=1 count=15 "
                   "conv=notrunc 2>/dev/null; kill -KILL $program; wait $record");
    assert_lacks(run.outcome.err, "its writer was ended");
    assert_int_equal(tally_trace(run.trace).processes, 1);
}

static void a_hitch_is_saved_from_outside(void **state)
{
    (void)state;
    const char *trace;
    struct command command = subject_recorded(&trace, "hitches", "1");
    command_set(&command, "GPUZONE_KEEP", "2M");
    command_set(&command, "GPUZONE_ON_HITCH", "1s");
    const char *path = strstr(command_run_ok(&command).err, "a slow frame is saved in ");
    uint64_t found = 0;
    for (; path; path = strstr(path, "a slow frame is saved in ")) {
        path = strchr(path, '/');
        const struct tally tally =
            assert_whole(test_format("%.*s", (int)strcspn(path, ";\n"), path));
        found += tally_zones(&tally, "the slow part", 0).finished;
    }
    assert_true(found >= 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_program_has_no_thread_of_ours_and_leaves_no_pool),
        cmocka_unit_test(many_threads_and_closed_descriptors_lose_nothing),
        cmocka_unit_test(a_slow_writer_makes_the_program_wait_in_bounded_memory),
        cmocka_unit_test(a_killed_writer_is_reported_and_the_program_goes_on),
        cmocka_unit_test(a_stopped_writer_and_a_killed_server_still_give_a_trace),
        cmocka_unit_test(the_pools_of_a_killed_tree_are_removed_by_the_next_run),
        cmocka_unit_test(a_killed_record_leaves_whole_parts),
        cmocka_unit_test(a_program_that_is_killed_with_its_parent_is_whole),
        cmocka_unit_test(a_hung_program_lasts_until_it_is_killed),
        cmocka_unit_test(a_size_limit_ends_the_recording_but_not_the_program),
        cmocka_unit_test(a_part_that_cannot_grow_says_so_in_the_trace),
        cmocka_unit_test(a_pool_that_is_written_over_harms_only_its_events),
        cmocka_unit_test(a_hitch_is_saved_from_outside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
