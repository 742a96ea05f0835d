/* Where gpuzone record keeps its files, and what the program may do to its own folders. */
#include "tests/cli/files.h"
#include "tests/support/timeline.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A folder with `work/sub` and `tmp` in it. */
static const char *site_create(void)
{
    const char *site = test_keep(realpath(scratch_folder(), NULL));
    run_script(site, "mkdir -p work/sub tmp");
    return site;
}

/* Runs in `work`, with `tmp` as TMPDIR and the test program as $PROGRAM. */
static struct outcome run_at(const char *site, const char *script)
{
    struct command command = script_in(test_format("%s/work", site), script);
    command_set(&command, "TMPDIR", test_format("%s/tmp", site));
    command_set(&command, "PROGRAM", TEST_PROGRAM);
    return command_run(&command);
}

static void assert_zones(const char *site, const char *trace, size_t zones)
{
    struct timeline timeline = timeline_load(test_format("%s/%s", site, trace));
    assert_int_equal(timeline_count(&timeline, .type = "cpu_zone", .name = "work"), zones);
    timeline_free(&timeline);
}

static void program_finds_nothing_of_ours_in_its_folders(void **state)
{
    (void)state;
    static const char *const outputs[] = {"out.gpuz", "sub/out.gpuz", "/dev/null"};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        const char *site = site_create();
        struct outcome outcome =
            run_at(site, test_format("\"$0\" record -o %s sh -c '$PROGRAM zones 1; find .; "
                                     "stat -c %%a $TMPDIR/gpuzone-parts-*'",
                                     outputs[i]));
        assert_string_equal(outcome.out, ".\n./sub\n700\n");
        assert_string_equal(names_in(test_format("%s/tmp", site)), "");
    }
}

static void trace_outlives_what_the_program_does_to_its_folders(void **state)
{
    (void)state;
    static const struct {
        const char *deed;
        bool moves_working_folder;
    } cases[] = {
        {"find . -mindepth 1 -delete", false},
        {"rm -r sub; mkdir sub", false},
        {"cd ..; rm -r work", true},
        {"cd ..; rm -r work; mkdir work", true},
        {"cd ..; mv work old; mkdir work", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *site = site_create();
        struct outcome outcome =
            run_at(site, test_format("\"$0\" record -o sub/out.gpuz sh -c '$PROGRAM zones 3; %s; "
                                     "$PROGRAM zones 4'",
                                     cases[i].deed));
        assert_status(&outcome, 0);
        assert_zones(site, "work/sub/out.gpuz", 7);
        assert_contains(outcome.err, cases[i].moves_working_folder
                                         ? test_format(" in %s/work/sub/out.gpuz\n", site)
                                         : " in sub/out.gpuz\n");
    }
}

static void unfit_tmpdir_is_passed_over(void **state)
{
    (void)state;
    static const char *const unfit[] = {"", ".", "$PWD/sub", "../link", "/absent", "/proc"};
    const char *site = site_create();
    run_script(site, "ln -s work/sub link; mkdir workshop");
    static const char script[] = "\"$0\" record -o /dev/null printenv GPUZONE_OUTPUT 2>&1";
    for (size_t i = 0; i < COUNT_OF(unfit); i++) {
        const char *folder = run_at(site, test_format("TMPDIR=%s %s", unfit[i], script)).out;
        assert_contains(folder, "/tmp/gpuzone-parts-");
        assert_lacks(folder, site);
    }
    assert_contains(run_at(site, test_format("TMPDIR=../workshop %s", script)).out,
                    test_format("%s/workshop/gpuzone-parts-", site));
    assert_contains(run_at(site, test_format("cd /; %s", script)).out,
                    test_format("%s/tmp/gpuzone-parts-", site));
}

/* Root without its capabilities is bound by a folder's mode, as any user is. */
static struct outcome run_in_read_only_folder(const char *site, const char *arguments)
{
    return run_at(
        site, test_format("chmod 555 .; %s \"$0\" record %s; status=$?; chmod 755 .; exit $status",
                          geteuid() == 0 ? "setpriv --bounding-set=-all --inh-caps=-all" : "",
                          arguments));
}

static void read_only_folder_serves_for_standard_output_alone(void **state)
{
    (void)state;
    const char *site = site_create();
    struct outcome outcome = run_in_read_only_folder(site, "-o - $PROGRAM zones 6 > ../out.gpuz");
    assert_status(&outcome, 0);
    assert_zones(site, "out.gpuz", 6);
    assert_refused(run_in_read_only_folder(site, "-o out.gpuz echo ran"),
                   "cannot write out.gpuz: Permission denied");
    assert_refused(run_at(site, "\"$0\" record -o /proc/out.gpuz echo ran"), "cannot write");
    assert_string_equal(names_in(test_format("%s/tmp", site)), "");
}

static void snapshots_of_a_sent_trace_have_a_place(void **state)
{
    (void)state;
    static const char arguments[] = "--keep 1M -o - sh -c '$PROGRAM zones 5 wait ../ready & "
                                    "until test -s ../ready; do sleep 0.02; done; $0 snapshot $!; "
                                    "kill $!; wait' \"$0\" > /dev/null";
    const char *site = site_create();
    struct outcome outcome = run_in_read_only_folder(site, arguments);
    assert_contains(outcome.err, test_format("the snapshots are in %s/tmp/gpuzone-", site));
    run_script(site, "mv tmp/*/*-snapshot-1.gpuz out.gpuz; rm ready");
    assert_zones(site, "out.gpuz", 5);

    outcome = run_at(site, test_format("\"$0\" record %s", arguments));
    assert_lacks(outcome.err, "the snapshots are in");
    assert_contains(names_in(test_format("%s/work", site)), "-snapshot-1.gpuz\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(program_finds_nothing_of_ours_in_its_folders),
        cmocka_unit_test(trace_outlives_what_the_program_does_to_its_folders),
        cmocka_unit_test(unfit_tmpdir_is_passed_over),
        cmocka_unit_test(read_only_folder_serves_for_standard_output_alone),
        cmocka_unit_test(snapshots_of_a_sent_trace_have_a_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
