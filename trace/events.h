/* The events that the reader makes of a trace. Each kind is defined here alone, by a struct, a list
 * of fields and a row of TRACE_EVENT_KINDS. The visitor, the filter, JSON Lines in both directions
 * and the counts of `stats` are made from those.
 *
 * Times are nanoseconds of CLOCK_MONOTONIC on the first recording's host. Strings are valid UTF-8
 * and never NULL. Processes, threads, queues, tracks, sites, stack frames and strings live as long
 * as the trace; events, and the strings marked "brief", only during their call.
 *
 * Streams advance together, so events come roughly in the order of time. The events of one lock,
 * pool, counter, fiber or track come in the order in which they were recorded.
 *
 * TRACE_FIELDS_KIND lists the fields that the event `e` has in JSON Lines, in their order:
 *
 *     FIELD(type, member, key[, default])      written, and read back
 *     CHOICE(member, key, default, words...)   an enum, as one of the words
 *     SPAN(x)                                  x.start_ns and x.end_ns
 *     PID(process), DERIVED(type, value, key)  only written. Every list has a "pid"
 *     GROUP(type, member)                      several keys, by a function on each side
 *     IF(condition, fields)                    written if the condition holds, and always read
 *
 * Types with a default, which a line that lacks the key gets: text (NULL if the key is needed),
 * brief_text, flag, id (32 bits), whole (64 bits), integer, real, time. Types without: moment (when
 * it happened), process, thread, queue, core, color, address, stack, zone_name. */
#ifndef GPUZONE_TRACE_EVENTS_H
#define GPUZONE_TRACE_EVENTS_H

#include "trace/event_context.h"
#include "trace/event_gpu_state.h"
#include "trace/event_shaders.h"

#include <string.h>

/* clang-format off */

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
#define TRACE_CPU_THREAD_FIELDS(cpu) \
    PID((cpu).thread->process) FIELD(id, (cpu).tid, "tid", 0) FIELD(fiber, (cpu).thread, "fiber_id") \
    IF((cpu).track, DERIVED(text, (cpu).track->name, "track") \
                    FIELD(whole, (cpu).track_id, "track_id", 0))
#define TRACE_CPU_END_FIELDS(cpu) \
    FIELD(flag, (cpu).unfinished, "unfinished", false) \
    IF((cpu).track || (cpu).thread->fiber, FIELD(id, (cpu).end_tid, "end_tid", (cpu).tid)) \
    IF(!(cpu).track && (cpu).thread->fiber, FIELD(time, (cpu).suspended_ns, "suspended_ns", 0))
#define TRACE_FIELDS_cpu_zone \
    FIELD(brief_text, e->zone.name, "name", NULL) TRACE_CPU_THREAD_FIELDS(*e) SPAN(e->zone) \
    DERIVED(id, e->depth, "depth") TRACE_CPU_END_FIELDS(*e) GROUP(details, e->zone)
#define TRACE_FIELDS_slice TRACE_FIELDS_cpu_zone
#define TRACE_FIELDS_instant \
    FIELD(brief_text, e->zone.name, "name", "") TRACE_CPU_THREAD_FIELDS(*e) \
    FIELD(moment, e->zone.start_ns, "time_ns") IF(false, TRACE_CPU_END_FIELDS(*e)) \
    GROUP(details, e->zone)

enum trace_severity {
    TRACE_SEVERITY_TRACE,
    TRACE_SEVERITY_DEBUG,
    TRACE_SEVERITY_INFO,
    TRACE_SEVERITY_WARNING,
    TRACE_SEVERITY_ERROR,
    TRACE_SEVERITY_FATAL,
};
#define TRACE_SEVERITY_NAMES "trace", "debug", "info", "warning", "error", "fatal"

struct trace_message {
    struct trace_cpu_zone instant; /* the text is in its attributes */
    enum trace_severity severity;
    const char *severity_name;
};
#define TRACE_FIELDS_message \
    IF(false, FIELD(brief_text, e->instant.zone.name, "name", "")) \
    TRACE_CPU_THREAD_FIELDS(e->instant) FIELD(moment, e->instant.zone.start_ns, "time_ns") \
    CHOICE(e->severity, "severity", "info", TRACE_SEVERITY_NAMES) \
    IF(!e->instant.zone.attributes->text[0], DERIVED(text, "", "text")) \
    IF(false, TRACE_CPU_END_FIELDS(e->instant)) GROUP(details, e->instant.zone)

