/* Opens the windows, and grabs the server from a second connection. */
#include "tests/oracle/subject/display.h"

#include "tests/oracle/subject/ledger.h"

#include <stdatomic.h>
#include <stdlib.h>

struct display display;

static struct {
    xcb_connection_t *connection;
    pthread_t thread;
    sem_t grabbed;
    atomic_bool is_holding;
    struct span hold; /* with no end: the thread is to stop */
} rival;

static void *release_holds(void *unused)
{
    for (take(&rival.grabbed); rival.hold.end_ns; take(&rival.grabbed)) {
        sleep_until(rival.hold.end_ns);
        ledger_note(PLANTED, rival.hold.frame, NULL, rival.hold.start_ns);
        rival.is_holding = false;
        xcb_ungrab_server(rival.connection);
        xcb_flush(rival.connection);
    }
    return unused;
}

static xcb_connection_t *connect_to_server(void)
{
    xcb_connection_t *connection = xcb_connect(NULL, NULL);
    NEED(!xcb_connection_has_error(connection));
    return connection;
}

void display_open(void)
{
    if (!plan.windows)
        return;
    display.connection = connect_to_server();
    const xcb_screen_t *screen = xcb_setup_roots_iterator(xcb_get_setup(display.connection)).data;
    for (unsigned i = 0; i < plan.windows; i++) {
        display.windows[i] = xcb_generate_id(display.connection);
        xcb_create_window(display.connection, XCB_COPY_FROM_PARENT, display.windows[i],
                          screen->root, (int16_t)(i * WINDOW_SIZE), 0, WINDOW_SIZE, WINDOW_SIZE, 0,
                          XCB_WINDOW_CLASS_INPUT_OUTPUT, screen->root_visual, 0, NULL);
        xcb_map_window(display.connection, display.windows[i]);
    }
    xcb_flush(display.connection);
    if (plan.cause == PRESENT) {
        rival.connection = connect_to_server();
        sem_init(&rival.grabbed, 0, 0);
        rival.thread = thread_start("compositor", release_holds, NULL);
    }
}

void display_hold(unsigned frame, int64_t ns)
{
    if (rival.is_holding)
        return;
    free(xcb_request_check(rival.connection, xcb_grab_server_checked(rival.connection)));
    int64_t start_ns = now_ns();
    rival.hold = (struct span){.frame = frame, .start_ns = start_ns, .end_ns = start_ns + ns};
    rival.is_holding = true;
    sem_post(&rival.grabbed);
}

void display_close(void)
{
    if (rival.connection) {
        while (rival.is_holding)
            sleep_for(MS);
        rival.hold.end_ns = 0;
        sem_post(&rival.grabbed);
        pthread_join(rival.thread, NULL);
        xcb_disconnect(rival.connection);
    }
    if (display.connection)
        xcb_disconnect(display.connection);
}
