/* The answers that viewer/answers_timeline.d.ts describes. */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_ANSWERS_H
#define GPUZONE_CLI_VIEW_TIMELINE_ANSWERS_H

#include "cli/view/question.h"

question_answerer answer_timeline, answer_zone;

#endif
