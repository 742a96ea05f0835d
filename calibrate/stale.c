/* Recognises stale stamps by their being exact repeats. Most lie well before their submit and need
 * no remembering; those within the fit's error of the window, or inside it, do. */
#include "calibrate/stale.h"

#define MAX_KEYS 65536
#define SPARE_SETS 24 /* so that the first few stamps do not push each other out */
#define MAX_SETS 1024
#define RECENT_WAYS 4

static struct clock_sample *set_of(const struct stale_filter *filter, uint64_t ticks)
{
    return &filter->recent[((ticks * GOLDEN_RATIO >> 32) * filter->set_count >> 32) * RECENT_WAYS];
}

static void add_recent(struct stale_filter *filter, struct clock_sample stamp)
{
    struct clock_sample *ways = set_of(filter, stamp.ticks);
    if (ways->ticks != stamp.ticks)
        memmove(ways + 1, ways, (RECENT_WAYS - 1) * sizeof *ways);
    *ways = stamp;
}

/* The table grows with the stamps, since a trace may hold thousands of queues with a few each. */
static bool reserve_recent(struct stale_filter *filter, size_t more)
{
    filter->stamps_seen += more;
    if (filter->set_count >= filter->stamps_seen || filter->set_count == MAX_SETS)
        return true;
    size_t set_count = 2 * filter->stamps_seen + SPARE_SETS;
    set_count = set_count < MAX_SETS ? set_count : MAX_SETS;
    struct clock_sample *grown = calloc(set_count, RECENT_WAYS * sizeof *grown);
    if (!grown)
        return false;
    struct clock_sample *old = filter->recent;
    size_t old_count = filter->set_count * RECENT_WAYS;
    filter->recent = grown;
    filter->set_count = set_count;
    while (old_count-- > 0)
        if (old[old_count].ticks != 0)
            add_recent(filter, old[old_count]);
    free(old);
    return true;
}

static const struct clock_sample *find_recent(const struct stale_filter *filter, uint64_t ticks)
{
    const struct clock_sample *ways = set_of(filter, ticks);
    for (size_t i = 0; i < RECENT_WAYS && ticks != 0; i++)
        if (ways[i].ticks == ticks)
            return &ways[i];
    return NULL;
}

/* Whether the counter can truly have shown the same value in both submits. */
static bool may_recur(const struct stale_filter *filter, const struct epoch *epoch,
                      struct clock_sample before, struct time_window when)
{
    struct gpu_counter counter = epoch->axis.counter;
    counter.mask &= narrowest_mask(before.ticks);
    struct range passed = window_distance(before.when, when);
    if (before.when.latest_ns < epoch->axis.origin_ns ||
        passed.high > counter_wrap_ns(&counter) * (1 - counter.drift))
        return true;
    if (passed.low > counter.period_ns)
        return false;
    return filter->submits_overlap || before.ticks == filter->closing_ticks ||
           before.when.earliest_ns >= when.earliest_ns;
}

static void note_stamps(struct stale_filter *filter, const struct submit_stamps *submit,
                        double period_ns)
{
    struct clock_sample previous = filter->newest;
    for (size_t i = 0; i < submit->count; i++) {
        struct clock_sample stamp = {submit->stamps[i], submit->when};
        if (stamp.ticks == 0)
            continue;
        if (stamp.ticks < previous.ticks && (double)(previous.ticks - stamp.ticks) * period_ns <
                                                window_distance(stamp.when, previous.when).high)
            filter->submits_overlap = true;
        add_recent(filter, stamp);
        filter->newest = stamp;
    }
}

/* Whether the submit repeats a stamp that cannot have recurred. Then all its repeats are stale. */
static bool has_stale(const struct stale_filter *filter, const struct epochs *epochs,
                      const struct submit_stamps *submit)
{
    for (size_t i = 0; i < submit->count; i++) {
        const struct clock_sample *before = find_recent(filter, submit->stamps[i]);
        if (!before)
            continue;
        const struct epoch *epoch = epochs_find_possible(epochs, before->ticks, submit->when);
        if (!epoch || !may_recur(filter, epoch, *before, submit->when))
            return true;
    }
    return false;
}

bool stale_clean(struct stale_filter *filter, const struct epochs *epochs,
                 struct submit_stamps *submit)
{
    if (!array_fit(&filter->cleaned, submit->count) || !reserve_recent(filter, submit->count))
        return false;
    uint64_t *cleaned = filter->cleaned.items;
    bool stale = has_stale(filter, epochs, submit);
    for (size_t i = 0; i < submit->count; i++) {
        uint64_t ticks = submit->stamps[i];
        bool repeats = find_recent(filter, ticks) != NULL;
        cleaned[i] = repeats ? 0 : ticks;
        if (repeats && stale && epochs_find_possible(epochs, ticks, submit->when) &&
            filter->keys.count < MAX_KEYS &&
            !array_push(&filter->keys, stale_key(ticks, submit->when)))
            return false;
    }
    filter->closing_ticks = submit->stamps[submit->count - 1];
    submit->stamps = cleaned;
    note_stamps(filter, submit, epochs->counter.period_ns);
    return true;
}

void stale_finish(struct stale_filter *filter)
{
    free(filter->recent);
    filter->recent = NULL;
    stale_keys_sort(&filter->keys);
}

void stale_release(struct stale_filter *filter)
{
    free(filter->recent);
    free(filter->cleaned.items);
    free(filter->keys.items);
}
