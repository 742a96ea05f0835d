/* The sampler's part of the trace: its names, its limits of size and age, and what it adds to
 * snapshots. It speaks for the program's process, so that the sampler is no process in the joined
 * trace. One thread at a time. */
#ifndef GPUZONE_CLI_RECORD_SAMPLES_PART_H
#define GPUZONE_CLI_RECORD_SAMPLES_PART_H

#include "cli/record/samples/sample_file.h"

/* The program must not have been waited for yet. Takes the limits from the recorders' variables.
 * False, with a message, if there can be no part. */
bool part_open(const char *folder, int program, const char *name, uint64_t start_ns);

/* 0 for NULL, and once there are too many. */
uint32_t part_name_id(const char *text);

/* A tid of 0 names the process. */
void part_name_task(uint32_t pid, uint32_t tid, uint32_t name);

/* As sample_file_add(). */
void part_add(enum record_type type, uint64_t ns, const uint8_t *fields, const uint8_t *end);
void part_count_loss(enum loss_cause cause, uint64_t count);

/* All events before `ns` have been added. Writes them if that is due, and completes snapshots,
 * before which it calls `add_waits` for the waits that are going on. */
void part_advance(uint64_t ns, bool is_paused, void (*add_waits)(uint64_t ns));

/* Once the recorders' parts have ended. Completes the last snapshots, also if the part never
 * opened. False, with a message, if the samples are not whole. */
bool part_close(uint64_t end_ns);

#endif
