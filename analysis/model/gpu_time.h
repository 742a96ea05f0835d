/* When a queue was busy, and which zone each moment belongs to: the one definition of both. Add
 * events in any order, call gpu_time_finish(), and then ask. */
#ifndef GPUZONE_ANALYSIS_MODEL_GPU_TIME_H
#define GPUZONE_ANALYSIS_MODEL_GPU_TIME_H

#include "analysis/containers/distribution.h"
#include "analysis/containers/row_store.h"
#include "analysis/containers/time_set.h"
#include "analysis/model/gpu_rank.h"
#include "analysis/pauses.h"

#define NO_QUEUE UINT32_MAX

/* What a zone ran: the same for all zones of a process with that id and count. */
struct zone_shaders {
    struct map_entry entry;
    const char *id; /* of the only shader, or of a pass's main one */
    uint32_t count; /* 0 if it is not known */
};

/* Those zones of one queue that have the same kind and name. */
struct gpu_name {
    struct map_entry entry;
    const struct trace_queue *queue;
    const struct trace_site *site;
    const char *kind;
    enum gpu_rank rank;
    bool is_barrier;
    const struct zone_shaders *last_shaders; /* spares a search */
};

struct queue_facts {
    const struct trace_queue *queue; /* NULL: no queue has this index */
    bool has_whole_work;             /* submits or enqueues, which cover all that it ran */
    bool has_passes, has_busy_events;
    bool hides_waits;        /* OpenGL with no layer: it may be busy whenever a zone is open */
    bool runs_on_cpu;        /* a software driver */
    bool misses_drawing;     /* its driver draws outside of its timestamps */
    int64_t last_end_ns;     /* of its zones */
    uint64_t last_submit;    /* that finished */
    int64_t first_shader_ns; /* when it began to run a shader; INT64_MAX if it is not known to */
    /* The first work that was never seen to finish, and from when the queue can have been at it. */
    const struct gpu_name *unfinished;
    uint64_t unfinished_submit;
    uint32_t unfinished_tid;
    int64_t unfinished_ns;
};

/* By queue and start. */
struct gpu_zone_row {
    struct row_key at;
    const struct gpu_name *name;
    const struct zone_shaders *shaders; /* or NULL */
    int64_t *self_ns;                   /* as given to gpu_time_add_zone() */
    uint64_t submit;
    int64_t record_ns, submit_ns, error_ns;
    uint32_t record_tid, submit_tid;
};

/* Time in which a queue is known to have worked. By process and time of submit. */
struct work_row {
    struct row_key at;
    int64_t start_ns, end_ns;
    uint32_t queue, submit_tid;
};

/* The GPU zone at the start of an arrow. By the arrow's id. */
struct arrow_row {
    struct row_key at;
    int64_t submit_ns;
    uint32_t queue;
    bool is_after_acquire;
};

/* An arrow that ends at a GPU zone. By queue and the zone's end. */
struct dependency_row {
    struct row_key at;
    uint64_t arrow;
};

struct gpu_time {
    struct time_range selected;       /* all of time, until gpu_time_select() */
    struct pauses pauses;             /* add them before all else; no queue is busy in one */
    bool is_busy_in_flight;           /* unless this is set: then work in flight counts there */
    ARRAY(struct queue_facts) queues; /* by index */
    struct map names, kinds, shaders;
    struct row_store zones, unfinished; /* both of gpu_zone_row; the second by time of submit */
    struct row_store works, arrows, dependencies;
    struct row_store queue_busy, process_busy; /* sets of moments */
    struct row_store queue_open; /* likewise: when a queue that hides its waits had a zone open */
    struct row_store queue_barriers; /* likewise: when a queue was in a barrier */
};

void gpu_time_init(struct gpu_time *gpu);
/* Before gpu_time_finish(). The last two are the selection's ends, cut to those of the trace. */
void gpu_time_select(struct gpu_time *gpu, const struct selection *selection, int64_t start_ns,
                     int64_t end_ns);
