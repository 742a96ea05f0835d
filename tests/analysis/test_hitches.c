/* `explain` names each cause that the hitches sample plants, in real runs. */
#include "tests/analysis/query.h"
#include "tests/programs/x_server.h"
#include "tests/support/hardware_driver.h"
#include "tests/support/vulkan_stack.h"

static const char *record(const char *cause, const char *option, int status)
{
    const char *trace = scratch_path("hitches.gpuz");
    struct command command = {0};
    command_use_driver(&command, "lavapipe");
    command_add(&command, path_of_gpuzone(), "record", "-o", trace, "--", HITCHES, cause, option);
    struct outcome outcome = command_run(&command);
    assert_status(&outcome, status);
    return trace;
}

/* On a busy machine another frame may be slower still. */
static struct outcome assert_named(const char *cause, const char *culprit)
{
    struct outcome outcome = run_gpuzone("explain", record(cause, NULL, 0), "--json");
    assert_query(outcome, "[.verdicts[] | select(.frame == 20) | .cause,.culprit]",
                 test_format("['%s','%s']", cause, culprit));
    return outcome;
}

static void a_pass_that_grew(void **state)
{
    (void)state;
    assert_named("gpu", "fog");
}

static void a_slow_zone(void **state)
{
    (void)state;
    assert_named("cpu", "find paths");
}

static void a_busy_display(void **state)
{
    (void)state;
    assert_query(run_gpuzone("explain", record("present", NULL, 0), "--json"),
                 "[.verdicts[] | select(.frame == 20).cause]", "['present']");
}

static void taking_turns(void **state)
{
    (void)state;
    assert_named("stall", "vkWaitForFences");
}

static void compiling(void **state)
{
    (void)state;
    assert_query(assert_named("compile", "vkCreateComputePipelines"),
                 "[.verdicts[] | select(.frame == 20).findings[].finding]", "['cache_miss']");
}

/* Only hardware drivers have statistics, and so only on them does gpuzone compile too. */
static void compiling_under_shaders(void **state)
{
    (void)state;
    const char *trace = scratch_path("hitches.gpuz");
    struct command program = {0};
    command_add(&program, HITCHES, "compile");
    command_set(&program, "ASAN_OPTIONS", "detect_leaks=0"); /* NVK leaks, also untraced */
    command_use_hardware_driver(&program, "nvk");
    struct command command = program;
    command.argument_count = 0;
    command_add(&command, path_of_gpuzone(), "record", "--shaders", "-o", trace, "--");
    command_add_list(&command, program.arguments);
    command_run_ok(&command);

    const char *stats = scratch_path("stats.json");
    const struct outcome listed = run_gpuzone("stats", trace, "--frames=20", "--json");
    file_write(stats, listed.out, listed.out_size);
    const char *query = ".cpu_zones | INDEX(.name) | [\"compile\", "
                        ".vkCreateComputePipelines.total_ns, .[\"gpuzone --shaders\"].total_ns]";
    const char *totals = run_program("jq", "-cj", query, stats).out;
    assert_query(run_gpuzone("explain", trace, "--frame=20", "--json"),
                 ".verdicts[1] | [.cause, .findings[].duration_ns, "
                 "(.uses[] | select(.use == 'gpuzone').duration_ns)]",
                 totals);
}

static void a_lock_and_its_fix(void **state)
{
    (void)state;
    assert_contains(assert_named("lock", "textures").out, "held by 'loader' in 'load texture'");
    assert_query(run_gpuzone("explain", record("lock", "--fixed", 0), "--frame", "20", "--json"),
                 ".verdicts[1].cause == 'lock'", "false");
}

static void a_hang(void **state)
{
    (void)state;
    struct outcome outcome = run_gpuzone("explain", record("hang", NULL, 3), "--json");
    assert_query(outcome, "[.leftovers[] | select(.state != 'last_finished').name]",
                 "['submit','frame commands','wait for geometry','stream geometry']");
    assert_query(outcome, ".leftovers | [.[0].state, .[1].submit - .[0].submit]",
                 "['last_finished',1]");
    assert_query(outcome, ".verdicts[-1] | [.scope,.cause]", "['end','in_flight']");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pass_that_grew),
        cmocka_unit_test(a_slow_zone),
        cmocka_unit_test(a_busy_display),
        cmocka_unit_test(taking_turns),
        cmocka_unit_test(compiling),
        cmocka_unit_test(a_lock_and_its_fix),
        cmocka_unit_test(compiling_under_shaders),
        cmocka_unit_test(a_hang),
    };
    return cmocka_run_group_tests(tests, x_server_start, x_server_stop);
}
