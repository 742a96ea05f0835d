/* The tracks on which slices nest as the program made them, and those of locks. */
#include "cli/export/timeline_state.h"

#include "cli/common/base.h"
#include "cli/common/texts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What a slice shows as arguments, besides the program's own. */
struct notes {
    struct trace_argument items[12];
    size_t count;
    struct color_text color;
    char *stack;
};

static void note_text(struct notes *notes, const char *key, const char *text)
{
    notes->items[notes->count++] = (struct trace_argument){key, TRACE_STRING, .string_value = text};
}

static void note_number(struct notes *notes, const char *key, uint64_t number)
{
    notes->items[notes->count++] =
        (struct trace_argument){key, TRACE_UINT, .unsigned_value = number};
}

/* Starts the notes; free() their stack. */
static inline void note_zone(struct notes *notes, const struct trace_cpu_zone *cpu, bool with_text)
{
    const struct trace_attributes *attributes = cpu->zone.attributes;
    notes->count = 0;
    notes->stack = NULL;
    if (cpu->unfinished)
        note_number(notes, "unfinished", 1);
    if (with_text && attributes->text[0])
        note_text(notes, "text", attributes->text);
    if (attributes->color != TRACE_NO_COLOR) {
        notes->color = color_text(attributes->color);
        note_text(notes, "color", notes->color.text);
    }
    if (attributes->core != TRACE_NO_CORE)
        note_number(notes, "core", (uint64_t)attributes->core);
    if (attributes->end_core != TRACE_NO_CORE)
        note_number(notes, "end_core", (uint64_t)attributes->end_core);
    if (attributes->stack.count) {
        notes->stack = stack_text(&attributes->stack);
        note_text(notes, "stack", notes->stack);
    }
    if (cpu->track || cpu->thread->fiber)
        note_number(notes, "tid", cpu->tid);
    if (cpu->end_tid != cpu->tid)
        note_number(notes, "end_tid", cpu->end_tid);
    if (cpu->suspended_ns)
        note_number(notes, "suspended_ns", (uint64_t)cpu->suspended_ns);
    if (cpu->track && !cpu->track->id)
        note_number(notes, "track_id", cpu->track_id);
}

static bool on_thread(void *context, const struct trace_thread *thread)
{
    struct timeline *timeline = context;
    struct nest *nest = ARRAY_AT(timeline->threads, thread->index);
    free(nest->label);
    nest->label = thread_label(thread);
    char *name = NULL;
    if (thread->fiber)
        name = thread->group[0] ? text_format("Fiber of %s: %s", thread->group, nest->label)
                                : titled("Fiber", nest->label);
    nest->track.type = thread->fiber ? TRACK_FIBER : TRACK_THREAD;
    nest->track.process = thread->process;
    nest->track.thread = thread;
    nest->track =
        announce(timeline, nest->track, (struct track_labels){.name = name ? name : thread->name});
    free(name);
    return true;
}

static bool on_track(void *context, const struct trace_track *track)
{
    struct timeline *timeline = context;
    struct nest *nest = ARRAY_AT(timeline->tracks, track->index);
    const struct nest *parent =
        track->parent ? &timeline->tracks.items[track->parent->index] : NULL;
    nest->label = parent ? text_format("%s / %s", parent->label, track->name)
                         : text_format("%s", track->name);
    nest->track = announce(timeline,
                           (struct track){.parent_id = parent ? parent->track.id : 0,
                                          .type = TRACK_PROGRAM,
                                          .process = track->process},
                           (struct track_labels){.name = track->name, .path = nest->label});
    return true;
}

static struct nest *nest_of(struct timeline *timeline, const struct trace_cpu_zone *cpu)
{
    return cpu->track ? ARRAY_AT(timeline->tracks, cpu->track->index)
                      : ARRAY_AT(timeline->threads, cpu->thread->index);
}

static inline struct edge zone_begin(const struct trace_zone *zone)
{
    const bool is_one_off =
        zone->name != zone->site->name && strcmp(zone->name, zone->site->name) != 0;
    return (struct edge){
        .type = EDGE_BEGIN,
        .time_ns = zone->start_ns,
        .start_ns = zone->start_ns,
        .site = zone->site,
        .name = is_one_off ? zone->name : NULL,
        .category = zone->attributes->category[0] ? zone->attributes->category : NULL,
        .flows = {zone->flows.outgoing, .outgoing_count = zone->flows.outgoing_count}};
}

/* A zone arrives after its children, but its begin must not follow theirs. Where the viewer sorts,
 * that matters only if they start together; the others wait, so their begins can carry all their
 * flows. With the caller's own times, a slice may overlap those before it, and then goes aside. */
