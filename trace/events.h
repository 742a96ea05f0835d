/* What the reader makes of a trace: events on one clock, and the tracks that they lie on.
 *
 * Times are nanoseconds of CLOCK_MONOTONIC on the first recording's host. Strings are valid UTF-8
 * and never NULL. Processes, threads, queues, tracks, sites, stack frames and strings live as long
 * as the trace; events, and the strings marked "brief", only during their call.
 *
 * Streams advance together, so events come roughly in the order of time. The events of one lock,
 * pool, counter, fiber or track come in the order in which they were recorded. */
#ifndef GPUZONE_TRACE_EVENTS_H
#define GPUZONE_TRACE_EVENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
    bool is_snapshot;    /* it holds only the last part of a recording */
    bool is_observed;    /* it recorded nothing: another's samples or switches tell of it */

    /* What other clocks showed, minus the trace's times. */
    int64_t realtime_offset_ns;
    int64_t boottime_offset_ns;

    /* Of another boot than the first recording, so placed by the two wall clocks. */
    bool by_wall_clock;
    int64_t shift_ns;       /* added to its own CLOCK_MONOTONIC, with any correction */
    int64_t uncertainty_ns; /* of that, as stated when it was merged; else 0 */
};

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

/* For slices and instants that belong to no thread. One that the program did not define is named
 * after its events, and serves one id after another. */
struct trace_track {
    uint32_t index;
    const struct trace_process *process;
    const struct trace_track *parent; /* announced before it; or NULL */
    const char *name;
    uint64_t id; /* the program's, if it defined the track; else 0 */
};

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
};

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

/* What few zones have. */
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
    /* Brief. It is the site's, which has names given at run time too, until there are too many. */
    const char *name;
    const struct trace_attributes *attributes; /* never NULL */
};

/* A zone, a slice or an instant. Delivered at its end, so after its children. The zones of a thread
 * or fiber nest exactly; a slice lies within its parent. Outgoing flows leave from the start (a
 * submit), and incoming ones arrive at the end (a wait). */
struct trace_cpu_zone {
    struct trace_zone zone;
    const struct trace_thread *thread;   /* or fiber; of a slice, the one that began it */
    const struct trace_cpu_zone *parent; /* still open, so without an end; or NULL */
    uint32_t depth;                      /* the number of its ancestors */
    bool unfinished;                     /* still open when its thread or the recording ended */
    uint32_t tid;                        /* the threads that began it and ended it */
    uint32_t end_tid;
    int64_t suspended_ns;            /* how long, within it, its fiber ran on no thread */
    const struct trace_track *track; /* of a slice, or an instant on a track; else NULL */
    uint64_t track_id;               /* the program's id for that track */
};

enum trace_severity {
    TRACE_SEVERITY_TRACE,
    TRACE_SEVERITY_DEBUG,
    TRACE_SEVERITY_INFO,
    TRACE_SEVERITY_WARNING,
    TRACE_SEVERITY_ERROR,
    TRACE_SEVERITY_FATAL,
};

struct trace_message {
    struct trace_cpu_zone instant; /* the text is in its attributes */
    enum trace_severity severity;
    const char *severity_name; /* "trace", "debug", "info", "warning", "error" or "fatal" */
};

/* A thread ran a fiber. That nests among the thread's own zones. */
struct trace_fiber_run {
    const struct trace_thread *thread;
    const struct trace_thread *fiber;
    const struct trace_cpu_zone *parent; /* the thread's innermost open zone, or NULL */
    int64_t start_ns;
    int64_t end_ns;
};

/* One execution. Delivered once both its edges are known; those that one submit completes come in
 * the order of their begins, so outer zones first. A queue's zones may overlap in any way. */
