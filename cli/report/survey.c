/* Chooses the stretches to draw, and turns the events in them into bars. */
#include "cli/report/survey.h"

#include "analysis/spans.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool add_bar(struct survey *survey, struct row_owner owner, struct bar bar)
{
    for (size_t i = 0; i < survey->scene_count; i++)
        excerpt_add(&survey->scenes[i].excerpt, &owner, &bar);
    return true;
}

static struct row_owner thread_row(const struct trace_thread *thread)
{
    return (struct row_owner){ROW_THREAD, thread->index, thread->process, thread->name,
                              thread->tid};
}

static bool add_cpu_bar(struct survey *survey, const struct trace_cpu_zone *cpu, const char *kind)
{
    const struct trace_track *track = cpu->track;
    return add_bar(survey,
                   track
                       ? (struct row_owner){ROW_TRACK, track->index, track->process, track->name, 0}
                       : thread_row(cpu->thread),
                   (struct bar){cpu->zone.name, kind, cpu->zone.start_ns, cpu->zone.end_ns,
                                cpu->depth, .unfinished = cpu->unfinished});
}

static bool on_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    return add_cpu_bar(context, cpu, "CPU zone");
}

static bool on_slice(void *context, const struct trace_cpu_zone *slice)
{
    return add_cpu_bar(context, slice, "slice");
}

static bool on_instant(void *context, const struct trace_cpu_zone *instant)
{
    return add_cpu_bar(context, instant, "instant");
}

static bool on_lock_wait(void *context, const struct trace_lock_wait *wait)
{
    const struct trace_lock_use *use = &wait->use;
    if (!wait->holder_count && wait->obtained)
        return true;
    return add_bar(context, thread_row(use->thread),
                   (struct bar){use->name, "lock wait", use->start_ns, use->end_ns,
                                wait->parent ? wait->parent->depth + 1 : 0,
                                .unfinished = use->unfinished});
}

static struct row_owner queue_row(const struct trace_queue *queue, enum row_type type)
{
    return (struct row_owner){type, queue->index, queue->process, queue->name, 0};
}

static struct bar gpu_bar(const struct trace_gpu_zone *gpu)
{
    static const char *const outermost_first[] = {"submit", "command_buffer", "label", "zone",
                                                  "pass"};
    struct bar bar = {gpu->zone.name,
                      gpu->kind,
                      gpu->zone.start_ns,
                      gpu->zone.end_ns,
                      .submit_tid = gpu->submit_tid,
                      .submit_ns = gpu->submit_ns};
    while (bar.depth < COUNT_OF(outermost_first) &&
           strcmp(gpu->kind, outermost_first[bar.depth]) != 0)
        bar.depth++;
    return bar;
}

static bool on_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    return add_bar(context, queue_row(gpu->queue, ROW_QUEUE), gpu_bar(gpu));
}

/* A deep queue leaves thousands of these, so zones of one name share a bar, from the first one's
 * submit to the end. The last bar takes all further names. */
static bool on_unfinished_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    struct survey *survey = context;
    struct in_flight *work = ARRAY_AT(survey->in_flight, gpu->queue->index);
    work->queue = gpu->queue;
    struct bar *bar = work->bars, *const last = &work->bars[COUNT_OF(work->bars) - 1];
    while (bar < last && bar->unfinished &&
           (strcmp(bar->name, gpu->zone.name) != 0 || strcmp(bar->kind, gpu->kind) != 0))
        bar++;
    if (!bar->unfinished) {
        *bar = gpu_bar(gpu);
        bar->name = allocated(strdup(bar == last ? "all other names" : gpu->zone.name));
        bar->kind = bar == last ? "zone" : gpu->kind;
        bar->start_ns = gpu->submit_ns;
        bar->end_ns = most_of(gpu->submit_ns, gpu->queue->process->end_ns);
    }
    bar->submit_ns = bar->start_ns = least_of(bar->start_ns, gpu->submit_ns);
    bar->unfinished++;
    return true;
}

static void add_work_in_flight(struct survey *survey)
{
    for (size_t i = 0; i < survey->in_flight.count; i++) {
        const struct in_flight *work = &survey->in_flight.items[i];
        for (size_t b = 0; b < COUNT_OF(work->bars) && work->bars[b].unfinished; b++) {
            add_bar(survey, queue_row(work->queue, ROW_IN_FLIGHT), work->bars[b]);
            free((void *)work->bars[b].name);
        }
    }
    free(survey->in_flight.items);
}

static bool on_frame(void *context, const struct trace_frame *frame)
{
    char name[32];
    snprintf(name, sizeof name, "frame %" PRIu64, frame->number);
    return add_bar(context,
                   (struct row_owner){ROW_FRAMES, frame->series, frame->process, frame->name, 0},
                   (struct bar){name, "frame", frame->start_ns, frame->end_ns,
                                .unfinished = frame->unfinished});
}