static void begin_ancestors(struct timeline *timeline, struct nest *nest,
                            const struct trace_cpu_zone *parent, int64_t start_ns)
{
    const bool is_programs = nest->track.type == TRACK_PROGRAM;
    size_t count = 0;
    for (; parent && ARRAY_AT(nest->open, parent->depth)->state == ZONE_UNWRITTEN &&
           (timeline->writer->needs_time_order || is_programs || parent->zone.start_ns == start_ns);
         parent = parent->parent, count++)
        *ARRAY_AT(timeline->ancestors, count) = parent;

    while (count--) {
        const struct trace_cpu_zone *ancestor = timeline->ancestors.items[count];
        const struct trace_zone *zone = &ancestor->zone;
        struct open_zone *open = &nest->open.items[ancestor->depth];
        *open = (struct open_zone){ZONE_BEGUN, zone->site, zone->flows.outgoing_count};
        if ((is_programs && zone->start_ns < nest->written_ns) ||
            !selection_has_name(timeline->selection, zone->name)) {
            open->state = ZONE_ASIDE;
            continue;
        }
        const struct edge begin = zone_begin(zone);
        write_edge(timeline, &nest->track, &begin);
        if (zone->start_ns > nest->written_ns)
            nest->written_ns = zone->start_ns;
    }
}

/* `whole` has the slice's name and all its details. */
static bool write_aside(struct timeline *timeline, struct nest *nest, struct edge *whole,
                        int64_t end_ns)
{
    if (!nest->aside) {
        nest->aside = group_create(timeline, TRACK_PROGRAM, nest->track.process,
                                   text_format("%s", nest->label));
        nest->aside->first_lane = 1;
    }
    const struct span span = {whole->start_ns, end_ns, .rank = RANK_LEAF};
    return group_begin(nest->aside, &span, false, whole);
}

/* Or a slice. */
static bool on_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct timeline *timeline = context;
    struct nest *nest = nest_of(timeline, cpu);
    const struct trace_zone *zone = &cpu->zone;
    struct open_zone open = *ARRAY_AT(nest->open, cpu->depth);
    nest->open.items[cpu->depth].state = ZONE_UNWRITTEN;

    struct notes notes;
    note_zone(&notes, cpu, true);
    if (open.state == ZONE_BEGUN && open.site != zone->site)
        note_text(&notes, "name", zone->name);
    if (open.state == ZONE_UNWRITTEN) {
        begin_ancestors(timeline, nest, cpu->parent, zone->start_ns);
        open.outgoing_count = zone->flows.outgoing_count;
        if (cpu->track && zone->start_ns < nest->written_ns)
            open.state = ZONE_ASIDE;
    }
    struct edge begin = zone_begin(zone);
    if (open.state == ZONE_ASIDE) {
        add_details(timeline, &begin, zone, notes.items, notes.count);
        write_aside(timeline, nest, &begin, zone->end_ns);
    } else {
        if (open.state == ZONE_UNWRITTEN)
            write_edge(timeline, &nest->track, &begin);
        struct edge end = {.type = EDGE_END, .time_ns = zone->end_ns, .start_ns = zone->start_ns};
        add_details(timeline, &end, zone, notes.items, notes.count);
        if (open.outgoing_count)
            end.flows.outgoing += open.outgoing_count;
        end.flows.outgoing_count -= open.outgoing_count;
        write_edge(timeline, &nest->track, &end);
        nest->written_ns = zone->end_ns;
    }
    free(notes.stack);
    return !timeline->output->error;
}

/* Its begin may have been written while it still had a name that the filter keeps. */
static bool on_dropped_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct timeline *timeline = context;
    struct nest *nest = nest_of(timeline, cpu);
    if (cpu->depth >= nest->open.count)
        return true;
    const bool is_begun = nest->open.items[cpu->depth].state == ZONE_BEGUN;
    nest->open.items[cpu->depth].state = ZONE_UNWRITTEN;
    if (!is_begun)
        return true;
    nest->written_ns = cpu->zone.end_ns;
    return write_edge(timeline, &nest->track,
                      &(struct edge){.type = EDGE_END, .time_ns = cpu->zone.end_ns});
}

const struct trace_visitor dropped_zones_visitor = {.cpu_zone = on_dropped_zone,
                                                    .slice = on_dropped_zone};

static bool write_instant(struct timeline *timeline, const struct trace_cpu_zone *instant,
                          const struct trace_message *message)
{
    struct nest *nest = nest_of(timeline, instant);
    struct edge edge = zone_begin(&instant->zone);
    struct notes notes;
    note_zone(&notes, instant, !message);
    if (message) {
        note_text(&notes, "severity", message->severity_name);
        edge.name = instant->zone.attributes->text;
        edge.category = edge.category ? edge.category : "message";
        edge.message = message;
    }
    edge.type = EDGE_INSTANT;
    begin_ancestors(timeline, nest, instant->parent, edge.time_ns);
    add_details(timeline, &edge, &instant->zone, notes.items, notes.count);
    const bool written = write_edge(timeline, &nest->track, &edge);
    free(notes.stack);
    return written;
}

