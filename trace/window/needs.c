/* Only the reader can pair and time records, so these are visitors of its events. */
#include "trace/window/needs.h"

#include "trace/pass.h"

/* What crosses an edge is followed for this many times the stretch's length, or for as long as so
 * many bytes of the trace last. */
enum { MOST_LENGTHS = 8, MOST_BYTES = 16 * 1024, LEAST_LONG_GPU_NS = 1000000 };

/* The least stretch that holds all that is needed of one lock, track or fiber, with both ends. */
struct needed_time {
    struct map_entry entry; /* by process and id; an allocation by a hash of those, and its pool */
    int64_t from_ns, to_ns;
};

static int64_t earlier(int64_t a_ns, int64_t b_ns)
{
    return a_ns < b_ns ? a_ns : b_ns;
}

static bool overlaps(const struct cut_needs *needs, const struct trace_process *process,
                     int64_t start_ns, int64_t end_ns)
{
    return start_ns <= needs->to_ns && end_ns >= needs->from_ns &&
           (!needs->pid || process->pid == needs->pid);
}

static void need_time(struct cut_needs *needs, struct map *map, const struct trace_process *process,
                      uint64_t id, int64_t from_ns, int64_t to_ns)
{
    const size_t count = map_count(map);
    struct needed_time *time =
        map_get_or_fail(map, process, id, sizeof *time, &needs->trace->errors);
    if (!time)
        return;
    time->from_ns = map_count(map) > count ? from_ns : earlier(time->from_ns, from_ns);
    time->to_ns = later(time->to_ns, to_ns);
}

static bool is_needed(const struct map *map, const struct trace_process *process, uint64_t id,
                      int64_t from_ns, int64_t to_ns)
{
    const struct needed_time *time = map_find(map, process, id);
    return time && from_ns <= time->to_ns && to_ns >= time->from_ns;
}

/* ---- Widening ---- */

struct widening {
    struct cut_needs *needs;
    int64_t from_ns, to_ns;
    int64_t most_ns; /* of what is followed */
    int64_t frames_ns, frame_count;
    int64_t start_ns, end_ns; /* of the trace */
};

static bool widen_always(struct widening *widening, const struct trace_process *process,
                         int64_t start_ns, int64_t end_ns)
{
    if (overlaps(widening->needs, process, start_ns, end_ns)) {
        widening->from_ns = earlier(widening->from_ns, start_ns);
        widening->to_ns = later(widening->to_ns, end_ns);
    }
    return true;
}

static bool widen(struct widening *widening, const struct trace_process *process, int64_t start_ns,
                  int64_t end_ns)
{
    return end_ns - start_ns > widening->most_ns ||
           widen_always(widening, process, start_ns, end_ns);
}

static bool note_process(void *context, const struct trace_process *process)
{
    struct widening *widening = context;
    widening->start_ns = earlier(widening->start_ns, process->start_ns);
    widening->end_ns = later(widening->end_ns, process->end_ns);
    return true;
}

static bool widen_by_frame(void *context, const struct trace_frame *frame)
{
    struct widening *widening = context;
    const struct cut_needs *needs = widening->needs;
    /* One that only touches a bound is not kept. */
    if (!overlaps(needs, frame->process, frame->start_ns + 1,
                  later(frame->start_ns, frame->end_ns - 1)))
        return true;
    widening->frames_ns = clamp_ns(widening->frames_ns + frame->end_ns - frame->start_ns);
    widening->frame_count++;
    return widen_always(widening, frame->process, frame->start_ns, frame->end_ns);
}

static bool widen_by_zone(void *context, const struct trace_cpu_zone *cpu)
{
    return widen(context, cpu->thread->process, cpu->zone.start_ns, cpu->zone.end_ns);
}

/* A row of polls leaves one instant, at its end, which says how long they went on. */
static bool widen_by_instant(void *context, const struct trace_cpu_zone *instant)
{
    const struct trace_zone *zone = &instant->zone;
    for (size_t i = 0; i < zone->argument_count; i++)
        if (strcmp(zone->arguments[i].key, "since_ns") == 0)
            widen(context, instant->thread->process,
                  clamp_ns(zone->end_ns - ns_of_field(zone->arguments[i].unsigned_value)),
                  zone->end_ns);
    return true;
}

static bool widen_by_thread_time(void *context, const struct trace_thread_time *time)
{
    return widen(context, time->thread->process, time->start_ns, time->end_ns);
}

/* No stand-in keeps a GPU zone's self time. Only for a far longer label or zone does the analysis
 * count just what lies in the stretch. */
