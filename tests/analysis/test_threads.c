/* What the other threads of a process say about the one that decides its frames. */
#include "tests/analysis/story.h"

/* The main thread sleeps in the odd frame, while a worker is in that zone until `worker_end`. */
static const char *sleep_beside(const char *name, double worker_end, bool has_clock)
{
    story_begin();
    double now = 0;
    for (EACH_FRAME(number)) {
        const double length = number == ODD ? 60 : 10;
        zone(MAIN, "vkQueuePresentKHR", now + length - 0.1, now + length);
        if (has_clock)
            clocked(now, now + length, 10);
        if (number == ODD)
            zone(WORKER, name, now + 5, now + worker_end);
        now = end_frame(now + length);
    }
    return story_end(now);
}

static void a_sleep_is_followed_to_the_thread_that_ended_it(void **state)
{
    (void)state;
    const char *query = ".verdicts[1] | [.cause,.culprit,.thread]";
    for (int has_clock = 0; has_clock < 2; has_clock++) {
        assert_query(explain(sleep_beside("vkCreateComputePipelines", 55, has_clock)), query,
                     "['compile','vkCreateComputePipelines','worker']");
        assert_query(explain(sleep_beside("animate", 55, has_clock)), query,
                     "['cpu','animate','worker']");
        assert_query(explain(sleep_beside("vkCreateComputePipelines", 95, has_clock)), query,
                     has_clock ? "['sleep',null,'main']" : "['unclear',null,'main']");
    }
}

/* Frames of 10 ms but for the odd one, each with that much work. Returns their end. */
static double clocked_frames(double odd_length, double cpu)
{
    double now = 0;
    for (EACH_FRAME(number)) {
        const double length = number == ODD ? odd_length : 10;
        clocked(now, now + length, cpu);
        now = end_frame(now + length);
    }
    return now;
}

/* Two of its tasks happen to fill the main thread's sleep, and the next follows after a moment. */
static void a_thread_that_goes_straight_on_was_not_awaited(void **state)
{
    (void)state;
    story_begin();
    const double now = clocked_frames(60, 10);
    zone(WORKER, "task", 195, 220);
    zone(WORKER, "task", 220, 245);
    zone(WORKER, "task", 245.1, 270);
    assert_query(explain(story_end(now)), ".verdicts[1] | [.cause,.thread]", "['sleep','main']");
}

/* It begins with the main thread's first sleep, which so looks like a wait for it. */
static void a_compiler_in_the_background_is_not_awaited(void **state)
{
    (void)state;
    story_begin();
    const double now = clocked_frames(100, 1);
    for (int start = 0; start < now; start++)
        zone(WORKER, "vkCreateComputePipelines", start, start + 1);
    const struct outcome outcome = explain(story_end(now));
    assert_query(outcome, RUN, "['unclear',null]"); /* it may hand over each frame's pipelines */
    assert_query(outcome, WORST, "[20,'sleep',null]");
}

static void nor_is_one_that_began_shortly_before_a_long_sleep(void **state)
{
    (void)state;
    story_begin();
    const double now = clocked_frames(100, 1);
    for (int start = 170; start < now; start++)
        zone(WORKER, "vkCreateComputePipelines", start, start + 1);
    assert_query(explain(story_end(now)), WORST, "[20,'sleep',null]");
}

/* As llama.cpp does: it wakes for each pipeline of many, and the workers go on. */
static void a_row_of_sleeps_is_one_wait_for_compilers(void **state)
{
    (void)state;
    story_begin();
    zone(MAIN, "load", 0, 200);
    for (int start = 0; start < 200; start += 10) {
        clocked(start, start + 10, 0.1);
        zone(WORKER, "vkCreateComputePipelines", start, start + 10);
    }
    assert_query(explain(story_end(200)), RUN, "['compile','vkCreateComputePipelines']");
}

