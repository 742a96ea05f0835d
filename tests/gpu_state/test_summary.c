/* Which samples and heaps are a queue's, and what they come to over a stretch of time. */
#include "tests/support/test.h"

#include "analysis/model/gpu_state.h"

#define MIB 0x1p20

static const struct trace_process game = {.index = 0}, tool = {.index = 1};
static struct gpu_states states;

static int states_free(void **state)
{
    (void)state;
    gpu_states_free(&states);
    states = (struct gpu_states){0};
    return 0;
}

static struct trace_gpu_state sample_of(const char *name, const char *pci, int64_t start_ns)
{
#define NOT_KNOWN(member, ...) .member = (double)NAN,
    return (struct trace_gpu_state){&game,
                                    name,
                                    pci,
                                    start_ns,
                                    start_ns + 100,
                                    .throttling = "",
                                    .other_process = "",
                                    TRACE_GPU_QUANTITIES(NOT_KNOWN, NOT_KNOWN)};
}

static void gpu_add(const char *name, const char *pci)
{
    const struct trace_gpu_state sample = sample_of(name, pci, 0);
    gpu_states_add(&states, &sample);
}

static struct gpu_state_summary summary_of(const char *device, int64_t from_ns, int64_t to_ns)
{
    return gpu_states_between(&states, &(struct trace_queue){.process = &game, .device = device},
                              from_ns, to_ns);
}

static const char *gpu_of(const struct trace_process *process, const char *device, const char *pci)
{
    const struct trace_queue queue = {.process = process, .device = device, .pci = pci};
    const char *found = gpu_states_between(&states, &queue, 0, 100).pci;
    return found ? found : "none";
}

static void queue_is_matched_by_address_name_or_vendor(void **state)
{
    (void)state;
    gpu_add("i915", "0000:00:02.0");
    gpu_add("NVIDIA GeForce RTX 4070", "0000:01:00.0");
    gpu_add("NVIDIA RTX A2000", "0000:02:00.0");
    gpu_add("amdgpu", "0000:03:00.0");
    gpu_add("amdgpu", "0000:04:00.0");
    gpu_states_finish(&states);
    assert_string_equal(gpu_of(&game, "AMD Radeon RX 6800", "0000:04:00.0"), "0000:04:00.0");
    assert_string_equal(gpu_of(&game, "NVIDIA RTX A2000/PCIe/SSE2", NULL), "0000:02:00.0");
    assert_string_equal(gpu_of(&game, "Mesa Intel(R) Xe Graphics (TGL GT2)", NULL), "0000:00:02.0");
    assert_string_equal(gpu_of(&game, "gfx1030", NULL), "none");
    assert_string_equal(gpu_of(&game, "a GPU", NULL), "none");
    assert_string_equal(gpu_of(&game, "Intel(R) Arc(tm) A770", "0000:05:00.0"), "none");
    assert_string_equal(gpu_of(&tool, "AMD Radeon RX 6800", "0000:04:00.0"), "none");
}

static void only_gpu_is_not_that_of_another_vendor_or_the_cpu(void **state)
{
    (void)state;
    gpu_add("xe", "0000:00:02.0");
    gpu_states_finish(&states);
    assert_string_equal(gpu_of(&game, "a GPU", NULL), "0000:00:02.0");
    assert_string_equal(gpu_of(&game, "NVIDIA GeForce RTX 4070", NULL), "none");
    assert_string_equal(gpu_of(&game, "llvmpipe (LLVM 15.0.6, 256 bits)", NULL), "none");
    assert_string_equal(gpu_of(&game, "cpu-haswell-Intel(R) Core(TM) Ultra 7", NULL), "none");
}

static void means_are_weighted_by_overlap_and_the_clock_by_work(void **state)
{
    (void)state;
    struct trace_gpu_state light = sample_of("amdgpu", "0000:03:00.0", 0), heavy = light;
    light.clock_mhz = 500, light.busy_share = 0.25, light.power_watts = 30;
    light.throttling = "none";
    heavy.start_ns = 100, heavy.end_ns = 200;
    heavy.clock_mhz = 2000, heavy.busy_share = 1, heavy.power_watts = 230;
    heavy.throttling = "thermal", heavy.others_share = 0.5, heavy.other_process = "miner";
    gpu_states_add(&states, &light);
    gpu_states_add(&states, &heavy);
    gpu_states_finish(&states);
    const struct gpu_state_summary summary = summary_of("AMD Radeon", 40, 120);
    assert_int_equal(summary.sampled_ns, 80);
    assert_float_equal(summary.power_watts, 80, 1e-3);
    assert_float_equal(summary.clock_mhz, ((500 * 15 + 2000 * 20) / 35.0), 1e-2);
    assert_true(summary.throttled_share == 0.25 && summary.others_share == 0.5);
    assert_string_equal(summary.throttle_reason, "thermal");
    assert_string_equal(summary.other_process, "miner");
    assert_true(isnan(summary.temperature_celsius));
    assert_int_equal(summary_of("AMD Radeon", 200, 300).sampled_ns, 0);
}

static void heap_put(const char *name, int64_t time_ns, double used_mib, double budget_mib)
{
    struct trace_counter counter = {&game, .name = test_format("%s budget", name), .unit = "bytes",
                                    .time_ns = time_ns, .double_value = budget_mib * MIB};
    gpu_states_add_counter(&states, &counter);
    counter.name = name;
    counter.double_value = used_mib * MIB;
    gpu_states_add_counter(&states, &counter);
}

static void fullest_heap_counts_but_not_the_cpus_window(void **state)
{
    (void)state;
    heap_put("Radeon heap 0", 10, 2000, 8000);
    heap_put("Radeon heap 2", 10, 246, 246);
    heap_put("Radeon Pro heap 0", 10, 999, 1000);
    heap_put("Radeon (2) heap 0", 50, 3000, 4000);
    heap_put("Radeon heap 0", 90, 7900, 8000);
    gpu_states_finish(&states);
    assert_true(isnan(summary_of("Radeon", 0, 5).memory_bytes));
    assert_true(summary_of("Radeon", 20, 30).memory_bytes == 2000 * MIB);
    assert_true(summary_of("Radeon", 20, 60).memory_budget_bytes == 4000 * MIB);
    assert_true(summary_of("Radeon", 95, 99).memory_bytes == 7900 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(queue_is_matched_by_address_name_or_vendor, states_free),
        cmocka_unit_test_teardown(only_gpu_is_not_that_of_another_vendor_or_the_cpu, states_free),
        cmocka_unit_test_teardown(means_are_weighted_by_overlap_and_the_clock_by_work, states_free),
        cmocka_unit_test_teardown(fullest_heap_counts_but_not_the_cpus_window, states_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
