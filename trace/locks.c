/* Reads RECORD_LOCK. A lock is kept only while somebody holds it or waits for it. */
#include "trace/locks.h"

#include "trace/names.h"

#include <utlist.h>

struct lock {
    struct map_entry entry; /* by source and id */
    const char *name;
    struct claim *holds, *waits;

    /* The last hold that kept somebody waiting. It is delivered once it is known who got the lock
     * after it, so that it lists only the arrows that arrive somewhere. */
    struct trace_lock_use released;
    flow_ids arrows;
    uint64_t release_number; /* 0: there is none */
};

/* A wait or a hold. */
struct claim {
    struct map_entry entry;    /* by lock, and thread or fiber */
    struct claim *prev, *next; /* of the lock */
    struct claim *stream_prev, *stream_next;
    struct lock *lock;
    struct stream *stream;
    struct trace_lock_use use;
    bool is_wait;
    uint64_t depth;          /* of a hold */
    uint64_t release_number; /* of a wait: the last release that it waited for */
    ARRAY(struct trace_lock_holder) holders;
};

static struct claim *find_claim(const struct map *map, const struct lock *lock,
                                const struct moment *moment)
{
    return map_find(map, lock, (uintptr_t)moment->stack->thread);
}

static struct claim *add_claim(const struct moment *moment, struct lock *lock, bool is_wait,
                               bool shared, const struct trace_site *site)
{
    struct reading *reading = moment->reading;
    struct claim *claim = map_get(is_wait ? &reading->lock_waits : &reading->lock_holds, lock,
                                  (uintptr_t)moment->stack->thread, sizeof *claim, reading->report);
    if (!claim || claim->lock)
        return claim;
    claim->lock = lock;
    claim->stream = moment->stream;
    claim->is_wait = is_wait;
    claim->use = (struct trace_lock_use){
        .lock = lock->entry.key.number,
        .thread = &moment->stack->thread->track,
        .tid = moment->stream->tid,
        .site = site,
        .zone_site = innermost_site(moment->stack),
        .start_ns = moment->ns,
        .shared = shared,
    };
    struct claim **list = is_wait ? &lock->waits : &lock->holds;
    DL_APPEND(*list, claim);
    DL_APPEND2(moment->stream->claims, claim, stream_prev, stream_next);
    return claim;
}

static void remove_claim(struct reading *reading, struct claim *claim)
{
    struct claim **list = claim->is_wait ? &claim->lock->waits : &claim->lock->holds;
    DL_DELETE(*list, claim);
    DL_DELETE2(claim->stream->claims, claim, stream_prev, stream_next);
    free(claim->holders.items);
    map_remove(claim->is_wait ? &reading->lock_waits : &reading->lock_holds, claim);
}

static void close_use(struct reading *reading, struct claim *claim, int64_t ns, bool unfinished)
{
    const struct series *series =
        series_get(reading, &reading->lock_series, claim->stream->source, claim->lock->name, 0);
    claim->use.series = series ? series->index : 0;
    claim->use.name = claim->lock->name;
    claim->use.end_ns = later(ns, claim->use.start_ns);
    claim->use.unfinished = unfinished;
}

static void deliver_released(struct reading *reading, struct lock *lock)
{
    if (!lock->release_number)
        return;
    lock->released.flows =
        (struct trace_flows){lock->arrows.items, .outgoing_count = lock->arrows.count};
    DELIVER(reading, lock_hold, &lock->released);
    lock->release_number = 0;
    lock->arrows.count = 0;
}

/* Notes that a wait was kept up by a hold until `ns`. False if it was not. */
static bool blame(struct reading *reading, struct claim *wait, const struct trace_lock_use *hold,
                  int64_t ns)
{
    if ((wait->use.shared && hold->shared) || hold->thread == wait->use.thread)
        return false;
    size_t index = 0;
    while (index < wait->holders.count && wait->holders.items[index].thread != hold->thread)
        index++;
    if (index == wait->holders.count &&
        (index == MAX_LOCK_HOLDERS ||
         !check_memory(reading->report, array_push(&wait->holders, (struct trace_lock_holder){0}))))
        return true;
    struct trace_lock_holder *holder = &wait->holders.items[index];
    const int64_t held_ns = clamp_ns(ns - later(hold->start_ns, wait->use.start_ns));
    *holder = (struct trace_lock_holder){hold->thread, hold->tid, hold->site, hold->zone_site,
                                         clamp_ns(holder->held_ns + held_ns)};
    return true;
}

