/* GPU time per frame. The contenders take turns, and each is compared with the untraced program's
 * turn in the same round, since a GPU's clock rate wanders. */
#include "bench/hardware/contender.h"
#include "bench/hardware/jobs.h"
#include "bench/measure.h"

enum { ROUNDS = 9, CONTENDERS = DRAW_DETAIL + 1, TARGET_PERCENT = 1 };

/* A program that waits for less of its time may have let the GPU run out of work. */
static const double least_waiting_share = 0.2;

struct results {
    size_t rounds;
    double frame_us[CONTENDERS][ROUNDS];
    double waiting_share[CONTENDERS][ROUNDS];
};

static void take_turns(struct contender *contenders, struct turn_request request,
                       struct results *results)
{
    for (size_t round = 0; round < results->rounds; round++) {
        /* Each round begins with another, so that none always has the same place. */
        for (size_t turn = 0; turn < CONTENDERS; turn++) {
            const size_t i = (round + turn) % CONTENDERS;
            const struct turn_answer answer = contender_turn(&contenders[i], request);
            results->frame_us[i][round] = answer.frame_ns / 1000;
            results->waiting_share[i][round] = answer.waiting_share;
        }
    }
}

static void print_results(const struct contender *contenders, const struct results *results,
                          bool has_target)
{
    for (size_t i = 0; i < CONTENDERS; i++) {
        if (*contenders[i].flaw) {
            printf("  %s: no figure, since its trace has %s\n", contenders[i].worker.name,
                   contenders[i].flaw);
            continue;
        }
        double values[ROUNDS];
        for (size_t round = 0; round < results->rounds; round++) {
            const double us = results->frame_us[i][round];
            values[round] =
                i == UNTRACED ? us : 100 * (us / results->frame_us[UNTRACED][round] - 1);
        }
        const bool is_fed =
            median(results->waiting_share[i], results->rounds) >= least_waiting_share;
        char label[80];
        snprintf(label, sizeof label, "%s, %s%s", contenders[i].worker.name,
                 i == UNTRACED ? "us a frame" : "% more", is_fed ? "" : " (paced by the CPU)");
        print_target(label, values, results->rounds,
                     i == PASS_DETAIL && has_target ? TARGET_PERCENT : 0);
    }
}

struct device_facts measure_overhead(const struct shape *shape, bool quick)
{
    struct contender contenders[CONTENDERS];
    for (size_t i = 0; i < CONTENDERS; i++)
        contenders[i] = contender_start((enum role)i, shape);
    struct device_facts facts = {0};
    for (size_t i = 0; i < CONTENDERS; i++) {
        const struct device_facts own = contender_facts(&contenders[i]);
        facts = *facts.missing ? facts : own;
    }

    const uint32_t variants = *facts.missing ? 0 : 1 + workload.can_resubmit;
    struct results results[2];
    struct turn_request request = {0};
    if (variants)
        request = contender_calibrate(&contenders[UNTRACED], quick);
    /* Drivers compile on first use, and gpuzone makes its queries. */
    for (size_t i = 0; i < CONTENDERS && variants && !quick; i++)
        contender_turn(&contenders[i], request);
    for (request.resubmit = 0; request.resubmit < variants; request.resubmit++) {
        results[request.resubmit].rounds = quick ? 1 : ROUNDS;
        take_turns(contenders, request, &results[request.resubmit]);
    }

    for (size_t i = 0; i < CONTENDERS; i++)
        worker_dismiss(contenders[i].worker);
    for (size_t i = 0; i < CONTENDERS; i++)
        contender_finish(&contenders[i], NULL, NULL);
    if (variants)
        printf("%s; each of %ux%u items and %u iterations\n", shape->description, request.load.side,
               request.load.side, request.load.iterations);
    for (uint32_t i = 0; i < variants; i++) {
        print_heading(variants == 1 ? "GPU time"
                      : i           ? "GPU time, resubmitted"
                                    : "GPU time, re-recorded");
        print_results(contenders, &results[i], !facts.is_software);
    }
    for (size_t i = 0; i < CONTENDERS; i++) {
        if (*contenders[i].flaw)
            bench_fail("a trace is not whole");
    }
    return facts;
}