static bool widen_by_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    struct widening *widening = context;
    const bool spans_submits = strcmp(gpu->kind, "label") == 0 || strcmp(gpu->kind, "zone") == 0;
    return (spans_submits &&
            gpu->zone.end_ns - gpu->zone.start_ns > later(widening->most_ns, LEAST_LONG_GPU_NS)) ||
           widen_always(widening, gpu->queue->process, gpu->submit_ns, gpu->zone.end_ns);
}

static bool widen_by_gpu_busy(void *context, const struct trace_gpu_busy *busy)
{
    return widen(context, busy->queue->process, busy->submit_ns, busy->end_ns);
}

/* However long the wait, the holds within it name its holders. */
static bool widen_by_lock_wait(void *context, const struct trace_lock_wait *wait)
{
    struct cut_needs *needs = ((struct widening *)context)->needs;
    const struct trace_lock_use *use = &wait->use;
    if (overlaps(needs, use->thread->process, use->start_ns, use->end_ns))
        need_time(needs, &needs->locks, use->thread->process, use->lock, use->start_ns,
                  use->end_ns);
    return widen(context, use->thread->process, use->start_ns, use->end_ns);
}

void needs_widen(struct cut_needs *needs)
{
    static const struct trace_visitor frames = {.process = note_process, .frame = widen_by_frame};
    static const struct trace_visitor crossing = {.cpu_zone = widen_by_zone,
                                                  .instant = widen_by_instant,
                                                  .thread_time = widen_by_thread_time,
                                                  .gpu_zone = widen_by_gpu_zone,
                                                  .gpu_busy = widen_by_gpu_busy,
                                                  .lock_wait = widen_by_lock_wait};
    needs->from_ns = clamp_offset_ns(needs->from_ns);
    needs->to_ns = clamp_offset_ns(needs->to_ns);
    struct widening widening = {needs, needs->from_ns, needs->to_ns, .start_ns = MAX_NS};
    pass_run(needs->trace, &frames, &widening);

    /* What a thread slept for may have been done by another in the frame before, or after. */
    const int64_t margin_ns = widening.frame_count ? widening.frames_ns / widening.frame_count : 0;
    needs->from_ns = widening.from_ns = clamp_offset_ns(widening.from_ns - margin_ns);
    needs->to_ns = widening.to_ns = clamp_offset_ns(widening.to_ns + margin_ns);
    const int64_t length_ns =
        earlier(needs->to_ns, widening.end_ns) - later(needs->from_ns, widening.start_ns);
    const double by_bytes_ns = (double)(widening.end_ns - widening.start_ns) * MOST_BYTES /
                               (double)needs->trace->whole_size;
    const double most_ns = by_bytes_ns + (double)later(length_ns, 0) * MOST_LENGTHS;
    widening.most_ns = most_ns < 0 ? 0 : most_ns < (double)MAX_NS ? (int64_t)most_ns : MAX_NS;
    pass_run(needs->trace, &crossing, &widening);
    needs->from_ns = widening.from_ns;
    needs->to_ns = widening.to_ns;
}

/* ---- What is open at the edges ---- */

struct open_search {
    struct cut_needs *needs;
    struct map last_frees; /* by process and tid: when what the thread last freed was allocated */
};

static bool find_lock_use(void *context, const struct trace_lock_use *use)
{
    struct cut_needs *needs = ((struct open_search *)context)->needs;
    const struct trace_process *process = use->thread->process;
    const struct needed_time *lock = map_find(&needs->locks, process, use->lock);
    /* The record that ends a wait also begins a hold. */
    if (overlaps(needs, process, use->start_ns, use->end_ns) ||
        (lock && use->start_ns == lock->to_ns) ||
        (use->start_ns < needs->from_ns &&
         is_needed(&needs->locks, process, use->lock, use->start_ns, use->end_ns)))
        need_time(needs, &needs->locks, process, use->lock, use->start_ns, use->end_ns);
    return true;
}

static bool find_lock_wait(void *context, const struct trace_lock_wait *wait)
{
    return find_lock_use(context, &wait->use);
}

static bool find_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct cut_needs *needs = ((struct open_search *)context)->needs;
    const struct trace_thread *thread = cpu->thread;
    if ((cpu->track || thread->fiber) &&
        overlaps(needs, thread->process, cpu->zone.start_ns, cpu->zone.end_ns))
        need_time(needs, cpu->track ? &needs->tracks : &needs->fibers, thread->process,
                  cpu->track ? cpu->track_id : thread->fiber, cpu->zone.start_ns, cpu->zone.end_ns);
    return true;
}

static uint64_t allocation_key(const struct trace_process *process, uint64_t address)
{
    return hash_word(process->pid, address);
}

