/* The Vulkan loader's and the validation layer's variables. */
#include "tests/support/vulkan_stack.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static const char *lavapipe_manifest(void)
{
    if (getenv("GPUZONE_TEST_ICD"))
        return getenv("GPUZONE_TEST_ICD");
    struct utsname system;
    assert_int_equal(uname(&system), 0);
    const char *path = test_format("/usr/share/vulkan/icd.d/lvp_icd.%s.json", system.machine);
    /* Newer packages of Mesa have one manifest for all architectures. */
    return file_exists(path) ? path : "/usr/share/vulkan/icd.d/lvp_icd.json";
}

bool uses_system_drivers(void)
{
    return getenv("GPUZONE_TEST_SYSTEM_DRIVERS") != NULL;
}

bool driver_is_overridden(void)
{
    return getenv("GPUZONE_TEST_ICD") || uses_system_drivers();
}

#define SWIFTSHADER_MANIFEST "/usr/lib/chromium/vk_swiftshader_icd.json"

bool has_swiftshader(void)
{
    return !getenv("GPUZONE_TEST_HOST_BUILD") && file_exists(SWIFTSHADER_MANIFEST);
}

static void command_use_manifest(struct command *command, const char *name)
{
    const char *manifest;
    if (strcmp(name, "lavapipe") == 0)
        manifest = lavapipe_manifest();
    else if (strcmp(name, "swiftshader") == 0)
        manifest = SWIFTSHADER_MANIFEST;
    else
        test_fail("no driver is called %s", name);
    if (strcmp(name, "swiftshader") == 0 && getenv("GPUZONE_TEST_HOST_BUILD"))
        test_skip("swiftshader is installed for the host's architecture only");
    if (!file_exists(manifest))
        test_skip("%s is not installed: there is no %s", name, manifest);

    command_set(command, "VK_ICD_FILENAMES", manifest);
    command_set(command, "VK_DRIVER_FILES", manifest);
    /* Mesa's device-select layer would look for a display. */
    command_set(command, "NODEVICE_SELECT", "1");
}

void command_use_driver(struct command *command, const char *name)
{
    if (!uses_system_drivers() || strcmp(name, "lavapipe") != 0)
        command_use_manifest(command, name);
    if (*TEST_ASAN_RUNTIME) {
        command_excuse_leaks(command, "tests/support/known_leaks.txt");
        command_set(command, "LD_PRELOAD", TEST_ASAN_RUNTIME ":" TEST_KEEP_LOADED);
    }
}

void command_use_validation(struct command *command)
{
    command_prepend(command, "VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    command_set(command, "VK_LAYER_SETTINGS_PATH",
                path_in_build("tests/share/vk_layer_settings.txt"));
}

void assert_no_validation_message(const struct outcome *outcome)
{
    if (strstr(outcome->out, "Validation Error") || strstr(outcome->out, "Validation Warning"))
        test_fail("the validation layer said:\n%.8000s", outcome->out);
}

void command_hide_layer(struct command *command)
{
    command_set(command, "XDG_DATA_HOME", scratch_folder());
    const char *folders = "/usr/share";
    /* The machine's driver and validation layer may lie in the others. */
    const char *others = uses_system_drivers() ? getenv("XDG_DATA_DIRS") : NULL;
    for (char *rest = others ? test_keep(strdup(others)) : NULL, *folder;
         (folder = strsep(&rest, ":"));) {
        if (strcmp(folder, "/usr/share") != 0 &&
            !file_exists(test_format("%s/vulkan/implicit_layer.d/gpuzone.json", folder)))
            folders = test_format("%s:%s", folders, folder);
    }
    command_set(command, "XDG_DATA_DIRS", folders);
}

void command_offer_layer(struct command *command)
{
    command_hide_layer(command);
    command_prepend(command, "XDG_DATA_DIRS", path_in_build("share"));
}

const char *command_record(struct command *command)
{
    const char *path = scratch_path("trace.gpuz");
    command_set(command, "GPUZONE", "1");
    command_set(command, "GPUZONE_OUTPUT", path);
    return path;
}
