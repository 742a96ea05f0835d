/* Following a growing trace gives each event of the finished one once. */
#include "tests/window/event_list.h"

#include "format/file.h"
#include "trace/window/follower.h"

#include <stdio.h>
#include <time.h>

static struct event_list whole_list(const char *path)
{
    struct trace *trace = trace_open(path, NULL, NULL, &(struct trace_error){0});
    const struct event_list list = event_list_read(trace, INT64_MIN, INT64_MAX);
    trace_close(trace);
    return list;
}

static void follow(struct trace_follower *follower, struct event_list *list)
{
    struct trace_error error;
    if (!trace_follow(follower, &trace_forwarding_visitor, list, &error))
        test_fail("%s", error.message);
}

/* The copy grows by a twentieth at a time, and so mostly ends within a block. */
static void assert_replay_is_whole(const char *arguments)
{
    const char *path = scratch_path("run.gpuz"), *copy = scratch_path("copy.gpuz");
    const struct command command = short_frames_command(path, arguments);
    command_run_ok(&command);
    size_t size;
    const char *bytes = file_read(path, &size);
    struct trace_follower *follower = trace_follower_create(copy);
    struct event_list list = event_list_start(INT64_MIN, INT64_MAX);
    for (size_t step = 1; step <= 20; step++) {
        assert_false(trace_follower_has_ended(follower));
        file_write(copy, bytes, size * step / 20);
        const size_t before = list.events.count;
        follow(follower, &list);
        assert_true(step != 10 || before > 0);
    }
    assert_true(trace_follower_has_ended(follower));
    follow(follower, &list);
    trace_follower_destroy(follower);
    assert_same_events(whole_list(path), list, ANY_TIMES);
}

static void each_event_comes_once_wherever_the_file_ends(void **state)
{
    (void)state;
    assert_replay_is_whole("40000 run counters slices paced");
    assert_replay_is_whole("20000 run memory fibers paced");
}

static void assert_running_program_is_followed(const char *arguments)
{
    const char *path = scratch_path("run.gpuz");
    const struct command command = short_frames_command(path, arguments);
    const struct process process = command_start(&command);
    struct trace_follower *follower = trace_follower_create(path);
    struct event_list list = event_list_start(INT64_MIN, INT64_MAX);
    size_t size = 0;
    for (int waits = 0; !trace_follower_has_ended(follower); waits++) {
        assert_true(waits < 60000);
        nanosleep(&(struct timespec){0, 5000000}, NULL);
        if (size > sizeof(struct file_header))
            follow(follower, &list);
        else if (file_exists(path))
            file_read(path, &size);
    }
    process_wait(&process);
    trace_follower_destroy(follower);
    assert_same_events(whole_list(path), list, ANY_TIMES);
}

static void a_running_program_is_followed_to_its_end_or_its_death(void **state)
{
    (void)state;
    assert_running_program_is_followed("60000 run gpu counters paced");
    assert_running_program_is_followed("60000 run gpu calibrated paced killed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_event_comes_once_wherever_the_file_ends),
        cmocka_unit_test(a_running_program_is_followed_to_its_end_or_its_death),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
