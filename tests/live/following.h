/* What the tests of recordings in progress share: programs that take orders, and looks at them. */
#ifndef TESTS_LIVE_FOLLOWING_H
#define TESTS_LIVE_FOLLOWING_H

#include "tests/window/event_list.h"

/* The command has these two names too. */
#undef COUNT_OF
#define command cli_command
#include "cli/common/output.h"
#include "cli/input/recording.h"
#undef command

#include <stdio.h>

extern const struct filter everything;

/* A program that reads its orders from a named pipe. */
struct puppet {
    struct process process;
    FILE *orders;
};

/* Adds the pipe's path to the command, and starts it. */
struct puppet puppet_start(struct command command);
void puppet_order(const struct puppet *puppet, const char *line);
/* Orders it to end, and waits for that. */
struct outcome puppet_finish(const struct puppet *puppet);

/* `gpuzone record`, with options that end in NULL, up to the program live_puppet. */
#define record_command(...) record_command_list((const char *[]){__VA_ARGS__, NULL})
struct command record_command_list(const char *const *options);

struct census {
    unsigned processes, crashed_processes, frames, unfinished_frames, unfinished_zones,
        hung_gpu_zones;
    uint64_t last_frame, lost;
    uint32_t last_pid;
};

/* Takes the input. */
struct census census_of(struct input *input);
struct event_list events_of(struct input *input, int64_t from_ns, int64_t to_ns);

/* Refreshes until the condition holds; `census` and `status` are of all that is held then. */
#define AWAIT(recording, condition)       \
    while (look(recording), !(condition)) \
    pause_between_looks()
extern struct census census;
extern struct recording_status status;
void look(struct open_recording *recording);
/* Fails the test if the program has waited for minutes in all. */
void pause_between_looks(void);

#endif
