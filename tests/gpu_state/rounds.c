/* Keeps the samples of each round. */
#include "tests/gpu_state/rounds.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct round_rig rig;

int rig_set_up(void **state)
{
    (void)state;
    rig = (struct round_rig){machine_create(), .now_ns = 4000 * ROUND_NS, .users = {{GAME_PID, 0}},
                             .user_count = 1};
    process_add(rig.machine, GAME_PID, "game");
    put(rig.machine, "traced/pid", "%d", GAME_PID);
    setenv("GPUZONE_TEST_GPU_ROOT", rig.machine, 1);
    return !dlopen(path_of_nvml(), RTLD_NOW); /* the sampler then finds it by its name */
}

int rig_tear_down(void **state)
{
    (void)state;
    os_gpus_forget();
    return 0;
}

static int64_t fake_now_ns(void)
{
    return rig.now_ns;
}

static void sample_keep(const struct os_gpu_sample *sample)
{
    assert_true(rig.sample_count < COUNT_OF(rig.samples));
    rig.samples[rig.sample_count++] = *sample;
}

size_t round_run(void)
{
    if (rig.number++ == 0)
        assert_true(os_gpus_find());
    rig.now_ns += ROUND_NS;
    rig.sample_count = 0;
    for (size_t i = 0; i < rig.user_count && rig.submits; i++)
        rig.users[i].submitted_ns = rig.now_ns;
    /* This process itself is then in the traced tree. */
    os_gpus_sample(
        &(struct os_gpu_round){rig.users, rig.user_count, getppid(), fake_now_ns, sample_keep});
    return rig.sample_count;
}

struct os_gpu_sample round_sample(void)
{
    assert_int_equal(round_run(), 1);
    return rig.samples[0];
}

void client_work(const struct fake_gpu *gpu, int pid, int descriptor, int client, double share)
{
    const double ns = share * (double)ROUND_NS * (rig.number + 1);
    if (strcmp(gpu->driver, "xe") == 0)
        client_put(gpu, pid, descriptor, client,
                   "drm-cycles-rcs:\t%.0f\ndrm-total-cycles-rcs:\t%.0f", ns / 50,
                   (double)ROUND_NS * (rig.number + 1) / 50);
    else
        client_put(gpu, pid, descriptor, client, "drm-engine-%s:\t%.0f ns",
                   strcmp(gpu->driver, "i915") == 0 ? "render" : "gfx", ns);
}

struct os_gpu_sample sample_while_working(const struct fake_gpu *gpu)
{
    for (int i = 0; i < 1000; i++) {
        client_work(gpu, GAME_PID, 5, 1, 0.5);
        if (round_run())
            return rig.samples[0];
    }
    test_fail("there is no sample of %s", gpu->pci);
}

void assert_value_named(const char *name, int line, double value, double expected)
{
    if (isnan(expected) ? !isnan(value) : !(fabs(value - expected) < 1e-6))
        test_fail("line %d: %s is %.9g, not %.9g", line, name, value, expected);
}
