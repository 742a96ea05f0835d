/* Puts scripts/on-hardware-driver before a command. */
#include "tests/support/hardware_driver.h"

void command_use_hardware_driver(struct command *command, const char *name)
{
    if (!file_exists(path_in_source("build-drivers/.packages")))
        test_skip("the hardware drivers are not unpacked: see scripts/hardware-drivers");
    const struct command program = *command;
    *command = (struct command){.folder = program.folder, .timeout_s = program.timeout_s};
    command_add(command, path_in_source("scripts/on-hardware-driver"), name);
    command_add_list(command, program.arguments);
    for (size_t i = 0; i < program.variable_count; i++)
        command_set(command, program.variables[i].name, program.variables[i].value);

    /* The sanitizer's runtime must come before the stand-in for the kernel. */
    command_host_foreign_program(command);
    command_set(command, "GPUZONE_TEST_PRELOAD", command_get(command, "LD_PRELOAD"));
    command_set(command, "LD_PRELOAD", NULL);
}
