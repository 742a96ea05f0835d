/* gpuzone diff on traces whose changes are known exactly. */
#include "tests/cli/files.h"
#include "tests/cli/scene.h"
#include "tests/support/timeline.h"
#include "tests/trace/builder.h"

/* Each frame: physics > step and render > step on the CPU, and on the GPU sun > pass, lamp > pass.
 * The durations are those of render > step and lamp > pass. */
struct game {
    int frames;
    int64_t step_ns, pass_ns;
    int64_t hitch_ns; /* added to every tenth step */
    const char *extra;
    bool loses, crashes;
};

static void nested_zone(struct builder_stream *thread, const char *outer, int64_t ns,
                        int64_t length)
{
    builder_begin(thread, outer, ns);
    builder_zone(thread, "step", ns, ns + length);
    builder_end(thread, ns + 100000);
}

static void labelled_pass(struct builder_stream *queue, const char *label, int64_t ns,
                          int64_t length)
{
    builder_gpu_begin(queue, SCOPE_LABEL, label, ns);
    builder_gpu_zone(queue, SCOPE_PASS, "pass", ns, ns + length);
    builder_gpu_end(queue, SCOPE_LABEL, ns + 100000);
}

static const char *trace_of(struct game game)
{
    static uint32_t pid;
    const char *path = scratch_path("game.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_process(builder, ++pid, "game", T0);
    struct builder_stream *thread = builder_thread(source, pid, "main");
    struct builder_stream *queue = builder_queue(source, GPU_API_VULKAN, "graphics");
    int64_t ns = T0;
    for (int frame = 0; frame < game.frames; frame++, ns += 1000000) {
        nested_zone(thread, "physics", ns, 7000);
        nested_zone(thread, "render", ns + 100000, game.step_ns + (frame % 10 ? 0 : game.hitch_ns));
        if (game.extra)
            builder_zone(thread, game.extra, ns + 200000, ns + 200500);
        labelled_pass(queue, "sun", ns + 400000, 3000);
        labelled_pass(queue, "lamp", ns + 500000, game.pass_ns);
        builder_results(queue, builder_submit(queue, pid, ns + 300000), ns + 900000);
        builder_frame(source, "frame", ns + 1000000);
    }
    if (game.loses)
        builder_loss(source, LOSS_PROTECTED, 3);
    if (!game.crashes)
        builder_stop(source, ns);
    builder_close(builder);
    return path;
}

#define GAME(...) trace_of((struct game){__VA_ARGS__})

static void zones_are_matched_by_name_and_nesting(void **state)
{
    (void)state;
    struct outcome outcome = run_gpuzone("diff", GAME(50, 10000, 20000, .extra = "old"),
                                         GAME(50, 12000, 10000, .extra = "fresh"), "--csv");
    assert_status(&outcome, 1);
    assert_contains(outcome.out, "\nzones,slower,cpu_zone,step,render > step,50,50,10000,12000,"
                                 "0.2,0.2,0.2,10000,12000,,,,"
                                 "frame,mean,10000,12000,2000,1,1,0,10000,12000,0.2\n");
    assert_contains(outcome.out, ",faster,pass,pass,lamp > pass,50,50,20000,10000,-0.5,-0.5,-0.5,");
    assert_contains(outcome.out, ",unchanged,cpu_zone,step,physics > step,50,50,7000,7000,0,0,0,");
    assert_contains(outcome.out, ",unchanged,pass,pass,sun > pass,");
    assert_contains(outcome.out, ",unchanged,frame,frame,frame,49,49,1000000,1000000,");
    assert_contains(outcome.out, ",new,cpu_zone,fresh,fresh,0,50,,500,");
    assert_contains(outcome.out, ",missing,cpu_zone,old,old,50,0,500,,");
}

static void only_a_significant_change_over_the_threshold_fails(void **state)
{
    (void)state;
    const char *base = GAME(50, 10000, 20000, .extra = "old");
    const char *slower = GAME(50, 10500, 20000, .extra = NULL);
    assert_int_equal(run_gpuzone("diff", base, base, "--threshold=0").status, 0);
    assert_int_equal(run_gpuzone("diff", base, slower).status, 0);
    assert_int_equal(run_gpuzone("diff", base, GAME(50, 10501, 20000, .extra = NULL)).status, 1);
    assert_int_equal(run_gpuzone("diff", base, slower, "--threshold=4.9%").status, 1);
    assert_int_equal(run_gpuzone("diff", slower, base, "--threshold=1").status, 0);
    assert_int_equal(run_gpuzone("diff", base, slower, "--threshold=1", "--min-change=1us").status,
                     0);

    struct outcome few = run_gpuzone("diff", base, slower, "--threshold=1", "--frames=1-2");
    assert_status(&few, 0);
    assert_contains(few.out, "1 unclear");
    assert_contains(few.out, "too few");
}

static void hitches_are_a_regression_though_the_median_stays(void **state)
{
    (void)state;
    struct outcome outcome = run_gpuzone("diff", GAME(2001, 10000, 20000, .hitch_ns = 0),
                                         GAME(2001, 10000, 20000, .hitch_ns = 3000), "--csv");
    assert_status(&outcome, 1);
    assert_contains(outcome.out, "render > step,2001,2001,10000,10000,0.03,");
    assert_contains(outcome.out, ",10000,13000,0.3,0.3,0.3,frame,p95,10000,10300,300,");
}

static void long_run_is_sampled_evenly_and_counted_exactly(void **state)
{
    (void)state;
    struct outcome outcome =
        run_gpuzone("diff", GAME(20001, 10000, 20000, .hitch_ns = 5000),
                    GAME(9001, 11000, 20000, .hitch_ns = 5500), "--csv", "--name=step");
    assert_status(&outcome, 1);
    assert_contains(outcome.out, "render > step,20001,9001,10000,11000,0.1,");
    assert_contains(outcome.out, ",15000,16500,0.1,0.1,0.1,frame,mean,10500,11550,");
    assert_int_equal(count_occurrences(outcome.out, "\nzones,"), 2);
}

/* Two means that differ by log(1.5), of three runs each with a deviation of log(1.01). Student's t
 * with 4 degrees of freedom exceeds 2.99853 one time in 50. */
static void several_runs_give_students_interval(void **state)
{
    (void)state;
    struct command command = {0};
    command_add(&command, path_of_gpuzone(), "diff", "--json", "--name=only");
    static const int64_t lengths_ns[] = {1000000, 1010000, 1020100, 1500000, 1515000, 1530150};
    for (size_t i = 0; i < COUNT_OF(lengths_ns); i++) {
        const char *path = scratch_path("run.gpuz");
        struct builder *builder = builder_create(path);
        struct builder_source *source = builder_process(builder, 1, "once", T0);
        builder_zone(builder_thread(source, 1, "main"), "only", T0, T0 + lengths_ns[i]);
        builder_stop(source, T0 + lengths_ns[i]);
        builder_close(builder);
        command_add(&command, i < 3 ? "--base" : "--new", path);
    }
    struct outcome outcome = command_run(&command);
    assert_status(&outcome, 1);
    yajl_val root = yajl_tree_parse(outcome.out, NULL, 0);
    assert_true(event_flag(root, "regression"));
    assert_int_equal(event_integer(root, "base_run_count"), 3);
    yajl_val zone = event_field(root, "zones")->u.array.values[0];
    assert_float_equal(event_number(zone, "change"), 0.5, 1e-5);
    assert_float_equal(event_number(zone, "change_low"), 0.463900, 1e-5);
    assert_float_equal(event_number(zone, "change_high"), 0.536990, 1e-5);
    yajl_tree_free(root);
}

static void names_stay_text_and_losses_are_mentioned(void **state)
{
    (void)state;
    const char *base = GAME(20, 10000, 20000, .loses = true);
    const char *new = GAME(20, 20000, 20000, .extra = "=1+1|\033[2J</script>");
    struct outcome text = run_gpuzone("diff", base, new);
    assert_contains(text.out, "Regression over 5%: 1 slower, 0 faster, 0 unclear, 9 unchanged");
    assert_contains(text.out, "10.0 us  20.0 us  +100.0%  +100.0% to +100.0%");
    assert_contains(text.out, "=1+1|\\x1b[2J</script>");
    assert_contains(text.err, "lost 3 (protected)");
    assert_lacks(text.out, "physics");
    assert_contains(run_gpuzone("diff", base, new, "--all").out, "physics > step");

    const char *markdown = run_gpuzone("diff", base, new, "--markdown").out;
    assert_contains(markdown, "**Regression over 5%: 1 slower,");
    assert_contains(
        markdown,
        "### Slower\n\n"
        "| zone | kind | per | base | new | change | interval | base calls | new calls | per call "
        "| p95 |\n|---|---|---|--:|--:|--:|---|--:|--:|--:|--:|\n"
        "| render &gt; step | cpu\\_zone | frame | 10.0 us | 20.0 us | +100.0% | +100.0% to "
        "+100.0% "
        "| 1 | 1 | +100.0% | - |\n\n");
    assert_contains(markdown, "| =1+1\\|\\\\x1b\\[2J&lt;/script&gt; |");
    assert_contains(markdown, "were lost");
    assert_contains(run_gpuzone("diff", base, new, "--csv").out, ",\"'=1+1|");
    assert_contains(run_gpuzone("diff", base, new, "--json").out, "\"=1+1|\\u001B[2J<");
    struct outcome nothing = run_gpuzone("diff", new, new, "--name=absent");
    assert_status(&nothing, 2);
    assert_contains(nothing.err, "nothing can be compared");
    assert_string_equal(nothing.out, "");
}

static void a_crash_is_part_of_the_verdict(void **state)
{
    (void)state;
    const char *whole = GAME(20, 10000, 3000, .crashes = false);
    const char *crashed = GAME(20, 10000, 3000, .crashes = true);
    assert_lacks(run_gpuzone("diff", whole, whole, "--markdown").out, "crashed");
    struct outcome outcome = run_gpuzone("diff", whole, crashed, "--markdown");
    assert_status(&outcome, 1);
    assert_contains(outcome.out, "**Regression in how the run ended: 0 slower");
    assert_contains(outcome.out, "A run crashed, hung or was killed, on the new side.");
    assert_contains(run_gpuzone("diff", whole, crashed, "--json").out, "\"regression\":true");
    assert_contains(run_gpuzone("diff", crashed, whole, "--json").out, "\"stopped_cleanly\":false");

    outcome = run_gpuzone("diff", crashed, crashed);
    assert_status(&outcome, 0);
    assert_contains(outcome.out, "Incomplete, ");
    assert_lacks(outcome.out, "No regression");
}

static void deep_recursion_is_compared(void **state)
{
    (void)state;
    enum { DEPTH = 100000 };
    const char *path = scratch_path("deep.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_process(builder, 1, "deep", T0);
    struct builder_stream *thread = builder_thread(source, 1, "main");
    for (int i = 0; i < DEPTH; i++)
        builder_begin(thread, "f", T0 + i);
    for (int i = 0; i < DEPTH; i++)
        builder_end(thread, T0 + DEPTH + i);
    builder_stop(source, T0 + DEPTH + DEPTH);
    builder_close(builder);
    const char *csv = run_gpuzone("diff", path, path, "--csv").out;
    assert_int_equal(count_occurrences(csv, ",unchanged,"), 65);
    assert_contains(csv, " > f,99936,99936,");
}

static void bad_usage_is_refused(void **state)
{
    (void)state;
    const char *trace = GAME(1, 1, 1, .extra = NULL);
    assert_refused(run_gpuzone("diff", trace), "BASE NEW");
    assert_refused(run_gpuzone("diff", "--base", trace), "BASE NEW");
    assert_refused(run_gpuzone("diff", "--base", trace, "--new", trace, trace), "BASE NEW");
    assert_refused(run_gpuzone("diff", trace, "absent.gpuz"), "absent.gpuz");
    assert_refused(run_gpuzone("diff", trace, converted(trace, "jsonl")), "JSON Lines");
    assert_refused(run_gpuzone("diff", trace, trace, "--threshold=-5"), "a percentage");
    assert_refused(run_gpuzone("diff", trace, trace, "--json", "--csv"), "choose one");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zones_are_matched_by_name_and_nesting),
        cmocka_unit_test(only_a_significant_change_over_the_threshold_fails),
        cmocka_unit_test(hitches_are_a_regression_though_the_median_stays),
        cmocka_unit_test(long_run_is_sampled_evenly_and_counted_exactly),
        cmocka_unit_test(several_runs_give_students_interval),
        cmocka_unit_test(names_stay_text_and_losses_are_mentioned),
        cmocka_unit_test(a_crash_is_part_of_the_verdict),
        cmocka_unit_test(deep_recursion_is_compared),
        cmocka_unit_test(bad_usage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
