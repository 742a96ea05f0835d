/* Chooses the stretches to draw, and turns the events in them into bars. */
#include "cli/report/timelines.h"

#include <inttypes.h>

static bool add_bar(struct timelines *timelines, struct row_owner owner, struct timeline_bar bar)
{
    for (size_t i = 0; i < timelines->count; i++)
        timeline_bars_add(&timelines->items[i].bars, &owner, &bar);
    return true;
}

static struct row_owner thread_row(const struct trace_thread *thread)
{
    return (struct row_owner){ROW_THREAD, thread->index, thread->process, thread->name,
                              thread->tid};
}

static bool add_cpu_bar(struct timelines *timelines, const struct trace_cpu_zone *cpu,
                        const char *kind)
{
    const struct trace_track *track = cpu->track;
    return add_bar(timelines,
                   track
                       ? (struct row_owner){ROW_TRACK, track->index, track->process, track->name, 0}
                       : thread_row(cpu->thread),
                   (struct timeline_bar){cpu->zone.name, kind, cpu->zone.start_ns, cpu->zone.end_ns,
                                         cpu->depth, .unfinished = cpu->unfinished});
}

static bool on_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    return add_cpu_bar(context, cpu, cpu->track ? "slice" : "CPU zone");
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
                   (struct timeline_bar){use->name, "lock wait", use->start_ns, use->end_ns,
                                         wait->parent ? wait->parent->depth + 1 : 0,
                                         .unfinished = use->unfinished});
}

static struct row_owner queue_row(const struct trace_queue *queue, enum row_type type)
{
    return (struct row_owner){type, queue->index, queue->process, queue->name, 0};
}

