/* The facts of a trace from which frames, busy time and verdicts are worked out. One reading
 * gathers them; model_finish() sorts them by time, so that the order of events does not matter.
 * They lie in ledgers, so memory follows the number of names, threads and queues. */
#ifndef GPUZONE_ANALYSIS_MODEL_H
#define GPUZONE_ANALYSIS_MODEL_H

#include "analysis/activity.h"
#include "analysis/dictionary.h"
#include "analysis/ledger.h"
#include "analysis/ranks.h"
#include "trace/events.h"

/* A thread by its process and tid. What a fiber does belongs to the thread that runs it. */
typedef uint64_t thread_key;
#define NO_THREAD ((thread_key)0xfffffffe << 32)
#define NO_QUEUE UINT32_MAX

static inline thread_key thread_key_of(const struct trace_process *process, uint32_t tid)
{
    return (uint64_t)process->index << 32 | tid;
}

struct thread_facts {
    thread_key key;
    const struct trace_thread *thread;
    uint64_t swaps, presents, submits;
    int64_t first_submit_ns, last_submit_ns, traced_ns;
    uint32_t queue;    /* the one that it waits for most often, or else submits to; or NO_QUEUE */
    bool has_switches; /* and so has every other thread of its process that ran */
};

struct queue_facts {
    const struct trace_queue *queue; /* NULL: no queue has this index */
    bool has_whole_work, has_passes, has_proven_time;
    bool is_shown;    /* by some series of frames */
    bool hides_waits; /* OpenGL with no layer: it may be busy whenever a zone is open */
    bool runs_on_cpu, runs_on_vulkan;
    bool names_unfinished; /* it is known which of its work did not finish */
    bool misses_drawing;   /* its driver draws outside of its timestamps */
    int64_t last_end_ns;   /* of its zones */
    uint64_t last_submit;  /* that finished */
    /* The first work that was never seen to finish, and from when the queue can have been at it. */
    const struct gpu_name *unfinished;
    uint64_t unfinished_submit;
    uint32_t unfinished_tid;
    int64_t unfinished_ns;
};

/* Those zones of one queue that have the same kind and name. */
struct gpu_name {
    struct entry entry;
    const struct trace_queue *queue;
    const struct trace_site *site;
    const char *kind;
    enum rank rank;
};

/* By queue and start. */
struct gpu_zone_row {
    struct place at;
    const struct gpu_name *name;
    int64_t *self_ns; /* where its self time is wanted; or NULL */
    uint64_t submit;
    int64_t record_ns, submit_ns, error_ns;
    uint32_t record_tid, submit_tid;
};

/* Time in which a queue is known to have worked. By process and time of submit. */
struct work_row {
    struct place at;
    int64_t start_ns, end_ns;
    uint32_t queue, submit_tid;
};

/* The work at the start of an arrow. By the arrow's id. */
struct arrow_row {
    struct place at;
    int64_t submit_ns;
    uint32_t queue;
    bool is_after_acquire;
};

/* The end of an arrow: by thread and the start of a wait, or by queue and the end of its work. */
struct arrow_end_row {
    struct place at;
    uint64_t arrow;
};

/* Time in an API call or a wait for a lock. By thread and start; in the end, none overlap. */
struct call_row {
    struct place at;
    int64_t call_start_ns, call_end_ns; /* of the whole call */
    const char *name;
    const char *api; /* or NULL */
    enum activity activity;
    bool has_returned;
};

/* A stretch in which a thread's CPU time is known, or else one that is in none of its zones. By
 * thread and start. */
struct rest_row {
    struct place at;
    int64_t free_ns; /* outside waits and compiling; so are the next two */
    int64_t sleep_ns, preempted_ns;
    int64_t cpu_ns, untraced_ns;
    int64_t others_cpu_ns; /* of the rest of the process; -1 if it is not known */
    bool is_clocked;
    enum {
        AWAITS_NOTHING,
        AWAITS_THREAD,
        AWAITS_COMPILER,
        MAY_AWAIT_THREAD, /* one that works in its zones, and was doing so before */
        MAY_AWAIT_UNSEEN, /* a thread of whose work the trace has no marks */
    } awaits;
    thread_key awaited;
    int64_t awaited_to_ns; /* when that one was done */
};

static inline bool rest_is_lent(const struct rest_row *rest)
{
    return rest->awaits == AWAITS_THREAD || rest->awaits == AWAITS_COMPILER;
}

/* Something long that a thread did, or a present. By process and end. */
struct ending_row {
    struct place at;
    int64_t start_ns;
    uint32_t tid;
    enum activity activity;
    uint32_t holder_tid; /* of the lock that it waited for; or 0 */
};

