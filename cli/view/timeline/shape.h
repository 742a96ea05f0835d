/* What an event is on the page's timeline. */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_SHAPE_H
#define GPUZONE_CLI_VIEW_TIMELINE_SHAPE_H

#include "cli/view/timeline/legend.h"
#include "cli/view/timeline/sketch.h"
#include "cli/view/timeline/windows.h"
#include "trace/event_forest.h"
#include "trace/event_kinds.h"

/* A bar, a mark, or a value for as long as it holds. All that it points to is brief. */
struct shape {
    uint32_t row, lane;
    enum row_type row_type;
    enum lane_form form;
    struct trace_zone zone; /* its site may be NULL */
    const char *kind;
    bool is_chosen; /* by the input's filter. The others may be the far ends of arrows */
    bool is_unfinished;
    bool is_unknown; /* it stands for zones that a rough window left out */
    int64_t figure;  /* a CPU zone's self time, a GPU zone's error bound, or a frame's number */
    double value;
    const struct trace_process *process;
    const struct trace_cpu_zone *cpu; /* the event, if it is of one of these kinds */
    const struct trace_gpu_zone *gpu;
};

static inline bool window_lacks_row(enum window_form form, enum row_type type)
{
    return type == ROW_MEMORY ? form >= WINDOW_WITHOUT_MEMORY
                              : form >= WINDOW_LEAN && (type == ROW_LOCK || type == ROW_TRACK);
}

/* Each call returns false to stop the reading. */
struct shape_reader {
    bool (*shape)(void *context, const struct shape *shape);
    /* A chosen forest of that row, all of whose zones lie at FIRST_BARS_LANE + their depth. If this
     * is NULL, they come as shapes. */
    bool (*forest)(void *context, uint32_t row, const struct trace_forest *forest);
    /* May be NULL. Gets the events that have no shape, such as shaders. */
    void (*other)(void *context, enum trace_event_kind kind, const void *event);
};

/* Whether its arrows are those of waits. They leave it at its end, and any other at its start. */
static inline bool shape_is_awaited(const struct shape *shape)
{
    return shape->gpu || strcmp(shape->kind, "lock_hold") == 0;
}

static inline const char *arrow_kind(bool leaves_awaited, bool reaches_gpu)
{
    return leaves_awaited ? "wait" : reaches_gpu ? "submit" : "flow";
}

#endif
