/* Draws zones, slices, instants, messages, runs of fibers, and uses of locks. */
#include "cli/export/timeline_cpu.h"

#include "base/text.h"
#include "cli/common/texts.h"

/* A zone that has not ended. */
struct drawn_zone {
    enum { ZONE_UNWRITTEN, ZONE_BEGUN, ZONE_ASIDE } state;
    const struct trace_site *site; /* these two as its begin had them */
    size_t outgoing_count;
};

/* What a slice shows as arguments, besides the program's own. */
struct slice_notes {
    struct trace_argument items[12];
    size_t count;
    struct color_text color;
    char *stack;
};

static void note_text(struct slice_notes *notes, const char *key, const char *text)
{
    notes->items[notes->count++] = (struct trace_argument){key, TRACE_STRING, .string_value = text};
}

static void note_number(struct slice_notes *notes, const char *key, uint64_t number)
{
    notes->items[notes->count++] =
        (struct trace_argument){key, TRACE_UINT, .unsigned_value = number};
}

/* Starts the notes; free() their stack. */
static inline void note_zone(struct slice_notes *notes, const struct trace_cpu_zone *cpu,
                             bool with_text)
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

void cpu_tracks_add_thread(struct cpu_tracks *cpu, const struct trace_thread *thread)
{
    struct zone_track *own = ARRAY_AT(cpu->threads, thread->index);
    free(own->label);
    own->label = thread_label(thread);
    char *name = NULL;
    if (thread->fiber)
        name = thread->group[0] ? text_format("Fiber of %s: %s", thread->group, own->label)
                                : track_name_format("Fiber", own->label);
    own->track.type = thread->fiber ? TRACK_FIBER : TRACK_THREAD;
    own->track.process = thread->process;
    own->track.thread = thread;
    own->track = timeline_tracks_announce(
        cpu->tracks, own->track, (struct track_labels){.name = name ? name : thread->name});
    free(name);
}

void cpu_tracks_add_track(struct cpu_tracks *cpu, const struct trace_track *track)
{
    struct zone_track *own = ARRAY_AT(cpu->program_tracks, track->index);
    const struct zone_track *parent =
        track->parent ? &cpu->program_tracks.items[track->parent->index] : NULL;
    own->label = parent ? text_format("%s / %s", parent->label, track->name)
                        : text_format("%s", track->name);
    own->track =
        timeline_tracks_announce(cpu->tracks,
                                 (struct timeline_track){.parent_id = parent ? parent->track.id : 0,
                                                         .type = TRACK_PROGRAM,
                                                         .process = track->process},
                                 (struct track_labels){.name = track->name, .path = own->label});
}

static struct zone_track *track_of(struct cpu_tracks *cpu, const struct trace_cpu_zone *zone)
{
    return zone->track ? ARRAY_AT(cpu->program_tracks, zone->track->index)
                       : ARRAY_AT(cpu->threads, zone->thread->index);
}

static inline struct track_event begin_of(const struct trace_zone *zone)
{
    const bool is_one_off =
        zone->name != zone->site->name && strcmp(zone->name, zone->site->name) != 0;
    return (struct track_event){
        .type = TRACK_BEGIN,
        .time_ns = zone->start_ns,
        .start_ns = zone->start_ns,
        .site = zone->site,
        .name = is_one_off ? zone->name : NULL,
        .category = zone->attributes->category[0] ? zone->attributes->category : NULL,
        .flows = {zone->flows.outgoing, .outgoing_count = zone->flows.outgoing_count}};
}

static inline void add_details(struct cpu_tracks *cpu, struct track_event *event,
                               const struct trace_zone *zone, const struct slice_notes *notes)
{
    event->flows = zone->flows;
    event->arguments = zone->arguments;
    event->argument_count = zone->argument_count;
    if (notes->count)
        timeline_tracks_add_arguments(cpu->tracks, event, notes->items, notes->count);
}

/* A zone arrives after its children, but its begin must not follow theirs. Where the viewer sorts,
 * that matters only if they start together, or are clipped to; the others wait, so their begins can
 * carry all their flows. A slice with the program's own times may overlap those before it, and then
 * goes aside. */
static void begin_ancestors(struct cpu_tracks *cpu, struct zone_track *own,
                            const struct trace_cpu_zone *parent, int64_t start_ns)
{
    struct timeline_tracks *tracks = cpu->tracks;
    const bool is_programs = own->track.type == TRACK_PROGRAM;
    const bool begins_all =
        tracks->writer->needs_time_order || is_programs ||
        (tracks->clips &&
         start_ns <= selection_window(tracks->selection, own->track.process).from_ns);
    size_t count = 0;
    for (; parent && (begins_all || parent->zone.start_ns == start_ns) &&
           ARRAY_AT(own->open, parent->depth)->state == ZONE_UNWRITTEN;
         parent = parent->parent, count++)
        *ARRAY_AT(cpu->ancestors, count) = parent;

    while (count--) {
        const struct trace_cpu_zone *ancestor = cpu->ancestors.items[count];
        const struct trace_zone *zone = &ancestor->zone;
        struct drawn_zone *open = &own->open.items[ancestor->depth];
        *open = (struct drawn_zone){ZONE_BEGUN, zone->site, zone->flows.outgoing_count};
        if ((is_programs && zone->start_ns < own->written_ns) ||
            !selection_has_name(tracks->selection, zone->name)) {
            open->state = ZONE_ASIDE;
            continue;
        }
        const struct track_event begin = begin_of(zone);
        timeline_tracks_write(tracks, &own->track, &begin);
        own->written_ns = most_of(own->written_ns, zone->start_ns);
    }
}

