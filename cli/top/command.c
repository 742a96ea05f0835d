/* gpuzone top: a running recording's figures, in a terminal. */
#include "cli/common/command.h"

#include "cli/common/messages.h"
#include "cli/common/progress.h"
#include "cli/top/lines.h"
#include "cli/top/screen.h"
#include "os/command/self.h"

enum { OPTION_FILTER = PRINTOUT_OPTION_COUNT };

static const struct command_option options[] = {
    [OPTION_JSON] = {"json", .help = "print a line of JSON a second, with times in nanoseconds"},
    [OPTION_CSV] = {"csv", .help = "print a row of CSV a second"},
    [OPTION_FILTER] = FILTER_RANGE_OPTIONS,
};

static int top(const struct invocation *invocation)
{
    if (invocation->operand_count != 1) {
        say("top needs one trace or process id: gpuzone top IN|PID");
        return STATUS_UNUSABLE;
    }
    struct filter filter;
    enum printout_form form;
    struct open_recording *recording =
        printout_choose_form(invocation, &form) &&
                filter_parse_range(&invocation->values[OPTION_FILTER], &filter)
            ? recording_open(invocation->operands[0], &filter)
            : NULL;
    if (!recording)
        return STATUS_UNUSABLE;
    progress_turn_off();
    const bool is_done = form == PRINTOUT_TEXT && os_is_smart_terminal(stdout)
                             ? top_show_screen(recording)
                             : top_print_lines(recording, form);
    recording_close(recording);
    return is_done ? STATUS_DONE : STATUS_UNUSABLE;
}

const struct command top_command = {
    .name = "top",
    .summary = "Show a running recording's frame rate, verdict and dearest work",
    .description = "IN may be the name that a running record was given, and PID is as for "
                   "snapshot. On a terminal, p pauses or resumes, and q quits. Elsewhere it prints "
                   "a line for each second, until the recording ends.",
    .usage = "IN|PID [OPTION]...",
    .examples = "  gpuzone record --keep 10s -o job.gpuz -- ./job &\n"
                "  gpuzone top job.gpuz --step 'decode*'\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = top,
};
