/* Inputs of a stretch that take a bounded time to open and read, however long the recording is. */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_WINDOWS_H
#define GPUZONE_CLI_VIEW_TIMELINE_WINDOWS_H

#include "cli/input/recording.h"

/* About a million plain zones. */
enum { WINDOW_RECORD_BYTES = 4 << 20 };

/* Memory, locks and slices may depend on all that came before the stretch. */
enum window_form {
    WINDOW_WHOLE,
    WINDOW_WITHOUT_MEMORY,
    WINDOW_LEAN,  /* also without locks and slices */
    WINDOW_ROUGH, /* see trace/window/overview.h */
};

/* The size of its files. 0 if the reader cannot seek in them: the next two then give NULL. */
uint64_t window_seekable_bytes(struct open_recording *recording);

/* In the first form that is quick enough, short of rough. NULL if the stretch itself has more than
 * that many bytes of records. */
struct input *window_open(struct open_recording *recording, struct time_range range,
                          uint64_t most_bytes, enum window_form *form);

struct input *window_open_rough(struct open_recording *recording, struct time_range range,
                                int64_t resolution_ns);

#endif
