/* gpuzone report, the command. tests/viewer/report.test.mjs uses its pages in a browser. */
#include "tests/cli/files.h"
#include "tests/report/traces.h"

enum { MOST_BYTES = 5000000 };

static void stays_small_and_self_contained(void **state)
{
    (void)state;
    const char *traces[] = {trace_of(HUGE_RUN), trace_of(LONG_NAMES)};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        struct outcome outcome = run_gpuzone("report", traces[1 - i], traces[i], "-o", "-");
        assert_status(&outcome, 0);
        assert_in_range(outcome.out_size, MOST_BYTES * 95 / 100, MOST_BYTES);
        assert_int_equal(count_occurrences(outcome.out, "</script"), 2);
        assert_contains(outcome.out, "default-src 'none'");
        assert_lacks(outcome.out, "://");
        assert_lacks(outcome.out, traces[i]);
    }
}

static long peak_memory_kib(const char *const *arguments)
{
    struct command command = {0};
    command_add(&command, path_of_gpuzone());
    command_add_list(&command, arguments);
    /* ASan would otherwise hold on to what each reading frees. */
    command_prepend(&command, "ASAN_OPTIONS", "quarantine_size_mb=0");
    return command_run_ok(&command).peak_memory_kib;
}

static void takes_no_memory_for_fibers_that_are_gone(void **state)
{
    (void)state;
    const char *trace = trace_of(MANY_FIBERS);
    const long stats_kib = peak_memory_kib((const char *[]){"stats", trace, NULL});
    const long report_kib = peak_memory_kib((const char *[]){"report", trace, "-o", "-", NULL});
    assert_in_range(report_kib, 1, 2 * stats_kib);
}

static void tells_of_losses_once(void **state)
{
    (void)state;
    const char *crashed = trace_of(CRASHED_GAME);
    const struct outcome outcomes[] = {
        run_gpuzone("report", crashed, "-o", "-"),
        run_gpuzone("report", crashed, "--name", "draw", "-o", "-"),
        run_gpuzone("report", crashed, trace_of(GAME), "-o", "-"),
        run_gpuzone("report", trace_of(GAME), crashed, "-o", "-"),
    };
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        assert_status(&outcomes[i], 0);
        assert_int_equal(count_occurrences(outcomes[i].err, "lost 7 "), 1);
    }
}

static void refuses_bad_usage_before_writing(void **state)
{
    (void)state;
    const char *game = trace_of(GAME), *folder = scratch_folder();
    const char *path = test_format("%s/out.html", folder);
    assert_refused(run_gpuzone("report", game), "an output");
    assert_refused(run_gpuzone("report", "-o", path), "one trace, or two");
    assert_refused(run_gpuzone("report", game, game, game, "-o", path), "one trace, or two");
    assert_refused(run_gpuzone("report", game, "absent.gpuz", "-o", path), "absent.gpuz");
    assert_refused(run_gpuzone("report", game, "-", "-o", path), "is a stream");
    assert_refused(run_gpuzone("report", game, "-f", "-o", game), "both an input and the output");
    assert_refused(run_gpuzone("report", game, "--frames=500", "-o", path), "only frames 1 to 100");
    assert_string_equal(names_in(folder), "");
}

static void replaces_a_file_only_when_asked(void **state)
{
    (void)state;
    const char *path = scratch_path("out.html");
    file_write(path, "old", 3);
    assert_refused(run_gpuzone("report", trace_of(GAME), "-o", path), "-f");
    assert_string_equal(file_read(path, NULL), "old");
    assert_int_equal(run_gpuzone("report", trace_of(GAME), "-f", "-o", path).status, 0);
    assert_contains(file_read(path, NULL), "</html>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stays_small_and_self_contained),
        cmocka_unit_test(takes_no_memory_for_fibers_that_are_gone),
        cmocka_unit_test(tells_of_losses_once),
        cmocka_unit_test(refuses_bad_usage_before_writing),
        cmocka_unit_test(replaces_a_file_only_when_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
