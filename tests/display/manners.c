/* Asking when images are shown must change nothing that the program, or a layer below, can see. */
#include "tests/display/compositor.h"
#include "tests/support/hardware_driver.h"
#include "tests/support/vulkan_stack.h"

#include <stdlib.h>
#include <string.h>

struct manners_case {
    const char *name, *driver, *words;
    const char *answer; /* which shows that the case happened */
    size_t least_shown;
};

static const struct manners_case cases[] = {
    {"a program that uses nothing finds no new function", "nvk", "frames=3 recreate=2 late",
     "got no vkGetPastPresentationTimingEXT", 0},
    {"its own timing", "nvk", "timing id2 frames=4", "result id 1040,", 4},
    {"its own timing, without ids", "asahi", "timing frames=4", "result id 0,", 4},
    {"its own timing, with a queue that fills", "nvk", "timing queue=2 frames=5",
     "got -1000208000 from present 3", 4},
    {"its own timing and waits", "nvk", "timing wait2 frames=3", "result id 1030,", 3},
    {"its list of ids has no array", "nvk", "id2 no_ids frames=3", "got 0 from present 3", 0},
    {"its own wait, beside our timing", "nvk", "wait frames=3", "got 2 for a later id", 3},
    {"its own wait 2, beside our timing", "nvk", "wait2 frames=3", "got 0 from the wait", 3},
    {"its own wait, beside ours", "turnip", "wait frames=3", "got 2 for a later id", 0},
    {"its own wait 2, beside ours", "turnip", "wait2 frames=3", "got 0 from the wait", 0},
    {"its own wait times out on a hidden window", "turnip", "wait2 hidden frames=1",
     "got 2 from the wait", 0},
    {"our waits never block on its connection", "turnip", "frames=3", "got 0 polls", 0},
    {"more windows than get additions", "nvk", "windows=9 frames=2", "got 0 from present 2", 0},
    {"it exits while a wait of its own never returns", "turnip", "wait stuck hidden frames=1 exit",
     "got 0 from present 1", 0},
    {"it exits while the driver waits for it to read", "turnip", "frames=3 hurry reading exit",
     "got 0 from present 3", 0},
    {"it closes its connection with presents pending", "turnip", "frames=3 hurry disconnect exit",
     "got peace after closing", 0},
};

static void answers_are_as_untraced(void **state)
{
    const struct manners_case *each = *state;
    const struct command command = subject_command("display_subject", each->driver, each->words);
    const struct process process = command_start(&command);
    struct subject_run run = subject_record(command, 0);
    const struct outcome untraced = process_wait(&process);
    assert_status(&untraced, 0);
    assert_contains(untraced.out, each->answer);
    assert_string_equal(lines_of(&run.outcome, "got "), lines_of(&untraced, "got "));
    assert_string_equal(lines_of(&run.outcome, "result "), lines_of(&untraced, "result "));
    const char *source = strcmp(each->driver, "turnip") == 0 ? "present_wait" : "present_timing";
    assert_in_range(assert_compositor_agrees(&run, source).shown, each->least_shown, SIZE_MAX);
    assert_true(timeline_count(&run.timeline, .type = "display") > 0);
    timeline_free(&run.timeline);
}

/* The hardware drivers' script hides LD_LIBRARY_PATH, so the manifest needs the library's path. */
static void command_use_current_validation(struct command *command)
{
    const char *prefix = path_in_source("build-conda/current-vulkan");
    if (!file_exists(test_format("%s/.packages", prefix)))
        test_skip("there is no current Vulkan stack: see scripts/current-vulkan");
    const char *manifest = file_read(
        test_format("%s/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json", prefix),
        NULL);
    const char *library = strstr(manifest, "libVkLayer_khronos_validation.so");
    assert_non_null(library);
    const char *text =
        test_format("%.*s%s/lib/%s", (int)(library - manifest), manifest, prefix, library);
    const char *path = scratch_path("validation.json");
    file_write(path, text, strlen(text));
    command_set(command, "VK_LAYER_PATH", path);
    command_use_validation(command);
}

