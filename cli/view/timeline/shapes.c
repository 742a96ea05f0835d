/* One function for each kind of event, which says what its shape is. */
#include "cli/view/timeline/shapes.h"

#include "analysis/blocked_call.h"
#include "base/text.h"
#include "cli/common/texts.h"
#include "cli/view/timeline/shaper.h"
#include "trace/catalog/names.h"

enum { LISTED_THREADS = 1024 };

/* ---- CPU ---- */

static bool shape_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct shaper *shaper = context;
    struct open_row *row = cpu_row(shaper, cpu);
    zone_nesting *nesting =
        cpu->track ? ARRAY_AT(shaper->tracks, cpu->track->index) : &row->nesting;
    struct shape shape = {.zone = cpu->zone,
                          .kind = cpu->track ? "slice" : "zone",
                          .is_unfinished = cpu->unfinished,
                          .is_unknown =
                              shaper->form == WINDOW_ROUGH && strcmp(cpu->zone.name, UNNAMED) == 0,
                          .figure = nesting_self_time(nesting_with_room(nesting), cpu),
                          .cpu = cpu};
    if (cpu->track) {
        emit_placed(shaper, row, cpu->zone.name, cpu->depth, &shape);
    } else {
        put_in_lane(&shape, cpu->depth, LAST_LANE);
        emit(shaper, row, shape.is_unknown ? NULL : cpu->zone.name, &shape);
    }
    return !shaper->has_stopped;
}

static bool shape_forest(void *context, const struct trace_forest *forest)
{
    struct shaper *shaper = context;
    const struct time_range window = selection_window(shaper->selection, forest->thread->process);
    const bool is_outside = forest->end_ns < window.from_ns || forest->start_ns >= window.to_ns;
    const bool is_plain = shaper->reader->forest && !shaper->selection->name &&
                          forest->depth + TRACE_FOREST_MAX_DEPTH < LAST_LANE &&
                          forest->start_ns >= window.from_ns && forest->end_ns < window.to_ns;
    bool has_stand_in = false;
    for (size_t i = 0; shaper->form == WINDOW_ROUGH && i < forest->site_count; i++)
        has_stand_in |= strcmp(forest->sites[i]->name, UNNAMED) == 0;
    if (!is_outside && (!is_plain || has_stand_in))
        return trace_forest_visit(forest, shape_cpu_zone, shaper);

    struct open_row *row = thread_row(shaper, forest->thread);
    const struct trace_cpu_zone roots = {
        {.start_ns = forest->start_ns, .end_ns = forest->start_ns + forest->roots_ns},
        .parent = forest->parent,
        .depth = forest->depth};
    nesting_self_time(nesting_with_room(&row->nesting), &roots);
    if (!is_outside && row_number(shaper, row) != NO_ROW)
        shaper->has_stopped |= !shaper->reader->forest(shaper->context, row->number, forest);
    return !shaper->has_stopped;
}

static void shape_instant(struct shaper *shaper, const struct trace_cpu_zone *instant,
                          const char *severity)
{
    struct shape shape = {
        .zone = instant->zone, .kind = severity ? "message" : "instant", .cpu = instant};
    shape.zone.name = severity ? severity : instant->zone.name;
    emit(shaper, cpu_row(shaper, instant), severity ? NULL : instant->zone.name, &shape);
}

static void shape_fiber_run(struct shaper *shaper, const struct trace_fiber_run *run)
{
    char *name = thread_label(run->fiber);
    emit_placed(
        shaper, thread_row(shaper, run->thread), NULL, run->parent ? run->parent->depth + 1 : 0,
        &(struct shape){.zone = zone_of(name, run->start_ns, run->end_ns), .kind = "fiber_run"});
    free(name);
}

static struct shape lock_shape(const struct trace_lock_use *use, const char *kind,
                               const struct trace_argument *arguments, size_t count)
{
    return (struct shape){.zone = {use->site, use->start_ns, use->end_ns, arguments, count,
                                   use->flows, use->name, &no_attributes},
                          .kind = kind,
                          .is_unfinished = use->unfinished};
}

