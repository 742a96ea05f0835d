/* The model's rules, each on a run that would fool a simpler one. */
#include "tests/analysis/story.h"

static void a_frames_row_has_presentmons_figures(void **state)
{
    (void)state;
    story_begin();
    submit("graphics", "a", 2, 3, 5, "");
    const int last = submit("compute", "b", 4, 6, 13, "");
    zone(MAIN, "vkAcquireNextImageKHR", 0, 1);
    zone(MAIN, "glReadPixels", 5, 6);
    zone(MAIN, "vkQueuePresentKHR", 8, 10);
    end_frame(10);
    wait_for(last, 10, 13);
    end_frame(20);
    const char *trace = story_end(20);
    assert_query(run_gpuzone("frames", trace, "--json"),
                 "[.frames[] | .frame,(.duration_ns,.cpu_busy_ns,.cpu_wait_ns,.gpu_latency_ns,"
                 ".gpu_busy_ns,.gpu_wait_ns | if . then ./1e6 else . end)]",
                 "[1,10,6,4,3,9,1,2,10,7,3,null,null,null]");
    assert_query(run_gpuzone("stats", trace, "--json"),
                 "[.frames[0] | .cpu_busy_ns,.cpu_wait_ns,.gpu_busy_ns,.gpu_wait_ns | ./1e6]",
                 "[13,7,9,1]");
    assert_contains(run_gpuzone("frames", trace, "--csv").out,
                    "table,series,frame,start_ns,duration_ns,cpu_busy_ns,cpu_wait_ns,"
                    "gpu_latency_ns,gpu_busy_ns,gpu_wait_ns,cause,typical_ns,hitch,pid");
    assert_contains(
        run_gpuzone("frames", trace, "--csv").out,
        "\nframes,frame,1,1000000000,10000000,6000000,4000000,3000000,9000000,1000000,");
    story_begin();
    assert_contains(run_gpuzone("frames", story_end(1)).err, "--step");
}

/* In the odd frame the last two grow, the cheapest by less. A label is around the first few. */
static const char *sibling_passes(size_t labelled_count)
{
    static const char *const names[] = {"shadows", "gbuffer", "lighting", "bloom"};
    static const double usual[] = {4, 5, 6, 3.8}, odd[] = {4, 5, 26, 18.8};
    story_begin();
    double now = 0;
    for (EACH_FRAME(number)) {
        const double *times = number == ODD ? odd : usual, start = now;
        const double end = now + times[0] + times[1] + times[2] + times[3];
        wait_for(submit("graphics", NULL, start, start, end, ""), start, end);
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            work("graphics", "pass", names[i], start, now, now + times[i], "");
            if (i + 1 == labelled_count)
                work("graphics", "label", "scene", start, start, now + times[i], "");
            now += times[i];
        }
        now = end_frame(end);
    }
    return story_end(now);
}

static void the_dearest_of_sibling_passes_is_blamed(void **state)
{
    (void)state;
    static const size_t labelled_counts[] = {0, 3, 4};
    for (size_t i = 0; i < COUNT_OF(labelled_counts); i++) {
        const struct outcome outcome = explain(sibling_passes(labelled_counts[i]));
        assert_query(outcome, RUN, "['gpu','lighting']");
        assert_query(outcome, WORST, "[20,'gpu','lighting']");
    }
}

static void a_label_that_outlasts_its_submit_hides_no_pass(void **state)
{
    (void)state;
    story_begin();
    for (EACH_FRAME(number)) {
        const double start = 10.0 * (number - 1);
        submit("graphics", NULL, start, start, start + 9, "");
        work("graphics", "label", "scene", start, start + 0.1, start + 9.4, "");
        work("graphics", "pass", "shadows", start, start + 0.2, start + 8.9, "");
        wait_for(submit("graphics", NULL, start, start + 9, start + 10, ""), start, start + 10);
        end_frame(start + 10);
    }
    assert_query(explain(story_end(10 * FRAMES)), RUN, "['gpu','shadows']");
}

