/* Real drivers, absent ones, and ones that crash, hang or lie. */
#include "tests/doctor/visit.h"
#include "tests/hostile/use.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* Makes the faulty library the only driver of each API. */
#define FAULTY                                                                           \
    "echo '{\"file_format_version\": \"1.0.0\", \"ICD\": {\"api_version\": \"1.1.0\", "  \
    "\"library_path\": \"" FAULT_LIBRARY                                                 \
    "\"}}' > icd.json; export VK_ICD_FILENAMES=$PWD/icd.json; "                          \
    "export VK_DRIVER_FILES=$PWD/icd.json __EGL_VENDOR_LIBRARY_FILENAMES=$PWD/icd.json " \
    "OCL_ICD_VENDORS='" FAULT_LIBRARY "'; "

static void every_api_traces_a_job(void **state)
{
    (void)state;
    /* These would spoil the jobs, if they reached them. */
    yajl_val document =
        visit("GPUZONE_FRAMES=900 GPUZONE_API=vulkan GPUZONE_OUTPUT=elsewhere " DOCTOR, 0);
    const char *apis = "";
    for (size_t i = 0; i < device_count(document); i++) {
        yajl_val each = device(document, i);
        apis = test_format("%s %s", apis, event_string(each, "api"));
        assert_true(event_integer(each, "gpu_zone_count") >= 8);
        assert_true(event_integer(each, "error_ns") > 0);
        assert_in_range(event_integer(each, "timestamp_bits"), 30, 64);
        assert_true(*event_string(each, "driver"));
    }
    assert_contains(apis, " vulkan opengl");
    assert_contains(apis, " opencl");
    finding(document, "apis_left_out", "note");
    if (!driver_is_overridden()) {
        assert_contains(event_string(device(document, 0), "name"), "llvmpipe");
        assert_contains(event_string(device(document, 0), "calibration"), "_calibrated_timestamps");
    }
}

static void each_device_has_its_own_calibration(void **state)
{
    (void)state;
    struct command command = visit_command(DOCTOR "--api vulkan");
    const char *first = command_get(&command, "VK_DRIVER_FILES");
    command_use_driver(&command, "swiftshader");
    command_set(&command, "LD_PRELOAD", NULL);
    command_prepend(&command, "VK_DRIVER_FILES", first);
    command_prepend(&command, "VK_ICD_FILENAMES", first);
    yajl_val document = visit_by(&command, 0);
    assert_int_equal(device_count(document), 2);
    const size_t swiftshader = !strstr(event_string(device(document, 0), "name"), "SwiftShader");
    assert_contains(event_string(device(document, swiftshader), "name"), "SwiftShader");
    assert_string_equal(event_string(device(document, swiftshader), "calibration"), "submits");
    assert_contains(event_string(device(document, !swiftshader), "calibration"), "VK_");
}

static yajl_val visit_hostile(const char *settings, int64_t problem_count)
{
    struct command command = visit_command(DOCTOR "--api vulkan");
    command_use_hostile(&command);
    command_set(&command, HOSTILE_SETTINGS_VARIABLE, test_format("unmarked_barriers,%s", settings));
    return visit_by(&command, problem_count);
}

static void bits_and_period_are_the_drivers(void **state)
{
    (void)state;
    yajl_val only = device(visit_hostile("valid_bits=36,bits=36,period=52.0833", 0), 0);
    assert_int_equal(event_integer(only, "timestamp_bits"), 36);
    assert_float_equal((float)event_number(only, "period_ns"), 52.0833F, 0.001F);
    assert_string_equal(
        event_string(device(visit_hostile("calibration=both", 0), 0), "calibration"),
        "VK_EXT_calibrated_timestamps");
}

static void device_without_timestamps_is_a_problem(void **state)
{
    (void)state;
    assert_problem(visit_hostile("valid_bits=0", 1), "no_timestamps", "cannot be timed",
                   "newer driver");
    yajl_val document =
        visit("MESA_GL_VERSION_OVERRIDE=2.1 MESA_EXTENSION_OVERRIDE=-GL_ARB_timer_query " DOCTOR
              "--api opengl",
              1);
    assert_problem(document, "no_timestamps", "cannot be timed", "newer driver");
}

static void job_that_does_not_come_back_is_a_problem(void **state)
{
    (void)state;
    assert_problem(visit_hostile("zero_every=1", 1), "job_not_traced", "(impossible_time)",
                   "Update the driver");
    assert_problem(visit_hostile("lose_device=1+", 1), "driver_fails", "vkQueueSubmit returned -4",
                   "vulkaninfo");
}

