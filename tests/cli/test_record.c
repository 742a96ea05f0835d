/* gpuzone record, on real processes: its errors, what the program sees, and every way to end. */
#include "tests/cli/files.h"
#include "tests/support/timeline.h"
#include "tests/trace/builder.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* `script` runs under record in `folder`, with the test program as "$0". */
static struct command recording(const char *folder, const char *script)
{
    struct command command = {.folder = folder};
    command_add(&command, path_of_gpuzone(), "record", "-o", "out.gpuz", "--", "bash", "-c", script,
                TEST_PROGRAM);
    return command;
}

static struct outcome record_script(const char *folder, const char *script)
{
    struct command command = recording(folder, script);
    return command_run(&command);
}

static void assert_recorded(const char *folder, size_t processes, size_t zones)
{
    struct timeline timeline = timeline_load(test_format("%s/out.gpuz", folder));
    assert_int_equal(timeline_count(&timeline, .type = "process"), processes);
    assert_int_equal(timeline_count(&timeline, .type = "cpu_zone", .name = "work"), zones);
    timeline_free(&timeline);
    assert_lacks(names_in(folder), "gpuzone-");
}

static pid_t await_pid_in(const char *folder)
{
    const char *path = test_format("%s/ready", folder);
    struct stat status;
    for (int tries = 0; stat(path, &status) != 0 || status.st_size == 0; tries++) {
        assert_true(tries < 12000);
        usleep(10000);
    }
    return (pid_t)strtol(file_read(path, NULL), NULL, 10);
}

static void process_tree_ends_in_one_file(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    struct outcome outcome = record_script(
        folder, "\"$0\" zones 10 & (cd / && \"$0\" zones 200); \"$0\" zones 3000; wait; exit 7");
    assert_status(&outcome, 7);
    assert_recorded(folder, 3, 3210);
    assert_string_equal(names_in(folder), "out.gpuz\n");
    assert_string_equal(outcome.out, "");
    assert_contains(outcome.err, " of 3 processes in out.gpuz\n");
    assert_contains(outcome.err, "3210 CPU zones, 0 frames, 0 GPU zones");
    assert_contains(outcome.err, "no GPU work: the program used no GPU API");
    assert_contains(outcome.err, "nothing was lost");
    assert_contains(outcome.err, "gpuzone view out.gpuz\n");
    assert_lacks(outcome.err, "still running");
}

static void nothing_runs_if_the_output_or_a_setting_is_bad(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\"$0\" record -o missing/out.gpuz", "cannot write missing/out.gpuz: No such file"},
        {"\"$0\" record -o taken/out.gpuz", "Not a directory"},
        {"\"$0\" record -o taken", "taken exists; -f replaces it"},
        {"\"$0\" record -f -o .", "Is a directory"},
        {"\"$0\" record -o - >&-", "cannot write to standard output: Bad file"},
        {"\"$0\" record -o /dev/ptmx", "is a terminal"},
        {"GPUZONE_SAMPLE=1 \"$0\" record", "GPUZONE_SAMPLE is '1', but must be a rate from 10"},
        {"\"$0\" record --sample 500", "--sample=500"},
        {"GPUZONE_DETAILS=draw \"$0\" record", "did you mean GPUZONE_DETAIL?"},
        {"GPUZONE_APIS=vulkan \"$0\" record", "did you mean GPUZONE_API?"},
        {"GPUZONE_VERBOSE=1 \"$0\" record", "no variable GPUZONE_VERBOSE; see"},
        {"\"$0\" record --api 'vulkan opengl'", "commas between"},
        {"\"$0\" record --api vulkan,", "commas between"},
        {"\"$0\" record --api vulkans", "commas between"},
        {"\"$0\" record --detail all", "--detail is 'all', but must be submit, pass or draw"},
        {"\"$0\" record --frames 9-3", "--frames is '9-3'"},
        {"GPUZONE_FRAMES=0 \"$0\" record", "GPUZONE_FRAMES is '0'"},
        {"GPUZONE_PIPELINE_STATS=yes \"$0\" record", "GPUZONE_PIPELINE_STATS is 'yes'"},
    };
    const char *folder = scratch_folder();
    file_write(test_format("%s/taken", folder), "old", 3);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(run_script(folder, test_format("%s -- touch ran", cases[i][0])),
                       cases[i][1]);
    assert_refused(run_script(folder, "\"$0\" record -f -o taken -- ./absent"),
                   "cannot run ./absent: No such file");
    assert_refused(run_script(folder, "\"$0\" record -- ./taken"), "Permission denied");
    assert_string_equal(names_in(folder), "taken\n");
    assert_string_equal(file_read(test_format("%s/taken", folder), NULL), "old");
}

