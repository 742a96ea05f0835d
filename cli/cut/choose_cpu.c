/* Chooses among the records of threads and of the shared stream. */
#include "cli/cut/slicer.h"
#include "trace/catalog/names.h"

static const char *get_name(const struct slicer *slicer, const struct edge *edge, struct fields *in)
{
    (void)slicer;
    return name_text(edge->source, get_uint(in), UNNAMED);
}

static void take_site(struct slicer *slicer, struct edge *edge, uint64_t id)
{
    const struct trace_site *site =
        allocated((void *)site_of_zone(&slicer->trace->sites, edge->source, id));
    uint8_t *known = ARRAY_AT(slicer->site_waits, site->index);
    if (!*known)
        *known = 1 + name_may_be_wait(site->name);
    edge->may_be_wait = *known > 1;
}

static void read_attributes(struct edge *edge, struct fields *in)
{
    while (fields_left(in) && !in->overrun) {
        uint64_t type = get_uint(in);
        struct fields value = get_bytes(in, get_uint(in));
        if (type == ATTRIBUTE_TRACK) {
            edge->key = get_uint(&value);
        } else if (type == ATTRIBUTE_TIME) {
            edge->ns = time_of_field(edge->source, get_uint(&value));
        } else if (type == ATTRIBUTE_NAME) {
            char *name = allocated(text_copy(value, &(bool){false}));
            edge->may_be_wait |= name_may_be_wait(name);
            free(name);
        }
    }
}

static void take_zone_edge(struct slicer *slicer, struct cut *cut, struct edge *edge,
                           enum step step)
{
    edge->key = cut->fiber;
    edge->step = (uint8_t)step;
    if (cut->fiber)
        put_off(slicer, edge, OWNER_FIBER, step);
    else
        nest_take(slicer, &cut->zones, edge);
}

static void take_moment(struct slicer *slicer, const struct edge *edge)
{
    if (needs_time(&slicer->needs, edge->cut->reach, edge->ns, edge->ns))
        choose(slicer, edge->number);
}

/* The first record of each fiber and observed thread is kept, so that the cut has them all. */
static bool is_first_of(struct slicer *slicer, const void *owner, uint64_t key)
{
    const size_t count = map_count(&slicer->met);
    slicer_get(slicer, &slicer->met, owner, key, sizeof(struct map_entry));
    return map_count(&slicer->met) > count;
}

/* A wait and the hold that follows it are one span. */
static void take_lock(struct slicer *slicer, const struct cut *cut, struct edge *edge,
                      struct fields *in)
{
    uint64_t action = get_uint(in);
    edge->owner = OWNER_LOCK;
    edge->key = get_uint(in);
    struct nest *nest = slicer_get(slicer, &slicer->nests, cut->stream, edge->key, sizeof *nest);
    const struct span *before = nest_innermost(nest);
    bool waits = action == LOCK_WAIT || action == LOCK_WAIT_SHARED;
    bool obtains = action == LOCK_OBTAIN || action == LOCK_OBTAIN_SHARED;
    if (waits || (obtains && !(before && before->is_waiting)))
        edge->step = STEP_OPEN;
    else if (action == LOCK_GIVE_UP || action == LOCK_RELEASE || action == LOCK_DESTROY)
        edge->step = STEP_CLOSE;
    else
        edge->step = STEP_NOTE;
    if (edge->step == STEP_CLOSE && !before) /* it may end another thread's hold */
        choose(slicer, edge->number);
    nest_take(slicer, nest, edge);
    if (waits || obtains)
        nest_innermost(nest)->is_waiting = waits;
    nest_remove_if_empty(slicer, &slicer->nests, nest);
}

/* What is in use at the first cut comes along, so that the bytes in use stay right. */
static void take_memory(struct slicer *slicer, struct cut *cut, struct edge *edge,
                        struct fields *in)
{
    uint64_t action = get_uint(in);
    const char *pool = get_name(slicer, edge, in);
    edge->key = hash_word(hash_word(0, text_hash(pool)), get_uint(in));
    if (action == MEMORY_FREE)
        cut->last_free = edge->number;
    if (selection_has_name(slicer->selection, pool) && edge->recorded_ns <= slicer->needs.to_ns)
        put_off(slicer, edge, OWNER_MEMORY,
                action == MEMORY_ALLOC  ? STEP_OPEN
                : action == MEMORY_FREE ? STEP_CLOSE
                                        : STEP_UNDO_CLOSE);
}

