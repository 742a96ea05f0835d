/* The command's own process: its environment, its executable and its terminal. Time, threads and
 * mutexes are in os/. */
#ifndef GPUZONE_OS_COMMAND_SELF_H
#define GPUZONE_OS_COMMAND_SELF_H

#include <stdbool.h>
#include <stdio.h>

/* First thing in main(). Text is UTF-8 from then on, whatever the user's locale. */
void os_command_begin(void);

/* For a command whose threads take turns at large jobs: what one frees, the others can use. */
void os_heap_share_among_threads(void);

/* An empty variable counts as unset. */
const char *os_variable_or(const char *name, const char *otherwise);
/* NULL removes it. */
void os_variable_set(const char *name, const char *value);
/* Sets it to a list of paths: `first`, and then `rest` unless that is empty. */
void os_variable_set_list(const char *name, const char *first, const char *rest);
/* Every "NAME=value", and then NULL. */
char *const *os_variables(void);

/* The real path of the folder that the executable is in. To be freed, or NULL. */
char *os_executable_folder(void);

/* Whether the stream is a terminal that understands escape sequences. */
bool os_is_smart_terminal(FILE *stream);

#endif
