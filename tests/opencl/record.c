/* How `gpuzone record` turns the three layers on, and --api. */
#include "tests/opencl/rig.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* This program, as the one that is recorded: `fill` fills once, and runs its further arguments. */
static int be_program(char **arguments)
{
    child_has_layer = true;
    struct cl_rig rig = cl_rig_open(0);
    if (strcmp(arguments[0], "fill") == 0)
        cl_rig_fill(&rig, rig.queue, 64, NULL, NULL);
    CL_OK(clFinish(rig.queue));
    cl_rig_close(&rig);
    if (arguments[1])
        execv(path_of_self(), arguments);
    return 0;
}

static struct command recording(const char *tool, const char *apis)
{
    struct command command = {.folder = scratch_folder()};
    command_add(&command, tool, "record", "-o", "out.gpuz");
    if (apis)
        command_add(&command, "--api", apis);
    command_use_opencl(&command, false);
    command_set(&command, "XDG_DATA_DIRS", "/usr/share");
    command_set(&command, "LD_PRELOAD", NULL);
    return command;
}

static struct outcome run_fills(struct command *command, size_t expected)
{
    opencl_need("layers");
    struct outcome outcome = command_run_ok(command);
    struct run run = {.timeline = timeline_load(test_format("%s/out.gpuz", command->folder))};
    assert_int_equal(gpu_zones(&run, .name = "clEnqueueFillBuffer"), expected);
    timeline_free(&run.timeline);
    return outcome;
}

static bool has_layer(const char *file)
{
    return file_exists(path_in_build(file));
}

#define HAS_VULKAN has_layer("lib/libVkLayer_gpuzone.so")
#define HAS_OPENGL has_layer("lib/libgpuzone-opengl.so")

static void assert_layers(struct command command, bool vulkan, bool opengl, bool opencl)
{
    command_add(&command, "printenv");
    const char *variables = command_run_ok(&command).out;
    assert_int_equal(strstr(variables, "XDG_DATA_DIRS=/usr/share\n") == NULL, vulkan);
    assert_int_equal(strstr(variables, "/relays-") != NULL, opengl);
    assert_int_equal(strstr(variables, "/libgpuzone-opencl.so\n") != NULL, opencl);
}

static void api_chooses_the_layers(void **state)
{
    (void)state;
    assert_layers(recording(path_of_gpuzone(), NULL), HAS_VULKAN, HAS_OPENGL, true);
    assert_layers(recording(path_of_gpuzone(), "opencl"), false, false, true);
    if (HAS_OPENGL)
        assert_layers(recording(path_of_gpuzone(), "opengl"), false, true, false);
    if (HAS_VULKAN)
        assert_layers(recording(path_of_gpuzone(), "opencl,vulkan"), true, false, true);

    struct command command = recording(path_of_gpuzone(), NULL);
    command_set(&command, "GPUZONE_API", "opencl");
    assert_layers(command, false, false, true);
}

static void bad_lists_are_refused(void **state)
{
    (void)state;
    static const char *const lists[] = {"", "cuda", "opencl,", ",opencl", "open", "opencl vulkan"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct command command = recording(path_of_gpuzone(), lists[i]);
        command_add(&command, "echo", "ran");
        struct outcome outcome = command_run(&command);
        assert_status(&outcome, 2);
        assert_contains(outcome.err, test_format("--api is '%s', but must be vulkan,", lists[i]));
        assert_string_equal(outcome.out, "");
    }
}

static void the_users_own_layers_are_kept(void **state)
{
    (void)state;
    struct command command = recording(path_of_gpuzone(), NULL);
    command_host_foreign_program(&command);
    command_prepend(&command, "LD_PRELOAD", "libm.so.6");
    const char *preload = command_get(&command, "LD_PRELOAD");
    command_prepend(&command, "ASAN_OPTIONS", "verify_asan_link_order=0");
    command_set(&command, "OPENCL_LAYERS", "/mine.so:/yours.so");
    command_add(&command, "printenv", "OPENCL_LAYERS", "LD_PRELOAD");
    const char *lib = test_keep(realpath(path_in_build("lib"), NULL));
    assert_string_equal(
        command_run_ok(&command).out,
        test_format("%s/libgpuzone-opencl.so:/mine.so:/yours.so\n%s\n", lib, preload));
}

