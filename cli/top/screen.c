/* Takes keys, and a new glance each second. */
#include "cli/top/screen.h"

#include "cli/common/messages.h"
#include "cli/record/capture.h"
#include "cli/top/drawing.h"
#include "cli/top/seconds.h"
#include "os/clocks.h"
#include "os/command/stop_requests.h"
#include "os/wait.h"

#include <curses.h>

#define LIVE_CELL_NS (NS_PER_S / 4)

/* Warnings are dropped: the picture has the losses. */
static bool look_at(struct top_picture *picture, struct open_recording *recording,
                    const struct time_range *range)
{
    char *message = NULL;
    struct glance glance;
    say_into(&message);
    const bool is_taken =
        glance_take(&glance, recording, range, &picture->strip, &picture->known_losses);
    if (is_taken)
        picture_update(picture, &glance);
    glance_free(&glance);
    say_into(&picture->message);
    if (!is_taken && message)
        say("%s", message);
    free(message);
    return is_taken;
}

static void toggle_pause(struct top_picture *picture)
{
    free(picture->message);
    picture->message = NULL;
    struct capture *capture = capture_open(picture->status.pid);
    if (picture->standing == STANDING_PAUSED)
        capture_resume(capture, 0, NULL);
    else
        capture_pause(capture);
    capture_close(capture);
}

static void follow(struct top_picture *picture, struct open_recording *recording)
{
    struct top_seconds seconds = {0};
    while (!os_stop_request_await(0)) {
        recording_refresh(recording);
        picture->status = recording_status(recording);
        picture->standing = standing_of(&picture->status);
        if (!picture->end_ns)
            picture->strip.origin_ns = picture->status.origin_ns;
        if (!picture->is_of_whole_run && seconds_next(&seconds, &picture->status) == SECOND_DUE)
            look_at(picture, recording, &seconds.range);
        picture_draw(picture);

        /* Without input, getch() returns at once. */
        const int64_t due_ns = os_monotonic_ns() + SECONDS_POLL_NS;
        const int key = getch();
        if (key == 'q' || key == 'Q')
            return;
        if ((key == 'p' || key == 'P') && picture->status.pid)
            toggle_pause(picture);
        if (key == ERR)
            os_sleep_ns(most_of(due_ns - os_monotonic_ns(), 0));
    }
}

bool top_show_screen(struct open_recording *recording)
{
    const struct recording_status status = recording_status(recording);
    const int64_t cell_ns =
        status.is_live ? LIVE_CELL_NS : (status.end_ns - status.start_ns) / STRIP_CELLS + 1;
    struct top_picture picture = {.is_of_whole_run = !status.is_live,
                                  .strip = {status.start_ns, cell_ns}};
    /* That can take long, so Ctrl-C must still work. */
    const bool is_ready =
        status.is_live ||
        look_at(&picture, recording, &(struct time_range){status.start_ns, status.end_ns});
    os_stop_requests_hold();
    SCREEN *screen = is_ready ? newterm(NULL, stdout, stdin) : NULL;
    if (screen) {
        say_into(&picture.message);
        cbreak();
        noecho();
        curs_set(0);
        keypad(stdscr, TRUE);
        timeout((int)(SECONDS_POLL_NS / NS_PER_MS));
        drawing_prepare();
        follow(&picture, recording);
        endwin();
        delscreen(screen);
    }
    say_into(NULL);
    if (!screen)
        say("%s", is_ready ? "TERM names no known terminal; with TERM=dumb, top prints lines"
                           : picture.message);
    picture_free(&picture);
    return screen;
}
