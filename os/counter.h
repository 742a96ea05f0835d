/* Whether the processor's tick counter can serve as the host's clock. */
#ifndef GPUZONE_OS_COUNTER_H
#define GPUZONE_OS_COUNTER_H

#include <stdbool.h>
#include <string.h>

#define CLOCK_SOURCES_PATH "/sys/devices/system/clocksource/clocksource0/available_clocksource"

/* `sources` is the line in that file. The kernel takes the TSC off it when it finds it unstable. */
static inline bool counter_is_trusted(const char *sources)
{
#if defined(__x86_64__) || defined(__i386__)
    return strncmp(sources, "tsc ", 4) == 0 || strstr(sources, " tsc ");
#elif defined(__aarch64__)
    (void)sources;
    return true;
#else
    (void)sources;
    return false;
#endif
}

#endif
