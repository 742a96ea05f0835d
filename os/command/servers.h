/* Processes that work beside the recorded program: servers, and the workers that each starts. Each
 * is a copy of its parent that calls `run`, and ends with status 0 if that returns true. No signal
 * that is meant for the program reaches them. Start them only while there is one thread. */
#ifndef GPUZONE_OS_COMMAND_SERVERS_H
#define GPUZONE_OS_COMMAND_SERVERS_H

#include "os/command/process_tree.h"

/* Of our files, the server keeps only stderr and `kept_descriptor`. Returns its pid, or -1. */
int os_server_start(const char *name, int kept_descriptor, bool (*run)(void *), void *context);
/* Asks the server and its workers, also stopped ones. */
void os_server_ask_to_finish(int server);
/* Waits for the workers too, even if the server was killed. */
struct os_ending os_server_await(int server);

/* In a server: whether the command is gone. */
bool os_server_is_orphaned(void);
/* In a server or a worker. Being asked ends a wait of os/shared.h. */
bool os_is_asked_to_finish(void);

/* Returns the pid, or -1. */
int os_worker_start(bool (*run)(void *), void *context);
void os_worker_ask_to_finish(int worker);
/* The pid of a worker that has ended; 0 if there is none. */
int os_worker_reap(bool waits, struct os_ending *ending);

#endif
