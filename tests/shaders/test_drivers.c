/* A shader that is really edited, on real drivers. */
#include "tests/shaders/scene.h"
#include "tests/support/hardware_driver.h"
#include "tests/support/vulkan_stack.h"

#include "heavy.comp.h"

#include <stdlib.h>
#include <string.h>

/* Under ASan, Mesa's stand-in kernel driver ignores our choice of GPU. Its default holds 10 waves.
 */
#ifdef __SANITIZE_ADDRESS__
#define RADV_LEAST_OCCUPANCY "0.1"
#else
#define RADV_LEAST_OCCUPANCY "0.125"
#endif

struct driver_case {
    const char *driver, *variable, *value; /* the last two make it print its statistics */
    /* What it prints around each figure; NULL if the figure is unknown. */
    const char *registers[2], *spills[2], *waves[2], *instructions[2];
    const char *light, *heavy; /* their occupancy and finding */
};

static const char *record(const struct driver_case *hardware, bool is_edited, const char **log)
{
    struct command command = {0};
    command_add(&command, COMPUTE_PROGRAM, is_edited ? "heavy" : NULL);
    command_offer_layer(&command);
    command_set(&command, "GPUZONE_SHADERS", "1");
    const char *trace = command_record(&command);
    if (hardware) {
        command_set(&command, hardware->variable, hardware->value);
        command_set(&command, "MESA_LOG_LEVEL", "info");
        command_set(&command, "ASAN_OPTIONS", "detect_leaks=0"); /* the drivers leak */
        command_use_hardware_driver(&command, hardware->driver);
    } else {
        command_use_driver(&command, "lavapipe");
    }
    const struct outcome outcome = command_run_ok(&command);
    if (log)
        *log = test_format("%s%s", outcome.out, outcome.err);
    return trace;
}

static double number_in(struct outcome outcome, const char *table, const char *key)
{
    const char *rows = rows_in(outcome, table, key);
    char *end;
    const double number = strtod(rows, &end);
    assert_string_equal(end, "\n");
    return number;
}

static void an_edit_is_paired_timed_and_dumped(void **state)
{
    (void)state;
    const char *base = record(NULL, false, NULL), *new = record(NULL, true, NULL);
    const char *folder = scratch_folder();
    const struct outcome shaders = run_gpuzone("shaders", new, "--dump", folder, "--json");
    assert_string_equal(rows_in(shaders, "shaders", "calls stages workgroup_size"),
                        "20|compute|64x1x1\n");
    const char *files = rows_in(shaders, "code", "file");
    size_t size;
    const char *code = file_read(test_format("%.*s", (int)strcspn(files, "\n"), files), &size);
    assert_int_equal(size, sizeof heavy_comp);
    assert_memory_equal(code, heavy_comp, size);

    const struct outcome diff = run_gpuzone("diff", base, new, "--json");
    assert_string_equal(rows_in(diff, "shaders", "status timed"), "replaced|own\n");
    assert_string_equal(rows_in(diff, "shaders", "new_id new_cost_ns"),
                        rows_in(shaders, "shaders", "id gpu_ns"));
    const char *verdicts = rows_in(diff, "zones", "verdict");
    assert_lacks(verdicts, "new");
    assert_lacks(verdicts, "missing");
    assert_contains(rows_in(diff, "zones", "kind base_count new_count"), "dispatch|10|10\n");
}

static void assert_logged(const char *log, const char *const around[2], struct outcome shaders,
                          const char *key)
{
    if (around[0])
        assert_contains(
            log, test_format("%s%.0f%s", around[0], number_in(shaders, "shaders", key), around[1]));
    else
        assert_string_equal(rows_in(shaders, "shaders", key), "-\n");
}

static void the_figures_are_those_that_the_driver_prints(void **state)
{
    const struct driver_case *test = *state;
    const char *log, *base = record(test, false, NULL), *new = record(test, true, &log);
    const struct outcome light = run_gpuzone("shaders", base, "--json");
    const struct outcome heavy = run_gpuzone("shaders", new, "--json");
    assert_string_equal(rows_in(light, "shaders", "spills"), "0\n");
    assert_string_equal(rows_in(light, "shaders", "occupancy finding"), test->light);
    assert_string_equal(rows_in(heavy, "shaders", "occupancy finding"), test->heavy);
    assert_logged(log, test->registers, heavy, "registers");
    assert_logged(log, test->spills, heavy, "spills");
    assert_logged(log, test->waves, heavy, "waves");
    assert_logged(log, test->instructions, heavy, "instructions");

    /* Nothing is timed here, but figures of two drivers still need the warning. */
    static const char *other_drivers;
    if (other_drivers)
        assert_string_equal(
            rows_in(run_gpuzone("diff", other_drivers, base, "--json"), "warnings", "id"),
            "device\ndriver\n");
    other_drivers = base;

    const struct outcome diff = run_gpuzone("diff", base, new, "--json");
    assert_string_equal(rows_in(diff, "shaders", "status"), "replaced\n");
    assert_true(number_in(diff, "shaders", "new_registers") >
                4 * number_in(diff, "shaders", "base_registers"));
    assert_true(number_in(diff, "shaders", "new_instructions") >
                4 * number_in(diff, "shaders", "base_instructions"));
    assert_string_equal(rows_in(diff, "shaders", "new_occupancy"),
                        rows_in(heavy, "shaders", "occupancy"));
}

int main(void)
{
    static struct driver_case cases[] = {
        {"radv",
         "RADV_DEBUG",
         "shaders,shaderstats",
         {"\nVGPRs: ", "\n"},
         {"\nSpilled VGPRs: ", "\n"},
         {"\nSubgroups per SIMD: ", "\n"},
         {"\nInstructions: ", "\n"},
         "1|-\n",
         RADV_LEAST_OCCUPANCY "|spills, low occupancy\n"},
        /* With no GPU, this driver's device has no name to tell its most waves by. */
        {"nvk",
         "NAK_DEBUG",
         "print",
         {"\nNum GPRs: ", "\n"},
         {"\nSpills to mem: ", "\n"},
         {"\nMax warps/SM: ", "\n"},
         {"\nInstruction count: ", "\n"},
         "-|-\n",
         "-|spills\n"},
        {"turnip",
         "IR3_SHADER_DEBUG",
         "cs",
         {" ", " full,"},
         {NULL},
         {" ", " max_waves,"},
         {" ", " instr,"},
         "1|-\n",
         "0.25|low occupancy\n"},
        {"asahi",
         "AGX_MESA_DEBUG",
         "shaderdb",
         {" ", " gprs,"},
         {" loops, ", ":"},
         {" ", " threads,"},
         {" ", " instrs,"},
         "1|-\n",
         "0.375|spills\n"},
    };
    struct CMUnitTest tests[1 + COUNT_OF(cases)] = {
        cmocka_unit_test(an_edit_is_paired_timed_and_dumped)};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        tests[1 + i] =
            (struct CMUnitTest){cases[i].driver, the_figures_are_those_that_the_driver_prints,
                                .initial_state = &cases[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