/* `whole` has the slice's name, its start and all its details. */
static void draw_aside(struct cpu_tracks *cpu, struct zone_track *own, struct track_event *whole,
                       int64_t end_ns)
{
    if (!own->aside) {
        own->aside = lane_group_create(cpu->tracks, TRACK_PROGRAM, own->track.process,
                                       text_format("%s", own->label));
        own->aside->first_lane = 1;
    }
    lane_group_draw(own->aside, lane_leaf(whole->start_ns, end_ns), whole);
}

static inline struct track_event end_of(int64_t start_ns, int64_t end_ns)
{
    return (struct track_event){TRACK_END, true, end_ns, start_ns, .end_ns = end_ns};
}

void cpu_tracks_draw_forest(struct cpu_tracks *cpu, const struct trace_forest *forest)
{
    struct zone_track *own = &cpu->threads.items[forest->thread->index];
    if (forest->parent)
        begin_ancestors(cpu, own, forest->parent, forest->start_ns);
    cpu->tracks->writer->forest(cpu->tracks->context, &own->track, forest);
    own->written_ns = forest->end_ns;
}

/* A forest of one is the quickest way to draw a zone that has only a site and two times. */
static bool draw_as_forest(struct cpu_tracks *cpu, const struct trace_cpu_zone *cpu_zone)
{
    const struct trace_zone *zone = &cpu_zone->zone;
    const int64_t ns = zone->end_ns - zone->start_ns;
    if (zone->attributes != &no_attributes || cpu_zone->unfinished || cpu_zone->track ||
        cpu_zone->thread->fiber || ns > UINT32_MAX || cpu->tracks->clips ||
        !cpu->tracks->writer->forest)
        return false;
    const struct trace_forest_zone only = {.length_ns = (uint32_t)ns};
    cpu_tracks_draw_forest(cpu, &(struct trace_forest){&only, 1, zone->start_ns, zone->start_ns,
                                                       zone->end_ns, ns, &zone->site, 1, 0,
                                                       cpu_zone->thread, cpu_zone->parent,
                                                       cpu_zone->depth, cpu_zone->tid});
    return true;
}

void cpu_tracks_draw_zone(struct cpu_tracks *cpu, const struct trace_cpu_zone *cpu_zone)
{
    struct zone_track *own = track_of(cpu, cpu_zone);
    const struct trace_zone *zone = &cpu_zone->zone;
    struct drawn_zone open = *ARRAY_AT(own->open, cpu_zone->depth);
    own->open.items[cpu_zone->depth].state = ZONE_UNWRITTEN;
    if (open.state == ZONE_UNWRITTEN && draw_as_forest(cpu, cpu_zone))
        return;

    struct slice_notes notes;
    note_zone(&notes, cpu_zone, true);
    if (open.state == ZONE_BEGUN && open.site != zone->site)
        note_text(&notes, "name", zone->name);
    if (open.state == ZONE_UNWRITTEN) {
        begin_ancestors(cpu, own, cpu_zone->parent, zone->start_ns);
        open.outgoing_count = zone->flows.outgoing_count;
        if (cpu_zone->track && zone->start_ns < own->written_ns)
            open.state = ZONE_ASIDE;
    }
    struct track_event begin = begin_of(zone);
    if (open.state == ZONE_ASIDE) {
        add_details(cpu, &begin, zone, &notes);
        draw_aside(cpu, own, &begin, zone->end_ns);
    } else {
        if (open.state == ZONE_UNWRITTEN)
            timeline_tracks_write(cpu->tracks, &own->track, &begin);
        struct track_event end = end_of(zone->start_ns, zone->end_ns);
        add_details(cpu, &end, zone, &notes);
        if (open.outgoing_count)
            end.flows.outgoing += open.outgoing_count;
        end.flows.outgoing_count -= open.outgoing_count;
        timeline_tracks_write(cpu->tracks, &own->track, &end);
        own->written_ns = zone->end_ns;
    }
    if (notes.stack)
        free(notes.stack);
}

/* The zone's begin may have been written while it still had a name that the filter keeps. */
void cpu_tracks_skip_zone(struct cpu_tracks *cpu, const struct trace_cpu_zone *zone)
{
    struct zone_track *own = track_of(cpu, zone);
    if (zone->depth >= own->open.count)
        return;
    if (own->open.items[zone->depth].state == ZONE_BEGUN) {
        const struct track_event end = end_of(zone->zone.start_ns, zone->zone.end_ns);
        timeline_tracks_write(cpu->tracks, &own->track, &end);
        own->written_ns = end.time_ns;
    }
    own->open.items[zone->depth].state = ZONE_UNWRITTEN;
}

