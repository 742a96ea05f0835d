/* The shader behind a culprit, and the findings beside a cause: each with its evidence, and none
 * without. */
#include "tests/analysis/story.h"

#define BLUR "b100000000aa"
#define SKY "5c00000000bb"
#define SHADER ".verdicts[0] | [.culprit,.shader,.shader_count]"
#define FOUND "[.verdicts[0].findings[].finding]"

static void shader(const char *id, const char *name)
{
    tell("shader", 0, 0, test_format("'shader':'%s','name':'%s','api':'vulkan'", id, name));
}

static void statistic(const char *id, const char *name, int value)
{
    tell("shader_statistic", 0, 0,
         test_format("'shader':'%s','part':'main','name':'%s','value':%d", id, name, value));
}

/* A count of 0 is left out. */
static void shaded(const char *kind, const char *name, const char *id, int count, double start,
                   double end)
{
    work("graphics", kind, name, story.frame_start, start, end,
         test_format(",'args':{'shader':'%s'%s}", id,
                     count ? test_format(",'shader_count':%d", count) : ""));
}

/* Frames of 10 ms, in which the thread waits for the GPU; or in which it works for 20 ms more. */
static double frames_of(void (*add_work)(int number, double start), bool is_cpu_bound)
{
    story_begin();
    tell("queue", 0, 0, "'api':'vulkan','name':'graphics','device':'Radeon (RADV NAVI21)'");
    shader(BLUR, "blur.comp b10000");
    shader(SKY, "sky");
    double now = 0;
    for (EACH_FRAME(number)) {
        const int arrow = submit("graphics", NULL, now, now, now + 10, "");
        add_work(number, now);
        if (is_cpu_bound)
            zone(MAIN, "physics", now, now + 30);
        else
            wait_for(arrow, now, now + 10);
        now = end_frame(now + (is_cpu_bound ? 30 : 10));
    }
    return now;
}

static struct outcome explain_frames_of(void (*add_work)(int number, double start))
{
    return explain(story_end(frames_of(add_work, false)));
}

static void blur_then_sky(int number, double start)
{
    (void)number;
    shaded("dispatch", "blur.comp b10000", BLUR, 0, start, start + 9.5);
    shaded("pass", "pass 640x480 RGBA8 (sky)", SKY, 1, start + 9.5, start + 10);
}

static void labelled_blur(int number, double start)
{
    work("graphics", "label", "post", start, start, start + 9.5, "");
    blur_then_sky(number, start);
}

static void label_in_a_pass(int number, double start)
{
    (void)number;
    shaded("pass", "pass 640x480 RGBA8 (sky)", SKY, 1, start, start + 10);
    work("graphics", "label", "clouds", start, start + 1, start + 9, "");
}

static void the_shader_behind_a_run_a_label_or_a_pass_is_named(void **state)
{
    (void)state;
    struct outcome outcome = explain_frames_of(blur_then_sky);
    assert_query(outcome, SHADER, "['blur.comp b10000','" BLUR "',1]");
    assert_query(outcome, "[.verdicts[0].suspects[].shader | values]", "['" BLUR "','" SKY "']");
    assert_query(outcome, FOUND, "[]");
    assert_query(explain_frames_of(labelled_blur), SHADER, "['post','" BLUR "',1]");
    outcome = explain_frames_of(label_in_a_pass);
    assert_query(outcome, SHADER, "['clouds','" SKY "',1]");
    assert_query(outcome, "[.verdicts[0].shaders[] | .name,.duration_ns]", "['sky',8000000]");
}

/* How many shaders a pass holds changes with what is in view. */
static void shared_pass(int number, double start)
{
    shaded("pass", "pass 640x480 RGBA8 (sky)", SKY, 2 + number % 3, start, start + 10);
}

static void split_pass(int number, double start)
{
    shared_pass(number, start);
    shaded("draw", "pipeline " SKY, SKY, 0, start, start + 3);
    shaded("draw", "blur.comp b10000", BLUR, 0, start + 3, start + 10);
}

static void tiled_pass(int number, double start)
{
    shared_pass(number, start);
    shaded("draw", "pipeline " SKY, SKY, 0, start, start + 0.1);
    shaded("draw", "blur.comp b10000", BLUR, 0, start + 0.1, start + 0.4);
}