static void a_label_far_longer_than_the_selection_has_self_time_only_within_it(void **state)
{
    (void)state;
    story_begin();
    work("graphics", "label", "level", 0, 0, 100, "");
    for (int start = 0; start < 100; start += 10)
        submit("graphics", NULL, start, start + 1, start + 5, "");
    const char *trace = story_end(100); /* it starts at -1 ms */
    const char *times =
        ".gpu_zones[] | select(.name == 'level') | [.total_ns,.self_ns] | map(./1e6)";
    assert_query(run_gpuzone("stats", trace, "--json"), times, "[100,60]");
    assert_query(run_gpuzone("stats", trace, "--json", "--from=41ms", "--to=53.5ms"), times,
                 "[100,60]");
    assert_query(run_gpuzone("stats", trace, "--json", "--from=41ms", "--to=51ms"), times,
                 "[100,6]");
    assert_query(run_gpuzone("stats", trace, "--json", "--to=11ms"), times, "[100,6]");
}

static void more_dispatches_show_as_a_count(void **state)
{
    (void)state;
    story_begin();
    double now = 0;
    for (EACH_FRAME(number)) {
        const int count = number == ODD ? 102 : 2;
        const double start = now, end = start + 4 + 0.25 * count;
        wait_for(submit("compute", NULL, start, start, end, ""), start, end);
        work("compute", "dispatch", "blur", start, start, start + 4, "");
        for (int i = 0; i < count; i++)
            work("compute", "dispatch", "particles", start, start + 4 + 0.25 * i,
                 start + 4.25 + 0.25 * i, "");
        now = end_frame(end);
    }
    const struct outcome outcome = explain(story_end(now));
    assert_query(outcome, WORST, "[20,'gpu','particles']");
    assert_contains(outcome.out, "its count went from 2 to 102");
    assert_query(outcome,
                 ".verdicts[1] | [(.suspects[] | select(.name == 'particles') | .count,"
                 ".typical_count),(.chain[] | select(.step == 'execute').duration_ns)]",
                 "[102,2,25500000]");
}

/* Two frames in flight: the work that holds frame 20 up is that of frame 19. */
static void a_hitch_is_traced_to_the_frame_that_submitted_it(void **state)
{
    (void)state;
    story_begin();
    double now = 0, free_at = 0;
    int earlier = 0;
    for (EACH_FRAME(number)) {
        const double earlier_end = free_at, start = fmax(free_at, now + 1);
        free_at = start + (number == ODD - 1 ? 50 : 10);
        const int arrow =
            submit("graphics", number == ODD - 1 ? "fog" : "scene", now + 1, start, free_at, "");
        if (earlier)
            wait_for(earlier, now + 1, earlier_end);
        earlier = arrow;
        now = end_frame(fmax(now + 1, earlier_end));
    }
    assert_query(
        explain(story_end(free_at)),
        ".verdicts[1] | [.frame,.culprit,(.chain[] | select(.step == 'submit').offset_ns)]",
        "[20,'fog',-9000000]");
}

