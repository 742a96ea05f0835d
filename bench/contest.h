/* Ways to time the same GPU zones, taking turns. Each has a process of its own, since a layer
 * would hook its rivals' calls too, and a tracer's threads would count against them. */
#ifndef BENCH_CONTEST_H
#define BENCH_CONTEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CONTEST_ROUNDS 31

struct contender {
    const char *name;
    const char *variables[5];       /* as NAME=VALUE, for its process */
    bool (*open)(void);             /* false: it cannot take part, and has said why */
    void (*frame)(void);            /* records and collects one frame's zones */
    void (*close)(uint64_t frames); /* fails the run if any are missing; may be NULL */

    /* CPU time for a zone, in each round. */
    bool took_part;
    double thread_ns[CONTEST_ROUNDS];
    double process_ns[CONTEST_ROUNDS];
};

struct contest {
    struct contender *contenders;
    size_t count;
    unsigned zones_a_frame;
    unsigned frames_a_round;
    unsigned warming_frames;
    size_t rounds; /* set by contest_run() */
};

/* Call first in main(): the contenders' processes run this program again, and end in here. */
void contest_run(struct contest *contest, int argc, char **argv);

/* Its two times. */
void contest_print_times(const struct contest *contest, const struct contender *contender);

/* Their ratios to another's, with a limit as for print_ratio(), if both took part. */
void contest_print_ratios(const struct contest *contest, const struct contender *contender,
                          const struct contender *rival, double limit);

#endif
