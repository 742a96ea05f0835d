/* What an open trace holds. scan.c and survey.c fill it in; reading.c turns it into events. */
#ifndef GPUZONE_TRACE_TRACE_H
#define GPUZONE_TRACE_TRACE_H

#include "calibrate/clock_fit.h"
#include "calibrate/tick_map.h"
#include "trace/compression.h"
#include "trace/endless_labels.h"
#include "trace/limits.h"
#include "trace/map.h"

#define RARELY(condition) __builtin_expect((condition), false)

struct module;

/* One recording of one recorder. */
struct source {
    struct map_entry entry; /* by its id */
    uint64_t id;
    struct tick_map *clock;
    struct trace_process *process;

    bool described; /* it has a RECORD_PROCESS, which gives these */
    uint32_t pid;
    uint64_t name, host, boot_id, session, instance;
    int64_t realtime_offset_ns, boottime_offset_ns;

    bool by_wall_clock; /* hosts.c sets these */
    int64_t shift_ns;
    int64_t uncertainty_ns;

    ARRAY(struct module) modules;
    uint64_t invalid_names;

    uint64_t first_ticks, last_ticks;
    /* Of a flight recorder, or 0: when it began this file, and up to when an end may be missing. */
    uint64_t snapshot_ticks, unpaired_ticks;
    uint64_t drained_ticks; /* of a snapshot, or 0: up to when it holds every thread */
    /* snapshots.c sets these three, or leaves them 0: when the first whole frame began, of `frame`
     * or `present` and of other series, and how long an OpenGL call had lasted at the end. */
    uint64_t main_frame_ticks, other_frame_ticks;
    int64_t opengl_wait_ns;
    int64_t start_ns, end_ns;
    uint64_t damage; /* places found while opening */
    bool stopped_cleanly;
    bool recovered; /* what its pool held is among the blocks */
    bool live;
    bool has_events;
    bool has_queues;
    bool is_snapshot; /* so what ends in it need not have begun in it */
    bool warned_of_malformed;
};

/* What is announced gets its index when that first happens, so that indices are dense. */
struct announcement {
    uint64_t reading; /* the last one that announced it, or 0 */
};

struct process {
    struct trace_process track; /* first, so that its address is the process's */
    struct announcement announcement;
    struct process *earlier; /* with the same pid on the same host */
};

/* Or a fiber. */
struct thread {
    struct trace_thread track;
    struct announcement announcement;
    struct thread *next; /* of the trace */
    int64_t end_ns;      /* of its streams so far */
};

struct queue {
    struct trace_queue track;
    struct announcement announcement;
    struct clock_fit *fit; /* NULL if its RECORD_QUEUE is lost */
    uint64_t id;
    char *numbered_name;
    ARRAY(struct trace_argument) arguments;
    struct open_labels labels[LABEL_SCOPES];
    bool has_zones;
    bool holds_back; /* its commands, until it is flushed */
};

struct stream {
    struct map_entry entry; /* by its source, and its number and kind */
    struct source *source;
    uint32_t tid;
    uint8_t kind;
    bool ended;                         /* it has a RECORD_STREAM_END */
    uint64_t first_offset, last_offset; /* of its blocks */
    ARRAY(uint8_t) steps;    /* a uint from the offset of each block to that of the next */
    bool is_own;             /* the survey saw more in it than what an observer writes */
    bool is_cut;             /* it has a RECORD_STREAM_START */
    uint64_t first_position; /* not 0 where a snapshot left out what came before */
    uint64_t first_ticks, last_ticks;
    int64_t start_ns, end_ns; /* where its open zones end */
    struct thread *thread;    /* of a STREAM_THREAD */
    struct queue *queue;      /* of a STREAM_QUEUE */

    /* Of the current pass. */
    uint64_t position;
    ARRAY(uint8_t) parts;
    bool after_gap; /* no record has been seen since */
    bool headless;  /* the record that is being joined may have lost its first parts */
    void *state;    /* of its stream_reader */
    struct progress *progress;
    struct claim *claims; /* its open waits and holds of locks */
};

/* Each is allocated on first use, so that a small trace opens quickly. */
#define FLOW_FILTER_PAGES 256u

/* Spares the begin of a CPU zone a search. */
#define SITE_CACHE_SIZE 4096u
struct cached_site {
    const struct source *source;
    uint64_t id;
    const struct trace_site *site;
};

/* Definitions that give a key a few values, and of which the last holds. */
enum fact_kind {
    FACT_THREAD_NAME,
    FACT_TRACK,
    FACT_COUNTER_STYLE,
    FACT_INFO,
    FACT_TASK_NAME,
    FACT_CORE,
    FACT_QUEUE_INFO,
    FACT_KINDS
};

struct trace {
    struct report report;
    struct block_file file;
    struct compression compression;
    struct map sources;
    struct map streams;
    uint64_t gaps;         /* in the positions of streams */
    uint64_t damage;       /* places that belong to no known source */
    uint64_t noted_damage; /* the same, in files that this one was joined from */
    bool has_repeats;

    struct map definitions; /* names.c */
    struct map sites;
    struct cached_site site_cache[SITE_CACHE_SIZE];
    size_t renamed_bytes;
    struct map facts[FACT_KINDS];  /* definitions.c */
    struct map shifts;             /* hosts.c */
    struct map cuts, process_cuts; /* cuts.c */
    struct map stack_frames;       /* stacks.c */
    struct map functions;
    struct map symbol_files; /* symbols.c */
    struct map fibers;       /* fibers.c */
    struct map tracks;       /* slices.c */
    struct map spare_tracks;
    struct map load_names;  /* counters.c */
    struct map loss_totals; /* losses.c */
    struct map cause_names;
    struct map producers; /* flows.c */
    struct map links;
    uint8_t *flow_filter[FLOW_FILTER_PAGES];

    ARRAY(struct process *) processes; /* those that recorded come first */
    size_t recording_processes;
    struct map pid_holders, used_pids; /* processes.c */
    struct map tids, used_tids;        /* tracks.c */
    struct thread *threads;
    size_t queue_count;
    uint32_t indexed_processes, indexed_threads, indexed_queues, indexed_tracks;
    bool warned_of_flows;
    uint64_t readings;
};

static inline int64_t clamp_ns(int64_t ns)
{
    return ns < 0 ? 0 : ns > MAX_NS ? MAX_NS : ns;
}

static inline int64_t later(int64_t a_ns, int64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

/* From the source's own CLOCK_MONOTONIC to the trace's time. */
static inline int64_t shifted_ns(const struct source *source, int64_t ns)
{
    /* The usual case, which is on the path of every zone. */
    if (__builtin_expect(source->shift_ns == 0 && (uint64_t)ns <= MAX_NS, true))
        return ns;
    return clamp_ns(clamp_ns(ns) + source->shift_ns);
}

static inline int64_t source_ns(const struct source *source, uint64_t ticks)
{
    return shifted_ns(source, tick_map_apply(source->clock, ticks));
}

/* Where what is still open in a source ends. */
static inline int64_t source_end_ns(const struct source *source)
{
    return source->stopped_cleanly ? source->end_ns : source->process->end_ns;
}

static inline int64_t source_error_ns(const struct source *source, uint64_t ticks)
{
    return clamp_ns(tick_map_error_ns(source->clock, ticks));
}

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

#endif
