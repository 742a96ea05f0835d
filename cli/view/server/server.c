/* The server's life, and all that is HTTP, by libmicrohttpd. */
#include "cli/view/server/server.h"

#include "base/text.h"
#include "cli/common/messages.h"
#include "cli/common/progress.h"
#include "cli/view/figures/history.h"
#include "cli/view/server/guard.h"
#include "cli/view/server/http_library.h"
#include "cli/view/server/reply.h"
#include "cli/view/timeline/pyramid.h"
#include "os/clocks.h"
#include "os/command/companion.h"
#include "os/command/files.h"
#include "os/command/loopback.h"
#include "os/command/output_files.h"
#include "os/command/self.h"
#include "os/command/stop_requests.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_CONNECTIONS = 128,
    /* Of a request's line and headers. Browsers send every cookie of localhost, whatever its port.
     */
    MOST_REQUEST_BYTES = 64 * 1024,
    MOST_PARAMETERS = 32,
    IDLE_SECONDS = 10,
};
#define ROUND_NS (10 * NS_PER_MS)

struct view_server {
    struct secrets secrets;
    struct answer_lanes lanes;
    struct frame_history *history;
    struct timeline_pyramid *pyramid;
};

static enum MHD_Result send_response(struct MHD_Connection *connection, unsigned status,
                                     struct MHD_Response *response, const char *type)
{
    static const char *const headers[][2] = {
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "same-origin"},
        {"Content-Security-Policy", "frame-ancestors 'none'"}, /* the page has the rest */
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Cross-Origin-Opener-Policy", "same-origin"},
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        http.add_response_header(response, headers[i][0], headers[i][1]);
    http.add_response_header(response, "Content-Type", type);
    const enum MHD_Result result = http.queue_response(connection, status, response);
    http.destroy_response(response);
    return result;
}

static struct MHD_Response *response_of(const void *bytes, size_t size)
{
    return allocated(http.create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_MUST_COPY));
}

static enum MHD_Result send_error(struct MHD_Connection *connection, unsigned status,
                                  const char *sentence)
{
    struct json json = {.generator = allocated(yajl_gen_alloc(NULL))};
    json_begin_object(&json, NULL);
    json_string(&json, "error", sentence);
    json_end_object(&json);
    const unsigned char *text;
    size_t size;
    yajl_gen_get_buf(json.generator, &text, &size);
    struct MHD_Response *response = response_of(text, size);
    yajl_gen_free(json.generator);
    http.add_response_header(response, "Connection", "close");
    return send_response(connection, status, response, "application/json");
}

static enum MHD_Result send_to_page(struct MHD_Connection *connection, const char *token)
{
    struct MHD_Response *response = response_of("", 0);
    http.add_response_header(response, "Location", PATH_OF("/%s/", token));
    return send_response(connection, MHD_HTTP_SEE_OTHER, response, "text/plain");
}

static enum MHD_Result send_body(struct MHD_Connection *connection, const struct route *route,
                                 const struct reply_body *body)
{
    const int descriptor = body->file ? os_output_descriptor(body->file) : -1;
    if (descriptor < 0)
        return send_error(connection, MHD_HTTP_UNPROCESSABLE_CONTENT,
                          body->error ? body->error : "the question was given up");
    struct MHD_Response *response =
        allocated(http.create_response_from_fd64(os_stream_status(body->file).size, descriptor));
    if (body->download_name)
        http.add_response_header(response, "Content-Disposition",
                                 PATH_OF("attachment; filename=\"%s\"", body->download_name));
    return send_response(connection, MHD_HTTP_OK, response,
                         route->type ? route->type : "application/json");
}

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *key,
                                     const char *value)
{
    (void)kind;
    struct question *question = context;
    ARRAY_APPEND(question->parameters, ((struct parameter){key, value ? value : ""}));
    return MHD_YES;
}

static enum MHD_Result send_answer(struct view_server *server, struct MHD_Connection *connection,
                                   const struct route *route, int socket)
{
    struct question question = {.history = server->history, .pyramid = server->pyramid};
    http.get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &question);
    struct reply_body body = reply_make(&server->lanes, route, &question, socket);
    const enum MHD_Result result = send_body(connection, route, &body);
    if (body.file)
        fclose(body.file);
    free(body.download_name);
    free(body.error);
    free(question.parameters.items);
    return result;
}