static void a_pass_of_several_shaders_is_split_only_by_its_draws(void **state)
{
    (void)state;
    const double end = frames_of(shared_pass, false);
    statistic(SKY, "Spilled VGPRs", 12);
    struct outcome outcome = explain(story_end(end));
    assert_query(outcome, ".verdicts[0] | [.shader,.shader_count > 1,.shaders[].duration_ns]",
                 "['" SKY "',true,10000000]");
    assert_contains(outcome.out, "only --detail draw can split");
    assert_query(outcome, FOUND, "[]");

    outcome = explain_frames_of(split_pass);
    assert_query(outcome, SHADER, "['pass 640x480 RGBA8 (sky)','" BLUR "',1]");
    assert_query(outcome, "[.verdicts[0].shaders[].duration_ns]", "[7000000,3000000]");
    outcome = explain_frames_of(tiled_pass);
    assert_contains(outcome.out, "Its draws' timestamps miss 9.60 ms of it");
    assert_query(outcome, "[.verdicts[0].shaders[] | .duration_ns,.shader_count == 1]",
                 "[9600000,false,300000,true]");
}

static void a_pass_whose_main_shader_changes_is_no_new_work(void **state)
{
    (void)state;
    story_begin();
    double now = 0;
    for (EACH_FRAME(number)) {
        const double end = now + (number == ODD ? 18 : 11);
        wait_for(submit("graphics", NULL, now, now, end, ""), now, end);
        shaded("pass", number == ODD ? "pass 640x480 RGBA8 (blur)" : "pass 640x480 RGBA8 (sky)",
               number == ODD ? BLUR : SKY, 5, now, now + 10);
        shaded("pass", "pass 64x64 D16 (sky)", SKY, 1, now + 10, end);
        now = end_frame(end);
    }
    const struct outcome outcome = explain(story_end(now));
    assert_query(outcome, WORST, "[20,'gpu','pass 64x64 D16 (sky)']");
    assert_query(outcome, "[.verdicts[1].suspects[] | select(.kind == 'pass')] | length", "1");
}

/* One shader runs in two labels. */
static void sky_and_fog(int number, double start)
{
    (void)number;
    work("graphics", "label", "haze", start, start, start + 1, "");
    shaded("dispatch", "sky", SKY, 0, start, start + 1);
    work("graphics", "label", "fog", start, start + 1, start + 10, "");
    shaded("dispatch", "sky", SKY, 0, start + 1, start + 10);
}

static void a_label_says_more_than_a_shader_that_others_run_too(void **state)
{
    (void)state;
    assert_query(explain_frames_of(sky_and_fog), SHADER, "['fog','" SKY "',1]");
}

/* The text must end with that advice, and a command for the shaders of that name. */
static void assert_way_to_code(const char *trace, const char *advice, const char *name)
{
    char *text = test_keep(strdup(run_gpuzone("explain", trace).out));
    const char *command =
        test_format(":\n  gpuzone shaders %s --name %s --dump shader-code\n", trace, name);
    assert_string_equal(text + strlen(text) - strlen(command), command);
    for (char *end = text; (end = strchr(end, '\n'));)
        *end = ' ';
    assert_contains(text, advice);
}

static void the_last_line_leads_to_the_code(void **state)
{
    (void)state;
    assert_way_to_code(story_end(frames_of(blur_then_sky, false)),
                       "The shader behind the run is 'blur.comp b10000' (" BLUR
                       "). To get its code, record again with --shaders",
                       BLUR);
    assert_way_to_code(story_end(frames_of(blur_then_sky, true)),
                       "The dearest shader is 'blur.comp b10000' (" BLUR
                       "), with 9.50 ms of the GPU's 10.0 ms in a typical frame.",
                       BLUR);
    assert_way_to_code(story_end(frames_of(shared_pass, false)),
                       "--detail draw may show which of its shaders is slow", SKY);
    assert_way_to_code(story_end(frames_of(tiled_pass, false)), "the code of all its shaders",
                       "'pass 640x480 RGBA8 (sky)'");
}

static void many_kernels(int number, double start)
{
    (void)number;
    work("graphics", "command_buffer", "command buffer", start, start, start + 10, "");
    shaded("dispatch", "blur.comp b10000", BLUR, 0, start, start + 1);
    for (int i = 0; i < 18; i++)
        shaded("dispatch", test_format("pipeline %012d", i), test_format("%012d", i), 0,
               start + 1 + i / 2.0, start + 1.5 + i / 2.0);
}

static void the_dearest_of_many_kernels_says_more_than_their_command_buffer(void **state)
{
    (void)state;
    assert_query(explain_frames_of(many_kernels), SHADER, "['blur.comp b10000','" BLUR "',1]");
}

