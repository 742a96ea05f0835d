/* What gpuzone diff takes for a cost: counts, mixes, queues, waits, and runs of unlike length. */
#include "tests/cli/files.h"
#include "tests/cli/scene.h"
#include "tests/support/timeline.h"
#include "tests/trace/builder.h"

#include <math.h>
#include <string.h>

#define US INT64_C(1000)

/* A program that does one thing after another. */
static struct {
    const char *path;
    struct builder *builder;
    struct builder_source *source;
    struct builder_stream *thread, *queue;
    uint32_t pid;
    int64_t now;
} program;

static void start(enum gpu_api api)
{
    program.path = scratch_path("run.gpuz");
    program.builder = builder_create(program.path);
    program.now = T0;
    program.source = builder_process(program.builder, ++program.pid, "game", T0);
    program.thread = builder_thread(program.source, program.pid, "main");
    program.queue = builder_queue(program.source, api, "gpu");
}

static const char *stop(void)
{
    builder_stop(program.source, program.now);
    builder_close(program.builder);
    return program.path;
}

static void work(const char *name, int64_t ns)
{
    builder_zone(program.thread, name, program.now, program.now + ns);
    program.now += ns;
}

static void gpu_work(enum mark_scope scope, const char *name, int64_t ns)
{
    builder_gpu_zone(program.queue, scope, name, program.now, program.now + ns);
    program.now += ns;
}

/* Of the marks since the last one, which began at `ns`. */
static void submit(int64_t ns)
{
    builder_results(program.queue, builder_submit(program.queue, program.pid, ns), program.now);
}

static void kernels(const char *name, int count, int64_t ns)
{
    for (int i = 0; i < count; i++) {
        const int64_t start_ns = program.now;
        gpu_work(SCOPE_KERNEL, name, ns);
        submit(start_ns);
        program.now += US;
    }
}

/* One submit, with a label around its dispatches. */
static void dispatches(const char *name, int count, int64_t ns)
{
    const int64_t start_ns = program.now;
    builder_gpu_begin(program.queue, SCOPE_SUBMIT, "submit", start_ns);
    builder_gpu_begin(program.queue, SCOPE_LABEL, "layer", start_ns);
    for (int i = 0; i < count; i++)
        gpu_work(SCOPE_DISPATCH, name, ns);
    builder_gpu_end(program.queue, SCOPE_LABEL, program.now);
    builder_gpu_end(program.queue, SCOPE_SUBMIT, program.now);
    submit(start_ns);
}

static void end_frame(void)
{
    builder_frame(program.source, "frame", program.now);
}

static yajl_val document;

/* Every row's figures must agree, to within the rounding of times to nanoseconds. */
static void check_figures(yajl_val row)
{
    if (!YAJL_IS_NUMBER(event_field(row, "change")))
        return;
    const double base_ns = event_number(row, "base_cost_ns");
    const double new_ns = event_number(row, "new_cost_ns");
    const double ratio = 1 + event_number(row, "change");
    assert_true(fabs(base_ns * ratio - new_ns) <= 1 + ratio + 1e-6 * base_ns);
    assert_true(event_number(row, "cost_change_ns") == new_ns - base_ns);
    const double parts =
        (1 + event_number(row, "calls_change")) * (1 + event_number(row, "call_change"));
    assert_true(fabs(parts / ratio - 1) < 1e-3);
}

static void take_outcome(struct outcome outcome, int status)
{
    assert_status(&outcome, status);
    yajl_tree_free(document);
    document = yajl_tree_parse(outcome.out, NULL, 0);
    yajl_val rows = event_field(document, "zones");
    for (size_t i = 0; i < rows->u.array.len; i++)
        check_figures(rows->u.array.values[i]);
}

#define DIFF(status, ...) take_outcome(run_gpuzone("diff", "--json", __VA_ARGS__), status)

static yajl_val row_at(size_t index)
{
    yajl_val rows = event_field(document, "zones");
    assert_true(index < rows->u.array.len);
    return rows->u.array.values[index];
}