/* A run is a child of its thread's zone, and the time in which its fiber's zones were not
 * suspended. */
void finish_fiber_run(struct slicer *slicer, struct cut *cut)
{
    if (!cut->fiber)
        return;
    struct needs *needs = &slicer->needs;
    if (needs_zone(needs, cut->reach, cut->zones.spans.count, cut->run_start_ns, cut->now_ns) ||
        needs_zone(needs, needs_reach(needs, OWNER_FIBER, cut->fiber), 1, cut->run_start_ns,
                   cut->now_ns))
        choose(slicer, cut->run_number);
    cut->fiber = 0;
}

static void take_fiber(struct slicer *slicer, struct cut *cut, const struct edge *edge,
                       struct fields *in)
{
    finish_fiber_run(slicer, cut);
    cut->fiber = get_uint(in);
    cut->run_number = edge->number;
    cut->run_start_ns = edge->ns;
    if (cut->fiber && is_first_of(slicer, edge->source, cut->fiber))
        choose(slicer, edge->number);
}

/* Takes a pid and a tid. Returns whether the pid is the chosen one, and notes in *is_needed whether
 * the thread needs the record. */
static bool take_task(struct slicer *slicer, const struct item *item, struct fields *in, int64_t ns,
                      bool *is_needed)
{
    const uint64_t pid = get_uint(in), tid = get_uint(in);
    const bool is_chosen =
        !slicer->selection->pid || (pid ? pid : item->source->pid) == slicer->needs.os_pid;
    if (!is_chosen || !tid)
        return !slicer->selection->pid;
    const struct reach *reach = needs_reach(&slicer->needs, OWNER_THREAD, tid);
    *is_needed |= is_first_of(slicer, NULL, pid << 32 | tid);
    if (reach && item->record.type == RECORD_SWITCH)
        *is_needed |= needs_time(&slicer->needs, reach, ns, ns) || ns == reach->switches[0].to ||
                      ns == reach->switches[1].from;
    return true;
}

static void take_system(struct slicer *slicer, const struct item *item, struct fields *in)
{
    const uint32_t type = item->record.type;
    const struct stream *stream = item->cut->stream;
    const int64_t ns = time_of_field(item->source, get_uint(in));
    /* An observer's stream keeps its ends, as write.c sees to for the others. */
    bool is_needed = needs_time(&slicer->needs, NULL, ns, ns) ||
                     (!stream->has_own_events && (item->record.ticks == stream->first_ticks ||
                                                  item->record.ticks == stream->last_ticks));
    bool is_chosen = false;
    if (type == RECORD_LOAD || type == RECORD_POWER) {
        is_chosen = is_of_chosen_process(slicer, item->source);
    } else if (type == RECORD_SAMPLE) {
        is_chosen = take_task(slicer, item, in, ns, &is_needed);
    } else {
        get_int(in);
        is_chosen = take_task(slicer, item, in, ns, &is_needed);
        if (type == RECORD_SWITCH)
            get_uint(in);
        is_chosen |= take_task(slicer, item, in, ns, &is_needed);
    }
    if (is_chosen && is_needed) {
        choose(slicer, item->number);
        slicer_get(slicer, &slicer->used_sources, item->source, 0, sizeof(struct map_entry));
    }
}

static void take_counter_value(struct slicer *slicer, struct edge *edge, struct fields *in)
{
    if (!selection_has_name(slicer->selection, get_name(slicer, edge, in)))
        return;
    if (get_uint(in) == VALUE_DOUBLE)
        get_double(in);
    else
        get_int(in);
    read_attributes(edge, in);
    take_moment(slicer, edge);
}

