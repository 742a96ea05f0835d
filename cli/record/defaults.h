/* A launcher may give a variable a value only if it has none, as in ${LD_LIBRARY_PATH:-lib}. Were
 * `record` to set that variable, the program would lose its libraries or get another vendor. */
#ifndef GPUZONE_CLI_RECORD_DEFAULTS_H
#define GPUZONE_CLI_RECORD_DEFAULTS_H

#include <stdbool.h>

/* Looks for such defaults in the command's words, and in the scripts that they name. Call it before
 * the variables are set. */
void defaults_find(char *const *command);

/* Why LD_LIBRARY_PATH or EGL_FOLDERS_VARIABLE must stay unset, as in obstacles.h; or NULL. */
const char *defaults_obstacle(const char *variable);

/* Names LD_LIBRARY_PATH as a suspect, if the program's status is that of a missing library. */
void defaults_explain_status(int status);

#endif
