/* Clocks, threads and zones. */
#include "tests/oracle/subject/base.h"

#include <errno.h>
#include <gpuzone/events.h>
#include <time.h>
#include <unistd.h>

struct plan plan;

void give_up(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    _exit(1);
}

static int64_t clock_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

int64_t now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

int64_t cpu_time_ns(void)
{
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void sleep_until(int64_t ns)
{
    struct timespec time = {.tv_sec = ns / (1000 * MS), .tv_nsec = (long)(ns % (1000 * MS))};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR)
        continue;
}

void sleep_for(int64_t ns)
{
    sleep_until(now_ns() + ns);
}

/* Not inlined, so that samples have this name. */
__attribute__((noinline)) void work_for(int64_t ns)
{
    for (int64_t end_ns = cpu_time_ns() + ns; cpu_time_ns() < end_ns;) {
        for (volatile int i = 0; i < 10000; i++)
            continue;
    }
}

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread;
    NEED(pthread_create(&thread, NULL, run, argument) == 0);
    pthread_setname_np(thread, name);
    return thread;
}

void take(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static _Thread_local gpuzone_zone open_zones[8];
static _Thread_local unsigned zone_depth;

void zone_begin(const char *name)
{
    if (plan.zones)
        open_zones[zone_depth++] = GPUZONE_OPEN(NULL, "zone", gpuzone_name(name));
}

void zone_end(void)
{
    if (plan.zones)
        GPUZONE_CLOSE(open_zones[--zone_depth]);
}
