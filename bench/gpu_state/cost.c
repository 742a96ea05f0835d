/* The CPU time that sampling a GPU's state takes, on machines with more and more processes. Their
 * descriptors are sought in the real /proc. The GPU is a stand-in, so what a driver spends on
 * answering is not included. */
#include "bench/measure.h"
#include "os/clocks.h"
#include "os/command/gpu_state.h"
#include "tests/gpu_state/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DESCRIPTORS = 50, CLIENTS = 20, FIRST_IDLE_PID = 6000000, LEAST_SAMPLES = 2 };

static unsigned sample_count;

static void sample_count_one(const struct os_gpu_sample *sample)
{
    sample_count += sample->clock_mhz > 0;
}

static void measure(int process_count, double length_ns)
{
    const char *machine = machine_create();
    const struct fake_gpu gpu = machine_add_amdgpu(machine, "0000:03:00.0", 0);
    for (int i = 0; i < process_count; i++)
        if (symlink("/proc/self", test_format("%s/proc/%d", machine, FIRST_IDLE_PID + i)) != 0)
            bench_fail("cannot make a link: %m");
    for (int i = 1; i <= CLIENTS; i++)
        client_put(&gpu, HELPER_PID + i, 5, i, "drm-memory-vram:\t64 KiB\ndrm-engine-gfx:\t1 ns");
    setenv("GPUZONE_TEST_GPU_ROOT", machine, 1);
    os_gpus_find();

    const struct os_gpu_user user = {HELPER_PID, 0};
    const struct os_gpu_round round = {&user, 1, getpid(), os_monotonic_ns, sample_count_one};
    const double start_ns = wall_time_ns();
    double cpu_ns = 0;
    for (sample_count = 0; sample_count < LEAST_SAMPLES || wall_time_ns() - start_ns < length_ns;) {
        client_put(&gpu, user.pid, 5, 0, "drm-engine-gfx:\t%.0f ns", wall_time_ns() / 2);
        const double before_ns = thread_time_ns();
        usleep((useconds_t)(os_gpus_sample(&round) / 1000));
        cpu_ns += thread_time_ns() - before_ns;
    }
    const double wall_ns = wall_time_ns() - start_ns;
    printf("%5d processes: %.2f%% of a core, %.1f samples a second\n", process_count,
           100 * cpu_ns / wall_ns, sample_count * 1e9 / wall_ns);
    os_gpus_forget();
}

int main(int argc, char **argv)
{
    const bool quick = quick_run(argc, argv);
    for (int i = STDERR_FILENO + 1; i < DESCRIPTORS; i++)
        dup2(STDERR_FILENO, i);
    printf("Each process has %d descriptors, and the GPU %d other clients\n", DESCRIPTORS, CLIENTS);
    for (int count = 30; count <= (quick ? 30 : 3000); count *= 10)
        measure(count, quick ? 0 : count < 3000 ? 20e9 : 60e9);
    return 0;
}
