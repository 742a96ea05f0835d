/* Runs a program on the real driver of a hardware GPU, with no GPU: see scripts/on-hardware-driver.
 */
#ifndef TESTS_SUPPORT_HARDWARE_DRIVER_H
#define TESTS_SUPPORT_HARDWARE_DRIVER_H

#include "tests/support/command.h"

/* name is "radv", "radeonsi", "nvk", "turnip" or "asahi". Call it last, once the command has its
 * program and its LD_PRELOAD. Skips the test if the drivers are not there. */
void command_use_hardware_driver(struct command *command, const char *name);

#endif
