/* Which GPU time is a shader's: the one definition of its time and calls. Add all GPU zones, in any
 * order, and then go through the shaders' runs. */
#ifndef GPUZONE_ANALYSIS_SHADERS_TIMES_H
#define GPUZONE_ANALYSIS_SHADERS_TIMES_H

#include "analysis/model/gpu_time.h"
#include "analysis/shaders/catalog.h"

/* A draw, a dispatch, a run of dispatches, a kernel, or a pass whose draws were not timed. Tilers
 * and software drivers draw at the end of a pass, outside of its draws' timestamps. So if those
 * cover no more than half of a pass, the rest of it is a run too, with no calls. */
struct shader_run {
    const struct shader_facts *shader;
    const struct trace_queue *queue;
    int64_t start_ns, end_ns, submit_ns;
    int64_t ns;     /* its duration; of an OpenGL pass, the time in it that the queue was busy */
    uint64_t calls; /* draws, dispatches or kernels */
    bool is_shared; /* a pass in which it is only the main shader, so not its own time */
    bool is_chosen; /* as given for its zone */
    bool matches;   /* the pattern, by the name of its zone or of one around that */
    const char *pass, *label; /* the innermost of each that it lies in or is; or NULL */
};

/* Starts as zeros, but for the pattern. */
struct shader_times {
    const char *pattern; /* may be NULL */
    struct row_store zones;
    bool is_sorted;
};

/* `shader` is that of shader_of_zone(). Zones that are not chosen count too: a draw beyond the
 * chosen time still shows that its pass was split. */
void shader_times_add(struct shader_times *times, const struct trace_gpu_zone *event,
                      const struct shader_facts *shader, bool is_chosen);

/* `gpu` is finished, and has had the same zones and pauses; if it is NULL, every `ns` is from start
 * to end. A queue's runs come roughly in the order of time. It may be called again. */
void shader_times_each(struct shader_times *times, struct gpu_time *gpu,
                       void (*take)(void *context, const struct shader_run *run), void *context);

void shader_times_free(struct shader_times *times);

/* Whether all of a zone's time is that of the shader that it points to. */
bool zone_has_one_shader(const struct trace_gpu_zone *event);

#endif
