/* gpuzone's core: starting and stopping, plain zones, frames and thread names.
 *
 * What holds in all of gpuzone's headers, unless a contract says otherwise:
 * - Any thread may call anything, also while recording is off. A signal handler may record CPU
 *   events.
 * - A macro that notes its source location defines a static variable. So it can stand in any
 *   function but a constexpr one, or in C one that is `inline` without `static`.
 * - With GPUZONE_COMPILE_OUT defined, every call vanishes, its arguments are not evaluated, and
 *   there is nothing to link.
 * - Enums gain values, and structs with a struct_size gain fields at the end. No other struct
 *   changes. A library refuses fields that it does not know, unless they are zero.
 * - Names that end in _ or _v1, and all of inline.h, are not for direct use. */
#ifndef GPUZONE_GPUZONE_H
#define GPUZONE_GPUZONE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of these headers. */
#define GPUZONE_VERSION_MAJOR 0
#define GPUZONE_VERSION_MINOR 1
#define GPUZONE_VERSION_PATCH 0

#define GPUZONE_EXPORT_ __attribute__((visibility("default")))
#define GPUZONE_INLINE_ static inline __attribute__((always_inline, unused))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum gpuzone_status {
    GPUZONE_OK = 0,
    GPUZONE_ERROR_DISABLED = 1, /* by GPUZONE_DISABLE or GPUZONE_COMPILE_OUT */
    GPUZONE_ERROR_STATE = 2,    /* already recording, or not recording */
    GPUZONE_ERROR_ARGUMENT = 3,
    GPUZONE_ERROR_OUTPUT = 4, /* the trace could not be written; a line on stderr says why */
    GPUZONE_ERROR_MEMORY = 5,
    GPUZONE_STATUS_RANGE_ = INT32_MAX /* as in each enum: 32 bits, whatever the flags or dialect */
} gpuzone_status;

/* Zero means the default. The strings are copied. */
typedef struct gpuzone_options {
    uint32_t struct_size;    /* sizeof(gpuzone_options) */
    const char *output_path; /* as GPUZONE_OUTPUT; NULL: from that variable */
    const char *name;        /* of the session; NULL: from GPUZONE_NAME */
    /* Gets the trace's bytes, in place of an output_path: one call at a time, from any thread,
     * until gpuzone_stop() returns. A result other than 0 ends the recording. It must not call
     * gpuzone, nor take a lock that is held around a call to gpuzone, such as a traced allocator's:
     * any call that records may run it, or wait for it. Without a file, nothing outlives a crash.
     */
    int (*sink)(void *context, const void *data, size_t size);
    void *sink_context;
} gpuzone_options;

/* Starts recording into a new file. options may be NULL. A process has one recording at a time:
 * under GPUZONE=1, one has started before main(). Under `gpuzone record`, that command's trace goes
 * on from start to end, and the file gets a copy of what lies between this call and the stop. */
GPUZONE_EXPORT_ gpuzone_status gpuzone_start(const gpuzone_options *options);

/* Finishes the file. Waits up to 100 ms for GPU work that has been submitted, and counts the rest
 * as a loss. Other threads may go on calling gpuzone. A normal exit stops by itself. It never ends
 * the trace of `gpuzone record`. */
GPUZONE_EXPORT_ gpuzone_status gpuzone_stop(void);

/* Whether a recording is running. A failed write, or GPUZONE_MAX_SIZE, ends one. Under `gpuzone
 * record` it is true outside a start and stop too, and `gpuzone pause` leaves it true. */
GPUZONE_EXPORT_ bool gpuzone_is_recording(void);

/* Returns GPUZONE_OK once all that any thread has recorded so far is in the file or the sink. */
GPUZONE_EXPORT_ gpuzone_status gpuzone_flush(void);

/* Saves the trace so far, or under GPUZONE_KEEP its recent past, in a file of its own, while
 * recording goes on. A recording with a sink gives GPUZONE_ERROR_STATE. */
GPUZONE_EXPORT_ gpuzone_status gpuzone_snapshot(void);

/* Ends one frame and begins the next. */
GPUZONE_EXPORT_ void gpuzone_frame_mark(void);

/* As gpuzone_frame_mark(), for a series of its own, such as physics steps. name is copied; NULL is
 * "frame". */
GPUZONE_EXPORT_ void gpuzone_frame_mark_named(const char *name);

/* Begin and end a frame of a series that has gaps. name is copied; NULL is "frame". */
GPUZONE_EXPORT_ void gpuzone_frame_begin(const char *name);
GPUZONE_EXPORT_ void gpuzone_frame_end(const char *name);

