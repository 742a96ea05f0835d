/* The commands on a running `record`, by the name that it was given. */
#include "tests/live/following.h"

#include "cli/record/parts_folder.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* The parts lie where no reader's TMPDIR leads. */
static struct puppet start_with_frames(struct command command, const char *path, unsigned frames)
{
    command_set(&command, "TMPDIR", scratch_folder());
    const struct puppet puppet = puppet_start(command);
    puppet_order(&puppet, test_format("frames %u", frames));
    struct parts_note note;
    while (!parts_note_find(path, &note) || !note.is_running) {
        parts_note_free(&note);
        pause_between_looks();
    }
    parts_note_free(&note);
    struct open_recording *recording = recording_open(path, &everything);
    AWAIT(recording, census.frames == frames);
    recording_close(recording);
    return puppet;
}

static size_t frames_in(const char *folder, const char *name)
{
    struct command command = {.folder = folder};
    command_add(&command, path_of_gpuzone(), "frames", "--csv", name);
    return count_occurrences(command_run_ok(&command).out, "\n") - 1;
}

static void every_command_reads_it(void **state)
{
    (void)state;
    const char *path = scratch_path("run.gpuz"), *merged = scratch_path("merged.gpuz"),
               *copy = scratch_path("copy.gpuz");
    const struct puppet puppet = start_with_frames(record_command("-o", path), path, 30);
    const char *const commands[][6] = {{"stats", path},
                                       {"explain", path},
                                       {"shaders", path},
                                       {"diff", path, path},
                                       {"report", path, "-o", scratch_path("run.html")},
                                       {"convert", path, "-o", scratch_path("run.pftrace")},
                                       {"convert", path, "-o", copy},
                                       {"merge", path, "-o", merged}};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct command command = {0};
        command_add(&command, path_of_gpuzone());
        command_add_list(&command, commands[i]);
        const struct outcome outcome = command_run_ok(&command);
        assert_contains(outcome.err, "still being written");
        assert_lacks(outcome.err, "did not stop");
        assert_lacks(outcome.out, "crash");
    }
    for (const char *const *saved = (const char *[]){copy, merged, NULL}; *saved; saved++) {
        census = census_of(input_open(*saved));
        assert_true(census.frames == 30 && !census.crashed_processes && !census.lost);
    }
    assert_false(file_exists(path));
    assert_int_equal(puppet_finish(&puppet).status, 0);
}

static void any_spelling_leads_to_it_and_not_to_the_old_file(void **state)
{
    (void)state;
    const char *folder = scratch_folder(), *path = test_format("%s/run.gpuz", folder);
    const char *elsewhere = scratch_folder();
    assert_int_equal(symlink(folder, test_format("%s/folder", elsewhere)), 0);
    assert_int_equal(symlink(path, test_format("%s/link", elsewhere)), 0);
    struct command command = record_command("-f", "-o", "./run.gpuz");
    command.folder = folder;
    for (unsigned frames = 3; frames <= 4; frames++) {
        const struct puppet puppet = start_with_frames(command, path, frames);
        assert_int_equal(frames_in(folder, "run.gpuz"), frames);
        assert_int_equal(
            frames_in("/", test_format("%s//../%s/run.gpuz", folder + 1, path_name(folder))),
            frames);
        assert_int_equal(frames_in(elsewhere, "folder/run.gpuz"), frames);
        assert_int_equal(frames_in(elsewhere, "link"), frames);
        assert_int_equal(run_gpuzone("stats", test_format("%s/run.gpuz", elsewhere)).status, 2);
        assert_string_equal(run_program("ls", "-A", folder).out, frames == 3 ? "" : "run.gpuz\n");
        assert_int_equal(puppet_finish(&puppet).status, 0);
        assert_string_equal(run_gpuzone("stats", path).err, "");
    }
}

