/* Finds what a cut needs from the events, since only the reader can pair and time them. Each
 * reading starts from what the one before it found. */
#include "cli/cut/needs.h"

#include "analysis/activity.h"

#include <stdlib.h>
#include <string.h>

/* OpenGL's busy time lies between stamps, which are each a submit. */
enum { SPARE_SUBMITS = 2 };

static void hull_add(struct hull *hull, int64_t from, int64_t to)
{
    *hull = hull->exists ? (struct hull){true, least_of(hull->from, from), most_of(hull->to, to)}
                         : (struct hull){true, from, to};
}

static const char *const owner_keys[] = {"t", "f", "k", "l", "m"};

const struct reach *needs_reach(struct needs *needs, enum owner owner, uint64_t id)
{
    return dictionary_find(&needs->reaches, id, owner_keys[owner]);
}

static struct reach *reach_of(struct needs *needs, enum owner owner, uint64_t id)
{
    return dictionary_get(&needs->reaches, id, owner_keys[owner], sizeof(struct reach));
}

static struct reach *reach_of_thread(struct needs *needs, const struct trace_thread *thread)
{
    return thread->fiber ? reach_of(needs, OWNER_FIBER, thread->fiber)
                         : reach_of(needs, OWNER_THREAD, thread->tid);
}

bool needs_time(const struct needs *needs, const struct reach *reach, int64_t start_ns,
                int64_t end_ns)
{
    return (start_ns <= needs->to_ns && end_ns >= needs->from_ns) ||
           (reach && hull_meets(&reach->all, start_ns, end_ns));
}

bool name_may_be_wait(const char *name)
{
    const enum activity activity = activity_of(name);
    return activity == ACTIVITY_FIRST_DRAW || activity_waits_for_device(activity) ||
           is_named_as_wait(name);
}

bool needs_zone(struct needs *needs, const struct reach *reach, size_t depth, int64_t start_ns,
                int64_t end_ns)
{
    if (!reach)
        return needs_time(needs, NULL, start_ns, end_ns);
    const bool is_child = depth > 0 && depth <= reach->kept.count &&
                          hull_meets(&reach->kept.items[depth - 1], start_ns, end_ns);
    return is_child || needs_time(needs, reach, start_ns, end_ns) ||
           hull_meets(&reach->lock_starts, start_ns, end_ns) ||
           (hull_meets(&reach->calls, start_ns, start_ns) &&
            dictionary_find(&needs->calls, (uint64_t)start_ns, ""));
}

static bool is_chosen(const struct needs *needs, const struct trace_process *process)
{
    return !needs->selection->pid || process->pid == needs->selection->pid;
}

/* Whether it is needed, and reaches past the frames. */
static bool crosses(const struct needs *needs, int64_t start_ns, int64_t end_ns)
{
    return needs_time(needs, NULL, start_ns, end_ns) &&
           (start_ns < needs->from_ns || end_ns > needs->to_ns);
}

/* The first reading: what the filter keeps. */

static bool note_process(void *context, const struct trace_process *process)
{
    struct needs *needs = context;
    needs->os_pid = needs->selection->pid ? process->os_pid : 0;
    return true;
}

static bool note_frame(void *context, const struct trace_frame *frame)
{
    struct needs *needs = context;
    needs->from_ns = least_of(needs->from_ns, frame->start_ns);
    needs->to_ns = most_of(needs->to_ns, frame->end_ns);
    needs->frames_ns = saturating_sum(needs->frames_ns, frame->end_ns - frame->start_ns);
    needs->frame_count++;
    return true;
}

static unsigned long cause_named(const char *name)
{
#define CAUSE_NAME(number, constant, text, meaning) [number] = (text),
    static const char *const names[] = {LOSS_CAUSES(CAUSE_NAME)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] && strcmp(names[i], name) == 0)
            return i;
    return strtoul(name + strlen("cause_"), NULL, 10) % LOSS_CAUSE_LIMIT;
}

static bool note_loss(void *context, const struct trace_loss *loss)
{
    struct needs *needs = context;
    if (loss->process) {
        struct process_losses *losses =
            dictionary_get(&needs->losses, loss->process->pid, "", sizeof *losses);
        losses->counts[cause_named(loss->cause)] = loss->count;
    }
    return true;
}

/* The second: how far that reaches. */

static void add_ids(struct dictionary *set, const uint64_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        dictionary_get(set, ids[i], "", sizeof(struct entry));
}

static bool has_any(struct dictionary *set, const uint64_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (dictionary_find(set, ids[i], ""))
            return true;
    return false;
}

static void note_arrows(struct needs *needs, const struct trace_flows *flows)
{
    add_ids(&needs->arrows, flows->incoming, flows->incoming_count);
}