static bool on_instant(void *timeline, const struct trace_cpu_zone *instant)
{
    return write_instant(timeline, instant, NULL);
}

static bool on_message(void *timeline, const struct trace_message *message)
{
    return write_instant(timeline, &message->instant, message);
}

/* A slice with no children, among a thread's zones if it fits there. */
static bool write_leaf(struct timeline *timeline, struct nest *nest,
                       const struct trace_cpu_zone *parent, struct edge *whole, int64_t end_ns)
{
    if (whole->start_ns < nest->written_ns || (parent && whole->start_ns < parent->zone.start_ns))
        return write_aside(timeline, nest, whole, end_ns);
    begin_ancestors(timeline, nest, parent, whole->start_ns);
    const struct edge end = {
        .type = EDGE_END, .time_ns = end_ns, .start_ns = whole->start_ns, .flows = whole->flows};
    whole->type = EDGE_BEGIN;
    whole->time_ns = whole->start_ns;
    whole->flows = (struct trace_flows){0};
    write_edge(timeline, &nest->track, whole);
    nest->written_ns = end_ns;
    return write_edge(timeline, &nest->track, &end);
}

static bool on_fiber_run(void *context, const struct trace_fiber_run *run)
{
    struct timeline *timeline = context;
    const struct trace_argument id = {"fiber", TRACE_UINT, .unsigned_value = run->fiber->fiber};
    struct edge whole = {.start_ns = run->start_ns,
                         .name = timeline->threads.items[run->fiber->index].label,
                         .category = "fiber",
                         .arguments = &id,
                         .argument_count = 1};
    return write_leaf(timeline, &timeline->threads.items[run->thread->index], run->parent, &whole,
                      run->end_ns);
}

static struct edge lock_edge(const struct trace_lock_use *use, struct notes *notes,
                             const char *name)
{
    note_number(notes, "lock", use->lock);
    if (use->shared)
        note_number(notes, "shared", 1);
    if (use->unfinished)
        note_number(notes, "unfinished", 1);
    if (use->zone_site)
        note_text(notes, "zone", use->zone_site->name);
    return (struct edge){.start_ns = use->start_ns,
                         .site = use->site,
                         .name = name,
                         .category = "lock",
                         .arguments = notes->items,
                         .argument_count = notes->count,
                         .flows = use->flows};
}

static bool on_lock_hold(void *context, const struct trace_lock_use *hold)
{
    struct timeline *timeline = context;
    struct lane_group **group = ARRAY_AT(timeline->locks, hold->series);
    if (!*group)
        *group =
            group_create(timeline, TRACK_LOCK, hold->thread->process, titled("Lock", hold->name));
    struct notes notes = {0};
    struct edge whole = lock_edge(hold, &notes, timeline->threads.items[hold->thread->index].label);
    const struct span span = {hold->start_ns, hold->end_ns, .rank = RANK_LEAF};
    return group_begin(*group, &span, false, &whole);
}

static bool on_lock_wait(void *context, const struct trace_lock_wait *wait)
{
    struct timeline *timeline = context;
    struct nest *nest = &timeline->threads.items[wait->use.thread->index];
    struct notes notes = {0};
    if (wait->holder_count) {
        const struct trace_lock_holder *holder = &wait->holders[0];
        note_text(&notes, "holder", timeline->threads.items[holder->thread->index].label);
        note_number(&notes, "holder_tid", holder->tid);
        note_number(&notes, "holders", wait->holder_count);
        if (holder->zone_site)
            note_text(&notes, "holder_zone", holder->zone_site->name);
    }
    if (!wait->obtained && !wait->use.unfinished)
        note_number(&notes, "gave_up", 1);
    char *name = text_format("wait for %s", wait->use.name);
    struct edge whole = lock_edge(&wait->use, &notes, name);
    /* Another thread ended it, so the waiter's zones may end before it does. */
    const bool written = wait->use.unfinished
                             ? write_aside(timeline, nest, &whole, wait->use.end_ns)
                             : write_leaf(timeline, nest, wait->parent, &whole, wait->use.end_ns);
    free(name);
    return written;
}

void cpu_tracks_visit(struct trace_visitor *visitor)
{
    visitor->thread = visitor->fiber_renamed = on_thread;
    visitor->track = on_track;
    visitor->cpu_zone = visitor->slice = on_cpu_zone;
    visitor->instant = on_instant;
    visitor->message = on_message;
    visitor->fiber_run = on_fiber_run;
    visitor->lock_hold = on_lock_hold;
    visitor->lock_wait = on_lock_wait;
}

static void free_nests(struct nest *nests, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(nests[i].label);
        free(nests[i].open.items);
    }
    free(nests);
}

void cpu_tracks_finish(struct timeline *timeline)
{
    free_nests(timeline->threads.items, timeline->threads.count);
    free_nests(timeline->tracks.items, timeline->tracks.count);
    free(timeline->locks.items);
    free(timeline->ancestors.items);
}
