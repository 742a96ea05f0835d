/* What the GPUZONE_ variables ask for. Read once; a bad value is named, and the default used. */
#ifndef GPUZONE_CPU_SETTINGS_H
#define GPUZONE_CPU_SETTINGS_H

#include "format/settings.h"

struct settings {
    bool disabled;
    bool start_at_load;
    bool paused; /* at a recording's start */
    enum detail detail;
    struct frame_range frames;
    bool pipeline_statistics;
    bool no_display_timing;
    bool shaders;      /* keep their code and the compiler's statistics */
    uint64_t max_size; /* this and the next two are 0 if unset */
    struct keep keep;
    int64_t hitch_ns;
    uint64_t max_snapshots;
};

/* Constant once the library is loaded. */
extern struct settings settings;

void settings_load(void);

/* The smaller of GPUZONE_KEEP and GPUZONE_MAX_SIZE; 0 if neither is a size. */
uint64_t settings_size_limit(void);

/* Warns of each variable that starts with GPUZONE_ and has no effect. */
void settings_warn_of_unknown(void);

#endif
