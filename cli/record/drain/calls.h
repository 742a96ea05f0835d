/* Answering the mailbox, in the pool server's process. */
#ifndef GPUZONE_CLI_RECORD_DRAIN_CALLS_H
#define GPUZONE_CLI_RECORD_DRAIN_CALLS_H

#include "format/mailbox.h"

#include <stdbool.h>

/* Pools go into `folder`. They are for the descendants of `root`, and for our own user. */
void calls_begin(const char *folder, int root);

void calls_answer(struct mailbox *mailbox);

/* Waits for the writers. Says who was not recorded, and returns false if anything is missing. */
bool calls_end(void);

#endif
