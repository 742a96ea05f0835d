/* The pool servers: processes beside the program that give each of its recorders a pool, and a
 * process to drain that into a part. So the program needs no thread, file or right of its own, and
 * may confine itself as it likes. */
#ifndef GPUZONE_CLI_RECORD_DRAIN_SERVER_H
#define GPUZONE_CLI_RECORD_DRAIN_SERVER_H

#include "format/mailbox.h"

#define POOL_SERVER_NAME "gpuzone drain"

/* Call with one thread, once the environment is the program's: it adds the mailboxes to that. Where
 * there can be none, each recorder writes its part itself. */
void pool_servers_start(const char *parts_folder);

/* The first server's, until pool_servers_finish(); or NULL. */
const struct mailbox *pool_servers_mailbox(void);

/* Ends every part, also those of processes that are still running, and names the processes that
 * could not be recorded. False if there were any, or a part is not whole. */
bool pool_servers_finish(void);

/* Afterwards: whether the tree began paused, and no request came. */
bool pool_servers_stayed_paused(void);

#endif
