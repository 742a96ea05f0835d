/* Whole programs: a traced malloc(), Vulkan's callbacks, C++, a late writer, and the sample. */
#include "tests/api/round_trip.h"
#include "tests/support/vulkan_stack.h"

#include <stdlib.h>
#include <string.h>

static struct command helper(const char *name, const char *needs)
{
    const char *path = path_in_build(test_format("tests/bin/%s", name));
    if (!file_exists(path))
        test_skip("%s was not built: it needs %s", name, needs);
    struct command command = {0};
    command_add(&command, path);
    return command;
}

static const struct timeline *record(struct command *command)
{
    const char *trace = command_record(command);
    command_run_ok(command);
    return trip_load(trace);
}

static void malloc_itself_can_be_traced(void **state)
{
    (void)state;
#ifdef TEST_SANITIZER_OWNS_MALLOC
    test_skip("the sanitizer replaces malloc() itself");
#endif
    struct command command = helper("api_traced_malloc", "nothing");
    command.timeout_s = 120;
    const struct timeline *timeline = record(&command);
    assert_int_equal(count(timeline, "memory", "'action':'alloc', 'size':12345, 'zone':'malloc'"),
                     8000);
    assert_int_equal(count(timeline, "memory", "'action':'free', 'size':12345"), 8000);
    assert_int_equal(count(timeline, "cpu_zone", "'unfinished':true"), 0);
    assert_int_equal(count(timeline, "cpu_zone", "'depth':1"), 0);
    assert_true(array_size(timeline_only(timeline, .name = "stack"), "stack") > 0);
    /* What the recorder's own calls allocated is unknown when it is freed. */
    assert_int_equal(timeline_losses(timeline, NULL),
                     timeline_losses(timeline, "reentered") +
                         timeline_losses(timeline, "unknown_free"));
}

static void an_allocator_may_hold_its_lock_across_fork(void **state)
{
    (void)state;
#ifdef TEST_SANITIZER_OWNS_MALLOC
    test_skip("the sanitizer replaces malloc() itself");
#endif
    static const char *const works[] = {"threads", "queue", "stacks"};
    /* qemu hangs on a lock of its own in a child that was forked while a thread started. */
    const size_t first = getenv("GPUZONE_TEST_EMULATOR") ? 1 : 0;
    for (size_t i = 2 * first; i < 2 * COUNT_OF(works); i++) {
        struct command command = helper("api_locked_heap", "nothing");
        command_add(&command, i % 2 ? "early" : "late", works[i / 2]);
        command_record(&command);
        command_run_ok(&command);
    }
}

static void a_vulkan_driver_allocates_through_the_callbacks(void **state)
{
    (void)state;
    struct command command = helper("api_vulkan_program", "Vulkan");
    command_use_driver(&command, "lavapipe");
    command_hide_layer(&command);
    const struct timeline *timeline = record(&command);
    size_t events = timeline_count(timeline, .type = "memory", .name = "outer");
    assert_true(events > 10);
    assert_int_equal(timeline_count(timeline, .type = "memory", .name = "inner"), events);
    expect(timeline_nth(timeline, events - 1, .type = "memory", .name = "outer"),
           "'action':'free', 'size':77777, 'bytes_in_use':0");
    assert_no_loss(timeline);
}

static void cpp_scopes_strings_and_locks_arrive(void **state)
{
    (void)state;
    struct command command = helper("api_cpp_program", "a C++ compiler");
    const struct timeline *timeline = record(&command);
    find(timeline, "cpu_zone", "'name':'throws', 'depth':0, 'unfinished':false");
    find(timeline, "cpu_zone", "'name':'caught', 'depth':0");
    yajl_val named =
        find(timeline, "cpu_zone", "'depth':1, 'text':'view', 'args':{'wide':'\u20ac'}");
    assert_int_equal(strspn(event_string(named, "name"), "n"), 40);
    yajl_val request = timeline_only(timeline, .type = "slice", .name = "request");
    assert_int_not_equal(event_integer(request, "tid"), event_integer(request, "end_tid"));
    yajl_val reading = timeline_only(timeline, .type = "lock_hold", .name = "shared");
    expect(reading, "'shared':true");
    assert_true(
        event_encloses(timeline_only(timeline, .type = "lock_hold", .name = "recursive"), reading));
    expect(timeline_only(timeline, .type = "lock_wait"), "'obtained':false, 'holders':[{'tid':%d}]",
           (int)event_integer(reading, "tid"));
    find(timeline, "cpu_zone", "'name':'draw', 'text':'throws', 'depth':2");
    assert_no_loss(timeline);
}

static void a_hitch_waits_for_a_late_writer(void **state)
{
    (void)state;
    struct command command = helper("api_no_writer", "nothing");
    const char *folder = scratch_folder();
    command_set(&command, "GPUZONE", "1");
    command_set(&command, "GPUZONE_OUTPUT", test_format("%s/t.gpuz", folder));
    command_set(&command, "GPUZONE_KEEP", "2M");
    command_set(&command, "GPUZONE_ON_HITCH", "20ms");
    assert_contains(command_run_ok(&command).err, "no writer thread");
    struct outcome found = run_gpuzone("stats", test_format("%s/t-snapshot-1.gpuz", folder));
    assert_string_equal(found.err, "");
    assert_contains(found.out, "the slow part");
    assert_lacks(run_gpuzone("stats", test_format("%s/t.gpuz", folder)).out, "the slow part");
}

static void the_sample_tells_its_whole_story(void **state)
{
    (void)state;
    struct command command = {0};
    command_add(&command, TEST_JOBS, "5");
    const struct timeline *timeline = record(&command);
    assert_int_equal(timeline_count(timeline, .type = "frame", .name = "frame"), 5);
    assert_int_equal(count(timeline, "cpu_zone", "'name':'animate', 'category':'game'"), 5 * 8);
    assert_int_equal(count(timeline, "cpu_zone", "'unfinished':true"), 0);
    timeline_each (job, timeline, .type = "cpu_zone", .name = "job") {
        assert_non_null(event_field(job, "fiber_id"));
        assert_int_equal(array_size(job, "flows_in"), 1);
    }
    static const char *const types[] = {"slice",     "counter",   "message", "memory",
                                        "lock_hold", "fiber_run", "info",    "instant"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        assert_true(timeline_count(timeline, .type = types[i]) > 0);
    assert_no_loss(timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(malloc_itself_can_be_traced),
        cmocka_unit_test(an_allocator_may_hold_its_lock_across_fork),
        cmocka_unit_test(a_vulkan_driver_allocates_through_the_callbacks),
        cmocka_unit_test(cpp_scopes_strings_and_locks_arrive),
        cmocka_unit_test(a_hitch_waits_for_a_late_writer),
        cmocka_unit_test(the_sample_tells_its_whole_story),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