static bool reach_by_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct needs *needs = context;
    const struct trace_zone *zone = &cpu->zone;
    if (!needs_time(needs, NULL, zone->start_ns, zone->end_ns) ||
        !is_chosen(needs, cpu->thread->process))
        return true;
    note_arrows(needs, &zone->flows);
    if (crosses(needs, zone->start_ns, zone->end_ns) && zone->start_ns <= needs->selection->to_ns &&
        zone->end_ns >= needs->selection->from_ns) {
        struct reach *reach = cpu->track ? reach_of(needs, OWNER_TRACK, cpu->track_id)
                                         : reach_of_thread(needs, cpu->thread);
        hull_add(ARRAY_AT(reach->kept, cpu->depth), zone->start_ns, zone->end_ns);
    }
    return true;
}

static void reach_by_stretch(struct needs *needs, const struct trace_thread *thread,
                             int64_t start_ns, int64_t end_ns)
{
    if (crosses(needs, start_ns, end_ns) && is_chosen(needs, thread->process))
        hull_add(&reach_of_thread(needs, thread)->all, start_ns, end_ns);
}

/* A row of polls leaves one instant, at its end, which says how long they went on. */
static bool reach_by_instant(void *context, const struct trace_cpu_zone *instant)
{
    const struct trace_zone *zone = &instant->zone;
    uint64_t since_ns = 0;
    for (size_t i = 0; i < zone->argument_count; i++)
        if (strcmp(zone->arguments[i].key, "since_ns") == 0 && strcmp(zone->name, "polled") == 0)
            since_ns = zone->arguments[i].unsigned_value;
    const int64_t start_ns =
        since_ns < (uint64_t)zone->end_ns ? zone->end_ns - (int64_t)since_ns : 0;
    reach_by_stretch(context, instant->thread, start_ns, zone->end_ns);
    if (needs_time(context, NULL, start_ns, zone->end_ns))
        note_arrows(context, &zone->flows);
    return true;
}

static bool reach_by_thread_time(void *context, const struct trace_thread_time *time)
{
    reach_by_stretch(context, time->thread, time->start_ns, time->end_ns);
    return true;
}

static void reach_by_change(struct needs *needs, const struct trace_thread *thread,
                            int64_t since_ns, int64_t ns)
{
    if (!thread)
        return;
    if (since_ns >= 0)
        reach_by_stretch(needs, thread, since_ns, ns);
    if (!needs_time(needs, NULL, ns, ns))
        hull_add(&reach_of_thread(needs, thread)->switches[ns > needs->to_ns], ns, ns);
}

static bool reach_by_switch(void *context, const struct trace_switch *event)
{
    reach_by_change(context, event->from, event->from_since_ns, event->time_ns);
    reach_by_change(context, event->to, event->to_since_ns, event->time_ns);
    return true;
}

static bool reach_by_lock_wait(void *context, const struct trace_lock_wait *wait)
{
    const struct trace_lock_use *use = &wait->use;
    if (crosses(context, use->start_ns, use->end_ns) && is_chosen(context, use->thread->process))
        hull_add(&reach_of(context, OWNER_LOCK, use->lock)->all, use->start_ns, use->end_ns);
    return true;
}

static struct queue_needs *needs_of(struct needs *needs, const struct trace_queue *queue)
{
    return dictionary_get(&needs->queues, queue->process->pid, queue->name,
                          sizeof(struct queue_needs));
}

static void need_submit(struct needs *needs, const char *queue, uint64_t submit)
{
    dictionary_get(&needs->submits, submit, queue, sizeof(struct entry));
}

static bool reach_by_gpu_busy(void *context, const struct trace_gpu_busy *busy)
{
    if (needs_time(context, NULL, busy->submit_ns, busy->end_ns))
        hull_add(&needs_of(context, busy->queue)->time, busy->start_ns, busy->end_ns);
    return true;
}

static bool reach_by_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    struct needs *needs = context;
    struct queue_needs *queue = needs_of(needs, gpu->queue);
    if (needs_time(needs, NULL, gpu->submit_ns, gpu->zone.end_ns)) {
        hull_add(&queue->time, gpu->zone.start_ns, gpu->zone.end_ns);
        needs->work_end_ns = most_of(needs->work_end_ns, gpu->zone.end_ns);
        const struct trace_flows *flows = &gpu->zone.flows;
        note_arrows(needs, flows);
        add_ids(&needs->gpu_arrows, flows->incoming, flows->incoming_count);
        add_ids(&needs->gpu_arrows, flows->outgoing, flows->outgoing_count);
    }
    if (gpu->submit_ns < needs->from_ns && gpu->submit > queue->before)
        queue->before = gpu->submit;
    if (gpu->submit_ns > needs->to_ns && (!queue->after || gpu->submit < queue->after))
        queue->after = gpu->submit;
    if (gpu->submit > queue->highest)
        queue->highest = gpu->submit;
    if (gpu->zone.end_ns > queue->last_end_ns) {
        queue->last_end_ns = gpu->zone.end_ns;
        queue->last = gpu->submit;
    }
    if (gpu->error_ns > queue->most_error_ns) {
        queue->most_error_ns = gpu->error_ns;
        queue->least_exact = gpu->submit;
    }
    /* Which kinds of zone a queue has decides which of them count as work. */
    const size_t known = needs->kinds.values.count;
    dictionary_get(&needs->kinds, gpu->queue->index, gpu->kind, sizeof(struct entry));
    if (needs->kinds.values.count > known)
        need_submit(needs, gpu->queue->name, gpu->submit);
    return true;
}

