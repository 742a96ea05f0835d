/* Whatever a process does, and however it ends, what it recorded is in the trace. */
#include "tests/recorder/subject.h"
#include "tests/recorder/tally.h"
#include "tests/support/timeline.h"
#include "tests/support/vulkan_stack.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static void assert_ending_is_whole(struct command command, const char *trace, int status)
{
    struct outcome run = command_run(&command);
    assert_status(&run, status);
    struct tally tally = tally_trace(trace);
    assert_zones(&tally, "work", 10000, 0);
    assert_zones(&tally, "last words", 0, 1);
    assert_int_equal(tally.frames, 1);
    assert_string_equal(tally.losses, "");
}

static void any_ending_keeps_every_event(void **state)
{
    (void)state;
    static const struct {
        const char *way;
        int status;
    } endings[] = {{"kill", 128 + SIGKILL},
                   {"segv", 128 + SIGSEGV},
                   {"abort", 128 + SIGABRT},
                   {"interrupt", 128 + SIGINT},
                   {"exit", 0},
                   {"exec", 0}};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const char *trace;
        struct command command = subject_command(&trace, "ends_by", endings[i].way);
        assert_ending_is_whole(command, trace, endings[i].status);
        command = subject_recorded(&trace, "ends_by", endings[i].way);
        assert_ending_is_whole(command, trace, endings[i].status);
        assert_int_equal(folder_entry_count(trace), 1);
    }
}

static void kill_storm_after(struct storm_counts *counts, const char *counts_path,
                             useconds_t delay_us, bool is_under_record)
{
    memset(counts, 0, sizeof *counts);
    const char *trace;
    struct command command =
        (is_under_record ? subject_recorded : subject_command)(&trace, "storm", counts_path);
    struct process process = command_start(&command);
    for (int waited = 0; !counts->threads[0].tid && waited < 300000; waited++)
        usleep(100);
    usleep(delay_us);
    assert_true(counts->threads[0].tid);
    kill((pid_t)counts->threads[0].tid, SIGKILL);
    assert_int_equal(process_wait(&process).status, 128 + SIGKILL);

    struct tally tally = tally_trace(trace);
    for (int i = 0; i < STORM_THREADS && counts->threads[i].tid; i++) {
        struct zone_count found = tally_zones(&tally, "work", (uint32_t)counts->threads[i].tid);
        assert_true(found.finished >= counts->threads[i].ended);
        assert_true(found.finished + found.unfinished <= counts->threads[i].about_to_begin);
    }
    assert_string_equal(tally.losses, "");
    unlink(trace);
    unlink(test_format("%s.pool", trace));
}

static void a_kill_at_any_moment_keeps_what_the_program_counted(void **state)
{
    (void)state;
    const char *path = scratch_path("counts");
    file_write(path, &(struct storm_counts){0}, sizeof(struct storm_counts));
    int descriptor = open(path, O_RDWR);
    struct storm_counts *counts =
        mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    assert_ptr_not_equal(counts, MAP_FAILED);
    unsigned short seed[3] = {1, 2, 3};
    for (int round = 0; round < (test_long() ? 2000 : 80); round++)
        kill_storm_after(counts, path, (useconds_t)(nrand48(seed) % (round % 20 ? 8000 : 120000)),
                         round % 3 == 2);
    munmap(counts, sizeof *counts);
    close(descriptor);
}

/* ThreadSanitizer cannot start a thread in a forked child. */
#ifndef __SANITIZE_THREAD__
static void children_and_daemons_get_traces_of_their_own(void **state)
{
    (void)state;
    const char *trace;
    struct command command = subject_recorded(&trace, "forks", NULL);
    command_run_ok(&command);
    struct tally tally = tally_trace(trace);
    assert_int_equal(tally.processes, 3);
    assert_zones(&tally, "work", 223, 0);
    assert_zones(&tally, "around the forks", 1, 0);
    /* Each child ends the zone that its parent began. */
    assert_string_equal(tally.losses, "unmatched_end 1\nunmatched_end 1\n");

    command = subject_command(&trace, "forks", NULL);
    command_run_ok(&command);
    tally = tally_trace(trace);
    assert_zones(&tally, "work", 200, 0);
    assert_string_equal(tally.losses, "");
}
#endif

static struct tally run_and_tally(const char *scenario, const char *argument)
{
    const char *trace;
    struct command command = subject_command(&trace, scenario, argument);
    command_set(&command, "SUBJECT_HANDLERS", "1");
    assert_string_equal(command_run_ok(&command).err, "");
    assert_int_equal(folder_entry_count(trace), 1);
    struct tally tally = tally_trace(trace);
    assert_string_equal(tally.losses, "");
    assert_string_equal(tally.warnings, "");
    return tally;
}

