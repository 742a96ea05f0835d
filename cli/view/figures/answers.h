/* The answers that viewer/answers.d.ts describes. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_ANSWERS_H
#define GPUZONE_CLI_VIEW_FIGURES_ANSWERS_H

#include "cli/view/question.h"

/* These two read only the frame history, and so are always quick. */
question_answerer answer_frames, answer_hitch;
/* Reads the time of some thirty frames. */
question_answerer answer_frame;
/* These may read the whole recording. */
question_answerer answer_summary, answer_tables, answer_flame;
question_answerer answer_instances, answer_search, answer_find;

#endif