static void options_reach_the_program_as_variables(void **state)
{
    (void)state;
    struct outcome outcome = run_script(
        scratch_folder(),
        "GPUZONE_DETAIL=wrong GPUZONE_FRAMES=5- \"$0\" record --detail draw --pipeline-stats "
        "printenv GPUZONE GPUZONE_DETAIL GPUZONE_FRAMES GPUZONE_PIPELINE_STATS");
    assert_string_equal(outcome.out, "1\ndraw\n5-\n1\n");
}

static void values_are_taken_as_people_type_them(void **state)
{
    (void)state;
    struct outcome outcome = run_script(
        scratch_folder(),
        "GPUZONE_ROOT=/opt GPUZONE_SAMPLE=0 \"$0\" record --api ' Vulkan , OpenCL' --detail DRAW "
        "-o out.gpuz sh -c 'echo \"$LD_PRELOAD $GPUZONE_SAMPLE\"; " TEST_PROGRAM " zones 1'");
    assert_status(&outcome, 0);
    assert_string_equal(outcome.out, " \n");
    assert_lacks(outcome.err, "ignored");

    outcome = run_script(scratch_folder(), "GPUZONE=1 GPUZONE_SAMPLE=500 " TEST_PROGRAM);
    assert_contains(outcome.err, "GPUZONE_SAMPLE is ignored: only `gpuzone record` can sample");
}

static void trace_goes_to_standard_output_and_the_programs_text_does_not(void **state)
{
    (void)state;
    static const char *const outputs[] = {"-", "/dev/stdout"};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        const char *folder = scratch_folder();
        struct outcome outcome = run_script(
            folder,
            test_format("\"$0\" record -o %s sh -c 'echo hello; %s zones 12' | cat > out.gpuz",
                        outputs[i], TEST_PROGRAM));
        assert_contains(outcome.err, "hello\n");
        assert_contains(outcome.err, "nothing was lost");
        assert_lacks(outcome.err, "to view it");
        assert_recorded(folder, 1, 12);
    }

    const char *folder = scratch_folder();
    const char *temporary = test_keep(realpath(scratch_folder(), NULL));
    struct outcome outcome =
        run_script(folder, test_format("TMPDIR=%s \"$0\" record -o /dev/full %s zones 5", temporary,
                                       TEST_PROGRAM));
    assert_status(&outcome, 2);
    assert_contains(outcome.err,
                    test_format("No space left on device; it is kept in %s/gpuzone-", temporary));
    run_script(folder, test_format("mv %s/*/gpuzone-cli_program-* out.gpuz", temporary));
    assert_recorded(folder, 1, 5);
}

static void layer_is_sought_beside_the_real_executable(void **state)
{
    (void)state;
    const char *folder = test_keep(realpath(scratch_folder(), NULL));
    struct outcome outcome =
        run_script(folder, "mkdir bin && cp \"$0\" bin && bin/gpuzone record true");
    assert_status(&outcome, 0);
    assert_contains(outcome.err, "the Vulkan layer is missing");

    outcome = run_script(
        folder,
        "mkdir -p share/vulkan/implicit_layer.d && touch $_/gpuzone.json && ln -s bin/gpuzone link;"
        "env -u XDG_DATA_DIRS ./link record printenv XDG_DATA_DIRS;"
        "XDG_DATA_DIRS=/mine ./link record printenv XDG_DATA_DIRS");
    assert_string_equal(
        outcome.out,
        test_format("%s/share:/usr/local/share:/usr/share\n%s/share:/mine\n", folder, folder));
    assert_lacks(outcome.err, "layer is missing");

    outcome = run_script(
        folder, "VK_IMPLICIT_LAYER_PATH=/mine ./link record printenv VK_IMPLICIT_LAYER_PATH");
    assert_string_equal(outcome.out,
                        test_format("%s/share/vulkan/implicit_layer.d:/mine\n", folder));
}

