/* The records of locks. Each carries the lock's name, so locks that come and go define nothing. */
#include "cpu/api/usual_event.h"

#include <gpuzone/locks.h>

_Static_assert((int)GPUZONE_LOCK_DESTROY == (int)LOCK_DESTROY, "the actions are numbered alike");

static uint64_t lock_id(gpuzone_lock *lock)
{
    static _Atomic uint64_t last_id;
    uint64_t id = __atomic_load_n(&lock->id, __ATOMIC_RELAXED);
    if (id)
        return id;
    uint64_t fresh = ++last_id;
    bool won = __atomic_compare_exchange_n(&lock->id, &id, fresh, false, __ATOMIC_RELAXED,
                                           __ATOMIC_RELAXED);
    return won ? fresh : id;
}

static uint32_t lock_name(gpuzone_lock *lock)
{
    /* Pairs with the releases in this file: the name is in the trace before its use. */
    uint32_t name = __atomic_load_n(&lock->name_id, __ATOMIC_ACQUIRE);
    if (name)
        return name;
    uint32_t first = name_id(lock->name ? lock->name : "lock");
    bool won = __atomic_compare_exchange_n(&lock->name_id, &name, first, false, __ATOMIC_ACQ_REL,
                                           __ATOMIC_ACQUIRE);
    return won ? first : name;
}

static void lock_write(gpuzone_lock *lock, enum lock_action action, gpuzone_site *site)
{
    EVENT_WRITE(RECORD_LOCK, lock_record, .action = action, .lock = lock_id(lock),
                .name = lock_name(lock), .site = site ? site_id(site) : 0);
}

static __attribute__((noinline)) void lock_event_write(gpuzone_lock *lock,
                                                       gpuzone_lock_action action)
{
    if (!argument_check(lock && (unsigned)action <= GPUZONE_LOCK_DESTROY))
        return;
    /* The trace need not hear of the end of a lock that it has never seen. */
    if (action != GPUZONE_LOCK_DESTROY || __atomic_load_n(&lock->id, __ATOMIC_RELAXED))
        lock_write(lock, (enum lock_action)action, NULL);
    if (action == GPUZONE_LOCK_DESTROY)
        __atomic_store_n(&lock->id, 0, __ATOMIC_RELAXED);
}

static inline bool usual_lock_event_write(gpuzone_lock *lock, gpuzone_lock_action action)
{
    if (!lock || (unsigned)action >= GPUZONE_LOCK_DESTROY)
        return false;
    /* The acquire is as in lock_name(). */
    const struct lock_record fields = {.action = action,
                                       .lock = __atomic_load_n(&lock->id, __ATOMIC_RELAXED),
                                       .name = __atomic_load_n(&lock->name_id, __ATOMIC_ACQUIRE)};
    struct stream_room room;
    if (!fields.lock || !fields.name || !usual_event_enter(&room))
        return false;
    const uint64_t ticks = usual_event_ticks(action != GPUZONE_LOCK_RELEASE);
    room_commit(room, RECORD_LOCK, ticks, lock_record_put(room.fields, &fields));
    usual_event_leave(room);
    return true;
}

void gpuzone_lock_event(gpuzone_lock *lock, gpuzone_lock_action action)
{
    if (!usual_lock_event_write(lock, action))
        lock_event_write(lock, action);
}

void gpuzone_lock_mark_v1(gpuzone_lock *lock, gpuzone_site *site)
{
    if (argument_check(lock))
        lock_write(lock, LOCK_MARK, site);
}

void gpuzone_lock_rename(gpuzone_lock *lock, const char *name)
{
    if (!argument_check(lock) || !thread_enter())
        return;
    __atomic_store_n(&lock->name_id, name_id(name), __ATOMIC_RELEASE);
    thread_leave();
    if (__atomic_load_n(&lock->id, __ATOMIC_RELAXED))
        lock_write(lock, LOCK_RENAME, NULL);
}
