/* Reads a trace, and explains it. */
#ifndef GPUZONE_CLI_EXPLAIN_EXPLAIN_INPUT_H
#define GPUZONE_CLI_EXPLAIN_EXPLAIN_INPUT_H

#include "cli/explain/explanation.h"
#include "cli/input/input.h"

struct explain_options {
    uint64_t frame;          /* judge this one in place of the worst; or 0 */
    size_t worst;            /* how many to judge, at most EXPLAIN_MOST_WORST */
    frame_taker *take_frame; /* gets each row of the series that is judged; may be NULL */
    void *context;
    const char *path; /* of the trace, as the way to a shader's code is to name it; may be NULL */
    const char
        *series; /* judge this one, of the process `pid`, in place of the main one; or NULL */
    uint32_t pid;
};
enum { EXPLAIN_MOST_WORST = 100 };

/* Takes two readings. A failure has been explained on stderr. Free the explanation either way. */
bool explain_input(struct input *input, struct explain_options options,
                   struct explanation *explanation);

#endif
