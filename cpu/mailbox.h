/* Calling the pool server of `gpuzone record`, through the shared file of format/mailbox.h. Any
 * thread. */
#ifndef GPUZONE_CPU_MAILBOX_H
#define GPUZONE_CPU_MAILBOX_H

#include "format/mailbox.h"
#include "os/common.h"

/* How long a process of the command may be silent before the recorder goes on without it. */
#define COMMAND_TIMEOUT_NS (30 * NS_PER_S)

/* Waits a little for the word to change, and returns the time to count towards the timeout: never
 * more than the wait was meant to take, since all processes may have been stopped. */
int64_t command_wait_briefly(uint32_t *word, uint32_t seen);

/* Call at load. False if this process has no mailbox, and then every call fails. */
bool mailbox_open(void);

/* Fills in who is calling, and waits for the answer. ENOTCONN if there is no server. */
struct mailbox_answer mailbox_call(struct mailbox_call call);

/* The request for the whole tree, as in format/capture.h; NULL if there is no mailbox. */
const uint64_t *mailbox_capture_request(void);

void mailbox_pool_path(uint32_t pool_number, char path[OS_PATH_SIZE]);
void mailbox_reset_in_child(void);

#endif
