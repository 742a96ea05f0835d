/* What a traced scenario asks of its own recording, through the gpuzone command. Each returns once
 * the request is obeyed, and ends the scenario if it is not. */
#ifndef GPUZONE_TESTS_CONTRACT_REQUESTS_H
#define GPUZONE_TESTS_CONTRACT_REQUESTS_H

#include <stdint.h>

void request_pause(void);

/* `detail` may be NULL. */
void request_resume(const char *detail);

/* The size of the trace at GPUZONE_OUTPUT, with all written that has been recorded. */
int64_t flushed_trace_size(void);

#endif
