/* Reads RECORD_LOCK. A lock is kept only while somebody holds it or waits for it. */
#include "trace/cpu/locks.h"

#include <utlist.h>

struct lock_state {
    struct map_entry entry; /* by source and id */
    const char *name;
    int64_t until_ns; /* of the capture in which its uses began */
    struct open_use *holds, *waits;

    /* The last hold that kept somebody waiting. It is delivered once it is known who got the lock
     * after it, so that it lists only the arrows that arrive somewhere. */
    struct trace_lock_use released;
    flow_ids arrows;
    uint64_t release_number; /* 0: there is none */
};

/* The open waits and holds of one stream. */
struct stream_locks {
    struct map_entry entry; /* by stream */
    struct open_use *uses;
};

/* A wait or a hold that is open. */
struct open_use {
    struct map_entry entry;       /* by lock, and thread or fiber */
    struct open_use *prev, *next; /* of the lock */
    struct open_use *stream_prev, *stream_next;
    struct lock_state *lock;
    const struct stream *stream;
    struct stream_locks *of_stream;
    struct trace_lock_use use;
    bool is_wait;
    uint64_t depth;          /* of a hold */
    uint64_t release_number; /* of a wait: the last release that it waited for */
    ARRAY(struct trace_lock_holder) holders;
};

static struct open_use *find_use(const struct map *map, const struct lock_state *lock,
                                 const struct record_context *context)
{
    return map_find(map, lock, (uintptr_t)context->stack->thread);
}

static struct open_use *open_use(struct locks *locks, const struct record_context *context,
                                 struct lock_state *lock, bool is_wait, bool shared,
                                 const struct trace_site *site)
{
    struct stream_locks *of_stream = map_get_or_fail(&locks->by_stream, context->stream, 0,
                                                     sizeof *of_stream, locks->sink->errors);
    if (!of_stream)
        return NULL;
    struct open_use *open =
        map_get_or_fail(is_wait ? &locks->waits : &locks->holds, lock,
                        (uintptr_t)context->stack->thread, sizeof *open, locks->sink->errors);
    if (!open || open->lock)
        return open;
    open->lock = lock;
    open->stream = context->stream;
    open->of_stream = of_stream;
    open->is_wait = is_wait;
    open->use = (struct trace_lock_use){
        .lock = lock->entry.number,
        .thread = &context->stack->thread->info,
        .tid = context->stream->tid,
        .site = site,
        .zone_site = zone_stack_site(context->stack),
        .start_ns = context->ns,
        .shared = shared,
    };
    struct open_use **list = is_wait ? &lock->waits : &lock->holds;
    DL_APPEND(*list, open);
    DL_APPEND2(of_stream->uses, open, stream_prev, stream_next);
    return open;
}

static void remove_use(struct locks *locks, struct open_use *open)
{
    struct open_use **list = open->is_wait ? &open->lock->waits : &open->lock->holds;
    DL_DELETE(*list, open);
    DL_DELETE2(open->of_stream->uses, open, stream_prev, stream_next);
    free(open->holders.items);
    map_remove(open->is_wait ? &locks->waits : &locks->holds, open);
}

static void close_use(struct locks *locks, struct open_use *open, int64_t ns, bool unfinished)
{
    const struct event_series *series =
        series_get(locks->sink, &locks->series, open->stream->source, open->lock->name, 0);
    open->use.series = series ? series->entry.index : 0;
    open->use.name = open->lock->name;
    open->use.end_ns = later(ns, open->use.start_ns);
    open->use.unfinished = unfinished;
}

static void deliver_released(struct locks *locks, struct lock_state *lock)
{
    if (!lock->release_number)
        return;
    lock->released.flows =
        (struct trace_flows){lock->arrows.items, .outgoing_count = lock->arrows.count};
    DELIVER(locks->sink, lock_hold, &lock->released);
    lock->release_number = 0;
    lock->arrows.count = 0;
}

/* Notes that a hold blocked a wait until `ns`. False if that hold does not exclude the waiter. */
static bool note_holder(struct locks *locks, struct open_use *wait,
                        const struct trace_lock_use *hold, int64_t ns)
{
    if ((wait->use.shared && hold->shared) || hold->thread == wait->use.thread)
        return false;
    size_t index = 0;
    while (index < wait->holders.count && wait->holders.items[index].thread != hold->thread)
        index++;
    if (index == wait->holders.count &&
        (index == MAX_LOCK_HOLDERS ||
         !check_memory(locks->sink->errors,
                       array_push(&wait->holders, (struct trace_lock_holder){0}))))
        return true;
    struct trace_lock_holder *holder = &wait->holders.items[index];
    const int64_t held_ns = clamp_ns(ns - later(hold->start_ns, wait->use.start_ns));
    *holder = (struct trace_lock_holder){hold->thread, hold->tid, hold->site, hold->zone_site,
                                         clamp_ns(holder->held_ns + held_ns)};
    return true;
}

