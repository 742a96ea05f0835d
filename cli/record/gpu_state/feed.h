/* Memory through which the process that samples the GPUs feeds the writer processes. Each writer
 * puts the samples into its own part, so they follow it into snapshots and the flight recorder. */
#ifndef GPUZONE_CLI_RECORD_GPU_STATE_FEED_H
#define GPUZONE_CLI_RECORD_GPU_STATE_FEED_H

#include "os/command/gpu_state.h"

enum { FEED_MAX_USERS = 1024 };

/* Call before any of those processes is started. Without it, a writer gets nothing. */
bool feed_create(void);

/* For the sampler. The first returns how many processes have a writer. */
size_t feed_list_users(struct os_gpu_user users[FEED_MAX_USERS]);
void feed_give(const struct os_gpu_sample *sample);
/* With 0 once the round is over. */
void feed_note_round(int64_t start_ns);

/* For the command: how long the sampler has been in its present round; 0 if it is between two. */
int64_t feed_round_age_ns(void);

/* For a writer. The first asks for samples, unless it has, and tells of the process's submits. */
void feed_join(int pid, bool has_submitted);
void feed_leave(void);
/* The oldest sample that has not been dropped, or NULL. */
const struct os_gpu_sample *feed_peek(void);
void feed_drop_oldest(void);
/* How many samples found no room since the last call. */
uint32_t feed_take_losses(void);

#endif
