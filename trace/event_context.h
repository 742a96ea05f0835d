/* What events point to: processes, threads, tracks, queues, source locations, call stacks and the
 * details of zones. trace/events.h says how long they live, and explains the lists of fields. */
#ifndef GPUZONE_TRACE_EVENT_CONTEXT_H
#define GPUZONE_TRACE_EVENT_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */

/* Every `index` counts from 0 within its type, so a consumer can keep its own state in an array. */

struct trace_process {
    uint32_t index;
    uint32_t pid; /* unique in the trace: os_pid, unless another process has that */
    const char *name;
    const char *host;
    int64_t start_ns; /* of the recording */
    int64_t end_ns;   /* the last sign of life */
    bool stopped_cleanly;
    uint32_t os_pid;
    const char *session; /* the name that its recording was given, or empty */
    bool is_snapshot;    /* it holds only the end of a recording */
    bool is_live_from_start; /* a snapshot only in that it is still being recorded */
    bool is_observed;    /* it recorded nothing: another's samples or switches tell of it */

    /* What other clocks showed, minus the trace's times. */
    int64_t realtime_offset_ns;
    int64_t boottime_offset_ns;

    /* Of another boot than the first recording, so placed by the two wall clocks. */
    bool by_wall_clock;
    int64_t shift_ns;       /* added to its own CLOCK_MONOTONIC, with any correction */
    int64_t uncertainty_ns; /* of that, as stated when it was merged; else 0 */
};
#define TRACE_FIELDS_process \
    FIELD(text, e->name, "name", "") PID(e) FIELD(text, e->host, "host", "") \
    FIELD(time, e->start_ns, "start_ns", 0) FIELD(time, e->end_ns, "end_ns", 0) \
    FIELD(flag, e->stopped_cleanly, "stopped_cleanly", true) FIELD(id, e->os_pid, "os_pid", e->pid) \
    FIELD(text, e->session, "session", "") FIELD(flag, e->is_snapshot, "snapshot", false) \
    FIELD(flag, e->is_observed, "observed", false) \
    IF(e->by_wall_clock || e->shift_ns || e->uncertainty_ns, \
       DERIVED(time, e->shift_ns, "shift_ns") DERIVED(time, e->uncertainty_ns, "uncertainty_ns"))

/* Whatever has a stack of zones: a thread, or a fiber. */
struct trace_thread {
    uint32_t index;
    uint32_t tid;
    const struct trace_process *process;
    const char *name;    /* may be empty. A thread's last; a fiber's so far */
    uint64_t fiber;      /* the program's id for it; 0 for a thread. A fiber's tid is 0 */
    const char *group;   /* of a fiber; may be empty */
    uint32_t unique_tid; /* tid, unless a thread of another process has that */
};
#define TRACE_FIELDS_thread \
    FIELD(text, e->name, "name", "") PID(e->process) IF(!e->fiber, FIELD(id, e->tid, "tid", 0)) \
    IF(e->fiber, FIELD(whole, e->fiber, "fiber_id", 0) FIELD(text, e->group, "group", ""))
#define TRACE_FIELDS_fiber_renamed TRACE_FIELDS_thread

/* A track holds slices and instants that belong to no thread. One that the program did not define
 * is named after its events, and serves one id after another. */
struct trace_track {
    uint32_t index;
    const struct trace_process *process;
    const struct trace_track *parent; /* announced before it; or NULL */
    const char *name;
    uint64_t id; /* the program's, if it defined the track; else 0 */
};
#define TRACE_FIELDS_track \
    DERIVED(text, e->name, "name") PID(e->process) IF(e->id, DERIVED(whole, e->id, "track_id")) \
    IF(e->parent && e->parent->id, DERIVED(whole, e->parent->id, "parent_id"))

enum trace_value_type {
    TRACE_UINT,
    TRACE_INT,
    TRACE_DOUBLE,
    TRACE_STRING,
    TRACE_BOOL,
    TRACE_POINTER
};

struct trace_argument {
    const char *key;
    enum trace_value_type type;
    union {
        uint64_t unsigned_value; /* also of a bool and a pointer */
        int64_t signed_value;
        double double_value;
        const char *string_value; /* brief */
    };
};

struct trace_queue {
    uint32_t index;
    const struct trace_process *process;
    const char *api;  /* "vulkan", "opengl", "opencl" or "custom" */
    const char *name; /* the last that it had, numbered if another in the process has the same */
    const char *device;
    const char *driver;
    bool calibrated; /* it has clock samples, not only the bounds that submits give */
    const struct trace_argument *arguments;
    size_t argument_count;
    const char *pci; /* the device's address, as in "0000:03:00.0"; NULL if it is not known */
};
#define TRACE_FIELDS_queue \
    DERIVED(text, e->name, "name") PID(e->process) DERIVED(text, e->api, "api") \
    DERIVED(text, e->device, "device") DERIVED(text, e->driver, "driver") \
    IF(e->pci, DERIVED(text, e->pci, "pci")) \
    DERIVED(flag, e->calibrated, "calibrated") DERIVED(arguments, *e, "args")

/* A name, with the source location that used it if there is one. */
struct trace_site {
    uint32_t index;
    const char *name;
    const char *file; /* empty if unknown */
    const char *function;
    uint32_t line;
};

/* One place in a call stack. */
struct trace_stack_frame {
    uint32_t index;
    uint32_t function_index; /* the same for all frames of one function and module */
    const char *function;    /* the address as text, if it has no name */
    const char *module;      /* these two may be empty */
    const char *file;
    uint32_t line;
    uint64_t address; /* or 0 */
};

struct trace_stack {
    const struct trace_stack_frame *const *frames; /* innermost first */
    size_t count;
};

#define TRACE_NO_COLOR (-1)
#define TRACE_NO_CORE (-1)

/* The attributes of a zone, which few zones have. */
struct trace_attributes {
    const char *text;     /* brief; may be empty */
    const char *category; /* may be empty */
    int32_t color;        /* 0xRRGGBB, or TRACE_NO_COLOR */
    int32_t core;         /* at its begin and its end, or TRACE_NO_CORE */
    int32_t end_core;
    struct trace_stack stack;
};

/* An arrow runs from the zone that lists an id as outgoing to the one that lists it as incoming.
 * An id has at most one zone of each sort, and may lack either. Ids are below 2^53 and not 0. */
struct trace_flows {
    const uint64_t *outgoing;
    const uint64_t *incoming;
    size_t outgoing_count;
    size_t incoming_count;
};

/* What CPU and GPU zones have in common. */
struct trace_zone {
    const struct trace_site *site;
    int64_t start_ns;
    int64_t end_ns;
    const struct trace_argument *arguments;
    size_t argument_count;
    struct trace_flows flows;
    /* Brief. The same as the site's name, until the program has given too many at run time. */
    const char *name;
    const struct trace_attributes *attributes; /* never NULL */
};

static inline const struct trace_process *trace_process_of(const struct trace_thread *thread)
{
    return thread ? thread->process : NULL;
}

/* clang-format on */
#endif
