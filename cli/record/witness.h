/* A thread that watches the program's processes from outside, so that the summary can say why one
 * of them, or an API in one, is not in the trace. */
#ifndef GPUZONE_CLI_RECORD_WITNESS_H
#define GPUZONE_CLI_RECORD_WITNESS_H

#include "cli/record/sightings.h"

struct witness;

/* Before the program starts. From here to the close, our environment must not change. */
struct witness *witness_open(const char *parts_folder);
/* `name` is the program as it was typed. */
void witness_start(struct witness *witness, pid_t program, const char *name);
/* Takes a last look. What was seen lasts until the close. */
const struct sightings *witness_finish(struct witness *witness);
void witness_close(struct witness *witness);

#endif
