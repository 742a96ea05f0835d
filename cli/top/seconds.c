/* The stretches touch, so that no hitch falls between two. */
#include "cli/top/seconds.h"

#include "os/clocks.h"

#define FIRST_PATIENCE_NS (3 * NS_PER_S / 2)
#define MOST_LAG_NS (3 * NS_PER_S)

enum second_news seconds_next(struct top_seconds *seconds, const struct recording_status *status)
{
    const int64_t now_ns = os_monotonic_ns();
    const int64_t last_ns = status->is_live ? status->settled_ns : status->end_ns;
    int64_t from_ns = seconds->range.to_ns;
    if (!seconds->quiet_until_ns)
        seconds->quiet_until_ns = now_ns + FIRST_PATIENCE_NS;
    if (!from_ns)
        from_ns = status->is_live ? last_ns - NS_PER_S : status->start_ns;
    from_ns = most_of(from_ns, status->start_ns);

    if (status->is_live && last_ns - from_ns < NS_PER_S) {
        if (now_ns < seconds->quiet_until_ns)
            return SECOND_NOT_YET;
        seconds->quiet_until_ns = now_ns + NS_PER_S;
        /* A capture's last part of a second. */
        if (last_ns <= from_ns)
            return SECOND_QUIET;
    } else if (last_ns <= from_ns) {
        return SECOND_NO_MORE;
    }
    /* After a pause, or on a slow machine, one long stretch catches up. */
    const bool lags = status->is_live && last_ns - from_ns > MOST_LAG_NS;
    seconds->range =
        (struct time_range){from_ns, lags ? last_ns : least_of(from_ns + NS_PER_S, last_ns)};
    seconds->quiet_until_ns = now_ns + FIRST_PATIENCE_NS;
    return SECOND_DUE;
}
