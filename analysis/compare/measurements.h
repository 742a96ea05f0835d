/* What all runs show of each zone's cost, and how sure its change is. */
#ifndef GPUZONE_ANALYSIS_COMPARE_MEASUREMENTS_H
#define GPUZONE_ANALYSIS_COMPARE_MEASUREMENTS_H

#include "analysis/compare/zone_tree.h"

struct comparison_settings {
    size_t run_counts[SIDE_COUNT]; /* at least 1 each */
    double threshold;
    int64_t min_change_ns; /* a smaller change of cost is no change */
};

/* The two averages of a cost, and the 95th percentile of the calls' durations. */
enum measure {
    MEASURE_MEAN = AVERAGE_MEAN,
    MEASURE_TRIMMED = AVERAGE_TRIMMED,
    MEASURE_TAIL,
    MEASURE_COUNT
};

/* A zone with so many calls per frame is steady work, whatever else it does outside frames. */
#define LEAST_CALLS_PER_FRAME 0.25

enum cost_unit { PER_FRAME, PER_RUN, COST_UNIT_COUNT };

/* The logarithm of one figure, over the runs that have it. */
struct log_moments {
    unsigned count;
    double mean, squares; /* as Welford keeps them */
};

/* A zone's cost on one side, in one unit. */
struct cost_tally {
    struct log_moments calls;
    struct log_moments measures[MEASURE_COUNT];
    struct average averages[AVERAGE_COUNT]; /* summed over the runs */
};

/* One zone on one side. */
struct side_tally {
    uint64_t count;
    struct cost_tally costs[COST_UNIT_COUNT];
    ARRAY(double) medians, tails; /* of each run */
    struct thread_use thread_use; /* the mean of the runs' */
    double *durations;            /* only with one run a side: what `sample` points into */
    struct duration_sample sample;
};

struct zone_measurements {
    const struct matched_zone *zone;
    struct side_tally sides[SIDE_COUNT];
    bool recurs;          /* it belongs to the frames, not to start-up or shutdown */
    bool has_unfair_tail; /* its durations hold idle time, or many lie outside frames */
    bool is_row;
    enum cost_unit unit;
    struct estimate estimates[MEASURE_COUNT]; /* NAN if a side lacks the measure */
};

/* Starts as zeros, but for the settings. */
struct measurements {
    struct comparison_settings settings;
    struct zone_tree tree;
    struct conditions conditions;
    ARRAY(struct zone_measurements) zones; /* in the order of the tree's */
    double frame_counts[SIDE_COUNT];       /* the mean of the runs' */
    bool has_pattern;                      /* that chooses among names */
    bool lacks_frames, has_losses;         /* some run does */
    size_t unclean_counts[SIDE_COUNT]; /* runs that crashed, were killed or left GPU work hanging */
};

/* Takes the figures of the run that was last read into the tree. */
void measurements_add_run(struct measurements *all, enum comparison_side side);
void measurements_free(struct measurements *all);

/* A side's figure over all its runs, also those that lack the zone. */
double measurements_level(const struct measurements *all, enum comparison_side side,
                          const struct log_moments *moments);

#endif
