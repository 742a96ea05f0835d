/* The readings of a thread's CPU clock that come with frames, and with other threads' zones. */
#include "tests/api/round_trip.h"

#include <errno.h>
#include <gpuzone/gpuzone.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { STRETCH_NS = 4000000, GAP_NS = 500000 };

static int64_t cpu_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void work(void *unused)
{
    (void)unused;
    for (const int64_t end_ns = cpu_now_ns() + STRETCH_NS; cpu_now_ns() < end_ns;)
        continue;
}

/* One frame of work and one of sleep. Returns the CPU time of the second, and a little more. */
static int64_t work_then_sleep(void)
{
    gpuzone_frame_mark();
    work(NULL);
    const int64_t start_ns = cpu_now_ns();
    gpuzone_frame_mark();
    usleep(STRETCH_NS / 1000);
    gpuzone_frame_mark();
    return cpu_now_ns() - start_ns;
}

static void assert_work_then_sleep(const struct timeline *timeline, int tid, int64_t sleep_cpu_ns)
{
    const size_t readings = timeline_count(timeline, .type = "thread_time");
    assert_in_range(readings, 2, 3);
    yajl_val work = timeline_nth(timeline, readings - 2, .type = "thread_time");
    yajl_val sleep = timeline_nth(timeline, readings - 1, .type = "thread_time");
    expect(work, "'tid':%d", tid);
    assert_true(event_integer(work, "cpu_ns") >= STRETCH_NS * 9 / 10);
    assert_true(event_integer(sleep, "cpu_ns") <= sleep_cpu_ns);
    assert_true(event_integer(sleep, "sleeps") >= 1);
    assert_int_equal(count(timeline, "frame", "'tid':%d", tid), 3);
}

static void each_recording_tells_work_from_sleep(void **state)
{
    (void)state;
    for (int recording = 0; recording < 2; recording++) {
        trip_start();
        const int64_t sleep_cpu_ns = work_then_sleep();
        assert_work_then_sleep(trip_finish(), getpid(), sleep_cpu_ns);
    }
}

static void forked_child_has_a_clock_of_its_own(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    const gpuzone_options options = {.struct_size = sizeof options,
                                     .output_path = test_format("%s/%%p.gpuz", folder)};
    assert_int_equal(gpuzone_start(&options), GPUZONE_OK);
    gpuzone_frame_mark();
    const pid_t child = fork();
    if (child == 0) {
        work_then_sleep();
        _exit((int)gpuzone_stop());
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(gpuzone_stop(), GPUZONE_OK);
    assert_int_equal(status, 0);
    assert_work_then_sleep(trip_load(test_format("%s/%d.gpuz", folder, child)), child, INT64_MAX);
}

static void quick_frames_share_readings_and_keep_errno(void **state)
{
    (void)state;
    trip_start();
    const long long start_ns = now_ns();
    for (int i = 0; i < 5000; i++) {
        errno = EDOM;
        gpuzone_frame_mark();
        assert_int_equal(errno, EDOM);
    }
    /* The gap is by a first estimate of the tick counter's rate. */
    const long long most = (now_ns() - start_ns) / (GAP_NS / 2);
    assert_in_range(timeline_count(trip_finish(), .type = "thread_time"), 0, most);
}

static void thread_without_events_counts_among_the_others(void **state)
{
    (void)state;
    trip_start();
    gpuzone_frame_mark();
    on_other_thread(work, NULL);
    gpuzone_frame_mark();
    const struct timeline *timeline = trip_finish();
    int64_t others_ns = 0;
    timeline_each (time, timeline, .type = "thread_time")
        others_ns += event_integer(time, "others_cpu_ns");
    assert_true(others_ns >= STRETCH_NS * 9 / 10);
}

enum { ROUNDS = 10, SHORT_ZONES = 100000 };

static atomic_int workers_left;

static void *work_and_sleep_in_zones(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        GPUZONE_BEGIN("work");
        work(NULL);
        GPUZONE_END();
        GPUZONE_BEGIN("sleep");
        usleep(STRETCH_NS / 1000);
        GPUZONE_END();
    }
    workers_left--;
    return unused;
}

static const struct timeline *record_beside_frames(void *(*run)(void *))
{
    trip_start();
    workers_left = 1;
    const pthread_t worker = thread_start(run, NULL);
    while (workers_left) {
        gpuzone_frame_mark();
        usleep(1000);
    }
    pthread_join(worker, NULL);
    return trip_finish();
}

/* How many of the zones lie within one interval that is mostly work, or mostly not. */
static size_t zones_shown_as(const struct timeline *timeline, const char *name, bool is_work)
{
    size_t shown = 0;
    timeline_each (zone, timeline, .type = "cpu_zone", .name = name) {
        const int64_t middle_ns =
            (event_integer(zone, "start_ns") + event_integer(zone, "end_ns")) / 2;
        timeline_each (time, timeline, .type = "thread_time") {
            const bool has_worked = event_integer(time, "cpu_ns") > STRETCH_NS / 2;
            const bool has_slept = event_integer(time, "sleeps") > 0;
            shown += event_integer(time, "tid") == event_integer(zone, "tid") &&
                     event_integer(time, "start_ns") <= middle_ns &&
                     event_integer(time, "end_ns") > middle_ns && has_worked == is_work &&
                     has_slept != is_work;
        }
    }
    return shown;
}

static void worker_with_only_zones_tells_work_from_sleep(void **state)
{
    (void)state;
    const struct timeline *timeline = record_beside_frames(work_and_sleep_in_zones);
    assert_in_range(zones_shown_as(timeline, "work", true), ROUNDS / 2, ROUNDS);
    assert_in_range(zones_shown_as(timeline, "sleep", false), ROUNDS / 2, ROUNDS);
}

static int inline_again_count;

static void *record_short_zones(void *unused)
{
    for (int i = 0; i < SHORT_ZONES; i++) {
        if (i % 2000 == 1000)
            usleep(1000);
        GPUZONE_BEGIN("short");
        GPUZONE_END();
        if (i % 2000 == 1100)
            inline_again_count += __atomic_load_n(&gpuzone_chunk_v1->limit, __ATOMIC_RELAXED) != 0;
    }
    workers_left--;
    return unused;
}

static void worker_with_short_zones_loses_none_and_goes_on_inline(void **state)
{
    (void)state;
    const struct timeline *timeline = record_beside_frames(record_short_zones);
    assert_int_equal(timeline_count(timeline, .type = "cpu_zone"), SHORT_ZONES);
    /* None at all is a machine whose counter is not trusted. */
    if (inline_again_count)
        assert_in_range(inline_again_count, SHORT_ZONES / 2000 * 8 / 10, SHORT_ZONES / 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_recording_tells_work_from_sleep),
        cmocka_unit_test(forked_child_has_a_clock_of_its_own),
        cmocka_unit_test(quick_frames_share_readings_and_keep_errno),
        cmocka_unit_test(thread_without_events_counts_among_the_others),
        cmocka_unit_test(worker_with_only_zones_tells_work_from_sleep),
        cmocka_unit_test(worker_with_short_zones_loses_none_and_goes_on_inline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