/* The time of a zone that counts for its self time or cost. That is all of it, but for a label that
 * lasts far longer than the selected time: a cut lacks the work within the rest of such a label. */
struct row_key gpu_time_counted(const struct gpu_time *gpu, struct row_key zone, bool is_label);
/* A zone's duration in every figure: without pauses, but for one in which it ends as work that was
 * in flight. */
int64_t gpu_zone_duration_ns(const struct pauses *pauses, const struct trace_queue *queue,
                             int64_t start_ns, int64_t end_ns, bool is_label);
/* gpu_time_finish() adds the zone's self time to *self_ns. Only a zone with a `self_ns` counts as
 * chosen, below. */
void gpu_time_add_zone(struct gpu_time *gpu, const struct trace_gpu_zone *event, int64_t *self_ns);
void gpu_time_add_unfinished(struct gpu_time *gpu, const struct trace_gpu_zone *event);
void gpu_time_add_busy(struct gpu_time *gpu, const struct trace_gpu_busy *busy);
void gpu_time_finish(struct gpu_time *gpu);
void gpu_time_free(struct gpu_time *gpu);

/* Whether the zone is the one by which a submit or an enqueue is counted. */
bool gpu_zone_is_submit(const struct trace_gpu_zone *gpu);

static inline bool queue_is_opengl(const struct trace_queue *queue)
{
    return strcmp(queue->api, "opengl") == 0;
}

static inline bool queue_has_api(const struct gpu_time *gpu, uint32_t queue, const char *api)
{
    return queue != NO_QUEUE && strcmp(gpu->queues.items[queue].queue->api, api) == 0;
}

/* NO_QUEUE if the process has no work on a queue of that name. */
uint32_t queue_named(const struct gpu_time *gpu, const struct trace_process *process,
                     const char *name);

/* Busy time between two moments, and within the process's recording. A queue may be NO_QUEUE. */
int64_t queue_busy_ns(struct gpu_time *gpu, uint32_t queue, int64_t from_ns, int64_t to_ns);
void queue_add_busy_time(struct gpu_time *gpu, uint32_t queue, int64_t from_ns, int64_t to_ns,
                         struct time_set *busy);
/* As queue_add_busy_time(), but only while a barrier's zone was open. */
void queue_add_barrier_time(struct gpu_time *gpu, uint32_t queue, int64_t from_ns, int64_t to_ns,
                            struct time_set *barriers);
/* As queue_busy_ns(), but only while a chosen zone was open. */
int64_t queue_chosen_busy_ns(struct gpu_time *gpu, uint32_t queue, int64_t from_ns, int64_t to_ns);
/* Adds when the queue ran the work that was submitted between two moments. */
void queue_add_submitted_time(struct gpu_time *gpu, uint32_t queue, int64_t from_ns, int64_t to_ns,
                              struct time_set *busy);
/* Adds the delay from each submit to its first chosen zone: for a queue with no submit zones. */
void queue_add_first_delays(struct gpu_time *gpu, uint32_t queue, struct distribution *delays);

/* Work that was submitted during a pause is not in the trace, and may run on after it. This is how
 * much of the time between two moments came that soon after a resume; 0 for NO_QUEUE. */
int64_t queue_unknown_ns(struct gpu_time *gpu, uint32_t queue, int64_t from_ns, int64_t to_ns);

/* Whether the process has any GPU work, finished or not. */
bool process_uses_gpu(struct gpu_time *gpu, const struct trace_process *process);
/* The time between two moments in which any of the process's queues was busy. */
int64_t process_busy_ns(struct gpu_time *gpu, const struct trace_process *process, int64_t from_ns,
                        int64_t to_ns);
/* The process's queue whose work has been in flight for longest at the end; NULL if none was. */
const struct queue_facts *process_unfinished_queue(const struct gpu_time *gpu,
                                                   const struct trace_process *process);

/* False if the arrow does not start at GPU work. */
bool arrow_start(struct gpu_time *gpu, uint64_t arrow, struct arrow_row *work);

#endif
