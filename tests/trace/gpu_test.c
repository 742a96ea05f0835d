/* Pairing GPU marks, timing them, counting what is lost, and the arrows. */
#include "tests/trace/builder_events.h"
#include "tests/trace/transcript.h"

#include "trace/limits.h"

#define MARK(queue, ...) builder_mark(queue, (struct builder_mark){.op = __VA_ARGS__})

static void run(struct builder_stream *queue, int64_t submit_ns, int64_t results_ns)
{
    builder_results(queue, builder_submit(queue, 8, submit_ns), results_ns);
}

static uint64_t submit_zone(struct builder_stream *queue, const char *name, int64_t ns)
{
    builder_gpu_zone(queue, SCOPE_SUBMIT, name, ns + 10, ns + 20);
    return builder_submit(queue, 8, ns);
}

TEST(zones_come_in_the_order_of_their_begins_with_all_their_fields)
{
    struct scene scene = scene_begin();
    const struct trace_site site = {0, "unused", "a.c", "draw", 12};
    const struct trace_argument size[] = {{"width", TRACE_UINT, {640}}};
    builder_gpu_begin(scene.queue, SCOPE_SUBMIT, NULL, 1100);
    MARK(scene.queue, MARK_BEGIN, SCOPE_PASS, "sky", .result = 1200, .site = &site, .record_tid = 9,
         .record_ns = 500, .arguments = size, .argument_count = 1);
    builder_gpu_begin(scene.queue, SCOPE_LABEL, "", 1300);
    MARK(scene.queue, MARK_END, SCOPE_PASS, .result = 1400, .approximate = true);
    builder_gpu_end(scene.queue, SCOPE_LABEL, 1500);
    builder_gpu_end(scene.queue, SCOPE_SUBMIT, 1600);
    run(scene.queue, 1000, 2000);
    struct transcript result = scene_end(&scene);
    assert_string_equal(result.events, "submit submit 1100-1600 #1\n"
                                       "pass sky 1200-1400 #1 approximate width=640\n"
                                       "label  1300-1500 #1\n");
    assert_string_equal(result.details,
                        "process 0: 7 game on host 100-9000\n"
                        "queue 0: vulkan 'graphics' device driver of 0\n"
                        "submit on queue 0 submitted 8@1000 recorded 8@1000 site 0 ::0\n"
                        "sky on queue 0 submitted 8@1000 recorded 9@500 site 1 a.c:draw:12\n"
                        " on queue 0 submitted 8@1000 recorded 8@1000 site 2 ::0\n");
}

TEST(each_scope_has_a_kind_and_a_usual_name_and_unknown_ones_only_take_stamps)
{
    struct scene scene = scene_begin();
    builder_gpu_zone(scene.queue, SCOPE_COUNT, "new", 1001, 1002);
    for (unsigned scope = 0; scope < SCOPE_COUNT; scope++)
        builder_gpu_zone(scene.queue, scope, NULL, 1010 + 10 * scope, 1015 + 10 * scope);
    run(scene.queue, 1000, 2000);
    assert_scene(&scene, "submit submit 1010-1015 #1\ncommand_buffer command buffer 1020-1025 #1\n"
                         "pass render pass 1030-1035 #1\nlabel label 1040-1045 #1\n"
                         "label label 1050-1055 #1\nzone zone 1060-1065 #1\n"
                         "draw draw 1070-1075 #1\ndispatch dispatch 1080-1085 #1\n"
                         "transfer transfer 1090-1095 #1\nkernel kernel 1100-1105 #1\n"
                         "barrier barrier 1110-1115 #1\n");
}

TEST(a_label_spans_submits_whose_results_come_in_any_order)
{
    struct scene scene = scene_begin();
    builder_gpu_begin(scene.queue, SCOPE_LABEL, "both", 1200);
    uint64_t first = builder_submit(scene.queue, 8, 1000);
    builder_gpu_end(scene.queue, SCOPE_LABEL, 1300);
    builder_gpu_zone(scene.queue, SCOPE_DRAW, "second", 1400, 1500);
    run(scene.queue, 1100, 2000);
    builder_results(scene.queue, first, 2100);
    BUILDER_UINTS(scene.queue, 2200, RECORD_QUEUE_RESULTS, 99, 0, 1, 5, 0);
    assert_scene(&scene, "draw second 1400-1500 #2\nlabel both 1200-1300 #1\n");
}