static void a_hang_is_not_blamed_on_the_last_of_several_passes(void **state)
{
    (void)state;
    static const char *const zones[][3] = {{"submit", "submit", ""},
                                           {"pass", "pass 64x64 R8", SKY},
                                           {"dispatch", "blur.comp b10000", BLUR}};
    story_begin();
    for (size_t i = 0; i < COUNT_OF(zones); i++)
        tell("unfinished_gpu_zone", 0, 0,
             test_format("'api':'vulkan','queue':'graphics','kind':'%s','name':'%s','submit':1,"
                         "'submit_tid':1,'submit_ns':%lld,'args':{'shader':'%s'}",
                         zones[i][0], zones[i][1], ns_of(1), zones[i][2]));
    tell("cpu_zone", 5, 100, "'tid':1,'name':'vkQueueWaitIdle','unfinished':true");
    assert_query(explain(story_end(100)), RUN, "['in_flight','submit']");
}

static const char *with_statistics(const char *id, bool is_cpu_bound)
{
    const double end = frames_of(blur_then_sky, is_cpu_bound);
    statistic(id, "Subgroup size", 32);
    statistic(id, "VGPRs", 256);
    statistic(id, "Spilled VGPRs", 12);
    statistic(id, "Subgroups per SIMD", 4);
    tell("shader_code", 0, 0, "'shader':'" BLUR "','part':'compute','format':'spirv','size':4");
    return story_end(end);
}

static void spills_count_only_in_a_shader_that_holds_frames_up(void **state)
{
    (void)state;
    const char *trace = with_statistics(BLUR, false);
    assert_query(explain(trace),
                 "[.verdicts[0].findings[] | [.finding,.shader,.value,.limit,.duration_ns,.share]]",
                 "[['spills','" BLUR "',12,null,9500000,0.95],"
                 "['low_occupancy','" BLUR "',4,16,9500000,0.95]]");
    const char *text = run_gpuzone("explain", trace).out;
    assert_contains(text, "  - The shader 'blur.comp b10000' (" BLUR ") spills registers");
    assert_contains(text, "occupancy of 25%");
    assert_lacks(text, "--shaders");
    assert_contains(run_gpuzone("explain", trace, "--csv").out, ",Spilled VGPRs,");
    assert_query(explain(with_statistics(SKY, false)), FOUND, "[]");
    assert_query(explain(with_statistics(BLUR, true)), FOUND, "[]");
}

static void compile(int tid, const char *id, const char *cache, double start, double end)
{
    tell("cpu_zone", start, end,
         test_format("'tid':%d,'name':'vkCreateComputePipelines','args':{'shader':'%s',"
                     "'cache':'%s'}",
                     tid, id, cache));
}

/* The start-up and the odd frame compile. So does a thread that no frame waits for. */
static const char *compiling_frames(const char *cache)
{
    story_begin();
    shader(BLUR, "blur.comp b10000");
    double now = -1;
    story.frame_start = now;
    for (EACH_FRAME(number)) {
        if (number == 1 || number == ODD) {
            compile(MAIN, SKY, cache, now, now + 10);
            compile(MAIN, BLUR, cache, now + 10, now + 40);
            compile(WORKER, SKY, "miss", now, now + 45);
            now += 40;
        }
        zone(MAIN, "physics", now, now + 10);
        now = end_frame(now + 10);
    }
    return story_end(now);
}

static void a_cache_miss_counts_in_mid_run_on_the_frames_thread(void **state)
{
    (void)state;
    const char *trace = compiling_frames("miss");
    assert_query(explain(trace), "[.verdicts[].findings[] | .finding,.name,.count,.duration_ns]",
                 "['cache_miss','blur.comp b10000',2,40000000]");
    assert_query(run_gpuzone("explain", trace, "--frame=1", "--json"),
                 ".verdicts[1] | [.cause,.findings]", "['compile',[]]");
    assert_query(explain(compiling_frames("hit")), ".verdicts[1] | [.cause,.findings]",
                 "['compile',[]]");
}

/* In the odd frame two new threads compile, one after the other, or else the main one does. Each
 * compile is followed by gpuzone's. */
