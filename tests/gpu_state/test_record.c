/* `record` on a stand-in machine, and what the other commands make of its samples. */
#include "tests/cli/view.h"
#include "tests/gpu_state/machine.h"
#include "tests/support/timeline.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PCI "0000:01:00.0"
#define SAMPLES .type = "gpu_state"

struct open_recording {
    const char *machine, *trace;
    struct fake_gpu gpu;
    struct process process;
};

static struct open_recording recording_prepare(void)
{
    struct open_recording run = {machine_create(), .trace = scratch_path("trace.gpuz")};
    run.gpu = machine_add_nvidia(run.machine, PCI, 0);
    put_bytes(run.gpu.sensors, "readings", "", 0);
    return run;
}

/* `option` may be NULL. */
static void recording_start(struct open_recording *run, const char *option)
{
    struct command command = {0};
    command_add(&command, path_of_gpuzone(), "record", "-o", run->trace, option);
    command_add(&command, "--");
    command_add_gpu_user(&command, run->machine);
    command_add(&command, PROGRAM, test_format("%s/stop", run->machine));
    run->process = command_start(&command);
}

/* Returns what `record` said. */
static const char *recording_stop(const struct open_recording *run)
{
    put(run->machine, "stop", "now");
    const struct outcome outcome = process_wait(&run->process);
    assert_status(&outcome, 0);
    return outcome.err;
}

static void poll_pause(unsigned *polls, const char *awaited)
{
    if (++*polls > 12000)
        test_fail("waited in vain for %s", awaited);
    usleep(10000);
}

static const char *readings_of(const struct open_recording *run)
{
    return file_read(test_format("%s/readings", run->gpu.sensors), NULL);
}

/* Until so many whole samples were taken after this call: one may be under way at either end. */
static void await_samples(const struct open_recording *run, size_t count)
{
    count += strlen(readings_of(run)) + 2;
    for (unsigned polls = 0; strlen(readings_of(run)) < count;)
        poll_pause(&polls, "samples");
}

static const char *output_of(struct outcome outcome)
{
    assert_status(&outcome, 0);
    return outcome.out;
}

/* The lines of the samples, in JSON Lines. */
static const char *sample_lines(const char *jsonl)
{
    const char *lines = "";
    for (const char *line = jsonl; (line = strstr(line, "{\"type\":\"gpu_state\"")); line++)
        lines = test_format("%s%.*s\n", lines, (int)strcspn(line, "\n"), line);
    return lines;
}
#define SAMPLE_LINES(...) \
    sample_lines(output_of(run_gpuzone("convert", __VA_ARGS__, "--format", "jsonl", "-o", "-")))

/* One run for most tests: at full speed, and then hot and beside another process. */
static struct {
    const char *trace, *snapshot, *said;
    struct timeline timeline;
    yajl_val first, last;
    size_t count;
} heating;

static int heating_record(void **state)
{
    (void)state;
    struct open_recording run = recording_prepare();
    process_add(run.machine, MINER_PID, "a \"miner\"");
    recording_start(&run, "--keep=600s");
    await_samples(&run, 2);
    put(run.gpu.sensors, "clock", "1200");
    put(run.gpu.sensors, "reasons", "0x24");
    /* Any process below the command is of the traced tree, whether it records or not. */
    const int child =
        (int)strtol(output_of(run_program("cat", test_format("/proc/%d/task/%d/children",
                                                             run.process.pid, run.process.pid))),
                    NULL, 10);
    process_add(run.machine, child, "child");
    put(run.gpu.sensors, "processes", "traced 50\n%d 40\n%d 5", MINER_PID, child);
    await_samples(&run, 4);
    const char *saved = output_of(run_gpuzone("snapshot", test_format("%d", run.process.pid)));
    heating.snapshot = test_format("%.*s", (int)strcspn(saved, "\n"), saved);
    heating.said = recording_stop(&run);
    heating.trace = run.trace;
    heating.timeline = timeline_load(run.trace);
    heating.count = timeline_count(&heating.timeline, SAMPLES);
    heating.first = timeline_nth(&heating.timeline, 0, SAMPLES);
    heating.last = timeline_nth(&heating.timeline, heating.count - 1, SAMPLES);
    return 0;
}

static int heating_free(void **state)
{
    (void)state;
    timeline_free(&heating.timeline);
    return 0;
}