static yajl_val row(const char *path)
{
    for (size_t i = 0;; i++)
        if (strcmp(event_string(row_at(i), "path"), path) == 0)
            return row_at(i);
}

#define assert_row(path, verdict, base_ns, new_ns)                           \
    do {                                                                     \
        assert_string_equal(event_string(row(path), "verdict"), verdict);    \
        assert_int_equal(event_integer(row(path), "base_cost_ns"), base_ns); \
        assert_int_equal(event_integer(row(path), "new_cost_ns"), new_ns);   \
    } while (0)

static const char *compute(int count, int64_t ns)
{
    start(GPU_API_OPENCL);
    kernels("blur", count, ns);
    return stop();
}

static void ten_times_as_many_kernels_are_a_regression(void **state)
{
    (void)state;
    DIFF(1, compute(20, 100 * US), compute(200, 100 * US));
    assert_row("blur", "slower", 2000 * US, 20000 * US);
    assert_row("gpu", "slower", 2000 * US, 20000 * US);
    assert_string_equal(event_string(row("blur"), "per"), "run");
    assert_float_equal(event_number(row("blur"), "calls_change"), 9, 0);
    assert_float_equal(event_number(row("blur"), "call_change"), 0, 0);
}

static void a_few_large_calls_for_many_small_ones_are_no_change(void **state)
{
    (void)state;
    const char *many = compute(2000, 10 * US);
    const char *few = compute(200, 100 * US);
    DIFF(0, many, few);
    assert_row("blur", "unchanged", 20000 * US, 20000 * US);
    DIFF(0, few, many);
    assert_row("blur", "unchanged", 20000 * US, 20000 * US);
}

static const char *layers(int frames, int small_count, bool has_frames)
{
    start(GPU_API_VULKAN);
    for (int frame = 0; frame <= frames; frame++) {
        if (frame)
            dispatches("multiply", 2, 100 * US);
        if (frame && small_count)
            dispatches("multiply", small_count, 10 * US);
        work("token", 5 * US);
        if (has_frames)
            end_frame();
    }
    return stop();
}

static void six_hundred_small_dispatches_on_top_of_sixty_are_a_regression(void **state)
{
    (void)state;
    for (int has_frames = 0; has_frames < 2; has_frames++) {
        const int64_t frames = has_frames ? 1 : 30;
        DIFF(1, layers(30, 0, has_frames), layers(30, 20, has_frames));
        assert_row("layer > multiply", "slower", frames * 200 * US, frames * 400 * US);
        assert_row("layer", "slower", frames * 200 * US, frames * 400 * US);
        assert_row("gpu", "slower", frames * 200 * US, frames * 400 * US);
        assert_int_equal(event_integer(row("layer > multiply"), "base_count"), 60);
        assert_int_equal(event_integer(row("layer > multiply"), "new_count"), 660);
    }
}

static void steps_make_runs_of_different_lengths_comparable(void **state)
{
    (void)state;
    const char *base = layers(30, 0, false);
    const char *longer = layers(90, 0, false);
    DIFF(1, base, longer);
    DIFF(0, base, longer, "--step=token");
    assert_row("layer > multiply", "unchanged", 200 * US, 200 * US);
    DIFF(0, base, longer, "--step=layer");
    assert_row("gpu", "unchanged", 200 * US, 200 * US);
    DIFF(1, longer, layers(30, 20, false), "--step=token");
    assert_row("layer > multiply", "slower", 200 * US, 400 * US);
}

/* The game's pid is program.pid. Its helper has a queue and a kernel of the same names. */
static const char *game_with_helper(int helper_count)
{
    start(GPU_API_OPENCL);
    kernels("blur", 20, 100 * US);
    struct builder_source *helper = builder_process(program.builder, 9000, "helper", T0);
    program.queue = builder_queue(helper, GPU_API_OPENCL, "gpu");
    kernels("blur", helper_count, 100 * US);
    builder_stop(helper, program.now);
    return stop();
}

