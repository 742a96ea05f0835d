/* From `record` to the viewer, with unchanged Vulkan programs on a real driver. */
#include "tests/cli/scene.h"
#include "tests/cli/view.h"
#include "tests/programs/x_server.h"
#include "tests/support/vulkan_stack.h"

/* Only `record` tells the loader where the layer is. */
static struct command recording(const char *trace_path)
{
    struct command command = {0};
    command_use_driver(&command, "lavapipe");
    command_hide_layer(&command);
    command_host_foreign_program(&command);
    command_add(&command, path_of_gpuzone(), "record", "-o", trace_path, "--");
    return command;
}

static void require(const char *program)
{
    if (run_program("sh", "-c", "command -v \"$0\"", program).status != 0)
        test_skip("%s is not installed", program);
}

static void assert_cube_in(const char *view)
{
    assert_int_equal(count_occurrences(view, "|0|submit\n"), 101);
    assert_int_equal(count_occurrences(view, "|2|pass 160x160 "), 100);
    assert_int_equal(count_occurrences(view, "Frames: present|"), 100);
    assert_int_equal(count_occurrences(view, "\nvkQueueSubmit@"), 101);
    assert_int_equal(count_occurrences(view, " -> submit@"), 101);
    assert_lacks(view, "(lane ");
    assert_lacks(view, "error ");
}

static void vkcube_shows_every_submit_linked_to_its_work(void **state)
{
    (void)state;
    require("vkcube");
    const char *trace = scratch_path("cube.gpuz");
    struct command command = recording(trace);
    command_add(&command, "vkcube", "--c", "100", "--width", "160", "--height", "160");
    const char *messages = command_run_ok(&command).err;
    assert_contains(messages, "100 frames");
    assert_contains(messages, "in 101 submits on 1 queue\n");
    assert_contains(messages, "nothing was lost");
    assert_lacks(messages, "no GPU work");

    const char *pftrace = converted(trace, "pftrace");
    assert_cube_in(view_of_pftrace(pftrace, 0));
    assert_cube_in(view_of_chrome_json(converted(trace, "json"), 0));
    if (perfetto_is_available())
        assert_cube_in(view_in_perfetto(pftrace, 0));
}

static void device_with_no_submit_is_given_as_the_reason(void **state)
{
    (void)state;
    require("vulkaninfo");
    struct command command = recording(scratch_path("info.gpuz"));
    command_set(&command, "DISPLAY", NULL);
    command_set(&command, "WAYLAND_DISPLAY", NULL);
    command_add(&command, "vulkaninfo", "--summary");
    assert_contains(command_run_ok(&command).err, "loaded Vulkan, but submitted nothing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(vkcube_shows_every_submit_linked_to_its_work,
                                        x_server_start, x_server_stop),
        cmocka_unit_test(device_with_no_submit_is_given_as_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
