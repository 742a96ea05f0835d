/* gpuzone view: shows a trace, or a recording in progress, in a browser. */
#include "cli/common/command.h"

#include "cli/common/messages.h"
#include "cli/view/server/server.h"

enum { OPTION_NO_BROWSER, OPTION_PORT, OPTION_FILTER };

static const struct command_option options[] = {
    [OPTION_NO_BROWSER] = {"no-browser", .help = "only print the address"},
    [OPTION_PORT] = {"port", 0, "N", .help = "the port to listen on; default: any free one"},
    [OPTION_FILTER] = FILTER_RANGE_OPTIONS,
};

static int view(const struct invocation *invocation)
{
    if (invocation->operand_count != 1) {
        say("view needs one trace or process id: gpuzone view IN|PID");
        return STATUS_UNUSABLE;
    }
    struct view_options view = {invocation->operands[0],
                                .opens_browser = !invocation->values[OPTION_NO_BROWSER]};
    uint64_t port = 0;
    if (!option_number("port", invocation->values[OPTION_PORT], 0, UINT16_MAX, &port) ||
        !filter_parse_range(&invocation->values[OPTION_FILTER], &view.filter))
        return STATUS_UNUSABLE;
    view.port = (uint16_t)port;
    return view_serve(&view) ? STATUS_DONE : STATUS_UNUSABLE;
}

const struct command view_command = {
    .name = "view",
    .summary = "Show a trace or a running recording in a browser",
    .description = "IN may be the name that a running record was given, and PID is as for "
                   "snapshot. The first line of output is the page's address, which works only on "
                   "this machine and holds a secret. Ctrl-C ends the server.",
    .usage = "IN|PID [OPTION]...",
    .examples =
        "  gpuzone view game.gpuz\n"
        "  gpuzone view --no-browser --port 8123 4711    # for ssh -L 8123:127.0.0.1:8123\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = view,
};
