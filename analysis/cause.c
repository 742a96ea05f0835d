/* Each rule asks for evidence of its own. Where none has enough, the cause is unclear. */
#include "analysis/cause.h"

const char *cause_key(enum cause cause)
{
    static const char *const keys[CAUSE_COUNT] = {
        [CAUSE_GPU] = "gpu",         [CAUSE_CPU] = "cpu",
        [CAUSE_SLEEP] = "sleep",     [CAUSE_PRESENT] = "present",
        [CAUSE_STALL] = "stall",     [CAUSE_LOCK] = "lock",
        [CAUSE_COMPILE] = "compile", [CAUSE_IN_FLIGHT] = "in_flight",
        [CAUSE_UNCLEAR] = "unclear"};
    return keys[cause];
}

int64_t breakdown_slack_ns(const struct breakdown *breakdown)
{
    const int64_t *ns = breakdown->ns;
    return most_of(0, ns[PART_SLEEP] - ns[PART_SLEEP_BUSY]) + ns[PART_PRESENT_IDLE];
}

/* Shares of the time that is to be explained. */
static const double MOST = 0.6, HALF = 0.5, MUCH = 0.4, SOME = 0.25, LITTLE = 0.1;
/* Shares of the window in which the thread's queue was busy. */
static const double BUSY = 0.75, WELL_FED = 0.85, SATURATED = 0.95;

static bool is_stall(const double *share, bool has_base)
{
    const double cpu = share[PART_ZONES] + share[PART_UNTRACED];
    const double wait = share[PART_WAIT_BUSY] + share[PART_WAIT_IDLE];
    if (share[PART_WAIT_IDLE] >= MOST && share[PART_READ_BACK] >= MOST)
        return true; /* the driver's own copy is part of a read-back */
    if (share[PART_WAIT_BUSY] < HALF * wait)
        return false; /* then it was not the GPU's work that held it up */

    const bool took_turns = share[PART_OVERLAP] < SOME * (cpu < wait ? cpu : wait);
    if (took_turns && cpu >= SOME && wait >= SOME && cpu + wait >= MOST)
        return true;

    /* The thread waited for work that did not grow, and that other frames leave to overlap. */
    return has_base && wait >= MOST && share[PART_WORK] < MUCH * wait;
}

/* What keeps frames to a beat limits them, however little of each it takes. */
static enum cause paced_by(const double *share, struct pace pace)
{
    const double idle_sleep = share[PART_SLEEP] - share[PART_SLEEP_BUSY];
    if (pace.is_of_display && share[PART_PRESENT_IDLE] >= LITTLE && share[PART_BLIND] < LITTLE &&
        share[PART_PRESENT_IDLE] > idle_sleep)
        return CAUSE_PRESENT;
    return pace.is_capped && idle_sleep - share[PART_UNSEEN] >= LITTLE &&
                   idle_sleep > share[PART_PRESENT_IDLE]
               ? CAUSE_SLEEP
               : CAUSE_UNCLEAR;
}

static enum cause cause_by_shares(const double *share, double queue_busy, bool has_base)
{
    const double held = share[PART_WAIT_BUSY] + share[PART_PRESENT_BUSY];
    const double idle_sleep = share[PART_SLEEP] - share[PART_SLEEP_BUSY];
    const double work = share[PART_ZONES] + share[PART_UNTRACED] - share[PART_UNCLOCKED];
    if (share[PART_BLIND] >= MUCH)
        return CAUSE_UNCLEAR;
    if (share[PART_BLIND] < LITTLE && is_stall(share, has_base))
        return CAUSE_STALL;
    /* The queue that the thread lives on can go no faster, however the thread passed its time. */
    if (share[PART_QUEUE_BUSY] >= MOST &&
        queue_busy >= (held + share[PART_SLEEP_BUSY] >= SOME ? WELL_FED : SATURATED))
        return CAUSE_GPU;
    if (share[PART_PRESENT_IDLE] >= MUCH && share[PART_PRESENT_IDLE] >= 1.5 * held)
        return CAUSE_PRESENT;
    if (held >= MOST && share[PART_PRESENT_IDLE] + idle_sleep < SOME)
        return CAUSE_GPU;
    /* A thread that kept on as ever is no reason for a hitch. */
    const double doubt = share[PART_UNSEEN] + (has_base ? 0 : share[PART_DOUBTFUL]);
    if (share[PART_SLEEP] - doubt >= MOST && idle_sleep >= SOME)
        return CAUSE_SLEEP;
    /* Beside so busy a queue, work may be polling that the trace does not show. */
    if (share[PART_STAMPED] >= MOST && queue_busy >= BUSY)
        return CAUSE_UNCLEAR;
    /* A frame that sleeps for long may well have a cap, and then less work would not shorten it. */
    return work >= MOST && (has_base || share[PART_SLEEP] < SOME) ? CAUSE_CPU : CAUSE_UNCLEAR;
}

enum cause cause_of(const struct breakdown *actual, const struct breakdown *base, struct pace pace)
{
    const struct breakdown growth = breakdown_growth(actual, base ? base : &(struct breakdown){0});
    if (growth.ns[PART_WHOLE] == 0)
        return CAUSE_UNCLEAR;
    double share[PART_COUNT];
    for (int part = 0; part < PART_COUNT; part++)
        share[part] = (double)growth.ns[part] / (double)growth.ns[PART_WHOLE];

    if (share[PART_IN_FLIGHT] >= SOME || share[PART_UNFINISHED] >= SOME)
        return CAUSE_IN_FLIGHT;
    if (share[PART_LOCK] >= MOST)
        return CAUSE_LOCK;
    if (share[PART_COMPILE] >= MOST)
        return CAUSE_COMPILE;
    const enum cause pacer = base ? CAUSE_UNCLEAR : paced_by(share, pace);
    if (pacer != CAUSE_UNCLEAR)
        return pacer;
    return cause_by_shares(share, (double)actual->ns[PART_STAMPED] / (double)actual->ns[PART_WHOLE],
                           base);
}
