/* Tells a program's frames from its libraries' by their modules, source files and names. */
#include "analysis/blocked_call.h"

#include "analysis/common.h"

enum frame_origin { FROM_NOWHERE, FROM_RUNTIME, FROM_SYSTEM, FROM_PROGRAM };

static bool has_prefix_among(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

#define HAS_PREFIX(text, ...) has_prefix_among(text, (const char *const[]){__VA_ARGS__, NULL})

/* Templates and inline functions are compiled into the program. A template's name may begin with
 * the type that it returns. */
static bool is_of_standard_library(const struct trace_stack_frame *frame)
{
    return HAS_PREFIX(frame->file, "/usr/include/", "/rustc/") ||
           strstr(frame->file, "/include/c++/") ||
           HAS_PREFIX(frame->function, "__", "std::", "void std::", "bool std::");
}

static enum frame_origin origin_of(const struct trace_stack_frame *frame)
{
    const char *slash = strrchr(frame->module, '/');
    if (frame->function[0] == '[')
        return FROM_NOWHERE;
    if (is_of_standard_library(frame) ||
        HAS_PREFIX(slash ? slash + 1 : frame->module, "libc.so", "libc-", "libpthread", "ld-",
                   "libstdc++", "libc++", "libgcc_s", "libasan", "libtsan", "libgpuzone", "[vdso]"))
        return FROM_RUNTIME;
    return HAS_PREFIX(frame->module, "/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/") ? FROM_SYSTEM
                                                                                     : FROM_PROGRAM;
}

struct blocked_call blocked_call_of(const struct trace_stack *stack)
{
    if (!stack->count)
        return (struct blocked_call){"[stack not taken]", "", NULL, false};
    enum frame_origin best = FROM_NOWHERE;
    size_t chosen = 0;
    for (size_t i = 0; i < stack->count && best != FROM_PROGRAM; i++) {
        const enum frame_origin origin = origin_of(stack->frames[i]);
        if (origin > best || (origin == best && best == FROM_RUNTIME)) {
            best = origin;
            chosen = i;
        }
    }
    return (struct blocked_call){stack->frames[chosen]->function, stack->frames[chosen]->module,
                                 chosen ? stack->frames[chosen - 1]->function : NULL,
                                 best != FROM_NOWHERE};
}
