/* scripts/hardware: its bundle at another path, what its results say and leave out, and its checks
 * on a clock that is not the host's. */
#include "tests/gpu_state/machine.h"
#include "tests/hostile/use.h"
#include "tests/support/vulkan_stack.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define ODD_CLOCK \
    "period=52.0833,bits=36,valid_bits=36,offset=123456789,drift_ppm=150,calibration=ext"

static const char *bundle;

static int pack_and_move(void **state)
{
    (void)state;
    const char *packed = scratch_path("packed");
    const struct outcome outcome =
        run_program(path_in_source("scripts/pack-bundle"), path_in_build("."), packed);
    assert_status(&outcome, 0);
    bundle = scratch_path("moved: here");
    return rename(packed, bundle);
}

static const char *in_bundle(const char *relative)
{
    return test_format("%s/%s", bundle, relative);
}

#define bundle_command(...) bundle_command_list((const char *[]){__VA_ARGS__, NULL})

static struct command bundle_command_list(const char *const *arguments)
{
    struct command command = {.folder = scratch_folder()};
    command_add(&command, in_bundle("run"), "--quick");
    command_add_list(&command, arguments);
    command_use_driver(&command, "lavapipe");
    return command;
}

static const char *results_of(const struct command *command, int status)
{
    const struct outcome outcome = command_run(command);
    assert_status(&outcome, status);
    return file_read(test_format("%s/gpuzone-results.txt", command->folder), NULL);
}

static void moved_bundle_runs(void **state)
{
    (void)state;
    struct command command = bundle_command("vulkan/timestamps", "vulkan/tests/aliases");
    command_set(&command, "GPUZONE_DISABLE", "1"); /* the user's settings play no part */
    const char *results = results_of(&command, 0);
    assert_contains(results, "vulkan: llvmpipe");
    assert_contains(results, "validation layer: in use");
    assert_contains(results, "zones agree with the program's timestamps");
    assert_contains(results, " passed, 0 failed, 0 skipped, 0 parts not run");
    assert_lacks(results, "Libraries from the bundle");
}

/* So the run above did not get by on the build's layer. */
static void no_figure_without_the_bundles_own_layer(void **state)
{
    (void)state;
    const char *layer = in_bundle("lib/libVkLayer_gpuzone.so"), *aside = in_bundle("aside");
    assert_int_equal(rename(layer, aside), 0);
    const struct command command = bundle_command("vulkan/time/secondaries");
    const char *results = results_of(&command, 1);
    assert_int_equal(rename(aside, layer), 0);
    assert_contains(results, "vulkan/time/secondaries: FAILED");
    assert_lacks(results, "% more");
}

static void each_carried_library_has_a_licence(void **state)
{
    (void)state;
    const char *names = run_program("ls", in_bundle("carried/lib")).out;
    const char *index = file_read(in_bundle("licences/index.txt"), NULL);
    assert_contains(names, "libvulkan.so.1\n");
    assert_lacks(names, "libc.so");
    assert_int_equal(count_occurrences(index, ".txt; source package "),
                     count_occurrences(names, "\n"));
    assert_contains(file_read(in_bundle("licences/libvulkan1.txt"), NULL), "Apache");
    assert_true(file_exists(in_bundle("licences/Apache-2.0")));
}

static void missing_api_is_neither_passed_nor_failed(void **state)
{
    (void)state;
    struct command command = bundle_command("vulkan/timestamps", "vulkan/tests/labels");
    command_set(&command, "VK_DRIVER_FILES", "/nowhere.json");
    command_set(&command, "VK_ICD_FILENAMES", "/nowhere.json");
    const char *results = results_of(&command, 77);
    assert_contains(results, "no Vulkan driver offers a device");
    assert_contains(results, "0 passed, 0 failed, 0 skipped, 2 parts not run");
}

