/* The parts of a timeline by themselves: lanes on many seeded random queues, and the plain form. */
#include "base/text.h"
#include "cli/export/gpu_order.h"
#include "cli/export/timeline_plain.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MAX_LANES = 512, MAX_DEPTH = 4096 };

/* Plays what is written as a viewer would. A zone's `error_ns` holds its true depth, or -1. */
struct viewer {
    struct lanes lanes;
    struct gpu_order gpu_order;
    struct {
        int64_t ends_ns[MAX_DEPTH];
        size_t depth;
        int64_t now_ns;
    } seen[MAX_LANES];
    size_t added;
    size_t ended;
    uint64_t random;
};

static void see_end(void *context, size_t lane, int64_t time_ns)
{
    struct viewer *viewer = context;
    assert_true(viewer->seen[lane].depth > 0 && time_ns >= viewer->seen[lane].now_ns);
    assert_int_equal(time_ns, viewer->seen[lane].ends_ns[--viewer->seen[lane].depth]);
    viewer->seen[lane].now_ns = time_ns;
    viewer->ended++;
}

static void see_zone(void *context, const struct trace_gpu_zone *gpu, const struct lane_slice *span)
{
    struct viewer *viewer = context;
    size_t lane = lanes_add(&viewer->lanes, span);
    assert_true(lane < MAX_LANES && viewer->seen[lane].depth < MAX_DEPTH);
    assert_true(gpu->zone.start_ns >= viewer->seen[lane].now_ns);
    if (gpu->error_ns >= 0)
        assert_int_equal(viewer->seen[lane].depth, gpu->error_ns);
    viewer->seen[lane].now_ns = gpu->zone.start_ns;
    viewer->seen[lane].ends_ns[viewer->seen[lane].depth++] = gpu->zone.end_ns;
}

static int set_up(void **state)
{
    struct viewer *viewer = allocated(calloc(1, sizeof *viewer));
    viewer->lanes = (struct lanes){.write_end = see_end, .context = viewer};
    viewer->gpu_order = (struct gpu_order){.write = see_zone, .context = viewer};
    viewer->random = 1;
    *state = viewer;
    return 0;
}

static int tear_down(void **state)
{
    free(*state);
    return 0;
}

static int64_t below(struct viewer *viewer, int64_t limit)
{
    viewer->random = viewer->random * 6364136223846793005u + 1442695040888963407u;
    return (int64_t)(viewer->random >> 33) % limit;
}

static void add(struct viewer *viewer, const char *kind, uint64_t submit, int64_t start_ns,
                int64_t end_ns, int64_t depth)
{
    static const struct trace_queue queue = {.api = "vulkan"};
    const struct trace_gpu_zone zone = {.zone = {.start_ns = start_ns, .end_ns = end_ns},
                                        .queue = &queue,
                                        .kind = kind,
                                        .submit = submit,
                                        .error_ns = depth};
    gpu_order_add(&viewer->gpu_order, &zone);
    viewer->added++;
    assert_true(viewer->gpu_order.held.count < 100000);
}

static size_t finish(struct viewer *viewer)
{
    gpu_order_finish(&viewer->gpu_order);
    lanes_finish(&viewer->lanes);
    assert_int_equal(viewer->ended, viewer->added);
    return viewer->lanes.all.count;
}

/* In so few nanoseconds that most edges coincide and many zones have no length. */
static void add_tree(struct viewer *viewer, uint64_t submit, int64_t start_ns, int64_t end_ns,
                     int level, int depth)
{
    static const char *const kinds[] = {"submit", "command_buffer", "label", "pass", "draw"};
    add(viewer, kinds[level], submit, start_ns, end_ns, depth);
    for (int64_t left = level < 4 ? below(viewer, 4) : 0; left > 0; left--) {
        int64_t child_start_ns = start_ns + below(viewer, 2) * below(viewer, end_ns - start_ns + 1);
        start_ns = child_start_ns + below(viewer, end_ns - child_start_ns + 1);
        add_tree(viewer, submit, child_start_ns, start_ns, level + 1, depth + 1);
    }
}

