/* Hands each event to what gathers it. */
#include "analysis/compare/run_survey.h"

DEFINE_SHADER_CATALOG_CALLBACKS(struct run_survey, catalog)

static bool take_queue(void *context, const struct trace_queue *queue)
{
    shader_catalog_add_queue(&((struct run_survey *)context)->catalog, queue);
    return true;
}

static bool take_frame(void *context, const struct trace_frame *frame)
{
    counted_frames_add(((struct run_survey *)context)->frames, frame);
    return true;
}

static bool take_pause(void *context, const struct trace_pause *pause)
{
    struct run_survey *survey = context;
    if (selection_has_process(survey->selection, pause->process))
        pauses_add(&survey->frames->pauses, pause);
    return true;
}

static bool take_gpu_zone(void *context, const struct trace_gpu_zone *event)
{
    struct run_survey *survey = context;
    const struct trace_process *process = event->queue->process;
    const struct trace_zone *zone = &event->zone;
    if (!selection_has_process(survey->selection, process))
        return true;
    const bool is_chosen =
        selection_has_time(survey->selection, process, zone->start_ns, zone->end_ns);
    survey->times.pattern = survey->selection->name;
    shader_times_add(&survey->times, event, shader_of_zone(&survey->catalog, process, zone),
                     is_chosen);
    struct surveyed_queue *queue = ARRAY_AT(survey->queues, event->queue->index);
    if (is_chosen)
        *queue = (struct surveyed_queue){
            event->queue, queue->queue ? least_of(queue->start_ns, zone->start_ns) : zone->start_ns,
            most_of(queue->end_ns, zone->end_ns)};
    return true;
}

static bool take_gpu_state(void *context, const struct trace_gpu_state *state)
{
    gpu_states_add(&((struct run_survey *)context)->states, state);
    return true;
}

const struct trace_visitor run_survey_visitor = {
    SHADER_CATALOG_CALLBACKS,  .queue = take_queue,         .frame = take_frame,
    .gpu_zone = take_gpu_zone, .gpu_state = take_gpu_state, .pause = take_pause};
const struct trace_visitor run_survey_dropped_visitor = {
    .gpu_zone = take_gpu_zone, .gpu_state = take_gpu_state, .pause = take_pause};

void run_survey_finish(struct run_survey *survey, enum comparison_side side,
                       struct conditions *conditions)
{
    counted_frames_finish(survey->frames);
    shader_catalog_finish(&survey->catalog);
    gpu_states_finish(&survey->states);
    bool has_work = false;
    for (ARRAY_EACH(each, survey->queues)) {
        if (!each->queue)
            continue;
        has_work = true;
        const struct gpu_state_summary state =
            gpu_states_between(&survey->states, each->queue, each->start_ns, each->end_ns);
        conditions_add(conditions, side, each->queue, &state);
    }
    /* Its shaders' statistics are still compared, and depend on the driver. */
    for (ARRAY_EACH(queue, survey->catalog.queues))
        if (!has_work)
            conditions_add(conditions, side, *queue, &(struct gpu_state_summary){0});
}

void run_survey_free(struct run_survey *survey)
{
    shader_catalog_free(&survey->catalog);
    shader_times_free(&survey->times);
    gpu_states_free(&survey->states);
    free(survey->queues.items);
}
