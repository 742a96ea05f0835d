/* Ctrl-C and its kin, for a command that runs until it is told to stop. */
#ifndef GPUZONE_OS_COMMAND_STOP_REQUESTS_H
#define GPUZONE_OS_COMMAND_STOP_REQUESTS_H

#include <stdbool.h>
#include <stdint.h>

/* From here on they do not end the command. Those that it was started ignoring stay ignored. */
void os_stop_requests_hold(void);

/* Whether one has come, or comes within that time. May return early. */
bool os_stop_request_await(int64_t timeout_ns);

#endif
