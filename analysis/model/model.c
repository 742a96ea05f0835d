/* Hands each event of the selected process to the piece of the model that keeps it. */
#include "analysis/model/model.h"

/* Defines the callback on_NAME(), which runs `statement` if `process` is selected. */
#define CALLBACK(name, type, process, statement)                   \
    static bool on_##name(void *context, const struct type *event) \
    {                                                              \
        struct model *model = context;                             \
        if (model_selects(model, process))                         \
            (statement);                                           \
        return true;                                               \
    }

/* clang-format off */
CALLBACK(thread, trace_thread, event->process, thread_time_add_thread(&model->cpu, event))
CALLBACK(fiber_run, trace_fiber_run, event->thread->process, thread_time_add_traced(&model->cpu, event->thread, event->start_ns, event->end_ns))
CALLBACK(instant, trace_cpu_zone, event->thread->process, thread_time_add_instant(&model->cpu, event))
CALLBACK(lock_wait, trace_lock_wait, event->use.thread->process, thread_time_add_lock_wait(&model->cpu, event))
CALLBACK(thread_time, trace_thread_time, event->thread->process, thread_time_add_reading(&model->cpu, event))
CALLBACK(frame, trace_frame, event->process, frame_store_add(&model->frames, event))
CALLBACK(display, trace_display, event->process, display_store_add(&model->displays, event))
CALLBACK(gpu_zone, trace_gpu_zone, event->queue->process, gpu_time_add_zone(&model->gpu, event, NULL))
CALLBACK(unfinished, trace_gpu_zone, event->queue->process, gpu_time_add_unfinished(&model->gpu, event))
CALLBACK(gpu_busy, trace_gpu_busy, event->queue->process, gpu_time_add_busy(&model->gpu, event))
CALLBACK(pause, trace_pause, event->process, pauses_add(&model->gpu.pauses, event))
/* clang-format on */

static bool on_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct model *model = context;
    if (!thread_time_absorbs(&model->cpu, cpu) && model_selects(model, cpu->thread->process))
        thread_time_add_zone(&model->cpu, cpu);
    return true;
}

static bool on_cpu_forest(void *context, const struct trace_forest *forest)
{
    struct model *model = context;
    const struct trace_forest_zone *root = forest->zones, *end = root + forest->count;
    while (model_selects(model, forest->thread->process) &&
           (root = thread_time_absorb_trees(&model->cpu, forest, root)) < end) {
        trace_forest_visit_tree(forest, root, on_cpu_zone, model);
        root = trace_forest_next_tree(root);
    }
    return true;
}

static bool on_switch(void *context, const struct trace_switch *event)
{
    struct model *model = context;
    if (event->from && model_selects(model, event->from->process))
        cpu_clocks_add_switch(&model->cpu.clocks, event->from, event->time_ns,
                              strcmp(event->state, "runnable") == 0     ? WAS_PREEMPTED
                              : strcmp(event->state, "unobserved") == 0 ? WENT_UNOBSERVED
                                                                        : FELL_ASLEEP);
    if (event->to && model_selects(model, event->to->process))
        cpu_clocks_add_switch(&model->cpu.clocks, event->to, event->time_ns, GOT_CORE);
    return true;
}

#define ALL_BUT_FRAMES                                                                          \
    .thread = on_thread, .cpu_zone = on_cpu_zone, .fiber_run = on_fiber_run,                    \
    .instant = on_instant, .lock_wait = on_lock_wait, .thread_time = on_thread_time,            \
    .context_switch = on_switch, .gpu_zone = on_gpu_zone, .unfinished_gpu_zone = on_unfinished, \
    .gpu_busy = on_gpu_busy, .display = on_display, .cpu_forest = on_cpu_forest, .pause = on_pause

const struct trace_visitor model_visitor = {ALL_BUT_FRAMES, .frame = on_frame};
const struct trace_visitor model_dropped_visitor = {ALL_BUT_FRAMES};

void model_init(struct model *model, const struct selection *selection)
{
    *model = (struct model){.pid = selection->pid,
                            .cpu = {.from_ns = selection->from_ns, .to_ns = selection->to_ns}};
    gpu_time_init(&model->gpu);
}

void model_finish(struct model *model)
{
    gpu_time_finish(&model->gpu);
    thread_time_finish(&model->cpu);
    frame_store_finish(&model->frames, &model->gpu);
    display_store_finish(&model->displays);
    thread_roles_find(&model->roles, &model->cpu, &model->gpu);
    model->sleeps = sleeps_find(&model->cpu, &model->gpu, &model->frames, &model->roles);
}

void model_free(struct model *model)
{
    row_store_free(&model->sleeps);
    thread_roles_free(&model->roles);
    display_store_free(&model->displays);
    frame_store_free(&model->frames);
    thread_time_free(&model->cpu);
    gpu_time_free(&model->gpu);
}
