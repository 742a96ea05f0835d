/* Zones follow their fiber. The sample does the same with real context switches. */
#include "tests/api/round_trip.h"

#include <gpuzone/events.h>

#include <ucontext.h>
#include <unistd.h>

static void resume(void *zone)
{
    GPUZONE_SCOPE("other worker");
    gpuzone_fiber_enter(7, "loader", "jobs");
    GPUZONE_CLOSE(GPUZONE_OPEN(NULL, "decode"));
    GPUZONE_CLOSE(*(gpuzone_zone *)zone, gpuzone_text("done"));
    gpuzone_fiber_leave();
}

static void a_zone_follows_its_fiber_to_another_thread(void **state)
{
    (void)state;
    trip_start();
    GPUZONE_BEGIN("worker");
    gpuzone_fiber_enter(7, "loader", "jobs");
    gpuzone_zone load = GPUZONE_OPEN(NULL, "load");
    gpuzone_fiber_leave();
    GPUZONE_END();
    int other = on_other_thread(resume, &load);
    const struct timeline *timeline = trip_finish();
    find(timeline, "fiber", "'fiber_id':7, 'name':'loader', 'group':'jobs'");
    find(timeline, "cpu_zone",
         "'name':'load', 'fiber_id':7, 'depth':0, 'tid':%d, 'end_tid':%d, 'text':'done', "
         "'unfinished':false",
         gettid(), other);
    find(timeline, "cpu_zone", "'name':'decode', 'fiber_id':7, 'depth':1, 'tid':%d", other);
    yajl_val worker = find(timeline, "cpu_zone", "'name':'worker', 'fiber_id':null, 'depth':0");
    assert_true(event_encloses(worker, find(timeline, "fiber_run", "'tid':%d", gettid())));
    find(timeline, "fiber_run", "'fiber_id':7, 'tid':%d", other);
    assert_no_loss(timeline);
}

enum { THREADS = 4, FIBERS = 3, TURNS = 3000 };

static struct fiber {
    pthread_mutex_t running;
    int turns;
} fibers[FIBERS] = {{.running = PTHREAD_MUTEX_INITIALIZER},
                    {.running = PTHREAD_MUTEX_INITIALIZER},
                    {.running = PTHREAD_MUTEX_INITIALIZER}};

static void *take_turns(void *unused)
{
    for (unsigned turn = 0; turn < TURNS; turn++) {
        struct fiber *fiber = &fibers[turn % FIBERS];
        pthread_mutex_lock(&fiber->running);
        gpuzone_fiber_enter(turn % FIBERS + 1, "job", NULL);
        if (fiber->turns++ % 2 == 0) {
            GPUZONE_BEGIN("two turns");
            GPUZONE_ANNOTATE(NULL, gpuzone_int("began", fiber->turns));
        } else {
            GPUZONE_ANNOTATE(NULL, gpuzone_int("ended", fiber->turns));
            GPUZONE_END();
        }
        gpuzone_fiber_leave();
        pthread_mutex_unlock(&fiber->running);
    }
    return unused;
}

static void fibers_that_hop_between_busy_threads_keep_their_pairs(void **state)
{
    (void)state;
    trip_start();
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = thread_start(take_turns, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    const struct timeline *timeline = trip_finish();
    assert_int_equal(count(timeline, "cpu_zone", "'depth':0"), THREADS * TURNS / 2);
    timeline_each (zone, timeline, .type = "cpu_zone")
        assert_int_equal(event_integer(zone, "args.began") + 1, event_integer(zone, "args.ended"));
    assert_no_loss(timeline);
}

static void a_recording_may_start_inside_a_fiber(void **state)
{
    (void)state;
    gpuzone_fiber_enter(9, "early", NULL);
    trip_start();
    GPUZONE_CLOSE(GPUZONE_OPEN(NULL, "inside"));
    gpuzone_fiber_leave();
    gpuzone_fiber_leave();
    const struct timeline *timeline = trip_finish();
    find(timeline, "fiber", "'fiber_id':9, 'name':'early'");
    find(timeline, "cpu_zone", "'name':'inside', 'fiber_id':9");
    assert_only_loss(timeline, "unmatched_end", 1);
}

/* The sanitizers would have to be told of each switch. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define SWITCHES_STACKS

static ucontext_t traveller, home;

/* A compiler would find the thread's variables once for the whole loop. */
static void travel(void)
{
    for (;;) {
        GPUZONE_BEGIN("stay");
        GPUZONE_END();
        swapcontext(&traveller, &home);
    }
}

static void host(void *unused)
{
    (void)unused;
    GPUZONE_SCOPE("host");
    swapcontext(&home, &traveller);
}

static void plain_zones_go_to_the_thread_that_resumed_the_fiber(void **state)
{
    (void)state;
    static char stack[256 * 1024];
    getcontext(&traveller);
    traveller.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&traveller, travel, 0);
    trip_start();
    host(NULL);
    host(NULL);
    const int other = on_other_thread(host, NULL);
    const struct timeline *timeline = trip_finish();
    assert_int_equal(count(timeline, "cpu_zone", "'name':'stay', 'depth':1, 'tid':%d", gettid()),
                     2);
    assert_int_equal(count(timeline, "cpu_zone", "'name':'stay', 'depth':1, 'tid':%d", other), 1);
    assert_no_loss(timeline);
}

#endif

/* As in the first function of a fiber whose stack was made by hand. */
static __attribute__((noinline)) void take_stack_above_garbage(void)
{
    volatile uintptr_t *return_address = (uintptr_t *)__builtin_frame_address(0) + 1;
    const uintptr_t kept = *return_address;
    *return_address = 0x1230;
    GPUZONE_INSTANT(NULL, "stack", gpuzone_stack(16));
    *return_address = kept;
}

static void a_call_stack_ends_at_an_address_that_is_no_code(void **state)
{
    (void)state;
    trip_start();
    take_stack_above_garbage();
    assert_int_equal(array_size(timeline_only(trip_finish(), .name = "stack"), "stack"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zone_follows_its_fiber_to_another_thread),
        cmocka_unit_test(fibers_that_hop_between_busy_threads_keep_their_pairs),
        cmocka_unit_test(a_recording_may_start_inside_a_fiber),
#ifdef SWITCHES_STACKS
        cmocka_unit_test(plain_zones_go_to_the_thread_that_resumed_the_fiber),
#endif
        cmocka_unit_test(a_call_stack_ends_at_an_address_that_is_no_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
