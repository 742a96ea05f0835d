/* Drives the sampler in the test's own process, by a fake clock, so that every share is exact. */
#ifndef TESTS_GPU_STATE_ROUNDS_H
#define TESTS_GPU_STATE_ROUNDS_H

#include "tests/gpu_state/machine.h"

#include "os/command/gpu_state.h"

#include <math.h>

enum { GAME_PID = 5000100, SIBLING_PID };

#define ROUND_NS INT64_C(250000000)

extern struct round_rig {
    const char *machine;
    int64_t now_ns;
    int number;                  /* of the next round, from 0 */
    struct os_gpu_user users[2]; /* at first, only GAME_PID */
    size_t user_count;
    bool submits; /* the users do, before each round */
    struct os_gpu_sample samples[8];
    size_t sample_count; /* of the last round */
} rig;

int rig_set_up(void **state);
int rig_tear_down(void **state);
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

/* Moves the clock on by ROUND_NS, and returns the number of samples. */
size_t round_run(void);
/* The same, and there must be just one. */
struct os_gpu_sample round_sample(void);

/* Sets a client of DRM as if it had had that share of its 3D engine in every round. */
void client_work(const struct fake_gpu *gpu, int pid, int descriptor, int client, double share);

/* One round in which GAME_PID has half of the GPU, after as many as it takes to get a sample. */
struct os_gpu_sample sample_while_working(const struct fake_gpu *gpu);

#define assert_value(value, expected) assert_value_named(#value, __LINE__, value, expected)
#define assert_unknown(value) assert_value(value, (double)NAN)
void assert_value_named(const char *name, int line, double value, double expected);

#endif
