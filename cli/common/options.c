/* Parses a command's arguments and variables by its table. */
#include "cli/common/options.h"

#include "cli/common/messages.h"
#include "cli/common/spelling.h"

#include <getopt.h>

enum { VERSION_CODE = 256, FIRST_LONG_CODE };

struct getopt_tables {
    struct option names[COMMAND_MAX_OPTIONS + 3];
    char letters[2 * COMMAND_MAX_OPTIONS + 4];
};

static int option_code(const struct command *command, size_t index)
{
    char letter = command->options[index].letter;
    return letter ? letter : FIRST_LONG_CODE + (int)index;
}

static void getopt_tables_fill(struct getopt_tables *tables, const struct command *command)
{
    char *letter = stpcpy(tables->letters, command->runs_program ? "+:h" : ":h");
    for (size_t i = 0; i < command->option_count; i++) {
        const struct command_option *option = &command->options[i];
        int value = option->implied ? optional_argument : required_argument;
        tables->names[i] = (struct option){option->name, option->value_name ? value : no_argument,
                                           NULL, option_code(command, i)};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value_name)
            *letter++ = ':';
    }
    tables->names[command->option_count] = (struct option){"help", no_argument, NULL, 'h'};
    tables->names[command->option_count + 1] =
        (struct option){"version", no_argument, NULL, VERSION_CODE};
}

static const struct command_option *option_with_code(const struct command *command, int code)
{
    for (size_t i = 0; i < command->option_count; i++)
        if (option_code(command, i) == code)
            return &command->options[i];
    return NULL;
}

static void explain_unknown(const struct command *command, const struct option *names,
                            const char *argument)
{
    char *typed = allocated(strndup(argument, strcspn(argument, "=")));
    struct guess guess = {.typed = typed + strspn(typed, "-")};
    for (; names->name; names++)
        guess_consider(&guess, names->name);
    if (guess.best)
        say("unknown option '%s'; did you mean '--%s'?", typed, guess.best);
    else
        say("unknown option '%s'; see 'gpuzone %s --help'", typed, command->name);
    free(typed);
}

static void explain_refusal(const struct command *command, const struct option *names,
                            const char *argument)
{
    const struct command_option *option = option_with_code(command, optopt);
    if (option && option->value_name)
        say("--%s needs a value: %s", option->name, option->value_name);
    else if (option || optopt == 'h' || optopt == VERSION_CODE)
        say("%.*s takes no value", (int)strcspn(argument, "="), argument);
    else if (optopt)
        say("unknown option '-%c'; see 'gpuzone %s --help'", optopt, command->name);
    else
        explain_unknown(command, names, argument);
}

static bool settle_value(const struct command_option *option, const char **value,
                         bool *from_variable)
{
    const char *inherited = option->variable ? getenv(option->variable) : NULL;
    *from_variable = !*value && inherited && *inherited;
    if (*from_variable)
        *value = inherited;
    if (!*value || (option->accepts ? option->accepts(*value) : **value != '\0'))
        return true;
    say("%s%s is '%s', but must be %s", *from_variable ? "" : "--",
        *from_variable ? option->variable : option->name, *value,
        option->expected ? option->expected : "a name");
    return false;
}

enum options_result options_parse(const struct command *command, int argc, char **argv,
                                  struct invocation *invocation)
{
    static ARRAY(struct given_option) given; /* these last as long as the command */
    static struct text_list lists;
    struct getopt_tables tables = {0};
    getopt_tables_fill(&tables, command);
    *invocation = (struct invocation){0};

    for (int code; (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1;) {
        if (code == 'h')
            return OPTIONS_WANT_HELP;
        if (code == VERSION_CODE)
            return OPTIONS_WANT_VERSION;
        const struct command_option *option = option_with_code(command, code);
        if (!option) {
            explain_refusal(command, tables.names, argv[optind - 1]);
            return OPTIONS_REFUSED;
        }
        const char *value = optarg ? optarg : option->implied;
        const struct given_option each = {(size_t)(option - command->options),
                                          option->value_name ? value : "1"};
        const char **kept = &invocation->values[each.index];
        *kept = option->separator && *kept
                    ? text_list_format(&lists, "%s%s%s", *kept, option->separator, each.value)
                    : each.value;
        ARRAY_APPEND(given, each);
    }
    invocation->given = given.items;
    invocation->given_count = given.count;
    invocation->operands = argv + optind;
    invocation->operand_count = argc - optind;

    for (size_t i = 0; i < command->option_count; i++)
        if (!settle_value(&command->options[i], &invocation->values[i],
                          &invocation->from_variable[i]))
            return OPTIONS_REFUSED;
    return OPTIONS_PARSED;
}
