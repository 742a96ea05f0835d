/* Locks: who held one, and who waited for whom. gpuzone_lock describes a lock of any kind, and
 * gpuzone_mutex and gpuzone_rwlock are pthread's locks with one attached.
 * A lock belongs to one process, even if it lies in shared memory. */
#ifndef GPUZONE_LOCKS_H
#define GPUZONE_LOCKS_H

#include <errno.h>
#include <gpuzone/gpuzone.h>
#include <pthread.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts as GPUZONE_LOCK_INIT or as zeros. The fields are the library's. */
typedef struct gpuzone_lock {
    uint64_t id __attribute__((aligned(8)));
    const char *name;
    uint32_t name_id;
} gpuzone_lock;

/* name must outlive the lock; NULL is "lock". */
#define GPUZONE_LOCK_INIT(name) \
    {                           \
        0, name, 0              \
    }

typedef enum gpuzone_lock_action {
    GPUZONE_LOCK_WAIT = 0, /* before blocking; not needed if the lock was free */
    GPUZONE_LOCK_WAIT_SHARED = 1,
    GPUZONE_LOCK_OBTAIN = 2, /* once it is held; by a holder, this is recursion */
    GPUZONE_LOCK_OBTAIN_SHARED = 3,
    GPUZONE_LOCK_GIVE_UP = 4, /* a wait ended without the lock */
    GPUZONE_LOCK_RELEASE = 5, /* while it is still held; once for each obtain */
    GPUZONE_LOCK_DESTROY = 6, /* if used again, it is a new lock */
    GPUZONE_LOCK_RANGE_ = INT32_MAX
} gpuzone_lock_action;

/* Says what the calling thread does with the lock. Only DESTROY must not race with other calls. */
GPUZONE_EXPORT_ void gpuzone_lock_event(gpuzone_lock *lock, gpuzone_lock_action action);

/* Gives the lock a new name, which is copied. */
GPUZONE_EXPORT_ void gpuzone_lock_rename(gpuzone_lock *lock, const char *name);

#ifndef GPUZONE_COMPILE_OUT

/* Notes this line as the place where the calling thread holds the lock. */
#define GPUZONE_LOCK_MARK(lock) gpuzone_lock_mark_v1(lock, GPUZONE_HERE_(""))

GPUZONE_EXPORT_ void gpuzone_lock_mark_v1(gpuzone_lock *lock, gpuzone_site *site);

#else

#define GPUZONE_LOCK_MARK(lock) GPUZONE_SKIP_(lock)
#define gpuzone_lock_event(...) GPUZONE_SKIP_(gpuzone_lock_event(__VA_ARGS__))
#define gpuzone_lock_rename(...) GPUZONE_SKIP_(gpuzone_lock_rename(__VA_ARGS__))

#endif

/* Each function below does, and returns, what its pthread namesake does. */

GPUZONE_INLINE_ void gpuzone_lock_init_(gpuzone_lock *lock, const char *name)
{
    const gpuzone_lock unnamed = GPUZONE_LOCK_INIT(GPUZONE_NULL_);
    *lock = unnamed;
    gpuzone_lock_rename(lock, name);
}

GPUZONE_INLINE_ int gpuzone_lock_tried_(gpuzone_lock *lock, gpuzone_lock_action obtain, int error)
{
    if (!error || error == EOWNERDEAD)
        gpuzone_lock_event(lock, obtain);
    return error;
}

GPUZONE_INLINE_ int gpuzone_lock_waited_(gpuzone_lock *lock, gpuzone_lock_action obtain, int error)
{
    gpuzone_lock_event(lock, !error || error == EOWNERDEAD ? obtain : GPUZONE_LOCK_GIVE_UP);
    return error;
}

typedef struct gpuzone_mutex {
    pthread_mutex_t mutex;
    gpuzone_lock lock;
} gpuzone_mutex;

#define GPUZONE_MUTEX_INIT(name)                           \
    {                                                      \
        PTHREAD_MUTEX_INITIALIZER, GPUZONE_LOCK_INIT(name) \
    }

/* name is copied. */
GPUZONE_INLINE_ int gpuzone_mutex_init(gpuzone_mutex *mutex, const pthread_mutexattr_t *attributes,
                                       const char *name)
{
    gpuzone_lock_init_(&mutex->lock, name);
    return pthread_mutex_init(&mutex->mutex, attributes);
}

GPUZONE_INLINE_ int gpuzone_mutex_destroy(gpuzone_mutex *mutex)
{
    return gpuzone_lock_tried_(&mutex->lock, GPUZONE_LOCK_DESTROY,
                               pthread_mutex_destroy(&mutex->mutex));
}

GPUZONE_INLINE_ int gpuzone_mutex_trylock(gpuzone_mutex *mutex)
{
    return gpuzone_lock_tried_(&mutex->lock, GPUZONE_LOCK_OBTAIN,
                               pthread_mutex_trylock(&mutex->mutex));
}

