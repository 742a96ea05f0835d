/* Runs the recorded program as if the command were not in between, and outlives it. */
#ifndef GPUZONE_OS_COMMAND_PROGRAM_H
#define GPUZONE_OS_COMMAND_PROGRAM_H

#include "os/command/process_tree.h"

/* From here to its exit, what asks a program to stop, such as Ctrl-C, does not end the command.
 * The program will inherit the signal state and the limits that the command has now. */
void os_program_prepare(void);

/* Seeks arguments[0] as a shell does. Returns the pid, or -1 with errno set. */
int os_program_start(char *const *arguments);

/* Passes requests to stop on to the program until it ends. `was_alone` is set if no process that it
 * started has ended. */
struct os_ending os_program_wait(int program, bool *was_alone);

/* The command's descendants that are still running. free() the items. */
struct os_pid_list os_program_survivors(void);

#endif
