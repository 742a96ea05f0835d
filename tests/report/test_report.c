/* gpuzone report: the command, and its pages in Chromium. checks.js has what is asked of those. */
#include "tests/cli/files.h"
#include "tests/report/traces.h"

#include <string.h>
#include <unistd.h>

enum { MOST_BYTES = 5000000 };

/* The name is also that of its check in checks.js, up to any "_at_". */
static struct page {
    const char *name;
    enum trace_kind traces[2];
    bool compares;
    unsigned width; /* 0: 1,280 pixels */
    const char *options[3];
} pages[] = {
    {"shows_the_verdict_and_figures", .traces = {GAME}},
    {"shows_shaders_findings_and_state", .traces = {SHADED_GAME}},
    {"compares_shaders_and_warns", .traces = {BLUR, EDITED_BLUR}, .compares = true},
    {"sorts_and_searches_tables", .traces = {GAME}},
    {"draws_frame_times", .traces = {GAME}},
    {"marks_no_hitch_at_a_change_of_scene", .traces = {TWO_SCENES}},
    {"zooms_and_moves_a_timeline", .traces = {GAME}},
    {"applies_filters", .traces = {GAME}, .options = {"--frames=50-59", "--name=sh*"}},
    {"draws_a_chosen_frame", .traces = {GAME}, .options = {"--frame=7"}},
    {"compares_two_traces", .traces = {GAME, SLOWER_GAME}, .compares = true},
    {"shows_a_crash_and_losses", .traces = {CRASHED_GAME}},
    {"shows_idle_time_without_frames", .traces = {COMPUTE}},
    {"shows_a_cpu_only_trace", .traces = {CPU_ONLY}},
    {"says_that_a_trace_is_empty", .traces = {EMPTY}},
    {"keeps_names_as_text", .traces = {GAME, HOSTILE}, .compares = true},
    {"keeps_the_hitch_of_a_long_run", .traces = {LONG_RUN}},
    {"says_what_was_left_out", .traces = {LONG_NAMES}},
    {"calls_equal_runs_good", .traces = {GAME, GAME}, .compares = true},
    {"says_that_nothing_was_compared", .traces = {GAME, CPU_ONLY}, .compares = true},
    {"says_that_the_new_run_hung", .traces = {GAME, HUNG_GAME}, .compares = true},
    {"says_that_the_base_run_hung", .traces = {HUNG_GAME, GAME}, .compares = true},
    {"keeps_open_zones_in_sight_of_a_deep_queue", .traces = {HUNG_GAME}},
    {"sorts_and_searches_every_row", .traces = {MANY_NAMES}},
    {"draws_the_submit_line_from_its_true_time", .traces = {GAME}},
    {"keeps_the_headline_under_a_pattern", .traces = {GAME}, .options = {"--name=shadow"}},
    {"reaches_zones_by_keyboard", .traces = {GAME}},
    {"reaches_zones_and_cut_names_by_touch", .traces = {WORDY_GAME}, .width = 375},
    {"draws_deep_threads", .traces = {DEEP_THREADS}},
    {"keeps_the_busiest_of_many_fibers", .traces = {MANY_FIBERS}},
    {"fits_long_names_at_375", .traces = {GAME, WORDY_GAME}, .compares = true, .width = 375},
    {"fits_long_names_at_768", .traces = {GAME, WORDY_GAME}, .compares = true, .width = 768},
    {"fits_long_names_at_1280", .traces = {GAME, WORDY_GAME}, .compares = true},
};

/* Returns a document that holds every page in a frame, and runs the checks. */
static const char *write_pages(const char *folder)
{
    const char *html =
        test_format("<!DOCTYPE html><meta charset=utf-8><pre></pre><script>%s</script>",
                    file_read(path_in_source("tests/report/checks.js"), NULL));
    for (const struct page *page = pages; page < pages + COUNT_OF(pages); page++) {
        struct command command = {0};
        command_add(&command, path_of_gpuzone(), "report", trace_of(page->traces[0]));
        if (page->compares)
            command_add(&command, trace_of(page->traces[1]));
        command_add(&command, "-o", test_format("%s/%s.html", folder, page->name));
        command_add_list(&command, page->options);
        command_run_ok(&command);
        html = test_format("%s<iframe width=%u height=800 id=%s src=%s.html></iframe>", html,
                           page->width ? page->width : 1280, page->name, page->name);
    }
    const char *path = test_format("%s/all.html", folder);
    file_write(path, html, strlen(html));
    return path;
}

/* Chromium is slow to start, so one run serves all the pages. */
static const char *browser_results(void)
{
    static const char *results;
    if (results)
        return results;
    if (run_program("sh", "-c", "command -v chromium").status != 0)
        test_skip("chromium is not installed");
    results = "Chromium did not run";
    struct command command = {.timeout_s = 400};
    command_add(&command, "chromium", "--headless", "--disable-gpu", "--disable-quic",
                "--no-first-run", "--disable-background-networking", "--disable-component-update",
                "--disable-sync", test_format("--user-data-dir=%s", scratch_folder()),
                "--allow-file-access-from-files", "--dump-dom",
                test_format("file://%s", write_pages(scratch_folder())));
    if (geteuid() == 0)
        command_add(&command, "--no-sandbox");
    const char *document = command_run_ok(&command).out;
    results = test_format("%.*s", (int)(strstr(document, "</pre>") - document), document);
    return results;
}

static void page_passes_its_check(void **state)
{
    const struct page *page = *state;
    const char *results = browser_results();
    const char *line = strstr(results, test_format("\n%s: ", page->name));
    if (!line)
        test_fail("no result among: %s", results);
    assert_string_equal(test_format("%.*s", (int)strcspn(line + 1, "\n"), line + 1),
                        test_format("%s: passed", page->name));
}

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
    const struct CMUnitTest command_tests[] = {
        cmocka_unit_test(stays_small_and_self_contained),
        cmocka_unit_test(takes_no_memory_for_fibers_that_are_gone),
        cmocka_unit_test(tells_of_losses_once),
        cmocka_unit_test(refuses_bad_usage_before_writing),
        cmocka_unit_test(replaces_a_file_only_when_asked),
    };
    struct CMUnitTest page_tests[COUNT_OF(pages)];
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        page_tests[i] =
            (struct CMUnitTest){pages[i].name, page_passes_its_check, .initial_state = &pages[i]};
    return cmocka_run_group_tests(command_tests, NULL, NULL) +
           cmocka_run_group_tests(page_tests, NULL, NULL);
}