static void a_background_queue_holds_nothing_up(void **state)
{
    (void)state;
    static const struct {
        double work, wait;
        const char *verdict;
    } cases[] = {{9, 1, "['cpu','think']"}, {1, 9, "['unclear',null]"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        story_begin();
        for (EACH_FRAME(number)) {
            const double start = 10.0 * (number - 1), worked = start + cases[i].work;
            submit("background", "bake", start, start, start + 5, "");
            submit("background", "bake", start, start + 5, start + 10, "");
            zone(MAIN, "think", start, worked);
            wait_for(submit("graphics", "scene", worked, start + 9.5, start + 10, ""), worked,
                     start + 10);
            end_frame(start + 10);
        }
        assert_query(explain(story_end(10 * FRAMES)), RUN, cases[i].verdict);
    }
}

static void a_wait_is_followed_from_queue_to_queue(void **state)
{
    (void)state;
    story_begin();
    for (EACH_FRAME(number)) {
        const double start = 10.0 * (number - 1);
        submit("background", "bake", start, start, start + 10, "");
        const int first = submit("compute", "simulate", start, start, start + 8, "");
        wait_for(submit("graphics", "scene", start, start + 8, start + 10,
                        test_format(",'flows_in':[%d]", first)),
                 start, start + 10);
        end_frame(start + 10);
    }
    assert_query(explain(story_end(10 * FRAMES)), RUN, "['gpu','simulate']");
}

static void a_fence_behind_vsync_is_a_wait_on_present(void **state)
{
    (void)state;
    story_begin();
    for (EACH_FRAME(number)) {
        const double start = 16.0 * (number - 1);
        wait_for(submit("graphics", "scene", start, start + 12, start + 16,
                        ",'args':{'after_acquire':1}"),
                 start, start + 16);
        end_frame(start + 16);
    }
    assert_query(explain(story_end(16 * FRAMES)), RUN, "['present','vkWaitForFences']");
}

/* At any other rate, the rest of a present may be a copy that follows the GPU's work. */
static void a_busy_gpu_is_behind_vsync_only_at_a_refresh_rate(void **state)
{
    (void)state;
    for (int is_60_hz = 0; is_60_hz < 2; is_60_hz++) {
        const double period = is_60_hz ? 1000.0 / 60 : 15;
        story_begin();
        for (EACH_FRAME(number)) {
            const double start = period * (number - 1);
            submit("graphics", "scene", start, start, start + 0.52 * period, "");
            zone(MAIN, "vkQueuePresentKHR", start, start + period);
            end_frame(start + period);
        }
        assert_query(explain(story_end(period * FRAMES)), ".verdicts[0].cause",
                     is_60_hz ? "'present'" : "'unclear'");
    }
}

static void a_first_draw_waits_on_present_only_if_it_sleeps(void **state)
{
    (void)state;
    for (int sleeps = 0; sleeps < 2; sleeps++) {
        story_begin();
        for (EACH_FRAME(number)) {
            const double start = 16.0 * (number - 1);
            zone(MAIN, "first draw after swap", start, start + 14);
            clocked(start, start + 14, sleeps ? 0.1 : 14);
            clocked(start + 14, start + 16, 2);
            end_frame(start + 16);
        }
        assert_query(explain(story_end(16 * FRAMES)), ".verdicts[0].cause",
                     sleeps ? "'present'" : "'cpu'");
    }
}

/* The work is most of each frame, and less of it would shorten none. */
static void a_frame_cap_is_no_cpu_work(void **state)
{
    (void)state;
    story_begin();
    for (EACH_FRAME(number)) {
        const double start = 16.0 * (number - 1), worked = 10 + number * 7 % 5 * 0.5;
        zone(MAIN, "think", start, start + worked);
        zone(MAIN, "limit", start + worked, start + 16);
        clocked(start, start + 16, worked);
        end_frame(start + 16);
    }
    const char *trace = story_end(16 * FRAMES);
    assert_query(explain(trace), RUN, "['sleep',null]");
    assert_query(run_gpuzone("frames", trace, "--json", "--frames", "5"),
                 ".frames[0] | [.cpu_busy_ns,.cpu_wait_ns]", "[10000000,6000000]");
}

/* With no layer, a glFinish within the zone looks like any other sleep. */
static void a_sleep_in_an_opengl_zone_may_be_a_wait(void **state)
{
    (void)state;
    story_begin();
    for (EACH_FRAME(number)) {
        const double start = 16.0 * (number - 1);
        gl_work("zone", "scene", start, start + 14.9, start + 15);
        clocked(start, start + 16, 1);
        end_frame(start + 16);
    }
    assert_query(explain(story_end(16 * FRAMES)), RUN, "['unclear',null]");
}

static void a_transfer_waits_only_if_it_blocks(void **state)
{
    (void)state;
    story_begin();
    zone(MAIN, "clEnqueueReadBuffer", 0, 3);
    tell("cpu_zone", 3, 10, "'tid':1,'name':'clEnqueueWriteBuffer','args':{'blocking':1}");
    end_frame(10);
    assert_query(run_gpuzone("frames", story_end(10), "--json"),
                 ".frames[0] | [.cpu_busy_ns,.cpu_wait_ns]", "[3000000,7000000]");
}

/* The cheaper call or zone is the only one during which no queue works. */
static void without_frames_a_culprit_is_sought_in_all_of_the_time(void **state)
{
    (void)state;
    for (int stalls = 0; stalls < 2; stalls++) {
        story_begin();
        for (EACH_FRAME(number)) {
            const double start = 20.0 * (number - 1), worked = start + (stalls ? 9 : 17);
            work("background", "submit", "submit", start, start, start + 18, "");
            zone(MAIN, "think", start, worked);
            wait_for(submit("graphics", "scene", worked, worked, start + 18, ""), worked,
                     start + 18);
            zone(MAIN, stalls ? "vkDeviceWaitIdle" : "tidy up", start + 18, start + 20);
        }
        assert_query(explain(story_end(20 * FRAMES)), RUN,
                     stalls ? "['stall','vkWaitForFences']" : "['cpu','think']");
    }
}

/* The thread never swaps, and waits for Zink's own submits. */
static void work_on_zink_goes_by_its_opengl_name(void **state)
{
    (void)state;
    story_begin();
    tell("queue", 0, 0, "'name':'gl','api':'opengl','device':'zink (llvmpipe)'");
    for (EACH_FRAME(number)) {
        const double start = 10.0 * (number - 1);
        gl_work("pass", "scene", start, start, start + 10);
        wait_for(submit("graphics", "render pass", start, start, start + 10, ""), start,
                 start + 10);
        end_frame(start + 10);
    }
    assert_query(explain(story_end(10 * FRAMES)), RUN, "['gpu','scene']");
}

static void a_change_of_scene_is_no_hitch_and_warm_up_hides_none(void **state)
{
    (void)state;
    story_begin();
    double now = 0;
    for (int number = 1; number <= 200; number++) {
        const double length = number <= 5 ? 500 : number == 50 ? 40 : number > 100 ? 50 : 10;
        zone(MAIN, number <= 5 ? "load" : "think", now, now + length);
        if (number == 150)
            zone(MAIN, "glLinkProgram", now + length, now + length + 30);
        now = end_frame(now + length + (number == 150 ? 30 : 0));
    }
    const char *trace = story_end(now);
    const struct outcome outcome = explain(trace);
    assert_query(outcome, "[.hitch_count,(.verdicts[1:][] | .frame,.culprit)]",
                 "[7,1,'load',150,'glLinkProgram',50,'think']");
    assert_query(outcome, "[.hitches[] | .cause,.count,.worst_frame]",
                 "['cpu',6,1,'compile',1,150]");
    assert_query(run_gpuzone("frames", trace, "--json"), "[.frames[] | select(.hitch == 1).frame]",
                 "[1,2,3,4,5,50,150]");
    assert_query(run_gpuzone("stats", trace, "--json"),
                 "[.frames[0].hitch_count,([.causes[].count] | add)]", "[7,200]");
}

static void a_blip_of_another_cause_hides_no_long_hitch(void **state)
{
    (void)state;
    for (int blip = 6; blip <= 60; blip *= 10) {
        story_begin();
        double now = 0;
        for (EACH_FRAME(number)) {
            const double length = number == 10 ? 460 : number == 20 ? 300 : number == 30 ? blip : 2;
            zone(MAIN, number == 30 ? "glLinkProgram" : "think", now, now + length);
            now = end_frame(now + length);
        }
        assert_query(run_gpuzone("explain", story_end(now), "--json", "--worst", "2"),
                     "[.verdicts[1:][].frame]", blip == 6 ? "[10,20]" : "[10,30]");
    }
}

static void a_deep_queue_leaves_the_open_zones_in_sight(void **state)
{
    (void)state;
    story_begin();
    submit("graphics", "scene", 0, 0, 1, "");
    for (int i = 0; i < 3000; i++)
        tell("unfinished_gpu_zone", 0, 0,
             test_format("'queue':'graphics','kind':'%s','name':'%s','submit':%d,'submit_ns':%lld",
                         i % 2 ? "pass" : "submit", i % 2 ? "water" : "submit", 2 + i / 2,
                         ns_of(2) + i / 2));
    tell("cpu_zone", 5, 100, "'tid':1,'name':'vkQueueWaitIdle','unfinished':true");
    const struct outcome outcome = explain(story_end(100));
    assert_query(outcome, "[.leftovers[1:][] | .name,.count]",
                 "['submit',1,'water',1,'vkQueueWaitIdle',1,'submit',1499,'water',1499]");
    assert_query(outcome, RUN, "['in_flight','water']");
}

static void stuck(const char *queue, const char *name, int number, double submitted)
{
    tell("unfinished_gpu_zone", 0, 0,
         test_format(
             "'queue':'%s','kind':'kernel','name':'%s','submit':%d,'submit_tid':1,'submit_ns':%lld",
             queue, name, number, ns_of(submitted)));
}

static void a_hang_is_found_behind_later_work_and_beside_older(void **state)
{
    (void)state;
    story_begin();
    stuck("background", "bake", 1, 0);
    stuck("out of order", "endless", 1, 1);
    story.submit = 2;
    work("out of order", "kernel", "brief", 2, 2, 3, "");
    tell("cpu_zone", 5, 100, "'tid':1,'name':'clFinish','unfinished':true");
    assert_query(explain(story_end(100)), RUN, "['in_flight','endless']");
}

/* The worker submits for far longer, since nothing stops it. */
static void a_thread_whose_queue_hung_early_still_decides(void **state)
{
    (void)state;
    story_begin();
    submit("graphics", "scene", 0, 0, 10, "");
    stuck("graphics", "endless", 2, 10);
    tell("cpu_zone", 10, 500, "'tid':1,'name':'vkQueueWaitIdle','unfinished':true");
    for (int start = 5; start < 500; start += 5)
        tell("gpu_zone", start, start + 5,
             test_format("'api':'vulkan','queue':'background','kind':'submit','name':'bake',"
                         "'submit_tid':2,'submit_ns':%lld",
                         ns_of(start)));
    assert_query(explain(story_end(500)), ".verdicts[0] | [.cause,.culprit,.thread]",
                 "['in_flight','endless','main']");
}

static void frames_of_no_length_are_frames(void **state)
{
    (void)state;
    story_begin();
    for (EACH_FRAME(number))
        end_frame(number < ODD ? 0 : 10);
    assert_query(explain(story_end(10)), "[.frame_count,.verdicts[1].frame]", "[40,20]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frames_row_has_presentmons_figures),
        cmocka_unit_test(the_dearest_of_sibling_passes_is_blamed),
        cmocka_unit_test(a_label_that_outlasts_its_submit_hides_no_pass),
        cmocka_unit_test(a_label_far_longer_than_the_selection_has_self_time_only_within_it),
        cmocka_unit_test(more_dispatches_show_as_a_count),
        cmocka_unit_test(a_hitch_is_traced_to_the_frame_that_submitted_it),
        cmocka_unit_test(a_background_queue_holds_nothing_up),
        cmocka_unit_test(a_wait_is_followed_from_queue_to_queue),
        cmocka_unit_test(a_fence_behind_vsync_is_a_wait_on_present),
        cmocka_unit_test(a_busy_gpu_is_behind_vsync_only_at_a_refresh_rate),
        cmocka_unit_test(a_first_draw_waits_on_present_only_if_it_sleeps),
        cmocka_unit_test(a_frame_cap_is_no_cpu_work),
        cmocka_unit_test(a_sleep_in_an_opengl_zone_may_be_a_wait),
        cmocka_unit_test(a_transfer_waits_only_if_it_blocks),
        cmocka_unit_test(without_frames_a_culprit_is_sought_in_all_of_the_time),
        cmocka_unit_test(work_on_zink_goes_by_its_opengl_name),
        cmocka_unit_test(a_change_of_scene_is_no_hitch_and_warm_up_hides_none),
        cmocka_unit_test(a_hang_is_found_behind_later_work_and_beside_older),
        cmocka_unit_test(a_thread_whose_queue_hung_early_still_decides),
        cmocka_unit_test(a_blip_of_another_cause_hides_no_long_hitch),
        cmocka_unit_test(frames_of_no_length_are_frames),
        cmocka_unit_test(a_deep_queue_leaves_the_open_zones_in_sight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