static void replace_test_program(const char *name, const char *script)
{
    const char *path = in_bundle(test_format("tests/bin/test_vulkan_%s", name));
    const char *text = test_format("#!/bin/sh\n%s", script);
    FILE *file = fopen(path, "we");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void hang_loses_nothing_and_results_keep_no_secret(void **state)
{
    (void)state;
    replace_test_program(
        "labels", "echo '[ RUN      ] first'; echo '[       OK ] first'\n"
                  "echo '[ RUN      ] second'; echo 'skipped: a reason'\n"
                  "echo '[  SKIPPED ] second'; echo '[ RUN      ] third'\n"
                  "echo on $(uname -n), $SUDO_USER: $HOME/a $TMPDIR/b /mnt/plans/c /usr/lib/d\n"
                  "exec sleep 600\n");
    replace_test_program("passes", "echo '[ RUN      ] only'; echo '[       OK ] only'; exit 3\n");
    replace_test_program("reuse", "exit 0\n");
    struct command command =
        bundle_command("--timeout", "1", "tests/labels", "tests/passes", "tests/reuse");
    /* With so short a limit, a real driver might not open its device in time. */
    const char *benchmark = in_bundle("bench/gpu_time_vulkan"), *aside = in_bundle("aside");
    assert_int_equal(rename(benchmark, aside), 0);
    assert_int_equal(symlink("/bin/true", benchmark), 0);
    command_set(&command, "HOME", "/home/Ada Lovelace");
    command_set(&command, "SUDO_USER", "ada");
    const char *results = results_of(&command, 1);
    assert_int_equal(rename(aside, benchmark), 0);
    assert_contains(results, "vulkan/tests/labels: 1 passed, 1 failed, 1 skipped");
    assert_contains(results, "  skipped: second\n    a reason\n  FAILED: third\n    it hung");
    assert_contains(results, "on HOST, USER: HOME/a TMP/b .../c /usr/lib/d\n");
    assert_contains(results, "vulkan/tests/passes: 1 passed, 1 failed");
    assert_contains(results, "vulkan/tests/reuse: 0 passed, 1 failed");
    assert_contains(results, "In all: 2 passed, 3 failed, 1 skipped");
}

static void mistyped_part_is_refused(void **state)
{
    (void)state;
    const struct command command = bundle_command("vulkan/timestamps", "vulcan");
    const struct outcome outcome = command_run(&command);
    assert_status(&outcome, 2);
    assert_contains(outcome.err, "'vulcan'");
}

/* With the mock as part of the machine, the rig takes it for hardware. */
static struct command on_odd_clock(const char *program, const char *argument)
{
    struct command command = {.folder = scratch_folder()};
    command_add(&command, path_in_build(program), argument);
    command_use_driver(&command, "lavapipe");
    command_use_hostile(&command);
    command_set(&command, HOSTILE_SETTINGS_VARIABLE, ODD_CLOCK ",unmarked_barriers");
    command_set(&command, "GPUZONE_TEST_SYSTEM_DRIVERS", "1");
    return command;
}

static void timestamps_agree_on_a_clock_of_the_devices_own(void **state)
{
    (void)state;
    struct command command = on_odd_clock("bench/gpu_time_vulkan", "--quick");
    command_add(&command, "timestamps");
    const struct outcome outcome = command_run_ok(&command);
    assert_contains(outcome.out, "a tick of 52.0833 ns, 36 bits");
    assert_contains(outcome.out, "zones agree with the program's timestamps");
}

static void detail_that_loses_zones_gets_no_figure(void **state)
{
    (void)state;
    struct command command = on_odd_clock("bench/gpu_time_vulkan", "--quick");
    command_add(&command, "secondaries");
    /* Only draw detail takes so many timestamps. */
    command_set(&command, HOSTILE_SETTINGS_VARIABLE, "unmarked_barriers,zero_every=1500");
    const struct outcome outcome = command_run(&command);
    assert_status(&outcome, 1);
    assert_contains(outcome.out, "pass detail, % more");
    assert_contains(outcome.out, "draw detail: no figure");
    assert_lacks(outcome.out, "draw detail, % more");
}

static const char *rig_output(const struct command *command)
{
    const struct outcome outcome = command_run_ok(command);
    return test_format("%s%s", outcome.out, outcome.err);
}

static void rig_runs_on_hardware_and_skips_what_it_cannot(void **state)
{
    (void)state;
    const char *programs = "tests/bin/test_vulkan_programs";
    struct command command = on_odd_clock(programs, "*own timestamps agree (layer)");
    assert_contains(rig_output(&command), "[  PASSED  ] 1 ");
    command = on_odd_clock(programs, "eight queues share*(layer)");
    assert_contains(rig_output(&command), "too few queues");
    command = on_odd_clock(programs, "*no calibration*(layer)");
    assert_contains(rig_output(&command), "only for software drivers");
}

static void missing_validation_skips_only_what_needs_it(void **state)
{
    (void)state;
    struct command command = {0};
    command_add(&command, path_in_build("tests/bin/test_vulkan_programs"), "[av]* (layer)");
    command_use_driver(&command, "lavapipe");
    command_set(&command, "GPUZONE_TEST_SYSTEM_DRIVERS", "1");
    command_set(&command, "VK_LAYER_PATH", scratch_folder());
    const char *output = rig_output(&command);
    assert_contains(output, "[       OK ] a Vulkan 1.0 program");
    assert_contains(output, "there is no validation layer");
}

/* Its nvidia-smi gives the GPU to the load, a grandchild of its caller, and waits for samples. */
static struct outcome state_beside_smi(const char *answer)
{
    const char *machine = machine_create();
    const struct fake_gpu gpu = machine_add_nvidia(machine, "0000:c1:00.0", 0);
    take_away(gpu.sensors, "processes");
    put_bytes(gpu.sensors, "readings", "", 0);
    put(machine, "bin/nvidia-smi",
        "#!/bin/sh\nfor each in $(cat /proc/$PPID/task/*/children); do\n"
        "for pid in $(cat /proc/$each/task/*/children); do ln -s ../traced %s/proc/$pid; done\n"
        "done\nuntil [ $(wc -c <%s/readings) -ge 3 ]; do sleep 0.05; done\necho '%s'",
        machine, gpu.sensors, answer);
    assert_int_equal(chmod(test_format("%s/bin/nvidia-smi", machine), 0755), 0);
    struct command command = {.folder = scratch_folder()};
    command_add(&command, path_in_build("bench/gpu_time_vulkan"), "--quick", "state");
    command_use_machine(&command, machine);
    command_prepend(&command, "PATH", test_format("%s/bin", machine));
    return command_run(&command);
}

static void state_is_checked_against_nvidia_smi(void **state)
{
    (void)state;
    struct outcome outcome =
        state_beside_smi("00000000:C1:00.0, 2460, 3105, 10501, 190.02, [N/A], 66, 12288, 9216, 97");
    assert_status(&outcome, 0);
    assert_contains(outcome.out, "2475 MHz; nvidia-smi: 2460\n");
    assert_contains(outcome.out, "3.2212e+09 bytes; nvidia-smi: 3.2212e+09\n");
    outcome =
        state_beside_smi("00000000:C1:00.0, 2460, 3105, 10501, 18.70, 200, 66, 12288, 9216, 97");
    assert_status(&outcome, 1);
    assert_contains(outcome.out, "W; nvidia-smi: 18.7  DIFFERS\n");
}

static void bundle_runs_in_a_bare_root(void **state)
{
    (void)state;
    const char *packed = scratch_path("gpuzone-hardware"), *root = scratch_path("root");
    const struct outcome packing =
        run_program(path_in_source("scripts/hardware"), path_in_build("."), "--bundle", packed);
    assert_status(&packing, 0);
    struct command command = {.timeout_s = 1500};
    command_add(&command, path_in_source("tests/hardware/bare_root.sh"), root,
                test_format("%s.tar.gz", packed), "--quick", "--timeout", "180");
    command_run_ok(&command);
    const char *results = file_read(test_format("%s/results.txt", root), NULL);
    assert_contains(results, " 0 parts not run");
    assert_contains(results, "validation layer: in use");
    assert_contains(results, " libvulkan.so.1");
    assert_lacks(results, "libstdc++");
    assert_int_equal(count_occurrences(results, "zones agree with the program's timestamps"), 3);
    assert_lacks(results, ": 0 passed");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moved_bundle_runs),
        cmocka_unit_test(no_figure_without_the_bundles_own_layer),
        cmocka_unit_test(each_carried_library_has_a_licence),
        cmocka_unit_test(missing_api_is_neither_passed_nor_failed),
        cmocka_unit_test(hang_loses_nothing_and_results_keep_no_secret),
        cmocka_unit_test(mistyped_part_is_refused),
        cmocka_unit_test(timestamps_agree_on_a_clock_of_the_devices_own),
        cmocka_unit_test(detail_that_loses_zones_gets_no_figure),
        cmocka_unit_test(rig_runs_on_hardware_and_skips_what_it_cannot),
        cmocka_unit_test(state_is_checked_against_nvidia_smi),
        cmocka_unit_test(missing_validation_skips_only_what_needs_it),
    };
    const struct CMUnitTest long_tests[] = {cmocka_unit_test(bundle_runs_in_a_bare_root)};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, pack_and_move, NULL) +
           (test_long() ? cmocka_run_group_tests(long_tests, NULL, NULL) : 0);
}
