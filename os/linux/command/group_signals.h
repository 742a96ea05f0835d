/* Tells whether a signal that the command got was sent to its whole process group. The program then
 * has it already, and many take a second one for an order to quit at once. The kernel does not say,
 * so an idle process of the same group, the listener, is asked whether it got the signal too. */
#ifndef GPUZONE_OS_LINUX_COMMAND_GROUP_SIGNALS_H
#define GPUZONE_OS_LINUX_COMMAND_GROUP_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* Call after the program has started: a group is signalled from its youngest member on. */
void group_listener_start(void);
bool group_listener_also_got(const siginfo_t *signal);
void group_listener_stop(void);

#endif