static void the_default_name_leads_to_it(void **state)
{
    (void)state;
    struct command command = record_command("--name", "default");
    command.folder = scratch_folder();
    const struct puppet puppet = puppet_start(command);
    puppet_order(&puppet, "frames 5");
    const char *name = test_format("gpuzone-live_puppet-%d.gpuz", puppet.process.pid);
    struct open_recording *recording =
        recording_open(test_format("%d", puppet.process.pid), &everything);
    AWAIT(recording, census.frames == 5);
    assert_string_equal(status.name, name);
    assert_int_equal(frames_in(command.folder, name), 5);
    recording_close(recording);
    puppet_finish(&puppet);
}

static void the_parts_of_a_killed_record_keep_the_name_until_the_next_takes_it(void **state)
{
    (void)state;
    const char *path = scratch_path("run.gpuz");
    const struct puppet puppet = start_with_frames(record_command("-o", path), path, 5);
    struct open_recording *recording = recording_open(path, &everything);
    assert_int_equal(kill(puppet.process.pid, SIGKILL), 0);
    process_wait(&puppet.process);
    puppet_order(&puppet, "frames 2");
    AWAIT(recording, census.frames == 7 || !status.is_live);
    assert_true(status.is_live);
    assert_int_equal(status.pid, census.last_pid);
    puppet_order(&puppet, "end");
    AWAIT(recording, !status.is_live);
    assert_true(census.frames == 7 && !status.has_crashed);
    recording_close(recording);
    fclose(puppet.orders);
    assert_int_equal(frames_in(NULL, path), 7);
    assert_contains(run_gpuzone("stats", path).err, "record did not finish it");
    struct parts_note note;
    assert_true(parts_note_find(path, &note));
    const char *folder = test_format("%s", note.folder);
    parts_note_free(&note);
    file_write(test_format("%s/spoilt.gpuz", folder), (char[256]){0}, 256);
    assert_contains(run_gpuzone("stats", path).err, "spoilt.gpuz is left out");

    const struct puppet next = start_with_frames(record_command("-o", path), path, 1);
    assert_contains(puppet_finish(&next).err, test_format("its parts stay in %s", folder));
    assert_int_equal(remove(path), 0);
    assert_contains(run_gpuzone("stats", path).err, "No such file");
}

static void a_file_that_a_killed_record_hides_is_mentioned(void **state)
{
    (void)state;
    const char *path = scratch_path("run.gpuz");
    file_write(path, "old", 3);
    const struct puppet puppet = start_with_frames(record_command("-f", "-o", path), path, 5);
    struct open_recording *recording = recording_open(path, &everything);
    assert_int_equal(kill(puppet.process.pid, SIGKILL), 0);
    process_wait(&puppet.process);
    puppet_order(&puppet, "end");
    AWAIT(recording, !status.is_live);
    recording_close(recording);
    fclose(puppet.orders);
    assert_contains(run_gpuzone("stats", path).err, "the older file of that name");
}

static void a_folder_that_others_could_have_written_is_not_believed(void **state)
{
    (void)state;
    const char *path = scratch_path("run.gpuz");
    const struct puppet puppet = start_with_frames(record_command("-o", path), path, 5);
    struct parts_note note;
    assert_true(parts_note_find(path, &note));
    assert_int_equal(chmod(note.folder, 0777), 0);
    assert_contains(run_gpuzone("stats", path).err, "No such file");
    assert_int_equal(chmod(note.folder, 0700), 0);
    /* Only root can give a folder away. */
    if (chown(note.folder, geteuid() + 1, (gid_t)-1) == 0) {
        assert_contains(run_gpuzone("stats", path).err, "No such file");
        assert_int_equal(chown(note.folder, geteuid(), (gid_t)-1), 0);
    }
    assert_int_equal(frames_in(NULL, path), 5);
    puppet_finish(&puppet);
    assert_false(file_exists(note.folder));
    parts_note_free(&note);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_reads_it),
        cmocka_unit_test(any_spelling_leads_to_it_and_not_to_the_old_file),
        cmocka_unit_test(the_default_name_leads_to_it),
        cmocka_unit_test(the_parts_of_a_killed_record_keep_the_name_until_the_next_takes_it),
        cmocka_unit_test(a_file_that_a_killed_record_hides_is_mentioned),
        cmocka_unit_test(a_folder_that_others_could_have_written_is_not_believed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
