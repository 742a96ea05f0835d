/* The answers for real runs on OpenGL and OpenCL, and the memory that they take. */
#include "tests/analysis/query.h"
#include "tests/opengl/drivers.h"

#include <signal.h>

static const char *record(enum gl_driver driver, const char *subject, int status)
{
    const char *trace = scratch_path("run.gpuz");
    struct command command = {0};
    command_use_gl_driver(&command, driver);
    command_add(&command, path_of_gpuzone(), "record", "-o", trace, "--", SUBJECT, subject);
    const struct outcome outcome = command_run(&command);
    assert_status(&outcome, status);
    return trace;
}

static void a_flush_and_a_pause_leave_the_gpu_idle(void **state)
{
    (void)state;
    for (int sleeps = 0; sleeps < 2; sleeps++) {
        const char *trace = record(ON_LLVMPIPE, sleeps ? "sleep" : "work", 0);
        assert_query(run_gpuzone("explain", trace, "--json"),
                     ".verdicts[0] | [.cause,.gpu_busy_ns < .duration_ns / 4]",
                     sleeps ? "['sleep',true]" : "['cpu',true]");
        assert_query(run_gpuzone("stats", trace, "--json"), ".queues[0].busy_share < 0.25", "true");
    }
}

static void llvmpipes_times_decide_nothing_and_zinks_do(void **state)
{
    (void)state;
    const struct outcome blind = run_gpuzone("explain", record(ON_LLVMPIPE, "draw", 0), "--json");
    assert_query(blind, ".verdicts[0] | [.cause,(.reason | test('GPU times cannot decide'))]",
                 "['unclear',true]");
    assert_query(run_gpuzone("explain", record(ON_ZINK, "draw", 0), "--json"),
                 ".verdicts[0] | [.cause,.culprit]", "['gpu','default framebuffer']");
}

static void an_endless_kernel_was_in_flight(void **state)
{
    (void)state;
    const struct outcome outcome =
        run_gpuzone("explain", record(ON_LLVMPIPE, "endless", 128 + SIGALRM), "--json");
    assert_query(outcome, ".verdicts[0] | [.cause,.culprit]", "['in_flight','endless']");
    assert_query(outcome,
                 ".leftovers[0].start_ns as $submit | [.verdicts[1:][] | .end_ns <= $submit] | all",
                 "true");
}

static void memory_does_not_follow_the_fibers_that_ever_lived(void **state)
{
    (void)state;
    for (int has_frames = 0; has_frames < 2; has_frames++) {
        const char *trace = record(ON_LLVMPIPE, has_frames ? "fibers in frames" : "fibers", 0);
        const long most_kib = 2 * run_gpuzone("stats", trace).peak_memory_kib;
        const struct outcome outcome = run_gpuzone("explain", trace, "--json");
        assert_query(outcome, ".frame_count", has_frames ? "500" : "0");
        assert_in_range(outcome.peak_memory_kib, 1, most_kib);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flush_and_a_pause_leave_the_gpu_idle),
        cmocka_unit_test(llvmpipes_times_decide_nothing_and_zinks_do),
        cmocka_unit_test(an_endless_kernel_was_in_flight),
        cmocka_unit_test(memory_does_not_follow_the_fibers_that_ever_lived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