static const char *name_of_site(const struct trace_site *site)
{
    return site ? site->name : "";
}

static void shape_lock_hold(struct shaper *shaper, const struct trace_lock_use *hold)
{
    const struct trace_argument arguments[] = {
        {"thread", TRACE_STRING, .string_value = hold->thread->name},
        {"tid", TRACE_UINT, .unsigned_value = hold->tid},
        {"zone", TRACE_STRING, .string_value = name_of_site(hold->zone_site)},
        {"lock", TRACE_POINTER, .unsigned_value = hold->lock},
        {"shared", TRACE_BOOL, .unsigned_value = hold->shared}};
    struct shape shape = lock_shape(hold, "lock_hold", arguments, COUNT_OF(arguments));
    shape.zone.name = hold->thread->name[0] ? hold->thread->name : hold->name;
    emit_placed(shaper, named_row(shaper, hold->thread->process, ROW_LOCK, hold->name), hold->name,
                0, &shape);
}

/* A lock that was free is no wait. */
static void shape_lock_wait(struct shaper *shaper, const struct trace_lock_wait *wait)
{
    if ((wait->obtained && !wait->holder_count) || shaper->form == WINDOW_LEAN)
        return;
    const struct trace_lock_holder *holder = wait->holder_count ? wait->holders : NULL;
    const struct trace_argument arguments[] = {
        {"obtained", TRACE_BOOL, .unsigned_value = wait->obtained},
        {"holder", TRACE_STRING, .string_value = holder ? holder->thread->name : ""},
        {"holder_tid", TRACE_UINT, .unsigned_value = holder ? holder->tid : 0},
        {"holder_zone", TRACE_STRING,
         .string_value = name_of_site(holder ? holder->zone_site : NULL)}};
    struct shape shape =
        lock_shape(&wait->use, "lock_wait", arguments, holder ? COUNT_OF(arguments) : 1);
    emit_placed(shaper, thread_row(shaper, wait->use.thread), wait->use.name,
                wait->parent ? wait->parent->depth + 1 : 0, &shape);
}

static void shape_sample(struct shaper *shaper, const struct trace_sample *sample)
{
    const struct trace_argument weight = {sample->unit[0] ? sample->unit : "weight", TRACE_UINT,
                                          .unsigned_value = sample->weight};
    struct trace_attributes attributes = no_attributes;
    attributes.category = sample->kind;
    attributes.stack = sample->stack;
    const char *name = sample->stack.count ? sample->stack.frames[0]->function : sample->kind;
    struct shape shape = {
        .zone = {NULL, sample->time_ns, sample->time_ns, &weight, 1, .name = name, &attributes},
        .kind = "sample"};
    struct open_row *row =
        row_of(shaper, sample->thread->process, row_of_thread(ROW_SAMPLES, sample->thread));
    if (trace_sample_is_blocked(sample)) {
        shape.kind = "blocked";
        shape.zone.end_ns = trace_sample_end_ns(sample);
        shape.zone.name = blocked_call_of(&sample->stack).function;
        put_in_lane(&shape, 0, LAST_LANE);
    }
    emit(shaper, row, NULL, &shape);
}

static void emit_state(struct shaper *shaper, struct open_row *row, const char *state,
                       int64_t since_ns, const struct trace_switch *event)
{
    const struct trace_argument core = {"core", TRACE_INT, .signed_value = event->core};
    struct shape shape = {.zone = {NULL, since_ns, event->time_ns, &core, event->core >= 0,
                                   .name = state, &no_attributes},
                          .kind = "state"};
    put_in_lane(&shape, 0, LAST_LANE);
    if (since_ns >= 0)
        emit(shaper, row, NULL, &shape);
}

