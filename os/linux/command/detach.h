/* Making a forked copy of the command inconspicuous beside the recorded program. */
#ifndef GPUZONE_OS_LINUX_COMMAND_DETACH_H
#define GPUZONE_OS_LINUX_COMMAND_DETACH_H

/* First thing after the fork. Blocks every signal and takes the name, also in place of the command
 * line, by which users find the program. Of the descriptors it keeps stderr, and `input` as its
 * standard input: no pipe of the program's should wait for this process to end. */
void process_detach(const char *name, int input);

#endif
