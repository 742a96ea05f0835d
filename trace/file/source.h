/* A source is one recording by one recorder: what its definitions say of it, and its clock. */
#ifndef GPUZONE_TRACE_FILE_SOURCE_H
#define GPUZONE_TRACE_FILE_SOURCE_H

#include "base/array.h"
#include "calibrate/tick_map.h"
#include "format/codec.h"
#include "format/losses.h"
#include "trace/error_log.h"
#include "trace/events.h"
#include "trace/limits.h"

struct loaded_module {
    struct module_record record;
    uint64_t ticks;
};

struct recorded_loss {
    struct map_entry entry; /* by cause */
    uint64_t count;
};

/* See catalog/pauses.h. One that is not over ends at UINT64_MAX and INT64_MAX. */
struct source_pause {
    uint64_t start_ticks, end_ticks;
    int64_t start_ns, end_ns;
};

struct source {
    struct map_entry entry; /* by its id */
    uint64_t id;
    struct tick_map *clock;
    struct trace_process *process;

    bool described; /* it has a RECORD_PROCESS, which gives these */
    uint32_t pid;
    uint64_t name, host, boot_id, session, instance;
    int64_t realtime_offset_ns, boottime_offset_ns;

    bool by_wall_clock; /* hosts_align() sets these three, as in struct trace_process */
    int64_t shift_ns;
    int64_t uncertainty_ns;

    struct map names;          /* and sites: see catalog/names.h */
    ARRAY(const char *) texts; /* of the names with low ids, by id; NULL for other ids */
    uint64_t invalid_names;    /* that were not UTF-8 */
    ARRAY(struct loaded_module) modules;
    ARRAY(struct source_pause) pauses;
    struct map loss_totals;

    uint64_t first_ticks, last_ticks;
    int64_t start_ns, end_ns;

    /* Of a snapshot; else 0. */
    uint64_t snapshot_ticks;    /* when the flight recorder began the file */
    uint64_t unpaired_ticks;    /* a begin from before this may have lost its end */
    uint64_t drained_ticks;     /* up to when it holds every thread */
    uint64_t main_frame_ticks;  /* when the first whole "frame" or "present" began */
    uint64_t other_frame_ticks; /* the same for other series */
    int64_t opengl_wait_ns;     /* how long an OpenGL call had lasted at its end */

    size_t part;     /* that it is written to */
    uint64_t damage; /* damaged places that the scan found */
    bool stopped_cleanly;
    bool recovered;   /* what its pool held is among the blocks */
    bool live;        /* its recorder is still writing */
    bool is_left_out; /* of the cut that is being written */
    bool has_events;
    bool has_queues;
    bool is_snapshot; /* so what ends in it need not have begun in it */
    bool warned_of_malformed;
};

/* Finds the source, or adds it. NULL on failure. */
struct source *source_get(struct map *sources, uint64_t id, struct error_log *errors);
/* Gives a source, which may be NULL, the clock, the loss totals and the progress of the same source
 * in another trace. The two traces stay independent. */
void source_borrow(struct source *source, const struct source *original, struct error_log *errors);
void sources_free(struct map *sources);

/* How warnings name a source. The program's name is left out: it may hold anything. */
struct source_label {
    char text[32];
};
struct source_label source_label(const struct source *source);

/* Whether the program went on recording after the source's last record. */
static inline bool source_continues(const struct source *source)
{
    return source->drained_ticks || source->live;
}

static inline int64_t clamp_ns(int64_t ns)
{
    return ns < 0 ? 0 : ns > MAX_NS ? MAX_NS : ns;
}

static inline int64_t clamp_offset_ns(int64_t ns)
{
    return ns < -MAX_NS ? -MAX_NS : ns > MAX_NS ? MAX_NS : ns;
}

static inline int64_t later(int64_t a_ns, int64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline int64_t subtract_saturating(int64_t a, int64_t b)
{
    int64_t difference;
    return !__builtin_sub_overflow(a, b, &difference) ? difference : a > b ? INT64_MAX : INT64_MIN;
}

/* From the source's own CLOCK_MONOTONIC to the trace's time. */
static inline int64_t shifted_ns(const struct source *source, int64_t ns)
{
    /* The usual case, which is on the path of every zone. */
    if (__builtin_expect(source->shift_ns == 0 && (uint64_t)ns <= MAX_NS, true))
        return ns;
    return clamp_ns(clamp_ns(ns) + source->shift_ns);
}

/* From the source's ticks to the trace's time. */
static inline int64_t source_ns(const struct source *source, uint64_t ticks)
{
    return shifted_ns(source, tick_map_apply(source->clock, ticks));
}

static inline int64_t source_error_ns(const struct source *source, uint64_t ticks)
{
    return clamp_ns(tick_map_error_ns(source->clock, ticks));
}

/* When the zones end that the source leaves open. */
static inline int64_t source_end_ns(const struct source *source)
{
    return source->stopped_cleanly ? source->end_ns : source->process->end_ns;
}

/* The functions below turn a record's field, which may hold anything, into a value for an event. */

static inline int64_t ns_of_field(uint64_t ns)
{
    return ns > MAX_NS ? MAX_NS : (int64_t)ns;
}

static inline int64_t time_of_field(const struct source *source, uint64_t when)
{
    return shifted_ns(source, ns_of_field(when));
}

static inline struct time_window window_of_fields(const struct source *source, uint64_t earliest_ns,
                                                  uint64_t width_ns)
{
    const int64_t ns = time_of_field(source, earliest_ns);
    return (struct time_window){ns, ns + ns_of_field(width_ns)};
}

static inline int32_t core_of_field(int64_t core)
{
    return core >= 0 && core <= INT32_MAX ? (int32_t)core : TRACE_NO_CORE;
}

static inline int32_t color_of_field(uint64_t color)
{
    return color ? (int32_t)((color - 1) & 0xffffffu) : TRACE_NO_COLOR;
}

static inline uint8_t loss_cause_of_field(uint64_t cause)
{
    return cause > LOSS_NONE && cause < LOSS_CAUSE_LIMIT ? (uint8_t)cause : LOSS_DAMAGED;
}

#endif
