/* What gpu_zone_begin() and gpu_zone_end() promise on every API. */
#include "tests/contract/adapter.h"
#include "tests/contract/cases.h"
#include "tests/contract/pauses.h"
#include "tests/support/await.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MANY = 3000, THREADS = 3, EACH = 20, LIVES = 5 };

static gpuzone_site site = {"", "contract.c", "scenario", 42, 0};

static void zone_around_work(struct target *target, const char *name)
{
    adapter_zone_begin(target, name, &site);
    adapter_work(target);
    adapter_zone_end(target);
}

static void finish_and_close(struct target *target)
{
    adapter_finish(target);
    adapter_close(target);
}

static void one_zone(void)
{
    char name[] = "a \"zone\", 100% \xe5\xbd\xb1";
    struct target *target = adapter_open();
    usleep(2000);
    child_tell("before", child_now_ns());
    adapter_zone_begin(target, name, &site);
    memset(name, 'x', sizeof name - 1);
    adapter_work(target);
    adapter_zone_end(target);
    adapter_finish(target);
    child_tell("after", child_now_ns());
    usleep(2000);
    adapter_close(target);
}

static void check_one_zone(const struct run *run)
{
    yajl_val zone = only_gpu_zone(run, .kind = "zone");
    assert_string_equal(event_string(zone, "name"), "a \"zone\", 100% \xe5\xbd\xb1");
    assert_string_equal(event_string(zone, "api"), adapter_api);
    assert_string_equal(event_string(zone, "file"), site.file);
    assert_string_equal(event_string(zone, "function"), site.function);
    assert_int_equal(event_integer(zone, "line"), site.line);
    assert_int_equal(event_integer(zone, "pid"), run->outcome.pid);
    assert_int_equal(event_integer(zone, "submit_tid"), run->outcome.pid);
    timeline_only(&run->timeline, .type = "queue", .name = event_string(zone, "queue"));

    assert_not_after(zone, run_told(run, "before", 0), event_integer(zone, "submit_ns"));
    assert_true(event_integer(zone, "submit_ns") <= event_integer(zone, "start_ns"));
    assert_true(event_duration_ns(zone) > 0);
    assert_not_after(zone, event_integer(zone, "end_ns"), run_told(run, "after", 0));
}

static void nested_zones(void)
{
    struct target *target = adapter_open();
    adapter_zone_begin(target, "outer", &site);
    zone_around_work(target, "first");
    adapter_flush(target);
    zone_around_work(target, "second");
    adapter_zone_end(target);
    finish_and_close(target);
}

static void check_nested_zones(const struct run *run)
{
    yajl_val outer = only_gpu_zone(run, .name = "outer");
    yajl_val first = only_gpu_zone(run, .name = "first");
    yajl_val second = only_gpu_zone(run, .name = "second");
    assert_true(event_encloses(outer, first));
    assert_true(event_encloses(outer, second));
    assert_true(event_integer(first, "end_ns") <= event_integer(second, "start_ns"));
}

static void empty_zone(void)
{
    struct target *target = adapter_open();
    adapter_zone_begin(target, "kept", &site);
    adapter_zone_end(target);
    finish_and_close(target);
}

static void check_kept(const struct run *run)
{
    yajl_val zone = only_gpu_zone(run, .kind = "zone");
    assert_string_equal(event_string(zone, "name"), "kept");
    assert_int_equal(event_integer(zone, "pid"), run->outcome.pid);
}

static void many_zones(void)
{
    struct target *target = adapter_open();
    for (int i = 0; i < MANY; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        adapter_zone_begin(target, name, &site);
        if (i % 100 == 0)
            adapter_work(target);
        adapter_zone_end(target);
        if (i % 500 == 499)
            adapter_flush(target);
    }
    finish_and_close(target);
}

static void check_many_zones(const struct run *run)
{
    yajl_val *zones = test_keep(calloc(MANY, sizeof *zones));
    assert_int_equal(gpu_zones(run, .kind = "zone"), MANY);
    timeline_each (zone, &run->timeline, .type = "gpu_zone", .kind = "zone")
        zones[strtoul(event_string(zone, "name"), NULL, 10) % MANY] = zone;
    for (size_t i = 1; i < MANY; i++)
        assert_not_after(zones[i], event_integer(zones[i - 1], "end_ns"),
                         event_integer(zones[i], "start_ns"));
}

static void stray_end(void)
{
    struct target *target = adapter_open();
    adapter_work(target);
    adapter_zone_end(target);
    zone_around_work(target, "kept");
    finish_and_close(target);
}

static void missing_end(void)
{
    struct target *target = adapter_open();
    adapter_zone_begin(target, "open", &site);
    zone_around_work(target, "kept");
    finish_and_close(target);
}

