/* The pool server: a process beside the program that gives each of its recorders a pool in shared
 * memory, and a process to drain that into a part. So the program needs no thread, file or right of
 * its own, and may confine itself as it likes. */
#ifndef GPUZONE_CLI_DRAIN_SERVER_H
#define GPUZONE_CLI_DRAIN_SERVER_H

#include <stdbool.h>

/* Call with one thread, once the environment is the program's: it adds the mailbox to that. NULL
 * if there is no shared memory, and each recorder then writes its part itself. */
struct pool_server *pool_server_start(void);

/* Ends every part, also those of processes that are still running, and names the processes that
 * could not be recorded. False if there were any, or a part is not whole. Accepts NULL. */
bool pool_server_finish(struct pool_server *server);

#endif