/* The loader's zone is the longest thing that ends with the sleep. The worker waits for a lock. */
static void a_sleep_is_followed_to_a_lock_before_its_holder(void **state)
{
    (void)state;
    enum { LOADER = 3, STRANGER = 4 };
    for (int holder = LOADER; holder <= STRANGER; holder++) {
        story_begin();
        tell("thread", 0, 0, "'tid':3,'name':'loader'");
        tell("thread", 0, 0, "'tid':4,'name':'stranger'");
        const double now = clocked_frames(60, 10);
        zone(LOADER, "decode", 194, 245);
        tell("lock_wait", 196, 245.1,
             test_format("'tid':2,'name':'cache','holders':[{'tid':%d,'held_ns':49000000}]",
                         holder));
        assert_query(explain(story_end(now)), ".verdicts[1] | [.cause,.culprit,.thread]",
                     holder == LOADER ? "['lock','cache','worker']" : "['cpu','decode','loader']");
    }
}

static void on_core(int tid, double start, double end)
{
    tell("context_switch", 0, 0,
         test_format("'time_ns':%lld,'to_pid':1,'to_tid':%d", ns_of(start), tid));
    tell("context_switch", 0, 0,
         test_format("'time_ns':%lld,'from_pid':1,'from_tid':%d,'from_state':'sleeping'",
                     ns_of(end), tid));
}

static void on_llvmpipe(double start, double end)
{
    if (start == 0)
        tell("queue", 0, 0, "'name':'gl','api':'opengl','device':'llvmpipe (LLVM 15)'");
    gl_work("submit", "frame", start, start, end);
}

static void work_beside_a_busy_llvmpipe_may_be_polling(void **state)
{
    (void)state;
    for (int is_busy = 0; is_busy < 2; is_busy++) {
        story_begin();
        for (EACH_FRAME(number)) {
            const double start = 25.0 * (number - 1);
            on_llvmpipe(start, start + (is_busy ? 24 : 5));
            zone(MAIN, "tick", start, start + 25);
            end_frame(start + 25);
        }
        assert_query(explain(story_end(25 * FRAMES)), RUN,
                     is_busy ? "['unclear',null]" : "['cpu','tick']");
    }
}

/* llvmpipe draws on threads of its own. If they slept too, the display held the swap up. */
static void context_switches_show_whether_llvmpipe_drew(void **state)
{
    (void)state;
    for (int draws = 0; draws < 2; draws++) {
        story_begin();
        for (EACH_FRAME(number)) {
            const double start = 25.0 * (number - 1);
            on_llvmpipe(start, start + 0.5);
            zone(MAIN, "eglSwapBuffers", start + 1, start + 25);
            on_core(MAIN, start, start + 1.1);
            on_core(WORKER, start + 1.1, start + (draws ? 24 : 1.5));
            end_frame(start + 25);
        }
        assert_query(explain(story_end(25 * FRAMES)), ".verdicts[0].cause",
                     draws ? "'unclear'" : "'present'");
    }
}

static void a_sampled_run_is_not_told_to_sample(void **state)
{
    (void)state;
    for (int works = 0; works < 2; works++) {
        story_begin();
        on_core(WORKER, -1, 25 * FRAMES + 50);
        for (EACH_FRAME(number)) {
            on_core(MAIN, 25.0 * (number - 1), 25.0 * (number - 1) + (works ? 24 : 1));
            end_frame(25.0 * number);
        }
        assert_query(explain(story_end(25 * FRAMES + 50)),
                     ".verdicts[0] | [.cause,(.reason | test('another thread'),test('--sample'))]",
                     works ? "['cpu',false,false]" : "['unclear',true,false]");
    }
}

static void a_thread_stuck_in_an_unfinished_zone_may_be_asleep(void **state)
{
    (void)state;
    for (int goes_on = 0; goes_on < 2; goes_on++) {
        story_begin();
        for (int i = 0; goes_on && i < 10000; i++)
            tell("cpu_zone", 0.1 * i, 0.1 * i + 0.01, "'tid':1,'name':'parse'");
        tell("cpu_zone", 0, 1000, "'tid':1,'name':'load','unfinished':true");
        assert_query(explain(story_end(1000)),
                     ".verdicts[0] | [.cause,(.reason | test('has not ended'))]",
                     goes_on ? "['cpu',false]" : "['unclear',true]");
    }
}

