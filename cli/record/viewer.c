/* Starts the server beside the program, and keeps it up afterwards. */
#include "cli/record/viewer.h"

#include "cli/common/messages.h"
#include "cli/view/server/server.h"
#include "os/clocks.h"
#include "os/command/companion.h"
#include "os/command/stop_requests.h"

static FILE *server;

static void serve(void *path)
{
    view_serve(&(struct view_options){path, .opens_browser = true,
                                      .should_end = os_companion_is_dismissed});
}

bool viewer_start(const char *path)
{
    char address[128];
    server = os_companion_start(serve, (void *)path);
    if (server && fgets(address, sizeof address, server) && fputs(address, stdout) >= 0 &&
        fflush(stdout) == 0)
        return true;
    say("cannot start the viewer, or print its address");
    viewer_finish(false);
    return false;
}

void viewer_finish(bool lingers)
{
    if (!server)
        return;
    if (lingers) {
        say("the viewer is still open; Ctrl-C ends it");
        os_stop_requests_hold();
        while (!os_stop_request_await(NS_PER_S))
            continue;
    }
    fclose(server);
    server = NULL;
}
