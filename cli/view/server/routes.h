/* What the server answers, by name. Nothing else is served. */
#ifndef GPUZONE_CLI_VIEW_SERVER_ROUTES_H
#define GPUZONE_CLI_VIEW_SERVER_ROUTES_H

#include "cli/view/question.h"
#include "cli/view/server/lanes.h"

struct route {
    const char *name;
    enum lane_name lane;
    bool changes_state; /* so it takes POST, and not GET */
    bool is_download;
    question_answerer *answer; /* one of these two */
    bool (*write)(const struct question *question, struct output *output);
    const char *type; /* of what `write` makes */
    /* May be NULL. While it is true, the answer is held back, for up to a second. */
    bool (*has_no_news)(const struct question *question);
};

/* Or NULL. */
const struct route *route_find(const char *name);

#endif
