/* gpuzone as a part of someone else's CMake build. */
#include "tests/install/outside.h"

static const char *bare_build;

/* CMake finds no header, library or pkg-config file, as on a machine with just a compiler. */
static int build_bare(void **state)
{
    (void)state;
    bare_build = outside_build("-DWAY=add_subdirectory", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
                               test_format("-DCMAKE_FIND_ROOT_PATH=%s", scratch_folder()),
                               "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY",
                               "-DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY",
                               "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON",
                               "-DCMAKE_DISABLE_FIND_PACKAGE_Python3=ON", "-DGPUZONE_OPENGL=OFF");
    return 0;
}

static void add_subdirectory_serves_shared_and_static(void **state)
{
    (void)state;
    assert_program_traces_itself(test_format("%s/programs/uses_gpuzone", bare_build), "gpuzone",
                                 bare_build);
    assert_program_traces_itself(test_format("%s/programs/uses_static", bare_build), "static",
                                 NULL);
}

static void the_core_reads_no_graphics_header(void **state)
{
    (void)state;
    const char *headers = run_program("ninja", "-C", bare_build, "-t", "deps").out;
    assert_contains(headers, "/include/gpuzone/gpu.h");
    static const char *const unwanted[] = {"/vulkan_core.h", "/CL/", "/GL/", "/EGL/", "/glad/"};
    for (size_t i = 0; i < COUNT_OF(unwanted); i++)
        assert_lacks(headers, unwanted[i]);
}

static void their_build_gets_no_flags_tests_or_installed_files(void **state)
{
    (void)state;
    const char *commands = run_program("ninja", "-C", bare_build, "-t", "commands", "-s",
                                       "CMakeFiles/game.dir/hello.c.o")
                               .out;
    assert_int_equal(count_occurrences(commands, " -I"), 1);
    static const char *const unwanted[] = {" -D", " -W", " -f", " -O", " -g", " -std"};
    for (size_t i = 0; i < COUNT_OF(unwanted); i++)
        assert_lacks(commands, unwanted[i]);

    assert_contains(run_program(CTEST_PROGRAM, "--test-dir", bare_build, "-N").out,
                    "Total Tests: 0");
    const char *prefix = scratch_path("prefix");
    install_build(bare_build, prefix);
    assert_false(file_exists(prefix));
}

static void the_exports_do_not_depend_on_the_apis(void **state)
{
    (void)state;
    struct outcome outcome = run_program(path_in_source("tests/abi/exports.sh"),
                                         test_format("%s/gpuzone/lib/libgpuzone.so", bare_build));
    assert_string_equal(outcome.out, file_read(path_in_source("tests/abi/exports.txt"), NULL));
}

static void zones_of_an_api_that_was_left_out_are_counted(void **state)
{
    (void)state;
    struct command command = driver_command();
    command_add(&command, path_in_build("tests/bin/instrumented_vulkan"));
    command_prepend(&command, "LD_LIBRARY_PATH", test_format("%s/gpuzone/lib", bare_build));
    const char *trace = command_record(&command);
    assert_contains(command_run_ok(&command).err, "built without Vulkan");
    struct timeline timeline = timeline_load(trace);
    assert_int_equal(timeline_count(&timeline, .type = "cpu_zone", .name = "main"), 1);
    assert_only_loss(&timeline, "unknown_device", 1);
    timeline_free(&timeline);
}

/* The checkout may have changes, or no history at all. */
static const char *repository_of_sources(void)
{
    const char *repository = scratch_folder();
    struct command command = {.folder = path_in_source(".")};
    command_set(&command, "GIT_DIR", repository);
    command_set(&command, "GIT_CONFIG_GLOBAL", "/dev/null");
    command_add(&command, "sh", "-ec",
                "git init -q --bare -b main; export GIT_WORK_TREE=.;"
                "git add CMakeLists.txt base calibrate cmake cpu format gpu include layers os;"
                "git -c user.name=test -c user.email= commit -qm sources");
    command_run_ok(&command);
    return test_format("file://%s", repository);
}

static void fetch_content_serves_every_target(void **state)
{
    (void)state;
    const char *build = outside_build(
        "-DWAY=FetchContent", test_format("-Dgpuzone_url=%s", repository_of_sources()), "-G",
        "Ninja Multi-Config", "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON");
    assert_every_target_works(build, build);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(add_subdirectory_serves_shared_and_static),
        cmocka_unit_test(the_core_reads_no_graphics_header),
        cmocka_unit_test(their_build_gets_no_flags_tests_or_installed_files),
        cmocka_unit_test(the_exports_do_not_depend_on_the_apis),
        cmocka_unit_test(zones_of_an_api_that_was_left_out_are_counted),
        cmocka_unit_test(fetch_content_serves_every_target),
    };
    return cmocka_run_group_tests(tests, build_bare, NULL);
}
