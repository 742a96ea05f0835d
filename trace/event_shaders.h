/* The events that describe shaders. trace/events.h says how to read their fields. */
#ifndef GPUZONE_TRACE_EVENT_SHADERS_H
#define GPUZONE_TRACE_EVENT_SHADERS_H

#include "trace/event_context.h"

/* clang-format off */

enum trace_cache { TRACE_CACHE_UNKNOWN, TRACE_CACHE_HIT, TRACE_CACHE_MISS };
#define TRACE_CACHE_NAMES "unknown", "hit", "miss"

/* A pipeline, program or kernel. A zone points to it by the argument "shader". Shaders, their
 * statistics and their code come before all that has a time, in any order. A process that recorded
 * more than once may repeat them. */
struct trace_shader {
    const struct trace_process *process;
    const char *id;   /* 12 hex digits, the same in every run */
    const char *name; /* the last that the program gave it, or else one that is made up */
    bool is_named;
    const char *hint; /* its module, source file or entry point; this and the next may be empty */
    const char *api;
    const char *kind;
    const char *stages;
    const char *entry_points;
    const char *stage_hashes; /* of each stage's code */
    const char *specialization;
    const char *workgroup_size; /* as in "8x8x1" */
    uint64_t creation_count;    /* if 0, so is the rest */
    uint64_t cache_miss_count;
    int64_t total_creation_ns;
    int64_t created_ns; /* from here on, of the first creation */
    uint32_t created_tid;
    uint64_t created_frame;
    int64_t creation_ns;
    enum trace_cache cache;
};
#define TRACE_FIELDS_shader \
    FIELD(text, e->name, "name", "") FIELD(process, e->process, "pid") \
    FIELD(text, e->id, "shader", NULL) FIELD(flag, e->is_named, "named", false) \
    FIELD(text, e->hint, "hint", "") FIELD(text, e->api, "api", "") \
    FIELD(text, e->kind, "kind", "") FIELD(text, e->stages, "stages", "") \
    FIELD(text, e->entry_points, "entry_points", "") \
    FIELD(text, e->stage_hashes, "stage_hashes", "") \
    FIELD(text, e->specialization, "specialization", "") \
    FIELD(text, e->workgroup_size, "workgroup_size", "") \
    FIELD(whole, e->creation_count, "creation_count", 0) \
    IF(e->creation_count, FIELD(whole, e->cache_miss_count, "cache_miss_count", 0) \
       FIELD(time, e->total_creation_ns, "total_creation_ns", 0) \
       FIELD(time, e->created_ns, "created_ns", 0) FIELD(id, e->created_tid, "created_tid", 0) \
       FIELD(whole, e->created_frame, "created_frame", 0) \
       FIELD(time, e->creation_ns, "creation_ns", 0) \
       CHOICE(e->cache, "cache", "unknown", TRACE_CACHE_NAMES))

/* A figure from the driver's compiler, under the driver's own names. */
struct trace_shader_statistic {
    const struct trace_process *process;
    const char *shader; /* its id */
    const char *part;   /* a stage, or whatever the driver compiles as one */
    const char *name;
    double value;  /* finite */
    bool is_whole; /* the next has all the value's digits */
    uint64_t whole_value;
};
#define TRACE_FIELDS_shader_statistic \
    FIELD(text, e->name, "name", NULL) FIELD(process, e->process, "pid") \
    FIELD(text, e->shader, "shader", NULL) FIELD(text, e->part, "part", "") \
    IF(e->is_whole, DERIVED(whole, e->whole_value, "value")) \
    IF(!e->is_whole, FIELD(real, e->value, "value", 0))

struct trace_shader_code {
    const struct trace_process *process;
    const char *shader;
    const char *part;
    const char *format;   /* "spirv", "glsl", "opencl_c", or the driver's name for a text */
    const uint8_t *bytes; /* as long-lived as the trace. NULL from JSON Lines, which hold no code */
    uint64_t size;
};
#define TRACE_FIELDS_shader_code \
    FIELD(process, e->process, "pid") FIELD(text, e->shader, "shader", NULL) \
    FIELD(text, e->part, "part", "") FIELD(text, e->format, "format", "") \
    FIELD(whole, e->size, "size", 0)

/* clang-format on */
#endif
