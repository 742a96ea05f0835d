/* One thing that the page asks of the server. viewer/answers.d.ts lists the questions, their
 * parameters and their answers. */
#ifndef GPUZONE_CLI_VIEW_QUESTION_H
#define GPUZONE_CLI_VIEW_QUESTION_H

#include "cli/input/recording.h"
#include "cli/view/page.h"

/* The page's numbers are exact up to here. */
#define MOST_PAGE_NS (INT64_C(1) << 53)

struct parameter {
    const char *key, *value;
};

struct question {
    struct open_recording *recording; /* the thread's own, just refreshed */
    struct frame_history *history;    /* shared by all threads */
    struct timeline_pyramid *pyramid; /* so is this */
    const atomic_bool *is_cancelled;  /* nobody waits for the answer any more */
    ARRAY(struct parameter) parameters;
};

/* Writes members of the open object. On failure, the page gets what went to say() in its place. */
typedef bool question_answerer(const struct question *question, struct page_writer *page);

/* NULL if it was not given. */
const char *question_text(const struct question *question, const char *key);

/* These leave the result alone if it was not given, and are false if it is malformed. */
bool question_number(const struct question *question, const char *key, int64_t least, int64_t most,
                     int64_t *number);
/* The page counts from the recording's origin; the result is in the times of events. */
bool question_time(const struct question *question, const char *key, int64_t *ns);

/* `from` and `to`, or else the ends of what the recording holds. */
bool question_range(const struct question *question, struct time_range *range);

#endif
