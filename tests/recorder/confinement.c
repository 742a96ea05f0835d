/* Under `record`, a program may confine itself as it likes, and is still recorded. */
#include "tests/recorder/subject.h"
#include "tests/recorder/tally.h"
#include "tests/support/timeline.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FRAMES_WORK 300000L
#define WORKERS_WORK 800000L

static void skip_unless_root(void)
{
    if (geteuid() != 0)
        test_skip("changing users, roots and mounts needs root");
}

/* Where any user can run it. */
static const char *program_path(void)
{
    static const char *path;
    if (!path) {
        const char *folder = scratch_folder();
        path = test_format("%s/confined", folder);
        assert_int_equal(
            run_program("cp", path_in_build("tests/bin/recorder_confined"), path).status, 0);
        for (const char *end = path + 1; (end = strchr(end, '/')); end++) {
            const char *above = test_format("%.*s", (int)(end - path), path);
            if (strstr(above, "gpuzone"))
                chmod(above, 0755);
        }
    }
    return path;
}

struct run {
    struct outcome outcome;
    struct tally tally;
    const char *trace;
};

/* SELF among the steps stands for the program. Each run is tried untraced first. */
static struct run run_steps(const char *steps, const char *keep)
{
    struct run run = {.trace = scratch_path("trace.gpuz")};
    struct command alone = {.folder = scratch_folder()}, recorded = alone;
    command_add(&recorded, path_of_gpuzone(), "record", "-o", run.trace, "--");
    command_set(&recorded, "GPUZONE_KEEP", keep);
    char *words = test_keep(strdup(test_format("SELF %s", steps)));
    for (const char *word; (word = strsep(&words, " "));) {
        word = strcmp(word, "SELF") == 0 ? program_path() : word;
        command_add(&alone, word);
        command_add(&recorded, word);
    }
    command_run_ok(&alone);
    run.outcome = command_run_ok(&recorded);
    run.tally = tally_trace(run.trace);
    return run;
}

static struct run assert_recorded(const char *steps, uint64_t work)
{
    const struct run run = run_steps(steps, NULL);
    assert_zones(&run.tally, "work", work, 0);
    assert_string_equal(run.tally.losses, "");
    assert_string_equal(run.tally.warnings, "");
    assert_contains(run.outcome.err, "nothing was lost");
    return run;
}

static void a_filter_that_kills_meets_no_call_of_ours(void **state)
{
    (void)state;
    assert_recorded("filter frames", FRAMES_WORK);
    const struct run run =
        assert_recorded("hire frames filter workers frames", 2 * FRAMES_WORK + WORKERS_WORK);
    assert_int_equal(count_occurrences(run.tally.thread_names, "worker\n"), 40);
    assert_int_equal(run.tally.frames, 20);
}

static void nor_does_one_that_no_import_foretold(void **state)
{
    (void)state;
    const char *program = path_in_build("tests/bin/recorder_unforetold");
    assert_recorded(test_format("exec %s frames hire filter workers frames", program),
                    2 * FRAMES_WORK + WORKERS_WORK);
}

static void a_filtered_thread_still_shows_when_it_slept(void **state)
{
    (void)state;
    const char *trace = assert_recorded("filter frames", FRAMES_WORK).trace;
    const char *lines = scratch_path("lines.jsonl");
    struct outcome all = run_gpuzone("convert", trace, "-o", lines, "--name", "nothing");
    assert_status(&all, 0);
    struct timeline timeline = timeline_read_jsonl(lines);
    int64_t sleeps = 0, off_core_ns = 0;
    timeline_each (time, &timeline, .type = "thread_time") {
        sleeps += event_integer(time, "sleeps");
        off_core_ns += event_duration_ns(time) - event_integer(time, "cpu_ns");
    }
    assert_true(sleeps > 0 && off_core_ns >= 19000000);
    timeline_free(&timeline);
}

static void a_child_may_filter_before_its_first_event(void **state)
{
    (void)state;
    assert_recorded("fork close filter frames", FRAMES_WORK);
    assert_recorded("filter_for_exec exec SELF hire workers frames", FRAMES_WORK + WORKERS_WORK);
}

static void a_child_born_under_a_filter_is_named(void **state)
{
    (void)state;
    const struct run run = run_steps("frames filter fork frames", NULL);
    assert_zones(&run.tally, "work", FRAMES_WORK, 0);
    assert_contains(run.outcome.err, "was not recorded: it was forked under a seccomp filter");
    assert_lacks(run.outcome.err, "nothing was lost");
}

