/* What `stats`, `frames` and `explain` share as commands: one trace in, and text, JSON or CSV out.
 */
#ifndef GPUZONE_CLI_COMMON_ANSWER_H
#define GPUZONE_CLI_COMMON_ANSWER_H

#include "cli/common/table.h"
#include "cli/input/input.h"

/* A command's first two options. */
enum { OPTION_JSON, OPTION_CSV, ANSWER_OPTION_COUNT };
/* clang-format off */
#define ANSWER_OPTIONS \
    {"json", .help = "print one JSON document, with times in nanoseconds"}, \
    {"csv", .help = "print CSV, whose first column names the table"}
/* clang-format on */

struct answer {
    struct input *input;
    struct output output;
    enum { ANSWER_TEXT, ANSWER_JSON, ANSWER_CSV } form;
};

/* A refusal has been explained on stderr. */
bool answer_open(struct answer *answer, const char *command, const struct invocation *invocation,
                 const struct filter *filter);
/* Returns the exit status. */
int answer_close(struct answer *answer, bool is_answered);

/* Around the members of the one document. */
void answer_begin_json(struct answer *answer, struct json *json);
void answer_end_json(struct json *json);

#endif
