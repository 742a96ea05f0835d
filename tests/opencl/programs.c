/* Whole programs under `gpuzone record`: unchanged ones with known answers, and the sample. */
#include "tests/opencl/rig.h"
#include "tests/support/vulkan_stack.h"

static struct command plain(const char *const *arguments)
{
    struct command command = {0};
    command_add_list(&command, arguments);
    command_use_opencl(&command, false);
    command_host_foreign_program(&command);
    return command;
}

static struct run recorded(const char *const *arguments)
{
    opencl_need("layers");
    struct run run = {.trace_path = scratch_path("trace.gpuz")};
    struct command command =
        plain((const char *[]){path_of_gpuzone(), "record", "-o", run.trace_path, "--", NULL});
    command_add_list(&command, arguments);
    run.outcome = command_run_ok(&command);
    run.timeline = timeline_load(run.trace_path);
    assert_no_loss(&run.timeline);
    return run;
}

static void need_program(const char *name)
{
    if (run_program("sh", "-c", "command -v \"$0\"", name).status != 0)
        test_skip("%s is not installed", name);
}

static void clpeak_runs_20002_kernels(void **state)
{
    (void)state;
    need_program("clpeak");
    const struct device_numbers numbers = opencl_device_numbers();
    struct run run = recorded((const char *[]){"clpeak", "--platform", numbers.platform, "--device",
                                               numbers.device, "--kernel-latency", NULL});
    assert_contains(run.outcome.out, "Kernel launch latency");
    assert_contains(run.outcome.err, "20002 GPU zones in 20002 submits on 1 queue");
    assert_int_equal(gpu_zones(&run, .kind = "kernel", .name = "global_bandwidth_v1_local_offset"),
                     20002);
    timeline_each (zone, &run.timeline, .type = "gpu_zone") {
        assert_in_range(event_integer(zone, "args.submitted_ns"),
                        event_integer(zone, "args.queued_ns"), event_integer(zone, "start_ns"));
        assert_true(event_duration_ns(zone) > 0);
    }
    timeline_free(&run.timeline);
}

static void ffmpeg_runs_270_kernels_to_the_same_result(void **state)
{
    (void)state;
    need_program("ffmpeg");
    opencl_need("images");
    const struct device_numbers numbers = opencl_device_numbers();
    const char *device = test_format("opencl=o:%s.%s", numbers.platform, numbers.device);
    /* clang-format off */
    const char *const arguments[] = {
        "ffmpeg", "-nostdin", "-init_hw_device", device, "-filter_hw_device", "o",
        "-f", "lavfi", "-i", "testsrc2=s=320x240:d=1:r=30",
        "-vf", "format=yuv420p,hwupload,avgblur_opencl=3,unsharp_opencl,hwdownload,format=yuv420p",
        "-f", "md5", "-", NULL};
    /* clang-format on */
    struct command untraced = plain(arguments);
    const char *md5 = command_run_ok(&untraced).out;
    assert_contains(md5, "MD5=");
    struct run run = recorded(arguments);
    assert_string_equal(run.outcome.out, md5);
    assert_int_equal(gpu_zones(&run, .kind = "kernel"), 270);
    assert_int_equal(timeline_count(&run.timeline, .type = "shader"), 3);
    timeline_each (zone, &run.timeline, .type = "gpu_zone", .kind = "kernel") {
        yajl_val shader =
            timeline_only(&run.timeline, .type = "shader", .name = event_string(zone, "name"));
        assert_string_equal(event_string(zone, "args.shader"), event_string(shader, "shader"));
    }
    assert_int_equal(gpu_zones(&run, .name = "clEnqueueWriteImage"), 90);
    assert_int_equal(gpu_zones(&run, .name = "clEnqueueReadImage"), 90);
    timeline_free(&run.timeline);
}

static void assert_sample_zones(struct run *run, size_t kernels)
{
    assert_int_equal(gpu_zones(run, .kind = "zone", .name = "simulate"), 30);
    assert_int_equal(gpu_zones(run, .kind = "zone", .name = "read back"), 30);
    assert_int_equal(gpu_zones(run, .kind = "kernel", .name = "spread"), kernels);
    assert_int_equal(timeline_count(&run->timeline, .type = "frame"), 30);
    assert_no_loss(&run->timeline);
    timeline_free(&run->timeline);
}

static void sample_is_traced_with_and_without_the_layer(void **state)
{
    (void)state;
    const char *const arguments[] = {path_in_build("samples/heat"), NULL};
    struct command command = plain(arguments);
    struct run bare = {.trace_path = command_record(&command)};
    bare.outcome = command_run_ok(&command);
    bare.timeline = timeline_load(bare.trace_path);
    assert_sample_zones(&bare, 0);

    struct run layered = recorded(arguments);
    assert_sample_zones(&layered, 240);
    assert_string_equal(layered.outcome.out, bare.outcome.out);

    command = plain((const char *[]){path_in_build("tests/bin/heat_compiled_out"), NULL});
    const char *trace_path = command_record(&command);
    assert_string_equal(command_run_ok(&command).out, bare.outcome.out);
    assert_false(file_exists(trace_path));
}

static void program_may_close_the_loader(void **state)
{
    (void)state;
    struct run run = recorded((const char *[]){path_in_build("tests/bin/opencl_unloader"), NULL});
    assert_int_equal(gpu_zones(&run, .name = "clEnqueueWriteBuffer"), 2);
    timeline_free(&run.timeline);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clpeak_runs_20002_kernels),
        cmocka_unit_test(ffmpeg_runs_270_kernels_to_the_same_result),
        cmocka_unit_test(sample_is_traced_with_and_without_the_layer),
        cmocka_unit_test(program_may_close_the_loader),
    };
    if (argc == 2)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
