/* The gpuzone command: finds the subcommand, and runs it or prints its help. */
#include "cli/common/command.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/spelling.h"
#include "cli/doctor/job.h"
#include "os/command/self.h"

#include <errno.h>

static const struct command *const commands[] = {
    &record_command, &view_command,     &top_command,     &convert_command, &stats_command,
    &frames_command, &explain_command,  &shaders_command, &diff_command,    &merge_command,
    &report_command, &snapshot_command, &pause_command,   &resume_command,  &doctor_command,
};

/* The manual page and the completion are made from what --help prints, so its layout is an
 * interface: see cli/manual. A line that ends in a colon is a heading. Below it, two or more spaces
 * part a term from its meaning, which may go on in further lines. */

enum { PAGE_WIDTH = 79, COMMAND_COLUMN = 12, VARIABLE_COLUMN = 19, OPTION_COLUMN = 30 };

static void print_row(FILE *stream, int column, const char *term, const char *meaning)
{
    char *lines = wrapped_text(meaning, (size_t)(PAGE_WIDTH - column), column);
    fprintf(stream, "  %-*s  %s\n", column - 4, term, lines);
    free(lines);
}

static void help_print_overview(FILE *stream)
{
    fputs("Usage: gpuzone COMMAND [OPTION]...\n\n"
          "Put a program's CPU and GPU work on one calibrated timeline.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        print_row(stream, COMMAND_COLUMN, commands[i]->name, commands[i]->summary);

    fputs("\nOptions:\n", stream);
    print_row(stream, VARIABLE_COLUMN, "-h, --help", "show this; after a command, show its help");
    print_row(stream, VARIABLE_COLUMN, "    --version", "show the version");

    fputs("\nEnvironment:\n", stream);
    print_row(stream, VARIABLE_COLUMN, "GPUZONE=1",
              "a program that has gpuzone's library or a layer records from its start, without "
              "this command; it follows the variables of record's options");
    print_row(stream, VARIABLE_COLUMN, "GPUZONE_DISABLE", "with any value, nothing records");
    print_row(stream, VARIABLE_COLUMN, "NO_COLOR", "no colour, even on a terminal");

    fputs("\nExit status:\n"
          "  0  done, perhaps with warnings; record gives the program's status\n"
          "  1  diff found a regression, or doctor a problem\n"
          "  2  bad usage or unusable input\n\n"
          "Examples:\n"
          "  gpuzone record -o cube.gpuz -- vkcube --c 100\n"
          "  gpuzone view cube.gpuz\n"
          "  gpuzone convert cube.gpuz -o cube.pftrace    # for https://ui.perfetto.dev\n"
          "  gpuzone explain cube.gpuz\n",
          stream);
}

static void print_option(const struct command_option *option)
{
    const char letter[] = {'-', option->letter, ',', '\0'};
    const char *value = option->value_name ? option->value_name : "";
    char *term = text_format(option->implied ? "%3s --%s[=%s]" : "%3s --%s %s",
                             option->letter ? letter : "", option->name, value);
    char *meaning = option->variable ? text_format("%s [%s%s]", option->help, option->variable,
                                                   option->value_name ? "" : "=1")
                                     : text_format("%s", option->help);
    print_row(stdout, OPTION_COLUMN, term, meaning);
    free(meaning);
    free(term);
}

static void help_print_command(const struct command *command)
{
    char *description = wrapped_text(command->description, PAGE_WIDTH, 0);
    printf("Usage: gpuzone %s %s\n\n%s.\n\n%s\n\nOptions:\n", command->name, command->usage,
           command->summary, description);
    free(description);
    for (size_t i = 0; i < command->option_count; i++)
        print_option(&command->options[i]);
    print_option(&(struct command_option){.name = "help", .letter = 'h', .help = "show this"});
    if (command->print_details) {
        putchar('\n');
        command->print_details();
    }
    printf("\nExamples:\n%s", command->examples);
}

static const struct command *command_find(const char *name)
{
    struct guess guess = {.typed = name + strspn(name, "-")};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
        guess_consider(&guess, commands[i]->name);
    }
    guess_consider(&guess, "help");
    guess_consider(&guess, "version");
    const char *sort = name[0] == '-' ? "option" : "command";
    if (guess.best)
        say("unknown %s '%s'; did you mean '%s%s'?", sort, name,
            !strcmp(guess.best, "help") || !strcmp(guess.best, "version") ? "--" : "", guess.best);
    else
        say("unknown %s '%s'; see 'gpuzone --help'", sort, name);
    return NULL;
}

static int finish_printing(void)
{
    if (fflush(stdout) == 0)
        return STATUS_DONE;
    say("cannot write to standard output: %s", strerror(errno));
    return STATUS_UNUSABLE;
}

static int print_version(void)
{
    puts("gpuzone " CLI_VERSION);
    return finish_printing();
}

int main(int argc, char **argv)
{
    os_command_begin();
    if (argc == 2 && strcmp(argv[0], JOB_NAME) == 0)
        job_main(argv[1]);
    if (argc < 2) {
        help_print_overview(stderr);
        return STATUS_UNUSABLE;
    }
    if (strcmp(argv[1], "--version") == 0)
        return print_version();
    bool wants_help =
        !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (wants_help && argc == 2) {
        help_print_overview(stdout);
        return finish_printing();
    }
    const struct command *command = command_find(argv[wants_help ? 2 : 1]);
    if (!command)
        return STATUS_UNUSABLE;

    struct invocation invocation;
    switch (wants_help ? OPTIONS_WANT_HELP
                       : options_parse(command, argc - 1, argv + 1, &invocation)) {
    case OPTIONS_PARSED:
        return command->run(&invocation);
    case OPTIONS_WANT_HELP:
        help_print_command(command);
        return finish_printing();
    case OPTIONS_WANT_VERSION:
        return print_version();
    default:
        return STATUS_UNUSABLE;
    }
}
