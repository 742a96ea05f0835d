/* The subject asks the compositor directly, so its times owe nothing to the driver or to gpuzone.
 */
#include "tests/display/compositor.h"

#include "tests/support/hardware_driver.h"
#include "tests/support/vulkan_stack.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SOCKET_NAME "wayland-test"

/* For two calibrations of one clock against another. Images are at least 16 ms apart. */
enum { TOLERANCE_NS = 1000000 };

static struct process weston;

static void compositor_stop(void)
{
    kill(-weston.pid, SIGKILL);
    waitpid(weston.pid, NULL, 0);
}

static const char *compositor_start(void)
{
    const char *folder = scratch_folder();
    /* By default it idles for 9 ms before each repaint, and so cannot keep its own period. */
    const char text[] = "[core]\nrepaint-window=16\n";
    const char *settings = scratch_path("weston.ini");
    file_write(settings, text, strlen(text));
    struct command command = {0};
    command_add(&command, "setpriv", "--pdeathsig=KILL", "weston", "--backend=headless-backend.so",
                "--use-pixman", test_format("--config=%s", settings), "--idle-time=0",
                "--width=200", "--height=200", test_format("--socket=%s", SOCKET_NAME));
    command_set(&command, "XDG_RUNTIME_DIR", folder);
    weston = command_start(&command);
    /* It listens before it loads the shell. */
    while (!strstr(file_read(weston.err_path, NULL), "desktop-shell.so")) {
        if (waitpid(weston.pid, NULL, WNOHANG) != 0)
            test_fail("weston did not start\n%s", file_read(weston.err_path, NULL));
        usleep(10000);
    }
    assert_int_equal(atexit(compositor_stop), 0);
    return folder;
}

void command_use_compositor(struct command *command)
{
    static const char *folder;
    if (!folder)
        folder = compositor_start();
    command_set(command, "XDG_RUNTIME_DIR", folder);
    command_set(command, "WAYLAND_DISPLAY", SOCKET_NAME);
    command_set(command, "WAYLAND_SOCKET", NULL);
    command_set(command, "MESA_VK_WSI_DEBUG", "sw"); /* images go through shared memory */
    /* The drivers keep memory for good, and are unloaded before a suppression could name them. */
    command_set(command, "ASAN_OPTIONS", "detect_leaks=0");
}

struct command subject_command(const char *name, const char *driver, const char *words)
{
    struct command command = {.timeout_s = 60};
    command_add(&command, path_in_build(test_format("tests/bin/%s", name)));
    for (char *rest = test_keep(strdup(words)), *word; (word = strsep(&rest, " "));) {
        if (*word)
            command_add(&command, word);
    }
    command_use_compositor(&command);
    command_offer_layer(&command);
    command_use_hardware_driver(&command, driver);
    return command;
}

void command_alter_nvk(struct command *command, const char *alteration)
{
    const char *manifest = scratch_path("driver.json");
    const char *text = test_format("{\"file_format_version\": \"1.0.1\", \"ICD\": "
                                   "{\"api_version\": \"1.4.0\", \"library_path\": \"%s\"}}",
                                   path_in_build("tests/lib/libdisplay_altered_driver.so"));
    file_write(manifest, text, strlen(text));
    command_set(command, "GPUZONE_TEST_MANIFEST", manifest);
    command_set(command, "GPUZONE_TEST_REAL_DRIVER", "libvulkan_nouveau.so");
    command_set(command, "GPUZONE_TEST_ALTERATION", alteration);
}

struct subject_run subject_record(struct command command, int status)
{
    struct subject_run run = {.trace = command_record(&command)};
    run.outcome = command_run(&command);
    assert_status(&run.outcome, status);
    run.timeline = timeline_load(run.trace);
    return run;
}

const char *lines_of(const struct outcome *outcome, const char *word)
{
    char *const lines = test_keep(calloc(outcome->out_size + 1, 1));
    char *end = lines;
    for (const char *line = outcome->out, *next; (next = strchr(line, '\n')); line = next + 1) {
        if (strncmp(line, word, strlen(word)) == 0)
            end = mempcpy(end, line, (size_t)(next + 1 - line));
    }
    return lines;
}

int64_t seen_ns(const struct outcome *outcome, unsigned window, int64_t present)
{
    const char *start = test_format("\nseen %u %" PRId64 " ", window, present);
    const char *line = strstr(outcome->out, start);
    return line ? strtoll(line + strlen(start), NULL, 10) : -1;
}

static unsigned window_of(yajl_val display)
{
    const char *number = strchr(event_string(display, "name"), ' ');
    return number ? (unsigned)strtoul(number, NULL, 10) : 1;
}

static yajl_val frame_of(const struct timeline *timeline, yajl_val display)
{
    timeline_each (frame, timeline, .type = "frame", .name = event_string(display, "name")) {
        if (event_integer(frame, "number") == event_integer(display, "frame"))
            return frame;
    }
    test_fail("a display event has no frame");
}

/* A wait ends after the compositor has spoken, and before it shows the next image. */
static void assert_time_agrees(const struct outcome *outcome, yajl_val display)
{
    const int64_t present = event_integer(display, "frame");
    const int64_t own_ns = seen_ns(outcome, window_of(display), present);
    const int64_t next_ns = seen_ns(outcome, window_of(display), present + 1);
    int64_t latest_ns = own_ns + TOLERANCE_NS;
    if (strcmp(event_string(display, "source"), "present_wait") == 0)
        latest_ns = next_ns > 0 ? next_ns : INT64_MAX;
    assert_true(own_ns != 0);
    if (own_ns > 0)
        assert_in_range(event_integer(display, "displayed_ns"), own_ns - TOLERANCE_NS, latest_ns);
}

struct display_counts assert_compositor_agrees(const struct subject_run *run, const char *source)
{
    struct display_counts counts = {0};
    const char *earlier = "";
    timeline_each (display, &run->timeline, .type = "display") {
        const int64_t present = event_integer(display, "frame");
        const char *key = test_format("(%u %" PRId64 ")", window_of(display), present);
        assert_lacks(earlier, key);
        earlier = test_format("%s%s", earlier, key);
        assert_int_equal(event_integer(display, "start_ns"),
                         event_integer(frame_of(&run->timeline, display), "start_ns"));
        const char *outcome = event_string(display, "outcome");
        if (strcmp(outcome, "unknown") == 0) {
            counts.unknown++;
            continue;
        }
        assert_string_equal(event_string(display, "source"), source);
        if (strcmp(outcome, "shown") == 0) {
            counts.shown++;
            assert_time_agrees(&run->outcome, display);
        } else {
            counts.dropped++;
            assert_true(seen_ns(&run->outcome, window_of(display), present) <= 0);
        }
    }
    return counts;
}
