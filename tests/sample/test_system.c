/* What --sample records besides stacks, what it counts as lost, and what it says when refused. */
#include "tests/sample/sampled.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RECORD "\"$0\" record -o t.gpuz --sample "
#define MS INT64_C(1000000)

static int64_t tid_of(const struct timeline *timeline, const char *name)
{
    return event_integer(timeline_only(timeline, .type = "thread", .name = name), "tid");
}

struct schedule {
    int64_t first_ns;
    int64_t last_ns;
    int64_t on_core_ns;
    int64_t asleep_ns;
};

/* Also checks that the thread goes on and off a core by turns, and in the end exits. */
static struct schedule schedule_of(const struct timeline *timeline, int64_t tid)
{
    struct schedule schedule = {0};
    const char *state = "new";
    timeline_each (event, timeline, .type = "context_switch") {
        const int64_t ns = event_integer(event, "time_ns");
        if (event_integer(event, "from_tid") == tid) {
            assert_string_equal(state, "running");
            state = event_string(event, "from_state");
            schedule.last_ns = ns;
            schedule.on_core_ns += ns - event_integer(event, "from_since_ns");
        } else if (event_integer(event, "to_tid") == tid) {
            assert_string_not_equal(state, "running");
            if (strcmp(state, "new") == 0)
                schedule.first_ns = ns;
            if (strcmp(state, "sleeping") == 0)
                schedule.asleep_ns += ns - event_integer(event, "to_since_ns");
            state = "running";
        }
    }
    assert_string_equal(state, "exited");
    assert_true(schedule.on_core_ns + schedule.asleep_ns <= schedule.last_ns - schedule.first_ns);
    return schedule;
}

static void assert_threads_are_told_apart(const struct timeline *timeline, size_t hz)
{
    const struct schedule spinner = schedule_of(timeline, tid_of(timeline, "spinner"));
    const struct schedule sleeper = schedule_of(timeline, tid_of(timeline, "sleeper"));
    assert_true(spinner.on_core_ns >= 145 * MS);
    assert_true(spinner.asleep_ns >= 90 * MS);
    assert_true(sleeper.asleep_ns >= 245 * MS);
    assert_stacks(timeline, "*<hot<spinner<*", 90 * hz / 1000);
    assert_in_range(count_stacks(timeline, "*<sleeper<*"), 0, 5);
    assert_no_loss(timeline);
}

static void assert_machine_is_described(const struct timeline *timeline)
{
    assert_int_equal(timeline_count(timeline, .type = "core"), sysconf(_SC_NPROCESSORS_ONLN));
    double busy_ns = 0;
    int64_t last_ns = event_integer(timeline_nth(timeline, 0, .type = "process"), "start_ns");
    int64_t interval_ns = 0;
    timeline_each (event, timeline, .type = "load") {
        const double share = event_number(event, "busy_share");
        assert_true(share >= 0 && share <= 1);
        if (event_integer(event, "time_ns") != last_ns)
            interval_ns = event_integer(event, "time_ns") - last_ns;
        last_ns = event_integer(event, "time_ns");
        if (event_field(event, "core"))
            busy_ns += share * (double)interval_ns;
    }
    /* The program burnt 150 ms or more, and the kernel counts in steps of 10 ms. */
    assert_true(busy_ns >= 75e6);
}

static void a_sleeping_thread_is_off_its_core(void **state)
{
    (void)state;
    struct sampled run = sample(RECORD "\"$1\" threads");
    assert_threads_are_told_apart(&run.timeline, 1000);
    assert_machine_is_described(&run.timeline);
    timeline_free(&run.timeline);
}

static void an_ordinary_user_gets_stacks_and_switches(void **state)
{
    (void)state;
    struct sampled run = sample_as_user(PROGRAM, "--sample=100 ./" PROGRAM_NAME " threads");
    assert_threads_are_told_apart(&run.timeline, 100);
    if (strtol(file_read("/proc/sys/kernel/perf_event_paranoid", NULL), NULL, 10) == 2)
        assert_contains(run.said, "no samples of time in the kernel: kernel.perf_event_paranoid is "
                                  "2, and must be 1 or less\n");
    assert_int_equal(count_occurrences(run.said, "no wake-ups"),
                     timeline_count(&run.timeline, .type = "wakeup") == 0);
    timeline_free(&run.timeline);
}

static void without_perf_events_the_rest_is_recorded(void **state)
{
    (void)state;
    struct sampled run = run_sampled(test_format("\"$1\" forbid " RECORD
                                                 "sh -c '\"$0\" callers; \"$1\"' \"$1\" '%s'",
                                                 path_in_build("tests/bin/sample_zones")));
    assert_int_equal(count_occurrences(run.said, "no call stacks, context switches, wake-ups or"),
                     1);
    assert_true(strstr(run.said, "seccomp") || strstr(run.said, "must be 2 or less"));
    assert_int_equal(timeline_count(&run.timeline, .type = "sample"), 0);
    timeline_only(&run.timeline, .type = "cpu_zone", .name = "work");
    assert_machine_is_described(&run.timeline);
    timeline_free(&run.timeline);
}

static void need_mounts_of_its_own(const char *mount)
{
    if (run_program("unshare", "-m", "sh", "-c", mount).status != 0)
        test_skip("this user cannot run `%s` in a mount namespace of its own", mount);
}