static bool reach_by_unfinished(void *context, const struct trace_gpu_zone *gpu)
{
    need_submit(context, gpu->queue->name, gpu->submit);
    return true;
}

/* The third: what lies within that reach. */

static void add_submit(struct queue_needs *queue, uint64_t submit)
{
    const int64_t id = (int64_t)(submit & INT64_MAX);
    if (submit)
        hull_add(&queue->submits, id - SPARE_SUBMITS, saturating_sum(id, SPARE_SUBMITS));
}

static bool take_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    struct needs *needs = context;
    struct queue_needs *queue = needs_of(needs, gpu->queue);
    if (hull_meets(&queue->time, gpu->zone.start_ns, gpu->zone.end_ns))
        add_submit(queue, gpu->submit);
    if (has_any(&needs->arrows, gpu->zone.flows.outgoing, gpu->zone.flows.outgoing_count))
        need_submit(needs, gpu->queue->name, gpu->submit);
    return true;
}

static bool take_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct needs *needs = context;
    const struct trace_zone *zone = &cpu->zone;
    /* An OpenGL wait has no arrow, so only its time shows what it may be for. */
    const bool may_await = zone->start_ns > needs->to_ns && zone->start_ns <= needs->work_end_ns &&
                           activity_waits_for_device(activity_of(zone->name));
    if (!needs_time(needs, NULL, zone->start_ns, zone->end_ns) &&
        (may_await ||
         has_any(&needs->gpu_arrows, zone->flows.incoming, zone->flows.incoming_count) ||
         has_any(&needs->gpu_arrows, zone->flows.outgoing, zone->flows.outgoing_count))) {
        hull_add(&reach_of_thread(needs, cpu->thread)->calls, zone->start_ns, zone->start_ns);
        dictionary_get(&needs->calls, (uint64_t)zone->start_ns, "", sizeof(struct entry));
    }
    return true;
}

static bool take_lock_use(void *context, const struct trace_lock_use *use)
{
    struct needs *needs = context;
    if (use->zone_site && use->start_ns < needs->from_ns &&
        needs_time(needs, needs_reach(needs, OWNER_LOCK, use->lock), use->start_ns, use->end_ns))
        hull_add(&reach_of_thread(needs, use->thread)->lock_starts, use->start_ns, use->start_ns);
    return true;
}

static bool take_lock_wait(void *context, const struct trace_lock_wait *wait)
{
    return take_lock_use(context, &wait->use);
}

bool needs_find(struct needs *needs, struct input *input)
{
    static const struct trace_visitor first = {
        .process = note_process, .frame = note_frame, .loss = note_loss};
    static const struct trace_visitor second = {.cpu_zone = reach_by_zone,
                                                .slice = reach_by_zone,
                                                .instant = reach_by_instant,
                                                .thread_time = reach_by_thread_time,
                                                .context_switch = reach_by_switch,
                                                .lock_wait = reach_by_lock_wait,
                                                .gpu_zone = reach_by_gpu_zone,
                                                .gpu_busy = reach_by_gpu_busy,
                                                .unfinished_gpu_zone = reach_by_unfinished};
    static const struct trace_visitor third = {.cpu_zone = take_cpu_zone,
                                               .gpu_zone = take_gpu_zone,
                                               .lock_hold = take_lock_use,
                                               .lock_wait = take_lock_wait};
    const struct selection *selection = input_selection(input);
    *needs = (struct needs){selection, selection->from_ns, .to_ns = selection->to_ns};
    if (!input_read(input, &first, needs))
        return false;
    /* What a thread slept for may have been done by another in the frame before, or after. */
    const int64_t margin_ns = needs->frame_count ? needs->frames_ns / needs->frame_count : 0;
    needs->from_ns = saturating_sum(needs->from_ns, -margin_ns);
    needs->to_ns = saturating_sum(needs->to_ns, margin_ns);
    if (!input_read_both(input, &second, &second, needs) ||
        !input_read_both(input, &third, &third, needs))
        return false;
    for (DICTIONARY_EACH(queue_needs, queue, &needs->queues)) {
        add_submit(queue, queue->before);
        add_submit(queue, queue->after);
        need_submit(needs, queue->entry.name, queue->highest);
        need_submit(needs, queue->entry.name, queue->last);
        need_submit(needs, queue->entry.name, queue->least_exact);
    }
    return true;
}

void needs_free(struct needs *needs)
{
    for (DICTIONARY_EACH(reach, reach, &needs->reaches))
        free(reach->kept.items);
    struct dictionary *all[] = {&needs->reaches,    &needs->queues, &needs->losses,
                                &needs->submits,    &needs->kinds,  &needs->arrows,
                                &needs->gpu_arrows, &needs->calls};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        dictionary_free(all[i]);
}