TEST(marks_share_their_neighbours_stamps_across_submits)
{
    struct scene scene = scene_begin();
    MARK(scene.queue, MARK_BEGIN, SCOPE_QUEUE_LABEL, "around", .stamp = STAMP_NEXT);
    MARK(scene.queue, MARK_BEGIN, SCOPE_QUEUE_LABEL, "inserted", .stamp = STAMP_NEXT);
    MARK(scene.queue, MARK_END, SCOPE_QUEUE_LABEL, .stamp = STAMP_PREVIOUS);
    builder_between_submits(scene.queue);
    builder_results(scene.queue, submit_zone(scene.queue, "a", 1000), 1100);

    MARK(scene.queue, MARK_BEGIN, SCOPE_QUEUE_LABEL, "late", .stamp = STAMP_PREVIOUS);
    MARK(scene.queue, MARK_END, SCOPE_QUEUE_LABEL, .stamp = STAMP_NEXT);
    builder_between_submits(scene.queue);
    MARK(scene.queue, MARK_BEGIN, SCOPE_DRAW, "raised", .stamp = STAMP_PREVIOUS);
    MARK(scene.queue, MARK_STAMP, SCOPE_DRAW, .result = 2050);
    MARK(scene.queue, MARK_END, SCOPE_DRAW, .stamp = STAMP_PREVIOUS);
    run(scene.queue, 2000, 2100);
    MARK(scene.queue, MARK_END, SCOPE_QUEUE_LABEL, .stamp = STAMP_PREVIOUS);
    builder_between_submits(scene.queue);
    assert_scene(&scene, "label inserted 1010-1010 #1\nsubmit a 1010-1020 #1\n"
                         "label late 1020-2050 #1\ndraw raised 2000-2050 #2\n"
                         "label around 1010-2050 #1\n");
}

TEST(every_begin_is_one_zone_or_one_loss_or_hidden)
{
    struct scene scene = scene_begin();
    builder_gpu_end(scene.queue, SCOPE_LABEL, 1010);
    MARK(scene.queue, MARK_BEGIN, SCOPE_LABEL, "hidden", .stamp = STAMP_HIDDEN);
    MARK(scene.queue, MARK_BEGIN, SCOPE_LABEL, .stamp = STAMP_LOST, .cause = LOSS_PROTECTED);
    builder_gpu_zone(scene.queue, SCOPE_LABEL, "kept", 1020, 1030);
    MARK(scene.queue, MARK_END, SCOPE_LABEL, .stamp = STAMP_LOST, .cause = LOSS_DISJOINT);
    builder_gpu_end(scene.queue, SCOPE_LABEL, 1040);
    builder_gpu_begin(scene.queue, SCOPE_PASS, "lost end", 1050);
    MARK(scene.queue, MARK_END, SCOPE_PASS, .stamp = STAMP_LOST, .cause = 100);
    builder_gpu_begin(scene.queue, SCOPE_ZONE, "open", 1060);
    run(scene.queue, 1000, 2000);
    builder_results_lost(scene.queue, submit_zone(scene.queue, "full", 3000), 3100,
                         LOSS_RESULTS_FULL);
    MARK(scene.queue, MARK_BEGIN, SCOPE_QUEUE_LABEL, "empty", .stamp = STAMP_NEXT);
    MARK(scene.queue, MARK_END, SCOPE_QUEUE_LABEL, .stamp = STAMP_PREVIOUS);
    builder_between_submits(scene.queue);
    assert_scene(&scene, "label kept 1020-1030 #1\nloss 7 unmatched_end 1\nloss 7 never_ended 1\n"
                         "loss 7 results_full 1\nloss 7 protected 1\nloss 7 no_work 1\n"
                         "loss 7 cause_100 1\n");
}

