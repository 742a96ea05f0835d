/* What a thread does in a CPU zone, told by the names that the layers give to API calls. */
#ifndef GPUZONE_ANALYSIS_MODEL_ACTIVITY_H
#define GPUZONE_ANALYSIS_MODEL_ACTIVITY_H

#include "analysis/common.h"
#include "trace/events.h"

enum activity {
    ACTIVITY_WORK, /* a zone of the program's */
    ACTIVITY_CALL, /* any other call of an API */
    ACTIVITY_SUBMIT,
    ACTIVITY_FIRST_DRAW, /* of an OpenGL frame, which may have to wait for a back buffer */
    ACTIVITY_PRESENT,
    ACTIVITY_FENCE,
    ACTIVITY_READ_BACK,
    ACTIVITY_COMPILE,
    ACTIVITY_CAPTURE, /* gpuzone's second compile of a pipeline, for --shaders */
    ACTIVITY_LOCK,    /* these six are no CPU zones */
    ACTIVITY_GPU,
    ACTIVITY_SAMPLE,
    ACTIVITY_MODULE,
    ACTIVITY_BLOCKED,
    ACTIVITY_CALLER, /* a sampled function, with all that it called */
    ACTIVITY_COUNT
};

/* By the name alone, so every OpenCL transfer is a wait. */
enum activity activity_of(const char *zone_name);
/* "vulkan", "opengl" or "opencl", for a name whose activity is not ACTIVITY_WORK. */
const char *api_of_call(const char *call);

/* Starts as zeros; free() the items. */
struct activity_cache {
    ARRAY(uint8_t) by_site; /* the activity plus 1; 0 until it is looked up */
};

/* As activity_of(), but an OpenCL transfer waits only if it is blocking. */
enum activity activity_of_zone(struct activity_cache *cache, const struct trace_zone *zone);

static inline bool activity_cache_has_work(const struct activity_cache *cache,
                                           const struct trace_site *site)
{
    return site->index < cache->by_site.count &&
           cache->by_site.items[site->index] == ACTIVITY_WORK + 1;
}

/* The zone's argument of that name, if it is a number; else 0. A double gives 1 or 0. */
uint64_t zone_number(const struct trace_zone *zone, const char *key);
/* The zone's argument of that name, if it is a text; else NULL. It is as brief as the event. */
const char *zone_text(const struct trace_zone *zone, const char *key);

static inline bool activity_waits_for_device(enum activity activity)
{
    return activity >= ACTIVITY_PRESENT && activity <= ACTIVITY_READ_BACK;
}

static inline bool activity_compiles(enum activity activity)
{
    return activity == ACTIVITY_COMPILE || activity == ACTIVITY_CAPTURE;
}

/* Whether a program's zone is named like a wait or a frame cap. `diff` goes by this. */
bool is_named_as_wait(const char *zone_name);

#endif
