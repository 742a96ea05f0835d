/* `explain`, on traces whose causes are known by construction. */
#include "tests/analysis/query.h"
#include "tests/trace/builder.h"

/* In milliseconds: the CPU works and then makes a call, while the GPU runs one pass. */
struct shape {
    int64_t work;
    const char *call; /* NULL: it is in no zone */
    int64_t call_length, pass_start, pass_length;
};

static const struct shape cpu_bound = {9, "vkWaitForFences", 1, 1, 4};

static struct {
    const char *path;
    struct builder *builder;
    struct builder_source *process;
    struct builder_stream *thread, *queue;
    int64_t now;
} run;

static void begin_run(void)
{
    run.path = scratch_path("run.gpuz");
    run.builder = builder_create(run.path);
    run.now = 1000 * MS;
    run.process = builder_process(run.builder, 7, "game", run.now);
    run.thread = builder_thread(run.process, 7, "main");
    run.queue = builder_queue(run.process, GPU_API_VULKAN, "graphics");
}

static uint64_t submit_pass(const char *name, int64_t start_ns, int64_t end_ns)
{
    builder_gpu_begin(run.queue, SCOPE_SUBMIT, "submit", start_ns);
    builder_gpu_zone(run.queue, SCOPE_PASS, name, start_ns, end_ns);
    builder_gpu_end(run.queue, SCOPE_SUBMIT, end_ns);
    return builder_submit(run.queue, 7, run.now);
}

static void play(struct shape shape)
{
    int64_t start_ns = run.now + shape.pass_start * MS;
    int64_t call_ns = run.now + shape.work * MS;
    int64_t end_ns = call_ns + shape.call_length * MS;
    builder_results(run.queue, submit_pass("shadows", start_ns, start_ns + shape.pass_length * MS),
                    end_ns);
    builder_zone(run.thread, "think", run.now, call_ns);
    if (shape.call)
        builder_zone(run.thread, shape.call, call_ns, end_ns);
    run.now = end_ns;
}

static const char *end_run(void)
{
    builder_stop(run.process, run.now);
    builder_close(run.builder);
    return run.path;
}

/* 300 frames, of which number 150 is the odd one. */
static const char *frames_of(struct shape usual, struct shape odd)
{
    begin_run();
    for (int number = 1; number <= 300; number++) {
        play(number == 150 ? odd : usual);
        builder_frame(run.process, "frame", run.now);
    }
    return end_run();
}

static const struct {
    struct shape shape;
    const char *verdict;
} cases[] = {
    {{2, "vkWaitForFences", 48, 1, 49}, "'gpu','shadows'"},
    {{2, "vkQueuePresentKHR", 48, 1, 48}, "'gpu','shadows'"},
    {{2, "poll", 48, 0, 50}, "'gpu','shadows'"},
    {{49, "vkWaitForFences", 1, 1, 4}, "'cpu','think'"},
    {{9, "eglSwapBuffers", 41, 1, 4}, "'present','eglSwapBuffers'"},
    {{27, "glFinish", 23, 27, 23}, "'stall','glFinish'"},
    {{9, "glReadPixels", 41, 1, 4}, "'stall','glReadPixels'"},
    {{9, "clBuildProgram", 41, 1, 4}, "'compile','clBuildProgram'"},
    {{9, NULL, 41, 1, 4}, "'unclear',null"},
    {{9, "vkWaitForFences", 41, 1, 4}, "'unclear',null"},
    {{27, "glLinkProgram", 23, 1, 4}, "'unclear',null"},
};

static void each_cause_is_named_in_one_frame(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_query(run_gpuzone("explain", frames_of(cpu_bound, cases[i].shape), "--json"),
                     "[.hitch_count,.verdicts[0].cause,(.verdicts[1] | .frame,.cause,.culprit)]",
                     test_format("[1,'cpu',150,%s]", cases[i].verdict));
}

static void each_cause_is_named_in_a_whole_run(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_query(run_gpuzone("explain", frames_of(cases[i].shape, cpu_bound), "--json"),
                     ".verdicts[0] | [.cause,.culprit]", test_format("[%s]", cases[i].verdict));
}

static void a_new_wait_for_the_same_work_is_a_stall(void **state)
{
    (void)state;
    const char *trace = frames_of((struct shape){9, "vkWaitForFences", 1, 1, 8},
                                  (struct shape){9, "vkQueueWaitIdle", 8, 9, 8});
    assert_query(run_gpuzone("explain", trace, "--json"), ".verdicts[1].cause", "'stall'");
}

static void the_evidence_has_growth_and_the_chain(void **state)
{
    (void)state;
    const char *trace = frames_of(cpu_bound, cases[0].shape);
    struct outcome outcome = run_gpuzone("explain", trace, "--frame", "150", "--json");
    assert_query(outcome,
                 ".verdicts[1].suspects[] | select(.kind == 'pass') | [.duration_ns,.typical_ns]",
                 "[49000000,4000000]");
    assert_query(outcome, "[.verdicts[1].chain[1:][] | .step,.track,.offset_ns]",
                 "['submit','main',0,'execute','graphics',1000000,'wait','main',2000000]");
    assert_query(outcome, "[.verdicts[1].uses[].duration_ns] | add", "50000000");
    assert_string_equal(run_gpuzone("explain", as_json_lines(trace), "--csv").out,
                        run_gpuzone("explain", trace, "--csv").out);
    assert_query(run_gpuzone("explain", trace, "--frames", "2-149", "--json"), ".hitch_count", "0");
    assert_refused(run_gpuzone("explain", trace, "--frame", "301"), "no frame 301");
}

