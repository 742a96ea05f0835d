/* Processes that the command starts and that are not its descendants, so that `record` never takes
 * them for a part of the program. Start them before the program, while there is one thread. */
#ifndef GPUZONE_OS_COMMAND_COMPANION_H
#define GPUZONE_OS_COMMAND_COMPANION_H

#include <stdbool.h>
#include <stdio.h>

/* A copy of the command that calls `run`. Of our files it keeps only stderr, and no signal for the
 * program reaches it. Returns what it prints on standard output, or NULL. */
FILE *os_companion_start(void (*run)(void *), void *context);

/* In the companion: whether the command has closed that file, or has ended. */
bool os_companion_is_dismissed(void);

/* Has the desktop show the address, if there is a desktop. Other users can read it. */
void os_browser_open(const char *address);

#endif