static bool on_process(void *context, const struct trace_process *process)
{
    struct survey *survey = context;
    ARRAY_APPEND(survey->processes, process);
    return true;
}

static bool on_queue(void *context, const struct trace_queue *queue)
{
    struct survey *survey = context;
    ARRAY_APPEND(survey->queues, queue);
    return true;
}

/* A margin shows what led up to it. The GPU may run a frame's work well after the frame. */
static void add_scene(struct survey *survey, struct scene scene)
{
    const int64_t length_ns = most_of(scene.end_ns - scene.start_ns, 1);
    int64_t last_ns = scene.start_ns + length_ns;
    for (size_t i = 0; scene.verdict && i < scene.verdict->chain.count; i++) {
        const struct step *step = &scene.verdict->chain.items[i];
        if (step->duration_ns != NO_TIME &&
            step->start_ns + step->duration_ns - scene.end_ns < length_ns)
            last_ns = most_of(last_ns, step->start_ns + step->duration_ns);
    }
    scene.excerpt.from_ns =
        scene.start_ns - length_ns / (scene.start_ns > survey->start_ns ? 6 : 100);
    scene.excerpt.to_ns = saturating_sum(last_ns, length_ns / (last_ns < survey->end_ns ? 6 : 100));
    survey->scenes[survey->scene_count++] = scene;
}

/* The last moments of the process that left something open: a few frames, or else a tenth.
 * They reach back to before the first work that never finished, where a hang began. */
static void add_ending(struct survey *survey, const struct explanation *explanation,
                       const struct verdict *hang)
{
    const int64_t start_ns = survey->start_ns;
    int64_t end_ns = survey->end_ns, stuck_ns = end_ns;
    const struct trace_frame *typical = &explanation->typical;
    for (size_t i = 0; i < explanation->leftovers.count; i++) {
        const struct leftover *leftover = &explanation->leftovers.items[i];
        if (strcmp(leftover->state, "last_finished") != 0)
            end_ns = least_of(end_ns, leftover->start_ns + leftover->before_end_ns);
        if (strcmp(leftover->state, "in_flight") == 0)
            stuck_ns = least_of(stuck_ns, leftover->start_ns);
    }
    int64_t length_ns = typical->number ? saturating_sum(typical->end_ns - typical->start_ns,
                                                         typical->end_ns - typical->start_ns)
                                        : (end_ns - start_ns) / 10;
    const int64_t from_ns = most_of(start_ns, least_of(stuck_ns, end_ns) - length_ns);
    if (end_ns > start_ns)
        add_scene(survey,
                  (struct scene){"end", .start_ns = from_ns, .end_ns = end_ns, .verdict = hang});
}

static void choose_scenes(struct survey *survey, const struct input *input,
                          const struct explanation *explanation)
{
    const struct selection *selection = input_selection(input);
    const struct trace_frame *typical = &explanation->typical;
    survey->start_ns = most_of(selection->from_ns, input_start_ns(input));
    survey->end_ns = least_of(selection->to_ns, input_end_ns(input));
    size_t count = explanation->verdicts.count;
    const struct verdict *hang = NULL;
    if (count && strcmp(explanation->verdicts.items[count - 1].scope, "end") == 0)
        hang = &explanation->verdicts.items[--count];
    if (explanation->endings.count)
        add_ending(survey, explanation, hang);
    for (size_t i = 1; i < count && i <= WORST_SHOWN; i++) {
        const struct verdict *verdict = &explanation->verdicts.items[i];
        add_scene(survey, (struct scene){verdict->scope, verdict->frame, verdict->start_ns,
                                         verdict->end_ns, .verdict = verdict});
    }
    if (typical->number)
        add_scene(survey, (struct scene){"typical", typical->number, typical->start_ns,
                                         .end_ns = typical->end_ns});
    add_scene(survey,
              (struct scene){"run", .start_ns = survey->start_ns, .end_ns = survey->end_ns});
}

bool survey_make(struct input *input, const struct explanation *explanation, struct survey *survey)
{
    static const struct trace_visitor visitor = {.process = on_process,
                                                 .queue = on_queue,
                                                 .cpu_zone = on_cpu_zone,
                                                 .slice = on_slice,
                                                 .instant = on_instant,
                                                 .lock_wait = on_lock_wait,
                                                 .gpu_zone = on_gpu_zone,
                                                 .unfinished_gpu_zone = on_unfinished_gpu_zone,
                                                 .frame = on_frame};
    choose_scenes(survey, input, explanation);
    const bool whole = input_read(input, &visitor, survey);
    add_work_in_flight(survey);
    return whole;
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->scene_count; i++)
        excerpt_free(&survey->scenes[i].excerpt);
    free(survey->processes.items);
    free(survey->queues.items);
}
