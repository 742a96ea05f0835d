/* All of the library's thread-local data: what must work when memory is out, and a reference to
 * the rest, which cpu/thread_storage.h describes. */
#ifndef GPUZONE_OS_LOCAL_H
#define GPUZONE_OS_LOCAL_H

#include "os/common.h"

#include <gpuzone/gpuzone.h>

/* Its first two fields are the inline path's gpuzone_thread. */
extern __thread struct os_local {
    gpuzone_chunk *chunk;
    bool is_guarded;             /* see cpu/thread_guard.h */
    uint8_t recorder_locks_held; /* those of locks_held that the files of cpu/ took */
    uint8_t locks_held;
    bool was_guarded_at_fork : 1;
    bool has_ended : 1;        /* the thread is exiting, but may still run the program's free() */
    bool ignores_accesses : 1; /* ThreadSanitizer does not check its reads and writes */
    uint32_t storage;
} os_local;

/* The chunk of a thread that must not record inline. Its limit is 0, so nothing is stored in it. */
extern gpuzone_chunk os_no_chunk __attribute__((visibility("hidden")));

/* How many os_mutexes the calling thread holds or waits for. It is above 0 in the program's code
 * only if that has interrupted ours, as a signal handler or a callback does. */
#define os_locks_held (os_local.locks_held)

/* Whether the thread is inside the recorder, and so must not record. An engine's locks do not
 * count: an engine records, and calls the program, with them held. */
static inline bool os_is_in_recorder(void)
{
    /* One load of both would have to wait for the last store to either. */
    return __atomic_load_n(&os_local.is_guarded, __ATOMIC_RELAXED) || os_local.recorder_locks_held;
}

#endif
