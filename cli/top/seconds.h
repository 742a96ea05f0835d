/* Steps through a recording a second at a time, as its contents arrive. */
#ifndef GPUZONE_CLI_TOP_SECONDS_H
#define GPUZONE_CLI_TOP_SECONDS_H

#include "cli/input/recording.h"
#include "os/clocks.h"

#define SECONDS_POLL_NS (100 * NS_PER_MS)

/* Starts as zeros. */
struct top_seconds {
    struct time_range range; /* the latest that was due */
    int64_t quiet_until_ns;  /* by our own clock */
};

enum second_news {
    SECOND_NOT_YET,
    SECOND_DUE,
    SECOND_QUIET, /* one has passed, and nothing has come: it is paused, or has not begun */
    SECOND_NO_MORE,
};

/* A live recording starts at its last second, and a finished one at its first. */
enum second_news seconds_next(struct top_seconds *seconds, const struct recording_status *status);

#endif