static void a_process_is_chosen_in_both_runs(void **state)
{
    (void)state;
    const char *base = game_with_helper(20);
    const char *new = game_with_helper(200);
    DIFF(1, base, new, "--pid=helper");
    assert_row("gpu", "slower", 2000 * US, 20000 * US);
    DIFF(0, base, new, "--pid=game");
    assert_row("gpu", "unchanged", 2000 * US, 2000 * US);
    DIFF(0, base, new, test_format("--pid=%u,%u", program.pid - 1, program.pid));
    assert_row("blur", "unchanged", 2000 * US, 2000 * US);
}

/* Most instances get shorter, and the rest much longer: in turns, or all at the end. */
static const char *mix(bool is_new, bool is_clumped)
{
    start(GPU_API_VULKAN);
    for (int i = 0; i < 200; i++) {
        const bool is_long = is_clumped ? i >= 180 : i % 10 == 0;
        dispatches("multiply", 1, !is_new ? 17 * US : is_long ? 2111 * US : 11 * US);
    }
    return stop();
}

static void a_label_whose_total_rose_13_fold_by_a_mix_is_slower(void **state)
{
    (void)state;
    for (int is_clumped = 0; is_clumped < 2; is_clumped++) {
        DIFF(1, mix(false, is_clumped), mix(true, is_clumped));
        assert_row("layer", "slower", 3400 * US, 13 * (3400 * US));
        assert_int_equal(event_integer(row("layer"), "new_median_ns"), 11 * US);
    }
}

/* One label around 40 frames of 10 ms. The GPU works for 2 ms in each, and for `late_ns` from 30
 * on. */
static const char *long_level(int64_t late_ns)
{
    start(GPU_API_VULKAN);
    for (int frame = 1; frame <= 40; frame++) {
        const int64_t start_ns = program.now;
        builder_gpu_begin(program.queue, SCOPE_SUBMIT, "submit", start_ns);
        if (frame == 1)
            builder_gpu_begin(program.queue, SCOPE_LABEL, "level", start_ns);
        program.now += frame < 30 ? 2000 * US : late_ns;
        if (frame == 40)
            builder_gpu_end(program.queue, SCOPE_LABEL, program.now);
        builder_gpu_end(program.queue, SCOPE_SUBMIT, program.now);
        submit(start_ns);
        program.now = start_ns + 10000 * US;
        end_frame();
    }
    return stop();
}

static void a_label_far_longer_than_the_selection_costs_only_the_work_within_it(void **state)
{
    (void)state;
    DIFF(0, long_level(2000 * US), long_level(8000 * US), "--frames=10-12");
    assert_row("level", "unchanged", 2000 * US, 2000 * US);
}

static const char *filters(const char *first, const char *second, bool has_own_queue)
{
    start(GPU_API_OPENCL);
    kernels(first, 50, 100 * US);
    if (has_own_queue)
        program.queue = builder_queue(program.source, GPU_API_OPENCL, "other");
    if (second)
        kernels(second, 1, 2000 * US);
    return stop();
}

static void a_new_kernel_counts_towards_its_queue(void **state)
{
    (void)state;
    const char *base = filters("blur", NULL, false);
    DIFF(1, base, filters("blur", "sharpen", false));
    assert_row("gpu", "slower", 5000 * US, 7000 * US);
    assert_row("sharpen", "new", 0, 2000 * US);
    assert_row("blur", "unchanged", 5000 * US, 5000 * US);

    DIFF(1, base, filters("blur", "sharpen", true));
    assert_row("gpu", "unchanged", 5000 * US, 5000 * US);
    assert_row("all queues", "slower", 5000 * US, 7000 * US);

    DIFF(0, base, filters("renamed", NULL, false));
    assert_row("gpu", "unchanged", 5000 * US, 5000 * US);
}

/* Shutdown frees what each frame made. */
static const char *session(int frames, int64_t load_ns)
{
    start(GPU_API_VULKAN);
    builder_begin(program.thread, "main", program.now);
    for (int i = 0; i < 20; i++)
        work("load", load_ns);
    for (int i = 0; i < 300; i++)
        dispatches("multiply", 1, 300 * US);
    end_frame();
    for (int frame = 0; frame < frames; frame++) {
        work(frame < 5 ? "warm up" : "update", 50 * US);
        dispatches("multiply", 2, 100 * US);
        end_frame();
    }
    for (int frame = 0; frame < frames; frame++)
        work("free", 10 * US);
    builder_end(program.thread, program.now);
    return stop();
}

