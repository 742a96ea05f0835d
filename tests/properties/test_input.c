/* What a command makes of its input: JSON Lines, --step, --pid and the main series. */
#include "tests/analysis/query.h"
#include "tests/trace/builder_events.h"

#define T0 1000000

static struct outcome stats_of(const char *lines)
{
    return run_gpuzone("stats", file_of_lines(lines), "--json");
}

#define ZONE(name, start, end, more) \
    "{'type':'cpu_zone','name':'" name "','start_ns':" #start ",'end_ns':" #end more "}\n"
#define SELF_TIMES "[.cpu_zones[] | [.name,.self_ns]] | sort | flatten"

static void zones_nest_by_their_times_and_depths(void **state)
{
    (void)state;
    assert_query(stats_of(ZONE("a", 0, 100, ",'depth':0") ZONE("b", 0, 100, ",'depth':1") ZONE(
                     "c", 10, 30, ",'depth':2") ZONE("d", 100, 100, ",'depth':0")
                              ZONE("e", 100, 150, ",'depth':0") ZONE("f", 100, 110, ",'depth':1")),
                 SELF_TIMES, "['a',0,'b',80,'c',20,'d',0,'e',40,'f',10]");
    /* The lines at depth 1 were taken out. */
    assert_query(stats_of(ZONE("c", 10, 30, ",'depth':2") ZONE("a", 0, 100, ",'depth':0")
                              ZONE("c", 200, 230, ",'depth':2")),
                 SELF_TIMES, "['a',80,'c',50]");
    assert_query(stats_of(ZONE("b", 0, 30, "") ZONE("a", 0, 100, "") ZONE("c", 5, 10, ",'tid':2")),
                 SELF_TIMES, "['a',70,'b',30,'c',5]");
}

static void an_unusable_field_is_named_with_its_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"'type':'process','name':'game'", "pid"},
        {"'type':'process','pid':null", "pid"},
        {"'type':'process','pid':'7'", "pid"},
        {"'type':'process','pid':-7", "pid"},
        {"'type':'process','pid':7.5", "pid"},
        {"'type':'process','pid':4294967303", "pid"},
        {"'type':'process','pid':7,'start_ns':1,'end_ns':2", "pid"},
        {"'type':'process','pid':8,'snapshot':1", "snapshot"},
        {"'type':'instant','time_ns':1", "pid"},
        {"'type':'instant','pid':7,'time_ns':'1'", "time_ns"},
        {"'type':'instant','pid':7,'time_ns':1,'args':{'a':[]}", "args"},
        {"'type':'instant','pid':7,'time_ns':1,'flows_in':[0]", "flows_in"},
        {"'type':'sample','pid':7,'time_ns':1,'stack':[3]", "stack"},
        {"'type':'queue','pid':7,'name':'q','api':'Vulkan'", "api"},
        {"'type':'frame','pid':7,'start_ns':1,'end_ns':2,'ends_on':'dsp'", "ends_on"},
        {"'type':'thread_time','pid':7,'start_ns':1,'end_ns':2,'cpu_ns':3", "cpu_ns"},
        {"'type':'memory','pid':7,'time_ns':1,'action':'take'", "action"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(stats_of(test_format("{'type':'process','pid':7}\n{%s}\n", cases[i][0])),
                       test_format("line 2 has no usable \"%s\"", cases[i][1]));
}

static void lines_may_be_saved_on_windows(void **state)
{
    (void)state;
    assert_query(
        stats_of("\xef\xbb\xbf{'type':'cpu_zone','name':'a','start_ns':0,'end_ns':9}\r\n\r\n"),
        SELF_TIMES, "['a',9]");
}

