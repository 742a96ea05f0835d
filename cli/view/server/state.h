/* The questions about the recording itself: how it stands, and pausing it. */
#ifndef GPUZONE_CLI_VIEW_SERVER_STATE_H
#define GPUZONE_CLI_VIEW_SERVER_STATE_H

#include "cli/view/question.h"

question_answerer answer_status, answer_pause, answer_resume;

/* Whether the question's `after` is still the status's revision. */
bool status_is_known(const struct question *question);

#endif