GPUZONE_INLINE_ int gpuzone_mutex_lock(gpuzone_mutex *mutex)
{
    if (gpuzone_recording_()) {
        int error = gpuzone_mutex_trylock(mutex);
        if (error != EBUSY)
            return error;
        gpuzone_lock_event(&mutex->lock, GPUZONE_LOCK_WAIT);
    }
    return gpuzone_lock_waited_(&mutex->lock, GPUZONE_LOCK_OBTAIN,
                                pthread_mutex_lock(&mutex->mutex));
}

GPUZONE_INLINE_ int gpuzone_mutex_unlock(gpuzone_mutex *mutex)
{
    gpuzone_lock_event(&mutex->lock, GPUZONE_LOCK_RELEASE);
    return pthread_mutex_unlock(&mutex->mutex);
}

/* pthread_cond_timedwait(), or pthread_cond_wait() if deadline is NULL. */
GPUZONE_INLINE_ int gpuzone_cond_wait(pthread_cond_t *condition, gpuzone_mutex *mutex,
                                      const struct timespec *deadline)
{
    gpuzone_lock_event(&mutex->lock, GPUZONE_LOCK_RELEASE);
    /* NOLINTBEGIN(cert-con36-c,cert-con54-cpp,bugprone-spuriously-wake-up-functions) */
    int error = deadline ? pthread_cond_timedwait(condition, &mutex->mutex, deadline)
                         : pthread_cond_wait(condition, &mutex->mutex);
    /* NOLINTEND(cert-con36-c,cert-con54-cpp,bugprone-spuriously-wake-up-functions) */
    if (error != EPERM && error != ENOTRECOVERABLE)
        gpuzone_lock_event(&mutex->lock, GPUZONE_LOCK_OBTAIN);
    return error;
}

/* Strict C11 has no pthread rwlocks without _POSIX_C_SOURCE. */
#ifdef PTHREAD_RWLOCK_INITIALIZER

typedef struct gpuzone_rwlock {
    pthread_rwlock_t rwlock;
    gpuzone_lock lock;
} gpuzone_rwlock;

#define GPUZONE_RWLOCK_INIT(name)                           \
    {                                                       \
        PTHREAD_RWLOCK_INITIALIZER, GPUZONE_LOCK_INIT(name) \
    }

/* name is copied. */
GPUZONE_INLINE_ int gpuzone_rwlock_init(gpuzone_rwlock *rwlock,
                                        const pthread_rwlockattr_t *attributes, const char *name)
{
    gpuzone_lock_init_(&rwlock->lock, name);
    return pthread_rwlock_init(&rwlock->rwlock, attributes);
}

GPUZONE_INLINE_ int gpuzone_rwlock_destroy(gpuzone_rwlock *rwlock)
{
    return gpuzone_lock_tried_(&rwlock->lock, GPUZONE_LOCK_DESTROY,
                               pthread_rwlock_destroy(&rwlock->rwlock));
}

GPUZONE_INLINE_ int gpuzone_rwlock_tryrdlock(gpuzone_rwlock *rwlock)
{
    return gpuzone_lock_tried_(&rwlock->lock, GPUZONE_LOCK_OBTAIN_SHARED,
                               pthread_rwlock_tryrdlock(&rwlock->rwlock));
}

GPUZONE_INLINE_ int gpuzone_rwlock_trywrlock(gpuzone_rwlock *rwlock)
{
    return gpuzone_lock_tried_(&rwlock->lock, GPUZONE_LOCK_OBTAIN,
                               pthread_rwlock_trywrlock(&rwlock->rwlock));
}

GPUZONE_INLINE_ int gpuzone_rwlock_rdlock(gpuzone_rwlock *rwlock)
{
    if (gpuzone_recording_()) {
        int error = gpuzone_rwlock_tryrdlock(rwlock);
        if (error != EBUSY)
            return error;
        gpuzone_lock_event(&rwlock->lock, GPUZONE_LOCK_WAIT_SHARED);
    }
    return gpuzone_lock_waited_(&rwlock->lock, GPUZONE_LOCK_OBTAIN_SHARED,
                                pthread_rwlock_rdlock(&rwlock->rwlock));
}

GPUZONE_INLINE_ int gpuzone_rwlock_wrlock(gpuzone_rwlock *rwlock)
{
    if (gpuzone_recording_()) {
        int error = gpuzone_rwlock_trywrlock(rwlock);
        if (error != EBUSY)
            return error;
        gpuzone_lock_event(&rwlock->lock, GPUZONE_LOCK_WAIT);
    }
    return gpuzone_lock_waited_(&rwlock->lock, GPUZONE_LOCK_OBTAIN,
                                pthread_rwlock_wrlock(&rwlock->rwlock));
}

GPUZONE_INLINE_ int gpuzone_rwlock_unlock(gpuzone_rwlock *rwlock)
{
    gpuzone_lock_event(&rwlock->lock, GPUZONE_LOCK_RELEASE);
    return pthread_rwlock_unlock(&rwlock->rwlock);
}

#endif

#ifdef __cplusplus
}
#endif

#endif
