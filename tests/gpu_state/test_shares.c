/* Whose the GPU's time is: the sampled process's, the rest of the traced tree's, or another's. */
#include "tests/gpu_state/rounds.h"

#include <unistd.h>

#define PCI "0000:03:00.0"

static struct fake_gpu gpu;

struct working_client {
    int pid, descriptor, client;
    double share;
};

/* GAME_PID has 40% in each. The list ends with a pid of 0. */
static void round_with(const struct working_client *clients)
{
    client_work(&gpu, GAME_PID, 5, 1, 0.4);
    for (; clients->pid; clients++)
        client_work(&gpu, clients->pid, clients->descriptor, clients->client, clients->share);
    round_run();
}
#define ROUND_WITH(...) round_with((const struct working_client[]){__VA_ARGS__, {0}})

/* Descriptors are sought less often if that was slow, so a jump of the clock makes sure of it. The
 * rounds after it are each of the usual length. */
static struct os_gpu_sample settle_with(const struct working_client *clients)
{
    for (int i = 0; i < 5; i++) {
        rig.now_ns += i == 2 ? 4000 * ROUND_NS : 0;
        round_with(clients);
    }
    assert_true(rig.sample_count > 0);
    return rig.samples[0];
}
#define SETTLE_WITH(...) settle_with((const struct working_client[]){__VA_ARGS__, {0}})

static int set_up(void **state)
{
    const int result = rig_set_up(state);
    process_add(rig.machine, COMPOSITOR_PID, "kwin_wayland");
    process_add(rig.machine, MINER_PID, "miner");
    process_add(rig.machine, HELPER_PID, "helper");
    return result;
}

static void client_counts_once_however_it_is_shared(void **state)
{
    (void)state;
    gpu = machine_add_i915(rig.machine, PCI, 0);
    const struct os_gpu_sample sample =
        SETTLE_WITH({GAME_PID, 6, 1, 0.4}, {GAME_PID, 7, 2, 0.1}, {COMPOSITOR_PID, 3, 2, 0.1},
                    {COMPOSITOR_PID, 4, 3, 0.05}, {MINER_PID, 3, 4, 0.3}, {MINER_PID, 9, 4, 0.3},
                    {HELPER_PID, 3, 3, 0.05});
    assert_value(sample.own_share, 0.5);
    assert_value(sample.others_share, 0.35);
    assert_value(sample.busy_share, 0.85);
    assert_string_equal(sample.other_process, "miner");
}

static void traced_tree_is_never_among_the_others(void **state)
{
    (void)state;
    gpu = machine_add_i915(rig.machine, PCI, 0);
    const int unrecorded = getpid();
    process_add(rig.machine, unrecorded, "gamescope");
    process_add(rig.machine, SIBLING_PID, "sibling");
    rig.users[rig.user_count++].pid = SIBLING_PID;
    SETTLE_WITH({SIBLING_PID, 3, 2, 0.2}, {unrecorded, 3, 3, 0.3}, {COMPOSITOR_PID, 3, 4, 0.05});
    assert_int_equal(rig.sample_count, 2);
    for (const struct os_gpu_sample *sample = rig.samples; sample < rig.samples + 2; sample++) {
        assert_value(sample->own_share, sample->pid == GAME_PID ? 0.4 : 0.2);
        assert_value(sample->others_share, 0.05);
        assert_value(sample->busy_share, 0.95);
        assert_string_equal(sample->other_process, "");
    }
}

static void processes_come_and_go(void **state)
{
    (void)state;
    gpu = machine_add_i915(rig.machine, PCI, 0);
    assert_value(SETTLE_WITH({COMPOSITOR_PID, 3, 2, 0.05}).others_share, 0.05);

    /* What a newcomer did before it was found belongs to no one sample. */
    rig.now_ns += 4000 * ROUND_NS;
    client_put(&gpu, MINER_PID, 3, 3, "drm-engine-render:\t900000000000 ns");
    round_with(&(struct working_client){0});
    assert_value(rig.samples[0].others_share, 0);
    client_put(&gpu, MINER_PID, 3, 3, "drm-engine-render:\t900125000000 ns");
    round_with(&(struct working_client){0});
    assert_value(rig.samples[0].others_share, 0.5);

    process_end(rig.machine, MINER_PID);
    round_with(&(struct working_client){0});
    assert_value(rig.samples[0].others_share, 0);
    assert_string_equal(rig.samples[0].other_process, "");

    /* A descriptor's number may come to mean another client, or another file. */
    ROUND_WITH({COMPOSITOR_PID, 3, 7, 0.9});
    assert_value(rig.samples[0].others_share, 0);
    put(rig.machine, test_format("proc/%d/fdinfo/3", COMPOSITOR_PID), "pos:\t0\nflags:\t00");
    round_with(&(struct working_client){0});
    assert_value(rig.samples[0].others_share, 0);
    assert_value(rig.samples[0].own_share, 0.4);
}

static double own_share_after(const char *lines)
{
    client_put(&gpu, GAME_PID, 5, 1, "%s", lines);
    return round_run() ? rig.samples[0].own_share : (double)NAN;
}

static void count_that_goes_back_holds_at_its_highest(void **state)
{
    (void)state;
    gpu = machine_add_i915(rig.machine, PCI, 0);
    assert_unknown(own_share_after("drm-engine-render:\t1000000000 ns"));
    assert_value(own_share_after("drm-engine-render:\t1100000000 ns"), 0.4);
    assert_value(own_share_after("drm-engine-render:\t1000000000 ns"), 0);
    assert_value(own_share_after("drm-engine-render:\t1150000000 ns"), 0.2);
    assert_value(own_share_after("drm-engine-render:\t9000000000 ns"), 1);
}

