/* The range of a question as a file, which the browser saves where its user says. */
#ifndef GPUZONE_CLI_VIEW_SERVER_DOWNLOADS_H
#define GPUZONE_CLI_VIEW_SERVER_DOWNLOADS_H

#include "cli/view/question.h"

bool download_trace(const struct question *question, struct output *output);
bool download_for_perfetto(const struct question *question, struct output *output);
bool download_report(const struct question *question, struct output *output);

/* A name for it that is safe in a header and on any system, as in game-1.500s-2.000s.gpuz. To be
 * freed. */
char *download_name(const struct question *question, const char *ending);

#endif
