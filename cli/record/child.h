/* Runs the recorded program as if gpuzone were not in between, and outlives it. */
#ifndef GPUZONE_CLI_RECORD_CHILD_H
#define GPUZONE_CLI_RECORD_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

/* What the program would have inherited. */
struct child_signals {
    sigset_t mask;
    struct sigaction on_child;
    struct rlimit open_files;
};

/* From here to its exit, the signals that ask a program to stop do not end gpuzone. */
void child_hold_signals(struct child_signals *original);

/* The program's pid; or -1, with a message. */
pid_t child_start(char *const *arguments, const struct child_signals *original);

/* Passes those signals on meanwhile. The status is as a shell gives it. */
int child_wait(pid_t program, const char *name);

/* After that: no process that the program started has ended, so none can have gone unseen. */
bool child_was_alone(void);

/* Names on stderr the program's descendants that are still running. Those that write their own
 * parts are asked to write out what they hold, and then the result is false. */
bool child_name_survivors(void);

#endif