/* There are so many switches that their rows go to a file. */
static void readings_count_where_there_are_no_switches(void **state)
{
    (void)state;
    story_begin();
    const double now = clocked_frames(60, 10);
    for (int i = 0; i < 5000; i++)
        on_core(WORKER, 0.08 * i, 0.08 * i + 0.001);
    on_core(MAIN, 0, 5);
    assert_query(explain(story_end(now)), ".verdicts[1] | [.frame,.cause,.thread]",
                 "[20,'sleep','main']");
}

static void sample(int tid, const char *function, double at)
{
    tell("sample", at, at,
         test_format("'tid':%d,'name':'cpu','time_ns':%lld,'weight':1000000,'unit':'ns','stack':"
                     "[{'function':'%s','module':'/usr/bin/game'}]",
                     tid, ns_of(at), function));
}

/* As under Zink, where the driver's thread presents and submits more often than the program's. */
static void samples_name_the_programs_own_work(void **state)
{
    (void)state;
    story_begin();
    double now = 0;
    for (EACH_FRAME(number)) {
        const int length = number == ODD ? 60 : 10;
        zone(WORKER, "vkAcquireNextImageKHR", now, now + 1);
        zone(WORKER, "vkQueuePresentKHR", now + 1, now + length + 0.5);
        zone(MAIN, "glXSwapBuffers", now + length - 9, now + length);
        clocked(now, now + length, length - 9);
        for (int i = 0; i < length - 9; i++)
            sample(MAIN, i ? "run_script" : "draw", now + i);
        for (int i = 0; i < length; i++)
            sample(WORKER, "spin", now + i);
        tell("frame", now, now + length, test_format("'name':'present','number':%d", number));
        now += length;
    }
    assert_query(explain(story_end(now)), ".verdicts[1] | [.frame,.cause,.culprit,.thread]",
                 "[20,'cpu','run_script','main']");
}

static void a_function_of_several_threads_goes_by_the_busiest(void **state)
{
    (void)state;
    enum { IDLER = 3, BUSIEST = 4 };
    story_begin();
    tell("thread", 0, 0, "'tid':3,'name':'idler'");
    tell("thread", 0, 0, "'tid':4,'name':'busiest'");
    const double now = clocked_frames(60, 10);
    sample(IDLER, "shade", 191);
    for (int i = 0; i < 50; i++)
        sample(BUSIEST, "shade", 192 + i);
    sample(IDLER, "shade", 245);
    assert_query(explain(story_end(now)),
                 "[.verdicts[1].suspects[] | select(.name == 'shade') | .track]", "['busiest']");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sleep_is_followed_to_the_thread_that_ended_it),
        cmocka_unit_test(a_thread_that_goes_straight_on_was_not_awaited),
        cmocka_unit_test(a_compiler_in_the_background_is_not_awaited),
        cmocka_unit_test(nor_is_one_that_began_shortly_before_a_long_sleep),
        cmocka_unit_test(a_row_of_sleeps_is_one_wait_for_compilers),
        cmocka_unit_test(a_sleep_is_followed_to_a_lock_before_its_holder),
        cmocka_unit_test(work_beside_a_busy_llvmpipe_may_be_polling),
        cmocka_unit_test(context_switches_show_whether_llvmpipe_drew),
        cmocka_unit_test(a_sampled_run_is_not_told_to_sample),
        cmocka_unit_test(a_thread_stuck_in_an_unfinished_zone_may_be_asleep),
        cmocka_unit_test(readings_count_where_there_are_no_switches),
        cmocka_unit_test(samples_name_the_programs_own_work),
        cmocka_unit_test(a_function_of_several_threads_goes_by_the_busiest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
