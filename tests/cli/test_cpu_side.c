/* The CPU side's events beyond plain zones, in each format. */
#include "tests/cli/scene.h"
#include "tests/cli/view.h"
#include "tests/support/command.h"
#include "tests/trace/builder_events.h"

#include <string.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

static const char *cpu_trace(void)
{
    const char *path = scratch_path("cpu.gpuz");
    struct builder *builder = builder_create(path);
    builder_cpu_scene(builder, 1000);
    builder_close(builder);
    return path;
}

static const char *cpu_scene(const char *ending)
{
    return converted(cpu_trace(), ending);
}

static const char *filtered(const char *option, const char *value)
{
    const char *path = scratch_path("filtered.json");
    struct outcome outcome =
        run_program(path_of_gpuzone(), "convert", cpu_trace(), "-o", path, option, value);
    assert_status(&outcome, 0);
    return view_of_chrome_json(path, 1000);
}

/* Slices whose own times overlap, and a wait that outlasts the zone in which it began. */
static const char *awkward_scene(const char *ending)
{
    const char *path = scratch_path("awkward.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_process(builder, 1, "game", 0);
    struct builder_stream *thread = builder_thread(source, 1, "main");
    RECORD(builder_definitions(source), 0, TRACK, UINT(1), UINT(0), NAME("t"));
    RECORD(thread, 500, SLICE_BEGIN, NAME("a"), ON_TRACK(1), AT(100));
    RECORD(thread, 500, SLICE_BEGIN, NAME("b"), ON_TRACK(1), AT(100));
    RECORD(thread, 500, SLICE_END, ON_TRACK(1), AT(200));
    RECORD(thread, 500, SLICE_END, ON_TRACK(1), AT(200));
    RECORD(thread, 500, SLICE_BEGIN, NAME("c"), ON_TRACK(1), AT(50));
    RECORD(thread, 500, SLICE_END, ON_TRACK(1), AT(150));
    builder_begin(thread, "zone", 600);
    LOCK(thread, 610, WAIT, 1, "m");
    builder_end(thread, 620);
    LOCK(thread, 630, GIVE_UP, 1, "m");
    builder_stop(source, 1000);
    builder_close(builder);
    return converted(path, ending);
}

static const char awkward[] = "t|100|100|0|a\nt|100|100|1|b\nt (lane 2)|50|100|0|c\n"
                              "main|600|20|0|zone\nmain (lane 2)|610|20|0|wait for m\n";

static const char common[] = "main|100|300|0|tick 7\n"
                             "main|100|0|1|input\n"
                             "main|140|0|1|low on memory\n"
                             "main|300|50|1|job\n"
                             "worker|150|100|0|take\n"
                             "worker|160|50|1|wait for queue\n"
                             "worker|500|30|0|job\n"
                             "Fiber: job|310|210|0|simulate\n"
                             "Lock: queue|110|90|0|main\n"
                             "Lock: queue|210|20|0|worker\n"
                             "Frames: audio|95|100|0|frame 1 (0.00 ms)\n"
                             "Samples: worker|320|0|0|cache misses\n"
                             "Info|0|1000|0|night run\n"
                             "Info|1|999|0|sampler\n"
                             "Memory: heap=64@120\nMemory: heap=96@125\nMemory: heap=32@220\n"
                             "speed=2@150\nCPU 1 load=0@500\nPower: package=12@500\n"
                             "main@110 -> wait for queue@160\n"
                             "tick 7@100 -> take@150\n";

static const char *in_perfetto(void)
{
    return sorted_lines(test_format("%sdisk|130|110|0|load\n", common));
}

static void assert_has_all(const char *text, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_contains(text, parts[i]);
}

TEST(pftrace_decodes_to_the_exact_scenes)
{
    assert_string_equal(view_of_pftrace(cpu_scene("pftrace"), 1000), in_perfetto());
    assert_string_equal(view_of_pftrace(awkward_scene("pftrace"), 0), sorted_lines(awkward));
    const char *raw = protoc_raw(cpu_scene("pftrace"));
    assert_int_equal(count_occurrences(raw, "\n  66 {"), 2);     /* perf samples */
    assert_int_equal(count_occurrences(raw, "\n      4 {"), 3);  /* context switches */
    assert_int_equal(count_occurrences(raw, "\n      20 {"), 1); /* wake-ups */
    assert_contains(raw, "1: 6\n      2: 5000001000\n");         /* CLOCK_BOOTTIME */
}

TEST(chrome_json_parses_to_the_exact_scenes)
{
    const char *path = cpu_scene("json");
    assert_string_equal(
        view_of_chrome_json(path, 1000),
        sorted_lines(test_format("%sstreaming / disk|130|110|0|load\nmain|440|0|0|woken\n"
                                 "On a core: main|90|320|0|core 1\nOn a core: io|410|40|0|core 1\n",
                                 common)));
    assert_contains(
        file_read(path, NULL),
        "{\"ph\":\"P\",\"pid\":10,\"tid\":10,\"ts\":1.115,\"stack\":[\"main\",\"update\"],");
    assert_string_equal(view_of_chrome_json(awkward_scene("json"), 0), sorted_lines(awkward));
}

TEST(a_filter_leaves_no_slice_half_written)
{
    const char *named = filtered("--name", "input");
    assert_contains(named, "main|100|0|0|input\n");
    assert_lacks(named, "tick");
    assert_string_equal(filtered("--pid", "30"),
                        "CPU 1 load=0@500\nInfo|1|999|0|sampler\nPower: package=12@500\n");
    assert_contains(filtered("--pid", "10"), "On a core: main|90|320|0|core 1\n");
}

/* The time from 170 to 330 ns of the trace, converted directly or by way of a cut. */
static const char *window(const char *ending, bool is_cut_first)
{
    const char *path = scratch_path(test_format("window.%s", is_cut_first ? "gpuz" : ending));
    struct outcome outcome =
        run_gpuzone("convert", cpu_trace(), "-o", path, "--from", "170ns", "--to", "330ns");
    assert_status(&outcome, 0);
    return is_cut_first ? converted(path, ending) : path;
}

static const char in_window[] = "main|170|160|0|tick 7\n"
                                "main|300|30|1|job\n"
                                "worker|170|80|0|take\n"
                                "worker|170|40|1|wait for queue\n"
                                "Fiber: job|310|20|0|simulate\n"
                                "Lock: queue|170|30|0|main\n"
                                "Lock: queue|210|20|0|worker\n"
                                "Frames: audio|170|25|0|frame 1 (0.00 ms)\n"
                                "Samples: worker|320|0|0|cache misses\n"
                                "Info|170|160|0|night run\n"
                                "Info|170|160|0|sampler\n"
                                "Memory: heap=96@170\nMemory: heap=32@220\nspeed=2@170\n"
                                "main@170 -> wait for queue@170\n"
                                "tick 7@170 -> take@170\n";

TEST(a_window_clips_slices_and_starts_counters_at_its_edge)
{
    for (int is_cut = 0; is_cut <= 1; is_cut++) {
        assert_string_equal(view_of_pftrace(window("pftrace", is_cut), 1000),
                            sorted_lines(test_format("%sdisk|170|70|0|load\n", in_window)));
        const char *path = window("json", is_cut);
        assert_string_equal(view_of_chrome_json(path, 1000),
                            sorted_lines(test_format("%sstreaming / disk|170|70|0|load\n"
                                                     "On a core: main|170|160|0|core 1\n",
                                                     in_window)));
        assert_contains(file_read(path, NULL), "\"clipped\":\"start and end\","
                                               "\"true_start_ns\":1100,\"true_duration_ns\":300}");
        assert_contains(file_read(window("jsonl", is_cut), NULL),
                        "\"start_ns\":1100,\"end_ns\":1400");
    }
}

TEST(perfetto_opens_a_window_and_nothing_else)
{
    if (!perfetto_is_available())
        test_skip("GPUZONE_TEST_PERFETTO_SQL names no trace processor");
    static const char *const endings[] = {"pftrace", "json"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        assert_string_equal(perfetto_query(window(endings[i], true), "select * from trace_bounds"),
                            "1170\t1330\n");
    static const char *const expected[] = {"main runs 1170+160\n", "take start 1150+100\n",
                                           "simulate end 1310+210\n"};
    const char *rows = perfetto_query(
        window("pftrace", false),
        "select name || ' runs ' || ts || '+' || dur from sched join thread using (utid)"
        " union all select name || ' ' || extract_arg(arg_set_id, 'debug.clipped') || ' ' ||"
        "  extract_arg(arg_set_id, 'debug.true_start_ns') || '+' ||"
        "  extract_arg(arg_set_id, 'debug.true_duration_ns') from slice");
    assert_has_all(rows, expected, COUNT_OF(expected));
}

TEST(perfetto_shows_stacks_scheduling_logs_and_arguments)
{
    if (!perfetto_is_available())
        test_skip("GPUZONE_TEST_PERFETTO_SQL names no trace processor");
    const char *path = cpu_scene("pftrace");
    assert_string_equal(view_in_perfetto(path, 1000), in_perfetto());
    static const char *const expected[] = {
        "sample 1115 game/main main>update\n",
        "sample 1315 game/main main>draw\n",
        "main Running 1090+320\n",
        "main S 1410+30\n",
        "main R 1440+10\n",
        "io Running 1410+40\n",
        "log 1140 5 low on memory\n",
        "Memory: heap in bytes\n",
        "speed is 2.5\n",
        "wait for queue debug.holder=main\n",
        "wait for queue debug.holder_zone=tick 7\n",
        "tick 7 debug.paused=true\n",
        "tick 7 debug.color=#ff8000\n",
        "tick 7 debug.stack=0x1234 (gone.so)\n",
        "simulate debug.suspended_ns=150\n",
        "night run debug.version=1.2\n",
    };
    const char *rows = perfetto_query(
        path, "select 'sample ' || ts || ' ' || process.name || '/' || thread.name || ' ' || "
              "g.name || '>' || f.name"
              "  from perf_sample join thread using (utid) join process using (upid)"
              "  join stack_profile_callsite c on c.id = callsite_id join stack_profile_frame f on "
              "f.id = c.frame_id"
              "  join stack_profile_callsite p on p.id = c.parent_id join stack_profile_frame g on "
              "g.id = p.frame_id"
              " union all select name || ' ' || state || ' ' || ts || '+' || dur from thread_state "
              "join thread using (utid)"
              " union all select 'log ' || ts || ' ' || prio || ' ' || msg from android_logs"
              " union all select name || ' in ' || unit from counter_track"
              " union all select name || ' is ' || value from counter join counter_track t on t.id "
              "= track_id"
              " union all select name || ' ' || key || '=' || display_value from slice join args "
              "using (arg_set_id)");
    assert_has_all(rows, expected, COUNT_OF(expected));
}

TEST(jsonl_has_each_type_with_its_fields)
{
    static const char *const expected[] = {
        "{'type':'info','name':'version','pid':10,'value':'1.2'}",
        "{'type':'core','pid':30,'core':1,'package':0,'die':0,'physical_core':3}",
        "{'type':'process','name':'helper','pid':40,'host':'host','start_ns':1001,'end_ns':2000,'"
        "stopped_cleanly':true,'os_pid':40,'session':'','snapshot':false,'observed':true}",
        "{'type':'instant','name':'input','pid':10,'tid':10,'time_ns':1100}",
        "{'type':'memory','name':'heap','pid':10,'action':'alloc','tid':10,'time_ns':1120,'address'"
        ":'0x1000','size':64,'bytes_in_use':64,'live_count':1,'zone':'tick 7'}",
        "{'type':'track','name':'disk','pid':10,'track_id':2,'parent_id':1}",
        "{'type':'message','pid':10,'tid':10,'time_ns':1140,'severity':'warning','text':'low on "
        "memory'}",
        "{'type':'counter','name':'speed','pid':10,'unit':'m/"
        "s','time_ns':1150,'value':2.5,'color':'#00ff00','style':'line'}",
        "{'type':'frame','name':'audio','pid':10,'number':1,'start_ns':1095,'end_ns':1195,'"
        "unfinished':false}",
        "{'type':'lock_wait','name':'queue','pid':10,'lock_id':1,'tid':11,'start_ns':1160,'end_ns':"
        "1210,'shared':false,'unfinished':false,'zone':'take','obtained':true,'holders':[{'tid':10,"
        "'zone':'tick 7','held_ns':40}],'flows_in':[",
        "{'type':'lock_hold','name':'queue','pid':10,'lock_id':1,'tid':10,'start_ns':1110,'end_ns':"
        "1200,'shared':false,'unfinished':false,'zone':'tick 7','flows_out':[",
        "{'type':'memory','name':'heap','pid':10,'action':'free','tid':11,'time_ns':1220,'address':"
        "'0x1000','size':64,'bytes_in_use':32,'live_count':1,'zone':'take'}",
        "{'type':'slice','name':'load','pid':10,'tid':10,'track':'disk','track_id':2,'start_ns':"
        "1130,'end_ns':1240,'depth':0,'unfinished':false,'end_tid':11}",
        "{'type':'fiber','name':'job','pid':10,'fiber_id':9,'group':''}",
        "{'type':'fiber_run','name':'job','pid':10,'tid':10,'fiber_id':9,'start_ns':1300,'end_ns':"
        "1350}",
        "{'type':'cpu_zone','name':'tick "
        "7','pid':10,'tid':10,'start_ns':1100,'end_ns':1400,'depth':0,'unfinished':false,'text':'"
        "docks','category':'game','color':'#ff8000','core':1,'args':{'paused':true,'self':'0xbeef'}"
        ",'stack':[{'function':'0x1234','module':'gone.so','address':'0x1234'}],'flows_out':[",
        "{'type':'cpu_zone','name':'simulate','pid':10,'tid':10,'fiber_id':9,'start_ns':1310,'end_"
        "ns':"
        "1520,'depth':0,'unfinished':false,'end_tid':11,'suspended_ns':150}",
        "{'type':'sample','name':'cpu','pid':10,'tid':10,'time_ns':1115,'core':1,'unit':'ns','"
        "weight':1000,'stack':[{'function':'update','module':'/bin/"
        "game'},{'function':'main','module':'/bin/game'}]}",
        "{'type':'wakeup','pid':10,'tid':10,'time_ns':1440,'core':1,'waker_pid':40,'waker_tid':41}",
        "{'type':'context_switch','pid':40,'time_ns':1450,'core':1,'from_pid':40,'from_tid':41,'"
        "from_state':'runnable','to_pid':10,'to_tid':10,'from_since_ns':1410,'to_since_ns':1410}",
        "{'type':'load','pid':30,'time_ns':1500,'core':1,'busy_share':0.75}",
        "{'type':'power','name':'package','pid':30,'time_ns':1500,'watts':12.5}",
    };
    char *text = test_keep(strdup(file_read(cpu_scene("jsonl"), NULL)));
    for (char *quote = text; (quote = strchr(quote, '"'));)
        *quote = '\'';
    assert_has_all(text, expected, COUNT_OF(expected));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pftrace_decodes_to_the_exact_scenes),
        cmocka_unit_test(chrome_json_parses_to_the_exact_scenes),
        cmocka_unit_test(a_filter_leaves_no_slice_half_written),
        cmocka_unit_test(a_window_clips_slices_and_starts_counters_at_its_edge),
        cmocka_unit_test(perfetto_opens_a_window_and_nothing_else),
        cmocka_unit_test(perfetto_shows_stacks_scheduling_logs_and_arguments),
        cmocka_unit_test(jsonl_has_each_type_with_its_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