static const char *header_of(struct MHD_Connection *connection, const char *name)
{
    return http.lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static bool is_too_large(struct MHD_Connection *connection)
{
    const char *length = header_of(connection, "Content-Length");
    return (length && strcmp(length, "0") != 0) || header_of(connection, "Transfer-Encoding") ||
           http.get_connection_values(connection, MHD_GET_ARGUMENT_KIND, NULL, NULL) >
               MOST_PARAMETERS;
}

/* Called once with the headers, when a response also closes the connection, and again after them.
 */
static enum MHD_Result
take_request(void *context, struct MHD_Connection *connection, const char *path, const char *method,
             const char *version, const char *upload,
             size_t *upload_size, /* NOLINT(readability-non-const-parameter) */
             void **request)
{
    (void)version, (void)upload, (void)upload_size;
    struct view_server *server = context;
    const struct visit visit = {
        path,
        header_of(connection, "Host"),
        header_of(connection, "Origin"),
        header_of(connection, "Sec-Fetch-Site"),
        header_of(connection, "Sec-Fetch-Dest"),
        http.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd};
    if (*request)
        return send_answer(server, connection, *request, visit.socket);

    const char *name;
    const enum admission admission = guard_admit(&server->secrets, &visit, &name);
    if (admission == ADMISSION_REFUSED)
        return send_error(connection, MHD_HTTP_FORBIDDEN,
                          "open the whole address that this run of gpuzone printed");
    if (admission == ADMISSION_LAUNCH)
        return send_to_page(connection, server->secrets.token);
    const struct route *route = route_find(name);
    if (!route)
        return send_error(connection, MHD_HTTP_NOT_FOUND, "there is no such question");
    if (strcmp(method, route->changes_state ? "POST" : "GET") != 0)
        return send_error(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
                          route->changes_state ? "this takes POST" : "this takes GET");
    if (is_too_large(connection))
        return send_error(connection, MHD_HTTP_CONTENT_TOO_LARGE,
                          "a request has no body, and few parameters");
    *request = (void *)route;
    return MHD_YES;
}

static char *address_of(uint16_t port, const char *secret)
{
    return text_format("http://127.0.0.1:%u/%s/", port, secret);
}

static bool announce(const struct secrets *secrets, uint16_t port, bool opens_browser)
{
    char *address = address_of(port, secrets->token);
    char *launch = address_of(port, secrets->launch_key);
    const bool is_told = puts(address) >= 0 && fflush(stdout) == 0;
    if (!is_told)
        say("cannot write to standard output: %s", strerror(errno));
    else if (opens_browser)
        os_browser_open(launch);
    free(address);
    free(launch);
    return is_told;
}

/* Takes over the listener. */
static bool serve(struct view_server *server, int listener, bool (*should_end)(void))
{
    /* clang-format off */
    struct MHD_Daemon *daemon = http.start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
        take_request, server,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MOST_REQUEST_BYTES,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_END);
    /* clang-format on */
    if (!daemon) {
        say("cannot start the server: %s", strerror(errno));
        return false;
    }
    while (!os_stop_request_await(ROUND_NS) && !(should_end && should_end()))
        answer_lanes_cancel_unwanted(&server->lanes);
    server->lanes.is_closing = true;
    answer_lanes_cancel_unwanted(&server->lanes);
    http.stop_daemon(daemon);
    return true;
}

bool view_serve(const struct view_options *options)
{
    if (!http_library_load())
        return false;
    struct view_server server = {0};
    uint16_t port = options->port;
    const int listener = secrets_make(&server.secrets) ? os_loopback_listen(&port) : -1;
    if (listener < 0) {
        say("cannot listen on 127.0.0.1:%u: %s", port, strerror(errno));
        return false;
    }
    os_heap_share_among_threads();
    os_size_limit_as_error();
    struct open_recording *recording = recording_open(options->name, &options->filter);
    if (recording)
        os_stop_requests_hold();
    if (!recording || !announce(&server.secrets, port, options->opens_browser)) {
        os_descriptor_close(listener);
        recording_close(recording);
        return false;
    }
    progress_turn_off();
    server.pyramid = timeline_pyramid_create(recording);
    answer_lanes_init(&server.lanes, recording);
    server.history = frame_history_start(recording);
    recording_close(recording);
    const bool has_served = server.history && serve(&server, listener, options->should_end);
    frame_history_stop(server.history);
    timeline_pyramid_destroy(server.pyramid);
    answer_lanes_free(&server.lanes);
    return has_served;
}