TEST(impossible_times_are_losses)
{
    struct scene scene = scene_begin();
    builder_results(scene.queue, submit_zone(scene.queue, "sound", 200), 300);
    builder_gpu_zone(scene.queue, SCOPE_DRAW, "sound", 1010, 1020);
    builder_gpu_zone(scene.queue, SCOPE_DRAW, "wild", 1030, 900000000);
    builder_gpu_zone(scene.queue, SCOPE_DRAW, "reversed", 7000, 2000);
    run(scene.queue, 1000, 8000);
    assert_scene(&scene, "submit sound 210-220 #1\ndraw sound 1010-1020 #2\n"
                         "loss 7 impossible_time 2\n");
}

TEST(a_hang_or_a_lost_device_names_the_work_in_flight)
{
    struct scene scene = scene_begin();
    builder_results(scene.queue, submit_zone(scene.queue, "done", 1000), 1100);
    builder_results_lost(scene.queue, submit_zone(scene.queue, "lost", 2000), 2100,
                         LOSS_DEVICE_LOST);
    builder_gpu_begin(scene.queue, SCOPE_LABEL, "open", 3005);
    submit_zone(scene.queue, "hung", 3000);
    assert_scene(&scene, "submit done 1010-1020 #1\nunfinished submit lost #2\n"
                         "unfinished label open #3\nunfinished submit hung #3\n"
                         "loss 7 never_finished 2\nloss 7 device_lost 1\n");
}

TEST(values_add_up_and_keyed_stamps_are_arguments)
{
    struct scene scene = scene_begin();
    builder_gpu_begin(scene.queue, SCOPE_PASS, "summed", 1010);
    MARK(scene.queue, MARK_STAMP, SCOPE_PASS, "queued", .result = 1015);
    MARK(scene.queue, MARK_VALUE, SCOPE_PASS, "vertices", .result = 30);
    MARK(scene.queue, MARK_VALUE, SCOPE_DRAW, "nobody's", .result = 1);
    run(scene.queue, 1000, 1100);
    MARK(scene.queue, MARK_VALUE, SCOPE_PASS, "vertices", .result = 12);
    builder_gpu_end(scene.queue, SCOPE_PASS, 2010);

    builder_gpu_begin(scene.queue, SCOPE_PASS, "partial", 2020);
    MARK(scene.queue, MARK_VALUE, SCOPE_PASS, "vertices", .result = 5);
    for (int i = 0; i < 2; i++)
        MARK(scene.queue, MARK_VALUE, SCOPE_PASS, "vertices", STAMP_LOST,
             .cause = LOSS_STATISTICS_SKIPPED);
    builder_gpu_end(scene.queue, SCOPE_PASS, 2030);
    run(scene.queue, 2000, 2100);
    assert_scene(&scene, "pass summed 1010-2010 #1 queued=+1015 vertices=42\n"
                         "pass partial 2020-2030 #2\nloss 7 statistics_skipped 1\n");
}

TEST(a_keyed_stamp_is_no_edge_and_doubles_annotate_a_submits_zone)
{
    struct scene scene = scene_begin();
    MARK(scene.queue, MARK_BEGIN, SCOPE_KERNEL, "k", .stamp = STAMP_NEXT);
    MARK(scene.queue, MARK_STAMP, SCOPE_KERNEL, "queued_ns", .result = 1100);
    MARK(scene.queue, MARK_STAMP, SCOPE_KERNEL, .result = 1200);
    builder_gpu_end(scene.queue, SCOPE_KERNEL, 1300);
    uint64_t submit = builder_submit(scene.queue, 8, 1000);
    RECORD(scene.queue, 1000, QUEUE_ARGUMENT, UINT(submit), NAME("occupancy"), DOUBLE(0.5));
    builder_results(scene.queue, submit, 2000);
    assert_scene(&scene, "kernel k 1200-1300 #1 queued_ns=+1100 occupancy=0.50\n");
}

