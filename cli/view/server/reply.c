/* Runs a route in its lane, and keeps what it says for the page. */
#include "cli/view/server/reply.h"

#include "base/text.h"
#include "cli/common/messages.h"
#include "cli/view/server/downloads.h"
#include "os/clocks.h"
#include "os/command/files.h"
#include "os/wait.h"

#include <errno.h>
#include <string.h>

#define LONGEST_HOLD_NS NS_PER_S
#define HOLD_STEP_NS (15 * NS_PER_MS)

static bool await_turn(struct answer_lanes *lanes, const struct route *route,
                       struct question *question, int socket)
{
    question->is_cancelled = &lanes->all[route->lane].is_cancelled;
    for (const int64_t due_ns = os_monotonic_ns() + LONGEST_HOLD_NS;;) {
        question->recording = answer_lane_enter(lanes, route->lane, socket);
        if (!question->recording || !route->has_no_news || !route->has_no_news(question) ||
            os_monotonic_ns() >= due_ns)
            return question->recording;
        answer_lane_leave(lanes, route->lane);
        os_sleep_ns(HOLD_STEP_NS);
    }
}

static bool write_answer(const struct route *route, const struct question *question,
                         struct output *output)
{
    struct page_writer page;
    page_open_answer(&page, output);
    const bool is_whole = route->answer(question, &page);
    page_close_answer(&page);
    return is_whole;
}

static FILE *write_body(const struct route *route, const struct question *question)
{
    struct output output = {.file = os_temporary_file()};
    const bool is_whole = output.file && (route->write ? route->write(question, &output)
                                                       : write_answer(route, question, &output));
    if (!output.error && (!output.file || fflush(output.file) != 0))
        output.error = errno;
    if (output.error)
        say("cannot write a temporary file in %s: %s", os_temporary_folder(),
            strerror(output.error));
    else if (is_whole)
        return output.file;
    if (output.file)
        fclose(output.file);
    return NULL;
}

struct reply_body reply_make(struct answer_lanes *lanes, const struct route *route,
                             struct question *question, int socket)
{
    struct reply_body body = {0};
    say_into(&body.error);
    if (await_turn(lanes, route, question, socket))
        body.file = write_body(route, question);
    if (body.file && route->is_download)
        body.download_name = download_name(question, strchr(route->name, '.'));
    answer_lane_leave(lanes, route->lane);
    say_into(NULL);
    return body;
}