static void thousands_of_threads_lose_nothing(void **state)
{
    (void)state;
    struct tally tally = run_and_tally("short_threads", "5000");
    assert_zones(&tally, "work", 10000, 0);
    tally = run_and_tally("live_threads", "1000");
    assert_zones(&tally, "alive", 1000, 0);
    assert_zones(&tally, "work", 2000, 0);
}

static void constructors_destructors_and_exit_handlers_are_recorded(void **state)
{
    (void)state;
    struct tally tally = run_and_tally("handlers", NULL);
    assert_zones(&tally, "constructor", 1, 0);
    assert_zones(&tally, "destructor", 1, 0);
    assert_zones(&tally, "exit handler", 1, 0);
    assert_zones(&tally, "whole thread", 1, 0);
    assert_zones(&tally, "thread exit handler", 2, 0);
}

static void a_plug_ins_names_outlive_it(void **state)
{
    (void)state;
    struct tally tally =
        run_and_tally("plugin_loop", path_in_build("tests/lib/librecorder_plugin.so"));
    assert_zones(&tally, "in the plug-in", 200, 0);
}

static void closed_and_reused_descriptors_harm_neither_side(void **state)
{
    (void)state;
    const char *own = scratch_path("own");
    const char *unused;
    struct command command = subject_command(&unused, "closes_descriptors", own);
    command.folder = scratch_folder();
    command_set(&command, "GPUZONE_OUTPUT", "relative.gpuz");
    command_run_ok(&command);
    assert_int_equal(file_size(own), 0);
    const char *trace = test_format("%s/relative.gpuz", command.folder);
    struct tally tally = tally_trace(trace);
    assert_zones(&tally, "work", 301000, 0);
    assert_int_equal(folder_entry_count(trace), 1);
}

static uint64_t mask_after(const char *text, const char *label)
{
    assert_contains(text, label);
    return strtoull(strstr(text, label) + strlen(label), NULL, 16);
}

static void skip_if_emulated(void)
{
    if (getenv("GPUZONE_TEST_EMULATOR"))
        test_skip("the emulator has a thread and signal handlers of its own");
}

static void our_thread_blocks_every_signal_and_we_catch_none(void **state)
{
    (void)state;
    skip_if_emulated();
    const char *trace;
    struct command command = subject_command(&trace, "shows_threads", NULL);
    const char *traced = command_run_ok(&command).out;
    command_set(&command, "GPUZONE", NULL);
    const char *untraced = command_run_ok(&command).out;
    /* The C library keeps signals 32 and 33 for itself. */
    const uint64_t unblockable = 1ull << (SIGKILL - 1) | 1ull << (SIGSTOP - 1) | 3ull << 31;
    assert_contains(traced, "gpuzone writer");
    assert_int_equal(mask_after(strstr(traced, "gpuzone writer"), "SigBlk:") | unblockable,
                     UINT64_MAX);
    assert_int_equal(mask_after(traced, "SigCgt:") | unblockable,
                     mask_after(untraced, "SigCgt:") | unblockable);
    assert_int_equal(mask_after(traced, "SigBlk:"), mask_after(untraced, "SigBlk:"));
}

/* ThreadSanitizer's own thread would keep the process alive. */
#ifndef __SANITIZE_THREAD__
static void our_thread_does_not_keep_a_process_alive(void **state)
{
    (void)state;
    skip_if_emulated();
    const char *trace;
    struct command command = subject_command(&trace, "main_leaves_first", NULL);
    /* The C library never frees the list of the first thread's destructors. */
    command_prepend(&command, "ASAN_OPTIONS", "detect_leaks=0");
    command_run_ok(&command);
    struct tally tally = tally_trace(trace);
    assert_string_equal(tally.warnings, "");
    assert_zones(&tally, "work", 5, 0);
}
#endif

static void a_set_uid_program_ignores_our_variables(void **state)
{
    (void)state;
    const char *program = scratch_path("program");
    struct statvfs system;
    assert_int_equal(run_program("cp", path_in_build("tests/bin/recorder_starved"), program).status,
                     0);
    assert_int_equal(statvfs(program, &system), 0);
    if (geteuid() != 0 || system.f_flag & ST_NOSUID)
        test_skip("making a set-uid program needs root, and a file system that honours it");
    struct command command = {0};
    command_add(&command, program);
    command.folder = scratch_folder();
    const char *trace = command_record(&command);
    command_run(&command);
    assert_true(file_exists(trace));
    assert_int_equal(unlink(trace), 0);

    /* A set-gid program is as secure a process, and as root it could still write the trace. */
    assert_int_equal(chown(program, 0, 65534), 0);
    assert_int_equal(chmod(program, 02700 | S_IXGRP), 0);
    command_run(&command);
    assert_false(file_exists(trace));
    assert_int_equal(folder_entry_count(test_format("%s/", command.folder)), 1);
}

