/* Mesa's variables, and the order of preloaded libraries. */
#include "tests/opengl/drivers.h"

#include "tests/support/vulkan_stack.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void command_use_gl_driver(struct command *command, enum gl_driver driver)
{
    if (driver == ON_ZINK && uses_system_drivers())
        test_skip("it is for Zink on lavapipe, and not for the machine's own driver");
    if (!uses_system_drivers()) {
        command_set(command, "LIBGL_ALWAYS_SOFTWARE", "1");
        command_set(command, "GALLIUM_DRIVER", driver == ON_ZINK ? "zink" : "llvmpipe");
        command_set(command, "MESA_LOADER_DRIVER_OVERRIDE", driver == ON_ZINK ? "zink" : NULL);
    }
#ifdef TEST_CHECKS_LEAKS
    /* A driver that is unloaded seems to leak what its globals held. */
    command_set(command, "LD_PRELOAD", path_in_build("tests/lib/libtest_keep_loaded.so"));
#endif
    command_excuse_leaks(command, "tests/opengl/known_leaks.txt");
    command_host_foreign_program(command);
}

void command_preload_last(struct command *command, const char *library)
{
    const char *others = command_get(command, "LD_PRELOAD");
    const char *path = path_in_build(library);
    command_set(command, "LD_PRELOAD", others ? test_format("%s:%s", others, path) : path);
}

void command_preload_gl_layer(struct command *command)
{
    command_preload_last(command, "lib/libgpuzone-opengl.so");
}

void command_use_gl_relays(struct command *command)
{
    /* The host's command has no relays for another architecture. */
    if (getenv("GPUZONE_TEST_HOST_BUILD")) {
        command_preload_gl_layer(command);
        return;
    }
    static char variables[8192];
    if (!*variables) {
        /* The bundle may run where there is no shell. */
        const struct outcome outcome = run_gpuzone(
            "record", "--api", "opengl", "-o", scratch_path("relays.gpuz"), "grep", "-zE",
            "^(LD_LIBRARY_PATH|__EGL_VENDOR_LIBRARY_[A-Z]*)=", "/proc/self/environ");
        assert_status(&outcome, 0);
        assert_true(outcome.out_size < sizeof variables);
        for (size_t i = 0; i < outcome.out_size; i++)
            variables[i] = (char)(outcome.out[i] ? outcome.out[i] : '\n');
    }
    for (char *rest = test_keep(strdup(variables)), *line; (line = strtok_r(rest, "\n", &rest));) {
        const char *name = strsep(&line, "=");
        command_set(command, name, line);
    }
}

void assert_gl_zones_are_sound(const struct timeline *timeline)
{
    timeline_each (zone, timeline, .type = "gpu_zone") {
        if (strcmp(event_string(zone, "api"), "opengl") != 0)
            continue;
        assert_true(event_duration_ns(zone) >= 0);
        assert_true(event_integer(zone, "start_ns") >= event_integer(zone, "submit_ns"));
    }
}
