/* Finds where steps end, and then delivers them as frames among a reading's zones. */
#include "cli/input/steps.h"

#include "analysis/common.h"

#include <stdlib.h>
#include <string.h>

enum { SITE_UNKNOWN, SITE_MATCHES, SITE_DIFFERS };

static bool ends_step(struct steps *steps, const struct trace_zone *zone)
{
    if (zone->name != zone->site->name)
        return pattern_matches(steps->pattern, zone->name);
    uint8_t *site = ARRAY_AT(steps->sites, zone->site->index);
    if (*site == SITE_UNKNOWN)
        *site = pattern_matches(steps->pattern, zone->name) ? SITE_MATCHES : SITE_DIFFERS;
    return *site == SITE_MATCHES;
}

static struct step_start first_start(const struct steps *steps, const struct trace_process *process)
{
    return (struct step_start){process->pid, .ns = most_of(process->start_ns, steps->held.from_ns)};
}

static struct process_steps *steps_of(struct steps *steps, const struct trace_process *process)
{
    struct process_steps *own = ARRAY_AT(steps->processes, process->index);
    if (own->process)
        return own;
    *own = (struct process_steps){process, .start = first_start(steps, process)};
    for (size_t i = 0; i < steps->plan.starts.count; i++)
        if (steps->plan.starts.items[i].pid == process->pid)
            own->start = steps->plan.starts.items[i];
    return own;
}

static void add_end(struct steps *steps, const struct trace_process *process, struct step_end end)
{
    if (end.ns <= steps->held.from_ns || end.ns < steps->plan.range.from_ns ||
        end.ns > least_of(steps->held.to_ns, steps->plan.range.to_ns))
        return;
    struct process_steps *own = steps_of(steps, process);
    if (!end.queue && !own->start.has_cpu_ends) {
        own->start = first_start(steps, process);
        own->start.has_cpu_ends = true;
        own->ends.count = 0;
    }
    if (!end.queue || !own->start.has_cpu_ends)
        ARRAY_APPEND(own->ends, end);
}

/* An unfinished zone has no end of its own. */
static bool find_in_cpu_zone(void *steps, const struct trace_cpu_zone *cpu)
{
    if (!cpu->unfinished && ends_step(steps, &cpu->zone))
        add_end(steps, cpu->thread->process,
                (struct step_end){cpu->zone.end_ns, .tid = cpu->end_tid});
    return true;
}

static bool find_in_gpu_zone(void *steps, const struct trace_gpu_zone *gpu)
{
    if (ends_step(steps, &gpu->zone))
        add_end(steps, gpu->queue->process,
                (struct step_end){gpu->zone.end_ns, .queue = gpu->queue->name});
    return true;
}

static bool note_pause(void *steps, const struct trace_pause *pause)
{
    pauses_add(&((struct steps *)steps)->pauses, pause);
    return true;
}

const struct trace_visitor steps_finder = {.pause = note_pause,
                                           .cpu_zone = find_in_cpu_zone,
                                           .slice = find_in_cpu_zone,
                                           .gpu_zone = find_in_gpu_zone};

static int compare_ends(const void *left, const void *right)
{
    const struct step_end *a = left;
    const struct step_end *b = right;
    return a->ns != b->ns ? COMPARE(a->ns, b->ns)
           : a->queue     ? strcmp(a->queue, b->queue)
                          : COMPARE(a->tid, b->tid);
}

/* An end that has moved past the start would count twice. */
static int64_t settled_start_ns(const struct steps *steps, const struct process_steps *own)
{
    const int64_t ns = own->start.ns;
    if (!own->start.count || ns - STEP_DRIFT_NS < steps->plan.range.from_ns ||
        ns > steps->plan.range.to_ns)
        return ns;
    int64_t shift_ns = STEP_DRIFT_NS;
    for (ARRAY_EACH(end, own->ends))
        shift_ns = llabs(end->ns - ns) < llabs(shift_ns) ? end->ns - ns : shift_ns;
    return shift_ns < STEP_DRIFT_NS ? ns + shift_ns : ns;
}

bool steps_settle(struct steps *steps)
{
    uint32_t series_count = 0;
    for (size_t i = 0; i < steps->processes.count; i++) {
        struct process_steps *own = &steps->processes.items[i];
        if (!own->ends.count)
            continue;
        qsort(own->ends.items, own->ends.count, sizeof *own->ends.items, compare_ends);
        size_t count = 0;
        int64_t last_ns = own->start.ns = settled_start_ns(steps, own);
        for (size_t j = 0; j < own->ends.count; j++) {
            if (own->ends.items[j].ns > last_ns) {
                last_ns = own->ends.items[j].ns;
                own->ends.items[count++] = own->ends.items[j];
            }
        }
        own->ends.count = count;
        own->series = series_count;
        series_count += count > 0;
    }
    return series_count > 0;
}

void steps_free(struct steps *steps)
{
    for (size_t i = 0; i < steps->processes.count; i++)
        free(steps->processes.items[i].ends.items);
    free(steps->processes.items);
    pauses_free(&steps->pauses);
    free(steps->sites.items);
}

/* Every step ends with a zone, so this reaches them all. */
static bool deliver_until(struct stepper *stepper, const struct trace_process *process, int64_t ns)
{
    if (process->index >= stepper->steps->processes.count)
        return true;
    struct process_steps *own = &stepper->steps->processes.items[process->index];
    while (own->delivered < own->ends.count && own->ends.items[own->delivered].ns <= ns) {
        const struct step_end *end = &own->ends.items[own->delivered++];
        const struct trace_frame frame = {
            .process = process,
            .series = own->series,
            .name = STEP_SERIES,
            .number = own->start.count + own->delivered,
            .start_ns = own->delivered > 1 ? end[-1].ns : own->start.ns,
            .end_ns = end->ns,
            .tid = end->tid,
            .queue = end->queue ? end->queue : "",
            .ends_on_gpu = end->queue,
        };
        if (!paused_ns(&stepper->steps->pauses, process, frame.start_ns, frame.end_ns) &&
            !event_filter_visitor.frame(&stepper->event_filter, &frame))
            return false;
    }
    return true;
}

static bool pass_cpu_zone(void *stepper, const struct trace_cpu_zone *cpu)
{
    return (cpu->track ? event_filter_visitor.slice : event_filter_visitor.cpu_zone)(stepper,
                                                                                     cpu) &&
           deliver_until(stepper, cpu->thread->process, cpu->zone.end_ns);
}

static bool pass_gpu_zone(void *stepper, const struct trace_gpu_zone *gpu)
{
    return event_filter_visitor.gpu_zone(stepper, gpu) &&
           deliver_until(stepper, gpu->queue->process, gpu->zone.end_ns);
}

struct trace_visitor steps_begin(struct steps *steps)
{
    for (size_t i = 0; i < steps->processes.count; i++)
        steps->processes.items[i].delivered = 0;
    struct trace_visitor visitor = event_filter_visitor;
    visitor.frame = NULL;
    visitor.cpu_forest = NULL;
    visitor.cpu_zone = visitor.slice = pass_cpu_zone;
    visitor.gpu_zone = pass_gpu_zone;
    return visitor;
}