/* A thread ran a fiber. That nests among the thread's own zones. */
struct trace_fiber_run {
    const struct trace_thread *thread;
    const struct trace_thread *fiber;
    const struct trace_cpu_zone *parent; /* the thread's innermost open zone, or NULL */
    int64_t start_ns;
    int64_t end_ns;
};
#define TRACE_FIELDS_fiber_run \
    DERIVED(text, e->fiber->name, "name") PID(e->thread->process) \
    FIELD(os_thread, e->thread, "tid") FIELD(fiber, e->fiber, "fiber_id") SPAN(*e)

/* One execution of a GPU zone, delivered once both its ends are known. Those that one submit
 * completes come in the order of their begins. A queue's zones may overlap in any way.
 * An unfinished_gpu_zone was submitted and never seen to finish. It has no start, end or error, and
 * is also counted as a loss. */
struct trace_gpu_zone {
    struct trace_zone zone;
    const struct trace_queue *queue;
    const char *kind; /* "submit", "command_buffer", "pass", "label", "zone", "draw", ... */
    uint64_t submit;  /* the queue's number for the submit that holds its begin */
    int64_t submit_ns;
    uint32_t submit_tid;
    int64_t record_ns;
    uint32_t record_tid;
    int64_t error_ns; /* of the worse end */
    bool approximate; /* an end was moved to where a stamp is legal */
};
#define TRACE_GPU_FIELDS(is_finished, ...) \
    FIELD(brief_text, e->zone.name, "name", NULL) \
    PID(e->queue->process) FIELD(text, e->kind, "kind", "zone") DERIVED(text, e->queue->api, "api") \
    FIELD(queue, e->queue, "queue") FIELD(whole, e->submit, "submit", (uint64_t)e->submit_ns) \
    FIELD(time, e->submit_ns, "submit_ns", e->submit_ns) FIELD(id, e->submit_tid, "submit_tid", 0) \
    FIELD(time, e->record_ns, "record_ns", e->submit_ns) FIELD(id, e->record_tid, "record_tid", 0) \
    __VA_ARGS__ IF(is_finished, FIELD(time, e->error_ns, "error_ns", 0) \
                                FIELD(flag, e->approximate, "approximate", false)) \
    GROUP(details, e->zone)
#define TRACE_FIELDS_gpu_zone TRACE_GPU_FIELDS(true, SPAN(e->zone))
#define TRACE_FIELDS_unfinished_gpu_zone TRACE_GPU_FIELDS(false, )

/* Time in which a queue had work, by what its timestamps prove. Only OpenGL queues have these:
 * their zones stay open between flushes, while the GPU has nothing to do. They do not overlap. */
struct trace_gpu_busy {
    const struct trace_queue *queue;
    int64_t start_ns;
    int64_t end_ns;
    int64_t submit_ns; /* when the work was issued; within the frame that issued it */
    uint32_t submit_tid;
};
#define TRACE_FIELDS_gpu_busy \
    PID(e->queue->process) FIELD(queue, e->queue, "queue") SPAN(*e) \
    FIELD(time, e->submit_ns, "submit_ns", e->start_ns) FIELD(id, e->submit_tid, "submit_tid", 0)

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
#define TRACE_FIELDS_thread_time \
    PID(e->thread->process) FIELD(thread, e->thread, "tid") SPAN(*e) \
    FIELD(time, e->cpu_ns, "cpu_ns", 0) FIELD(whole, e->sleeps, "sleeps", 0) \
    FIELD(whole, e->preemptions, "preemptions", 0) \
    IF(e->others_cpu_ns >= 0, FIELD(time, e->others_cpu_ns, "others_cpu_ns", -1))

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
#define TRACE_FIELDS_frame \
    FIELD(text, e->name, "name", "") FIELD(process, e->process, "pid") \
    FIELD(whole, e->number, "number", e->number) SPAN(*e) \
    FIELD(flag, e->unfinished, "unfinished", false) IF(e->tid, FIELD(id, e->tid, "tid", 0)) \
    IF(e->queue[0], FIELD(text, e->queue, "queue", "")) \
    IF(e->ends_on_gpu, CHOICE(e->ends_on_gpu, "ends_on", "cpu", "cpu", "gpu"))

enum trace_display_outcome { TRACE_DISPLAY_UNKNOWN, TRACE_DISPLAY_SHOWN, TRACE_DISPLAY_DROPPED };
enum trace_display_source { TRACE_NO_DISPLAY_SOURCE, TRACE_PRESENT_TIMING, TRACE_PRESENT_WAIT };
#define TRACE_DISPLAY_SOURCE_NAMES "none", "present_timing", "present_wait"