static const char *captured_frames(bool on_workers, double compile_ms, double capture_ms)
{
    story_begin();
    double now = 0;
    for (EACH_FRAME(number)) {
        const double start = now;
        for (int i = 0; number == ODD && i < 2; i++) {
            const int tid = on_workers ? WORKER + i : MAIN;
            compile(tid, i ? BLUR : SKY, "miss", now, now + compile_ms);
            if (capture_ms)
                zone(tid, "gpuzone --shaders", now + compile_ms, now + compile_ms + capture_ms);
            now += compile_ms + capture_ms;
        }
        if (now > start)
            clocked(start, now, on_workers ? 0 : now - start);
        zone(MAIN, "physics", now, now + 10);
        clocked(now, now + 10, 10);
        now = end_frame(now + 10);
    }
    return story_end(now);
}

#define COMPILES                                                               \
    ".verdicts[1] | [.cause,.culprit,(.findings[] | .count,.duration_ns/1e6)," \
    "(.uses[] | select(.use == 'gpuzone').duration_ns/1e6)]"

static void a_cache_miss_counts_on_every_thread_that_was_awaited(void **state)
{
    (void)state;
    assert_query(explain(captured_frames(true, 20, 0)), COMPILES,
                 "['compile','vkCreateComputePipelines',2,40]");
}

/* One goes on after the wait, and one had begun before it. */
static void threads_that_compile_in_the_background_are_left_out(void **state)
{
    (void)state;
    story_begin();
    shader(SKY, "sky");
    double now = 0;
    for (EACH_FRAME(number)) {
        if (number == ODD) {
            compile(WORKER, SKY, "miss", now, now + 20);
            compile(WORKER, SKY, "miss", now + 20, now + 40);
            compile(WORKER + 1, BLUR, "miss", now, now + 30);
            compile(WORKER + 1, BLUR, "miss", now + 42, now + 45);
            compile(WORKER + 2, BLUR, "miss", now - 5, now - 3);
            compile(WORKER + 2, BLUR, "miss", now, now + 30);
            clocked(now, now + 40, 0);
            now += 40;
        }
        zone(MAIN, "physics", now, now + 10);
        clocked(now, now + 10, 10);
        now = end_frame(now + 10);
    }
    assert_query(explain(story_end(now)), "[.verdicts[].findings[] | .name,.count]", "['sky',2]");
}

static void the_program_is_not_blamed_for_gpuzones_compiles(void **state)
{
    (void)state;
    for (int on_workers = 0; on_workers < 2; on_workers++) {
        assert_query(explain(captured_frames(on_workers, 20, 30)), COMPILES,
                     "['compile','vkCreateComputePipelines',2,40,60]");
        const struct outcome outcome = explain(captured_frames(on_workers, 1, 49));
        assert_query(outcome, COMPILES, "['unclear',null,98]");
        assert_contains(outcome.out, "gpuzone itself took 98.0 ms");
    }
}

static void dispatches_and_barriers(double start, double barrier_ms)
{
    for (int i = 0; i < 4; i++) {
        shaded("dispatch", "blur.comp b10000", BLUR, 0, start, start + 2.5 - barrier_ms);
        work("graphics", "barrier", i ? "vkCmdPipelineBarrier" : "vkCmdWaitEvents",
             story.frame_start, start + 2.5 - barrier_ms, start + 2.5, "");
        start += 2.5;
    }
}

static void long_barriers(int number, double start)
{
    (void)number;
    dispatches_and_barriers(start, 1);
}

static void short_barriers(int number, double start)
{
    (void)number;
    dispatches_and_barriers(start, 0.1);
}

static void barriers_are_totalled_per_frame(void **state)
{
    (void)state;
    assert_query(explain_frames_of(long_barriers),
                 "[.verdicts[0].findings[] | .finding,.count,.duration_ns,.share]",
                 "['barriers',4,4000000,0.4]");
    assert_query(explain_frames_of(short_barriers), FOUND, "[]");
    assert_query(explain(story_end(frames_of(long_barriers, true))), FOUND, "[]");
}

/* The GPU has the state from `from` to `to`, as shares of the run, and is well at other times. */
static const char *in_state(const char *fields, double from, double to, bool is_cpu_bound)
{
    enum { SAMPLES = 10 };
    const double end = frames_of(blur_then_sky, is_cpu_bound);
    for (int i = 0; i < SAMPLES; i++)
        tell("gpu_state", end * i / SAMPLES, end * (i + 1) / SAMPLES,
             test_format("'name':'amdgpu','pci':'0000:03:00.0','max_clock_mhz':2000,"
                         "'total_memory_bytes':1000,%s",
                         i >= from * SAMPLES && i < to * SAMPLES
                             ? fields
                             : "'throttling':'none','clock_mhz':2000,'memory_bytes':900,"
                               "'others_share':0.05"));
    return story_end(end);
}

