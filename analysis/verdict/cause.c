/* The rules that name a cause. Each asks for evidence of its own; where none has enough, the cause
 * is unclear. */
#include "analysis/verdict/cause.h"

const char *const cause_keys[CAUSE_COUNT] = {
    [CAUSE_GPU] = "gpu",         [CAUSE_CPU] = "cpu",
    [CAUSE_SLEEP] = "sleep",     [CAUSE_PRESENT] = "present",
    [CAUSE_STALL] = "stall",     [CAUSE_LOCK] = "lock",
    [CAUSE_COMPILE] = "compile", [CAUSE_IN_FLIGHT] = "in_flight",
    [CAUSE_UNCLEAR] = "unclear"};

int64_t breakdown_slack_ns(const struct breakdown *breakdown)
{
    const int64_t *ns = breakdown->ns;
    return most_of(0, ns[USE_SLEEP] - ns[USE_SLEEP_BUSY]) + ns[USE_PRESENT_IDLE];
}

/* Shares of the time that is to be explained. */
static const double MOST = 0.6, HALF = 0.5, MUCH = 0.4, SOME = 0.25, LITTLE = 0.1;
/* Shares of the window in which the thread's queue was busy. */
static const double BUSY = 0.75, WELL_FED = 0.85, SATURATED = 0.95;

bool breakdown_is_too_soon(const struct breakdown *breakdown)
{
    return (double)breakdown->ns[USE_RESUMING] > LITTLE * (double)breakdown->ns[USE_WHOLE];
}

static bool is_stall(const double *share, bool has_base)
{
    const double cpu = share[USE_ZONES] + share[USE_UNTRACED];
    const double wait = share[USE_WAIT_BUSY] + share[USE_WAIT_IDLE];
    if (share[USE_WAIT_IDLE] >= MOST && share[USE_READ_BACK] >= MOST)
        return true; /* the driver's own copy is part of a read-back */
    if (share[USE_WAIT_BUSY] < HALF * wait)
        return false; /* then it was not the GPU's work that held it up */

    const bool took_turns = share[USE_OVERLAP] < SOME * (cpu < wait ? cpu : wait);
    if (took_turns && cpu >= SOME && wait >= SOME && cpu + wait >= MOST)
        return true;

    /* The thread waited for work that did not grow, and that other frames leave to overlap. */
    return has_base && wait >= MOST && share[USE_WORK] < MUCH * wait;
}

/* What keeps frames to a beat limits them, however little of each it takes. */
static enum cause paced_by(const double *share, struct frame_pace pace)
{
    const double idle_sleep = share[USE_SLEEP] - share[USE_SLEEP_BUSY];
    if (pace.is_of_display && share[USE_PRESENT_IDLE] >= LITTLE && share[USE_BLIND] < LITTLE &&
        share[USE_PRESENT_IDLE] > idle_sleep)
        return CAUSE_PRESENT;
    return pace.is_capped && idle_sleep - share[USE_UNSEEN] >= LITTLE &&
                   idle_sleep > share[USE_PRESENT_IDLE]
               ? CAUSE_SLEEP
               : CAUSE_UNCLEAR;
}

static enum cause cause_by_shares(const double *share, double queue_busy, bool has_base)
{
    const double held = share[USE_WAIT_BUSY] + share[USE_PRESENT_BUSY];
    const double idle_sleep = share[USE_SLEEP] - share[USE_SLEEP_BUSY];
    const double work = share[USE_ZONES] + share[USE_UNTRACED] - share[USE_UNCLOCKED];
    if (share[USE_BLIND] >= MUCH)
        return CAUSE_UNCLEAR;
    if (share[USE_BLIND] < LITTLE && is_stall(share, has_base))
        return CAUSE_STALL;
    /* The thread's own queue can go no faster, however the thread passed its time. */
    if (share[USE_QUEUE_BUSY] >= MOST &&
        queue_busy >= (held + share[USE_SLEEP_BUSY] >= SOME ? WELL_FED : SATURATED))
        return CAUSE_GPU;
    if (share[USE_PRESENT_IDLE] >= MUCH && share[USE_PRESENT_IDLE] >= 1.5 * held)
        return CAUSE_PRESENT;
    if (held >= MOST && share[USE_PRESENT_IDLE] + idle_sleep < SOME)
        return CAUSE_GPU;
    /* Another thread that worked as usual is no reason for a hitch. */
    const double doubt = share[USE_UNSEEN] + (has_base ? 0 : share[USE_DOUBTFUL]);
    if (share[USE_SLEEP] - doubt >= MOST && idle_sleep >= SOME)
        return CAUSE_SLEEP;
    /* Beside so busy a queue, work may be polling that the trace does not show. */
    if (share[USE_STAMPED] >= MOST && queue_busy >= BUSY)
        return CAUSE_UNCLEAR;
    /* A frame that sleeps for long may well have a cap, and then less work would not shorten it. */
    return work >= MOST && (has_base || share[USE_SLEEP] < SOME) ? CAUSE_CPU : CAUSE_UNCLEAR;
}

enum cause cause_of(const struct breakdown *actual, const struct breakdown *base,
                    struct frame_pace pace)
{
    const struct breakdown growth = breakdown_growth(actual, base ? base : &(struct breakdown){0});
    /* What gpuzone added is not the program's to explain, and the little beside it is noise. */
    const int64_t whole_ns = growth.ns[USE_WHOLE] - growth.ns[USE_CAPTURE];
    const int64_t noise_ns =
        most_of(growth.ns[USE_CAPTURE] / 9, base ? base->ns[USE_WHOLE] / 5 : 0);
    if (whole_ns <= least_of(noise_ns, growth.ns[USE_CAPTURE]))
        return CAUSE_UNCLEAR;
    double share[USE_COUNT];
    for (int use = 0; use < USE_COUNT; use++)
        share[use] = (double)growth.ns[use] / (double)whole_ns;

    if (share[USE_IN_FLIGHT] >= SOME || share[USE_UNFINISHED] >= SOME)
        return CAUSE_IN_FLIGHT;
    if (share[USE_LOCK] >= MOST)
        return CAUSE_LOCK;
    if (share[USE_COMPILE] >= MOST)
        return CAUSE_COMPILE;
    if (breakdown_is_too_soon(actual))
        return CAUSE_UNCLEAR;
    const enum cause pacer = base ? CAUSE_UNCLEAR : paced_by(share, pace);
    if (pacer != CAUSE_UNCLEAR)
        return pacer;
    return cause_by_shares(share, (double)actual->ns[USE_STAMPED] / (double)actual->ns[USE_WHOLE],
                           base);
}
