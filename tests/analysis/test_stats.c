/* `stats` and the filters, on traces whose answers are known by construction. */
#include "tests/analysis/query.h"
#include "tests/trace/builder_events.h"

static const char *trace;

/* 100 frames of 10 ms, but for the last, of 20 ms. In frame N, "inner" takes N * 10 us. */
static int build_trace(void **state)
{
    (void)state;
    trace = scratch_path("known.gpuz");
    struct builder *builder = builder_create(trace);
    struct builder_source *game = builder_process(builder, 7, "game", 1000 * MS);
    struct builder_stream *thread = builder_thread(game, 7, "main");
    struct builder_stream *queue = builder_queue(game, GPU_API_VULKAN, "graphics");
    for (int64_t number = 1, at = 1000 * MS; number <= 100; number++, at += 10 * MS) {
        builder_begin(thread, "outer", at);
        builder_zone(thread, "inner", at + MS, at + MS + number * 10000);
        builder_end(thread, at + 4 * MS);
        builder_gpu_begin(queue, SCOPE_SUBMIT, "submit", at + 5 * MS);
        builder_gpu_zone(queue, SCOPE_PASS, "shadows", at + 5 * MS, at + 7 * MS);
        builder_gpu_end(queue, SCOPE_SUBMIT, at + 8 * MS);
        builder_results(queue, builder_submit(queue, 7, at + 4 * MS), at + 9 * MS);
        builder_counter(game, "sprites", "", at + 9 * MS, number);
        builder_frame(game, "frame", at + (number == 100 ? 20 : 10) * MS);
    }
    builder_loss(game, LOSS_UNMATCHED_END, 3);
    builder_stop(game, 2010 * MS);
    struct builder_source *tool = builder_process(builder, 8, "tool", 1000 * MS);
    builder_zone(builder_thread(tool, 8, "main"), "other", 1000 * MS, 1001 * MS);
    builder_stop(tool, 1002 * MS);
    builder_close(builder);
    return 0;
}

static void every_figure_is_as_built(void **state)
{
    (void)state;
    struct outcome stats = run_gpuzone("stats", trace, "--json");
    assert_query(stats, ".cpu_zones[1] | [.[]]",
                 "['inner',7,100,50500000,50500000,10000,500000,950000,990000,1000000,0,505000]");
    assert_query(stats, ".cpu_zones[0] | [.name,.self_ns]", "['outer',349500000]");
    assert_query(stats, "[.gpu_zones[] | .name,.total_ns,.self_ns]",
                 "['submit',300000000,100000000,'shadows',200000000,200000000]");
    assert_query(stats, ".frames[0] | [.count,(.fps*100|round),.low_1_percent_fps]",
                 "[100,9901,50]");
    assert_query(stats, ".queues[0] | [.busy_ns,.delay_count,.delay_max_ns]",
                 "[300000000,100,1000000]");
    assert_query(stats, ".counters[0] | [.min,.mean,.max,.last]", "[1,50.5,100,100]");
    assert_query(stats, "[.events[] | select(.name == 'cpu_zone').count]", "[201]");
    assert_query(stats, "[.losses[] | .name,.count]", "['unmatched_end',3]");
    assert_contains(stats.err, "lost 3 (unmatched_end)");
    assert_string_equal(run_gpuzone("stats", as_json_lines(trace), "--json").out, stats.out);
}

static void filters_keep_what_crosses_the_cut(void **state)
{
    (void)state;
    const char *zones = "[.cpu_zones[] | .name,.count,.self_ns]";
    assert_query(run_gpuzone("stats", trace, "--json", "--frames", "2-3"), zones,
                 "['outer',2,7950000,'inner',2,50000]");
    assert_query(run_gpuzone("stats", trace, "--json", "--from", "13ms", "--to", "16ms"),
                 "[(.cpu_zones[] | .name,.self_ns),.queues[0].busy_ns]",
                 "['outer',3980000,1000000]");
    assert_query(run_gpuzone("stats", trace, "--json", "--name", "ou*"), zones,
                 "['outer',100,349500000]");
    assert_query(run_gpuzone("stats", trace, "--json", "--pid", "8"), zones, "['other',1,1000000]");
}

