/* The recorder's side of a pool that a process of `gpuzone record` drains. The program then has no
 * thread of ours that writes, and no file but the pool. */
#ifndef GPUZONE_CPU_REMOTE_H
#define GPUZONE_CPU_REMOTE_H

#include "format/pool.h"

#include <stdbool.h>

/* For the session. */

/* Gets a pool from the command, and opens it. Returns 0 or an error number. */
int remote_open(void);
bool remote_is_open(void);

/* Has the writer begin the trace; and end it, which is not waited for. */
void remote_start(void);
void remote_stop(void);

/* After the pool has been closed, or reset in a child. */
void remote_close(void);

/* Any thread, while it is open. */

/* Whether nothing more will be written. */
bool remote_has_ended(void);

/* Ends the recording, and says why unless the writer has. */
void remote_fail(int error);

/* Takes a pair of the header's counters, and waits. False if the writer has ended. */
bool remote_request(uint32_t *requested, const uint32_t *served);

/* For the pool. */

void remote_wake(void);

/* Waits until `turns`, read before whatever was found lacking, has changed. False as above. */
uint32_t remote_turns(void);
bool remote_await_turn(uint32_t turns);

/* Maps the extent that follows `previous`, which is NULL for the first, as os_map_private() does.
 */
int remote_map(void *previous, void **address);

#endif
