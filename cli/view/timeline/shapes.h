/* Decides where each event goes on the page's timeline: in which row and lane, and under which
 * name. A lane depends only on the event's neighbours, so it is the same in every window. */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_SHAPES_H
#define GPUZONE_CLI_VIEW_TIMELINE_SHAPES_H

#include "cli/view/timeline/shape.h"

/* Reads the input once. Rows and processes are added to the legend. */
bool shapes_read(struct input *input, enum window_form form, struct legend *legend,
                 const struct shape_reader *reader, void *context);

#endif
