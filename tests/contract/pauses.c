/* What a pause does to zones, on every API. */
#include "tests/contract/pauses.h"

#include "tests/contract/adapter.h"
#include "tests/contract/requests.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAUSED_ZONES = 600, THREADS = 2, REQUESTS = 8 };

static gpuzone_site site = {"", "pauses.c", "scenario", 1, 0};

static void zone_open(struct target *target, const char *name)
{
    adapter_zone_begin(target, name, &site);
    adapter_work(target);
}

static void zone_around_work(struct target *target, const char *name)
{
    zone_open(target, name);
    adapter_zone_end(target);
}

/* Work that was in flight may still bring its results, and a clock sample. */
static void paused_zones_write_nothing(struct target *target)
{
    const int64_t size = flushed_trace_size();
    for (int i = 0; i < PAUSED_ZONES; i++) {
        adapter_zone_begin(target, "left out", &site);
        adapter_zone_end(target);
        if (i % 10 == 0) {
            adapter_work(target);
            adapter_finish(target);
        }
    }
    adapter_finish(target);
    REQUIRE(flushed_trace_size() - size < PAUSED_ZONES);
}

/* It ends while paused, too. */
void zones_across_a_pause(void)
{
    struct target *target = adapter_open();
    zone_open(target, "spans it");
    zone_open(target, "ends in it");
    zone_around_work(target, "before");
    adapter_flush(target);
    request_pause();
    adapter_zone_end(target);
    zone_open(target, "left out");
    zone_open(target, "left out");
    paused_zones_write_nothing(target);
    child_tell("resuming", child_now_ns());
    request_resume(NULL);
    adapter_zone_end(target);
    zone_around_work(target, "after");
    adapter_zone_end(target);
    zone_around_work(target, "last");
    adapter_zone_end(target);
    adapter_finish(target);
    request_pause();
    zone_around_work(target, "left out");
    adapter_finish(target);
    adapter_close(target);
}

void check_zones_across_a_pause(const struct run *run)
{
    assert_int_equal(gpu_zones(run, .kind = "zone"), 5);
    yajl_val spanning = only_gpu_zone(run, .name = "spans it");
    yajl_val ending = only_gpu_zone(run, .name = "ends in it");
    yajl_val after = only_gpu_zone(run, .name = "after");
    assert_true(event_encloses(spanning, ending));
    assert_true(event_encloses(ending, only_gpu_zone(run, .name = "before")));
    assert_true(event_encloses(spanning, only_gpu_zone(run, .name = "last")));
    assert_not_after(ending, event_integer(ending, "end_ns"), run_told(run, "resuming", 0));
    assert_not_after(after, run_told(run, "resuming", 0), event_integer(after, "start_ns"));
}

static atomic_bool requests_are_over;
static atomic_uint rounds[THREADS];

static void *work_until_over(void *argument)
{
    atomic_uint *round = argument;
    struct target *target = adapter_open();
    for (; !requests_are_over; ++*round) {
        char name[32];
        snprintf(name, sizeof name, "%u outer", *round);
        zone_open(target, name);
        adapter_flush(target);
        snprintf(name, sizeof name, "%u inner", *round);
        zone_around_work(target, name);
        adapter_zone_end(target);
        adapter_finish(target);
    }
    adapter_close(target);
    return NULL;
}

/* Then each thread has had a whole round in the present state. */
static void await_rounds(void)
{
    for (size_t i = 0; i < THREADS; i++) {
        for (const unsigned from = rounds[i]; rounds[i] < from + 2;)
            usleep(200);
    }
}

void requests_race_threads(void)
{
    static const char *const details[] = {"draw", "submit", NULL};
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work_until_over, &rounds[i]) == 0);
    await_rounds();
    for (size_t i = 0; i < REQUESTS; i++) {
        if (i % 2)
            request_pause();
        request_resume(details[i % COUNT_OF(details)]);
        await_rounds();
    }
    requests_are_over = true;
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
}

static unsigned long round_of(yajl_val zone)
{
    return strtoul(event_string(zone, "name"), NULL, 10);
}

/* A zone that took another's end would reach into a later round. */
void check_requests_race_threads(const struct run *run)
{
    struct timeline timeline = timeline_load(run->trace_path);
    assert_int_equal(timeline_losses(&timeline, NULL),
                     timeline_losses(&timeline, "recorded_at_lower_detail"));
    assert_int_equal(timeline_count(&timeline, .type = "pause"), REQUESTS / 2);
    size_t queues = 0;
    timeline_each (queue, &timeline, .type = "queue") {
        yajl_val last = NULL;
        size_t count = 0;
        timeline_each (zone, &timeline, .type = "gpu_zone", .kind = "zone") {
            if (strcmp(event_string(zone, "queue"), event_string(queue, "name")) != 0)
                continue;
            if (last && round_of(last) < round_of(zone))
                assert_not_after(zone,
                                 event_integer(last, "end_ns") - event_integer(last, "error_ns"),
                                 event_integer(zone, "start_ns"));
            assert_true(!last || round_of(last) <= round_of(zone));
            last = zone;
            count++;
        }
        assert_true(count >= 2 * (size_t)(REQUESTS + 1));
        queues++;
    }
    assert_int_equal(queues, THREADS);
    timeline_free(&timeline);
}