static void absent_api_is_no_problem(void **state)
{
    (void)state;
    /* The command would not even start here, if it linked one of them. */
    yajl_val document =
        visit("touch libvulkan.so.1 libEGL.so.1 libGL.so.1 libOpenGL.so.0 libOpenCL.so.1; "
              "LD_LIBRARY_PATH=$PWD " DOCTOR,
              0);
    finding(document, "no_loader", "note");
    assert_int_equal(device_count(document), 0);

    document = visit("export VK_ICD_FILENAMES=$PWD/none.json VK_DRIVER_FILES=$PWD/none.json "
                     "__EGL_VENDOR_LIBRARY_DIRS=$PWD OCL_ICD_VENDORS=$PWD; " DOCTOR,
                     0);
    finding(document, "no_device", "note");
    assert_int_equal(device_count(document), 0);
}

static void crashing_driver_is_a_finding(void **state)
{
    (void)state;
    yajl_val document = visit(FAULTY "DOCTOR_FAULT=crash " DOCTOR, 3);
    assert_problem(document, "driver_crashes", "even without gpuzone: signal 6",
                   "Update or remove that driver");
    assert_problem(document, "driver_crashes",
                   "in vkCreateInstance. It printed: last \\x1b[2J\\xffwords", "vulkaninfo");

    document = visit(FAULTY "DOCTOR_FAULT=exit env --ignore-signal=CHLD " DOCTOR "--api opencl", 1);
    assert_problem(document, "driver_crashes", "exit status 0 in clGetPlatformIDs", "clinfo");
}

static void crash_under_the_layer_is_not_blamed_on_the_driver(void **state)
{
    (void)state;
    yajl_val document = visit(
        "real=$VK_DRIVER_FILES; " FAULTY "VK_DRIVER_FILES+=:$real; "
        "VK_ICD_FILENAMES=$VK_DRIVER_FILES DOCTOR_FAULT=crash_if_traced " DOCTOR "--api vulkan",
        1);
    assert_problem(document, "fails_when_traced", "signal 6", "record --api");
}

static void hanging_driver_is_a_finding(void **state)
{
    (void)state;
    yajl_val document = visit(FAULTY "DOCTOR_FAULT=hang " DOCTOR "--api vulkan --timeout 200ms", 1);
    assert_problem(document, "driver_hangs", "after 200 ms", "--timeout");
}

static void interruption_leaves_no_job_or_folder_behind(void **state)
{
    (void)state;
    const struct command command =
        visit_command(FAULTY "DOCTOR_FAULT=hang env --default-signal " DOCTOR "--timeout 1h & "
                             "until test -s ready; do sleep 0.02; done; kill -INT $!; wait $!");
    const struct outcome outcome = command_run(&command);
    assert_status(&outcome, 128 + SIGINT);
    const long job = strtol(file_read(test_format("%s/ready", command.folder), NULL), NULL, 10);
    assert_false(file_exists(test_format("/proc/%ld/exe", job)));
    assert_string_equal(names_in(command_get(&command, "TMPDIR")), "");
}

static void loader_without_layers_is_a_problem(void **state)
{
    (void)state;
    yajl_val document = visit("ASAN_OPTIONS=verify_asan_link_order=0 DOCTOR_FAULT=no_layers "
                              "LD_PRELOAD='" FAULT_LIBRARY "' " DOCTOR "--api opencl",
                              1);
    assert_problem(document, "layer_ignored", "libgpuzone-opencl.so", "ocl-icd 2.3");
}

static yajl_val visit_runtime(const char *habits)
{
    struct command command = visit_command(DOCTOR "--api opencl");
    command_set(&command, "OPENCL_LAYERS",
                path_in_build("tests/lib/libtest_opencl_mock_runtime.so"));
    command_set(&command, "MOCK_RUNTIME", habits);
    return visit_by(&command, 0);
}

static void runtime_that_profiling_slows_is_named(void **state)
{
    (void)state;
    assert_contains(
        event_string(finding(visit_runtime("amd,slow_profiling"), "profiling_slows", "note"),
                     "text"),
        "slows AMD Accelerated Parallel Processing. A small copy");
    assert_contains(
        event_string(finding(visit_runtime("rusticl,slow_plain"), "profiling_slows", "note"),
                     "text"),
        "slows rusticl: it then runs one command at a time");
    finding(visit_runtime("slow_plain"), "profiling_cheap", "ok");
}

int test_drivers(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_api_traces_a_job),
        cmocka_unit_test(each_device_has_its_own_calibration),
        cmocka_unit_test(bits_and_period_are_the_drivers),
        cmocka_unit_test(device_without_timestamps_is_a_problem),
        cmocka_unit_test(job_that_does_not_come_back_is_a_problem),
        cmocka_unit_test(absent_api_is_no_problem),
        cmocka_unit_test(crashing_driver_is_a_finding),
        cmocka_unit_test(crash_under_the_layer_is_not_blamed_on_the_driver),
        cmocka_unit_test(hanging_driver_is_a_finding),
        cmocka_unit_test(interruption_leaves_no_job_or_folder_behind),
        cmocka_unit_test(loader_without_layers_is_a_problem),
        cmocka_unit_test(runtime_that_profiling_slows_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
