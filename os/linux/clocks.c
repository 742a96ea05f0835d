/* Clocks and CPU time on Linux. */
#include "os/clocks.h"

#include "os/counter.h"
#include "os/files.h"
#include "os/sanitizers.h"

#include <errno.h>
#include <sys/resource.h>
#include <time.h>

static int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

int64_t os_monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

int64_t os_realtime_ns(void)
{
    return clock_ns(CLOCK_REALTIME);
}

int64_t os_boottime_ns(void)
{
    return clock_ns(CLOCK_BOOTTIME);
}

static uint64_t cpu_clock_ns(clockid_t clock)
{
    const int saved_errno = errno;
    struct timespec cpu;
    const bool is_known = clock_gettime(clock, &cpu) == 0;
    errno = saved_errno;
    return is_known ? (uint64_t)(cpu.tv_sec * NS_PER_S + cpu.tv_nsec) : 0;
}

/* The times of getrusage() are only as fresh as the scheduler's last tick. */
bool os_thread_usage(struct os_thread_usage *usage)
{
    const int saved_errno = errno;
    struct rusage counts;
    const uint64_t cpu_ns = getrusage(RUSAGE_THREAD, &counts) == 0 ? os_thread_cpu_ns() : 0;
    if (cpu_ns)
        *usage =
            (struct os_thread_usage){cpu_ns, (uint64_t)counts.ru_nvcsw, (uint64_t)counts.ru_nivcsw};
    errno = saved_errno;
    return cpu_ns != 0;
}

uint64_t os_thread_cpu_ns(void)
{
    return cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t os_process_cpu_ns(void)
{
    return cpu_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

/* Under a sanitizer the counter is not used, which keeps every record off the inline path: the
 * sanitizer would see those stores, but not the atomics that order them. */
bool os_counter_is_trusted(void)
{
    if (sanitizer_is_bypassed())
        return false;
    char sources[256];
    os_read_line(CLOCK_SOURCES_PATH, sources, sizeof sources);
    return counter_is_trusted(sources);
}
