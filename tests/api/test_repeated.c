/* An event that is repeated takes a shorter way than the first, and must give the same. */
#include "tests/api/round_trip.h"

#include <gpuzone/events.h>

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

GPUZONE_CATEGORY(physics, "physics");

enum { PAST_A_CHUNK = 3000 };

static void arguments_keep_their_types(void **state)
{
    (void)state;
    trip_start();
    for (int i = 0; i < PAST_A_CHUNK; i++) {
        GPUZONE_SCOPE_WITH(&physics, "typed", gpuzone_bool("yes", true), gpuzone_int("index", -i),
                           gpuzone_uint("high", UINT64_MAX), gpuzone_double("real", -0.375),
                           gpuzone_pointer("at", (void *)0xbeef0), gpuzone_string("path", "a/b"));
        GPUZONE_SCOPE_WITH(NULL, "bare");
    }
    const struct timeline *timeline = trip_finish();
    int index = 0;
    timeline_each (zone, timeline, .type = "cpu_zone", .name = "typed")
        expect(zone,
               "'category':'physics', 'depth':0, 'args':{'yes':true, 'index':%d,"
               "'high':18446744073709551615, 'real':-0.375, 'at':'0xbeef0', 'path':'a/b'}",
               index--);
    assert_int_equal(index, -PAST_A_CHUNK);
    assert_int_equal(count(timeline, "cpu_zone", "'name':'bare', 'depth':1, 'category':null"),
                     PAST_A_CHUNK);
    assert_no_loss(timeline);
}

static void strings_of_every_size_come_back(void **state)
{
    (void)state;
    enum { LONGEST = 300 };
    char text[LONGEST + 1] = "";
    trip_start();
    for (size_t size = 0; size < LONGEST; text[size++] = 'x') {
        GPUZONE_SCOPE_WITH(NULL, "one", gpuzone_string("a", text));
        GPUZONE_SCOPE_WITH(NULL, "four", gpuzone_string("a", text), gpuzone_string("b", text),
                           gpuzone_sized(gpuzone_string("c", text), size / 2),
                           gpuzone_int("size", (int64_t)size));
    }
    const struct timeline *timeline = trip_finish();
    for (int size = 0; size < LONGEST; size++) {
        expect(timeline_nth(timeline, (size_t)size, .type = "cpu_zone", .name = "one"),
               "'args':{'a':'%.*s'}", size, text);
        expect(timeline_nth(timeline, (size_t)size, .type = "cpu_zone", .name = "four"),
               "'args':{'a':'%.*s', 'b':'%.*s', 'c':'%.*s', 'size':%d}", size, text, size, text,
               size / 2, text, size);
    }
    assert_no_loss(timeline);
}

static void a_key_may_change_at_its_address(void **state)
{
    (void)state;
    char key[16];
    trip_start();
    for (int i = 0; i < 12; i++) {
        snprintf(key, sizeof key, "key%.*s", i / 3 % 3, "ss");
        GPUZONE_SCOPE_WITH(NULL, "zone", gpuzone_int(key, i));
        GPUZONE_COUNTER(NULL, gpuzone_int(key, i));
    }
    const struct timeline *timeline = trip_finish();
    for (int i = 0; i < 12; i++) {
        expect(timeline_nth(timeline, (size_t)i, .type = "cpu_zone"), "'args':{'key%.*s':%d}",
               i / 3 % 3, "ss", i);
        find(timeline, "counter", "'name':'key%.*s', 'value':%d", i / 3 % 3, "ss", i);
    }
    assert_no_loss(timeline);
}

