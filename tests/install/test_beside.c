/* This 32-bit build shares a prefix with the host's 64-bit one. scripts/cross provides drivers of
 * both widths. */
#include "tests/install/outside.h"

#include <stdlib.h>
#include <string.h>

static const char *host_build;

static int find_host_build(void **state)
{
    (void)state;
    host_build = getenv("GPUZONE_TEST_HOST_BUILD");
    return !host_build;
}

static const char *install_both(const char *name)
{
    const char *prefix = test_format("%s/%s", real_scratch_folder(), name);
    install_build(host_build, prefix);
    /* Not the command, which stays the host's. */
    static const char *const components[] = {"library", "development"};
    for (size_t i = 0; i < COUNT_OF(components); i++) {
        struct outcome outcome =
            run_program(CMAKE_PROGRAM, "--install", installer_of(path_in_build(".")), "--prefix",
                        prefix, "--component", components[i]);
        assert_status(&outcome, 0);
    }
    return prefix;
}

static void assert_record_traces_both_widths(const char *prefix, const char *script)
{
    for (size_t i = 0; i < COUNT_OF(api_names); i++) {
        const char *trace = scratch_path("trace.gpuz");
        struct command command = driver_command();
        command_set(&command, "DRIVERS", getenv("LD_LIBRARY_PATH"));
        command_add(&command, test_format("%s/bin/gpuzone", prefix), "record", "-o", trace, "--",
                    "sh", "-ec", script, unmodified_program(host_build, api_names[i]),
                    unmodified_program(path_in_build("."), api_names[i]));
        struct outcome outcome = command_run_ok(&command);
        assert_contains(outcome.out, test_format("%s/" INSTALL_LIBDIR "/libgpuzone.so.", prefix));
        assert_lacks(outcome.err, "ld.so");
        assert_has_work(trace, api_names[i], 2);
    }
}

static void record_traces_a_launcher_that_sets_its_own_library_path(void **state)
{
    (void)state;
    assert_record_traces_both_widths(install_both("prefix"),
                                     "export LD_LIBRARY_PATH=$DRIVERS; \"$0\"; \"$1\"");
}

static void record_traces_both_widths_from_a_prefix_with_a_space(void **state)
{
    (void)state;
    assert_record_traces_both_widths(install_both("my prefix"), "\"$0\"; \"$1\"");
}

static void program_with_no_layer_of_its_width_runs_untouched(void **state)
{
    (void)state;
    const char *prefix = real_scratch_folder();
    install_build(host_build, prefix);
    struct command command = driver_command();
    command_add(&command, test_format("%s/bin/gpuzone", prefix), "record", "--api", "opengl", "-o",
                scratch_path("trace.gpuz"), unmodified_program(path_in_build("."), "opengl"));
    const struct outcome outcome = command_run_ok(&command);
    assert_lacks(outcome.out, "gpuzone");
    assert_lacks(outcome.err, "ld.so");
}

static void one_variable_turns_on_the_layer_of_either_width(void **state)
{
    (void)state;
    const char *prefix = install_both("prefix");
    const char *builds[] = {host_build, path_in_build(".")};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        struct command command = driver_command();
        command_set(&command, "XDG_DATA_HOME", test_format("%s/share", prefix));
        /* The other width's manifest must draw no complaint. */
        command_set(&command, "VK_LOADER_DEBUG", "error,warn");
        command_add(&command, unmodified_program(builds[i], "vulkan"));
        const char *trace = command_record(&command);
        const char *messages = command_run_ok(&command).err;
        assert_lacks(messages, "VkLayer_gpuzone");
        assert_lacks(messages, "VK_LAYER_GPUZONE");
        assert_has_work(trace, "vulkan", 1);
    }
}

static void doctor_tells_whether_a_32_bit_program_can_be_traced(void **state)
{
    (void)state;
    const char *prefixes[] = {real_scratch_folder(), install_both("prefix")};
    install_build(host_build, prefixes[0]);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        struct command command = driver_command();
        command_add(&command, test_format("%s/bin/gpuzone", prefixes[i]), "doctor", "--json",
                    unmodified_program(path_in_build("."), "vulkan"));
        const char *report = command_run(&command).out;
        assert_contains(report, "vulkan");
        assert_int_equal(strstr(report, "wrong_architecture") != NULL, i == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(record_traces_a_launcher_that_sets_its_own_library_path),
        cmocka_unit_test(record_traces_both_widths_from_a_prefix_with_a_space),
        cmocka_unit_test(program_with_no_layer_of_its_width_runs_untouched),
        cmocka_unit_test(one_variable_turns_on_the_layer_of_either_width),
        cmocka_unit_test(doctor_tells_whether_a_32_bit_program_can_be_traced),
    };
    return cmocka_run_group_tests(tests, find_host_build, NULL);
}
