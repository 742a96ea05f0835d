/* Starts contenders, sizes their work to the GPU, and checks that their traces are whole. */
#include "bench/hardware/contender.h"

#include "bench/drivers.h"
#include "bench/measure.h"
#include "bench/read_back.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SERVE_OPTION "--contender"

static const struct {
    const char *name;
    const char *detail;      /* NULL: untraced */
    enum zone_kind kind_end; /* the kinds before this one are timed */
    bool self_timed;
} roles[] = {
    [UNTRACED] = {.name = "untraced"},
    [UNTRACED_AGAIN] = {.name = "untraced again"},
    [SELF_TIMED] = {.name = "self-timed", .self_timed = true},
    [SUBMIT_DETAIL] = {"submit detail", "submit", ZONE_PRIMARY, false},
    [PASS_DETAIL] = {"pass detail", "pass", ZONE_SECONDARY, false},
    [DRAW_DETAIL] = {"draw detail", "draw", ZONE_KINDS, false},
    [SELF_TIMED_AND_TRACED] = {"self-timed and traced", "pass", ZONE_SECONDARY, true},
    [RECORDED] = {.name = "recorded"},
};

static const char *const kind_names[ZONE_KINDS] = {"submit", "kernel",   "command_buffer",
                                                   "pass",   "label",    SECONDARY_NAME,
                                                   "draw",   "dispatch", "transfer"};

static void name_files(struct contender *contender, pid_t pid)
{
    snprintf(contender->trace_path, sizeof contender->trace_path, "bench-%d.gpuz", pid);
    snprintf(contender->own_zones_path, sizeof contender->own_zones_path, "bench-%d.own", pid);
}

void contender_serve_if_asked(int argc, char **argv)
{
    if (argc != 4 || strcmp(argv[1], SERVE_OPTION) != 0)
        return;
    struct contender self = {.role = (enum role)(argv[2][0] - '0')};
    name_files(&self, getpid());
    FILE *own_zones = NULL;
    if (self.role == SELF_TIMED_AND_TRACED && !(own_zones = fopen(self.own_zones_path, "wbe")))
        bench_fail("%s: %m", self.own_zones_path);
    turns_serve(&workload.shapes[argv[3][0] - '0'], roles[self.role].self_timed, own_zones);
    exit(own_zones && fclose(own_zones) != 0);
}

struct contender contender_start(enum role role, const struct shape *shape)
{
    struct contender contender = {role, shape, .worker = worker_fork(roles[role].name)};
    name_files(&contender, contender.worker.pid ? contender.worker.pid : getpid());
    if (contender.worker.pid)
        return contender;
    unsetenv("GPUZONE");
    if (roles[role].detail) {
        bench_turn_layers_on(contender.trace_path);
        setenv("GPUZONE_API", workload.api, 1);
        setenv("GPUZONE_DETAIL", roles[role].detail, 1);
    }
    char role_digit[] = {(char)('0' + role), 0}, command[PATH_MAX],
         shape_digit[] = {(char)('0' + (shape - workload.shapes)), 0};
    bench_built_path(command, "bin/gpuzone");
    if (role == RECORDED)
        execl(command, "gpuzone", "record", "--api", workload.api, "-fo", contender.trace_path,
              "--", realpath("/proc/self/exe", (char[PATH_MAX]){0}), SERVE_OPTION, role_digit,
              shape_digit, NULL);
    else
        execl("/proc/self/exe", "gpu_time", SERVE_OPTION, role_digit, shape_digit, NULL);
    bench_fail("cannot run this program again: %m");
}

struct device_facts contender_facts(const struct contender *contender)
{
    struct device_facts facts;
    if (!worker_answers(contender->worker, &facts, sizeof facts))
        bench_fail("%s: could not open the device", contender->worker.name);
    return facts;
}

struct turn_answer contender_turn(struct contender *contender, struct turn_request request)
{
    struct turn_answer answer;
    worker_exchange(contender->worker, &request, sizeof request, &answer, sizeof answer);
    contender->frames = answer.frames_so_far;
    return answer;
}

struct tally {
    struct contender *contender;
    uint64_t counts[ZONE_KINDS];
    gpu_zone_fn *each;
    void *context;
};

static bool count_zone(void *context, const struct trace_gpu_zone *zone)
{
    struct tally *tally = context;
    const char *kind = strcmp(zone->zone.name, SECONDARY_NAME) == 0 ? SECONDARY_NAME : zone->kind;
    for (size_t i = 0; i < ZONE_KINDS; i++)
        tally->counts[i] += strcmp(kind, kind_names[i]) == 0;
    if (tally->each)
        tally->each(tally->context, zone);
    return true;
}

static bool note_loss(void *context, const struct trace_loss *loss)
{
    struct contender *contender = ((struct tally *)context)->contender;
    snprintf(contender->flaw, sizeof contender->flaw, "%" PRIu64 " lost to %s", loss->count,
             loss->cause);
    return true;
}

void contender_finish(struct contender *contender, gpu_zone_fn *each, void *context)
{
    worker_finish(contender->worker);
    if (!roles[contender->role].detail || contender->frames == 0) {
        unlink(contender->trace_path);
        return;
    }
    struct tally tally = {contender, .each = each, .context = context};
    read_back_with(contender->trace_path,
                   &(struct trace_visitor){.gpu_zone = count_zone, .loss = note_loss}, &tally);
    for (size_t i = 0; i < roles[contender->role].kind_end && !*contender->flaw; i++) {
        const uint64_t expected = contender->frames * contender->shape->zones[i];
        if (tally.counts[i] != expected)
            snprintf(contender->flaw, sizeof contender->flaw, "%" PRIu64 " %s zones of %" PRIu64,
                     tally.counts[i], kind_names[i], expected);
    }
}

enum { MIN_SIDE = 8, MIN_ITERATIONS = 32, MAX_ITERATIONS = 1 << 16 };

/* Items come first, so that every core of the GPU has some before each is made longer. */
static struct load load_of(double item_iterations)
{
    const double side = fmin(fmax(sqrt(item_iterations / MIN_ITERATIONS), MIN_SIDE), MAX_SIDE);
    const uint32_t whole_side = (uint32_t)side / MIN_SIDE * MIN_SIDE;
    const double iterations = item_iterations / (whole_side * whole_side);
    return (struct load){whole_side,
                         (uint32_t)fmin(fmax(iterations, MIN_ITERATIONS), MAX_ITERATIONS)};
}

struct turn_request contender_calibrate(struct contender *contender, bool quick)
{
    enum { MAX_STEPS = 24, MAX_GROWTH = 8, TURN_FRAMES = 12 };
    const double frame_ns = 3e6, least = MIN_SIDE * MIN_SIDE * MIN_ITERATIONS;
    double weight = least, ratio = 1;
    struct turn_request request = {load_of(weight), .frames = quick ? 1 : 4};
    if (quick)
        return request;
    /* A GPU raises its clock under load, so one good step is not enough. */
    for (int step = 0, good_steps = 0; step < MAX_STEPS && good_steps < 3; step++) {
        request.load = load_of(weight);
        ratio = frame_ns / contender_turn(contender, request).frame_ns;
        const bool is_good = fabs(ratio - 1) < 0.1 || (ratio < 1 && weight == least);
        good_steps = is_good ? good_steps + 1 : 0;
        weight = fmax(weight * fmin(ratio, MAX_GROWTH), least);
    }
    request.frames = (uint32_t)fmax(round(TURN_FRAMES * fmin(ratio, 1)), 2);
    return request;
}