static void bad_requests_name_their_cause(void **state)
{
    (void)state;
    assert_refused(run_gpuzone("stats", trace, "--from", "5"), "with its unit");
    assert_refused(run_gpuzone("stats", trace, "--from", "1h"), "past the end");
    assert_refused(run_gpuzone("stats", trace, "--from", "2ms", "--to", "1ms"), "later than");
    assert_refused(run_gpuzone("stats", trace, "--frames", "3-2"), "A-B");
    assert_refused(run_gpuzone("stats", trace, "--frames", "101"), "only frames 1 to 100");
    assert_refused(run_gpuzone("stats", trace, "--pid", "9"), "no process 9");
    assert_refused(run_gpuzone("stats", trace, "--json", "--csv"), "exclude");
    assert_refused(run_gpuzone("stats", file_of_lines("{'type':'x'}\nnonsense\n")),
                   "line 2 is not");
    assert_refused(run_gpuzone("stats", file_of_lines("nonsense\n{'type':'x'}\n")),
                   "line 1 is not");
    assert_refused(run_gpuzone("stats", file_of_lines("{'type':'frame','start_ns':1}\n")),
                   "end_ns");
}

static void a_script_can_filter_first(void **state)
{
    (void)state;
    const char *script = test_format("grep outer %s | \"$0\" stats - --json", as_json_lines(trace));
    assert_query(run_script(NULL, script), "[.cpu_zones[] | .name,.self_ns]",
                 "['outer',400000000]");
}

static void a_trace_can_come_through_a_pipe(void **state)
{
    (void)state;
    const char *script = test_format(
        "cat %s | \"$0\" convert - --name outer -o - --format gpuz | \"$0\" stats - --json", trace);
    assert_query(run_script(NULL, script), "[.cpu_zones[] | .name,.count]", "['outer',100]");
}

static void a_pattern_that_matches_nothing_is_named(void **state)
{
    (void)state;
    assert_contains(run_gpuzone("stats", trace, "--name", "outre").err, "matches --name 'outre'");
    assert_lacks(run_gpuzone("stats", trace, "--name", "outer").err, "matches");
}

#define ON_OPENCL(fields) "{'type':'gpu_zone','api':'opencl','queue':'q'," fields "}\n"

static void zones_around_commands_are_no_work_and_no_submits(void **state)
{
    (void)state;
    const char *lines = file_of_lines(
        ON_OPENCL("'name':'k','kind':'kernel','submit':2,'start_ns':10,'end_ns':20")
            ON_OPENCL("'name':'read','kind':'transfer','submit':3,'start_ns':50,'end_ns':55")
                ON_OPENCL("'name':'fetch','kind':'zone','submit':4,'start_ns':50,'end_ns':55")
                    ON_OPENCL("'name':'step','kind':'zone','submit':1,'start_ns':0,'end_ns':90"));
    assert_query(run_gpuzone("stats", lines, "--json"),
                 "[.queues[0].delay_count,(.gpu_zones[] | .name,.self_ns)]",
                 "[2,'step',75,'k',10,'fetch',0,'read',5]");
    assert_query(run_gpuzone("stats", lines, "--json", "--name", "step"), ".queues[0].busy_ns",
                 "15");
}

static void what_never_ended_is_marked_or_left_out(void **state)
{
    (void)state;
    const char *lines =
        file_of_lines("{'type':'cpu_zone','name':'z','start_ns':0,'end_ns':5}\n"
                      "{'type':'cpu_zone','name':'z','start_ns':5,'end_ns':99,'unfinished':true}\n"
                      "{'type':'frame','name':'f','start_ns':0,'end_ns':98}\n"
                      "{'type':'frame','name':'f','start_ns':98,'end_ns':99,'unfinished':true}\n");
    assert_query(run_gpuzone("stats", lines, "--json"),
                 "[(.cpu_zones[0] | .count,.unfinished_count),(.frames[0] | .count,.min_ns)]",
                 "[2,1,1,98]");
    assert_contains(run_gpuzone("stats", lines).out, "unfinished");
    assert_lacks(run_gpuzone("stats", trace).out, "unfinished");
}

