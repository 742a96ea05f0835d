/* For the files of os/linux/: leaving the calling thread as it was found. */
#ifndef GPUZONE_OS_LINUX_CALLER_H
#define GPUZONE_OS_LINUX_CALLER_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>

#define OS_MEMORY_FOLDER "/dev/shm"

struct caller_state {
    int error;
    int cancel;
};

static inline struct caller_state caller_save(void)
{
    struct caller_state state = {.error = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state.cancel);
    return state;
}

static inline void caller_restore(const struct caller_state *state)
{
    pthread_setcancelstate(state->cancel, NULL);
    errno = state->error;
}

/* Until the end of the block the thread cannot be cancelled, and then errno is restored. */
#define KEEP_CALLER_STATE                                                               \
    __attribute__((cleanup(caller_restore), unused)) const struct caller_state caller = \
        caller_save()

/* Blocks every signal in the calling thread, and returns the mask that it had. */
static inline sigset_t signals_block(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

/* Runs the function at load, before any constructor. The priority has five digits, below 00101. */
#define OS_BEFORE_CONSTRUCTORS(function, priority)                                                 \
    __attribute__((section(".init_array." #priority), used)) static void (*run_##function)(void) = \
        function

#endif