static void samples_have_the_drivers_values(void **state)
{
    (void)state;
    const char *lines = SAMPLE_LINES(heating.trace);
    assert_contains(lines, "\"name\":\"NVIDIA GeForce RTX 4070\"");
    assert_contains(lines, "\"pci\":\"" PCI "\"");
    assert_contains(lines,
                    "\"clock_mhz\":1200,\"max_clock_mhz\":3105,\"memory_clock_mhz\":10501,"
                    "\"power_watts\":187.25,\"power_limit_watts\":200,"
                    "\"temperature_celsius\":67,\"memory_bytes\":3221225472,"
                    "\"total_memory_bytes\":12884901888,\"busy_share\":0.95,"
                    "\"own_share\":0.5,\"others_share\":0.4,\"throttling\":\"power,thermal\","
                    "\"other_process\":\"a \\\"miner\\\"\"}");
    assert_true(event_number(heating.first, "clock_mhz") == 2475);
    assert_string_equal(event_string(heating.first, "throttling"), "none");
    assert_no_loss(&heating.timeline);
    assert_contains(heating.said,
                    test_format("%zu samples of the GPU's state; it was throttled in %zu\n",
                                heating.count, count_occurrences(lines, "power,thermal")));
    assert_contains(heating.said, "nothing was lost");
    assert_lacks(heating.said, "warning");
}

static void samples_tile_a_stretch_of_their_process(void **state)
{
    (void)state;
    yajl_val process = timeline_only(&heating.timeline, .type = "process");
    int64_t until_ns = event_integer(heating.first, "start_ns");
    timeline_each (sample, &heating.timeline, SAMPLES) {
        assert_int_equal(event_integer(sample, "pid"), event_integer(process, "pid"));
        assert_true(event_encloses(process, sample));
        assert_int_equal(event_integer(sample, "start_ns"), until_ns);
        assert_true(event_duration_ns(sample) > 0);
        until_ns = event_integer(sample, "end_ns");
    }
    assert_int_equal(timeline_count(&heating.timeline, .type = "thread"), 1);
}

static void snapshot_has_the_samples_so_far(void **state)
{
    (void)state;
    const char *lines = SAMPLE_LINES(heating.snapshot);
    assert_contains(lines, "\"clock_mhz\":1200");
    assert_memory_equal(lines, SAMPLE_LINES(heating.trace), strlen(lines));
}

static void window_and_cut_inside_a_sample_keep_it(void **state)
{
    (void)state;
    yajl_val sample = timeline_nth(&heating.timeline, 2, SAMPLES);
    const long long start_ns = event_integer(sample, "start_ns");
    const long long offset_ns =
        start_ns - event_integer(timeline_only(&heating.timeline, .type = "process"), "start_ns");
    const char *from = test_format("--from=%lldns", offset_ns + 1000),
               *to = test_format("--to=%lldns", offset_ns + 2000), *cut = scratch_path("cut.gpuz");
    const char *lines = SAMPLE_LINES(heating.trace, from, to);
    assert_int_equal(count_occurrences(lines, "\n"), 1);
    assert_contains(lines, test_format("\"start_ns\":%lld,", start_ns));
    output_of(run_gpuzone("convert", heating.trace, from, to, "-o", cut));
    assert_string_equal(SAMPLE_LINES(cut), lines);
}

static const char *counters_of(const char *trace)
{
    const char *list = strstr(output_of(run_gpuzone("stats", trace, "--json")), "\"counters\":[");
    assert_non_null(list);
    return test_format("%.*s", (int)strcspn(list, "]"), list);
}

static void json_lines_are_read_back(void **state)
{
    (void)state;
    const char *jsonl = scratch_path("trace.jsonl"), *bad = scratch_path("bad.jsonl");
    output_of(run_gpuzone("convert", heating.trace, "-o", jsonl));
    const char *counters = counters_of(jsonl);
    assert_contains(counters, "GPU " PCI " throttled");
    assert_string_equal(counters, counters_of(heating.trace));

    const char *line =
        "{\"type\":\"gpu_state\",\"pid\":1,\"start_ns\":0,\"end_ns\":5,\"busy_share\":95}\n";
    file_write(bad, line, strlen(line));
    const struct outcome outcome = run_gpuzone("stats", bad);
    assert_status(&outcome, 2);
    assert_contains(outcome.err, "busy_share");
}

static void stats_lists_each_quantity(void **state)
{
    (void)state;
    const char *row = strstr(counters_of(heating.trace), "GPU " PCI " clock\"");
    assert_non_null(row);
    row = test_format("%.*s", (int)strcspn(row, "}"), row);
    assert_contains(row, "MHz");
    assert_contains(row, test_format("\"count\":%zu,", heating.count));
    assert_contains(row, "\"min\":1200,");
    assert_contains(row, "\"max\":2475,");

    const struct outcome chosen = run_gpuzone("stats", heating.trace, "--name", "GPU * power");
    assert_contains(chosen.out, "GPU " PCI " power ");
    assert_lacks(chosen.out, " clock");
    assert_string_equal(chosen.err, "");
}