static void end_hold(struct locks *locks, struct open_use *hold, int64_t ns, bool unfinished)
{
    struct lock_state *lock = hold->lock;
    const uint64_t number = ++locks->sink->arrows;
    close_use(locks, hold, ns, unfinished);
    bool kept_waiting = false;
    size_t count = 0;
    for (struct open_use *wait = lock->waits; wait && count++ < MAX_LOCK_WAITERS;
         wait = wait->next) {
        if (note_holder(locks, wait, &hold->use, hold->use.end_ns)) {
            wait->release_number = number;
            kept_waiting = true;
        }
    }
    if (kept_waiting) {
        deliver_released(locks, lock);
        lock->released = hold->use;
        lock->release_number = number;
    } else {
        DELIVER(locks->sink, lock_hold, &hold->use);
    }
    remove_use(locks, hold);
}

static int compare_holders(const void *left, const void *right)
{
    const struct trace_lock_holder *a = left;
    const struct trace_lock_holder *b = right;
    return a->held_ns != b->held_ns ? COMPARE(b->held_ns, a->held_ns)
                                    : COMPARE(a->thread->index, b->thread->index);
}

/* The caller sets the event's `parent`, `obtained` and `use.unfinished`. */
static void end_wait(struct locks *locks, struct open_use *wait, int64_t ns,
                     struct trace_lock_wait event)
{
    struct lock_state *lock = wait->lock;
    close_use(locks, wait, ns, event.use.unfinished);
    size_t count = 0;
    for (struct open_use *hold = lock->holds; hold && count++ < MAX_LOCK_HOLDERS; hold = hold->next)
        note_holder(locks, wait, &hold->use, wait->use.end_ns);
    array_sort(&wait->holders, compare_holders);

    const uint64_t arrow = flow_id_of(wait->stream->source, ++locks->sink->arrows);
    event.use = wait->use;
    event.holders = wait->holders.items;
    event.holder_count = wait->holders.count;
    if ((event.obtained || event.use.unfinished) && lock->release_number &&
        wait->release_number == lock->release_number &&
        check_memory(locks->sink->errors, array_push(&lock->arrows, arrow)))
        event.use.flows = (struct trace_flows){.incoming = &arrow, .incoming_count = 1};
    DELIVER(locks->sink, lock_wait, &event);
    remove_use(locks, wait);
}

static void abandon(struct locks *locks, struct open_use *open, int64_t ns)
{
    if (open->is_wait)
        end_wait(locks, open, ns, (struct trace_lock_wait){.use.unfinished = true});
    else
        end_hold(locks, open, ns, true);
}

static void forget_if_idle(struct locks *locks, struct lock_state *lock)
{
    if (!lock->waits)
        deliver_released(locks, lock);
    if (lock->waits || lock->holds)
        return;
    free(lock->arrows.items);
    map_remove(&locks->in_use, lock);
}

/* Ends all uses of the lock, unfinished. Holds end first, so that a deadlock has its arrows. */
static void abandon_all(struct locks *locks, struct lock_state *lock, int64_t ns)
{
    while (lock->holds)
        abandon(locks, lock->holds, ns);
    while (lock->waits)
        abandon(locks, lock->waits, ns);
}

/* Ends the thread's wait, if any. Returns its site, which serves a hold that has none. */
static const struct trace_site *stop_waiting(struct locks *locks,
                                             const struct record_context *context,
                                             struct lock_state *lock, bool obtained)
{
    struct open_use *wait = find_use(&locks->waits, lock, context);
    if (!wait)
        return NULL;
    const struct trace_site *site = wait->use.site;
    end_wait(locks, wait, context->ns,
             (struct trace_lock_wait){.parent = zone_stack_innermost(context->stack),
                                      .obtained = obtained});
    return site;
}

/* Ends the hold of a thread that has exited, as with a robust mutex. That waits until the lock is
 * obtained again, since another thread could still have released the hold. */