/* Returns how many images were shown. */
static size_t assert_validates(struct command command)
{
    command_set(&command, "VK_LOADER_DEBUG", "layer");
    struct subject_run run = subject_record(command, 0);
    assert_contains(run.outcome.err, "Inserted device layer \"VK_LAYER_KHRONOS_validation\"");
    assert_no_validation_message(&run.outcome);
    const size_t shown = assert_compositor_agrees(&run, "present_timing").shown;
    timeline_free(&run.timeline);
    return shown;
}

static void current_validation_accepts_our_timing(void **state)
{
    (void)state;
    struct command command =
        subject_command("display_subject", "nvk", "windows=2 recreate=2 frames=4");
    command_use_current_validation(&command);
    assert_in_range(assert_validates(command), 4, 8);
}

/* It would report a thread's waits as races, also where the program has enabled them. */
static void validation_sees_no_waits_of_ours(void **state)
{
    (void)state;
    struct command command = subject_command("display_subject", "turnip", "wait2 frames=3");
    command_use_current_validation(&command);
    assert_int_equal(assert_validates(command), 0);
}

/* Debian 12's is older than present timing, and would hand the driver a handle of its own. */
static void an_older_validation_layer_is_given_nothing_new(void **state)
{
    (void)state;
    struct command command = subject_command("display_subject", "nvk", "frames=2");
    command_use_validation(&command);
    assert_validates(command);

    command = subject_command("display_subject_linked", "nvk", "frames=2");
    command_hide_layer(&command);
    command_use_validation(&command);
    assert_int_equal(assert_validates(command), 0);
}

/* Under Xvfb the driver offers present wait, and no wait ever ends. */
static void waits_that_never_end_hold_nothing_up(void **state)
{
    (void)state;
    struct command program = {0}, command = {0};
    command_add(&program, "/usr/bin/vkcube", "--c", "10");
    command_offer_layer(&program);
    command_set(&program, "MESA_VK_WSI_DEBUG", "sw");
    command_set(&program, "ASAN_OPTIONS", "detect_leaks=0");
    command_use_hardware_driver(&program, "turnip");
    command_add(&command, "xvfb-run", "-a");
    command_add_list(&command, program.arguments);
    for (size_t i = 0; i < program.variable_count; i++)
        command_set(&command, program.variables[i].name, program.variables[i].value);
    struct subject_run run = subject_record(command, 0);
    assert_int_equal(timeline_count(&run.timeline, .type = "display"), 10);
    timeline_each (display, &run.timeline, .type = "display") {
        assert_string_equal(event_string(display, "source"), "present_wait");
        assert_string_equal(event_string(display, "outcome"), "unknown");
    }
    timeline_free(&run.timeline);
}

static void a_long_run_takes_no_more_memory(void **state)
{
#ifdef __SANITIZE_ADDRESS__
    test_skip("the sanitizer replaces malloc() itself");
#endif
    const int step = test_long() ? 20000 : 500;
    struct command command = subject_command(
        "display_subject", *state,
        test_format("mailbox recreate=250 frames=%d burst=%d memory=%d", 4 * step, step, step));
    command_record(&command);
    const struct outcome outcome = command_run_ok(&command);
    long sizes[4];
    char *rest = (char *)lines_of(&outcome, "heap ");
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_true((sizes[i] = strtol(rest + strlen("heap "), &rest, 10)) > 0);
    /* No allocation is as small as this for each frame. */
    assert_true(sizes[3] - sizes[2] < 16L * step || sizes[2] - sizes[1] < 16L * step);
}

int main(void)
{
    enum { OTHERS = 6 };
    struct CMUnitTest tests[OTHERS + COUNT_OF(cases)] = {
        cmocka_unit_test(current_validation_accepts_our_timing),
        cmocka_unit_test(validation_sees_no_waits_of_ours),
        cmocka_unit_test(an_older_validation_layer_is_given_nothing_new),
        cmocka_unit_test(waits_that_never_end_hold_nothing_up),
        {"timing takes no more memory in a long run", a_long_run_takes_no_more_memory,
         .initial_state = "nvk"},
        {"waits take no more memory in a long run", a_long_run_takes_no_more_memory,
         .initial_state = "turnip"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        tests[OTHERS + i] = (struct CMUnitTest){cases[i].name, answers_are_as_untraced,
                                                .initial_state = (void *)&cases[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
