/* A set-associative cache from events to their origins. */
#include "gpu/opencl/origins.h"

#include "cpu/losses.h"
#include "os/os.h"

#define SET_BITS 11
#define WAYS 8

struct entry {
    cl_event event;
    struct origin origin;
};

/* Each has a lock of its own, so that threads meet only where their events do. */
struct set {
    _Alignas(64) os_mutex lock; /* zero is OS_MUTEX_INIT */
    struct entry ways[WAYS];    /* newest first */
};

/* NULL until the first origin, and so for good without the layer. */
static struct set *_Atomic sets;

static struct set *set_of(cl_event event)
{
    const uint64_t hash = (uint64_t)(uintptr_t)event * 0x9e3779b97f4a7c15u;
    return atomic_load(&sets) + (hash >> (64 - SET_BITS));
}

static void sets_create(void)
{
    const size_t size = sizeof(struct set) << SET_BITS;
    void *fresh = NULL;
    if (os_map_private(size, &fresh) == 0 &&
        !atomic_compare_exchange_strong(&sets, &(struct set *){NULL}, fresh))
        os_unmap(fresh, size);
}

/* The event's entry, else the oldest. */
static size_t way_of(const struct set *set, cl_event event)
{
    size_t way = 0;
    while (way < WAYS - 1 && set->ways[way].event && set->ways[way].event != event)
        way++;
    return way;
}

void origin_set(cl_event event, struct origin origin)
{
    if (!sets)
        sets_create();
    if (!sets) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return;
    }
    struct set *set = set_of(event);
    os_lock(&set->lock);
    size_t way = way_of(set, event);
    if (origin.queue || set->ways[way].event == event) {
        memmove(set->ways + 1, set->ways, way * sizeof *set->ways);
        set->ways[0] = (struct entry){event, origin};
    }
    os_unlock(&set->lock);
}

struct origin origin_of(cl_event event)
{
    if (!sets)
        return (struct origin){0};
    struct set *set = set_of(event);
    os_lock(&set->lock);
    struct entry entry = set->ways[way_of(set, event)];
    os_unlock(&set->lock);
    return entry.event == event ? entry.origin : (struct origin){0};
}

void origins_add_work(submit_list *list, cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; events && i < count; i++) {
        struct submit_id work = origin_of(events[i]).work;
        if (work.number && !array_push(list, work))
            return;
    }
}

/* Writing every lock would copy the whole table. */
void origins_reset_in_child(void)
{
    static const os_mutex unlocked = OS_MUTEX_INIT;
    for (struct set *set = sets; set && set < sets + (1 << SET_BITS); set++) {
        if (memcmp((const char *)&set->lock, (const char *)&unlocked, sizeof unlocked) != 0)
            os_mutex_init(&set->lock);
    }
}
