/* Starts and stops Xvfb. It picks a free display itself, so tests may run side by side. */
#include "tests/programs/x_server.h"

#include "tests/support/command.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { START_LIMIT_S = 60, POLLS_PER_S = 50 };

static struct process server;

int x_server_start(void **state)
{
    (void)state;
    struct command command = {0};
    /* setpriv ends the server with this process, even if that crashes. */
    command_add(&command, "setpriv", "--pdeathsig", "TERM", "Xvfb", "-displayfd", "1", "-noreset",
                "-nolisten", "tcp", "-screen", "0", "800x600x24", "-screen", "1", "64x64x24");
    server = command_start(&command);
    for (int polls = 0; polls < START_LIMIT_S * POLLS_PER_S; polls++) {
        const char *number = file_read(server.out_path, NULL);
        const char *end = strchr(number, '\n');
        if (end) {
            unsetenv("WAYLAND_DISPLAY");
            return setenv("DISPLAY", test_format(":%.*s", (int)(end - number), number), 1);
        }
        usleep(1000000 / POLLS_PER_S);
    }
    test_fail("Xvfb did not start\n%s", file_read(server.err_path, NULL));
}

int x_server_stop(void **state)
{
    (void)state;
    if (server.pid > 0 && kill(server.pid, SIGTERM) == 0)
        process_wait(&server);
    return 0;
}
