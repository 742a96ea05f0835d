/* The recorder's side of a remote pool: one that a process of `gpuzone record` drains. The program
 * then has no writer thread, and no file but the pool. */
#ifndef GPUZONE_CPU_REMOTE_H
#define GPUZONE_CPU_REMOTE_H

#include "format/pool.h"

#include <stdbool.h>

/* Gets a pool's file from the command. Returns 0 or an error number. `instance` is as from
 * os_process_instance(). After a 0, map the extents and then call remote_finish_connecting(). */
int remote_connect(uint64_t instance);
void remote_finish_connecting(bool is_mapped);

/* Whether the pool is the command's. */
bool remote_is_open(void);

/* These tell the writer to begin and to end the trace. Neither waits. */
void remote_start(void);
void remote_stop(void);

/* Call after the pool has been closed, or reset in a child. */
void remote_close(void);

/* The rest is for any thread, while the pool is open. */

/* Whether nothing more will be written. */
bool remote_has_ended(void);

/* Ends the recording, and says why unless the writer has. */
void remote_fail(int error);

/* Raises a request counter of the pool's header, and waits until `served` has caught up. False if
 * the writer has ended. */
bool remote_request(uint32_t *requested, const uint32_t *served);

void remote_wake(void);

/* The writer counts the turns of its loop. Read that count before checking a condition; if the
 * condition fails, wait for the next turn. The wait returns false if the writer has ended. */
uint32_t remote_turns(void);
bool remote_await_turn(uint32_t turns);

/* Maps the extent after `previous` (NULL for the first), at *address as os_map_private() does. */
int remote_map(void *previous, void **address);

#endif
