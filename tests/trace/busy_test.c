/* The time in which an OpenGL queue is proved busy. */
#include "tests/trace/transcript.h"

#include <stdlib.h>
#include <string.h>

/* Plays words onto an OpenGL queue, and returns its `busy` lines.
 *   MARKS@ISSUE:TIME   a stamp, whose TIME is 0 if it is lost. Its marks are each a `<` or `>` and
 *                      the initial of frame, pass, label, zone or draw; or there are none
 *   flush@TIME */
static const char *busy_of(enum gpu_api api, const char *script)
{
    static const enum mark_scope scopes[128] = {['f'] = SCOPE_SUBMIT,
                                                ['p'] = SCOPE_PASS,
                                                ['l'] = SCOPE_LABEL,
                                                ['z'] = SCOPE_ZONE,
                                                ['d'] = SCOPE_DRAW};
    struct scene scene = scene_begin();
    struct builder_stream *queue = builder_queue(scene.source, api, "context");
    bool is_lost[16] = {false};
    uint64_t count = 0;
    for (const char *word = script; *word; word += strspn(word, " ")) {
        char *end;
        const int64_t issue_ns = strtoll(strchr(word, '@') + 1, &end, 10);
        if (*word == 'f') {
            builder_record(queue, issue_ns, RECORD_QUEUE_FLUSH, NULL, 0);
        } else {
            struct builder_mark mark = {MARK_STAMP, .result = strtoll(end + 1, &end, 10)};
            if (*word == '@')
                builder_mark(queue, mark);
            for (; *word != '@'; word += 2, mark.stamp = STAMP_PREVIOUS) {
                mark.op = *word == '<' ? MARK_BEGIN : MARK_END;
                mark.scope = scopes[(int)word[1]];
                builder_mark(queue, mark);
            }
            count = builder_submit(queue, 8, issue_ns);
            is_lost[count] = mark.result == 0;
        }
        word = end;
    }
    for (uint64_t submit = 1; submit <= count; submit++) {
        if (is_lost[submit])
            builder_results_lost(queue, submit, 8000, LOSS_DISJOINT);
        else
            builder_results(queue, submit, 8000);
    }
    const char *lines = "";
    for (const char *line = scene_end(&scene).events; (line = strstr(line, "busy ")); line++)
        lines = test_format("%s%.*s;", lines, (int)strcspn(line + 5, "\n"), line + 5);
    return lines;
}

#define assert_busy(script, expected) assert_string_equal(busy_of(GPU_API_OPENGL, script), expected)

TEST(a_pause_after_a_flush_is_not_busy)
{
    assert_busy("<f<p@1000:1100 >p@1020:1150 flush@1030 <p@3000:3100 >p>f@3020:3150 flush@3030",
                "1100-1150 issued 1000;3100-3150 issued 3000;");
}

TEST(nor_is_a_pause_before_the_next_flush)
{
    assert_busy("<f<p@1000:1100 >p@1020:1150 flush@1030 <p@1040:3100 >p>f@3020:3150 flush@3030",
                "1100-1150 issued 1000;3100-3150 issued 1040;");
}

TEST(nor_is_the_wait_of_a_batch_that_starts_late)
{
    assert_busy("<f@1000:1100 @1020:1150 flush@1030 @1040:3100 >f@1050:3150 flush@1060",
                "1100-1150 issued 1000;3100-3150 issued 1050;");
}

TEST(without_records_of_flushes_the_marks_show_them)
{
    assert_busy("<f<p@1000:1100 >p@1020:1150 <p@1040:3100 >p>f@3020:3150",
                "1100-1150 issued 1000;3020-3100 issued 1040;3100-3150 issued 1040;");
    assert_busy("<f@1000:1100 @1020:1150 >f@3020:3150",
                "1100-1150 issued 1000;3020-3150 issued 3020;");
}

TEST(a_call_that_need_not_flush_hands_nothing_over)
{
    assert_busy("<f@1000:1100 @1020:1150 flush@1030 @1040:3100 >f@3020:3150 flush@3030",
                "1100-1150 issued 1000;3100-3150 issued 3020;");
}

TEST(a_stamp_that_ran_before_the_next_was_issued_shows_a_flush)
{
    assert_busy("<z@1000:1100 >z@3000:3100", "3000-3100 issued 1000;");
    assert_busy("<z@1000:1100 >z@1200:3100 <z@3000:3110 >z@3010:3150",
                "3010-3100 issued 1000;3110-3150 issued 3000;");
}

TEST(a_queue_that_is_behind_is_busy_throughout_and_each_frame_has_its_own_time)
{
    assert_busy("<f@1000:1100 @1010:2000 flush@1020 @1025:2000 >f@1030:3000 flush@1040 "
                "<f@1050:3000 >f@1060:5000 flush@1070",
                "1100-2000 issued 1000;2000-3000 issued 1030;3000-5000 issued 1050;");
}

TEST(work_that_the_driver_flushed_by_itself_counts)
{
    assert_busy("<f<p@1000:1100 >p<p@1020:3000 >p>f@2500:3100 flush@2510",
                "1100-3000 issued 1000;3000-3100 issued 1020;");
}

TEST(the_draws_of_a_pass_are_joined)
{
    assert_busy("<f<p<d@1000:1100 >d@1010:1200 <d@1020:1210 >d@1030:1300 >p>f@1040:1310 flush@1050",
                "1100-1310 issued 1000;");
}

TEST(a_label_alone_or_a_lost_stamp_proves_nothing)
{
    assert_busy("<f<l@1000:1100 >f@1010:1200 <f@1020:2000 >l>f@1030:2100",
                "1100-1200 issued 1000;2000-2100 issued 1020;");
    assert_busy("<f@1000:1100 <p@1010:0 >p<p@1020:1300 >p>f@1030:1400", "1300-1400 issued 1020;");
}

TEST(other_queues_have_only_their_zones)
{
    assert_string_equal(busy_of(GPU_API_CUSTOM, "<z@1000:1100 >z@1010:1200"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pause_after_a_flush_is_not_busy),
        cmocka_unit_test(nor_is_a_pause_before_the_next_flush),
        cmocka_unit_test(nor_is_the_wait_of_a_batch_that_starts_late),
        cmocka_unit_test(without_records_of_flushes_the_marks_show_them),
        cmocka_unit_test(a_call_that_need_not_flush_hands_nothing_over),
        cmocka_unit_test(a_stamp_that_ran_before_the_next_was_issued_shows_a_flush),
        cmocka_unit_test(a_queue_that_is_behind_is_busy_throughout_and_each_frame_has_its_own_time),
        cmocka_unit_test(work_that_the_driver_flushed_by_itself_counts),
        cmocka_unit_test(the_draws_of_a_pass_are_joined),
        cmocka_unit_test(a_label_alone_or_a_lost_stamp_proves_nothing),
        cmocka_unit_test(other_queues_have_only_their_zones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