/* By series, start and number; `at.end_ns` serves only to sort by the last. */
struct frame_mark_row {
    struct place at;
    int64_t end_ns;
    uint64_t number;
    const char *queue;
    uint32_t tid;
    bool ends_on_gpu, is_start_up;
};

struct series_facts {
    const struct trace_process *process; /* NULL: no series has this index */
    const char *name;
    uint64_t count;
    thread_key leading_thread; /* of its process */
};

enum core_change { GOT_CORE, FELL_ASLEEP, WAS_PREEMPTED };

/* By thread and time. */
struct switch_row {
    struct place at;
    enum core_change change;
};

/* Time in a thread's outermost zones that is not yet in the ledger. */
struct traced_run {
    const struct trace_thread *thread;
    int64_t start_ns, end_ns;
    int64_t since_ns; /* when the thread last came out of a real pause */
};

struct model {
    uint32_t pid; /* the only one that counts, or 0 */
    /* The time that was chosen. A thread's role is judged by that alone, as in a cut of it. */
    int64_t from_ns, to_ns;
    ARRAY(struct queue_facts) queues;
    ARRAY(struct series_facts) series;
    ARRAY(struct thread_facts) threads; /* by key, in the end */
    struct dictionary gpu_names, kinds;
    ARRAY(uint8_t) activities; /* by site, plus 1 */
    ARRAY(struct traced_run) runs;

    struct ledger frames;
    struct ledger gpu_zones, unfinished, works, arrows, dependencies;
    struct ledger queue_busy, process_busy; /* places */
    struct ledger queue_open;               /* places: the zones of queues that hide their waits */
    struct ledger calls, awaited, rests, endings;
    struct ledger clocks, switches;  /* what `rests` is made from */
    struct ledger traced, compiling; /* places, by thread and by process */
};

void model_init(struct model *model, uint32_t pid, int64_t from_ns, int64_t to_ns);
/* After the reading. Without `needs_threads`, only the queues' figures can be asked for. */
void model_finish(struct model *model, bool needs_threads);
void model_free(struct model *model);

/* Its context is a model, or a struct that starts with one. Give it also what a filter drops, since
 * a frame that is kept is judged whole; but of frames, only those that are kept. */
extern const struct trace_visitor model_visitor;

/* What model_visitor does with a GPU zone. Its self time is added to *self_ns by model_finish(). */
void model_add_gpu_zone(struct model *model, const struct trace_gpu_zone *gpu, int64_t *self_ns);

/* Zones this long may be what another thread waited for. Shorter gaps between zones are none. */
enum { LONG_ZONE_NS = 300000, LEAST_GAP_NS = 20000 };

/* Whether model_visitor has no use for the zone, or no more: most of a large trace ends here. */
static inline bool model_absorbs(struct model *model, const struct trace_cpu_zone *cpu)
{
    const uint32_t site = cpu->zone.site->index, thread = cpu->thread->index;
    if (site >= model->activities.count || model->activities.items[site] != ACTIVITY_WORK + 1 ||
        cpu->zone.end_ns - cpu->zone.start_ns >= LONG_ZONE_NS)
        return false;
    if (cpu->depth > 0)
        return true;
    struct traced_run *run = thread < model->runs.count ? &model->runs.items[thread] : NULL;
    if (!run || !run->thread || (uint64_t)(cpu->zone.start_ns - run->end_ns) >= LEAST_GAP_NS)
        return false;
    run->end_ns = cpu->zone.end_ns;
    return true;
}

static inline bool has_api(const struct model *model, uint32_t queue, const char *api)
{
    return queue != NO_QUEUE && strcmp(model->queues.items[queue].queue->api, api) == 0;
}

void model_add_ending(struct model *model, thread_key thread, int64_t start_ns, int64_t end_ns,
                      enum activity activity);
enum activity model_activity_of(struct model *model, const struct trace_zone *zone);

/* Whether the frame begins with the recording, and so holds the program's start-up. */
static inline bool frame_is_start_up(const struct trace_frame *frame)
{
    return frame->number == 1 && frame->start_ns == frame->process->start_ns &&
           !frame->process->is_snapshot;
}

/* Taking a free lock takes a moment too. */
static inline bool lock_wait_is_noise(const struct trace_lock_wait *wait)
{
    return !wait->holder_count && wait->use.end_ns - wait->use.start_ns < 10000;
}

/* NO_QUEUE if the process has no work on one of that name. */
uint32_t model_queue_named(const struct model *model, const struct trace_process *process,
                           const char *name);
void model_threads_of(const struct model *model, uint32_t process,
                      const struct thread_facts **first, const struct thread_facts **end);
/* NULL if nothing is known of it. */
struct thread_facts *model_thread(const struct model *model, thread_key key);

#endif