/* States a fact about the application, in this and later recordings. Both strings are copied. */
GPUZONE_EXPORT_ void gpuzone_info(const char *key, const char *value);

/* Names the calling thread in this and later recordings. name is copied. */
GPUZONE_EXPORT_ void gpuzone_thread_name(const char *name);

/* A zone from here to the end of the enclosing block. name is a string literal. Zones nest. */
#define GPUZONE_SCOPE(name) GPUZONE_PLAIN_SCOPE_("" name)

/* A GPUZONE_SCOPE that is named after the function. */
#define GPUZONE_FUNCTION() GPUZONE_PLAIN_SCOPE_(__func__)

/* Opens a zone on the calling thread. name is a string literal. */
#define GPUZONE_BEGIN(name) GPUZONE_CALL_(gpuzone_begin_(GPUZONE_HERE_("" name)))

/* Closes the calling thread's innermost zone. */
#define GPUZONE_END() GPUZONE_CALL_(gpuzone_end_())

/* GPUZONE_END() and GPUZONE_BEGIN(name) with one clock read, so with no gap between the two. */
#define GPUZONE_NEXT(name) GPUZONE_CALL_(gpuzone_next_(GPUZONE_HERE_("" name)))

/* The rest is what the macros expand to, and not for direct use. */

#ifdef __cplusplus
#define GPUZONE_NULL_ nullptr
#else
#define GPUZONE_NULL_ NULL
#endif

#ifndef GPUZONE_COMPILE_OUT

#ifdef __cplusplus
/* Hidden, or g++ makes an inline function's site a unique symbol, and its plug-in never unloads. */
struct __attribute__((visibility("hidden"))) gpuzone_site;
#endif

#include <gpuzone/inline.h>

#define GPUZONE_CALL_(call) ((void)(call))

/* This line's site. The variable's name must not be numbered: in C++, the files that share an
 * inline function share its statics by name, and each file counts differently. */
#define GPUZONE_HERE_(name)                                      \
    __extension__({                                              \
        static gpuzone_site gpuzone_site_ = GPUZONE_SITE_(name); \
        &gpuzone_site_;                                          \
    })

#define GPUZONE_GUARD_ GPUZONE_GUARD_OF_(__COUNTER__)
#define GPUZONE_GUARD_OF_(counter) GPUZONE_GUARD_NUMBERED_(counter)
#define GPUZONE_GUARD_NUMBERED_(number) gpuzone_scope_##number##_

#define GPUZONE_PLAIN_SCOPE_(name)                                                  \
    __attribute__((cleanup(gpuzone_scope_end_), unused)) const int GPUZONE_GUARD_ = \
        gpuzone_begin_(GPUZONE_HERE_(name))

#else

GPUZONE_INLINE_ gpuzone_status gpuzone_compiled_out_(void)
{
    return GPUZONE_ERROR_DISABLED;
}

GPUZONE_INLINE_ bool gpuzone_recording_(void)
{
    return false;
}

/* Checks an expression, and keeps its variables "used", without evaluating it. */
#define GPUZONE_SKIP_(...) ((void)(0 ? ((void)(__VA_ARGS__), 0) : 0))

#define GPUZONE_CALL_(call) ((void)0)
#define GPUZONE_PLAIN_SCOPE_(name) ((void)(name))
#define gpuzone_start(...) (GPUZONE_SKIP_(gpuzone_start(__VA_ARGS__)), gpuzone_compiled_out_())
#define gpuzone_stop() gpuzone_compiled_out_()
#define gpuzone_is_recording() gpuzone_recording_()
#define gpuzone_flush() gpuzone_compiled_out_()
#define gpuzone_snapshot() gpuzone_compiled_out_()
#define gpuzone_frame_mark() ((void)0)
#define gpuzone_frame_mark_named(...) GPUZONE_SKIP_(gpuzone_frame_mark_named(__VA_ARGS__))
#define gpuzone_frame_begin(...) GPUZONE_SKIP_(gpuzone_frame_begin(__VA_ARGS__))
#define gpuzone_frame_end(...) GPUZONE_SKIP_(gpuzone_frame_end(__VA_ARGS__))
#define gpuzone_info(...) GPUZONE_SKIP_(gpuzone_info(__VA_ARGS__))
#define gpuzone_thread_name(...) GPUZONE_SKIP_(gpuzone_thread_name(__VA_ARGS__))

#endif

#ifdef __cplusplus
}
#endif

#endif