void cpu_tracks_draw_instant(struct cpu_tracks *cpu, const struct trace_cpu_zone *instant,
                             const struct trace_message *message)
{
    struct zone_track *own = track_of(cpu, instant);
    struct track_event event = begin_of(&instant->zone);
    struct slice_notes notes;
    note_zone(&notes, instant, !message);
    if (message) {
        note_text(&notes, "severity", message->severity_name);
        event.name = instant->zone.attributes->text;
        event.category = event.category ? event.category : "message";
        event.message = message;
    }
    event.type = TRACK_INSTANT;
    begin_ancestors(cpu, own, instant->parent, event.time_ns);
    add_details(cpu, &event, &instant->zone, &notes);
    timeline_tracks_write(cpu->tracks, &own->track, &event);
    free(notes.stack);
}

/* A slice with no children, among a thread's zones if it fits there. */
static void draw_leaf(struct cpu_tracks *cpu, struct zone_track *own,
                      const struct trace_cpu_zone *parent, struct track_event *whole,
                      int64_t end_ns)
{
    if (whole->start_ns < own->written_ns || (parent && whole->start_ns < parent->zone.start_ns)) {
        draw_aside(cpu, own, whole, end_ns);
        return;
    }
    begin_ancestors(cpu, own, parent, whole->start_ns);
    struct track_event end = end_of(whole->start_ns, end_ns);
    end.flows = whole->flows;
    whole->type = TRACK_BEGIN;
    whole->time_ns = whole->start_ns;
    whole->flows = (struct trace_flows){0};
    timeline_tracks_write(cpu->tracks, &own->track, whole);
    timeline_tracks_write(cpu->tracks, &own->track, &end);
    own->written_ns = end_ns;
}

void cpu_tracks_draw_fiber_run(struct cpu_tracks *cpu, const struct trace_fiber_run *run)
{
    const struct trace_argument id = {"fiber", TRACE_UINT, .unsigned_value = run->fiber->fiber};
    struct track_event whole = {.start_ns = run->start_ns,
                                .name = cpu->threads.items[run->fiber->index].label,
                                .category = "fiber",
                                .arguments = &id,
                                .argument_count = 1};
    draw_leaf(cpu, &cpu->threads.items[run->thread->index], run->parent, &whole, run->end_ns);
}

static struct track_event lock_event(const struct trace_lock_use *use, struct slice_notes *notes,
                                     const char *name)
{
    note_number(notes, "lock", use->lock);
    if (use->shared)
        note_number(notes, "shared", 1);
    if (use->unfinished)
        note_number(notes, "unfinished", 1);
    if (use->zone_site)
        note_text(notes, "zone", use->zone_site->name);
    return (struct track_event){.start_ns = use->start_ns,
                                .site = use->site,
                                .name = name,
                                .category = "lock",
                                .arguments = notes->items,
                                .argument_count = notes->count,
                                .flows = use->flows};
}

void cpu_tracks_draw_lock_hold(struct cpu_tracks *cpu, const struct trace_lock_use *hold)
{
    struct lane_group **group = ARRAY_AT(cpu->locks, hold->series);
    if (!*group)
        *group = lane_group_create(cpu->tracks, TRACK_LOCK, hold->thread->process,
                                   track_name_format("Lock", hold->name));
    struct slice_notes notes = {0};
    struct track_event whole =
        lock_event(hold, &notes, cpu->threads.items[hold->thread->index].label);
    lane_group_draw(*group, lane_leaf(hold->start_ns, hold->end_ns), &whole);
}

void cpu_tracks_draw_lock_wait(struct cpu_tracks *cpu, const struct trace_lock_wait *wait)
{
    struct zone_track *own = &cpu->threads.items[wait->use.thread->index];
    struct slice_notes notes = {0};
    if (wait->holder_count) {
        const struct trace_lock_holder *holder = &wait->holders[0];
        note_text(&notes, "holder", cpu->threads.items[holder->thread->index].label);
        note_number(&notes, "holder_tid", holder->tid);
        note_number(&notes, "holders", wait->holder_count);
        if (holder->zone_site)
            note_text(&notes, "holder_zone", holder->zone_site->name);
    }
    if (!wait->obtained && !wait->use.unfinished)
        note_number(&notes, "gave_up", 1);
    char *name = text_format("wait for %s", wait->use.name);
    struct track_event whole = lock_event(&wait->use, &notes, name);
    /* Another thread ended an unfinished wait, so the waiter's zones may end before it does. */
    if (wait->use.unfinished)
        draw_aside(cpu, own, &whole, wait->use.end_ns);
    else
        draw_leaf(cpu, own, wait->parent, &whole, wait->use.end_ns);
    free(name);
}

static void free_zone_tracks(struct zone_track *tracks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(tracks[i].label);
        free(tracks[i].open.items);
    }
    free(tracks);
}

void cpu_tracks_finish(struct cpu_tracks *cpu)
{
    free_zone_tracks(cpu->threads.items, cpu->threads.count);
    free_zone_tracks(cpu->program_tracks.items, cpu->program_tracks.count);
    free(cpu->locks.items);
    free(cpu->ancestors.items);
}
