/* What each driver's files and calls become in a sample, and when they are left alone. */
#include "tests/gpu_state/rounds.h"

#include <string.h>
#include <unistd.h>

enum {
    NONE = OS_THROTTLING_KNOWN,
    POWER = NONE | OS_THROTTLING_POWER,
    THERMAL = NONE | OS_THROTTLING_THERMAL,
    CURRENT = NONE | OS_THROTTLING_CURRENT,
    OTHER = NONE | OS_THROTTLING_OTHER,
};

#define PCI "0000:03:00.0"
#define BIT(number) (UINT64_C(1) << (number))

static void amd_card(void **state)
{
    (void)state;
    const struct fake_gpu gpu = machine_add_amdgpu(rig.machine, PCI, 1);
    struct os_gpu_sample sample = sample_while_working(&gpu);
    assert_string_equal(sample.pci, PCI);
    assert_string_equal(sample.name, "amdgpu");
    assert_int_equal(sample.pid, GAME_PID);
    assert_int_equal(sample.start_ns, rig.now_ns - ROUND_NS);
    assert_int_equal(sample.end_ns, rig.now_ns);
    assert_value(sample.clock_mhz, 2100);
    assert_value(sample.max_clock_mhz, 2526);
    assert_value(sample.memory_clock_mhz, 1249);
    assert_value(sample.power_watts, 241.5);
    assert_value(sample.power_limit_watts, 250);
    assert_value(sample.temperature_celsius, 71);
    assert_value(sample.memory_bytes, 5120 * MIB);
    assert_value(sample.total_memory_bytes, 8192 * MIB);
    assert_value(sample.busy_share, 0.9);
    assert_value(sample.own_share, 0.5);
    assert_int_equal(sample.throttling, 0);

    take_away(gpu.sensors, "power1_average");
    take_away(gpu.sensors, "temp1_input");
    put(gpu.sensors, "power1_input", "99000000");
    sample = sample_while_working(&gpu);
    assert_value(sample.power_watts, 99);
    assert_value(sample.temperature_celsius, 88);
}

/* Linux 7.2 prints both kinds of key, and 6.12 only the second. */
static void amd_own_memory_counts_once(void **state)
{
    (void)state;
    const struct fake_gpu gpu = machine_add_amdgpu(rig.machine, PCI, 0);
    const char *older = "drm-memory-vram:\t307200 KiB\ndrm-memory-gtt: \t4096 KiB\n"
                        "amd-memory-visible-vram:\t64 KiB\namd-evicted-vram:\t2048 KiB\n"
                        "amd-evicted-visible-vram:\t8 KiB\namd-requested-vram:\t309248 KiB";
    client_put(&gpu, GAME_PID, 6, 2, "pasid:\t32770\n%s", older);
    client_put(&gpu, GAME_PID, 7, 3,
               "drm-client-name:\tdrm-resident-vram: 1\ndrm-total-vram:\t302 MiB\n"
               "drm-shared-vram:\t0\ndrm-resident-vram:\t300 MiB\ndrm-resident-gtt:\t4 MiB\n%s",
               older);
    const struct os_gpu_sample sample = sample_while_working(&gpu);
    assert_value(sample.own_memory_bytes, 600 * MIB);
    assert_value(sample.evicted_bytes, 4 * MIB);
}

static void amd_apu_is_not_full_when_its_carve_out_is(void **state)
{
    (void)state;
    const struct fake_gpu gpu = machine_add_amdgpu(rig.machine, PCI, 0);
    take_away(gpu.sensors, "freq2_input");
    put(gpu.folder, "mem_info_vram_total", "536870912");
    put(gpu.folder, "mem_info_vram_used", "536870912");
    client_put(
        &gpu, GAME_PID, 6, 2,
        "drm-memory-vram:\t1024 KiB\ndrm-memory-gtt: \t4096 KiB\namd-evicted-vram:\t4096 KiB");
    const struct os_gpu_sample sample = sample_while_working(&gpu);
    assert_value(sample.memory_bytes, 612 * MIB);
    assert_value(sample.total_memory_bytes, (512 + 16384) * MIB);
    assert_value(sample.own_memory_bytes, 5 * MIB);
    assert_unknown(sample.evicted_bytes);
    assert_unknown(sample.memory_clock_mhz);
}

