/* A set-associative cache from events to their sources. */
#include "gpu/opencl/event_sources.h"

#include "cpu/losses.h"
#include "os/files.h"

#define SET_BITS 11
#define WAYS 8

struct event_entry {
    cl_event event;
    struct event_source source;
};

/* Each set has a lock of its own, so that threads meet only where their events do. */
struct event_set {
    _Alignas(64) os_mutex lock;    /* zero is OS_MUTEX_INIT */
    struct event_entry ways[WAYS]; /* newest first */
};

/* NULL until the first event, and so for good without the layer. */
static struct event_set *_Atomic sets;

static struct event_set *set_of(cl_event event)
{
    const uint64_t hash = (uint64_t)(uintptr_t)event * 0x9e3779b97f4a7c15u;
    return atomic_load(&sets) + (hash >> (64 - SET_BITS));
}

static void sets_create(void)
{
    const size_t size = sizeof(struct event_set) << SET_BITS;
    void *mapped = NULL;
    if (os_map_private(size, &mapped) == 0 &&
        !atomic_compare_exchange_strong(&sets, &(struct event_set *){NULL}, mapped))
        os_unmap(mapped, size);
}

/* The event's entry, else the oldest. */
static size_t way_of(const struct event_set *set, cl_event event)
{
    size_t way = 0;
    while (way < WAYS - 1 && set->ways[way].event && set->ways[way].event != event)
        way++;
    return way;
}

void event_source_set(cl_event event, struct event_source source)
{
    if (!sets)
        sets_create();
    if (!sets) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return;
    }
    struct event_set *set = set_of(event);
    os_lock(&set->lock);
    size_t way = way_of(set, event);
    if (source.queue || set->ways[way].event == event) {
        memmove(set->ways + 1, set->ways, way * sizeof *set->ways);
        set->ways[0] = (struct event_entry){event, source};
    }
    os_unlock(&set->lock);
}

struct event_source event_source_find(cl_event event)
{
    if (!sets)
        return (struct event_source){0};
    struct event_set *set = set_of(event);
    os_lock(&set->lock);
    struct event_entry entry = set->ways[way_of(set, event)];
    os_unlock(&set->lock);
    return entry.event == event ? entry.source : (struct event_source){0};
}

void event_sources_add_work(submit_list *list, cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; events && i < count; i++) {
        struct submit_id work = event_source_find(events[i]).work;
        if (work.number && !array_push(list, work))
            return;
    }
}

/* Writing every lock would copy the whole table. */
void event_sources_reset_in_child(void)
{
    static const os_mutex unlocked = OS_MUTEX_INIT;
    for (struct event_set *set = sets; set && set < sets + (1 << SET_BITS); set++) {
        if (memcmp((const char *)&set->lock, (const char *)&unlocked, sizeof unlocked) != 0)
            os_mutex_init(&set->lock);
    }
}
