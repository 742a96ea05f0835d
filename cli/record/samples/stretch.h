/* Copies a stretch of time from one source of samples to another: for a snapshot, and to forget the
 * distant past. */
#ifndef GPUZONE_CLI_RECORD_SAMPLES_STRETCH_H
#define GPUZONE_CLI_RECORD_SAMPLES_STRETCH_H

#include "cli/record/samples/sample_file.h"

/* Copies from the start of `to` until `end_ns`; UINT64_MAX leaves the end open. Names keep their
 * ids. Each thread begins in the state that it had then, and waits are cut at both ends. `from`
 * must be flushed. Returns how many bytes of the copy are names. A failure is the error of `to`. */
uint64_t stretch_copy(struct sample_file *from, struct sample_file *to, uint64_t end_ns);

#endif