static void other_fork_handlers_may_wait_for_threads_and_record(void **state)
{
    (void)state;
    const char *trace;
    struct command command = subject_command(&trace, "fork_handlers", NULL);
    command_run_ok(&command);
    struct tally tally = tally_trace(trace);
    assert_zones(&tally, "work", 5, 0);
    assert_contains(tally.losses, "reentered");
}

static void exit_in_a_signal_handler_ends_the_program_and_keeps_its_events(void **state)
{
    (void)state;
    struct command command = subject_command(NULL, "exit_in_flush", NULL);
    struct outcome outcome = command_run(&command);
    assert_status(&outcome, OWN_STATUS);
    for (int i = 0; i < (test_long() ? 200 : 20); i++) {
        const char *trace;
        command = subject_command(&trace, "exit_at_alarm", test_format("%d", 1000 + 97 * i));
        outcome = command_run(&command);
        assert_status(&outcome, OWN_STATUS);
        struct tally tally = tally_trace(trace);
        const int64_t counted = number_in(outcome.out, 0);
        assert_in_range(tally_zones(&tally, "work", 0).finished, counted, counted + 1);
    }
}

static void a_thread_is_not_cancelled_in_the_sink(void **state)
{
    (void)state;
    struct command command = subject_command(NULL, "cancel_in_sink", NULL);
    command_run_ok(&command);
}

#if defined(HAS_VULKAN) && !defined(__SANITIZE_THREAD__)
static void two_copies_do_not_keep_each_other_alive(void **state)
{
    (void)state;
    skip_if_emulated();
    struct command command = {0};
    command_prepend(&command, "ASAN_OPTIONS", "detect_leaks=0"); /* as for one copy */
    command_add(&command, path_in_build("tests/bin/recorder_static_vulkan"),
                path_in_build("lib/libgpuzone.so"));
    const char *trace = command_record(&command);
    command_run_ok(&command);
    assert_int_equal(folder_entry_count(trace), 2);
}
#endif

#ifdef HAS_VULKAN
static void a_static_copy_under_the_layer_joins_its_trace(void **state)
{
    (void)state;
    const char *trace = scratch_path("trace.gpuz");
    struct command command = {0};
    command_add(&command, path_of_gpuzone(), "record", "-o", trace, "--",
                path_in_build("tests/bin/recorder_static_vulkan"));
    command_use_driver(&command, "lavapipe");
    command_run_ok(&command);
    struct timeline timeline = timeline_load(trace);
    yajl_val own = timeline_only(&timeline, .name = "from the static copy");
    yajl_val layers = timeline_only(&timeline, .name = "vkDeviceWaitIdle");
    assert_int_equal(timeline_count(&timeline, .type = "process"), 1);
    assert_int_equal(event_integer(own, "tid"), event_integer(layers, "tid"));
    assert_true(event_encloses(own, layers));
    assert_no_loss(&timeline);
    timeline_free(&timeline);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_ending_keeps_every_event),
        cmocka_unit_test(a_kill_at_any_moment_keeps_what_the_program_counted),
#ifndef __SANITIZE_THREAD__
        cmocka_unit_test(children_and_daemons_get_traces_of_their_own),
#endif
        cmocka_unit_test(thousands_of_threads_lose_nothing),
        cmocka_unit_test(constructors_destructors_and_exit_handlers_are_recorded),
        cmocka_unit_test(a_plug_ins_names_outlive_it),
        cmocka_unit_test(closed_and_reused_descriptors_harm_neither_side),
        cmocka_unit_test(our_thread_blocks_every_signal_and_we_catch_none),
#ifndef __SANITIZE_THREAD__
        cmocka_unit_test(our_thread_does_not_keep_a_process_alive),
#endif
        cmocka_unit_test(a_set_uid_program_ignores_our_variables),
        cmocka_unit_test(other_fork_handlers_may_wait_for_threads_and_record),
        cmocka_unit_test(exit_in_a_signal_handler_ends_the_program_and_keeps_its_events),
        cmocka_unit_test(a_thread_is_not_cancelled_in_the_sink),
#if defined(HAS_VULKAN) && !defined(__SANITIZE_THREAD__)
        cmocka_unit_test(two_copies_do_not_keep_each_other_alive),
#endif
#ifdef HAS_VULKAN
        cmocka_unit_test(a_static_copy_under_the_layer_joins_its_trace),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
