/* What the screen of `top` shows, as texts, so that it can be drawn again at any size. */
#ifndef GPUZONE_CLI_TOP_PICTURE_H
#define GPUZONE_CLI_TOP_PICTURE_H

#include "base/text.h"
#include "cli/top/glance.h"

/* Starts as zeros. A text may be NULL. */
struct top_picture {
    struct recording_status status;
    enum standing standing;
    bool is_of_whole_run; /* else of the latest second */
    struct frame_strip strip;
    struct known_losses known_losses;
    int64_t end_ns;
    char *process;
    char *frames, *busy, *cause, *reason;
    char *hitch, *hitch_reason; /* of the latest second that had one */
    int64_t hitch_ns;
    struct text_list gpus, losses;
    const char *work_heading;
    struct text_list work; /* rows, the dearest first */
    char *message;         /* of the last thing that failed */
};

void picture_update(struct top_picture *picture, const struct glance *glance);
void picture_free(struct top_picture *picture);

#endif