static void runs_of_different_lengths_are_alike(void **state)
{
    (void)state;
    const char *brief = session(200, 1000 * US);
    const char *longer = session(5000, 1000 * US);
    DIFF(0, brief, longer);
    DIFF(0, "--base", brief, "--base", brief, "--new", longer, "--new", longer);
    DIFF(0, "--base", longer, "--base", longer, "--new", brief, "--new", brief);
    DIFF(0, longer, brief);
    assert_row("frame", "unchanged", 250 * US, 250 * US);
    assert_row("main", "unchanged", 250 * US, 250 * US);
    assert_row("gpu", "unchanged", 200 * US, 200 * US);
    assert_row("layer > multiply", "unchanged", 200 * US, 200 * US);
    assert_row("main > load", "unchanged", 20000 * US, 20000 * US);
}

static void start_up_is_compared_per_run(void **state)
{
    (void)state;
    DIFF(1, session(50, 1000 * US), session(500, 2000 * US));
    assert_row("main > load", "slower", 20000 * US, 40000 * US);
    assert_string_equal(event_string(row("main > load"), "per"), "run");
}

static const char *compiling(bool in_each_frame)
{
    start(GPU_API_VULKAN);
    for (int frame = 0; frame < 100; frame++) {
        if (frame == 0 || in_each_frame)
            work("compile", 10 * US);
        program.now = T0 + (frame + 1) * (1000 * US);
        end_frame();
    }
    return stop();
}

static void start_up_work_that_recurs_is_a_regression(void **state)
{
    (void)state;
    DIFF(1, compiling(false), compiling(true));
    assert_row("compile", "slower", 10 * US, 1000 * US);
}

/* A frame is "tick", which holds the others. The wait fills it up to `frame_ns`. */
static const char *capped(const char *wait, bool sleeps, int64_t small_ns, int64_t large_ns,
                          int64_t frame_ns)
{
    start(GPU_API_VULKAN);
    const int64_t wait_ns = frame_ns - small_ns - large_ns;
    for (uint64_t frame = 1; frame <= 40; frame++) {
        builder_begin(program.thread, "tick", program.now);
        work("small", small_ns);
        work("large", large_ns);
        work(wait, wait_ns);
        builder_end(program.thread, program.now);
        BUILDER_UINTS(program.thread, program.now, RECORD_THREAD_TIME,
                      frame * (uint64_t)(frame_ns - (sleeps ? wait_ns : 0)), frame, 0);
        end_frame();
    }
    return stop();
}

static void a_wait_that_grows_as_the_rest_gets_faster_is_no_regression(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        bool sleeps;
    } waits[] = {{"vkWaitForFences", true},
                 {"glXSwapBuffers", false},
                 {"frame cap", false},
                 {"FrameRateLimiter", false},
                 {"rest", true}};
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        const char *name = waits[i].name;
        const char *base = capped(name, waits[i].sleeps, 100 * US, 900 * US, 2000 * US);
        const char *faster = capped(name, waits[i].sleeps, 100 * US, 400 * US, 2000 * US);
        DIFF(0, base, faster);
        assert_row(test_format("tick > %s", name), "waiting", 1000 * US, 1500 * US);
        assert_row("tick > large", "faster", 900 * US, 400 * US);
        DIFF(0, base, faster, "--name", name);

        DIFF(1, faster, base);
        assert_row("tick > large", "slower", 400 * US, 900 * US);
        DIFF(1, base, capped(name, waits[i].sleeps, 100 * US, 900 * US, 3000 * US), "--name", name);
    }
}

