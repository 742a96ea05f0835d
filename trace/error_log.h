/* A trace's warnings, and its first failure. A failure stays set, so loops test for it, and the
 * steps within them need not. */
#ifndef GPUZONE_TRACE_ERROR_LOG_H
#define GPUZONE_TRACE_ERROR_LOG_H

#include "base/map.h"
#include "trace/error.h"

#include <stdatomic.h>
#include <stdbool.h>

#define RARELY(condition) __builtin_expect((condition), false)

struct error_log {
    trace_warning_fn *warn;
    void *warn_context;
    unsigned warnings;
    bool failed; /* with an empty message: the visitor asked to stop, or it was cancelled */
    struct trace_error error;
    const atomic_bool *is_cancelled; /* or NULL */
};

__attribute__((format(printf, 2, 3))) void error_log_warn(struct error_log *errors,
                                                          const char *format, ...);
__attribute__((format(printf, 2, 3))) void error_log_fail(struct error_log *errors,
                                                          const char *format, ...);

/* False, with a failure that has no message, once another thread has cancelled the work. */
static inline bool check_not_cancelled(struct error_log *errors)
{
    const bool is_cancelled =
        errors->is_cancelled && atomic_load_explicit(errors->is_cancelled, memory_order_relaxed);
    errors->failed |= is_cancelled;
    return !is_cancelled;
}

/* Returns `allocated`, and logs a failure if that is false. */
static inline bool check_memory(struct error_log *errors, bool allocated)
{
    if (!allocated)
        error_log_fail(errors, "out of memory");
    return allocated;
}

/* Whether there is room for one more of `what`; logs a failure if there is not. */
static inline bool check_limit(struct error_log *errors, size_t count, size_t limit,
                               const char *what)
{
    if (count >= limit)
        error_log_fail(errors, "the trace is past the limit of %zu %s", limit, what);
    return count < limit;
}

/* map_get(), which logs a failure if it returns NULL. */
static inline void *map_get_or_fail(struct map *map, const void *owner, uint64_t number,
                                    size_t size, struct error_log *errors)
{
    void *value = map_get(map, owner, number, size);
    check_memory(errors, value);
    return value;
}

#endif
