/* Serves the page and its answers over HTTP, with a thread for each connection. */
#ifndef GPUZONE_CLI_VIEW_SERVER_SERVER_H
#define GPUZONE_CLI_VIEW_SERVER_SERVER_H

#include "cli/input/recording.h"

struct view_options {
    const char *name; /* as for recording_open() */
    struct filter filter;
    uint16_t port; /* 0: any */
    bool opens_browser;
    bool (*should_end)(void); /* asked many times a second; may be NULL */
};

/* Prints the address on standard output, and serves until it is asked to stop. A failure has been
 * explained on stderr. */
bool view_serve(const struct view_options *options);

#endif