static bool find_allocation(void *context, const struct trace_memory *memory)
{
    struct open_search *search = context;
    struct cut_needs *needs = search->needs;
    const struct trace_process *process = memory->thread->process;
    const bool is_before = memory->time_ns < needs->from_ns;
    if (!is_before && memory->action != TRACE_KEPT)
        return true;
    struct needed_time *last = map_get(&search->last_frees, process, memory->tid, sizeof *last);
    struct needed_time *allocation =
        map_get_named(&needs->allocations, allocation_key(process, memory->address), memory->pool,
                      sizeof *allocation);
    if (!check_memory(&needs->trace->errors, last && allocation))
        return false;
    if (memory->action == TRACE_FREE) {
        last->from_ns = allocation->from_ns;
        map_remove(&needs->allocations, allocation);
    } else if (is_before || !allocation->from_ns) {
        allocation->from_ns = memory->action == TRACE_KEPT ? last->from_ns : memory->time_ns;
    }
    return true;
}

static bool note_loss(void *context, const struct trace_loss *loss)
{
    struct cut_needs *needs = ((struct open_search *)context)->needs;
    struct process_losses *losses =
        map_get_or_fail(&needs->losses, loss->process, 0, sizeof *losses, &needs->trace->errors);
    for (unsigned cause = 1; losses && loss->process && cause < LOSS_CAUSE_LIMIT; cause++)
        losses->counts[cause] =
            cuts_loss_count(&needs->trace->cuts, loss->process, cause,
                            losses_so_far(&needs->trace->sink, loss->process, cause));
    return true;
}

void needs_find_open(struct cut_needs *needs)
{
    static const struct trace_visitor visitor = {.lock_hold = find_lock_use,
                                                 .lock_wait = find_lock_wait,
                                                 .cpu_zone = find_zone,
                                                 .slice = find_zone,
                                                 .memory = find_allocation,
                                                 .loss = note_loss};
    struct open_search search = {.needs = needs};
    pass_run(needs->trace, &visitor, &search);
    map_clear(&search.last_frees);
}

void needs_free(struct cut_needs *needs)
{
    map_clear(&needs->locks);
    map_clear(&needs->tracks);
    map_clear(&needs->fibers);
    map_clear(&needs->allocations);
    map_clear(&needs->losses);
}

/* ---- From events back to records ---- */

static enum record_need need_of_slice(const struct cut_needs *needs, const struct source *source,
                                      const struct record *record, int64_t ns)
{
    struct fields in = record->fields;
    uint64_t track = 0;
    if (record->type == RECORD_SLICE_BEGIN)
        site_event_record_get(&in, &(struct site_event_record){0});
    for (struct record_attribute attribute; attribute_get(&in, &attribute);) {
        track = attribute.type == ATTRIBUTE_TRACK ? attribute.number : track;
        ns = attribute.type == ATTRIBUTE_TIME ? time_of_field(source, attribute.number) : ns;
    }
    return is_needed(&needs->tracks, source->process, track, ns, ns) ? NEED_IN_PLACE : NEED_ABSENT;
}

static enum record_need need_of_memory(const struct cut_needs *needs, const struct source *source,
                                       struct fields in, int64_t ns)
{
    struct memory_record memory;
    memory_record_get(&in, &memory);
    const struct needed_time *allocation =
        map_find_named(&needs->allocations, allocation_key(source->process, memory.address),
                       name_text(source, memory.pool, UNNAMED));
    return allocation && ns >= allocation->from_ns && ns < needs->from_ns ? NEED_ANYWHERE
                                                                          : NEED_NONE;
}

enum record_need needs_record(const struct cut_needs *needs, const struct stream *stream,
                              const struct record *record, uint64_t fiber)
{
    const struct source *source = stream->source;
    const int64_t ns = source_ns(source, record->ticks);
    const bool is_paired = record_has_trait(record->type, TRAIT_PAIRED);
    /* The reader ends a snapshot's thread at the first such record. */
    if (is_paired && source->drained_ticks && record->ticks > source->drained_ticks)
        return NEED_IN_PLACE;
    if (record->type == RECORD_SLICE_BEGIN || record->type == RECORD_SLICE_END)
        return need_of_slice(needs, source, record, ns);
    if (record->type == RECORD_MEMORY)
        return need_of_memory(needs, source, record->fields, ns);
    struct fields in = record->fields;
    struct lock_record lock;
    if (record->type == RECORD_LOCK && lock_record_get(&in, &lock))
        return is_needed(&needs->locks, source->process, lock.lock, ns, ns) ? NEED_IN_PLACE
                                                                            : NEED_NONE;
    if (record->type == RECORD_FIBER)
        fiber = record_first_field(in);
    else if (!record_belongs_to_zone(record))
        return NEED_NONE;
    if (!fiber)
        return NEED_NONE;
    if (is_needed(&needs->fibers, source->process, fiber, ns, ns))
        return NEED_IN_PLACE;
    return record->type == RECORD_FIBER ? NEED_NONE : NEED_ABSENT;
}
