/* What `stats`, `frames` and `explain` share: one trace in, and text, JSON or CSV out. */
#ifndef GPUZONE_CLI_COMMON_PRINTOUT_H
#define GPUZONE_CLI_COMMON_PRINTOUT_H

#include "cli/common/table.h"
#include "cli/input/input.h"

/* A command's first two options. */
enum { OPTION_JSON, OPTION_CSV, PRINTOUT_OPTION_COUNT };
/* clang-format off */
#define PRINTOUT_OPTIONS \
    {"json", .help = "print one JSON document, with times in nanoseconds"}, \
    {"csv", .help = "print CSV, whose first column names the table"}
/* clang-format on */

enum printout_form { PRINTOUT_TEXT, PRINTOUT_JSON, PRINTOUT_CSV };

struct printout {
    struct input *input;
    struct output output;
    enum printout_form form;
};

/* A refusal has been explained on stderr. */
bool printout_choose_form(const struct invocation *invocation, enum printout_form *form);
bool printout_open(struct printout *printout, const char *command,
                   const struct invocation *invocation, const struct filter *filter);
/* Returns the exit status. */
int printout_close(struct printout *printout, bool is_done);

/* Around the members of the one document. */
void printout_begin_json(struct output *output, struct json *json);
void printout_end_json(struct json *json);

#endif
