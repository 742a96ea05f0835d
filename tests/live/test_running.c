/* Following a program while it forks, crashes, rotates its trace and ends. */
#include "tests/live/following.h"

#include <unistd.h>

static struct open_recording *open_pid(long pid)
{
    return recording_open(test_format("%ld", pid), &everything);
}

static struct command alone_command(const char *path)
{
    struct command command = {0};
    command_set(&command, "GPUZONE", "1");
    command_set(&command, "GPUZONE_OUTPUT", path);
    command_add(&command, PUPPET);
    return command;
}

/* recording_open() waits for a recording only briefly, and this machine may be busy. */
static struct open_recording *await_pid(long pid)
{
    struct open_recording *recording;
    while (!(recording = open_pid(pid)))
        pause_between_looks();
    return recording;
}

static void it_goes_from_no_part_through_forks_and_a_crash_to_the_joined_file(void **state)
{
    (void)state;
    const char *path = scratch_path("run.gpuz");
    struct command command = {0};
    command_add(&command, path_of_gpuzone(), "record", "-o", path, "--", "sh", "-c",
                "read -r go <\"$1\" && exec \"$0\" \"$1\"", PUPPET);
    const struct puppet puppet = puppet_start(command);
    struct open_recording *recording = await_pid(puppet.process.pid);
    look(recording);
    assert_true(status.is_live && status.pid == puppet.process.pid && !status.end_ns &&
                !census.processes);

    puppet_order(&puppet, "go\nframes 10");
    AWAIT(recording, census.frames == 10);
    const int64_t origin_ns = status.origin_ns;
    for (long *pid = (long[]){census.last_pid, getpid(), 0}; *pid; pid++) {
        struct open_recording *same = open_pid(*pid);
        look(same);
        assert_true(census.frames == 10 && status.origin_ns == origin_ns);
        assert_string_equal(status.name, "run.gpuz");
        recording_close(same);
    }

    puppet_order(&puppet, "child 5");
    AWAIT(recording, census.frames == 15);
    assert_true(census.processes == 2 && !status.has_crashed);
    puppet_order(&puppet, "crashing-child 5");
    AWAIT(recording, status.has_crashed);
    assert_true(status.is_live && census.frames == 20 && census.crashed_processes == 1);

    puppet_order(&puppet, "frames 1");
    assert_int_equal(puppet_finish(&puppet).status, 0);
    look(recording);
    assert_true(!status.is_live && !status.pid && census.frames == 21 && !census.lost);
    struct input *joined = input_open(path);
    assert_true(status.origin_ns == origin_ns && origin_ns == input_start_ns(joined));
    assert_true(status.end_ns == input_end_ns(joined) && status.settled_ns == status.end_ns);
    input_close(joined);
    recording_close(recording);
}

static void what_is_open_is_unfinished_and_no_crash_until_there_is_one(void **state)
{
    (void)state;
    const char *path = scratch_path("run.gpuz");
    const struct puppet puppet = puppet_start(alone_command(path));
    struct open_recording *by_pid = await_pid(puppet.process.pid);
    struct open_recording *by_name = recording_open(path, &everything);
    puppet_order(&puppet, "frames 3\nhang");
    AWAIT(by_name, census.unfinished_zones && census.unfinished_frames && census.hung_gpu_zones);
    assert_true(status.is_live && status.pid == puppet.process.pid && !status.has_crashed);
    assert_true(census.frames == 3 && !census.crashed_processes && !census.lost);

    /* These frames are only in the pool. */
    puppet_order(&puppet, "frames 4\ncrash");
    assert_int_equal(puppet_finish(&puppet).status, 137);
    look(by_name);
    assert_true(!status.is_live && status.has_crashed && census.frames == 7 && census.lost == 1);
    assert_int_equal(census_of(recording_frames(by_name, INT64_MIN)).frames, 7);
    look(by_pid);
    assert_true(!status.is_live && status.has_crashed && census.frames == 7);
    recording_close(by_name);
    recording_close(by_pid);
}

static void assert_rotation_is_followed(struct command command)
{
    command_set(&command, "GPUZONE_KEEP", "1M");
    const struct puppet puppet = puppet_start(command);
    struct open_recording *recording = await_pid(puppet.process.pid);
    struct open_recording *idle = recording_open_again(recording);
    puppet_order(&puppet, "frames 1");
    AWAIT(recording, census.frames == 1);
    const struct recording_status first = status;
    uint64_t frames = 1;
    for (int64_t start_ns = first.start_ns, turns = 0; turns < 2; start_ns = status.start_ns) {
        puppet_order(&puppet, "flushed-frames 20000");
        frames += 20000;
        AWAIT(recording, census.last_frame == frames);
        assert_true(status.is_live && !status.has_crashed && !census.lost);
        assert_true(status.origin_ns == first.origin_ns && status.start_ns >= start_ns);
        turns += status.start_ns > start_ns;
    }
    assert_true(census.frames < frames);
    /* One that has not refreshed still reads the file that it knew. */
    census_of(recording_window(idle, INT64_MIN, INT64_MAX));
    recording_close(idle);
    assert_int_equal(puppet_finish(&puppet).status, 0);
    look(recording);
    assert_true(!status.is_live && status.origin_ns == first.origin_ns &&
                census.last_frame == frames);
    recording_close(recording);
}

static void a_flight_recorder_moves_the_start_and_not_the_origin(void **state)
{
    (void)state;
    assert_rotation_is_followed(record_command("-o", scratch_path("run.gpuz")));
    assert_rotation_is_followed(alone_command(scratch_path("run.gpuz")));
}

static void a_recording_that_began_paused_is_live_and_empty(void **state)
{
    (void)state;
    const struct puppet puppet =
        puppet_start(record_command("--paused", "-o", scratch_path("run.gpuz")));
    struct open_recording *recording = await_pid(puppet.process.pid);
    AWAIT(recording, census.processes == 1);
    assert_true(status.is_live && !status.has_crashed && !census.frames && !census.lost);
    const int64_t origin_ns = status.origin_ns;
    assert_int_equal(run_gpuzone("resume", test_format("%d", status.pid)).status, 0);
    puppet_order(&puppet, "frames 5");
    AWAIT(recording, census.frames >= 4);
    assert_in_range(status.origin_ns, origin_ns - 1000000, origin_ns + 1000000);
    assert_int_equal(run_gpuzone("pause", test_format("%d", status.pid)).status, 0);
    AWAIT(recording, status.settled_ns == status.end_ns);
    assert_true(status.is_live);
    puppet_finish(&puppet);
    recording_close(recording);
}

static void a_recording_for_a_stream_outlasts_its_parts(void **state)
{
    (void)state;
    const struct puppet puppet = puppet_start(record_command("-o", "-"));
    struct open_recording *recording = await_pid(puppet.process.pid);
    puppet_order(&puppet, "frames 5");
    AWAIT(recording, census.frames == 5);
    puppet_order(&puppet, "frames 1");
    assert_int_equal(puppet_finish(&puppet).status, 0);
    look(recording);
    assert_true(!status.is_live && !status.has_crashed && census.frames == 6);
    recording_close(recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_goes_from_no_part_through_forks_and_a_crash_to_the_joined_file),
        cmocka_unit_test(what_is_open_is_unfinished_and_no_crash_until_there_is_one),
        cmocka_unit_test(a_flight_recorder_moves_the_start_and_not_the_origin),
        cmocka_unit_test(a_recording_that_began_paused_is_live_and_empty),
        cmocka_unit_test(a_recording_for_a_stream_outlasts_its_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