static void end_hold(struct reading *reading, struct claim *hold, int64_t ns, bool unfinished)
{
    struct lock *lock = hold->lock;
    const uint64_t number = ++reading->arrows;
    close_use(reading, hold, ns, unfinished);
    bool kept_waiting = false;
    size_t count = 0;
    for (struct claim *wait = lock->waits; wait && count++ < MAX_LOCK_WAITERS; wait = wait->next) {
        if (blame(reading, wait, &hold->use, hold->use.end_ns)) {
            wait->release_number = number;
            kept_waiting = true;
        }
    }
    if (kept_waiting) {
        deliver_released(reading, lock);
        lock->released = hold->use;
        lock->release_number = number;
    } else {
        DELIVER(reading, lock_hold, &hold->use);
    }
    remove_claim(reading, hold);
}

static int compare_holders(const void *left, const void *right)
{
    const struct trace_lock_holder *a = left;
    const struct trace_lock_holder *b = right;
    return a->held_ns != b->held_ns ? COMPARE(b->held_ns, a->held_ns)
                                    : COMPARE(a->thread->index, b->thread->index);
}

/* `event` has its parent, whether it obtained the lock, and whether it is unfinished. */
static void end_wait(struct reading *reading, struct claim *wait, int64_t ns,
                     struct trace_lock_wait event)
{
    struct lock *lock = wait->lock;
    close_use(reading, wait, ns, event.use.unfinished);
    size_t count = 0;
    for (struct claim *hold = lock->holds; hold && count++ < MAX_LOCK_HOLDERS; hold = hold->next)
        blame(reading, wait, &hold->use, wait->use.end_ns);
    if (wait->holders.count)
        qsort(wait->holders.items, wait->holders.count, sizeof *wait->holders.items,
              compare_holders);

    const uint64_t arrow = flow_id_of(wait->stream->source, ++reading->arrows);
    event.use = wait->use;
    event.holders = wait->holders.items;
    event.holder_count = wait->holders.count;
    if ((event.obtained || event.use.unfinished) && lock->release_number &&
        wait->release_number == lock->release_number &&
        check_memory(reading->report, array_push(&lock->arrows, arrow)))
        event.use.flows = (struct trace_flows){.incoming = &arrow, .incoming_count = 1};
    DELIVER(reading, lock_wait, &event);
    remove_claim(reading, wait);
}

static void abandon(struct reading *reading, struct claim *claim, int64_t ns)
{
    if (claim->is_wait)
        end_wait(reading, claim, ns, (struct trace_lock_wait){.use.unfinished = true});
    else
        end_hold(reading, claim, ns, true);
}

static void forget_if_idle(struct reading *reading, struct lock *lock)
{
    if (!lock->waits)
        deliver_released(reading, lock);
    if (lock->waits || lock->holds)
        return;
    free(lock->arrows.items);
    map_remove(&reading->locks, lock);
}

/* Holds end first, so that a deadlock has its arrows. */
static void abandon_all(struct reading *reading, struct lock *lock, int64_t ns)
{
    while (lock->holds)
        abandon(reading, lock->holds, ns);
    while (lock->waits)
        abandon(reading, lock->waits, ns);
}

/* A hold's place in the source is its wait's, unless it has one of its own. */
static const struct trace_site *stop_waiting(const struct moment *moment, struct lock *lock,
                                             bool obtained)
{
    struct claim *wait = find_claim(&moment->reading->lock_waits, lock, moment);
    if (!wait)
        return NULL;
    const struct trace_site *site = wait->use.site;
    end_wait(moment->reading, wait, moment->ns,
             (struct trace_lock_wait){.parent = innermost_of(moment->stack), .obtained = obtained});
    return site;
}

