/* The form of a kind of event that has none of its own: a slice or an instant, with its fields as
 * arguments, on a track that is named after its kind and thread. One with no time is not drawn. */
#ifndef GPUZONE_CLI_EXPORT_TIMELINE_PLAIN_H
#define GPUZONE_CLI_EXPORT_TIMELINE_PLAIN_H

#include "cli/export/tracks.h"
#include "trace/event_kinds.h"

/* `groups` starts empty, and is this function's to fill. */
void plain_form_draw(struct timeline_tracks *tracks, struct map *groups, enum trace_event_kind kind,
                     const void *event);

#endif
