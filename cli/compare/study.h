/* What all runs show of each zone's cost, and how sure its change is. */
#ifndef GPUZONE_CLI_COMPARE_STUDY_H
#define GPUZONE_CLI_COMPARE_STUDY_H

#include "cli/compare/comparison.h"
#include "cli/compare/zones.h"

/* The two averages of a cost, and the 95th percentile of the calls' durations. */
enum measure {
    MEASURE_MEAN = AVERAGE_MEAN,
    MEASURE_TRIMMED = AVERAGE_TRIMMED,
    MEASURE_TAIL,
    MEASURE_COUNT
};

/* A zone with so many is steady work, whatever else it does outside frames. */
#define LEAST_CALLS_PER_FRAME 0.25

enum cost_unit { PER_FRAME, PER_RUN, COST_UNIT_COUNT };

/* The logarithm of one figure, over the runs that have it. */
struct moments {
    unsigned count;
    double mean, squares; /* as Welford keeps them */
};

/* A zone's cost on one side, in one unit. */
struct cost_tally {
    struct moments calls;
    struct moments measures[MEASURE_COUNT];
    struct average averages[AVERAGE_COUNT]; /* summed over the runs */
};

/* One zone on one side. */
struct side_tally {
    uint64_t count;
    struct cost_tally costs[COST_UNIT_COUNT];
    ARRAY(double) medians, tails; /* of each run */
    struct thread_use thread_use; /* the mean of the runs' */
    double *durations;            /* only with one run a side: what `sample` points into */
    struct sample sample;
};

struct evidence {
    const struct zone *zone;
    struct side_tally sides[SIDE_COUNT];
    bool recurs;          /* it belongs to the frames, not to start-up or shutdown */
    bool has_unfair_tail; /* its durations hold idle time, or many lie outside frames */
    bool is_row;
    enum cost_unit unit;
    struct estimate estimates[MEASURE_COUNT]; /* NAN if a side lacks the measure */
};

struct study {
    const struct comparison_request *request;
    struct zones zones;
    ARRAY(struct evidence) evidence; /* by zone */
    double frame_counts[SIDE_COUNT]; /* the mean of the runs' */
    bool lacks_frames;               /* some run does */
};

/* The study starts as zeros, but for its request. Adds what it learns of the runs themselves to
 * the comparison. A failure has been explained on stderr. */
bool study_read(struct study *study, struct comparison *comparison);
/* After that: fills in the units and estimates. */
void study_estimate(struct study *study);
void study_free(struct study *study);

/* A side's figure over all its runs, also those that lack the zone. */
double study_level(const struct study *study, enum side side, const struct moments *moments);

#endif
