/* The table of routes. viewer/answers.d.ts describes them. */
#include "cli/view/server/routes.h"

#include "cli/view/figures/answers.h"
#include "cli/view/server/downloads.h"
#include "cli/view/server/state.h"
#include "cli/view/timeline/answers.h"

#include <string.h>

static bool write_page(const struct question *question, struct output *output)
{
    (void)question;
    page_write_without_data(output);
    return true;
}

#define HTML "text/html; charset=utf-8"
#define DOWNLOAD(function, media_type) \
    LANE_DOWNLOAD, .is_download = true, .write = (function), .type = (media_type)

static const struct route routes[] = {
    {"", LANE_STATUS, .write = write_page, .type = HTML},
    {"status", LANE_STATUS, .answer = answer_status, .has_no_news = status_is_known},
    {"frames", LANE_STATUS, .answer = answer_frames},
    {"hitch", LANE_STATUS, .answer = answer_hitch},
    {"timeline", LANE_TIMELINE, .answer = answer_timeline},
    {"zone", LANE_FRAME, .answer = answer_zone},
    {"frame", LANE_FRAME, .answer = answer_frame},
    {"summary", LANE_SUMMARY, .answer = answer_summary},
    {"tables", LANE_TABLES, .answer = answer_tables},
    {"flame", LANE_TABLES, .answer = answer_flame},
    {"instances", LANE_SEARCH, .answer = answer_instances},
    {"search", LANE_SEARCH, .answer = answer_search},
    {"find", LANE_SEARCH, .answer = answer_find},
    {"pause", LANE_FRAME, .changes_state = true, .answer = answer_pause},
    {"resume", LANE_FRAME, .changes_state = true, .answer = answer_resume},
    {"save.gpuz", DOWNLOAD(download_trace, "application/octet-stream")},
    {"save.pftrace", DOWNLOAD(download_for_perfetto, "application/octet-stream")},
    {"save.html", DOWNLOAD(download_report, HTML)},
};

const struct route *route_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (strcmp(routes[i].name, name) == 0)
            return &routes[i];
    return NULL;
}
