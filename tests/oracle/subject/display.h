/* Windows on the test's own X server, and a way to make that display slow. */
#ifndef TESTS_ORACLE_SUBJECT_DISPLAY_H
#define TESTS_ORACLE_SUBJECT_DISPLAY_H

#include "tests/oracle/subject/base.h"

#include <xcb/xcb.h>

enum { WINDOW_SIZE = 64 };

extern struct display {
    xcb_connection_t *connection;
    xcb_window_t windows[MAX_WINDOWS];
} display;

/* Both do nothing if the plan has no windows. */
void display_open(void);
void display_close(void);

/* Keeps the server to another client for that long, as a wait for vsync or a busy compositor would.
 * Returns once that client has it, or at once if it still does. */
void display_hold(unsigned frame, int64_t ns);

#endif