static void a_wakeup_names_the_waker(void **state)
{
    (void)state;
    static const char mount[] =
        "test -d /sys/kernel/tracing/events || mount -t tracefs none /sys/kernel/tracing";
    need_mounts_of_its_own(mount);
    struct sampled run =
        sample(test_format("unshare -m sh -c '%s; " RECORD "\"$1\" threads' \"$0\" \"$1\"", mount));
    const int64_t spinner = tid_of(&run.timeline, "spinner");
    size_t by_spinner = 0;
    timeline_each (event, &run.timeline, .type = "wakeup") {
        const int64_t tid = event_integer(event, "tid");
        const int64_t waker = event_integer(event, "waker_tid");
        by_spinner += tid == tid_of(&run.timeline, "sleeper") && waker == spinner;
    }
    assert_in_range(by_spinner, 1, 5);
    timeline_only(&run.timeline, .type = "process");
    timeline_free(&run.timeline);
}

/* The meter is a made-up one, whose counter wraps. The program turns it into a pipe, and so waits
 * for a reading. What it uses after that, only a reading at its end can show. */
static void power_is_energy_over_time(void **state)
{
    (void)state;
    need_mounts_of_its_own("mount -t tmpfs none /sys/class");
    struct sampled run = run_sampled(
        "unshare -m sh -c 'mount -t tmpfs none /sys/class; m=/sys/class/powercap/rapl:0;"
        "mkdir -p $m; echo package-0 >$m/name; echo 9000000 >$m/max_energy_range_uj;"
        "cd $m; echo 8000000 >energy_uj; mkfifo pipe; echo 2500000 >last;"
        "\"$0\" record -o \"$OLDPWD/t.gpuz\" --sample sh -c \"mv pipe energy_uj; exec 3>energy_uj;"
        "mv last energy_uj; echo 2000000 >&3\"' \"$0\"");
    double joules = 0;
    int64_t last_ns = event_integer(timeline_nth(&run.timeline, 0, .type = "process"), "start_ns");
    timeline_each (event, &run.timeline, .type = "power", .name = "package-0 (rapl:0)") {
        joules += event_number(event, "watts") *
                  (double)(event_integer(event, "time_ns") - last_ns) / 1e9;
        last_ns = event_integer(event, "time_ns");
    }
    assert_true(joules > 3.499 && joules < 3.501);
    assert_true(timeline_count(&run.timeline, .type = "power") >= 2);
    assert_lacks(run.said, "no power");
    timeline_free(&run.timeline);
}

static void a_counter_points_at_the_code_that_moved_it(void **state)
{
    (void)state;
    struct sampled run = sample(RECORD "\"$1\" faults");
    int64_t faults = 0;
    timeline_each (event, &run.timeline, .type = "sample", .name = "page faults") {
        if (strcmp(stack_text(event), "<touch_pages<") == 0)
            faults += event_integer(event, "weight");
    }
    assert_in_range(faults, 49500, 50500);
    assert_true(timeline_count(&run.timeline, .type = "sample", .name = "cycles") > 0 ||
                strstr(run.said, "no hardware counters for cycles"));
    timeline_free(&run.timeline);
}

static void what_the_kernel_dropped_is_counted(void **state)
{
    (void)state;
    struct sampled run = sample("\"$0\" record -o t.gpuz --sample=10000 \"$1\" unwatched");
    const int64_t dropped = timeline_losses(&run.timeline, "samples_dropped");
    assert_true(dropped > 0);
    assert_in_range(dropped + (int64_t)count_stacks(&run.timeline, "*"), 1200, 20000);
    assert_in_range(timeline_losses(&run.timeline, "system_events_dropped"), 1, 70000);
    assert_contains(run.said, "(samples_dropped)");
    assert_lacks(run.said, "nothing was lost");
    timeline_free(&run.timeline);
}

static void the_size_limit_holds(void **state)
{
    (void)state;
    /* The limit is on the part, which is compressed when it is joined. */
    struct sampled run =
        sample(RECORD "--max-size 1M sh -c 'until ln \"$GPUZONE_OUTPUT\"/samples.gpuz "
                      "t.gpuz.part; do sleep 0.01; done; exec \"$0\" verbose' \"$1\"");
    size_t size;
    file_read(test_format("%s.part", run.path), &size);
    assert_in_range(size, 1 << 19, 1 << 20);
    assert_true(timeline_losses(&run.timeline, "max_size") > 0);
    timeline_free(&run.timeline);
}

static void the_program_runs_as_it_would_have(void **state)
{
    (void)state;
    struct sampled run =
        run_sampled("ulimit -Sn 200; show='ulimit -Sn; ls /proc/self/fd; exit 7'; sh -c \"$show\" "
                    ">plain;" RECORD "sh -c \"$show\" >sampled; test $? = 7 && cmp plain sampled");
    timeline_free(&run.timeline);
}

static void bad_requests_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"--sample=9", "true", "from 10 to 10000"},
        {"--sample=10001", "true", "from 10 to 10000"},
        {"--sample=fast", "true", "from 10 to 10000"},
        {"--sample=", "true", "from 10 to 10000"},
        {"--", "/no/such/program", "cannot run"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *folder = scratch_folder();
        struct outcome outcome = run_gpuzone("record", "-o", test_format("%s/t.gpuz", folder),
                                             "--sample", cases[i][0], cases[i][1]);
        assert_status(&outcome, 2);
        assert_contains(outcome.err, cases[i][2]);
        assert_string_equal(run_program("ls", "-A", folder).out, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sleeping_thread_is_off_its_core),
        cmocka_unit_test(an_ordinary_user_gets_stacks_and_switches),
        cmocka_unit_test(without_perf_events_the_rest_is_recorded),
        cmocka_unit_test(a_wakeup_names_the_waker),
        cmocka_unit_test(power_is_energy_over_time),
        cmocka_unit_test(a_counter_points_at_the_code_that_moved_it),
        cmocka_unit_test(what_the_kernel_dropped_is_counted),
        cmocka_unit_test(the_size_limit_holds),
        cmocka_unit_test(the_program_runs_as_it_would_have),
        cmocka_unit_test(bad_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