static void shape_switch(struct shaper *shaper, const struct trace_switch *event)
{
    if (event->from) {
        struct open_row *row =
            row_of(shaper, event->from->process, row_of_thread(ROW_STATE, event->from));
        emit_state(shaper, row, "running", event->from_since_ns, event);
        const bool ends_watch = strcmp(event->state, "unobserved") == 0;
        if (ends_watch && event->from_since_ns < 0 && row->held_name)
            emit_state(shaper, row, row->held_name, row->held_since_ns, event);
        row->held_name = ends_watch ? NULL : event->state;
        row->held_since_ns = event->time_ns;
    }
    if (event->to) {
        struct open_row *row =
            row_of(shaper, event->to->process, row_of_thread(ROW_STATE, event->to));
        if (row->held_name && row->held_since_ns == event->to_since_ns)
            emit_state(shaper, row, row->held_name, event->to_since_ns, event);
        row->held_name = NULL;
    }
}

/* ---- GPU, frames and the display ---- */

static struct open_row *queue_row(struct shaper *shaper, enum row_type type,
                                  const struct trace_queue *queue)
{
    return row_of(
        shaper, queue->process,
        (struct row){type, .id = row_id_of_name(queue->name), queue->name, queue->device});
}

struct gpu_kind {
    char text[48];
};

static struct shape gpu_shape(const struct trace_gpu_zone *gpu, struct gpu_kind *kind)
{
    *kind = (struct gpu_kind){"gpu_"};
    strncat(kind->text, gpu->kind, sizeof kind->text - sizeof "gpu_");
    struct shape shape = {
        .zone = gpu->zone, .kind = kind->text, .figure = gpu->error_ns, .gpu = gpu};
    /* A zone that was held back has outlived all that is brief. */
    shape.zone.name = gpu->zone.site->name;
    shape.zone.attributes = &no_attributes;
    return shape;
}

static void shape_gpu_zone(void *context, const struct trace_gpu_zone *gpu,
                           const struct lane_slice *slice)
{
    struct open_row *row = queue_row(context, ROW_QUEUE, gpu->queue);
    struct gpu_kind kind;
    struct shape shape = gpu_shape(gpu, &kind);
    put_in_lane(&shape,
                lanes_place(&row->lanes, slice, lane_below_holder(&row->lanes, slice), LAST_LANE),
                LAST_LANE);
    emit(context, row, shape.zone.name, &shape);
}

static void shape_unfinished_gpu_zone(struct shaper *shaper, const struct trace_gpu_zone *gpu)
{
    struct gpu_kind kind;
    struct shape shape = gpu_shape(gpu, &kind);
    shape.zone.start_ns = gpu->submit_ns;
    shape.zone.end_ns = most_of(gpu->submit_ns, gpu->queue->process->end_ns);
    shape.is_unfinished = true;
    emit_placed(shaper, queue_row(shaper, ROW_UNFINISHED, gpu->queue), shape.zone.name, 0, &shape);
}

static void shape_frame(struct shaper *shaper, const struct trace_frame *frame)
{
    emit_placed(shaper, named_row(shaper, frame->process, ROW_FRAMES, frame->name), NULL, 0,
                &(struct shape){.zone = zone_of("frame", frame->start_ns, frame->end_ns),
                                .kind = "frame",
                                .is_unfinished = frame->unfinished,
                                .figure = (int64_t)frame->number});
}

/* An image is a bar while it is on screen. */
static void shape_display(struct shaper *shaper, const struct trace_display *display)
{
    const char *const sources[] = {TRACE_DISPLAY_SOURCE_NAMES};
    const struct trace_argument arguments[] = {
        {"present_mode", TRACE_STRING, .string_value = display->mode},
        {"source", TRACE_STRING, .string_value = sources[display->source]},
        {"refresh_ns", TRACE_INT, .signed_value = display->refresh_ns}};
    const bool is_shown = display->outcome == TRACE_DISPLAY_SHOWN;
    struct shape shape = {.zone = {NULL, is_shown ? display->displayed_ns : display->end_ns,
                                   display->end_ns, arguments,
                                   COUNT_OF(arguments) - !display->refresh_ns, .name = "frame",
                                   &no_attributes},
                          .kind = is_shown ? "shown" : "dropped",
                          .figure = (int64_t)display->frame};
    struct open_row *row = named_row(shaper, display->process, ROW_DISPLAY, display->name);
    if (is_shown)
        emit_placed(shaper, row, NULL, 0, &shape);
    else if (display->outcome == TRACE_DISPLAY_DROPPED)
        emit(shaper, row, NULL, &shape);
}

