/* Traces so dense and large that zones are read as forests, and that other cores help. */
#include "tests/cli/scene.h"
#include "tests/cli/view.h"
#include "tests/support/command.h"
#include "tests/support/timeline.h"
#include "tests/trace/builder.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

static struct outcome run_script(const char *script, const char *path)
{
    return run_program("sh", "-c", script, path_of_gpuzone(), path);
}

static const char *output_of(const char *script, const char *path)
{
    const struct outcome outcome = run_script(script, path);
    assert_status(&outcome, 0);
    return outcome.out;
}

enum { TREES = 400, TREE_NS = 100, DENSE_NS = TREES * TREE_NS };

/* A varint of the time grows by a byte in the middle of it. */
#define DENSE_T0 ((INT64_C(1) << 49) - DENSE_NS / 2 - 55)

/* Zones begin together with their parents and their elders' ends, and some have no length. */
static const char *dense_scene(void)
{
    const char *path = scratch_path("dense.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *process = builder_process(builder, 1, "dense", DENSE_T0);
    struct builder_stream *thread = builder_thread(process, 1, "main");
    builder_begin(thread, "all", DENSE_T0);
    int64_t ns = DENSE_T0;
    for (int i = 0; i < TREES; i++, ns += TREE_NS) {
        builder_begin(thread, "tree", ns);
        builder_zone(thread, "first", ns, ns + 30);
        builder_zone(thread, "nothing", ns + 30, ns + 30);
        builder_zone(thread, "last", ns + 40, ns + 90);
        builder_end(thread, ns + 90);
    }
    builder_end(thread, ns);
    builder_stop(process, ns);
    builder_close(builder);
    return path;
}

static void dense_zones_are_drawn_exactly(void **state)
{
    (void)state;
    char *expected = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&expected, &size);
    fprintf(text, "main|0|%d|0|all\n", DENSE_NS);
    for (int ns = 0; ns < DENSE_NS; ns += TREE_NS)
        fprintf(text,
                "main|%d|90|1|tree\nmain|%d|30|2|first\nmain|%d|0|2|nothing\nmain|%d|50|2|last\n",
                ns, ns, ns + 30, ns + 40);
    fclose(text);
    const char *lines = sorted_lines(test_keep(expected)), *trace = dense_scene();
    const char *pftrace = converted(trace, "pftrace");
    assert_string_equal(view_of_pftrace(pftrace, DENSE_T0), lines);
    if (perfetto_is_available())
        assert_string_equal(view_in_perfetto(pftrace, DENSE_T0), lines);

    /* Chrome's format takes the zones one by one. */
    const char *window = "\"$0\" convert \"$1\" --from 10010ns --to 30050ns -o \"$1\".";
    output_of(test_format("%sjson && %spftrace", window, window), trace);
    assert_string_equal(view_of_pftrace(test_format("%s.pftrace", trace), DENSE_T0),
                        view_of_chrome_json(test_format("%s.json", trace), DENSE_T0));
}

/* JSON Lines are read one zone at a time. */
static void assert_stats_are_those_of_lines(const char *trace, const char *options)
{
    assert_string_equal(
        output_of(test_format("\"$0\" stats \"$1\" --json %s", options), trace),
        output_of(
            test_format("\"$0\" convert \"$1\" --format jsonl -o - | \"$0\" stats - --json %s",
                        options),
            trace));
}

static const char *record(const char *kind, const char *zones, bool compresses)
{
    const char *path = scratch_path(test_format("%s-%d.gpuz", kind, compresses));
    output_of(test_format(compresses ? "\"$0\" record -o \"$1\" -- '%s' %s %s"
                                     : "GPUZONE=1 GPUZONE_OUTPUT=\"$1\" '%s' %s %s",
                          WORKLOAD, kind, zones),
              path);
    return path;
}

static void forests_add_up_as_single_zones_do(void **state)
{
    (void)state;
    const char *trace = dense_scene();
    assert_stats_are_those_of_lines(trace, "");
    assert_stats_are_those_of_lines(trace, "--from 10010ns --to 30050ns");
    assert_stats_are_those_of_lines(trace, "--name '*t'");
    assert_stats_are_those_of_lines(record("frames", "20000", false), "");
}

static cpu_set_t all_cores;

static int use_all_cores(void **state)
{
    (void)state;
    return sched_setaffinity(0, sizeof all_cores, &all_cores);
}

static void use_one_core(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
}

static void results_do_not_depend_on_the_cores(void **state)
{
    const char *script = "\"$0\" stats \"$1\" --json && \"$0\" convert \"$1\" -fo \"$1\".pftrace "
                         "&& cksum < \"$1\".pftrace";
    for (int compresses = 0; compresses < 2; compresses++) {
        use_all_cores(state);
        const char *trace = record(compresses ? "threads" : "empty", "800000", compresses);
        const char *results = output_of(script, trace);
        assert_contains(results, "800000");
        use_one_core();
        assert_string_equal(output_of(script, trace), results);
    }
}

static void damage_is_found_on_any_number_of_cores(void **state)
{
    (void)state;
    const char *trace = record("empty", "1000000", false);
    FILE *file = fopen(trace, "r+be");
    assert_true(file && fseek(file, 1500000, SEEK_SET) == 0 && fputs("damage", file) >= 0);
    assert_int_equal(fclose(file), 0);
    const char *script = "\"$0\" stats \"$1\" --json 2>&1", *results = output_of(script, trace);
    assert_contains(results, "corrupt bytes at offset");
    use_one_core();
    assert_string_equal(output_of(script, trace), results);
}

static void a_large_output_fails_as_a_small_one_does(void **state)
{
    (void)state;
    const char *trace = record("empty", "400000", false);
    struct outcome outcome =
        run_script("ulimit -f 6000; \"$0\" convert \"$1\" -o \"$1\".pftrace", trace);
    assert_status(&outcome, 2);
    assert_contains(outcome.err, "File too large");
    assert_string_equal(output_of("ls -A \"${1%/*}\" | grep 'pftrace\\|^.gpuzone' || true", trace),
                        "");

    outcome = run_script(
        "{ \"$0\" convert \"$1\" --format pftrace -o -; echo $? >&2; } | head -c 2000000 | wc -c",
        trace);
    assert_string_equal(outcome.err, "141\n");
}

int main(void)
{
    sched_getaffinity(0, sizeof all_cores, &all_cores);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_zones_are_drawn_exactly),
        cmocka_unit_test(forests_add_up_as_single_zones_do),
        cmocka_unit_test_teardown(results_do_not_depend_on_the_cores, use_all_cores),
        cmocka_unit_test_teardown(damage_is_found_on_any_number_of_cores, use_all_cores),
        cmocka_unit_test(a_large_output_fails_as_a_small_one_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
