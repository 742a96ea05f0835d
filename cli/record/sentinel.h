/* Tells whether a signal that `record` got was sent to its whole process group. The program then
 * has it already, and many take a second one for an order to quit at once. The kernel does not say,
 * so an idle process of the same group is asked whether it got the signal too. */
#ifndef GPUZONE_CLI_RECORD_SENTINEL_H
#define GPUZONE_CLI_RECORD_SENTINEL_H

#include <signal.h>
#include <stdbool.h>

/* After the program has started: a group is signalled from its youngest member on. */
void sentinel_start(void);
bool sentinel_also_got(const siginfo_t *signal);
void sentinel_stop(void);

#endif
