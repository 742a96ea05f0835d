/* The state of a reading that makes shapes, and the steps that all kinds of event share. They are
 * inline, since a large trace takes them for each event. */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_SHAPER_H
#define GPUZONE_CLI_VIEW_TIMELINE_SHAPER_H

#include "analysis/stats/nesting.h"
#include "cli/export/gpu_order.h"
#include "cli/view/timeline/placing.h"
#include "cli/view/timeline/shape.h"

/* The last lane of a row takes all that finds no room above it. */
enum { LAST_LANE = 127, LAST_CROWD_LANE = 15 };

/* What one reading knows of a row. */
struct open_row {
    struct map_entry entry; /* by row_hash() */
    struct row row;         /* its name is that of the latest event */
    bool is_listed;
    uint32_t number;
    const struct trace_process *process;
    filled_lanes lanes;
    zone_nesting nesting;
    const char *held_name; /* of the value, or the thread's state, that has yet to end; or NULL */
    int64_t held_since_ns;
    double held_value;
};

struct shaper {
    trace_event_fn *take; /* first, for trace_forwarding_visitor */
    const struct shape_reader *reader;
    void *context;
    struct legend *legend;
    const struct selection *selection;
    enum window_form form;
    bool has_stopped;
    struct map rows;
    ARRAY(struct open_row *) threads; /* by index, since nearly every event needs one */
    ARRAY(zone_nesting) tracks;
    struct gpu_order gpu_order;
};

static inline struct open_row *row_of(struct shaper *shaper, const struct trace_process *process,
                                      struct row row)
{
    row.pid = process->pid;
    struct open_row *open = allocated(map_get(&shaper->rows, NULL, row_hash(&row), sizeof *open));
    open->process = process;
    open->row = row;
    return open;
}

/* A row enters the legend only once it is needed, or those of other times could use up its room. */
static inline uint32_t row_number(struct shaper *shaper, struct open_row *row)
{
    if (!row->is_listed)
        row->number = selection_has_process(shaper->selection, row->process)
                          ? legend_add_row(shaper->legend, row->row)
                          : NO_ROW;
    row->is_listed = true;
    return row->number;
}

static inline struct open_row *named_row(struct shaper *shaper, const struct trace_process *process,
                                         enum row_type type, const char *name)
{
    return row_of(shaper, process, (struct row){type, .id = row_id_of_name(name), name});
}

static inline struct row row_of_thread(enum row_type type, const struct trace_thread *thread)
{
    return (struct row){thread->fiber && type == ROW_THREAD ? ROW_FIBER : type,
                        thread->process->pid, thread->fiber ? thread->fiber : thread->tid,
                        .name = thread->name};
}

static inline struct open_row *thread_row(struct shaper *shaper, const struct trace_thread *thread)
{
    struct open_row **row = ARRAY_AT(shaper->threads, thread->index);
    if (!*row)
        *row = row_of(shaper, thread->process, row_of_thread(ROW_THREAD, thread));
    return *row;
}

static inline struct open_row *cpu_row(struct shaper *shaper, const struct trace_cpu_zone *cpu)
{
    const struct trace_track *track = cpu->track;
    return track ? row_of(shaper, track->process,
                          (struct row){ROW_TRACK, .id = row_id_of_track(track), track->name,
                                       track->parent ? track->parent->name : NULL})
                 : thread_row(shaper, cpu->thread);
}

static inline struct trace_zone zone_of(const char *name, int64_t start_ns, int64_t end_ns)
{
    return (struct trace_zone){NULL, start_ns, end_ns, .name = name, .attributes = &no_attributes};
}

/* `name` is what --name chooses it by, or NULL. */
static inline void emit(struct shaper *shaper, struct open_row *row, const char *name,
                        struct shape *shape)
{
    const struct selection *selection = shaper->selection;
    const struct trace_flows *flows = &shape->zone.flows;
    shape->is_chosen =
        selection_has_time(selection, row->process, shape->zone.start_ns, shape->zone.end_ns);
    if ((!shape->is_chosen && !flows->incoming_count && !flows->outgoing_count) ||
        shaper->has_stopped || (name && selection->name && !selection_has_name(selection, name)) ||
        window_lacks_row(shaper->form, row->row.type) || row_number(shaper, row) == NO_ROW)
        return;
    shape->row = row->number;
    shape->row_type = row->row.type;
    shape->process = row->process;
    shaper->has_stopped = !shaper->reader->shape(shaper->context, shape);
}

static inline void put_in_lane(struct shape *shape, uint32_t lane, uint32_t last)
{
    shape->lane = FIRST_BARS_LANE + (lane < last ? lane : last);
    shape->form = lane < last ? LANE_ZONES : LANE_CROWDED;
}

static inline void emit_placed(struct shaper *shaper, struct open_row *row, const char *name,
                               uint32_t least_lane, struct shape *shape)
{
    const uint32_t last =
        row->row.type == ROW_UNFINISHED || row->row.type == ROW_LOCK ? LAST_CROWD_LANE : LAST_LANE;
    const struct lane_slice slice = lane_leaf(shape->zone.start_ns, shape->zone.end_ns);
    put_in_lane(shape, lanes_place(&row->lanes, &slice, least_lane, last), last);
    emit(shaper, row, name, shape);
}

#endif