static struct timeline_bar gpu_bar(const struct trace_gpu_zone *gpu)
{
    static const char *const outermost_first[] = {"submit", "command_buffer", "label", "zone",
                                                  "pass"};
    struct timeline_bar bar = {gpu->zone.name,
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

/* A deep queue leaves thousands of unfinished zones, so those of one name share a bar, from the
 * first one's submit to the end. The last bar takes all further names. */
static bool on_unfinished_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    struct timelines *timelines = context;
    struct unfinished_bars *work = ARRAY_AT(timelines->in_flight, gpu->queue->index);
    work->queue = gpu->queue;
    struct timeline_bar *bar = work->bars, *const last = &work->bars[COUNT_OF(work->bars) - 1];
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

static void add_work_in_flight(struct timelines *timelines)
{
    for (ARRAY_EACH(work, timelines->in_flight)) {
        for (size_t b = 0; b < COUNT_OF(work->bars) && work->bars[b].unfinished; b++) {
            add_bar(timelines, queue_row(work->queue, ROW_IN_FLIGHT), work->bars[b]);
            free((void *)work->bars[b].name);
        }
    }
    free(timelines->in_flight.items);
}

static bool on_frame(void *context, const struct trace_frame *frame)
{
    char name[32];
    snprintf(name, sizeof name, "frame %" PRIu64, frame->number);
    return add_bar(context,
                   (struct row_owner){ROW_FRAMES, frame->series, frame->process, frame->name, 0},
                   (struct timeline_bar){name, "frame", frame->start_ns, frame->end_ns,
                                         .unfinished = frame->unfinished});
}

static bool on_process(void *context, const struct trace_process *process)
{
    struct timelines *timelines = context;
    ARRAY_APPEND(timelines->processes, process);
    return true;
}

static bool on_queue(void *context, const struct trace_queue *queue)
{
    struct timelines *timelines = context;
    ARRAY_APPEND(timelines->queues, queue);
    return true;
}

/* A margin shows what led up to it. The GPU may run a frame's work well after the frame. */
static void add_timeline(struct timelines *timelines, struct report_timeline timeline)
{
    const int64_t length_ns = most_of(timeline.end_ns - timeline.start_ns, 1);
    int64_t last_ns = timeline.start_ns + length_ns;
    for (size_t i = 0; timeline.verdict && i < timeline.verdict->chain.count; i++) {
        const struct chain_row *stage = &timeline.verdict->chain.items[i];
        if (stage->duration_ns != NO_TIME &&
            stage->start_ns + stage->duration_ns - timeline.end_ns < length_ns)
            last_ns = most_of(last_ns, stage->start_ns + stage->duration_ns);
    }
    timeline.bars.from_ns =
        timeline.start_ns - length_ns / (timeline.start_ns > timelines->start_ns ? 6 : 100);
    timeline.bars.to_ns =
        saturating_sum(last_ns, length_ns / (last_ns < timelines->end_ns ? 6 : 100));
    timelines->items[timelines->count++] = timeline;
}

/* The last moments of the process that left something open: a few frames, or else a tenth.
 * They reach back to before the first work that never finished, where a hang began. */
static void add_ending(struct timelines *timelines, const struct explanation *explanation,
                       const struct verdict *hang)
{
    const int64_t start_ns = timelines->start_ns;
    int64_t end_ns = timelines->end_ns, stuck_ns = end_ns;
    for (ARRAY_EACH(leftover, explanation->leftovers)) {
        if (strcmp(leftover->state, "last_finished") != 0)
            end_ns = least_of(end_ns, leftover->start_ns + leftover->before_end_ns);
        if (strcmp(leftover->state, "in_flight") == 0)
            stuck_ns = least_of(stuck_ns, leftover->start_ns);
    }
    const int64_t frame_ns = explanation->typical.end_ns - explanation->typical.start_ns;
    const int64_t length_ns =
        explanation->typical.number ? saturating_sum(frame_ns, frame_ns) : (end_ns - start_ns) / 10;
    const int64_t from_ns = most_of(start_ns, least_of(stuck_ns, end_ns) - length_ns);
    if (end_ns > start_ns)
        add_timeline(timelines, (struct report_timeline){"end", .start_ns = from_ns,
                                                         .end_ns = end_ns, .verdict = hang});
}

static void choose_timelines(struct timelines *timelines, const struct input *input,
                             const struct explanation *explanation)
{
    const struct selection *selection = input_selection(input);
    timelines->start_ns = most_of(selection->from_ns, input_start_ns(input));
    timelines->end_ns = least_of(selection->to_ns, input_end_ns(input));
    size_t count = explanation->verdicts.count;
    const struct verdict *hang = NULL;
    if (count && strcmp(explanation->verdicts.items[count - 1].scope, "end") == 0)
        hang = &explanation->verdicts.items[--count];
    if (explanation->endings.count)
        add_ending(timelines, explanation, hang);
    for (size_t i = 1; i < count && i <= WORST_SHOWN; i++) {
        const struct verdict *verdict = &explanation->verdicts.items[i];
        add_timeline(timelines,
                     (struct report_timeline){verdict->scope, verdict->frame, verdict->start_ns,
                                              verdict->end_ns, .verdict = verdict});
    }
    if (explanation->typical.number)
        add_timeline(timelines, (struct report_timeline){"typical", explanation->typical.number,
                                                         explanation->typical.start_ns,
                                                         .end_ns = explanation->typical.end_ns});
    add_timeline(timelines, (struct report_timeline){"run", .start_ns = timelines->start_ns,
                                                     .end_ns = timelines->end_ns});
}

bool timelines_make(struct input *input, const struct explanation *explanation,
                    struct timelines *timelines)
{
    static const struct trace_visitor visitor = {.process = on_process,
                                                 .queue = on_queue,
                                                 .cpu_zone = on_cpu_zone,
                                                 .slice = on_cpu_zone,
                                                 .instant = on_instant,
                                                 .lock_wait = on_lock_wait,
                                                 .gpu_zone = on_gpu_zone,
                                                 .unfinished_gpu_zone = on_unfinished_gpu_zone,
                                                 .frame = on_frame};
    choose_timelines(timelines, input, explanation);
    const bool whole = input_read(input, &visitor, timelines);
    add_work_in_flight(timelines);
    return whole;
}

void timelines_free(struct timelines *timelines)
{
    for (size_t i = 0; i < timelines->count; i++)
        timeline_bars_free(&timelines->items[i].bars);
    free(timelines->processes.items);
    free(timelines->queues.items);
}
