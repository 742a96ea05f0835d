/* A thread's way into the recorder and out again.
 *
 * The recorder may call the program's code, such as its malloc(), or be interrupted by a signal
 * handler, and either may call gpuzone. So a thread inside the recorder is "guarded": its inline
 * path is off, and its further events are dropped and counted. */
#ifndef GPUZONE_CPU_THREAD_GUARD_H
#define GPUZONE_CPU_THREAD_GUARD_H

#include "cpu/losses.h"
#include "cpu/stream.h"
#include "cpu/thread_storage.h"
#include "os/locks.h"

/* What the recorder keeps for each thread. */
struct recorder_thread {
    struct record_stream *stream;
    /* cpu/thread.c */
    uint64_t fiber;
    uint32_t fiber_name;
    uint32_t fiber_group;
    uint32_t capture_state; /* at the thread's last event */
    bool uses_fibers;
    uint32_t introduced_in; /* the number of the recording that has the thread's name */
    uint32_t late_zones;    /* open zones that began after the thread's exit */
    /* cpu/thread_time.c */
    uint64_t reading_due_ticks;
    uint64_t reading_gap_ticks;
    uint32_t call_count;
    uint32_t edges_until_inline;
    /* cpu/thread_life.c */
    uint32_t tid;
    uint32_t given_name;
    bool exit_is_postponed;
};

_Static_assert(sizeof(struct recorder_thread) <= THREAD_FREE_LINK_OFFSET, "it must fit its area");

/* The calling thread's. NULL until it is needed; never for a thread that has a stream. */
static inline struct recorder_thread *recorder_thread(void)
{
    return thread_area_if_any(THREAD_AREA_RECORDER);
}

static inline void thread_guard(void)
{
    os_notice_fork();
    os_local.is_guarded = true;
    atomic_signal_fence(memory_order_seq_cst);
    os_local.chunk = &os_no_chunk;
}

/* Guards the thread, unless it is inside the recorder already, which counts as a loss. */
static inline bool thread_try_guard(void)
{
    if (os_is_in_recorder()) {
        loss_count(LOSS_REENTERED, 1);
        return false;
    }
    thread_guard();
    return true;
}

/* Returns whether the thread was guarded. */
bool thread_guard_set(bool guarded);

/* Guards the thread until thread_leave(). False if it is in the recorder already, or if gpuzone is
 * disabled. */
bool thread_enter(void);
void thread_leave(void);

/* The guard is lifted last: until then no signal handler can change the chunk. */
static inline void thread_unguard_at(gpuzone_chunk *chunk)
{
    atomic_signal_fence(memory_order_seq_cst);
    os_local.chunk = chunk;
    atomic_signal_fence(memory_order_seq_cst);
    os_local.is_guarded = false;
}

static inline void thread_unguard(const struct record_stream *stream)
{
    struct chunk_header *chunk = stream ? stream_front(stream)->chunk : NULL;
    thread_unguard_at(chunk ? (gpuzone_chunk *)chunk : &os_no_chunk);
}

__attribute__((cold)) void thread_leave_after_end(void);

/* A quicker thread_leave(), for a caller that has the thread's stream at hand. */
static inline void thread_leave_stream(const struct record_stream *stream)
{
    if (os_local.has_ended)
        thread_leave_after_end();
    else
        thread_unguard(stream);
}

/* A mutex whose holder is guarded, since it may call the program's code. */
struct guarded_mutex {
    os_mutex mutex;
    bool holder_was_guarded;
};

void guarded_lock(struct guarded_mutex *lock);
void guarded_unlock(struct guarded_mutex *lock);

/* Guard the thread across fork(): other handlers in the child must not reach the parent's chunk. */
void thread_before_fork(void);
void thread_after_fork(void);
void thread_reset_in_child(void);

#endif