static void threads_that_a_shut_pool_has_no_room_for_are_counted(void **state)
{
    (void)state;
    const struct run run = run_steps("frames hire close filter workers frames", NULL);
    const int64_t kept = (int64_t)tally_zones(&run.tally, "work", 0).finished;
    const char *loss = strstr(run.tally.losses, "out_of_memory ");
    const int64_t lost_edges = loss ? number_in(loss + strlen("out_of_memory "), 0) : 0;
    assert_int_equal(run.tally.frames, 20);
    assert_true(kept >= 2 * FRAMES_WORK);
    assert_true(kept + lost_edges >= 2 * FRAMES_WORK + WORKERS_WORK);
}

static void namespaces_can_be_entered(void **state)
{
    (void)state;
    skip_unless_root();
    assert_recorded("frames namespaces frames", 2 * FRAMES_WORK);
    const struct run run =
        assert_recorded("namespaces fork hire filter workers frames", FRAMES_WORK + WORKERS_WORK);
    assert_int_equal(count_occurrences(run.tally.thread_names, "worker\n"), 40);
}

/* $0 is the command, and $1 the program. */
static struct tally assert_script_records(const char *script, uint64_t work)
{
    skip_unless_root();
    struct command command = {.folder = scratch_folder()};
    command_add(&command, "sh", "-c", script, path_of_gpuzone(), program_path());
    command_set(&command, "GPUZONE_OUTPUT", "out.gpuz");
    assert_contains(command_run_ok(&command).err, "nothing was lost");
    const struct tally tally = tally_trace(test_format("%s/out.gpuz", command.folder));
    assert_zones(&tally, "work", work, 0);
    return tally;
}

static void a_sandbox_may_hide_shared_memory_or_proc(void **state)
{
    (void)state;
    assert_script_records("\"$0\" record unshare -m sh -c 'mount -t tmpfs none /dev/shm; "
                          "\"$0\" filter frames' \"$1\"",
                          FRAMES_WORK);
    /* The three have the same process id, and only one has a filter. */
    const struct tally three = assert_script_records(
        "\"$0\" record sh -c 'for steps in \"frames frames\" \"filter frames\" "
        "frames; do unshare -mpf sh -c \"mount -t tmpfs none /proc; exec $0 "
        "$steps\" & done; wait' \"$1\"",
        4 * FRAMES_WORK);
    assert_int_equal(three.processes, 3);
    assert_script_records("unshare -pf \"$0\" record \"$1\" filter frames", FRAMES_WORK);
}

static void a_small_shared_memory_is_left_to_the_program(void **state)
{
    (void)state;
    assert_script_records(
        "unshare -m sh -c 'mount -t tmpfs -o size=4M none /dev/shm; \"$0\" record \"$1\" hire "
        "workers fork exec /bin/dd if=/dev/zero of=/dev/shm/own bs=1k count=3900' \"$0\" \"$1\"",
        WORKERS_WORK);
}

static void a_time_namespace_keeps_its_own_clock(void **state)
{
    (void)state;
    const int64_t lead_ns = 1000 * (int64_t)1000000000, before_ns = now_ns();
    const struct tally tally = assert_script_records(
        "\"$0\" record unshare -Tf --monotonic 1000 \"$1\" filter frames", FRAMES_WORK);
    assert_in_range(tally.start_ns, before_ns + lead_ns, now_ns() + lead_ns);
    assert_in_range(tally.last_frame_end_ns, tally.start_ns + 19000000, now_ns() + lead_ns);
}

static void rights_and_files_can_be_given_up(void **state)
{
    (void)state;
    skip_unless_root();
    assert_recorded("hire close chroot setuid workers", WORKERS_WORK);
    assert_recorded("setuid fork frames", FRAMES_WORK);
    assert_recorded("setuid exec SELF frames", FRAMES_WORK);
    assert_recorded("fork chroot setuid filter frames", FRAMES_WORK);
}

static void a_child_born_in_a_chroot_is_named(void **state)
{
    (void)state;
    skip_unless_root();
    const struct run run = run_steps("chroot fork frames", NULL);
    assert_contains(run.outcome.err, "was not recorded: it could open neither its pool");
    assert_lacks(run.outcome.err, "nothing was lost");
}

