/* The gpuzone command: finds the subcommand and runs it. */
#include "cli/common/base.h"
#include "cli/common/help.h"
#include "cli/common/options.h"
#include "cli/common/spelling.h"
#include "cli/doctor/job.h"
#include "os/command/self.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct command *const commands[] = {
    &record_command, &convert_command, &stats_command,  &frames_command,   &explain_command,
    &diff_command,   &merge_command,   &report_command, &snapshot_command, &doctor_command,
};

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
        help_print_overview(stderr, commands, COUNT_OF(commands));
        return STATUS_UNUSABLE;
    }
    if (strcmp(argv[1], "--version") == 0)
        return print_version();
    bool wants_help =
        !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (wants_help && argc == 2) {
        help_print_overview(stdout, commands, COUNT_OF(commands));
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