struct trace_gpu_zone {
    struct trace_zone zone;
    const struct trace_queue *queue;
    const char *kind; /* "submit", "command_buffer", "pass", "label", "zone", "draw", ... */
    uint64_t submit;  /* the queue's number for the submit that holds its begin */
    int64_t submit_ns;
    uint32_t submit_tid;
    int64_t record_ns;
    uint32_t record_tid;
    int64_t error_ns; /* of the worse edge */
    bool approximate; /* an edge was moved to where a stamp is legal */
};

/* Time in which a queue had work, by what its timestamps prove. Only OpenGL queues have these:
 * their zones stay open between flushes, while the GPU has nothing to do. They do not overlap. */
struct trace_gpu_busy {
    const struct trace_queue *queue;
    int64_t start_ns;
    int64_t end_ns;
    int64_t submit_ns; /* when the work was issued; within the frame that issued it */
    uint32_t submit_tid;
};

/* What a thread did between two readings of its CPU clock. */
struct trace_thread_time {
    const struct trace_thread *thread;
    int64_t start_ns;
    int64_t end_ns;
    int64_t cpu_ns;        /* at most the whole */
    uint64_t sleeps;       /* how often it gave up its core, */
    uint64_t preemptions;  /* and how often that was taken from it */
    int64_t others_cpu_ns; /* of the process's other threads together; -1: unknown */
};

struct trace_frame {
    const struct trace_process *process;
    uint32_t series; /* an index: one per process and name */
    const char *name;
    uint64_t number; /* from 1 within the series */
    int64_t start_ns;
    int64_t end_ns;
    bool unfinished;   /* it was begun explicitly, and was open when the recording ended */
    uint32_t tid;      /* the thread that ended it; 0 if unknown */
    const char *queue; /* the name of the queue whose work it shows; may be empty */
    bool ends_on_gpu;  /* a GPU zone's end is its end, so its work is what ran in it */
};

enum trace_counter_kind {
    TRACE_COUNTER, /* the program's */
    TRACE_LOAD,    /* the busy share of a core or of all, from 0 to 1 */
    TRACE_POWER,   /* watts; the name is the domain */
};

struct trace_counter {
    const struct trace_process *process;
    uint32_t series; /* an index: one per process, kind and name */
    const char *name;
    const char *unit;
    int64_t time_ns;
    int64_t value;       /* unless is_double */
    double double_value; /* always; finite */
    bool is_double;
    bool is_line; /* to be drawn as a line, not as steps */
    int32_t color;
    const char *category;
    enum trace_counter_kind kind;
    int32_t core; /* of a TRACE_LOAD; TRACE_NO_CORE for all */
};

/* What waits and holds have in common. */
struct trace_lock_use {
    uint32_t series; /* an index: one per process and name */
    const char *name;
    uint64_t lock;                     /* the program's id for it */
    const struct trace_thread *thread; /* or fiber */
    uint32_t tid;
    const struct trace_site *site;      /* where in the source; or NULL */
    const struct trace_site *zone_site; /* of the innermost zone open at its start; or NULL */
    int64_t start_ns;
    int64_t end_ns;
    bool shared;
    bool unfinished;          /* still open when the lock or the recording ended */
    struct trace_flows flows; /* from a hold to the waits that its release ended */
};

/* A thread or fiber that held the lock, in a way that excludes the waiter, during a wait. */
struct trace_lock_holder {
    const struct trace_thread *thread;
    uint32_t tid;
    const struct trace_site *site; /* these two as in its last hold */
    const struct trace_site *zone_site;
    int64_t held_ns; /* within the wait */
};

struct trace_lock_wait {
    struct trace_lock_use use;
    const struct trace_cpu_zone *parent;     /* the innermost zone open at its end; or NULL */
    bool obtained;                           /* else it gave up, or is unfinished */
    const struct trace_lock_holder *holders; /* the longest first; none if it was not contended */
    size_t holder_count;
};

enum trace_memory_action {
    TRACE_ALLOC,
    TRACE_FREE,
    TRACE_KEPT, /* a reallocation failed, which undoes the free before it */
};