static void work_that_grows_under_a_cap_is_a_regression(void **state)
{
    (void)state;
    const char *base = capped("vkQueuePresentKHR", true, 100 * US, 900 * US, 2000 * US);
    DIFF(1, base, capped("vkQueuePresentKHR", true, 200 * US, 1400 * US, 2000 * US));
    assert_row("tick", "slower", 1000 * US, 1600 * US);
    const char *const ranking[] = {"tick", "tick > large", "tick > small"};
    for (size_t i = 0; i < COUNT_OF(ranking); i++)
        assert_string_equal(event_string(row_at(i), "path"), ranking[i]);

    DIFF(1, capped("capsules", false, 100 * US, 900 * US, 2000 * US),
         capped("capsules", false, 100 * US, 400 * US, 2000 * US));
    assert_row("tick > capsules", "slower", 1000 * US, 1500 * US);
}

/* Each frame draws, flushes, leaves the GPU idle, and draws again. */
static const char *flushing(int64_t pass_ns)
{
    start(GPU_API_OPENGL);
    for (int frame = 0; frame < 20; frame++) {
        const int64_t start_ns = program.now;
        builder_gpu_begin(program.queue, SCOPE_SUBMIT, "frame", start_ns);
        gpu_work(SCOPE_PASS, "scene", pass_ns);
        submit(start_ns);
        builder_record(program.queue, program.now, RECORD_QUEUE_FLUSH, "", 0);
        program.now = start_ns + 5000 * US - pass_ns;
        const int64_t later_ns = program.now;
        gpu_work(SCOPE_PASS, "menu", 100 * US);
        builder_gpu_end(program.queue, SCOPE_SUBMIT, program.now);
        submit(later_ns);
        program.now = start_ns + 6000 * US;
        builder_frame(program.source, "present", program.now);
    }
    return stop();
}

static void an_opengl_frame_costs_only_its_busy_time(void **state)
{
    (void)state;
    DIFF(0, flushing(1000 * US), flushing(500 * US));
    assert_row("gpu", "faster", 1100 * US, 600 * US);
    assert_row("frame", "faster", 1100 * US, 600 * US);
    assert_int_equal(event_integer(row("frame"), "base_median_ns"), 4100 * US);
    assert_int_equal(event_integer(row("frame"), "new_median_ns"), 4600 * US);
}

static void work_that_never_finished_fails_the_gate(void **state)
{
    (void)state;
    start(GPU_API_OPENCL);
    kernels("blur", 20, 100 * US);
    const int64_t start_ns = program.now;
    gpu_work(SCOPE_KERNEL, "blur", 3000000 * US);
    builder_submit(program.queue, program.pid, start_ns);
    const char *hung = stop();
    DIFF(1, compute(20, 100 * US), hung);
    assert_true(event_flag(document, "regression"));
    assert_false(event_flag(document, "stopped_cleanly"));
    assert_row("blur", "unchanged", 2000 * US, 2000 * US);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_times_as_many_kernels_are_a_regression),
        cmocka_unit_test(a_few_large_calls_for_many_small_ones_are_no_change),
        cmocka_unit_test(six_hundred_small_dispatches_on_top_of_sixty_are_a_regression),
        cmocka_unit_test(steps_make_runs_of_different_lengths_comparable),
        cmocka_unit_test(a_process_is_chosen_in_both_runs),
        cmocka_unit_test(a_label_whose_total_rose_13_fold_by_a_mix_is_slower),
        cmocka_unit_test(a_label_far_longer_than_the_selection_costs_only_the_work_within_it),
        cmocka_unit_test(a_new_kernel_counts_towards_its_queue),
        cmocka_unit_test(runs_of_different_lengths_are_alike),
        cmocka_unit_test(start_up_is_compared_per_run),
        cmocka_unit_test(start_up_work_that_recurs_is_a_regression),
        cmocka_unit_test(a_wait_that_grows_as_the_rest_gets_faster_is_no_regression),
        cmocka_unit_test(work_that_grows_under_a_cap_is_a_regression),
        cmocka_unit_test(an_opengl_frame_costs_only_its_busy_time),
        cmocka_unit_test(work_that_never_finished_fails_the_gate),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    yajl_tree_free(document);
    return failures;
}