/* ocl-icd cuts the variable at its first colon, in place. */
static void a_program_started_by_an_opencl_program_is_traced(void **state)
{
    (void)state;
    struct command command = recording(path_of_gpuzone(), NULL);
    command_set(&command, "OPENCL_LAYERS", path_of_mock());
    command_add(&command, path_of_self(), "fill", "fill");
    run_fills(&command, 2);
}

static void a_layer_that_is_not_chosen_stays_off_even_if_listed(void **state)
{
    (void)state;
    if (!HAS_VULKAN)
        test_skip("there is no other API to choose");
    struct command command = recording(path_of_gpuzone(), "vulkan");
    command_use_opencl(&command, true);
    command_add(&command, path_of_self(), "fill");
    assert_contains(run_fills(&command, 0).err, "only vulkan was traced");
}

static void no_gpu_work_has_a_reason(void **state)
{
    (void)state;
    struct command command = recording(path_of_gpuzone(), NULL);
    command_add(&command, path_of_self(), "idle");
    const char *summary = run_fills(&command, 0).err;
    assert_contains(summary, ") used OpenCL, but enqueued no kernel");
    assert_lacks(summary, "Vulkan");
}

static const char *tool_in_prefix(const char *name)
{
    const char *prefix = scratch_path(name);
    const char *script = "mkdir -p \"$1/bin\" \"$1/lib\"; cp \"$0/bin/gpuzone\" \"$1/bin\";"
                         "cp -a \"$0\"/lib/*gpuzone* \"$1/lib\"; cp -a \"$0/share\" \"$1\"";
    assert_int_equal(run_program("sh", "-ec", script, path_in_build("."), prefix).status, 0);
    return test_format("%s/bin/gpuzone", prefix);
}

static void a_prefix_may_have_spaces(void **state)
{
    (void)state;
    const char *tool = tool_in_prefix("my [own] tools");
    struct command command = recording(tool, NULL);
    command_add(&command, path_of_self(), "fill");
    const char *messages = run_fills(&command, 1).err;
    assert_lacks(messages, "warning");
    assert_lacks(messages, "ld.so");
}

static void a_prefix_with_a_colon_is_named(void **state)
{
    (void)state;
    struct command command = recording(tool_in_prefix("a:b"), "opencl");
    command_add(&command, "true");
    assert_contains(command_run_ok(&command).err, "a:b/lib, which has a colon");
}

static void a_back_end_that_is_left_out_says_so(void **state)
{
    (void)state;
    const char *build = scratch_folder();
    struct command command = {.timeout_s = 550};
    const char *script = "cmake -S \"$0\" -B \"$1\" -DGPUZONE_OPENCL=OFF -DGPUZONE_BUILD_TESTS=OFF "
                         "-DCMAKE_BUILD_TYPE=Debug; cmake --build \"$1\" -j2";
    command_add(&command, "sh", "-ec", script, path_in_source("."), build);
    assert_contains(command_run_ok(&command).out, "OpenCL is left out");

    const char *tool = test_format("%s/bin/gpuzone", build);
    struct outcome outcome = run_program(tool, "record", "--api", "opencl", "true");
    assert_status(&outcome, 2);
    assert_contains(outcome.err, "OpenCL cannot be traced: this gpuzone was built without it");

    command = recording(tool, NULL);
    command_set(&command, "LD_LIBRARY_PATH", test_format("%s/lib", build));
    command_add(&command, path_in_build("samples/heat"));
    outcome = command_run_ok(&command);
    assert_int_equal(count_occurrences(outcome.err, "was built without OpenCL"), 1);
    assert_contains(outcome.err, "lost 60 (unknown_device)");
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return be_program(argv + 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(api_chooses_the_layers),
        cmocka_unit_test(bad_lists_are_refused),
        cmocka_unit_test(the_users_own_layers_are_kept),
        cmocka_unit_test(a_program_started_by_an_opencl_program_is_traced),
        cmocka_unit_test(a_layer_that_is_not_chosen_stays_off_even_if_listed),
        cmocka_unit_test(no_gpu_work_has_a_reason),
        cmocka_unit_test(a_prefix_may_have_spaces),
        cmocka_unit_test(a_prefix_with_a_colon_is_named),
    };
    /* It builds the project again. */
    const struct CMUnitTest long_tests[] = {cmocka_unit_test(a_back_end_that_is_left_out_says_so)};
    return cmocka_run_group_tests(tests, NULL, NULL) +
           (test_long() ? cmocka_run_group_tests(long_tests, NULL, NULL) : 0);
}
