/* Keeps the GPU fed with frames. It then never idles, so the time between the ends of two frames is
 * a frame's GPU time, and the untraced program needs no timestamp that would disturb it. */
#include "bench/hardware/turn.h"

#include "bench/hardware/own_clock.h"
#include "bench/measure.h"

#include <stdlib.h>
#include <unistd.h>

/* The GPU comes from another process's turn, with cold caches. */
enum { WARMING_FRAMES = 3 };

/* Waits for each frame in turn, and submits another in its place. `zones` has room for all. */
static struct turn_answer run_frames(const struct turn_request *request, uint32_t frames,
                                     struct own_zone *zones, size_t *zone_count)
{
    double start_ns = 0, end_ns = 0, waiting_ns = 0;
    for (uint32_t ended = 0, submitted = 0; ended < frames; ended++) {
        for (; submitted < frames && submitted < ended + FRAMES_IN_FLIGHT; submitted++)
            workload_submit(submitted % FRAMES_IN_FLIGHT, request->load, request->resubmit);
        const double before_ns = wall_time_ns();
        *zone_count += workload_wait(ended % FRAMES_IN_FLIGHT, &zones[*zone_count]);
        const double after_ns = wall_time_ns();
        if (ended < WARMING_FRAMES) {
            start_ns = after_ns;
        } else if (ended < WARMING_FRAMES + request->frames) {
            end_ns = after_ns;
            waiting_ns += after_ns - before_ns;
        }
    }
    return (struct turn_answer){.frame_ns = (end_ns - start_ns) / request->frames,
                                .waiting_share = waiting_ns / (end_ns - start_ns)};
}

static struct turn_answer take_turn(const struct turn_request *request,
                                    const struct device_facts *facts, FILE *own_zones)
{
    static uint64_t frames_so_far;
    /* The last timed frame has as many behind it as any other. */
    const uint32_t frames = WARMING_FRAMES + request->frames + FRAMES_IN_FLIGHT - 1;
    struct own_zone *zones = bench_allocate((size_t)frames * MAX_OWN_ZONES, sizeof *zones);
    size_t zone_count = 0;
    struct own_clock clock = {.period_ns = facts->period_ns, .bits = facts->timestamp_bits};
    if (own_zones)
        clock.before = own_clock_sample();
    struct turn_answer answer = run_frames(request, frames, zones, &zone_count);
    if (own_zones) {
        clock.after = own_clock_sample();
        for (size_t i = 0; i < zone_count; i++) {
            const struct placed_zone placed = own_clock_place(&clock, zones[i]);
            fwrite(&placed, sizeof placed, 1, own_zones);
        }
    }
    free(zones);
    answer.frames_so_far = frames_so_far += frames;
    return answer;
}

void turns_serve(const struct shape *shape, bool self_timed, FILE *own_zones)
{
    struct device_facts facts = {0};
    workload_open(shape, self_timed, &facts);
    if (write(STDIN_FILENO, &facts, sizeof facts) < 0 || *facts.missing)
        return;
    for (struct turn_request request; read(STDIN_FILENO, &request, sizeof request) > 0;) {
        const struct turn_answer answer = take_turn(&request, &facts, own_zones);
        if (write(STDIN_FILENO, &answer, sizeof answer) < 0)
            break;
    }
    workload_close();
}
