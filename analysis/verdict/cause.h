/* The rules that name a cause from where the time went. docs/analysis.md states them. */
#ifndef GPUZONE_ANALYSIS_VERDICT_CAUSE_H
#define GPUZONE_ANALYSIS_VERDICT_CAUSE_H

#include "analysis/verdict/breakdown.h"

enum cause {
    CAUSE_GPU,
    CAUSE_CPU,
    CAUSE_SLEEP,
    CAUSE_PRESENT,
    CAUSE_STALL,
    CAUSE_LOCK,
    CAUSE_COMPILE,
    CAUSE_IN_FLIGHT,
    CAUSE_UNCLEAR,
    CAUSE_COUNT
};

/* As scripts get it: "gpu", "in_flight". */
extern const char *const cause_keys[CAUSE_COUNT];

/* What the frames around one show of how they are timed. */
struct frame_pace {
    bool is_steady;     /* all are about equally long */
    bool is_capped;     /* their idle time makes up for what their work takes more or less */
    bool is_of_display; /* they come at a usual refresh rate, or half of one */
};

/* The time in which neither the thread nor its queue had anything to do. */
int64_t breakdown_slack_ns(const struct breakdown *breakdown);

/* The cause of what `actual` has above `base`; or of all of it, if that is NULL. */
enum cause cause_of(const struct breakdown *actual, const struct breakdown *base,
                    struct frame_pace pace);

/* Whether so much of it came just after a pause that what the GPU did is not known. */
bool breakdown_is_too_soon(const struct breakdown *breakdown);

#endif
