/* Wayland windows, and what the compositor itself says about their images. */
#ifndef TESTS_DISPLAY_SUBJECT_WINDOW_H
#define TESTS_DISPLAY_SUBJECT_WINDOW_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <wayland-client.h>

#define REQUIRE(condition)                                                  \
    do {                                                                    \
        if (!(condition)) {                                                 \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            _Exit(3);                                                       \
        }                                                                   \
    } while (0)

struct wl_display *compositor_connect(void);

/* A surface that is not `is_shown` has no role, so the compositor never draws it. */
struct wl_surface *window_create(bool is_shown);

/* Call before a present. Once the compositor has answered, this prints "seen WINDOW PRESENT NS",
 * with a time of CLOCK_MONOTONIC, or 0 for an image that it discarded. */
void feedback_request(struct wl_surface *surface, unsigned window, unsigned frame);

/* Until at most so many requests have no answer. */
void feedback_await(unsigned most_pending);

/* Reads without polling first, as vkcube does. That blocks while another thread polls. */
void events_read(void);

/* How often a thread other than the first has polled: at all, and with a timeout above 0. */
unsigned others_poll_count(void);
unsigned others_blocking_poll_count(void);

#endif
