/* What a subcommand is: a row of data, from which come its parsing, help and manual page. */
#ifndef GPUZONE_CLI_COMMON_COMMAND_H
#define GPUZONE_CLI_COMMON_COMMAND_H

#include <stdbool.h>
#include <stddef.h>

enum { STATUS_DONE = 0, STATUS_FINDING = 1, STATUS_UNUSABLE = 2 };
enum { COMMAND_MAX_OPTIONS = 32 };

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that rows read best */
struct command_option {
    const char *name;
    char letter;            /* 0: it has only the long form */
    const char *value_name; /* NULL: a switch, whose value is "1" when it is given */
    const char *help;
    const char *variable;               /* stands in when the option is not given; may be NULL */
    bool (*accepts)(const char *value); /* NULL: any value but an empty one */
    const char *expected;               /* what `accepts` wants, for the message */
    const char *implied;                /* not NULL: the value may be left out, and is then this */
    const char *separator;              /* not NULL: the values of repeats are joined with this */
};

struct given_option {
    size_t index; /* in the command's options */
    const char *value;
};

/* values[i] and from_variable[i] belong to the command's options[i]. */
struct invocation {
    const char *values[COMMAND_MAX_OPTIONS]; /* NULL: not given */
    bool from_variable[COMMAND_MAX_OPTIONS];
    const struct given_option *given; /* in order; of one that is repeated, `values` has the last */
    size_t given_count;
    char **operands; /* ends with NULL */
    int operand_count;
};

struct command {
    const char *name;
    const char *summary;
    const char *description; /* one paragraph, which the help wraps */
    const char *usage;       /* what follows the name */
    const char *examples;
    const struct command_option *options;
    size_t option_count;
    bool runs_program;           /* the first operand ends the options */
    void (*print_details)(void); /* more help, after the options; may be NULL */
    int (*run)(const struct invocation *invocation);
};

extern const struct command record_command;
extern const struct command convert_command;
extern const struct command stats_command;
extern const struct command frames_command;
extern const struct command explain_command;
extern const struct command shaders_command;
extern const struct command diff_command;
extern const struct command merge_command;
extern const struct command report_command;
extern const struct command view_command;
extern const struct command top_command;
extern const struct command snapshot_command;
extern const struct command pause_command;
extern const struct command resume_command;
extern const struct command doctor_command;

#endif