static void nested_work_keeps_its_true_depth_in_one_lane(void **state)
{
    struct viewer *viewer = *state;
    int64_t now_ns = 0;
    for (uint64_t submit = 1; submit <= 10000; submit++) {
        int64_t start_ns = now_ns + below(viewer, 2);
        now_ns = start_ns + below(viewer, 12);
        add_tree(viewer, submit, start_ns, now_ns, 0, 0);
    }
    assert_int_equal(finish(viewer), 1);
}

static void labels_that_arrive_after_their_submits_still_hold_them(void **state)
{
    struct viewer *viewer = *state;
    for (int64_t frame = 0; frame < 4000; frame++) {
        uint64_t first = (uint64_t)frame * 3 + 1;
        for (int64_t i = 0; i < 3; i++)
            add_tree(viewer, first + (uint64_t)i, frame * 30 + i * 10, frame * 30 + i * 10 + 9, 0,
                     1);
        add(viewer, "label", first, frame * 30, frame * 30 + 29, 0);
    }
    add(viewer, "label", 1, 0, 200000, 0); /* too late for the flame */
    assert_int_equal(finish(viewer), 2);
}

static void lanes_follow_the_overlap_and_not_the_length(void **state)
{
    struct viewer *viewer = *state;
    for (int64_t i = 0; i < 100000; i++)
        add(viewer, "kernel", (uint64_t)i + 1, i, i + 100, 0);
    assert_int_equal(finish(viewer), 100);
}

static void any_zones_in_any_order_keep_their_times(void **state)
{
    static const char *const kinds[] = {"submit", "command_buffer", "zone", "pass", "transfer"};
    struct viewer *viewer = *state;
    for (int64_t i = 0; i < 100000; i++) {
        int64_t start_ns = below(viewer, 1000) ? i + below(viewer, 50) : below(viewer, i + 1);
        const char *kind = kinds[below(viewer, 5)];
        uint64_t submit = (uint64_t)below(viewer, 3);
        add(viewer, kind, submit, start_ns, start_ns + below(viewer, 20), -1);
    }
    assert_in_range(finish(viewer), 2, 64);
}

static void note_track(void *text, const struct timeline_track *track,
                       const struct track_labels *labels)
{
    (void)track;
    text_append(text, " ", "[%s]", labels->name);
}

static void note_event(void *text, const struct timeline_track *track,
                       const struct track_event *event)
{
    (void)track;
    text_append(text, " ", "%s@%" PRId64, event->name ? event->name : "end", event->time_ns);
    for (const struct trace_argument *a = event->arguments;
         a && a < event->arguments + event->argument_count; a++) {
        if (a->type == TRACE_STRING)
            text_append(text, " ", "%s=%s", a->key, a->string_value);
        else
            text_append(text, " ", "%s=%" PRId64, a->key, a->signed_value);
    }
}

static void the_plain_form_shows_any_kind_with_its_fields(void **state)
{
    (void)state;
    static const struct timeline_writer writer = {.track = note_track, .event = note_event};
    static const struct trace_process process;
    static const struct trace_thread thread = {.process = &process, .name = "main"};
    char *text = NULL;
    struct timeline_tracks tracks = {.writer = &writer, .context = &text};
    struct map groups = {0};
    plain_form_draw(
        &tracks, &groups, TRACE_EVENT_memory,
        &(struct trace_memory){0, "heap", &thread, 7, NULL, TRACE_FREE, 5, 16, 8, 0, 0});
    plain_form_draw(&tracks, &groups, TRACE_EVENT_thread_time,
                    &(struct trace_thread_time){&thread, 10, 30, 15, 2, 1, -1});
    timeline_tracks_finish(&tracks);
    assert_string_equal(text, "[memory: main] heap@5 action=free tid=7 address=16 size=8 "
                              "bytes_in_use=0 live_count=0 [thread_time: main] thread_time@10 "
                              "cpu_ns=15 sleeps=2 preemptions=1 end@30");
    map_clear(&groups);
    free(text);
}

int main(void)
{
#define LANES_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        LANES_TEST(nested_work_keeps_its_true_depth_in_one_lane),
        LANES_TEST(labels_that_arrive_after_their_submits_still_hold_them),
        LANES_TEST(lanes_follow_the_overlap_and_not_the_length),
        LANES_TEST(any_zones_in_any_order_keep_their_times),
        cmocka_unit_test(the_plain_form_shows_any_kind_with_its_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
