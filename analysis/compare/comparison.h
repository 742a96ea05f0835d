/* How the costs of new runs differ from those of base runs, as plain data. */
#ifndef GPUZONE_ANALYSIS_COMPARE_COMPARISON_H
#define GPUZONE_ANALYSIS_COMPARE_COMPARISON_H

#include "analysis/compare/measurements.h"

enum change_verdict {
    VERDICT_SLOWER,  /* significant, and over the threshold: a regression */
    VERDICT_FASTER,  /* the same, the other way */
    VERDICT_UNCLEAR, /* over the threshold, but it could be noise */
    VERDICT_WAITING, /* a wait that changed, while the frame or the run did not follow it */
    VERDICT_NEW,
    VERDICT_MISSING,
    VERDICT_UNCHANGED,
    VERDICT_COUNT
};

/* One zone, queue or series of frames. A change of 0.1 is 10% more. Where there is no value, a time
 * is NO_TIME and a change is NAN; so is a bound that too few instances leave open. */
struct zone_change {
    enum change_verdict outcome;
    const char *kind; /* "cpu_zone", "slice", "frame", "queue", "queues", or a GPU zone's kind */
    const char *name;
    const char *path; /* the names around it, and its own: "frame > draw" */

    /* A cost is the calls times the time of a call, on each side and in the changes. */
    const char *per;   /* "frame" or "run": the unit of costs and calls */
    const char *basis; /* of the verdict: "mean", "trimmed", "p95" or "new work" */
    int64_t base_cost_ns, new_cost_ns, cost_change_ns;
    double change, change_low, change_high;
    double base_calls, new_calls, calls_change;
    int64_t base_call_ns, new_call_ns;
    double call_change;
    double run_change_ns; /* what the change of cost comes to in a base run */

    /* Of all instances and their whole durations. */
    uint64_t base_count, new_count; /* in all runs */
    int64_t base_median_ns, new_median_ns;
    int64_t base_p95_ns, new_p95_ns;
    double p95_change, p95_change_low, p95_change_high;

    /* Words, which are left for whoever prints the comparison to fill in. */
    const char *verdict;  /* "slower", "faster", "unclear", "new", ... */
    const char *interval; /* "+8.1% to +11.9%"; NULL if a side lacks the zone */
    const char *note;     /* the basis, or NULL if that is the mean */
};

/* Of one side's shader; NAN where the driver does not tell, or the side lacks it. */
struct compared_figures {
    double registers, spills, occupancy, instructions;
};

/* A shader that is not the same on both sides. */
struct shader_change {
    const char *status;           /* "edited", "replaced", "recompiled", "new" or "missing" */
    const char *name, *base_name; /* the first is the new one, if there is one */
    const char *base_id, *new_id;
    const char *paired_by; /* "name" or "code" if it was edited; "place" or "order" if replaced */
    /* As of a zone, but by the mean alone. `timed` is "own"; "shared" if these are the times of
     * passes in which it is only the main shader; or NULL, as is then `per`. */
    const char *timed, *per;
    int64_t base_cost_ns, new_cost_ns;
    double change, change_low, change_high, run_change_ns;
    struct compared_figures figures[SIDE_COUNT];

    /* Words, as of a zone: "24 -> 104". */
    const char *interval, *unit, *registers, *spills, *occupancy, *instructions;
};

struct comparison {
    struct zone_change *zones; /* by verdict, and then by the size of run_change_ns */
    size_t zone_count;
    size_t counts[VERDICT_COUNT];
    ARRAY(struct shader_change) shaders; /* edits first, and then by the size of run_change_ns */
    comparison_warnings warnings;
    struct comparison_settings settings;
    bool has_losses;
    size_t compared_count;             /* the zones that both sides have; 0: no verdict at all */
    size_t unclean_counts[SIDE_COUNT]; /* runs that crashed, were killed or left GPU work hanging */
    bool stopped_cleanly;              /* there are none */
    bool is_regression;                /* a zone is slower, or only new runs ended so */
    struct map texts;
};

/* After the last run has been added. The result does not point into the measurements. */
struct comparison comparison_make(struct measurements *all);
/* Accepts zeros. */
void comparison_free(struct comparison *comparison);

#endif
