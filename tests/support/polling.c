/* The scenarios of polling.h. */
#include "tests/support/polling.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { SPIN_NS = 20000000, PAUSE_NS = 500000, PAUSES = 20 };

struct releaser {
    sem_t is_due;
    void (*release)(void *);
    void *context;
};

static int64_t cpu_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void *release_when_due(void *argument)
{
    struct releaser *releaser = argument;
    sem_wait(&releaser->is_due);
    releaser->release(releaser->context);
    return NULL;
}

void poll_until_done(enum between_polls between, bool (*is_done)(void *), void (*release)(void *),
                     void *context)
{
    struct releaser releaser = {.release = release, .context = context};
    pthread_t thread;
    sem_init(&releaser.is_due, 0, 0);
    if (pthread_create(&thread, NULL, release_when_due, &releaser) != 0)
        abort();
    const int64_t start_ns = cpu_now_ns();
    bool is_released = false;
    for (int polls = 0; !is_done(context); polls++) {
        const int64_t now_ns = cpu_now_ns();
        if (!is_released &&
            (between == POLLS_SPIN ? now_ns - start_ns > SPIN_NS : polls > PAUSES)) {
            sem_post(&releaser.is_due);
            is_released = true;
        }
        if (between == POLLS_SLEEP)
            usleep(PAUSE_NS / 1000);
        while (between == POLLS_WORK && cpu_now_ns() - now_ns < PAUSE_NS)
            continue;
    }
    if (!is_released)
        abort();
    pthread_join(thread, NULL);
}

void assert_polled(const struct timeline *timeline, size_t count)
{
    assert_int_equal(timeline_count(timeline, .type = "instant", .name = "polled"), count);
    int64_t last_ns = event_integer(timeline_only(timeline, .type = "process"), "start_ns");
    timeline_each (polled, timeline, .type = "instant", .name = "polled") {
        const int64_t end_ns = event_integer(polled, "time_ns");
        assert_in_range(event_integer(polled, "args.since_ns"), 1, end_ns - last_ns);
        last_ns = end_ns;
    }
}
