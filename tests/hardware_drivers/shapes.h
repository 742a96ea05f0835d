/* The shapes of submit whose cost to a hardware GPU is counted. They run in a child process. */
#ifndef GPUZONE_TESTS_HARDWARE_DRIVERS_SHAPES_H
#define GPUZONE_TESTS_HARDWARE_DRIVERS_SHAPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Printed around the last frame, on the streams to which the drivers print their packets. */
#define FRAME_BEGINS "the counted frame begins\n"
#define FRAME_ENDS "the counted frame ends\n"

enum { SHAPE_FRAMES = 3, SHAPE_DRAWS = 3 };

enum shape_work { WORK_RENDER_PASS, WORK_DYNAMIC_RENDERING, WORK_COMPUTE, WORK_TRANSFER };

/* A frame is one submit. */
struct shape {
    const char *name;
    uint32_t primaries;
    uint32_t passes;      /* in each primary; or runs of dispatches, or of fills */
    uint32_t secondaries; /* in each pass */
    enum shape_work work;
    uint32_t api_version; /* 0: Vulkan 1.3, with dynamic rendering enabled */
    bool labels;          /* around each pass, and each draw in a primary */
    bool barriers;        /* after each dispatch */
    bool empty_buffers;   /* every other primary, from the first */
    bool recorded_once;
    bool simultaneous;
    bool repeated;  /* the primaries are all the same one */
    bool suspended; /* the passes are parts of one */
    bool submit2;
};

/* With `times_itself`, it takes timestamps around each primary, pass and run, and resets and reads
 * them on the host: the least that a GPU can be asked for those times. */
void shape_run(const struct shape *shape, bool times_itself);

#endif