/* As with a robust mutex. Until now, another thread could still have released the hold. */
static void end_hold_of_dead_owner(const struct moment *moment, const struct lock *lock)
{
    struct claim *hold = lock->holds;
    if (hold && !hold->use.shared && !hold->use.thread->fiber && hold->stream->ended &&
        hold->use.thread != &moment->stack->thread->track && hold->stream->end_ns <= moment->ns)
        end_hold(moment->reading, hold, hold->stream->end_ns, true);
}

static void obtain(const struct moment *moment, struct lock *lock, bool shared,
                   const struct trace_site *site)
{
    end_hold_of_dead_owner(moment, lock);
    const struct trace_site *wait_site = stop_waiting(moment, lock, true);
    struct claim *hold = add_claim(moment, lock, false, shared, site ? site : wait_site);
    if (hold)
        hold->depth++;
}

/* The thread may have entered or left a fiber since, or a fiber may have moved unannounced. */
static struct claim *hold_to_release(const struct moment *moment, const struct lock *lock)
{
    struct claim *hold = find_claim(&moment->reading->lock_holds, lock, moment);
    size_t count = 0;
    for (struct claim *each = lock->holds; !hold && each && count++ < MAX_LOCK_HOLDERS;
         each = each->next)
        hold = each->use.tid == moment->stream->tid ? each : NULL;
    if (!hold && lock->holds && !lock->holds->next && !lock->holds->use.shared)
        hold = lock->holds;
    return hold;
}

static void release(const struct moment *moment, const struct lock *lock)
{
    struct claim *hold = hold_to_release(moment, lock);
    if (!hold)
        loss_count_unmatched(moment->reading, moment->source, LOSS_UNMATCHED_RELEASE);
    else if (--hold->depth == 0)
        end_hold(moment->reading, hold, moment->ns, false);
}

static void mark(const struct moment *moment, const struct lock *lock,
                 const struct trace_site *site)
{
    struct claim *claim = find_claim(&moment->reading->lock_holds, lock, moment);
    if (!claim)
        claim = find_claim(&moment->reading->lock_waits, lock, moment);
    if (claim && site)
        claim->use.site = site;
}

void read_lock(const struct moment *moment, struct record *record)
{
    struct reading *reading = moment->reading;
    struct fields *in = &record->fields;
    const uint64_t action = get_uint(in);
    const uint64_t id = get_uint(in);
    const char *name = name_text(reading->trace, moment->source, get_uint(in), UNNAMED);
    const uint64_t site_id = get_uint(in);
    const struct trace_site *site =
        site_id ? site_of_zone(reading->trace, moment->source, site_id) : NULL;
    struct lock *lock =
        in->overrun ? NULL
                    : map_get(&reading->locks, moment->source, id, sizeof *lock, reading->report);
    if (!lock)
        return;
    lock->name = name;
    if (action == LOCK_WAIT || action == LOCK_WAIT_SHARED)
        add_claim(moment, lock, true, action == LOCK_WAIT_SHARED, site);
    else if (action == LOCK_OBTAIN || action == LOCK_OBTAIN_SHARED)
        obtain(moment, lock, action == LOCK_OBTAIN_SHARED, site);
    else if (action == LOCK_GIVE_UP)
        stop_waiting(moment, lock, false);
    else if (action == LOCK_RELEASE)
        release(moment, lock);
    else if (action == LOCK_DESTROY)
        abandon_all(reading, lock, moment->ns);
    else if (action == LOCK_MARK)
        mark(moment, lock, site);
    forget_if_idle(reading, lock);
}

void locks_abandon(struct reading *reading, struct stream *stream, int64_t ns)
{
    while (stream->claims) {
        struct lock *lock = stream->claims->lock;
        abandon(reading, stream->claims, ns);
        forget_if_idle(reading, lock);
    }
}

void locks_finish(struct reading *reading)
{
    while (reading->locks.head) {
        struct lock *lock = (struct lock *)reading->locks.head;
        abandon_all(reading, lock, source_end_ns(lock->entry.key.owner));
        forget_if_idle(reading, lock);
    }
}
