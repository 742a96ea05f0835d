/* Shared by the Linux files: keeps errno, and thread cancellation, as the caller had them. */
#ifndef GPUZONE_OS_LINUX_OS_H
#define GPUZONE_OS_LINUX_OS_H

#include "os/os.h"

#include <errno.h>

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

#define SHIELD_CALLER                                                                   \
    __attribute__((cleanup(caller_restore), unused)) const struct caller_state caller = \
        caller_save()

/* Runs the function at load. The priority has five digits, and is below those of the attribute. */
#define OS_BEFORE_CONSTRUCTORS(function, priority)                                                 \
    __attribute__((section(".init_array." #priority), used)) static void (*run_##function)(void) = \
        function

/* Whether this process, or one that it was forked from, was made without the fork handlers. */
bool os_is_raw_child(void);

#endif