static void assert_drawn(const char *view)
{
    const long long last_ns = event_integer(heating.last, "start_ns");
    assert_contains(view, test_format("GPU " PCI " clock=1200@%lld\n", last_ns));
    assert_contains(view, test_format("GPU " PCI " temperature=67@%lld\n", last_ns));
    assert_int_equal(count_occurrences(view, "GPU " PCI " clock="), heating.count);
    assert_int_equal(count_occurrences(view, "GPU " PCI " throttled|"), 1);
    timeline_each (sample, &heating.timeline, SAMPLES) {
        const long long start_ns = event_integer(sample, "start_ns");
        if (strcmp(event_string(sample, "throttling"), "none") == 0)
            continue;
        assert_contains(view, test_format("throttled|%lld|%lld|0|power,thermal\n", start_ns,
                                          event_integer(heating.last, "end_ns") - start_ns));
        break;
    }
}

static void timelines_have_tracks(void **state)
{
    (void)state;
    const char *pftrace = scratch_path("trace.pftrace"), *json = scratch_path("trace.json");
    output_of(run_gpuzone("convert", heating.trace, "-o", pftrace));
    output_of(run_gpuzone("convert", heating.trace, "-o", json));
    assert_drawn(view_of_pftrace(pftrace, 0));
    assert_drawn(view_of_chrome_json(json, 0));
    if (perfetto_is_available())
        assert_contains(perfetto_query(pftrace,
                                       "select max(value) from counter join counter_track t "
                                       "on track_id = t.id where name like '%others%'"),
                        "0.4");
}

/* Counts by the GPU's own clock, so a share is exact whenever the file is read. */
static void xe_work(const struct fake_gpu *gpu, long step)
{
    client_put(gpu, TRACED, 5, 1, "drm-cycles-rcs:\t%ld\ndrm-total-cycles-rcs:\t%ld", step * 250,
               step * 1000);
}

static void two_gpus_of_drm_and_a_merge(void **state)
{
    (void)state;
    struct open_recording run = {machine_create(), .trace = scratch_path("trace.gpuz")};
    const struct fake_gpu xe = machine_add_xe(run.machine, "0000:00:02.0", 0),
                          amd = machine_add_amdgpu(run.machine, "0000:03:00.0", 1);
    const int watch = reads_watch(amd.sensors);
    recording_start(&run, NULL);
    for (unsigned polls = 0, readings = 0; readings < 4; poll_pause(&polls, "readings")) {
        xe_work(&xe, polls + 1);
        client_put(&amd, TRACED, 6, 1, "drm-memory-vram:\t64 KiB\ndrm-engine-gfx:\t%u000 ns",
                   polls + 1);
        readings += (unsigned)count_occurrences(reads_take(watch), "freq1_input");
    }
    close(watch);
    recording_stop(&run);
    const char *lines = SAMPLE_LINES(run.trace);
    assert_contains(lines, "\"clock_mhz\":2650,\"max_clock_mhz\":2850,");
    assert_contains(lines, "\"own_share\":0.25,");
    assert_contains(lines, "\"clock_mhz\":2100,\"max_clock_mhz\":2526,");
    assert_contains(lines, "\"own_memory_bytes\":65536,");

    const char *merged = scratch_path("merged.gpuz");
    output_of(run_gpuzone("merge", heating.trace, run.trace, "-o", merged));
    const char *both = SAMPLE_LINES(merged);
    assert_int_equal(count_occurrences(both, PCI), heating.count);
    assert_int_equal(count_occurrences(both, "\n"), heating.count + count_occurrences(lines, "\n"));
}

static void flight_recorder_forgets_old_samples(void **state)
{
    (void)state;
    struct open_recording run = recording_prepare();
    recording_start(&run, "--keep=300ms");
    await_samples(&run, 0);
    put(run.gpu.sensors, "clock", "1200");
    await_samples(&run, 12);
    recording_stop(&run);
    struct timeline timeline = timeline_load(run.trace);
    assert_true(timeline_count(&timeline, SAMPLES) < 12);
    timeline_each (sample, &timeline, SAMPLES)
        assert_true(event_number(sample, "clock_mhz") == 1200);
    assert_no_loss(&timeline);
    timeline_free(&timeline);
}

static const char *said_after(struct open_recording *run, const char *fault, unsigned then_s)
{
    recording_start(run, NULL);
    await_samples(run, 1);
    put(run->gpu.sensors, fault, "now");
    for (unsigned polls = 0; !strchr(readings_of(run), fault[0]);)
        poll_pause(&polls, fault);
    sleep(then_s);
    const char *said = recording_stop(run);
    assert_contains(SAMPLE_LINES(run->trace), "\"clock_mhz\":2475");
    assert_lacks(said, "nothing was lost");
    assert_lacks(said, "still running");
    return said;
}

static void driver_that_hangs_costs_only_samples(void **state)
{
    (void)state;
    struct open_recording run = recording_prepare();
    assert_contains(said_after(&run, "hang", 2), "s early, as its driver did not answer");
}

