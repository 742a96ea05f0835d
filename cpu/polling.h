/* Finds where a thread waits for the GPU by polling, and records each such wait as one instant,
 * `polled`, whose argument `since_ns` is the wait's length. Any thread. */
#ifndef GPUZONE_CPU_POLLING_H
#define GPUZONE_CPU_POLLING_H

#include <stdbool.h>
#include <stdint.h>

/* Call after the program has asked, without blocking, whether a fence or event is done. */
void polling_note(uint64_t handle, bool is_done);

/* Call after the program has read a counter, such as a timeline semaphore. The value that it waits
 * for is unknown, so any change counts as done. */
void polling_note_counter(uint64_t handle, uint64_t value);

#endif
