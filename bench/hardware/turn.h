/* The process of one contender, which runs some frames whenever it is its turn. */
#ifndef BENCH_HARDWARE_TURN_H
#define BENCH_HARDWARE_TURN_H

#include "bench/hardware/workload.h"

#include <stdio.h>

struct turn_request {
    struct load load;
    uint32_t frames; /* to be timed; a few more run before and after them */
    uint32_t resubmit;
};

struct turn_answer {
    double frame_ns;      /* from the end of one frame to the end of the next, on average */
    double waiting_share; /* of that time, in which the program had nothing to do but wait */
    uint64_t frames_so_far;
};

/* Answers with the device's facts, and then each request on standard input until that is closed.
 * If `own_zones` is not NULL, it gets a struct placed_zone for each self-timed zone. */
void turns_serve(const struct shape *shape, bool self_timed, FILE *own_zones);

#endif
