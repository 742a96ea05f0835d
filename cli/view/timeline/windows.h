/* Inputs of a stretch that take a bounded time to open and read, however long the recording is. */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_WINDOWS_H
#define GPUZONE_CLI_VIEW_TIMELINE_WINDOWS_H

#include "cli/input/recording.h"

/* About a million plain zones. */
enum { WINDOW_RECORD_BYTES = 4 << 20 };

enum window_form {
    WINDOW_WHOLE,
    WINDOW_LEAN,  /* without memory, locks and slices, which may depend on all that came before */
    WINDOW_ROUGH, /* see trace/window/overview.h */
};

/* If not, the next two give NULL. */
bool window_can_seek(struct recording *recording);

/* Whole, or else lean. NULL if the stretch has more than that many bytes of records. */
struct input *window_open(struct recording *recording, struct time_range range, uint64_t most_bytes,
                          enum window_form *form);

struct input *window_open_rough(struct recording *recording, struct time_range range,
                                int64_t resolution_ns);

#endif