/* Process `pid` decodes three tokens, each in 100 ns, and a helper has a zone of its own. */
static const char *decoder(uint32_t pid)
{
    const char *path = scratch_path("decoder.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_process(builder, pid, "decoder", T0);
    struct builder_stream *threads[] = {builder_thread(source, 1, NULL),
                                        builder_thread(source, 2, NULL)};
    struct builder_stream *queue = builder_queue(source, GPU_API_VULKAN, "compute");
    for (int64_t ns = T0; ns < T0 + 300; ns += 100) {
        builder_zone(threads[0], "token", ns + 10, ns + 100);
        builder_zone(threads[1], "token", ns + 50, ns + 100);
        builder_gpu_zone(queue, SCOPE_LABEL, "token graph", ns + 20, ns + 80);
        builder_results(queue, builder_submit(queue, 1, ns + 15), ns + 90);
    }
    builder_begin(threads[0], "token", T0 + 310);
    builder_frame(source, "frame", T0 + 350);
    builder_stop(source, T0 + 400);
    struct builder_source *helper = builder_process(builder, pid + 1, "helper", T0 + 1);
    builder_zone(builder_thread(helper, 3, NULL), "fetch", T0 + 1, T0 + 50);
    builder_stop(helper, T0 + 400);
    builder_close(builder);
    return path;
}

static void assert_frames(const char *trace, const char *filter, const char *expected)
{
    assert_query(run_script(NULL, test_format("\"$0\" convert %s -o - --format jsonl %s | jq -s .",
                                              trace, filter)),
                 "map(select(.type == 'frame') | [.name,.number,.start_ns % 1000,.end_ns % 1000,"
                 ".tid // .queue,.ends_on // empty])",
                 expected);
}

static void steps_replace_the_frames(void **state)
{
    (void)state;
    const char *trace = decoder(10);
    assert_frames(trace, "--step 'token*'",
                  "[['step',1,0,100,1],['step',2,100,200,1],['step',3,200,300,1]]");
    assert_frames(trace, "--step '*graph' --frames 2- --name fetch",
                  "[['step',2,80,180,'compute','gpu'],['step',3,180,280,'compute','gpu']]");
    assert_frames(trace, "--step '[tf]*' --pid helper", "[['step',1,1,50,3]]");
    assert_query(run_gpuzone("stats", as_json_lines(trace), "--step", "token", "--json"),
                 "[.frames[] | .name,.count]", "['step',3]");

    assert_refused(run_gpuzone("stats", trace, "--step", "tokn"), "matches --step 'tokn'");
    assert_refused(run_gpuzone("stats", trace, "--step=token", "--series=frame"), "exclude");
    assert_refused(run_gpuzone("stats", trace, "--pid=helper", "--frames=1"), "--step");
    assert_refused(run_gpuzone("convert", trace, "--step=token", "-o", scratch_path("part.gpuz")),
                   "cannot hold the frames of --step");
}

static void pid_finds_the_process_in_each_run(void **state)
{
    (void)state;
    const char *base = decoder(10), *new = decoder(20);
    const char *names = "[.zones[] | select(.kind == 'cpu_zone').name]";
    assert_query(run_gpuzone("diff", base, new, "--json", "--pid=helper"), names, "['fetch']");
    assert_query(run_gpuzone("diff", base, new, "--json", "--pid=11,21"), names, "['fetch']");
    assert_query(run_gpuzone("diff", base, new, "--json", "--pid=10", "--pid=20"), names,
                 "['token']");
    assert_refused(run_gpuzone("diff", base, new, "--pid=10"),
                   "has no process 10; it has 20 (decoder), 21 (helper)");
    assert_refused(run_gpuzone("stats", base, "--pid=10,helper"),
                   "choose one of 10 (decoder), 11 (helper)");
}

/* Zink presents from a thread of its own, and an older recorder named the series as they came. */
static void the_main_series_is_the_programs_own(void **state)
{
    (void)state;
    const char *path = scratch_path("zink.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_process(builder, 10, "game", T0);
    struct builder_stream *thread = builder_thread(source, 10, NULL);
    for (int64_t ns = T0; ns < T0 + 300; ns += 100) {
        builder_frame(source, "present", ns + 70);
        builder_zone(thread, "glXSwapBuffers", ns + 50, ns + 99);
        builder_frame(source, "present 2", ns + 100);
    }
    builder_stop(source, T0 + 400);
    builder_close(builder);
    const char *window = "[.start_ns,.end_ns] | map(. % 1000)";
    assert_query(run_gpuzone("stats", path, "--frames=2", "--json"), window, "[100,200]");
    assert_query(run_gpuzone("stats", path, "--frames=2", "--series=present", "--json"), window,
                 "[70,170]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zones_nest_by_their_times_and_depths),
        cmocka_unit_test(an_unusable_field_is_named_with_its_line),
        cmocka_unit_test(lines_may_be_saved_on_windows),
        cmocka_unit_test(steps_replace_the_frames),
        cmocka_unit_test(pid_finds_the_process_in_each_run),
        cmocka_unit_test(the_main_series_is_the_programs_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
