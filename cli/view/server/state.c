/* Tells the page how the recording stands, and passes its buttons on to the recorders. */
#include "cli/view/server/state.h"

#include "cli/common/messages.h"
#include "cli/record/capture.h"
#include "cli/view/standing.h"

/* It differs whenever the contents or the standing do. */
static int64_t revision_of(const struct recording_status *status, enum standing standing)
{
    return (int64_t)(status->revision * STANDING_COUNT + standing);
}

bool status_is_known(const struct question *question)
{
    const struct recording_status status = recording_status(question->recording);
    int64_t known = -1;
    return question_number(question, "after", -1, INT64_MAX, &known) &&
           known == revision_of(&status, standing_of(&status));
}

bool answer_status(const struct question *question, struct page_writer *page)
{
    const struct recording_status status = recording_status(question->recording);
    const enum standing standing = standing_of(&status);
    struct json *json = &page->json;
    page_name(page, "name", status.name);
    json_string(json, "version", CLI_VERSION);
    json_string(json, "state", standing_names[standing]);
    json_int(json, "start", status.start_ns - status.origin_ns);
    json_int(json, "whole", status.whole_ns - status.origin_ns);
    json_int(json, "end", status.end_ns - status.origin_ns);
    json_int(json, "settled", status.settled_ns - status.origin_ns);
    json_int(json, "revision", revision_of(&status, standing));
    json_bool(json, "canPause", status.pid);
    return true;
}

static struct capture *open_capture(const struct question *question)
{
    const int pid = recording_status(question->recording).pid;
    if (!pid)
        say("nothing is recording any more");
    return pid ? capture_open(pid) : NULL;
}

bool answer_pause(const struct question *question, struct page_writer *page)
{
    (void)page;
    struct capture *capture = open_capture(question);
    if (!capture)
        return false;
    const bool is_done = capture_pause(capture);
    capture_close(capture);
    return is_done;
}

bool answer_resume(const struct question *question, struct page_writer *page)
{
    (void)page;
    const char *level = question_text(question, "detail");
    enum detail detail;
    if (level && !detail_parse(level, &detail)) {
        say("'detail' must be " DETAIL_FORMS);
        return false;
    }
    int64_t for_ns = 0;
    struct capture *capture =
        question_number(question, "for", 0, MOST_PAGE_NS, &for_ns) ? open_capture(question) : NULL;
    if (!capture)
        return false;
    const bool is_done = capture_resume(capture, for_ns, level ? &detail : NULL);
    capture_close(capture);
    return is_done;
}