static void a_flight_recorder_outlasts_setuid(void **state)
{
    (void)state;
    skip_unless_root();
    const struct run run = run_steps("setuid frames frames frames frames frames", "1M");
    assert_string_equal(run.tally.losses, "");
    assert_int_equal(run.tally.last_frame_number, 50);
    assert_in_range(run.tally.frames, 1, 30);
}

/* The stranger knows all that the program's environment says, and the program goes on meanwhile. */
static void another_user_can_neither_read_nor_add(void **state)
{
    (void)state;
    skip_unless_root();
    static const char script[] =
        "mkfifo go; { read -r _ <go; . ./variables; setpriv --reuid 4242 --regid 4242 "
        "--clear-groups sh -c '\"$0\" frames; cat \"${__GPUZONE_MAILBOX%/*:*}\"/2.pool "
        "\"$GPUZONE_OUTPUT\"*; ls \"${__GPUZONE_MAILBOX%/*:*}\"' \"$1\" >stolen; echo >go; } & "
        "\"$0\" record -o out.gpuz -- sh -c '\"$0\" frames; \"$1\" hangs >ready & "
        "until test -s ready; do sleep 0.01; done; export -p >variables; echo >go; read -r _ <go; "
        "kill $!; wait' \"$1\" \"$2\"";
    struct command command = {.folder = scratch_folder()};
    command_add(&command, "sh", "-c", script, path_of_gpuzone(), program_path(),
                path_in_build("tests/bin/recorder_subject"));
    const struct outcome outcome = command_run_ok(&command);
    assert_contains(outcome.err, "2.pool: Permission denied");
    assert_contains(outcome.err, "not recording");
    assert_int_equal(file_size(test_format("%s/stolen", command.folder)), 0);
    assert_int_equal(tally_trace(test_format("%s/out.gpuz", command.folder)).processes, 2);
}

/* Syncing makes the pool's pages clean, so that the next write to each needs new space. */
static void a_full_copy_on_write_disk_raises_no_signal(void **state)
{
    (void)state;
    skip_unless_root();
    static const char script[] =
        "truncate -s 32M image && mkfs.btrfs -qM image >/dev/null && mkdir disk && "
        "mount -o loop image disk || exit 77; mount -t tmpfs none /dev/shm; "
        "export GPUZONE=1 GPUZONE_OUTPUT=disk/trace.gpuz; "
        "\"$0\" ends_by kill; \"$1\" stats disk/trace.gpuz >stats; rm disk/*; "
        "mkfifo go; \"$0\" resumes <go >ready & exec 3>go; "
        "until test -s ready; do sleep 0.01; done; "
        "for size in 1M 4k 4k; do dd if=/dev/zero bs=$size >>disk/filler 2>/dev/null; sync -f "
        "disk; "
        "done; echo >&3; wait $!; echo status $?; rm disk/*; sync -f disk; \"$0\" handlers; "
        "ls /dev/shm";
    struct command command = {.folder = scratch_folder()};
    command_add(&command, "unshare", "--mount", "sh", "-c", script,
                path_in_build("tests/bin/recorder_subject"), path_of_gpuzone());
    const struct outcome outcome = command_run(&command);
    if (outcome.status == 77)
        test_skip("btrfs cannot be mounted here");
    assert_contains(file_read(test_format("%s/stats", command.folder), NULL), "last words");
    assert_contains(outcome.err, "No space left on device");
    assert_string_equal(outcome.out, "status 7\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_filter_that_kills_meets_no_call_of_ours),
        cmocka_unit_test(nor_does_one_that_no_import_foretold),
        cmocka_unit_test(a_filtered_thread_still_shows_when_it_slept),
        cmocka_unit_test(a_child_may_filter_before_its_first_event),
        cmocka_unit_test(a_child_born_under_a_filter_is_named),
        cmocka_unit_test(threads_that_a_shut_pool_has_no_room_for_are_counted),
        cmocka_unit_test(namespaces_can_be_entered),
        cmocka_unit_test(a_sandbox_may_hide_shared_memory_or_proc),
        cmocka_unit_test(a_small_shared_memory_is_left_to_the_program),
        cmocka_unit_test(a_time_namespace_keeps_its_own_clock),
        cmocka_unit_test(rights_and_files_can_be_given_up),
        cmocka_unit_test(a_child_born_in_a_chroot_is_named),
        cmocka_unit_test(a_flight_recorder_outlasts_setuid),
        cmocka_unit_test(another_user_can_neither_read_nor_add),
        cmocka_unit_test(a_full_copy_on_write_disk_raises_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