/* What became of a frame's image. It comes some frames after the frame itself. */
struct trace_display {
    const struct trace_process *process;
    const char *name; /* of the series */
    uint64_t frame;
    int64_t start_ns; /* exactly the frame's */
    int64_t end_ns;   /* the last that is known of its present, its showing and its replacement */
    enum trace_display_outcome outcome;
    int64_t displayed_ns; /* when it was shown; end_ns if it was not */
    enum trace_display_source source;
    const char *mode;   /* "fifo", "mailbox", "immediate", ... */
    int64_t refresh_ns; /* the period, or the shortest if that is variable; 0: unknown */
    bool has_variable_refresh;
};
#define TRACE_FIELDS_display \
    FIELD(text, e->name, "name", "present") FIELD(process, e->process, "pid") \
    FIELD(whole, e->frame, "frame", 0) SPAN(*e) \
    CHOICE(e->outcome, "outcome", "unknown", "unknown", "shown", "dropped") \
    IF(e->outcome == TRACE_DISPLAY_SHOWN, FIELD(time, e->displayed_ns, "displayed_ns", e->end_ns)) \
    CHOICE(e->source, "source", "none", TRACE_DISPLAY_SOURCE_NAMES) \
    FIELD(text, e->mode, "present_mode", "") \
    IF(e->refresh_ns, FIELD(time, e->refresh_ns, "refresh_ns", 0) \
                      FIELD(flag, e->has_variable_refresh, "variable_refresh", false))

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
#define TRACE_VALUE_KEY(kind) ((const char *const[]){"value", "busy_share", "watts"}[kind])
#define TRACE_FIELDS_counter \
    IF(e->kind != TRACE_LOAD, FIELD(text, e->name, "name", "")) FIELD(process, e->process, "pid") \
    IF(e->kind == TRACE_COUNTER, FIELD(text, e->unit, "unit", "")) \
    FIELD(moment, e->time_ns, "time_ns") FIELD(core, e->core, "core") \
    IF(e->is_double, DERIVED(real, e->double_value, TRACE_VALUE_KEY(e->kind))) \
    IF(!e->is_double, DERIVED(integer, e->value, TRACE_VALUE_KEY(e->kind))) \
    IF(e->category[0], FIELD(text, e->category, "category", "")) FIELD(color, e->color, "color") \
    IF(e->is_line, DERIVED(text, "line", "style"))

/* A hold of a lock, or what a wait has in common with one. */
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
#define TRACE_LOCK_FIELDS(use) \
    FIELD(text, (use).name, "name", "") PID((use).thread->process) \
    FIELD(whole, (use).lock, "lock_id", 0) FIELD(id, (use).tid, "tid", 0) \
    FIELD(fiber, (use).thread, "fiber_id") SPAN(use) FIELD(flag, (use).shared, "shared", false) \
    FIELD(flag, (use).unfinished, "unfinished", false) FIELD(zone_name, (use).zone_site, "zone") \
    FIELD(location, (use).site, "file", (use).name)
#define TRACE_FIELDS_lock_hold TRACE_LOCK_FIELDS(*e) GROUP(flows, e->flows)

/* A thread or fiber that held the lock, in a way that excludes the waiter, during a wait. */
struct trace_lock_holder {
    const struct trace_thread *thread;
    uint32_t tid;
    const struct trace_site *site; /* these two as in its last hold */
    const struct trace_site *zone_site;
    int64_t held_ns; /* within the wait */
};
#define TRACE_HOLDER_FIELDS(lock_name) \
    FIELD(id, e->tid, "tid", 0) FIELD(fiber, e->thread, "fiber_id") \
    FIELD(zone_name, e->zone_site, "zone") FIELD(location, e->site, "file", lock_name) \
    FIELD(time, e->held_ns, "held_ns", 0)

struct trace_lock_wait {
    struct trace_lock_use use;
    const struct trace_cpu_zone *parent;     /* the innermost zone open at its end; or NULL */
    bool obtained;                           /* else it gave up, or is unfinished */
    const struct trace_lock_holder *holders; /* the longest first; none if it was not contended */
    size_t holder_count;
};
#define TRACE_FIELDS_lock_wait \
    TRACE_LOCK_FIELDS(e->use) FIELD(flag, e->obtained, "obtained", false) GROUP(holders, *e) \
    GROUP(flows, e->use.flows)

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
#define TRACE_FIELDS_memory \
    FIELD(text, e->pool, "name", "") PID(e->thread->process) \
    CHOICE(e->action, "action", NULL, "alloc", "free", "kept") FIELD(id, e->tid, "tid", 0) \
    FIELD(fiber, e->thread, "fiber_id") FIELD(moment, e->time_ns, "time_ns") \
    FIELD(address, e->address, "address") FIELD(whole, e->size, "size", 0) \
    FIELD(whole, e->bytes_in_use, "bytes_in_use", 0) FIELD(whole, e->live_count, "live_count", 0) \
    FIELD(zone_name, e->zone_site, "zone")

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

