/* Finds where a thread waits for the GPU by asking again and again, and records that as one
 * instant, `polled`, whose argument `since_ns` says how long before it the wait began. Any thread.
 */
#ifndef GPUZONE_CPU_POLLING_H
#define GPUZONE_CPU_POLLING_H

#include <stdbool.h>
#include <stdint.h>

/* After a call that asked, without blocking, whether the fence or event `handle` is done. */
void polling_note(uint64_t handle, bool is_done);

/* The same for a counter, whose goal is unknown: each rise is taken for it. */
void polling_note_counter(uint64_t handle, uint64_t value);

#endif
