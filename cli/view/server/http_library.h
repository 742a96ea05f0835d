/* libmicrohttpd, loaded only to serve. With its TLS libraries, which go unused, it would add 2 ms
 * to the start of every command and 7 MiB to the hardware bundle. */
#ifndef GPUZONE_CLI_VIEW_SERVER_HTTP_LIBRARY_H
#define GPUZONE_CLI_VIEW_SERVER_HTTP_LIBRARY_H

#include <microhttpd.h>
#include <stdbool.h>

/* clang-format off */
#define HTTP_FUNCTIONS(X) \
    X(add_response_header) X(create_response_from_buffer) X(create_response_from_fd64) \
    X(destroy_response) X(get_connection_info) X(get_connection_values) \
    X(lookup_connection_value) X(queue_response) X(start_daemon) X(stop_daemon)
/* clang-format on */

#define HTTP_POINTER(name) __typeof__(MHD_##name) *(name);
extern struct http_library {
    HTTP_FUNCTIONS(HTTP_POINTER)
} http;

/* A failure has gone to say(). */
bool http_library_load(void);

#endif