/* Sizes and offsets are what a compiler gives for the kernel's struct gpu_metrics_v*. */
struct metrics {
    uint16_t size;
    uint8_t format, revision;
    uint16_t edge_celsius, hotspot_celsius;
    uint8_t rest[256];
};

static unsigned throttling_with(const struct fake_gpu *gpu, struct metrics table, size_t offset,
                                uint64_t field)
{
    memset(table.rest, 0xff, sizeof table.rest);
    memcpy((uint8_t *)&table + offset, &field, table.format == 3 ? 4 : 8);
    put_bytes(gpu->folder, "gpu_metrics", &table, table.size);
    return sample_while_working(gpu).throttling;
}

static void amd_throttling_by_status(void **state)
{
    (void)state;
    const struct fake_gpu gpu = machine_add_amdgpu(rig.machine, PCI, 0);
    static const struct {
        uint64_t status;
        unsigned throttling;
    } cases[] = {{0, NONE},          {BIT(0), POWER},
                 {BIT(7), POWER},    {BIT(16), CURRENT},
                 {BIT(21), NONE},    {BIT(22), CURRENT},
                 {BIT(32), THERMAL}, {BIT(33), NONE},
                 {BIT(36), THERMAL}, {BIT(46), NONE},
                 {BIT(47), THERMAL}, {BIT(57), OTHER},
                 {UINT64_MAX, 0},    {BIT(1) | BIT(34), POWER | THERMAL}};
    const struct metrics hot = {120, 1, 3, 80, 108, {0}}, cool = {120, 1, 3, 40, 50, {0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(throttling_with(&gpu, hot, 112, cases[i].status), cases[i].throttling);
    assert_int_equal(throttling_with(&gpu, (struct metrics){128, 2, 2, 0, 0, {0}}, 120, BIT(5)),
                     POWER);
    assert_int_equal(throttling_with(&gpu, (struct metrics){168, 2, 4, 0, 0, {0}}, 120, BIT(32)),
                     THERMAL);

    /* Other revisions have other fields there, and a short table has none. */
    assert_int_equal(throttling_with(&gpu, (struct metrics){264, 1, 4, 0, 0, {0}}, 112, BIT(0)), 0);
    assert_int_equal(throttling_with(&gpu, (struct metrics){119, 1, 3, 0, 0, {0}}, 112, BIT(0)), 0);

    /* A bit that is set far from its limit is not believed. */
    assert_int_equal(throttling_with(&gpu, cool, 112, BIT(36)), NONE);
    put(gpu.sensors, "power1_average", "30000000");
    assert_int_equal(throttling_with(&gpu, cool, 112, BIT(0)), NONE);
}

static void amd_throttling_by_counters(void **state)
{
    (void)state;
    const struct fake_gpu gpu = machine_add_amdgpu(rig.machine, PCI, 0);
    enum { FAST_PPT = 236, CORES_HEAT = 244, GPU_HEAT = 248 };
    const struct metrics table = {264, 3, 0, 0, 0, {0}};
    assert_int_equal(throttling_with(&gpu, table, FAST_PPT, 5), 0);
    assert_int_equal(throttling_with(&gpu, table, FAST_PPT, 5), NONE);
    assert_int_equal(throttling_with(&gpu, table, FAST_PPT, 6), POWER);
    throttling_with(&gpu, table, CORES_HEAT, 1);
    assert_int_equal(throttling_with(&gpu, table, CORES_HEAT, 2), NONE);
    assert_int_equal(throttling_with(&gpu, table, GPU_HEAT, 1), THERMAL);
}

static void intel_under_i915(void **state)
{
    (void)state;
    const struct fake_gpu gpu = machine_add_i915(rig.machine, PCI, 1);
    const char *gt = test_format("%s/drm/card1/gt/gt0", gpu.folder);
    put(gpu.folder, "hwmon/hwmon2/name", "i915_gt0");
    client_put(&gpu, GAME_PID, 6, 2,
               "drm-resident-system0:\t8 MiB\ndrm-resident-local0:\t1536 KiB");
    struct os_gpu_sample sample = sample_while_working(&gpu);
    assert_value(sample.clock_mhz, 1850);
    assert_value(sample.max_clock_mhz, 2400);
    assert_value(sample.power_limit_watts, 190);
    assert_value(sample.temperature_celsius, 64);
    assert_value(sample.own_memory_bytes, 1.5 * MIB);
    assert_unknown(sample.power_watts);
    assert_unknown(sample.memory_bytes);
    assert_int_equal(sample.throttling, NONE);

    put(gpu.sensors, "energy1_input", "7030000000");
    put(gt, "throttle_reason_status", "1");
    sample = sample_while_working(&gpu);
    assert_value(sample.power_watts, 120);
    assert_int_equal(sample.throttling, OTHER);

    put(gpu.sensors, "energy1_input", "5");
    put(gt, "throttle_reason_pl1", "1");
    put(gt, "throttle_reason_thermal", "1");
    put(gt, "rps_act_freq_mhz", "0");
    sample = sample_while_working(&gpu);
    assert_unknown(sample.power_watts);
    assert_unknown(sample.clock_mhz);
    assert_int_equal(sample.throttling, POWER | THERMAL);

    take_away(gt, "");
    sample = sample_while_working(&gpu);
    assert_value(sample.clock_mhz, 1900);
    assert_int_equal(sample.throttling, 0);
}

static void intel_under_xe(void **state)
{
    (void)state;
    const struct fake_gpu gpu = machine_add_xe(rig.machine, PCI, 0);
    const char *throttle = test_format("%s/tile0/gt0/freq0/throttle", gpu.folder);
    assert_int_equal(sample_while_working(&gpu).throttling, NONE);
    put(gpu.sensors, "energy2_input", "45000000");
    put(throttle, "status", "1");
    put(throttle, "reason_pl4", "1");
    put(throttle, "reason_soc_thermal", "1");
    const struct os_gpu_sample sample = sample_while_working(&gpu);
    assert_value(sample.clock_mhz, 2650);
    assert_value(sample.max_clock_mhz, 2850);
    assert_value(sample.power_watts, 160);
    assert_value(sample.power_limit_watts, 200);
    assert_value(sample.temperature_celsius, 58.5);
    assert_value(sample.own_share, 0.5);
    assert_int_equal(sample.throttling, CURRENT | THERMAL);
}

static void integrated_intel_has_no_hwmon(void **state)
{
    (void)state;
    const struct fake_gpu gpu = machine_add_xe(rig.machine, "0000:00:02.0", 0);
    take_away(gpu.folder, "hwmon");
    client_put(
        &gpu, GAME_PID, 6, 2,
        "drm-resident-system:\t4096\ndrm-resident-gtt:\t12 KiB\ndrm-resident-stolen:\t1 MiB");
    const struct os_gpu_sample sample = sample_while_working(&gpu);
    assert_value(sample.clock_mhz, 2650);
    assert_value(sample.own_memory_bytes, 16384);
    assert_unknown(sample.temperature_celsius);
    assert_unknown(sample.power_limit_watts);
}

static struct fake_gpu nvidia_open(const char *pci, int number)
{
    const struct fake_gpu gpu = machine_add_nvidia(rig.machine, pci, number);
    process_open(rig.machine, GAME_PID, 10 + number, gpu.node);
    return gpu;
}

static void nvidia(void **state)
{
    (void)state;
    const struct fake_gpu gpu = nvidia_open("0000:c1:00.0", 3);
    assert_int_equal(round_run(), 0);
    struct os_gpu_sample sample = round_sample();
    assert_string_equal(sample.name, "NVIDIA GeForce RTX 4070");
    assert_value(sample.clock_mhz, 2475);
    assert_value(sample.max_clock_mhz, 3105);
    assert_value(sample.memory_clock_mhz, 10501);
    assert_value(sample.power_watts, 187.25);
    assert_value(sample.power_limit_watts, 200);
    assert_value(sample.temperature_celsius, 67);
    assert_value(sample.memory_bytes, 3072 * MIB);
    assert_value(sample.total_memory_bytes, 12288 * MIB);
    assert_value(sample.busy_share, 0.95);
    assert_value(sample.own_share, 0.8);
    assert_value(sample.others_share, 0);

    static const unsigned cases[][2] = {
        {0, NONE},     {0x1 | 0x4, NONE}, {0x2 | 0x100, NONE},   {0x4, POWER},       {0x8, OTHER},
        {0x10, OTHER}, {0x20, THERMAL},   {0x8 | 0x40, THERMAL}, {0x8 | 0x80, POWER}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        put(gpu.sensors, "reasons", "%u", cases[i][0]);
        assert_int_equal(round_sample().throttling, cases[i][1]);
    }

    static const char *const unsupported[] = {"reasons", "temperature", "power", "memory_total"};
    for (size_t i = 0; i < COUNT_OF(unsupported); i++)
        take_away(gpu.sensors, unsupported[i]);
    put(gpu.sensors, "old_reasons", "4");
    put(gpu.sensors, "old_temperature", "70");
    sample = round_sample();
    assert_int_equal(sample.throttling, POWER);
    assert_value(sample.temperature_celsius, 70);
    assert_unknown(sample.power_watts);
    assert_unknown(sample.memory_bytes);
}

static void bad_and_vanishing_files_are_unknown(void **state)
{
    (void)state;
    const struct fake_gpu gpu = machine_add_amdgpu(rig.machine, PCI, 0);
    sample_while_working(&gpu);
    sample_while_working(&gpu);
    put(gpu.sensors, "freq1_input", "N/A");
    put(gpu.sensors, "power1_average", "12 W");
    put_bytes(gpu.folder, "gpu_busy_percent", "", 0);
    put_bytes(gpu.folder, "gpu_metrics", "x", 1);
    take_away(gpu.sensors, "freq2_input");
    put(gpu.sensors, "freq2_input/entry", "a folder opens, and cannot be read");
    struct os_gpu_sample sample = sample_while_working(&gpu);
    assert_unknown(sample.clock_mhz);
    assert_unknown(sample.memory_clock_mhz);
    assert_unknown(sample.power_watts);
    assert_int_equal(sample.throttling, 0);
    assert_value(sample.busy_share, 0.5); /* from the clients instead */
    assert_value(sample.temperature_celsius, 71);

    take_away(gpu.folder, "");
    sample = sample_while_working(&gpu);
    assert_unknown(sample.temperature_celsius);
    assert_unknown(sample.memory_bytes);
}

static void rounds_give_nothing(int count)
{
    while (count--)
        assert_int_equal(round_run(), 0);
}

/* Programs open every GPU to list them. */
static void gpu_that_sleeps_or_is_only_open_is_not_read(void **state)
{
    (void)state;
    const struct fake_gpu gpu = machine_add_amdgpu(rig.machine, PCI, 0);
    put(gpu.folder, "power/runtime_status", "suspended");
    client_put(&gpu, GAME_PID, 5, 1, "drm-memory-vram:\t12 KiB");
    const int device = reads_watch(gpu.folder), sensors = reads_watch(gpu.sensors),
              fdinfo = reads_watch(test_format("%s/proc/%d/fdinfo", rig.machine, GAME_PID));
    rig.submits = true;
    rounds_give_nothing(8);
    assert_string_equal(reads_take(fdinfo), "");
    put(gpu.folder, "power/runtime_status", "active");
    rounds_give_nothing(8);
    assert_contains(reads_take(fdinfo), "5\n");
    assert_string_equal(reads_take(device), "");
    assert_string_equal(reads_take(sensors), "name\n");

    sample_while_working(&gpu);
    assert_contains(reads_take(sensors), "freq1_input\n");
    for (int i = 0; i < 3; i++)
        assert_value(round_sample().own_share, 0);
    reads_take(sensors);
    rounds_give_nothing(8);
    assert_string_equal(reads_take(sensors), "");
    close(device), close(sensors), close(fdinfo);
}

static void idle_xe_is_left_alone_for_long_enough_to_suspend(void **state)
{
    (void)state;
    const struct fake_gpu gpu = machine_add_xe(rig.machine, PCI, 0);
    client_work(&gpu, GAME_PID, 5, 1, 0);
    const int fdinfo = reads_watch(test_format("%s/proc/%d/fdinfo", rig.machine, GAME_PID));
    rounds_give_nothing(5);
    assert_contains(reads_take(fdinfo), "5\n");
    rounds_give_nothing(40);
    assert_string_equal(reads_take(fdinfo), "");
    close(fdinfo);

    rig.submits = true;
    const int resumed = rig.number;
    sample_while_working(&gpu);
    assert_int_equal(rig.number, resumed + 2);
}

static void nvml_runs_only_while_its_gpu_is_awake_and_used(void **state)
{
    (void)state;
    const struct fake_gpu gpu = nvidia_open(PCI, 0);
    const char *starts = test_format("%s/nvml/starts", rig.machine);
    const int information =
        reads_watch(test_format("%s/proc/driver/nvidia/gpus/" PCI, rig.machine));
    put(gpu.folder, "power/runtime_status", "suspended");
    rounds_give_nothing(8);
    assert_false(file_exists(starts));
    assert_string_equal(reads_take(information), "");
    close(information);

    put(gpu.folder, "power/runtime_status", "active");
    for (int i = 0; i < 1000 && !round_run(); i++)
        continue;
    assert_string_equal(file_read(starts, NULL), "1");
    put(gpu.sensors, "processes", "%s", "");
    for (int i = 0; i < 20; i++)
        round_run();
    assert_string_equal(file_read(starts, NULL), "0");
    assert_int_equal(rig.sample_count, 0);
}

static void only_the_gpus_with_work_are_sampled(void **state)
{
    (void)state;
    const struct fake_gpu used = machine_add_amdgpu(rig.machine, "0000:03:00.0", 0),
                          listed = machine_add_amdgpu(rig.machine, "0000:04:00.0", 1),
                          second = machine_add_i915(rig.machine, "0000:00:02.0", 2);
    put(nvidia_open("0000:01:00.0", 0).sensors, "processes", "%s", "");
    client_work(&listed, GAME_PID, 6, 1, 0);
    rig.submits = true;
    for (int i = 0; i < 3; i++) {
        client_work(&used, GAME_PID, 5, 1, 0.5);
        client_work(&second, GAME_PID, 7, 1, 0.25);
        round_run();
    }
    assert_int_equal(rig.sample_count, 2);
    assert_string_equal(rig.samples[0].pci, used.pci);
    assert_value(rig.samples[0].own_share, 0.5);
    assert_string_equal(rig.samples[1].pci, second.pci);
    assert_value(rig.samples[1].own_share, 0.25);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(amd_card),
        RIG_TEST(amd_own_memory_counts_once),
        RIG_TEST(amd_apu_is_not_full_when_its_carve_out_is),
        RIG_TEST(amd_throttling_by_status),
        RIG_TEST(amd_throttling_by_counters),
        RIG_TEST(intel_under_i915),
        RIG_TEST(intel_under_xe),
        RIG_TEST(integrated_intel_has_no_hwmon),
        RIG_TEST(nvidia),
        RIG_TEST(bad_and_vanishing_files_are_unknown),
        RIG_TEST(gpu_that_sleeps_or_is_only_open_is_not_read),
        RIG_TEST(idle_xe_is_left_alone_for_long_enough_to_suspend),
        RIG_TEST(nvml_runs_only_while_its_gpu_is_awake_and_used),
        RIG_TEST(only_the_gpus_with_work_are_sampled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