static void *use_own_target(void *name)
{
    struct target *target = adapter_open();
    for (int i = 0; i < EACH; i++) {
        zone_around_work(target, name);
        adapter_flush(target);
    }
    finish_and_close(target);
    return NULL;
}

static char thread_names[THREADS][2] = {"a", "b", "c"};

static void several_threads(void)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, use_own_target, thread_names[i]) == 0);
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
}

static void check_threads(const struct run *run)
{
    for (size_t i = 0; i < THREADS; i++) {
        const char *name = thread_names[i];
        assert_int_equal(gpu_zones(run, .name = name), EACH);
        yajl_val first = timeline_nth(&run->timeline, 0, .type = "gpu_zone", .name = name);
        timeline_each (zone, &run->timeline, .type = "gpu_zone", .kind = "zone")
            assert_int_equal(strcmp(event_string(zone, "queue"), event_string(first, "queue")) == 0,
                             strcmp(event_string(zone, "name"), name) == 0);
    }
}

static void short_lives(void)
{
    for (int i = 0; i < LIVES; i++) {
        struct target *target = adapter_open();
        zone_around_work(target, "life");
        finish_and_close(target);
    }
}

static void check_lives(const struct run *run)
{
    assert_int_equal(gpu_zones(run, .name = "life"), LIVES);
}

/* Kept where the leak checker sees it. */
static struct target *volatile living;

static void leave_target_alive(void)
{
    living = adapter_open();
    zone_around_work(living, "kept");
    adapter_finish(living);
}

static void get_killed(void)
{
    leave_target_alive();
    await_gpu_zones("zone", 1);
    raise(SIGKILL);
}

/* The child skips exit handlers, since a driver's need not survive a fork. */
static void fork_inside_zone(void)
{
    struct target *target = adapter_open();
    adapter_zone_begin(target, "kept", &site);
    adapter_work(target);
    adapter_flush(target);
    pid_t child = fork();
    if (child == 0) {
        gpuzone_stop();
        _exit(0);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    adapter_zone_end(target);
    finish_and_close(target);
}

static void record_the_middle(void)
{
    struct target *target = adapter_open();
    zone_around_work(target, "in the first recording");
    adapter_finish(target);
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
    const char *path = getenv("GPUZONE_OUTPUT");
    REQUIRE(path && unlink(path) == 0);
    zone_around_work(target, "between");
    adapter_finish(target);
    REQUIRE(gpuzone_start(NULL) == GPUZONE_OK);
    zone_around_work(target, "kept");
    adapter_finish(target);
    REQUIRE(gpuzone_stop() == GPUZONE_OK);
    zone_around_work(target, "after");
    finish_and_close(target);
}

static void three_frames(void)
{
    struct target *target = adapter_open();
    for (int frame = 1; frame <= 3; frame++) {
        zone_around_work(target, frame == 2 ? "kept" : "outside");
        adapter_finish(target);
        gpuzone_frame_mark();
    }
    adapter_close(target);
}

static const struct traced_case cases[] = {
    {"a zone has its name, source and place in time", one_zone, .check = check_one_zone},
    {"zones nest, also across a flush", nested_zones, .check = check_nested_zones},
    {"a zone around nothing is a zone", empty_zone, .check = check_kept},
    {"thousands of zones need no collecting", many_zones, .check = check_many_zones},
    {"an end with no begin is counted", stray_end, check_kept, .loss = "unmatched_end",
     .loss_count = 1},
    {"a begin with no end is counted", missing_end, check_kept, .loss = "never_ended",
     .loss_count = 1},
    {"each thread's target has a queue of its own", several_threads, .check = check_threads},
    {"targets come and go", short_lives, .check = check_lives},
    {"the program may exit with its target alive", leave_target_alive, .check = check_kept},
    {"finished work outlives SIGKILL", get_killed, check_kept, .signal = SIGKILL},
    {"a fork inside a zone leaves it to the parent", fork_inside_zone, .check = check_kept},
    {"a recording holds only its own zones", record_the_middle, .check = check_kept},
    {"GPUZONE_FRAMES chooses zones", three_frames, check_kept, .environment = {"GPUZONE_FRAMES=2"}},
    {"zones pair across a pause", zones_across_a_pause, .check = check_zones_across_a_pause},
    {"requests may race the threads", requests_race_threads, check_requests_race_threads,
     .is_huge = true},
    {"GPUZONE_DISABLE wins", nested_zones, .environment = {"GPUZONE_DISABLE=1"},
     .leaves_no_trace = true},
};

int main(int argc, char **argv)
{
    return cases_main(argc, argv, cases, COUNT_OF(cases), adapter_prepare);
}