TEST(a_wrong_stamp_count_and_malformed_marks_are_damage)
{
    struct scene scene = scene_begin();
    uint64_t submit = submit_zone(scene.queue, "short", 1000);
    BUILDER_UINTS(scene.queue, 1100, RECORD_QUEUE_RESULTS, submit, 0, 1, 5, 0);
    BUILDER_UINTS(scene.queue, 1200, RECORD_QUEUE_SUBMIT, 50, 8, 3, MARK_BEGIN, SCOPE_DRAW, 9);
    builder_results(scene.queue, submit_zone(scene.queue, "sound", 2000), 2100);
    struct transcript result = scene_end(&scene);
    assert_string_equal(result.events, "submit sound 2010-2020 #2\nloss 7 damaged 2\n");
    assert_string_equal(
        result.warnings,
        "the trace is damaged: some zones of a GPU queue in process 7 are malformed\n");
}

TEST(nothing_pairs_across_a_gap_and_lost_results_are_no_hang)
{
    struct scene scene = scene_begin();
    builder_gpu_begin(scene.queue, SCOPE_LABEL, "before", 1005);
    run(scene.queue, 1000, 1100);
    uint64_t submit = submit_zone(scene.queue, "results dropped", 2000);
    builder_flush(scene.queue);
    builder_results(scene.queue, submit, 2100);
    builder_drop(scene.queue);
    builder_gpu_end(scene.queue, SCOPE_LABEL, 3005);
    builder_results(scene.queue, submit_zone(scene.queue, "after", 3000), 3100);
    struct transcript result = scene_end(&scene);
    assert_string_equal(result.events,
                        "submit after 3010-3020 #3\nloss 7 damaged 3\nloss 7 unmatched_end 1\n");
    assert_contains(result.warnings, "some zones of a GPU queue in process 7 are missing");
}

TEST(arrows_lead_from_submits_and_to_first_waits)
{
    struct scene scene = scene_begin();
    struct builder_stream *compute = builder_queue(scene.source, GPU_API_OPENCL, "compute");
    builder_gpu_begin(scene.queue, SCOPE_SUBMIT, "producer", 1010);
    builder_gpu_zone(scene.queue, SCOPE_DRAW, "inner", 1011, 1012);
    builder_gpu_end(scene.queue, SCOPE_SUBMIT, 1020);
    run(scene.queue, 1000, 1100);
    builder_results(scene.queue, submit_zone(scene.queue, "alone", 1200), 1300);
    builder_begin(scene.thread, "submit", 990);
    builder_submitted(scene.thread, scene.queue, 1);
    builder_end(scene.thread, 1005);
    for (int64_t i = 1; i <= 2; i++) {
        builder_begin(scene.thread, "wait", 2000 * i);
        builder_waited_for(scene.thread, scene.queue, 1);
        builder_end(scene.thread, 2000 * i + 1);
        uint64_t submit = submit_zone(compute, "consumer", 2000 * i);
        builder_dependency(compute, submit, scene.queue, 1);
        if (i == 2)
            builder_dependency(compute, submit, compute, 1);
        builder_results(compute, submit, 2000 * i + 100);
    }
    assert_scene(&scene, "submit producer 1010-1020 #1 >1 >2 <3\ndraw inner 1011-1012 #1\n"
                         "submit alone 1210-1220 #2\n"
                         "submit consumer 2010-2020 #1 >4 <1\nsubmit consumer 4010-4020 #2 <4\n"
                         "cpu submit 990-1005 >3\ncpu wait 2000-2001 <2\ncpu wait 4000-4001\n");
}

TEST(queues_keep_their_last_name_and_equal_names_are_numbered)
{
    struct scene scene = scene_begin();
    struct builder_stream *probed = builder_queue(scene.source, GPU_API_VULKAN, "q");
    MARK(probed, MARK_STAMP, .result = 1010);
    run(probed, 1000, 1100);
    const char *const names[] = {"q #2", "q", "old"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct builder_stream *queue = builder_queue(scene.source, GPU_API_OPENGL, names[i]);
        builder_results(queue, submit_zone(queue, "work", 1000), 1100);
        if (i == 2) /* the eight zeros are the period */
            BUILDER_UINTS(queue, 1200, RECORD_QUEUE, 0, 0, builder_name(scene.source, "q"), 0, 0, 0,
                          0, 0, 0, 0, 0, 0, 0, 64);
    }
    const char *details = scene_end(&scene).details;
    assert_int_equal(count_occurrences(details, " device driver "), 3);
    assert_contains(details, "queue 0: opengl 'q #2'");
    assert_contains(details, "queue 1: opengl 'q'");
    assert_contains(details, "queue 2: opengl 'q #3'");
}