static void output_is_named_by_option_variable_or_default(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"exec \"$0\" record", "gpuzone-true-", ".gpuz"},
        {"GPUZONE_OUTPUT=./ exec \"$0\" record", "gpuzone-true-", ".gpuz"},
        {"GPUZONE_OUTPUT=%%p-%p% exec \"$0\" record", "%p-", "%"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *folder = scratch_folder();
        struct outcome outcome = run_script(folder, test_format("%s /bin/true", cases[i][0]));
        assert_string_equal(names_in(folder),
                            test_format("%s%d%s\n", cases[i][1], outcome.pid, cases[i][2]));
    }

    const char *folder = scratch_folder();
    struct outcome outcome = run_script(
        folder, "mkdir \"it's %p\" && cd it* && echo old > out.gpuz && GPUZONE_OUTPUT=other "
                "\"$0\" record -fo \"../it's %p/out.gpuz\" '" TEST_PROGRAM "' zones 4");
    assert_recorded(test_format("%s/it's %%p", folder), 1, 4);
    assert_contains(outcome.err, "view '../it'\\''s %p/out.gpuz'\n");
}

static void program_inherits_signals_and_descriptors_unchanged(void **state)
{
    (void)state;
    static const char *const probes[] = {"grep -E '^Sig(Blk|Ign)' /proc/self/status",
                                         "ls /proc/self/fd"};
    static const char *const settings[] = {
        "env", "exec 7</dev/null <&- 2>&-; env --ignore-signal=CHLD,HUP,INT --block-signal=TERM"};
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        for (size_t j = 0; j < COUNT_OF(settings); j++) {
            const char *folder = scratch_folder();
            struct outcome bare = run_script(folder, test_format("%s %s", settings[j], probes[i]));
            struct outcome traced = run_script(
                folder, test_format("%s \"$0\" record -o out.gpuz %s", settings[j], probes[i]));
            assert_status(&traced, 0);
            assert_true(bare.out_size > 0);
            assert_string_equal(traced.out, bare.out);
            assert_recorded(folder, 0, 0);
        }
    }
}

static void killed_program_leaves_its_zones(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    struct outcome outcome = record_script(folder, "exec \"$0\" zones 5000 raise 9");
    assert_status(&outcome, 128 + SIGKILL);
    assert_int_equal(outcome.signal, 0);
    assert_contains(outcome.err, "ended by signal 9");
    assert_recorded(folder, 1, 5000);
}

static void signals_end_the_program_and_leave_a_whole_trace(void **state)
{
    (void)state;
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < 2 * COUNT_OF(signals); i++) {
        int number = signals[i / 2];
        const char *folder = scratch_folder();
        struct command command =
            recording(folder, "exec env --default-signal \"$0\" zones 100 wait ready");
        struct process process = command_start(&command);
        await_pid_in(folder);
        kill(i % 2 ? process.pid : -process.pid, number);
        struct outcome outcome = process_wait(&process);
        assert_status(&outcome, 128 + number);
        assert_int_equal(outcome.signal, 0);
        assert_recorded(folder, 1, 100);
    }
}

static void signal_for_the_group_arrives_once(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    struct command command = recording(folder, "exec \"$0\" senders ready");
    struct process process = command_start(&command);
    await_pid_in(folder);
    /* The server, the program and the sentinel. */
    const char *children = test_format("/proc/%d/task/%d/children", process.pid, process.pid);
    while (count_occurrences(file_read(children, NULL), " ") < 3)
        usleep(1000);
    /* Held back, so that a second signal could not merge with the first. */
    kill(process.pid, SIGSTOP);
    kill(-process.pid, SIGUSR1);
    while (!*file_read(process.out_path, NULL))
        usleep(1000);
    kill(process.pid, SIGUSR2);
    kill(process.pid, SIGCONT);
    assert_string_equal(process_wait(&process).out, "direct\n");
}

static void ctrl_c_on_a_terminal_leaves_a_whole_trace(void **state)
{
    (void)state;
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_true(terminal >= 0 && unlockpt(terminal) == 0);
    const char *folder = scratch_folder();
    struct command command = script_in(
        folder,
        test_format("setsid -wc env --default-signal \"$0\" record -o out.gpuz '%s' zones 9 "
                    "wait ready <> %s",
                    TEST_PROGRAM, ptsname(terminal)));
    struct process process = command_start(&command);
    await_pid_in(folder);
    assert_int_equal(write(terminal, "\003", 1), 1);
    struct outcome outcome = process_wait(&process);
    close(terminal);
    assert_status(&outcome, 128 + SIGINT);
    assert_recorded(folder, 1, 9);
}

