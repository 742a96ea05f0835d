/* The processes that `record` starts. The program runs as if the command were not in between, and
 * the command outlives it. */
#ifndef GPUZONE_OS_COMMAND_CHILDREN_H
#define GPUZONE_OS_COMMAND_CHILDREN_H

#include "os/command/processes.h"

/* From here to its exit, what asks a program to stop, such as Ctrl-C, does not end the command.
 * The program will inherit the signal state and the limits that the command has now. */
void os_program_prepare(void);

/* An idle child of the command runs beside the program. `pkill gpuzone` must not match it. */
#define OS_LISTENER_NAME "signal sentinel"

/* Seeks arguments[0] as a shell does. Returns the pid, or -1 with errno set. */
int os_program_start(char *const *arguments);

/* Passes requests to stop on to the program until it ends. `was_alone` is set if no process that it
 * started has ended. */
struct os_ending os_program_wait(int program, bool *was_alone);

/* Whether it was also meant for the command to end: by a hang-up, `kill` or `timeout`. */
bool os_command_was_told_to_end(void);

/* The command's descendants that are still running. free() the items. */
struct os_pid_list os_program_survivors(void);

/* Servers work beside the program, and so do the workers that each starts. Each is a copy of its
 * parent that calls `run`, and ends with status 0 if that returns true. No signal that is meant for
 * the program reaches them. Start them only while there is one thread. */

/* Of our files, the server keeps only stderr and `kept_descriptor`. Returns its pid, or -1. */
int os_server_start(const char *name, int kept_descriptor, bool (*run)(void *), void *context);
/* Asks the server and its workers, also stopped ones. */
void os_server_ask_to_finish(int server);
/* Waits for the workers too, even if the server was killed. */
struct os_ending os_server_await(int server);
/* For a server with no workers, which may be stuck in a driver: waits only briefly for its end.
 * False if it had ended already. */
bool os_server_kill(int server);

/* In a server: whether the command is gone. */
bool os_server_is_orphaned(void);
/* In a server or a worker. Being asked ends a wait of os/wait.h. */
bool os_is_asked_to_finish(void);

/* Returns the pid, or -1. */
int os_worker_start(bool (*run)(void *), void *context);
void os_worker_ask_to_finish(int worker);
/* The pid of a worker that has ended; 0 if there is none. */
int os_worker_reap(bool waits, struct os_ending *ending);

#endif