static void a_busier_series_does_not_take_over(void **state)
{
    (void)state;
    begin_run();
    for (int number = 1; number <= 30; number++) {
        for (int i = 1; i <= 4; i++)
            builder_frame(run.process, "audio", run.now + i * MS);
        play(number == 20 ? cases[3].shape : cpu_bound);
        builder_frame(run.process, "frame", run.now);
    }
    const char *trace = end_run();
    const char *query = "[.series,.frame_count,.verdicts[1].frame]";
    assert_query(run_gpuzone("explain", trace, "--json"), query, "['frame',30,20]");
    assert_contains(run_gpuzone("explain", trace).out, "1 more series");
    assert_query(run_gpuzone("explain", trace, "--json", "--series", "audio"), query,
                 "['audio',120,81]");
    assert_query(run_gpuzone("stats", trace, "--json", "--frames", "20"), ".end_ns - .start_ns",
                 "50000000");
    assert_query(run_gpuzone("stats", trace, "--json", "--frames", "2", "--series", "audio"),
                 ".end_ns - .start_ns", "1000000");
    assert_refused(run_gpuzone("explain", trace, "--series", "video"), "no series of frames named");
}

static void a_job_is_compared_with_its_time_on_any_thread(void **state)
{
    (void)state;
    begin_run();
    struct builder_stream *workers[4];
    for (uint32_t i = 0; i < COUNT_OF(workers); i++)
        workers[i] = builder_thread(run.process, 10 + i, test_format("worker %u", i));
    for (int number = 1; number <= 40; number++) {
        const int64_t start_ns = run.now, middle_ns = start_ns + (number == 20 ? 12 : 10) * MS;
        run.now = middle_ns + (number == 20 ? 5 : 0) * MS;
        builder_zone(workers[number % 4], "physics", start_ns, middle_ns);
        if (number == 20)
            builder_zone(workers[number % 4], "rebuild", middle_ns, run.now);
        builder_frame(run.process, "frame", run.now);
    }
    assert_query(run_gpuzone("explain", end_run(), "--json"),
                 "[.verdicts[0].suspects[0].name,(.verdicts[1] | .frame,.culprit,"
                 "(.suspects[] | .name,.typical_ns))]",
                 "['physics',20,'rebuild','rebuild',0,'physics',10000000]");
}

static void a_snapshots_first_frame_is_no_start_up(void **state)
{
    (void)state;
    const char *lines =
        file_of_lines("{'type':'process','pid':1,'start_ns':500,'end_ns':1020}\n"
                      "{'type':'frame','pid':1,'number':1,'start_ns':0,'end_ns':1000}\n"
                      "{'type':'frame','pid':1,'number':2,'start_ns':1000,'end_ns':1010}\n"
                      "{'type':'frame','pid':1,'number':3,'start_ns':1010,'end_ns':1020}\n");
    assert_query(run_gpuzone("explain", lines, "--json"), "[.hitch_count,.verdicts[1].frame]",
                 "[1,1]");
}

static void without_frames_idle_time_is_explained(void **state)
{
    (void)state;
    begin_run();
    for (int step = 0; step < 10; step++) {
        play((struct shape){1, "clFinish", 20, 1, 20});
        if (step == 4)
            builder_zone(run.thread, "save", run.now, run.now + 30 * MS);
        run.now += step == 4 ? 30 * MS : 0;
    }
    struct outcome outcome = run_gpuzone("explain", end_run(), "--json");
    assert_query(outcome, ".verdicts[0] | [.cause,.duration_ns,.gpu_busy_ns]",
                 "['gpu',240000000,200000000]");
    assert_query(outcome,
                 "[.verdicts[0].suspects[] | select(.kind == 'cpu_zone') | .name,.duration_ns]",
                 "['save',30000000,'think',10000000]");
    assert_query(outcome, ".verdicts[1] | [.scope,.duration_ns,.cause,.culprit]",
                 "['idle',31000000,'cpu','save']");
}

static void a_lost_device_names_the_work_in_flight(void **state)
{
    (void)state;
    begin_run();
    play(cpu_bound);
    play(cpu_bound);
    builder_results_lost(run.queue, submit_pass("water", 0, 0), run.now + MS, LOSS_DEVICE_LOST);
    run.now += 2 * MS;
    struct outcome outcome = run_gpuzone("explain", end_run(), "--json");
    assert_query(outcome, "[.leftovers[] | .state,.submit,.name]",
                 "['last_finished',2,'submit','in_flight',3,'submit','in_flight',3,'water']");
    assert_contains(outcome.out, "lost its GPU device");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cause_is_named_in_one_frame),
        cmocka_unit_test(each_cause_is_named_in_a_whole_run),
        cmocka_unit_test(a_new_wait_for_the_same_work_is_a_stall),
        cmocka_unit_test(the_evidence_has_growth_and_the_chain),
        cmocka_unit_test(a_busier_series_does_not_take_over),
        cmocka_unit_test(a_job_is_compared_with_its_time_on_any_thread),
        cmocka_unit_test(a_snapshots_first_frame_is_no_start_up),
        cmocka_unit_test(without_frames_idle_time_is_explained),
        cmocka_unit_test(a_lost_device_names_the_work_in_flight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
