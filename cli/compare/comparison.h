/* How the costs of new runs differ from those of base runs, as plain data.
 *
 *     struct comparison comparison;
 *     if (comparison_make(&(struct comparison_request){{&base, &new}, {1, 1}, &filter,
 *                                                      COMPARISON_THRESHOLD}, &comparison)) {
 *         struct table table = comparison_table(&comparison, VERDICT_SLOWER);
 *         ...
 *         comparison_free(&comparison);
 *     }
 */
#ifndef GPUZONE_CLI_COMPARE_COMPARISON_H
#define GPUZONE_CLI_COMPARE_COMPARISON_H

#include "cli/common/table.h"
#include "cli/input/filter.h"

#define COMPARISON_THRESHOLD 0.05

enum side { SIDE_BASE, SIDE_NEW, SIDE_COUNT };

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
    const char *verdict; /* its name: "slower", "faster", "unclear", "new", ... */
    const char *kind;    /* "cpu_zone", "slice", "frame", "queue", "queues", or a GPU zone's kind */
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

    /* For people. */
    const char *interval; /* "+8.1% to +11.9%"; NULL if a side lacks the zone */
    const char *note;     /* the basis, or NULL if that is the mean */
};

struct comparison_request {
    const char *const *paths[SIDE_COUNT];
    size_t run_counts[SIDE_COUNT]; /* at least 1 each */
    const struct filter *filter;   /* for every run */
    double threshold;
    int64_t min_change_ns; /* a smaller change of cost is no change */
};

struct comparison {
    struct zone_change *zones; /* by verdict, and then by the size of run_change_ns */
    size_t zone_count;
    size_t counts[VERDICT_COUNT];
    size_t run_counts[SIDE_COUNT];
    double threshold;
    bool has_losses;
    size_t compared_count;             /* the zones that both sides have; 0: no verdict at all */
    size_t unclean_counts[SIDE_COUNT]; /* runs that crashed, were killed or left GPU work hanging */
    bool stopped_cleanly;              /* there are none */
    bool is_regression;                /* a zone is slower, or only new runs ended so */
};

/* False if a trace is unusable. That, warnings and losses have been said on stderr. */
bool comparison_make(const struct comparison_request *request, struct comparison *comparison);
void comparison_free(struct comparison *comparison);

const char *verdict_name(enum change_verdict verdict);
/* The zones with one verdict, under a title, with the columns that suit it. */
struct table comparison_table(const struct comparison *comparison, enum change_verdict verdict);
/* All zones, with all columns. */
struct table comparison_whole_table(const struct comparison *comparison);
/* A sentence or two that hold no user's name. The caller frees it. */
char *comparison_summary(const struct comparison *comparison);

#endif