static void daemon_is_named_and_not_waited_for(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    struct outcome outcome = record_script(
        folder, "(setsid \"$0\" zones 30 wait ready &); until test -s ready; do sleep 0.02; done");
    pid_t daemon = await_pid_in(folder);
    assert_int_equal(kill(daemon, SIGKILL), 0);
    assert_status(&outcome, 0);
    assert_contains(outcome.err, test_format("cli_program (pid %d) is still running", daemon));
    assert_recorded(folder, 1, 30);
}

/* There `record` is process 1, and so is the first process that the outer /proc shows. */
static void only_descendants_are_named_where_proc_is_an_outer_namespaces(void **state)
{
    (void)state;
    struct command command = script_in(
        scratch_folder(), "unshare -rpf --mount-proc true || exit 77; "
                          "unshare -rpf --mount-proc sh -c 'tail -f /dev/null & "
                          "unshare -pf \"$0\" record -o out.gpuz sh -c \"sleep 60 &\"' \"$0\"");
    const struct outcome outcome = command_run(&command);
    if (outcome.status == 77)
        skip();
    assert_int_equal(count_occurrences(outcome.err, "is still running"), 1);
    assert_lacks(outcome.err, "tail (pid");
}

static void stopped_daemon_is_not_waited_for(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    struct outcome outcome = record_script(
        folder, "(setsid \"$0\" wait ready &); until test -s ready; do sleep 0.02; done; "
                "kill -STOP $(<ready); while grep -qv ') T ' /proc/$(<ready)/task/*/stat; do sleep "
                "0.02; done");
    pid_t daemon = await_pid_in(folder);
    assert_int_equal(kill(daemon, SIGKILL), 0);
    assert_status(&outcome, 0);
    assert_contains(outcome.err, test_format("(pid %d) is still running", daemon));
    assert_contains(outcome.err, "1 CPU zone,");
}

/* The folder that the messages name, moved into `folder` as `kept`. */
static void fetch_kept_parts(const char *folder, const char *messages)
{
    static const char lead[] = "is kept in ";
    assert_contains(messages, lead);
    const char *path = strstr(messages, lead) + strlen(lead);
    run_program("mv", test_format("%.*s", (int)strcspn(path, "\n"), path),
                test_format("%s/kept", folder));
}

static void part_that_cannot_be_joined_is_kept(void **state)
{
    (void)state;
    const char *folder = scratch_folder();
    struct outcome outcome = record_script(
        folder, "\"$0\" zones 2; echo 'this is not a trace at all' > \"$GPUZONE_OUTPUT/bad.gpuz\"");
    assert_status(&outcome, 0);
    assert_contains(outcome.err, "bad.gpuz is left out");
    assert_contains(outcome.err, "2 CPU zones");
    assert_lacks(outcome.err, "nothing was lost");
    fetch_kept_parts(folder, outcome.err);
    assert_string_equal(run_script(folder, "ls kept").out, "bad.gpuz\n");
}

static void parts_are_kept_if_the_output_cannot_be_written(void **state)
{
    (void)state;
    static const char *const obstacles[][2] = {
        {"echo mine > out.gpuz", "out.gpuz exists"},
        {"prlimit --pid $PPID --fsize=4096", "File too large"},
    };
    /* So many zones that the headers of their blocks alone are past the limit. */
    for (size_t i = 0; i < COUNT_OF(obstacles); i++) {
        const char *folder = scratch_folder();
        struct outcome outcome =
            record_script(folder, test_format("\"$0\" zones 300000; %s", obstacles[i][0]));
        assert_status(&outcome, 2);
        assert_contains(outcome.err, obstacles[i][1]);
        fetch_kept_parts(folder, outcome.err);
        assert_lacks(names_in(folder), ".gpuzone-");
        outcome = run_script(folder, "cat out.gpuz; \"$0\" convert kept/*.gpuz -o - "
                                     "--format jsonl | grep -c cpu_zone");
        assert_string_equal(outcome.out, i == 0 ? "mine\n300000\n" : "300000\n");
    }
}

static void empty_trace_comes_with_its_reason(void **state)
{
    (void)state;
    assert_contains(record_script(scratch_folder(), "true").err, "the program used no GPU API");

    struct command command = recording(scratch_folder(), "\"$0\" zones 1");
    command_set(&command, "GPUZONE_DISABLE", "1");
    assert_contains(command_run_ok(&command).err, "no GPU work: GPUZONE_DISABLE is set");
}