static void take_own(struct slicer *slicer, const struct item *item, struct edge *edge)
{
    struct fields in = item->record.fields;
    switch (item->record.type) {
    case RECORD_ZONE_BEGIN:
        take_site(slicer, edge, item->record.site);
        take_zone_edge(slicer, item->cut, edge, STEP_OPEN);
        break;
    case RECORD_ZONE_END:
        take_zone_edge(slicer, item->cut, edge, STEP_CLOSE);
        break;
    case RECORD_ZONE_ATTRIBUTES:
        read_attributes(edge, &in);
        take_zone_edge(slicer, item->cut, edge, STEP_NOTE);
        break;
    case RECORD_ZONE_ARGUMENT:
    case RECORD_ZONE_SUBMITTED:
    case RECORD_ZONE_WAITED_FOR:
        take_zone_edge(slicer, item->cut, edge, STEP_NOTE);
        break;
    case RECORD_INSTANT:
        get_uint(&in);
        read_attributes(edge, &in);
        take_moment(slicer, edge);
        break;
    case RECORD_SLICE_BEGIN:
        take_site(slicer, edge, get_uint(&in));
        read_attributes(edge, &in);
        put_off(slicer, edge, OWNER_TRACK, STEP_OPEN);
        break;
    case RECORD_SLICE_END:
        read_attributes(edge, &in);
        put_off(slicer, edge, OWNER_TRACK, STEP_CLOSE);
        break;
    case RECORD_MESSAGE:
        get_uint(&in);
        get_uint(&in);
        read_attributes(edge, &in);
        take_moment(slicer, edge);
        break;
    case RECORD_COUNTER_VALUE:
        take_counter_value(slicer, edge, &in);
        break;
    case RECORD_FIBER:
        take_fiber(slicer, item->cut, edge, &in);
        break;
    case RECORD_LOCK:
        take_lock(slicer, item->cut, edge, &in);
        break;
    case RECORD_MEMORY:
        take_memory(slicer, item->cut, edge, &in);
        break;
    default:
        take_moment(slicer, edge);
    }
}

static struct edge edge_of(const struct item *item)
{
    struct cut *cut = item->cut;
    cut->now_ns = later(cut->now_ns, source_ns(item->source, item->record.ticks));
    return (struct edge){.source = item->source,
                         .cut = cut,
                         .number = item->number,
                         .recorded_ns = cut->now_ns,
                         .ns = cut->now_ns};
}

static bool announces_thread(uint32_t type)
{
    return type == RECORD_ZONE_BEGIN || type == RECORD_INSTANT || type == RECORD_SLICE_BEGIN ||
           type == RECORD_MESSAGE || type == RECORD_FIBER || type == RECORD_LOCK ||
           type == RECORD_MEMORY || type == RECORD_THREAD_TIME;
}

void choose_in_thread(struct slicer *slicer, const struct item *item)
{
    if (record_has_trait(item->record.type, TRAIT_OBSERVED)) {
        struct fields in = item->record.fields;
        take_system(slicer, item, &in);
    } else if (is_of_chosen_process(slicer, item->source)) {
        struct edge edge = edge_of(item);
        if (!item->cut->first_own && announces_thread(item->record.type))
            item->cut->first_own = item->number;
        take_own(slicer, item, &edge);
    }
}

/* Every frame is kept: they are small, and give the numbers and the main series. */
void choose_in_shared(struct slicer *slicer, const struct item *item)
{
    struct edge edge = edge_of(item);
    struct fields in = item->record.fields;
    const uint32_t type = item->record.type;
    if (type == RECORD_FRAME || type == RECORD_FRAME_BEGIN || type == RECORD_FRAME_END)
        choose(slicer, item->number);
    else if (type != RECORD_COUNTER ||
             selection_has_name(slicer->selection, get_name(slicer, &edge, &in)))
        take_moment(slicer, &edge);
}

void finish_locks(struct slicer *slicer)
{
    for (MAP_EACH(nest, open, &slicer->nests)) {
        const struct stream *stream = open->entry.owner;
        nest_finish(slicer, open, source_end_ns(stream->source));
    }
    map_clear(&slicer->nests);
}