static void shape_pause(struct shaper *shaper, const struct trace_pause *pause)
{
    emit_placed(shaper, named_row(shaper, pause->process, ROW_PAUSES, ""), NULL, 0,
                &(struct shape){.zone = zone_of("paused", pause->start_ns, pause->end_ns),
                                .kind = "pause"});
}

/* ---- Values ---- */

static void emit_value(struct shaper *shaper, struct open_row *row, const char *name,
                       int64_t start_ns, int64_t end_ns, double value)
{
    emit(shaper, row, name,
         &(struct shape){.form = LANE_VALUES,
                         .zone = zone_of(name, start_ns, most_of(start_ns, end_ns)),
                         .kind = "value",
                         .value = value});
}

static void hold_value(struct shaper *shaper, struct open_row *row, const char *name, int64_t ns,
                       double value)
{
    if (row->held_name && ns < row->held_since_ns) { /* the program stated an earlier time */
        emit_value(shaper, row, name, ns, ns, value);
        return;
    }
    if (row->held_name)
        emit_value(shaper, row, name, row->held_since_ns, ns, row->held_value);
    row->held_name = name;
    row->held_since_ns = ns;
    row->held_value = value;
}

static void shape_counter(struct shaper *shaper, const struct trace_counter *counter)
{
    const struct row row = {ROW_COUNTER, .id = row_id_of_name(counter->name) + counter->kind,
                            counter->name, counter->kind == TRACE_LOAD ? "share" : counter->unit,
                            counter->is_line};
    hold_value(shaper, row_of(shaper, counter->process, row), counter->name, counter->time_ns,
               counter->double_value);
}

static void shape_memory(struct shaper *shaper, const struct trace_memory *memory)
{
    const struct row row = {ROW_MEMORY, .id = row_id_of_name(memory->pool), memory->pool, "bytes"};
    hold_value(shaper, row_of(shaper, memory->thread->process, row), memory->pool, memory->time_ns,
               (double)memory->bytes_in_use);
}

static void shape_quantity(struct shaper *shaper, const struct trace_gpu_state *state, double value,
                           const char *label, const char *unit)
{
    if (isnan(value))
        return;
    char *name = text_format(TRACE_GPU_QUANTITY_NAME, state->pci, label);
    const struct row row = {ROW_GPU_STATE, .id = row_id_of_name(name), name, unit};
    emit_value(shaper, row_of(shaper, state->process, row), name, state->start_ns, state->end_ns,
               value);
    free(name);
}

static void shape_gpu_state(struct shaper *shaper, const struct trace_gpu_state *state)
{
#define SHAPE(member, label, unit) shape_quantity(shaper, state, state->member, label, unit);
    TRACE_GPU_QUANTITIES(SHAPE, TRACE_SKIP)
    if (state->throttling[0])
        shape_quantity(shaper, state, trace_gpu_is_throttled(state), "throttled", "");
}

/* ---- The reading ---- */

static void add_thread(struct shaper *shaper, const struct trace_thread *thread)
{
    struct open_row *row = thread_row(shaper, thread);
    const bool was_listed = row->is_listed && row->number != NO_ROW;
    row->row.name = thread->name;
    /* The first threads are listed anyway, for the names of those that submitted GPU work. */
    if (was_listed)
        legend_add_row(shaper->legend, row->row);
    else if (!thread->fiber && thread->index < LISTED_THREADS)
        row_number(shaper, row);
}