/* Such a sample is no CPU time: its thread stayed off its core with that stack, from its time and
 * for its weight. A long wait comes as several in a row. */
static inline bool trace_sample_is_blocked(const struct trace_sample *sample)
{
    return strcmp(sample->kind, "blocked") == 0 && strcmp(sample->unit, "ns") == 0;
}

static inline int64_t trace_sample_end_ns(const struct trace_sample *sample)
{
    const int64_t most_ns = INT64_MAX / 4; /* only damage gives decades */
    const bool has_length = trace_sample_is_blocked(sample) && sample->weight < (uint64_t)most_ns &&
                            sample->time_ns < 3 * most_ns;
    return sample->time_ns + (has_length ? (int64_t)sample->weight : 0);
}
#define TRACE_FIELDS_sample \
    FIELD(text, e->kind, "name", "cpu") PID(e->thread->process) FIELD(thread, e->thread, "tid") \
    FIELD(moment, e->time_ns, "time_ns") FIELD(core, e->core, "core") \
    FIELD(text, e->unit, "unit", "") FIELD(whole, e->weight, "weight", 1) \
    FIELD(stack, e->stack, "stack")

/* A thread is NULL where the core was idle, or ran one that is not traced. The state "unobserved"
 * is no true switch: it ends what is known of `from`, which may have been off its core already. */
struct trace_switch {
    int64_t time_ns;
    int32_t core;
    const struct trace_thread *from;
    const struct trace_thread *to;
    const char *state;     /* of `from`: "runnable", "sleeping", "blocked", "exited", "unknown" */
    int64_t from_since_ns; /* when `from` got the core, and when `to` last left one; or -1 */
    int64_t to_since_ns;
};
#define TRACE_PEER_FIELDS(thread, prefix) \
    DERIVED(process, trace_process_of(thread), prefix "_pid") \
    FIELD(peer, thread, prefix "_tid", prefix "_pid")
#define TRACE_FIELDS_context_switch \
    PID(trace_process_of(e->from ? e->from : e->to)) FIELD(moment, e->time_ns, "time_ns") \
    FIELD(core, e->core, "core") TRACE_PEER_FIELDS(e->from, "from") \
    FIELD(text, e->state, "from_state", "unknown") TRACE_PEER_FIELDS(e->to, "to") \
    IF(e->from_since_ns >= 0, FIELD(time, e->from_since_ns, "from_since_ns", -1)) \
    IF(e->to_since_ns >= 0, FIELD(time, e->to_since_ns, "to_since_ns", -1))

struct trace_wakeup {
    int64_t time_ns;
    int32_t core;
    const struct trace_thread *waker; /* or NULL */
    const struct trace_thread *thread;
};
#define TRACE_FIELDS_wakeup \
    PID(e->thread->process) FIELD(thread, e->thread, "tid") FIELD(moment, e->time_ns, "time_ns") \
    FIELD(core, e->core, "core") TRACE_PEER_FIELDS(e->waker, "waker")

/* Info and cores come right after the processes that recorded. */
struct trace_info {
    const struct trace_process *process;
    const char *key;
    const char *value;
};
#define TRACE_FIELDS_info \
    FIELD(text, e->key, "name", "") FIELD(process, e->process, "pid") \
    FIELD(text, e->value, "value", "")

struct trace_core {
    const struct trace_process *process; /* that told of it */
    uint32_t core;
    uint32_t package;
    uint32_t die;
    uint32_t physical_core;
};
#define TRACE_FIELDS_core \
    FIELD(process, e->process, "pid") FIELD(id, e->core, "core", 0) \
    FIELD(id, e->package, "package", 0) FIELD(id, e->die, "die", 0) \
    FIELD(id, e->physical_core, "physical_core", 0)

/* A gap: the recording was paused, so nothing is known of what the process did. It is neither idle
 * nor busy time. No frame or CPU event reaches into it; GPU work that was submitted before it may.
 * A process's pauses come in order, before the events that follow them. */
struct trace_pause {
    const struct trace_process *process;
    int64_t start_ns;
    int64_t end_ns; /* the resume; or the recording's end, as far as that is known */
};
#define TRACE_FIELDS_pause FIELD(process, e->process, "pid") SPAN(*e)

