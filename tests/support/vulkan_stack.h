/* Chooses what lies under a Vulkan program: the driver, validation and the build tree's layer. */
#ifndef TESTS_SUPPORT_VULKAN_STACK_H
#define TESTS_SUPPORT_VULKAN_STACK_H

#include "tests/support/command.h"

/* name is "lavapipe" or "swiftshader"; skips the test if that is not installed.
 * GPUZONE_TEST_ICD names a manifest to use in place of lavapipe: a newer one, or hardware's. */
void command_use_driver(struct command *command, const char *name);
bool driver_is_overridden(void);
bool has_swiftshader(void);

/* GPUZONE_TEST_SYSTEM_DRIVERS: each loader's own choice replaces lavapipe, llvmpipe and PoCL. */
bool uses_system_drivers(void);

/* Core and synchronization validation, which reports on the program's standard output. It goes
 * below gpuzone's layer, and below any that command_prepend() adds to VK_INSTANCE_LAYERS later. */
void command_use_validation(struct command *command);
void assert_no_validation_message(const struct outcome *outcome);

/* Whether the loader can find the build tree's layer. GPUZONE=1 is still needed to turn it on.
 * Either hides a layer that is installed in the user's home. */
void command_offer_layer(struct command *command);
void command_hide_layer(struct command *command);

/* Sets GPUZONE=1, and returns the scratch file that GPUZONE_OUTPUT now names. */
const char *command_record(struct command *command);

#endif
