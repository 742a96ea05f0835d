/* A launch script may give a variable a value only if it has none, as in ${LD_LIBRARY_PATH:-lib}.
 * Were `record` to set that variable, the program would lose its libraries or get another vendor.
 */
#ifndef GPUZONE_CLI_RECORD_LAUNCHERS_H
#define GPUZONE_CLI_RECORD_LAUNCHERS_H

/* Looks for such defaults in the command's words, and in the scripts that they name. Call it before
 * the variables are set. */
void launchers_examine(char *const *command);

/* Why LD_LIBRARY_PATH or EGL_FOLDERS_VARIABLE must stay unset, as a clause; or NULL. */
const char *launchers_objection(const char *variable);

/* Names LD_LIBRARY_PATH as a suspect, if the program's status is that of a missing library. */
void launchers_explain_status(int status);

#endif