static void trace_without_gpu_work_comes_with_its_reason(void **state)
{
    (void)state;
    for (uint64_t lost = 0; lost <= 1; lost++) {
        const char *folder = scratch_folder();
        struct builder *builder = builder_create(test_format("%s/part.gpuz", folder));
        struct builder_source *process = builder_process(builder, 1, "game", 1000);
        builder_zone(builder_thread(process, 1, "main"), "vkAllocateMemory", 1100, 1200);
        builder_loss(process, LOSS_NO_TIMESTAMPS, lost);
        builder_stop(process, 2000);
        builder_close(builder);
        const char *summary = record_script(folder, "mv part.gpuz \"$GPUZONE_OUTPUT\"").err;
        assert_contains(summary, lost ? "game (pid 1) used Vulkan, but none of its work was timed"
                                      : "game (pid 1) used a Vulkan device, but");
        assert_contains(summary, lost ? "lost 1 (no_timestamps)" : "nothing was lost");
    }
}

static const char *summary_of_frames(const char *const *series, size_t count)
{
    const char *folder = scratch_folder();
    struct builder *builder = builder_create(test_format("%s/part.gpuz", folder));
    struct builder_source *process = builder_process(builder, 1, "game", 1000);
    builder_zone(builder_thread(process, 1, "main"), "vkQueueSubmit", 1010, 1020);
    for (size_t i = 0; i < 3 * count; i++)
        builder_frame(process, series[i % count], 1100 + 10 * (int64_t)i);
    builder_stop(process, 2000);
    builder_close(builder);
    struct command command = recording(folder, "mv part.gpuz \"$GPUZONE_OUTPUT\"");
    command_set(&command, "GPUZONE_FRAMES", "2-3");
    return command_run_ok(&command).err;
}

static void second_window_adds_no_frames_to_the_summary(void **state)
{
    (void)state;
    const char *summary = summary_of_frames((const char *[]){"present", "present 2"}, 2);
    assert_contains(summary, " 3 frames,");
    assert_contains(summary, "the frames of `present`; other series have 3 more");
    assert_lacks(summary, "no frames to count");
}

static void frame_range_without_frames_warns(void **state)
{
    (void)state;
    const char *summary = summary_of_frames(NULL, 0);
    assert_contains(summary, "--frames had no frames to count");
    assert_contains(summary, "VK_EXT_frame_boundary");
    assert_contains(summary, "--step");
    assert_contains(summary_of_frames((const char *[]){"audio"}, 1), "no frames to count");

    struct command command = {.folder = scratch_folder()};
    command_add(&command, path_of_gpuzone(), "record", "--frames", "5", "--", TEST_PROGRAM, "zones",
                "1");
    summary = command_run_ok(&command).err;
    assert_contains(summary, "--frames had no frames to count");
    assert_lacks(summary, "VK_EXT_frame_boundary");
    assert_lacks(record_script(scratch_folder(), "\"$0\" zones 1").err, "no frames to count");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(process_tree_ends_in_one_file),
        cmocka_unit_test(nothing_runs_if_the_output_or_a_setting_is_bad),
        cmocka_unit_test(options_reach_the_program_as_variables),
        cmocka_unit_test(values_are_taken_as_people_type_them),
        cmocka_unit_test(trace_goes_to_standard_output_and_the_programs_text_does_not),
        cmocka_unit_test(layer_is_sought_beside_the_real_executable),
        cmocka_unit_test(output_is_named_by_option_variable_or_default),
        cmocka_unit_test(program_inherits_signals_and_descriptors_unchanged),
        cmocka_unit_test(killed_program_leaves_its_zones),
        cmocka_unit_test(signals_end_the_program_and_leave_a_whole_trace),
        cmocka_unit_test(signal_for_the_group_arrives_once),
        cmocka_unit_test(ctrl_c_on_a_terminal_leaves_a_whole_trace),
        cmocka_unit_test(daemon_is_named_and_not_waited_for),
        cmocka_unit_test(only_descendants_are_named_where_proc_is_an_outer_namespaces),
        cmocka_unit_test(stopped_daemon_is_not_waited_for),
        cmocka_unit_test(part_that_cannot_be_joined_is_kept),
        cmocka_unit_test(parts_are_kept_if_the_output_cannot_be_written),
        cmocka_unit_test(empty_trace_comes_with_its_reason),
        cmocka_unit_test(trace_without_gpu_work_comes_with_its_reason),
        cmocka_unit_test(second_window_adds_no_frames_to_the_summary),
        cmocka_unit_test(frame_range_without_frames_warns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