static void end_hold_of_dead_owner(struct locks *locks, const struct record_context *context,
                                   const struct lock_state *lock)
{
    struct open_use *hold = lock->holds;
    if (hold && !hold->use.shared && !hold->use.thread->fiber && hold->stream->ended &&
        hold->use.thread != &context->stack->thread->info && hold->stream->end_ns <= context->ns)
        end_hold(locks, hold, hold->stream->end_ns, true);
}

static void obtain(struct locks *locks, const struct record_context *context,
                   struct lock_state *lock, bool shared, const struct trace_site *site)
{
    end_hold_of_dead_owner(locks, context, lock);
    const struct trace_site *wait_site = stop_waiting(locks, context, lock, true);
    struct open_use *hold = open_use(locks, context, lock, false, shared, site ? site : wait_site);
    if (hold)
        hold->depth++;
}

/* The hold that a release ends. Since it began, the thread may have entered or left a fiber, or a
 * fiber may have moved unannounced. */
static struct open_use *hold_to_release(struct locks *locks, const struct record_context *context,
                                        const struct lock_state *lock)
{
    struct open_use *hold = find_use(&locks->holds, lock, context);
    size_t count = 0;
    for (struct open_use *each = lock->holds; !hold && each && count++ < MAX_LOCK_HOLDERS;
         each = each->next)
        hold = each->use.tid == context->stream->tid ? each : NULL;
    if (!hold && lock->holds && !lock->holds->next && !lock->holds->use.shared)
        hold = lock->holds;
    return hold;
}

static void release(struct locks *locks, const struct record_context *context,
                    const struct lock_state *lock)
{
    struct open_use *hold = hold_to_release(locks, context, lock);
    if (!hold)
        loss_count_unmatched(locks->sink, context->source, LOSS_UNMATCHED_RELEASE);
    else if (--hold->depth == 0)
        end_hold(locks, hold, context->ns, false);
}

static void set_site(struct locks *locks, const struct record_context *context,
                     const struct lock_state *lock, const struct trace_site *site)
{
    struct open_use *open = find_use(&locks->holds, lock, context);
    if (!open)
        open = find_use(&locks->waits, lock, context);
    if (open && site)
        open->use.site = site;
}

void locks_read(struct locks *locks, const struct record_context *context)
{
    struct lock_record record;
    if (!lock_record_get(context->in, &record))
        return;
    const uint64_t action = record.action;
    const struct trace_site *site =
        record.site ? site_of_zone(locks->sites, context->source, record.site) : NULL;
    struct lock_state *lock = map_get_or_fail(&locks->in_use, context->source, record.lock,
                                              sizeof *lock, locks->sink->errors);
    if (!lock)
        return;
    if (lock->until_ns < context->until_ns) {
        abandon_all(locks, lock, lock->until_ns);
        deliver_released(locks, lock);
        lock->until_ns = context->until_ns;
    }
    lock->name = name_text(context->source, record.name, UNNAMED);
    if (action == LOCK_WAIT || action == LOCK_WAIT_SHARED)
        open_use(locks, context, lock, true, action == LOCK_WAIT_SHARED, site);
    else if (action == LOCK_OBTAIN || action == LOCK_OBTAIN_SHARED)
        obtain(locks, context, lock, action == LOCK_OBTAIN_SHARED, site);
    else if (action == LOCK_GIVE_UP)
        stop_waiting(locks, context, lock, false);
    else if (action == LOCK_RELEASE)
        release(locks, context, lock);
    else if (action == LOCK_DESTROY)
        abandon_all(locks, lock, context->ns);
    else if (action == LOCK_MARK)
        set_site(locks, context, lock, site);
    forget_if_idle(locks, lock);
}

void locks_abandon(struct locks *locks, const struct stream *stream, int64_t ns)
{
    const struct stream_locks *of_stream = map_find(&locks->by_stream, stream, 0);
    while (of_stream && of_stream->uses) {
        struct lock_state *lock = of_stream->uses->lock;
        abandon(locks, of_stream->uses, ns < lock->until_ns ? ns : lock->until_ns);
        forget_if_idle(locks, lock);
    }
}

void locks_finish(struct locks *locks)
{
    for (struct lock_state *lock; (lock = map_first(&locks->in_use));) {
        abandon_all(locks, lock, capture_end_ns(lock->entry.owner, lock->until_ns));
        forget_if_idle(locks, lock);
    }
    map_clear(&locks->by_stream);
    map_clear(&locks->series);
}
