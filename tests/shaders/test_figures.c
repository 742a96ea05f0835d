/* Registers, spills, occupancy and instructions, from each driver's own statistics. */
#include "tests/shaders/scene.h"

#define ID "123456789abc"
#define RDNA2 "AMD Radeon RX 6800 (RADV NAVI21)"

struct statistic {
    const char *part, *name;
    uint64_t value;
};

static const char *trace_of(const char *device, const struct statistic *statistics)
{
    struct shader_scene scene = {.device = device};
    scene_begin(&scene);
    SHADER(&scene, ID, "blur");
    for (; statistics->name; statistics++)
        scene_add_statistic(&scene, ID, statistics->part, statistics->name, statistics->value);
    ZONE(&scene, DISPATCH, "blur", 0, 10, ID);
    scene_end_frame(&scene);
    return scene_end(&scene);
}

#define TRACE(device, ...) trace_of(device, (const struct statistic[]){__VA_ARGS__, {0}})
#define assert_figures(expected, ...)                                                            \
    assert_string_equal(rows_in(run_gpuzone("shaders", TRACE(__VA_ARGS__), "--json"), "shaders", \
                                "registers spills occupancy instructions finding"),              \
                        expected "\n")

static void the_worst_part_gives_registers_and_occupancy_and_all_the_rest(void **state)
{
    (void)state;
    assert_figures("256|7|0.125|930|spills, low occupancy", RDNA2, {"VS", "VGPRs", 16},
                   {"PS", "VGPRs", 256}, {"VS", "Spilled VGPRs", 2}, {"PS", "Spilled VGPRs", 5},
                   {"VS", "Instructions", 30}, {"PS", "Instructions", 900},
                   {"VS", "Subgroups per SIMD", 3}, {"VS", "Subgroup size", 32},
                   {"PS", "Subgroups per SIMD", 4}, {"PS", "Subgroup size", 64});
}

static void occupancy_goes_by_the_device(void **state)
{
    (void)state;
    assert_figures("-|-|1|-|-", RDNA2, {"CS", "Subgroups per SIMD", 16},
                   {"CS", "Subgroup size", 32});
    assert_figures("-|-|0.5|-|-", RDNA2, {"CS", "Subgroups per SIMD", 16},
                   {"CS", "Subgroup size", 64});
    assert_figures("-|-|0.5|-|-", "AMD Radeon RX 580 Series (RADV POLARIS10)",
                   {"CS", "Subgroups per SIMD", 4});
    assert_figures("-|-|0.5|-|-", "NVIDIA GeForce RTX 2060 (NVK TU106)",
                   {"CS", "Max warps/SM", 16});
    assert_figures("-|-|0.25|-|low occupancy", "NVIDIA GeForce RTX 3060 (NVK GA106)",
                   {"CS", "Max warps/SM", 12});
}

static void each_driver_has_its_own_names(void **state)
{
    (void)state;
    assert_figures("40|3|-|90|spills", "NVK", {"CS", "Number of GPRs", 40},
                   {"CS", "Spills to memory", 3}, {"CS", "Spills to reg", 9},
                   {"CS", "Instruction count", 90});
    assert_figures("12|0|0.5|90|-", "Turnip Adreno (TM) 740", {"CS", "Registers used", 12},
                   {"CS", "STP Count", 0}, {"CS", "Max Waves Per Core", 8},
                   {"CS", "Instruction Count", 90});
    assert_figures("256|3|0.375|90|spills", "Apple M1 (G13G B1)", {"CS", "GPRs", 256},
                   {"CS", "Spills", 3}, {"CS", "Threads", 384}, {"CS", "Instructions", 90});
    assert_figures("70|3|-|90|spills", "Intel", {"CS", "GRF registers", 128},
                   {"CS", "Max live registers", 70}, {"CS", "Spill Count", 3},
                   {"CS", "Instruction Count", 90});
    assert_figures("24|0|-|-|-", "AMD", {"CS", "numUsedVgprs", 24},
                   {"CS", "scratchMemUsageInBytes", 0});
    assert_figures("-|64|-|-|spills", "Intel", {"kernel", "CL_KERNEL_SPILL_MEM_SIZE_INTEL", 64});
}

static void nothing_is_claimed_that_the_figures_do_not_prove(void **state)
{
    (void)state;
    assert_figures("-|0|-|-|-", RDNA2, {"CS", "Spilled SGPRs", 9}, {"CS", "Spilled VGPRs", 0},
                   {"CS", "Scratch size", 4096});
    assert_figures("-|-|-|-|-", "Turnip", {"VS", "STP Count", 0}, {"FS", "STP Count", 4});
    assert_figures("32|-|-|-|-", "NVIDIA", {"CS", "Register Count", 32},
                   {"CS", "Local Memory Size", UINT64_C(1) << 36});
    assert_figures("-|-|-|-|-", "PoCL", {"kernel", "CL_KERNEL_PRIVATE_MEM_SIZE", 1024});
    assert_figures("-|-|-|-|-", "Mali-G52 (Panfrost)", {"CS", "Threads", 2});
    assert_figures("-|-|-|-|-", "AMD (RADV UNHEARD_OF)", {"CS", "Subgroups per SIMD", 2});
    assert_figures("-|-|-|-|-", RDNA2, {"CS", "Subgroups per SIMD", 8});
}

static void every_statistic_is_kept_to_its_last_digit(void **state)
{
    (void)state;
    const char *trace =
        TRACE(RDNA2, {"CS", "VGPRs", 24}, {"CS", "Driver pipeline hash", UINT64_MAX});
    const struct outcome json = run_gpuzone("shaders", trace, "--json");
    assert_string_equal(rows_in(json, "statistics", "id part name digits"),
                        ID "|CS|VGPRs|-\n" ID "|CS|Driver pipeline hash|18446744073709551615\n");
    assert_contains(rows_in(json, "statistics", "name value"), "VGPRs|24\n");
    assert_contains(run_gpuzone("shaders", trace, "--csv").out, "\nstatistics,VGPRs," ID ",40,");
    const char *text = run_gpuzone("shaders", trace, "--name=blur").out;
    assert_contains(text, "registers       24 (CS: VGPRs)\n");
    assert_contains(text, "CS: VGPRs 24, Driver pipeline hash 18446744073709551615\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worst_part_gives_registers_and_occupancy_and_all_the_rest),
        cmocka_unit_test(occupancy_goes_by_the_device),
        cmocka_unit_test(each_driver_has_its_own_names),
        cmocka_unit_test(nothing_is_claimed_that_the_figures_do_not_prove),
        cmocka_unit_test(every_statistic_is_kept_to_its_last_digit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
