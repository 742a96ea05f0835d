/* The ways to run the same frames, each in a process of its own, as the benchmark steers them. */
#ifndef BENCH_HARDWARE_CONTENDER_H
#define BENCH_HARDWARE_CONTENDER_H

#include "bench/hardware/turn.h"
#include "bench/worker.h"
#include "trace/events.h"

enum role {
    UNTRACED,
    UNTRACED_AGAIN, /* shows how far two equal processes differ */
    SELF_TIMED,
    SUBMIT_DETAIL,
    PASS_DETAIL,
    DRAW_DETAIL,
    SELF_TIMED_AND_TRACED,
    RECORDED, /* by `gpuzone record`, whose trace is the caller's to read */
};

struct contender {
    enum role role;
    const struct shape *shape;
    struct worker worker;
    uint64_t frames;
    char trace_path[64];
    char own_zones_path[64]; /* as turns_serve() writes it, for SELF_TIMED_AND_TRACED */
    char flaw[128];          /* why its trace is not whole, or empty */
};

/* Call first in main(): a contender's process is this program again, and ends in here. */
void contender_serve_if_asked(int argc, char **argv);

struct contender contender_start(enum role role, const struct shape *shape);
/* Waits until it has opened its device. */
struct device_facts contender_facts(const struct contender *contender);
struct turn_answer contender_turn(struct contender *contender, struct turn_request request);

/* Lets it end. Sets `flaw` unless its trace, if it has one, holds each zone of each frame and no
 * loss. `each` is given those zones, unless it is NULL. */
typedef void gpu_zone_fn(void *context, const struct trace_gpu_zone *zone);
void contender_finish(struct contender *contender, gpu_zone_fn *each, void *context);

/* A request whose frames each take about 3 ms on this GPU, if any load is that light. */
struct turn_request contender_calibrate(struct contender *contender, bool quick);

#endif