static void memory_from_before_the_cut_is_still_in_use(void **state)
{
    (void)state;
    const char *lines = file_of_lines("{'type':'memory','name':'heap','action':'alloc','time_ns':1,"
                                      "'size':64,'bytes_in_use':64,'live_count':1}\n"
                                      "{'type':'cpu_zone','name':'z','start_ns':0,'end_ns':99}\n");
    assert_query(run_gpuzone("stats", lines, "--json", "--from", "50ns"),
                 ".pools[0] | [.name,.allocation_count,.peak_bytes,.unfreed_bytes]",
                 "['heap',0,64,64]");
}

static void json_lines_give_what_the_trace_gives(void **state)
{
    (void)state;
    const char *path = scratch_path("scene.gpuz");
    struct builder *builder = builder_create(path);
    builder_cpu_scene(builder, 1000 * MS);
    builder_close(builder);
    const char *answer = run_gpuzone("stats", path, "--csv").out;
    assert_contains(answer, "\nslices,");
    assert_contains(answer, "fiber_run");
    assert_string_equal(run_gpuzone("stats", as_json_lines(path), "--csv").out, answer);
}

static void overlapping_kernels_count_once(void **state)
{
    (void)state;
    const char *lines = file_of_lines(
        "{'type':'gpu_zone','name':'a','kind':'kernel','queue':'q','start_ns':0,'end_ns':10}\n"
        "{'type':'gpu_zone','name':'b','kind':'kernel','queue':'q','start_ns':5,'end_ns':20}\n"
        "{'type':'gpu_zone','name':'z','kind':'zone','queue':'q','start_ns':0,'end_ns':90}\n");
    assert_query(run_gpuzone("stats", lines, "--json"),
                 "[.queues[0].busy_ns,(.gpu_zones[] | .name,.self_ns)]",
                 "[20,'z',70,'b',15,'a',5]");
}

