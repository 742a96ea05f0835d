/* The processes that `record` forks for its own purposes. */
#ifndef GPUZONE_CLI_RECORD_HELPER_H
#define GPUZONE_CLI_RECORD_HELPER_H

/* Their names in /proc. The second must not match `pkill gpuzone`. */
#define POOL_SERVER_NAME "gpuzone drain"
#define SENTINEL_NAME "signal sentinel"

/* First thing in such a process. It blocks every signal and takes the name, also in place of the
 * command line, by which users find the program. Of its descriptors it keeps stderr, and `input`
 * as its standard input unless that is -1: no pipe of the program's should wait for its end. */
void helper_step_aside(const char *name, int input);

#endif
