/* A test program is a table of cases. Each case runs its scenario in a child process, once per
 * door, above validation and the checker of tests/hostile, and compares the trace with what it
 * expects.
 *
 *     static const struct rig_case cases[] = {
 *         {"a label gives a zone", one_label, .zones = "submit=1 command_buffer=1 label=1"},
 *     };
 *     RIG_MAIN(cases)
 *
 * `test_PROGRAM 'PATTERN'` runs the cases that match. With `untraced` after the pattern, they run
 * without gpuzone, which shows whether a message comes from the scenario itself.
 *
 * In every run the child must exit with 0 and print nothing, and each GPU zone must start after
 * its submit began and end before the child did, within its error.
 *
 * On hardware (see scripts/hardware) the GPU replaces both software drivers, and there is no mock.
 */
#ifndef GPUZONE_TESTS_VULKAN_RIG_CASE_H
#define GPUZONE_TESTS_VULKAN_RIG_CASE_H

#include "tests/support/command.h"
#include "tests/support/timeline.h"
#include "tests/vulkan/rig/scenario.h"

struct rig_run {
    const struct rig_case *test;
    enum rig_door door;
    struct command command;
    struct outcome outcome;
    int64_t end_ns; /* when the child was seen to have ended */
    const char *trace_path;
    struct timeline timeline;
};

struct rig_case {
    const char *name;
    /* Runs in the child, between rig_open(&setup) and rig_close(). */
    void (*scenario)(struct rig *r);
    struct rig_setup setup;
    int parameter; /* for a scenario that serves several cases: see rig_parameter */

    unsigned doors;             /* 0: RIG_LAYER | RIG_WRAP; under ASan, one of them */
    bool swiftshader;           /* in place of lavapipe */
    bool needs_lavapipe;        /* else the second of the usual doors runs on SwiftShader */
    bool no_validation;         /* for a scenario that it would reject, or take too long over */
    bool needs_validation;      /* skipped on a machine that has none */
    bool starts_itself;         /* no GPUZONE=1; the trace belongs in $RIG_OUTPUT */
    const char *software_only;  /* why it is skipped on hardware */
    const char *environment[6]; /* NAME=VALUE */
    void (*prepare)(struct command *command); /* for anything else, such as more layers */

    /* The number of GPU zones of each kind, in the order of the documentation:
     * submit, command_buffer, pass, label, zone, draw, dispatch, transfer, barrier. NULL:
     * unchecked. */
    const char *zones;
    /* As in "never_ended=1 unmatched_end=2", by the alphabet. NULL: none. "*": unchecked. */
    const char *losses;
    /* Edges in the order of time, ties allowed: in "<a <b b> a>", a encloses b. A word is a name,
     * else a kind, and each use means the next such zone. A zone in it may not be missing. */
    const char *edges;
    /* The names of the approximate zones, as in "a=1 b=2", by the alphabet. As for losses. */
    const char *approximate;
    /* The child prints this, and may then print anything. */
    const char *message;
    void (*check)(const struct rig_run *run);
};

/* In the child: the case's parameter. */
extern int rig_parameter;

int rig_main(int argc, char **argv, const struct rig_case *cases, size_t count);

#define RIG_MAIN(cases)                                       \
    int main(int argc, char **argv)                           \
    {                                                         \
        return rig_main(argc, argv, cases, RIG_COUNT(cases)); \
    }

/* For checks. */

/* The first value that the scenario gave rig_tell() for this key. */
int64_t rig_note(const struct rig_run *run, const char *key);
/* The only GPU zone of this name. */
yajl_val rig_zone(const struct rig_run *run, const char *name);
size_t rig_count(const struct rig_run *run, const char *name);
/* "VALUE=COUNT ..." for a string field of the matching events, by the alphabet. */
#define rig_tally(run, field, ...) \
    rig_tally_matches(&(run)->timeline, field, EVENT_FILTER(__VA_ARGS__))
const char *rig_tally_matches(const struct timeline *timeline, const char *field,
                              const struct event_filter *filter);

/* Everything that a case expects of its trace, but for its own check. */
void rig_check_trace(const struct rig_run *run);

#endif
