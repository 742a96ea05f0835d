/* What `gpuzone explain` finds, as plain data. Its strings last as long as the input and the
 * explanation, and hold users' names unescaped. docs/analysis.md gives the rules. */
#ifndef GPUZONE_CLI_EXPLAIN_EXPLANATION_H
#define GPUZONE_CLI_EXPLAIN_EXPLANATION_H

#include "analysis/model/gpu_state.h"
#include "analysis/verdict/frames.h"
#include "cli/common/table.h"

#include <math.h>

/* One use of the deciding thread's time. The uses add up to the whole. */
struct use_row {
    const char *use;  /* for scripts */
    const char *name; /* for people */
    int64_t duration_ns;
    int64_t typical_ns; /* NO_TIME with nothing to compare it to; so too below */
};

/* A CPU zone's self time, a GPU zone's time, a wait for a lock, or a sampled function. */
struct suspect_row {
    const char *name;
    const char
        *kind; /* "cpu_zone", "lock_wait", "function", "caller", "blocked", or a GPU zone's kind */
    const char *track; /* its thread or queue */
    int64_t duration_ns, typical_ns;
    double count, typical_count; /* NAN where there is none */
    const char *detail; /* who held the lock, or where the zone is in the source; or NULL */
    int64_t growth_ns;
    const char *shader; /* the id of a GPU zone's dearest or main one; or NULL */
};

/* A shader's time within the culprit. */
struct verdict_shader {
    const char *name, *shader;
    int64_t duration_ns, typical_ns;
    double shader_count; /* unless it is 1, the time is of passes whose main shader this is */
    const char *detail;  /* or NULL */
};

/* Something besides the cause that bears on a verdict's time. A figure may be NO_TIME or NAN. */
struct finding_row {
    const char *finding;       /* for scripts */
    const char *name, *shader; /* of what it is about; or NULL */
    int64_t duration_ns;
    double share, count, value, limit;
    const char *unit; /* of the value and the limit */
    const char *text; /* for people, with the figures */
};

static inline struct finding_row finding_row_of(const char *key)
{
    return (struct finding_row){key, .duration_ns = NO_TIME, NAN, NAN, NAN, .limit = NAN};
}

/* One stage of the GPU work that mattered: "record", "submit", "execute" or "wait". */
struct chain_row {
    const char *step;
    const char *name;
    const char *track;
    int64_t start_ns;
    int64_t offset_ns;   /* the same, from the verdict's start */
    int64_t duration_ns; /* or NO_TIME */
};

struct verdict {
    const char *scope; /* "run", "frame", "idle" or "end" */
    uint64_t frame;    /* its number, or 0 */
    int64_t start_ns, end_ns;
    int64_t duration_ns; /* of a run with frames: the typical frame's */
    int64_t typical_ns;
    int64_t gpu_busy_ns;
    enum cause cause;
    const char *cause_key;
    const char *culprit;              /* the name of the zone or lock; or NULL */
    const char *shader, *shader_name; /* behind a GPU culprit; or NULL */
    double shader_count;              /* as in verdict_shader; NAN if it is not known */
    const char *thread;               /* the one whose time decided the cause; or NULL */
    const char *heading;              /* "Frame 40 took 52.1 ms, 3.1 times the typical 16.7 ms" */
    const char *reason;               /* a sentence or two of evidence */
    ARRAY(struct use_row) uses;
    ARRAY(struct suspect_row) suspects;
    ARRAY(struct chain_row) chain;
    ARRAY(struct verdict_shader) shaders;
    ARRAY(struct finding_row) findings;
};

/* Something that a crash, a hang or a lost device left open, or the last thing to finish. */
struct leftover {
    const char *state; /* "last_finished", "in_flight", "open", "waiting", "holding", "last_wait" */
    const char *name;
    const char *kind;
    const char *track;
    uint64_t pid;
    uint64_t submit; /* its number on the queue, or 0 */
    uint64_t count;  /* of GPU zones in flight with that name; the other members are the first's */
    int64_t start_ns;
    int64_t before_end_ns; /* how long before its process's last sign of life it was left so */
    const char *detail;    /* or NULL */
    uint32_t depth;
};

/* The hitches that have one cause. */
struct hitch_group {
    const char *cause;
    uint64_t count;
    int64_t excess_ns; /* over their neighbours, together */
    uint64_t worst_frame;
    int64_t worst_ns;
};

/* A GPU's state over the selected time. */
struct gpu_row {
    struct gpu_state_summary state;
    const char *device;
    const char *memory, *evicted; /* as people read them; or NULL */
};

typedef ARRAY(const char *) sentence_list;

struct explanation {
    uint64_t pid; /* of the process that was judged; 0 if the trace has none */
    const char *process;
    const char *series; /* NULL if it has no frames */
    int64_t paused_ns;  /* of the selected time */
    uint64_t frame_count;
    uint64_t hitch_count;                          /* frames over 1.5 times their neighbours */
    bool has_shaders;                              /* in any process */
    ARRAY(const struct trace_process *) processes; /* all that were chosen, and their queues */
    ARRAY(const struct trace_queue *) queues;
    struct {
        uint64_t number; /* 0 if there are no frames */
        int64_t start_ns, end_ns;
    } typical; /* a frame of the median length */

    /* The run's first. Then the worst frames, or the GPU's longest idle times, longest first.
     * Last, the time after the last frame, if the program hung there. */
    ARRAY(struct verdict) verdicts;
    ARRAY(struct hitch_group) hitches;
    ARRAY(struct gpu_row) gpus; /* of the process, as far as the trace has their state */
    sentence_list endings;      /* a sentence per process or queue that ended badly */
    ARRAY(struct leftover) leftovers;
    sentence_list notes; /* what limits or qualifies the verdicts */
    struct {
        const char *text, *command; /* or NULL */
    } way_to_code;                  /* of the slowest shader */
    struct map texts;
};

/* Accepts zeros. */
void explanation_free(struct explanation *explanation);

/* The evidence of a verdict: its uses, suspects, shaders, chain and findings. */
enum {
    USES_TABLE,
    SUSPECTS_TABLE,
    SHADERS_TABLE,
    CHAIN_TABLE,
    FINDINGS_TABLE,
    VERDICT_TABLE_COUNT
};
void verdict_tables(const struct verdict *verdict, struct table tables[VERDICT_TABLE_COUNT]);
/* Whether people get that table: they read the findings, and a lone shader, as sentences. */
bool verdict_shows_table(const struct verdict *verdict, size_t table);
struct table leftovers_table(const struct explanation *explanation);
struct table gpus_table(const struct explanation *explanation);
struct table hitches_table(const struct explanation *explanation);

/* For people: "GPU-bound". */
extern const char *const cause_titles[CAUSE_COUNT];
extern const struct use_words {
    const char *key, *name; /* for scripts, and for people */
} use_words[USES_OF_WHOLE];

#endif