static void driver_that_crashes_costs_only_samples(void **state)
{
    (void)state;
    struct open_recording run = recording_prepare();
    assert_contains(said_after(&run, "crash", 0), "as the process that took them died");
}

/* The program lists the command's children. The servers among them start before it does. */
static size_t servers_started(const char *machine, const char *option, const char *variable)
{
    struct command command = {0};
    command_use_machine(&command, machine);
    command_set(&command, "GPUZONE_NO_GPU_STATE", variable);
    command_add(&command, path_of_gpuzone(), "record", "-o", scratch_path("trace.gpuz"), option);
    const char *script = "for child in $(cat /proc/$PPID/task/$PPID/children); do "
                         "read -r stat </proc/$child/stat; set -- ${stat##*) }; "
                         "if [ $3 = $child ]; then echo leads a group; fi; done";
    command_add(&command, "--", "/bin/sh", "-c", script);
    const struct outcome outcome = command_run_ok(&command);
    assert_lacks(outcome.err, "GPU's state");
    return count_occurrences(outcome.out, "leads a group");
}

static void no_sampler_if_turned_off_or_without_a_gpu(void **state)
{
    (void)state;
    const char *machine = recording_prepare().machine;
    const size_t without = servers_started(machine_create(), NULL, NULL);
    assert_int_equal(servers_started(machine, NULL, NULL), without + 1);
    assert_int_equal(servers_started(machine, NULL, "0"), without + 1);
    assert_int_equal(servers_started(machine, NULL, "1"), without);
    assert_int_equal(servers_started(machine, "--no-gpu-state", "0"), without);
    assert_false(file_exists(test_format("%s/nvml/starts", machine)));
}

static void doctor_names_what_each_gpu_offers(void **state)
{
    (void)state;
    const struct open_recording run = recording_prepare();
    machine_add_amdgpu(run.machine, "0000:03:00.0", 0);
    struct command command = {0};
    command_use_machine(&command, run.machine);
    command_set(&command, "OCL_ICD_VENDORS", scratch_folder()); /* no job to wait for */
    command_add(&command, path_of_gpuzone(), "doctor", "--api", "opencl");
    const char *said = command_run(&command).out;
    assert_contains(said, "The amdgpu GPU at 0000:03:00.0 offers record its clocks, power");
    assert_contains(said, "The nvidia GPU at " PCI " offers");
    assert_false(file_exists(test_format("%s/nvml/starts", run.machine)));

    const char *folder = scratch_folder();
    put(folder, "libnvidia-ml.so.1", "this hides any real one");
    command_prepend(&command, "LD_LIBRARY_PATH", folder);
    said = command_run(&command).out;
    assert_contains(said, "[gpu_state_limited]");
    assert_contains(said, "Install libnvidia-ml.so.1");
}

static void no_sample_reaches_into_a_pause(void **state)
{
    (void)state;
    struct open_recording run = recording_prepare();
    recording_start(&run, NULL);
    const char *pid = test_format("%d", run.process.pid);
    await_samples(&run, 2);
    output_of(run_gpuzone("pause", pid));
    usleep(250000); /* the time of two samples */
    output_of(run_gpuzone("resume", pid));
    await_samples(&run, 2);
    recording_stop(&run);
    struct timeline timeline = timeline_load(run.trace);
    yajl_val pause = timeline_only(&timeline, .type = "pause");
    size_t after = 0;
    timeline_each (sample, &timeline, SAMPLES) {
        const bool is_after = event_integer(sample, "start_ns") >= event_integer(pause, "end_ns");
        assert_true(is_after ||
                    event_integer(sample, "end_ns") <= event_integer(pause, "start_ns"));
        after += is_after;
    }
    assert_true(after > 0);
    assert_no_loss(&timeline);
    timeline_free(&timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_have_the_drivers_values),
        cmocka_unit_test(samples_tile_a_stretch_of_their_process),
        cmocka_unit_test(snapshot_has_the_samples_so_far),
        cmocka_unit_test(window_and_cut_inside_a_sample_keep_it),
        cmocka_unit_test(json_lines_are_read_back),
        cmocka_unit_test(stats_lists_each_quantity),
        cmocka_unit_test(timelines_have_tracks),
        cmocka_unit_test(two_gpus_of_drm_and_a_merge),
        cmocka_unit_test(flight_recorder_forgets_old_samples),
        cmocka_unit_test(no_sample_reaches_into_a_pause),
        cmocka_unit_test(driver_that_hangs_costs_only_samples),
        cmocka_unit_test(driver_that_crashes_costs_only_samples),
        cmocka_unit_test(no_sampler_if_turned_off_or_without_a_gpu),
        cmocka_unit_test(doctor_names_what_each_gpu_offers),
    };
    return cmocka_run_group_tests(tests, heating_record, heating_free);
}