/* A rough window holds scraps of the other kinds. */
static bool is_whole_when_rough(enum trace_event_kind kind)
{
    return kind == TRACE_EVENT_process || kind == TRACE_EVENT_thread || kind == TRACE_EVENT_frame ||
           kind == TRACE_EVENT_gpu_zone || kind == TRACE_EVENT_pause;
}

static bool take(void *context, enum trace_event_kind kind, const void *event)
{
    struct shaper *shaper = context;
    const struct trace_message *message = event;
    if (shaper->form == WINDOW_ROUGH && !is_whole_when_rough(kind))
        return true;
    /* clang-format off */
    switch (kind) {
    case TRACE_EVENT_thread:
    case TRACE_EVENT_fiber_renamed:       add_thread(shaper, event); break;
    case TRACE_EVENT_slice:               shape_cpu_zone(shaper, event); break;
    case TRACE_EVENT_instant:             shape_instant(shaper, event, NULL); break;
    case TRACE_EVENT_message:             shape_instant(shaper, &message->instant, message->severity_name); break;
    case TRACE_EVENT_fiber_run:           shape_fiber_run(shaper, event); break;
    case TRACE_EVENT_lock_hold:           shape_lock_hold(shaper, event); break;
    case TRACE_EVENT_lock_wait:           shape_lock_wait(shaper, event); break;
    case TRACE_EVENT_sample:              shape_sample(shaper, event); break;
    case TRACE_EVENT_context_switch:      shape_switch(shaper, event); break;
    case TRACE_EVENT_gpu_zone:            gpu_order_add(&shaper->gpu_order, event); break;
    case TRACE_EVENT_unfinished_gpu_zone: shape_unfinished_gpu_zone(shaper, event); break;
    case TRACE_EVENT_frame:               shape_frame(shaper, event); break;
    case TRACE_EVENT_display:             shape_display(shaper, event); break;
    case TRACE_EVENT_pause:               shape_pause(shaper, event); break;
    case TRACE_EVENT_counter:             shape_counter(shaper, event); break;
    case TRACE_EVENT_memory:              shape_memory(shaper, event); break;
    case TRACE_EVENT_gpu_state:           shape_gpu_state(shaper, event); break;
    /* clang-format on */
    case TRACE_EVENT_process:
        if (selection_has_process(shaper->selection, event))
            legend_add_process(shaper->legend, event);
        break;
    default:
        if (shaper->reader->other)
            shaper->reader->other(shaper->context, kind, event);
    }
    return !shaper->has_stopped;
}

bool shapes_read(struct input *input, enum window_form form, struct legend *legend,
                 const struct shape_reader *reader, void *context)
{
    struct shaper shaper = {take,
                            reader,
                            context,
                            legend,
                            input_selection(input),
                            .form = form,
                            .gpu_order = {shape_gpu_zone, .context = &shaper}};
    struct trace_visitor visitor = trace_forwarding_visitor;
    visitor.cpu_zone = shape_cpu_zone;
    visitor.cpu_forest = shape_forest;
    visitor.thread_time = NULL;
    visitor.gpu_busy = NULL;
    /* What the filter drops still takes a lane, or holds a value that reaches into the window. */
    const bool whole = input_read_both(input, &visitor, &visitor, &shaper);
    gpu_order_finish(&shaper.gpu_order);
    for (MAP_EACH(open_row, row, &shaper.rows)) {
        if (row->held_name && row->row.type != ROW_STATE)
            emit_value(&shaper, row, row->held_name, row->held_since_ns, row->process->end_ns,
                       row->held_value);
        free(row->lanes.items);
        free(row->nesting.items);
    }
    map_clear(&shaper.rows);
    free(shaper.threads.items);
    ARRAY_FREE_NESTED(shaper.tracks);
    return whole && !shaper.has_stopped;
}
