/* What --help prints. A line that ends in a colon is a heading. Below it, two or more spaces part a
 * term from its meaning, which may go on in further lines. */
#include "cli/common/help.h"

#include "cli/common/base.h"

#include <stdlib.h>

enum { PAGE_WIDTH = 79, COMMAND_COLUMN = 12, VARIABLE_COLUMN = 19, OPTION_COLUMN = 30 };

static void print_row(FILE *stream, int column, const char *term, const char *meaning)
{
    char *lines = wrapped_text(meaning, (size_t)(PAGE_WIDTH - column), column);
    fprintf(stream, "  %-*s  %s\n", column - 4, term, lines);
    free(lines);
}

static void print_paragraph(FILE *stream, const char *text)
{
    char *lines = wrapped_text(text, PAGE_WIDTH, 0);
    fprintf(stream, "%s\n\n", lines);
    free(lines);
}

void help_print_overview(FILE *stream, const struct command *const *commands, size_t count)
{
    fputs("Usage: gpuzone COMMAND [OPTION]...\n\n"
          "Put a program's CPU and GPU work on one calibrated timeline.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < count; i++)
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

void help_print_command(const struct command *command)
{
    printf("Usage: gpuzone %s %s\n\n%s.\n\n", command->name, command->usage, command->summary);
    print_paragraph(stdout, command->description);
    puts("Options:");
    for (size_t i = 0; i < command->option_count; i++)
        print_option(&command->options[i]);
    print_option(&(struct command_option){.name = "help", .letter = 'h', .help = "show this"});
    if (command->print_details) {
        putchar('\n');
        command->print_details();
    }
    printf("\nExamples:\n%s", command->examples);
}