TEST(labels_nest_to_the_limit_in_a_record_of_many_parts)
{
    struct scene scene = scene_begin();
    builder_gpu_begin(scene.queue, SCOPE_LABEL, "outermost", 1010);
    for (unsigned i = 0; i < MAX_DEPTH + 1; i++)
        MARK(scene.queue, MARK_BEGIN, SCOPE_LABEL, i < 100000 ? test_format("%u", i) : NULL,
             .stamp = i < 100000 ? STAMP_PREVIOUS : STAMP_HIDDEN);
    MARK(scene.queue, MARK_BEGIN, SCOPE_LABEL, "too deep", .stamp = STAMP_PREVIOUS);
    for (unsigned i = 0; i < MAX_DEPTH + 2; i++)
        MARK(scene.queue, MARK_END, SCOPE_LABEL, .stamp = STAMP_PREVIOUS);
    builder_gpu_end(scene.queue, SCOPE_LABEL, 1020);
    run(scene.queue, 1000, 1100);
    const char *events = scene_end(&scene).events;
    size_t lines = 0;
    for (const char *character = events; *character; character++)
        lines += *character == '\n';
    assert_int_equal(lines, 100002);
    assert_contains(events, "label outermost 1010-1020 #1\nlabel 0 1010-1010 #1\n");
    assert_contains(events, "label 99999 1010-1010 #1\nloss 7 too_deep 1\n");
}

static bool keep_zone(void *context, const struct trace_gpu_zone *zone)
{
    *(struct trace_gpu_zone *)context = *zone;
    return true;
}

TEST(the_error_includes_that_of_the_host_clock)
{
    const char *path = scratch_path("blurred.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_bare_source(builder, 1);
    for (uint64_t ns = 0; ns <= 2000000; ns += 1000000)
        BUILDER_UINTS(builder_definitions(source), (int64_t)ns, RECORD_HOST_CLOCK, ns + 100, 600);
    struct builder_stream *queue = builder_queue(source, GPU_API_VULKAN, "q");
    builder_gpu_zone(queue, SCOPE_SUBMIT, NULL, 1005000, 1006000);
    run(queue, 1000000, 1010000);
    builder_close(builder);

    struct trace_error error;
    struct trace_gpu_zone zone = {0};
    struct trace *trace = trace_open(path, NULL, NULL, &error);
    assert_true(trace_read(trace, &(struct trace_visitor){.gpu_zone = keep_zone}, &zone, &error));
    trace_close(trace);
    assert_int_equal(zone.submit_ns, 1000400);
    assert_int_equal(zone.zone.start_ns, 1005000);
    assert_in_range(zone.error_ns, 300, 400);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zones_come_in_the_order_of_their_begins_with_all_their_fields),
        cmocka_unit_test(each_scope_has_a_kind_and_a_usual_name_and_unknown_ones_only_take_stamps),
        cmocka_unit_test(a_label_spans_submits_whose_results_come_in_any_order),
        cmocka_unit_test(marks_share_their_neighbours_stamps_across_submits),
        cmocka_unit_test(every_begin_is_one_zone_or_one_loss_or_hidden),
        cmocka_unit_test(impossible_times_are_losses),
        cmocka_unit_test(a_hang_or_a_lost_device_names_the_work_in_flight),
        cmocka_unit_test(values_add_up_and_keyed_stamps_are_arguments),
        cmocka_unit_test(a_keyed_stamp_is_no_edge_and_doubles_annotate_a_submits_zone),
        cmocka_unit_test(a_wrong_stamp_count_and_malformed_marks_are_damage),
        cmocka_unit_test(nothing_pairs_across_a_gap_and_lost_results_are_no_hang),
        cmocka_unit_test(arrows_lead_from_submits_and_to_first_waits),
        cmocka_unit_test(queues_keep_their_last_name_and_equal_names_are_numbered),
        cmocka_unit_test(labels_nest_to_the_limit_in_a_record_of_many_parts),
        cmocka_unit_test(the_error_includes_that_of_the_host_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