struct trace_memory {
    uint32_t series; /* an index: one per process and pool */
    const char *pool;
    const struct trace_thread *thread; /* or fiber */
    uint32_t tid;
    const struct trace_site *zone_site; /* of the innermost open zone; or NULL */
    enum trace_memory_action action;
    int64_t time_ns;
    uint64_t address;
    uint64_t size;         /* also of a free that gave none */
    uint64_t bytes_in_use; /* in the pool, afterwards */
    uint64_t live_count;
};

/* Samples, switches and wake-ups come as they were written, which need not be by time. */
struct trace_sample {
    const struct trace_thread *thread;
    int64_t time_ns;
    int32_t core;
    const char *kind; /* such as "cpu" or "cache misses" */
    const char *unit; /* of the weight; may be empty */
    uint64_t weight;
    struct trace_stack stack;
};

/* A thread is NULL where the core was idle, or ran one that is not traced. */
struct trace_switch {
    int64_t time_ns;
    int32_t core;
    const struct trace_thread *from;
    const struct trace_thread *to;
    const char *state;     /* of `from`: "runnable", "sleeping", "blocked", "exited", "unknown" */
    int64_t from_since_ns; /* when `from` got the core, and when `to` last left one; or -1 */
    int64_t to_since_ns;
};

struct trace_wakeup {
    int64_t time_ns;
    int32_t core;
    const struct trace_thread *waker; /* or NULL */
    const struct trace_thread *thread;
};

/* These two come right after the processes that recorded. */
struct trace_info {
    const struct trace_process *process;
    const char *key;
    const char *value;
};

struct trace_core {
    const struct trace_process *process; /* that told of it */
    uint32_t core;
    uint32_t package;
    uint32_t die;
    uint32_t physical_core;
};

/* One per process and cause, after all other events. */
struct trace_loss {
    const struct trace_process *process; /* NULL: damage that belongs to no known process */
    const char *cause;
    const char *meaning;
    uint64_t count;
};

/* Any callback may be NULL. Returning false stops the reading. A process, thread, fiber, queue or
 * track is announced once, before its first event. Processes that recorded come first of all. */
struct trace_visitor {
    bool (*process)(void *context, const struct trace_process *process);
    bool (*thread)(void *context, const struct trace_thread *thread);
    bool (*queue)(void *context, const struct trace_queue *queue);
    bool (*cpu_zone)(void *context, const struct trace_cpu_zone *zone);
    bool (*gpu_zone)(void *context, const struct trace_gpu_zone *zone);
    /* Submitted, and never seen to finish: it has no start, end or error. Also counted as a loss.
     */
    bool (*unfinished_gpu_zone)(void *context, const struct trace_gpu_zone *zone);
    bool (*frame)(void *context, const struct trace_frame *frame);
    bool (*counter)(void *context, const struct trace_counter *counter);
    bool (*loss)(void *context, const struct trace_loss *loss);
    bool (*fiber_renamed)(void *context, const struct trace_thread *fiber);
    bool (*fiber_run)(void *context, const struct trace_fiber_run *run);
    bool (*track)(void *context, const struct trace_track *track);
    bool (*slice)(void *context, const struct trace_cpu_zone *slice);
    bool (*instant)(void *context, const struct trace_cpu_zone *instant);
    bool (*message)(void *context, const struct trace_message *message);
    bool (*lock_wait)(void *context, const struct trace_lock_wait *wait);
    bool (*lock_hold)(void *context, const struct trace_lock_use *hold);
    bool (*memory)(void *context, const struct trace_memory *memory);
    bool (*sample)(void *context, const struct trace_sample *sample);
    bool (*context_switch)(void *context, const struct trace_switch *context_switch);
    bool (*wakeup)(void *context, const struct trace_wakeup *wakeup);
    bool (*info)(void *context, const struct trace_info *info);
    bool (*core)(void *context, const struct trace_core *core);
    bool (*thread_time)(void *context, const struct trace_thread_time *time);
    bool (*gpu_busy)(void *context, const struct trace_gpu_busy *busy);
};

#endif
