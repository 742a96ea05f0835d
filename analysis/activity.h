/* What a thread does in a CPU zone, told by the names that the layers give to API calls. */
#ifndef GPUZONE_ANALYSIS_ACTIVITY_H
#define GPUZONE_ANALYSIS_ACTIVITY_H

#include <stdbool.h>

enum activity {
    ACTIVITY_WORK, /* a zone of the program's */
    ACTIVITY_CALL, /* any other call of an API */
    ACTIVITY_SUBMIT,
    ACTIVITY_FIRST_DRAW, /* of an OpenGL frame, which may have to wait for a back buffer */
    ACTIVITY_PRESENT,
    ACTIVITY_FENCE,
    ACTIVITY_READ_BACK,
    ACTIVITY_COMPILE,
    ACTIVITY_LOCK, /* these four are no CPU zones */
    ACTIVITY_GPU,
    ACTIVITY_SAMPLE,
    ACTIVITY_MODULE,
    ACTIVITY_COUNT
};

/* An OpenCL transfer is a wait by this, though only one with the argument `blocking` waits. */
enum activity activity_of(const char *zone_name);

static inline bool activity_waits_for_device(enum activity activity)
{
    return activity >= ACTIVITY_PRESENT && activity <= ACTIVITY_READ_BACK;
}

/* Whether a program's zone is called like a wait or a frame cap, which `diff` goes by. */
bool is_named_as_wait(const char *zone_name);

#endif