/* One per process and cause, after all other events. */
struct trace_loss {
    const struct trace_process *process; /* NULL: damage that belongs to no known process */
    const char *cause;
    const char *meaning;
    uint64_t count;
};
#define TRACE_FIELDS_loss \
    FIELD(process, e->process, "pid") FIELD(text, e->cause, "cause", NULL) \
    FIELD(whole, e->count, "count", 0) FIELD(text, e->meaning, "meaning", "")

/* KIND(name, struct, summary...) names a callback of the visitor and a "type" of JSON Lines. The
 * rest of the row fills a trace_event_summary from the event `e`: see trace/event_kinds.h.
 * VARIANT(name, kind) is another "type" for some events of a kind. `stats` counts in this order. */
#define TRACE_EVENT_KINDS(KIND, VARIANT) \
    KIND(process, trace_process, .process = e) \
    KIND(thread, trace_thread, ON(e)) VARIANT(fiber, thread) \
    KIND(fiber_renamed, trace_thread, ON(e)) \
    KIND(track, trace_track, .process = e->process) \
    KIND(queue, trace_queue, .process = e->process) \
    KIND(info, trace_info, .process = e->process) \
    KIND(core, trace_core, .process = e->process) \
    KIND(shader, trace_shader, .process = e->process) \
    KIND(shader_statistic, trace_shader_statistic, .process = e->process) \
    KIND(shader_code, trace_shader_code, .process = e->process) \
    KIND(cpu_zone, trace_cpu_zone, ON(e->thread), DURING(e->zone), .name = e->zone.name) \
    KIND(gpu_zone, trace_gpu_zone, .process = e->queue->process, DURING(e->zone), \
         .name = e->zone.name) \
    KIND(unfinished_gpu_zone, trace_gpu_zone, .process = e->queue->process, \
         BETWEEN(e->submit_ns, INT64_MAX), .name = e->zone.name) \
    KIND(frame, trace_frame, .process = e->process, DURING(*e)) \
    KIND(counter, trace_counter, .process = e->process, AT(e->time_ns), .name = e->name) \
    VARIANT(load, counter) VARIANT(power, counter) \
    KIND(fiber_run, trace_fiber_run, ON(e->thread), DURING(*e)) \
    KIND(slice, trace_cpu_zone, ON(e->thread), DURING(e->zone), .name = e->zone.name) \
    KIND(instant, trace_cpu_zone, ON(e->thread), DURING(e->zone), .name = e->zone.name) \
    KIND(message, trace_message, ON(e->instant.thread), AT(e->instant.zone.start_ns)) \
    KIND(lock_wait, trace_lock_wait, ON(e->use.thread), DURING(e->use), .name = e->use.name) \
    KIND(lock_hold, trace_lock_use, ON(e->thread), DURING(*e), .name = e->name) \
    KIND(memory, trace_memory, ON(e->thread), AT(e->time_ns), .name = e->pool) \
    KIND(sample, trace_sample, ON(e->thread), BETWEEN(e->time_ns, trace_sample_end_ns(e))) \
    KIND(context_switch, trace_switch, .process = trace_process_of(e->from), \
         .other_process = trace_process_of(e->to), AT(e->time_ns)) \
    KIND(wakeup, trace_wakeup, ON(e->thread), AT(e->time_ns)) \
    KIND(thread_time, trace_thread_time, ON(e->thread), DURING(*e)) \
    KIND(gpu_busy, trace_gpu_busy, .process = e->queue->process, DURING(*e)) \
    KIND(display, trace_display, .process = e->process, DURING(*e)) \
    KIND(gpu_state, trace_gpu_state, .process = e->process, DURING(*e)) \
    KIND(pause, trace_pause, .process = e->process, DURING(*e)) \
    KIND(loss, trace_loss, .process = e->process)
#define TRACE_SKIP(...)

/* A callback for each kind, as in bool (*frame)(void *context, const struct trace_frame *event).
 * Any may be NULL. Returning false stops the reading. A process, thread, fiber, queue or track is
 * announced once, before its first event. Processes that recorded come first of all. */
#define TRACE_CALLBACK(kind, type, ...) bool (*(kind))(void *context, const struct type *event);
struct trace_forest; /* trace/event_forest.h */
struct trace_visitor {
    TRACE_EVENT_KINDS(TRACE_CALLBACK, TRACE_SKIP)
    /* If it is set, some CPU zones come here and not to cpu_zone. Replace both or neither. */
    TRACE_CALLBACK(cpu_forest, trace_forest, )
};

/* clang-format on */
#endif