#define BAD_STATE                                                                   \
    "'throttling':'thermal','clock_mhz':800,'memory_bytes':995,'others_share':0.5," \
    "'other_process':'miner'"

static void the_gpus_state_counts_only_where_the_gpu_held_frames_up(void **state)
{
    (void)state;
    assert_query(explain(in_state(BAD_STATE, 0, 1, false)),
                 "[.verdicts[0].findings[] | [.finding,.name,.share,.value,.limit]]",
                 "[['throttled','thermal',1,800,2000],['out_of_memory',null,null,995,1000],"
                 "['other_process','miner',0.5,null,null]]");
    assert_query(explain(in_state(BAD_STATE, 0, 1, true)), "[.verdicts[].findings[]]", "[]");
    assert_query(explain(in_state("'throttling':'power','clock_mhz':1950", 0, 1, false)), FOUND,
                 "[]");

    assert_query(explain(in_state("'memory_bytes':500,'evicted_bytes':5", 0, 1, false)), FOUND,
                 "[]");
    assert_query(explain(in_state("'memory_bytes':900,'evicted_bytes':200", 0, 1, false)), FOUND,
                 "['out_of_memory']");

    const char *trace = in_state(BAD_STATE, 0.4, 0.6, false);
    const char *counts = "[.verdicts[].findings | length]";
    assert_query(run_gpuzone("explain", trace, "--frame=20", "--json"), counts, "[0,3]");
    assert_query(run_gpuzone("explain", trace, "--frame=30", "--json"), counts, "[0,0]");
}

/* On a display of 100 Hz, a frame stays until the next one ends. The odd one takes 20 ms more. */
static const char *displayed_frames(double length, bool sleeps, const char *mode)
{
    story_begin();
    double now = 0;
    for (EACH_FRAME(number)) {
        const double end = now + length + (number == ODD ? 20 : 0);
        const double replaced = end + length + (number + 1 == ODD ? 20 : 0);
        zone(MAIN, "physics", now, sleeps ? now + 2 : end);
        clocked(now, end, sleeps ? 2 : end - now);
        tell("display", now, replaced,
             test_format("'name':'frame','outcome':'shown','displayed_ns':%lld,'present_mode':'%s',"
                         "'refresh_ns':10000000",
                         ns_of(end), mode));
        now = end_frame(end);
    }
    return story_end(now + length);
}

static void a_frame_is_late_if_it_misses_more_refreshes_than_most(void **state)
{
    (void)state;
    const char *query = "[.verdicts[] | [.findings[] | .finding,.count,.value,.duration_ns/1e6]]";
    assert_query(explain(displayed_frames(10, false, "fifo")), query,
                 "[['missed_refresh',1,2,30],['missed_refresh',1,2,30],[],[]]");
    assert_query(explain(displayed_frames(20, false, "fifo")), query,
                 "[['missed_refresh',39,3,40],['missed_refresh',1,3,40],[],[]]");
    assert_query(explain(displayed_frames(20, true, "fifo")), query,
                 "[['missed_refresh',1,3,40],['missed_refresh',1,3,40],[],[]]");
    assert_query(explain(displayed_frames(20, false, "immediate")), query, "[[],[],[],[]]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_shader_behind_a_run_a_label_or_a_pass_is_named),
        cmocka_unit_test(a_pass_of_several_shaders_is_split_only_by_its_draws),
        cmocka_unit_test(a_pass_whose_main_shader_changes_is_no_new_work),
        cmocka_unit_test(a_label_says_more_than_a_shader_that_others_run_too),
        cmocka_unit_test(the_last_line_leads_to_the_code),
        cmocka_unit_test(the_dearest_of_many_kernels_says_more_than_their_command_buffer),
        cmocka_unit_test(a_hang_is_not_blamed_on_the_last_of_several_passes),
        cmocka_unit_test(spills_count_only_in_a_shader_that_holds_frames_up),
        cmocka_unit_test(a_cache_miss_counts_in_mid_run_on_the_frames_thread),
        cmocka_unit_test(a_cache_miss_counts_on_every_thread_that_was_awaited),
        cmocka_unit_test(threads_that_compile_in_the_background_are_left_out),
        cmocka_unit_test(the_program_is_not_blamed_for_gpuzones_compiles),
        cmocka_unit_test(barriers_are_totalled_per_frame),
        cmocka_unit_test(the_gpus_state_counts_only_where_the_gpu_held_frames_up),
        cmocka_unit_test(a_frame_is_late_if_it_misses_more_refreshes_than_most),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