static void misuse_is_counted_each_time(void **state)
{
    (void)state;
    static gpuzone_site site = {"many", "", "", 0, 0};
    gpuzone_attribute too_many[66] = {0};
    for (int i = 0; i < 65; i++)
        too_many[i] = gpuzone_string("key", "");
    trip_start();
    for (int i = 0; i < 3; i++) {
        gpuzone_close_v1(gpuzone_open_v1(NULL, &site, too_many), NULL);
        GPUZONE_SCOPE_WITH(NULL, "no key", gpuzone_int("index", i), gpuzone_int(NULL, i));
        GPUZONE_SCOPE_WITH(NULL, "no text", gpuzone_string("path", (const char *)NULL));
        GPUZONE_COUNTER(NULL, gpuzone_double("heat", 1));
        GPUZONE_COUNTER(NULL, gpuzone_double("heat", INFINITY));
        GPUZONE_COUNTER(NULL, gpuzone_string("heat", "high"));
    }
    const struct timeline *timeline = trip_finish();
    assert_int_equal(timeline_count(timeline, .type = "cpu_zone"), 9);
    assert_int_equal(timeline_count(timeline, .type = "counter"), 3);
    assert_int_equal(timeline_losses(timeline, "bad_argument"), 12);
    assert_int_equal(timeline_losses(timeline, "not_finite"), 3);
}

static void counters_keep_their_types(void **state)
{
    (void)state;
    trip_start();
    for (int i = 0; i < PAST_A_CHUNK; i++) {
        GPUZONE_COUNTER(&physics, gpuzone_int("debt", -i));
        GPUZONE_COUNTER(NULL, gpuzone_double("share", 0.25));
        GPUZONE_COUNTER(NULL, gpuzone_uint("huge", (uint64_t)1 << 63));
        GPUZONE_COUNTER(NULL, gpuzone_bool("is", true));
    }
    const struct timeline *timeline = trip_finish();
    int value = 0;
    timeline_each (counter, timeline, .type = "counter", .name = "debt")
        expect(counter, "'value':%d, 'category':'physics'", value--);
    assert_int_equal(value, -PAST_A_CHUNK);
    assert_int_equal(count(timeline, "counter", "'name':'share', 'value':0.25, 'category':null"),
                     PAST_A_CHUNK);
    assert_int_equal(count(timeline, "counter", "'name':'huge', 'value':9223372036854775808.0"),
                     PAST_A_CHUNK);
    assert_int_equal(count(timeline, "counter", "'name':'is', 'value':1"), PAST_A_CHUNK);
    assert_no_loss(timeline);
}

enum { THREADS = 4, TURNS = 5000 };

static void *count_up(void *total)
{
    static atomic_flag is_taken = ATOMIC_FLAG_INIT;
    for (int i = 0; i < TURNS; i++) {
        while (atomic_flag_test_and_set_explicit(&is_taken, memory_order_acquire))
            continue;
        GPUZONE_COUNTER(NULL, gpuzone_int("total", ++*(int *)total));
        atomic_flag_clear_explicit(&is_taken, memory_order_release);
    }
    return NULL;
}

static void a_counter_that_threads_share_keeps_its_order(void **state)
{
    (void)state;
    int total = 0;
    trip_start();
    count_up(&total);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = thread_start(count_up, &total);
    count_up(&total);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    const struct timeline *timeline = trip_finish();
    int64_t *times_ns = test_calloc((size_t)total + 1, sizeof *times_ns);
    assert_int_equal(timeline_count(timeline, .type = "counter"), (THREADS + 2) * TURNS);
    timeline_each (counter, timeline, .type = "counter")
        times_ns[event_integer(counter, "value")] = event_integer(counter, "time_ns");
    for (int value = 1; value <= total; value++)
        assert_true(times_ns[value] >= times_ns[value - 1]);
    test_free(times_ns);
    assert_no_loss(timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_keep_their_types),
        cmocka_unit_test(strings_of_every_size_come_back),
        cmocka_unit_test(a_key_may_change_at_its_address),
        cmocka_unit_test(misuse_is_counted_each_time),
        cmocka_unit_test(counters_keep_their_types),
        cmocka_unit_test(a_counter_that_threads_share_keeps_its_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
