/* Which function of a blocked thread's stack is the program's own, and what it called. */
#ifndef GPUZONE_ANALYSIS_BLOCKED_CALL_H
#define GPUZONE_ANALYSIS_BLOCKED_CALL_H

#include "trace/events.h"

/* The texts last as long as the trace. */
struct blocked_call {
    /* The innermost function that belongs neither to the system's libraries nor to a language's.
     * Failing that, the innermost outside the language's; else the outermost that has a name. */
    const char *function, *module;
    const char *callee; /* what that function called; or NULL */
    bool is_known;      /* else `function` says why not, as in "[stack not taken]" */
};

struct blocked_call blocked_call_of(const struct trace_stack *stack);

#endif