/* An OpenGL frame ends last, and so comes after its passes. */
static void a_pass_that_starts_with_its_frame_keeps_its_time(void **state)
{
    (void)state;
    const char *path = scratch_path("frames.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *game = builder_process(builder, 7, "game", 1000 * MS);
    struct builder_stream *queue = builder_queue(game, GPU_API_OPENGL, "context");
    builder_gpu_begin(queue, SCOPE_SUBMIT, "frame", 1001 * MS);
    builder_gpu_zone(queue, SCOPE_PASS, "scene", 1001 * MS, 1021 * MS);
    builder_results(queue, builder_submit(queue, 7, 1000 * MS), 1030 * MS);
    builder_gpu_end(queue, SCOPE_SUBMIT, 1022 * MS);
    builder_results(queue, builder_submit(queue, 7, 1001 * MS), 1030 * MS);
    builder_stop(game, 1030 * MS);
    builder_close(builder);
    assert_query(run_gpuzone("stats", path, "--json"), "[.gpu_zones[] | .name,.self_ns]",
                 "['frame',1000000,'scene',20000000]");
}

#define KERNEL(start, end, size)                                                                 \
    ON_OPENCL("'name':'k','kind':'kernel','start_ns':" #start ",'end_ns':" #end ",'args':{" size \
              "}")

static void a_kernel_splits_by_its_size(void **state)
{
    (void)state;
    const char *lines = file_of_lines(KERNEL(0, 10, "'global_x':64,'global_y':2,'local_x':8")
                                          KERNEL(10, 90, "'global_x':512,'global_y':2")
                                              KERNEL(90, 95, "'global_x':64,'global_y':2"));
    const char *query = "[.gpu_zones[] | .name,.size,.count,.total_ns]";
    assert_query(run_gpuzone("stats", lines, "--json", "--by-size"), query,
                 "['k','512x2',1,80,'k','64x2',2,15]");
    assert_query(run_gpuzone("stats", lines, "--json"), query, "['k',null,3,95]");
}

static void locks_memory_and_samples_add_up(void **state)
{
    (void)state;
    const char *lines = file_of_lines(
        "{'type':'lock_hold','name':'l','tid':1,'start_ns':0,'end_ns':50}\n"
        "{'type':'lock_wait','name':'l','tid':2,'start_ns':20,'end_ns':50,'holders':[{'tid':1}]}\n"
        "{'type':'lock_hold','name':'l','tid':2,'start_ns':50,'end_ns':60}\n"
        "{'type':'memory','name':'p','action':'alloc','time_ns':1,'size':8,'bytes_in_use':8}\n"
        "{'type':'memory','name':'p','action':'alloc','time_ns':2,'size':4,'bytes_in_use':12}\n"
        "{'type':'memory','name':'p','action':'free','time_ns':3,'size':8,'bytes_in_use':4}\n"
        "{'type':'sample','time_ns':1,'stack':[{'function':'f'},{'function':'f'},{'function':'m'}]}"
        "\n"
        "{'type':'sample','time_ns':2,'stack':[{'function':'m'}]}\n");
    struct outcome stats = run_gpuzone("stats", lines, "--json");
    assert_query(stats, ".locks[0] | [.contended_count,.wait_total_ns,.hold_count,.hold_total_ns]",
                 "[1,30,2,60]");
    assert_query(stats, ".pools[0] | [.allocation_count,.free_count,.peak_bytes,.unfreed_bytes]",
                 "[2,1,12,4]");
    assert_query(stats, "[.functions[] | .name,.self_share,.total_share]",
                 "['f',0.5,0.5,'m',0.5,1]");
}

static void names_stay_plain_text(void **state)
{
    (void)state;
    const char *lines = file_of_lines(
        "{'type':'cpu_zone','name':'=1+1,\\'</script>\\u001b[2J','start_ns':0,'end_ns':9}\n");
    assert_contains(run_gpuzone("stats", lines).out, "=1+1,\"</script>\\x1b[2J");
    assert_contains(run_gpuzone("stats", lines, "--csv").out, ",\"'=1+1,\"\"</script>\\x1b[2J\",");
    assert_query(run_gpuzone("stats", lines, "--json"), ".cpu_zones[0].name",
                 "'=1+1,\\'</script>\\u001b[2J'");
    assert_contains(run_gpuzone("explain", lines).out, "\\x1b[2J");
    assert_lacks(run_gpuzone("explain", lines).out, "\033");
    assert_lacks(run_gpuzone("explain", lines, "--csv").out, "\033");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_figure_is_as_built),
        cmocka_unit_test(filters_keep_what_crosses_the_cut),
        cmocka_unit_test(bad_requests_name_their_cause),
        cmocka_unit_test(a_script_can_filter_first),
        cmocka_unit_test(a_trace_can_come_through_a_pipe),
        cmocka_unit_test(a_pattern_that_matches_nothing_is_named),
        cmocka_unit_test(zones_around_commands_are_no_work_and_no_submits),
        cmocka_unit_test(what_never_ended_is_marked_or_left_out),
        cmocka_unit_test(memory_from_before_the_cut_is_still_in_use),
        cmocka_unit_test(json_lines_give_what_the_trace_gives),
        cmocka_unit_test(overlapping_kernels_count_once),
        cmocka_unit_test(a_pass_that_starts_with_its_frame_keeps_its_time),
        cmocka_unit_test(a_kernel_splits_by_its_size),
        cmocka_unit_test(locks_memory_and_samples_add_up),
        cmocka_unit_test(names_stay_plain_text),
    };
    return cmocka_run_group_tests(tests, build_trace, NULL);
}