static void share_is_of_the_busier_kind_of_shader_engine(void **state)
{
    (void)state;
    gpu = machine_add_i915(rig.machine, PCI, 0);
#define ENGINES(render, video, compute)                                      \
    "drm-engine-render:\t" #render " ns\ndrm-engine-video:\t" #video " ns\n" \
    "drm-engine-capacity-video:\t2\ndrm-engine-compute:\t" #compute " ns\n"  \
    "drm-engine-capacity-compute:\t4"
    own_share_after(ENGINES(0, 0, 0));
    assert_value(own_share_after(ENGINES(0, 400000000, 0)), 0);
    assert_value(own_share_after(ENGINES(50000000, 800000000, 600000000)), 0.6);
}

static void xe_counts_by_its_own_clock(void **state)
{
    (void)state;
    gpu = machine_add_xe(rig.machine, PCI, 0);
    own_share_after("drm-cycles-rcs:\t100\ndrm-total-cycles-rcs:\t7655183225");
    assert_value(own_share_after("drm-cycles-rcs:\t400\ndrm-total-cycles-rcs:\t7655184225"), 0.3);
}

/* amdgpu counts a job from when it is queued on the ring, where it may wait behind another's. */
static void waiting_is_not_taken_for_others_work(void **state)
{
    (void)state;
    gpu = machine_add_amdgpu(rig.machine, PCI, 0);
    put(gpu.folder, "gpu_busy_percent", "100");
    struct os_gpu_sample sample = SETTLE_WITH({MINER_PID, 3, 2, 1});
    assert_value(sample.others_share, 0.6);
    assert_string_equal(sample.other_process, "miner");

    process_end(rig.machine, MINER_PID);
    put(gpu.folder, "gpu_busy_percent", "42");
    sample = SETTLE_WITH({COMPOSITOR_PID, 3, 3, 0.35});
    assert_unknown(sample.others_share);
    assert_string_equal(sample.other_process, "");
    assert_value(SETTLE_WITH({COMPOSITOR_PID, 3, 4, 0.06}).others_share, 0.02);
}

/* ROCm's queues are not in fdinfo. */
static void work_that_is_not_counted_is_sampled_by_its_submits(void **state)
{
    (void)state;
    gpu = machine_add_amdgpu(rig.machine, PCI, 0);
    client_put(&gpu, GAME_PID, 5, 1, "drm-memory-vram:\t12 KiB");
    process_open(rig.machine, GAME_PID, 6, "/dev/kfd");
    assert_int_equal(round_run() + round_run(), 0);
    rig.submits = true;
    const struct os_gpu_sample sample = round_sample();
    assert_value(sample.clock_mhz, 2100);
    assert_unknown(sample.own_share);
}

static void nvidia_open(const char *processes)
{
    gpu = machine_add_nvidia(rig.machine, PCI, 0);
    process_open(rig.machine, GAME_PID, 5, gpu.node);
    put(gpu.sensors, "processes", "%s", processes);
    round_run();
}

static void nvidia_lists_processes(void **state)
{
    (void)state;
    process_add(rig.machine, getpid(), "child");
    process_add(rig.machine, SIBLING_PID, "nvidia-cuda-mps");
    /* Then come one that has ended, and rubbish. */
    nvidia_open(test_format("traced 30\n%d 5\n%d 25\n%d 20\n%d 10\n5999999 4\n"
                            "77 3000000 9000000000000000000\n0 9 9000000000000000000",
                            COMPOSITOR_PID, MINER_PID, getpid(), SIBLING_PID));
    for (int i = 0; i < 10; i++) {
        const struct os_gpu_sample sample = round_sample();
        assert_value(sample.own_share, 0.3);
        assert_value(sample.others_share, 0.3);
        assert_string_equal(sample.other_process, "miner");
    }
}

/* In a container, NVML may give the host's ids, and so list the traced process as a stranger. */
static void nvidia_pids_of_another_namespace_give_no_shares(void **state)
{
    (void)state;
    take_away(rig.machine, "proc/self/ns/pid");
    rig.submits = true;
    nvidia_open(test_format("%d 90", MINER_PID));
    const struct os_gpu_sample sample = round_sample();
    assert_value(sample.busy_share, 0.95);
    assert_unknown(sample.own_share);
    assert_unknown(sample.others_share);
}

static void sample_does_not_begin_before_its_process(void **state)
{
    (void)state;
    rig.submits = true;
    nvidia_open("traced 30");
    process_open(rig.machine, SIBLING_PID, 5, gpu.node);
    rig.users[rig.user_count++].pid = SIBLING_PID;
    assert_int_equal(round_sample().pid, GAME_PID);
    assert_int_equal(round_run(), 2);
    rig.user_count--;
    assert_int_equal(round_sample().pid, GAME_PID);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, rig_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(client_counts_once_however_it_is_shared),
        TEST(traced_tree_is_never_among_the_others),
        TEST(processes_come_and_go),
        TEST(count_that_goes_back_holds_at_its_highest),
        TEST(share_is_of_the_busier_kind_of_shader_engine),
        TEST(xe_counts_by_its_own_clock),
        TEST(waiting_is_not_taken_for_others_work),
        TEST(work_that_is_not_counted_is_sampled_by_its_submits),
        TEST(nvidia_lists_processes),
        TEST(nvidia_pids_of_another_namespace_give_no_shares),
        TEST(sample_does_not_begin_before_its_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
