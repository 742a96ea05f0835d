/* Reads the fields that trace/events.h lists for a line's kind, and adds what the line does not
 * say: series, parents, and the event's place in the order of delivery. */
#include "cli/input/jsonl/events.h"

#include "analysis/model/gpu_rank.h"
#include "format/hash.h"
#include "trace/limits.h"

#define EVENT_MEMBER(kind, type, ...) struct type kind;
union any_event {
    TRACE_EVENT_KINDS(EVENT_MEMBER, TRACE_SKIP)
};

struct known_series {
    struct map_entry entry;
    uint64_t frame_count;
};

static int64_t read_moment(struct jsonl_events *events, struct jsonl_line line, const char *key)
{
    const int64_t ns = line_needed_time(line, key);
    jsonl_definitions_note_time(events->definitions.process, ns);
    return line.entry->start_ns = line.entry->end_ns = ns;
}

static void read_span(struct jsonl_events *events, struct jsonl_line line, int64_t *start_ns,
                      int64_t *end_ns)
{
    *start_ns = read_moment(events, line, "start_ns");
    *end_ns = read_moment(events, line, "end_ns");
    line.entry->start_ns = *start_ns;
    if (*end_ns < *start_ns)
        line_reject(line, "end_ns", "no less than start_ns");
}

static const struct trace_thread *read_thread(struct jsonl_events *events, struct jsonl_line line,
                                              uint64_t fiber)
{
    return jsonl_definitions_thread(&events->definitions, events->definitions.process, fiber,
                                    line_id(line, "tid", 0));
}

/* A thread of any process; NULL for a tid of 0. */
static const struct trace_thread *read_peer(struct jsonl_events *events, struct jsonl_line line,
                                            const char *tid_key, const char *pid_key)
{
    line_id(line, pid_key, 0);
    const uint32_t tid = line_id(line, tid_key, 0);
    if (!tid)
        return NULL;
    struct trace_process *process = jsonl_definitions_process(&events->definitions, line, pid_key);
    jsonl_definitions_note_time(process, line.entry->start_ns);
    return jsonl_definitions_thread(&events->definitions, process, 0, tid);
}

/* How each type of field is read. */
#define READ_text(...) line_text(line, __VA_ARGS__)
#define READ_brief_text(...) line_brief_text(line, __VA_ARGS__)
#define READ_flag(...) line_flag(line, __VA_ARGS__)
#define READ_whole(...) line_whole(line, __VA_ARGS__)
#define READ_id(...) line_id(line, __VA_ARGS__)
#define READ_time(...) line_time(line, __VA_ARGS__)
#define READ_integer(key, other) line_has(line, key) ? line_number(line, key)->u.number.i : (other)
#define READ_real(key, other) line_has(line, key) ? line_number(line, key)->u.number.d : (other)
#define READ_moment(key) read_moment(events, line, key)
#define READ_address(key) strtoull(line_brief_text(line, key, ""), NULL, 16)
#define READ_core(key) line_core(line, key)
#define READ_color(key) line_color(line, key)
#define READ_process(key) events->definitions.process
#define READ_os_thread(key) read_thread(events, line, 0)
#define READ_fiber(key) read_thread(events, line, line_whole(line, key, 0))
#define READ_thread(key) READ_fiber("fiber_id")
#define READ_peer(...) read_peer(events, line, __VA_ARGS__)
#define READ_queue(key) jsonl_definitions_queue(&events->definitions, line, key, false)
#define READ_zone_name(key) jsonl_sites_get_zone(&events->sites, line, key)
#define READ_location(key, name) jsonl_sites_get_located(&events->sites, line, name)
#define READ_stack(key) jsonl_sites_get_stack(&events->sites, line, key)

#define FIELD(type, member, ...) (member) = READ_##type(__VA_ARGS__);
#define CHOICE(member, key, otherwise, ...) \
    (member) = line_choice(line, key, otherwise, (const char *const[]){__VA_ARGS__, NULL});
#define SPAN(x) read_span(events, line, &(x).start_ns, &(x).end_ns);
#define GROUP(type, member) read_##type(events, line, &(member));
#define IF(condition, ...) __VA_ARGS__
#define DERIVED TRACE_SKIP
#define PID TRACE_SKIP

static void read_flows(struct jsonl_events *events, struct jsonl_line line,
                       struct trace_flows *flows)
{
    (void)events;
    *flows = line_flows(line);
}

static void read_details(struct jsonl_events *events, struct jsonl_line line,
                         struct trace_zone *zone)
{
    events->attributes = (struct trace_attributes){
        READ_brief_text("text", ""), READ_text("category", ""), READ_color("color"),
        READ_core("core"),           READ_core("end_core"),     READ_stack("stack")};
    zone->attributes = &events->attributes;
    zone->site = jsonl_sites_get(&events->sites, line, zone->name);
    zone->name = zone->site->name;
    zone->flows = line_flows(line);
    zone->argument_count = line_arguments(line, &zone->arguments);
}

static void read_holders(struct jsonl_events *events, struct jsonl_line wait_line,
                         struct trace_lock_wait *wait)
{
    wait->holder_count = line_object_count(wait_line, "holders");
    for (size_t i = 0; i < wait->holder_count; i++) {
        const struct jsonl_line line = line_object_at(wait_line, "holders", i);
        struct trace_lock_holder *e = ARRAY_AT(events->holders, i);
        TRACE_HOLDER_FIELDS(wait->use.name)
    }
    wait->holders = events->holders.items;
}

static void read_fields(struct jsonl_events *events, struct jsonl_line line, union any_event *event)
{
    const enum trace_event_kind base_kind = trace_event_base_kind(events->kind);
#define READ_KIND(kind, type, ...)                             \
    if (base_kind == TRACE_EVENT_##kind) {                     \
        __attribute__((unused)) struct type *e = &event->kind; \
        TRACE_FIELDS_##kind                                    \
    }
    TRACE_EVENT_KINDS(READ_KIND, TRACE_SKIP)
}

/* Lines of one group are ordered among themselves: see line_entry. */
enum group_kind { GROUP_THREAD, GROUP_FIBER, GROUP_TRACK, GROUP_NAMED };

static void join_group(const struct jsonl_events *events, struct jsonl_line line,
                       enum group_kind kind, uint64_t id)
{
    const uint64_t pid = events->definitions.process->pid;
    line.entry->group = hash_word(hash_word(0, pid << 2 | kind), id);
}

static void join_thread(const struct jsonl_events *events, struct jsonl_line line,
                        const struct trace_thread *thread, uint32_t depth)
{
    join_group(events, line, thread->fiber ? GROUP_FIBER : GROUP_THREAD,
               thread->fiber + thread->tid);
    line.entry->depth = depth;
}

static struct known_series *join_series(const struct jsonl_events *events, struct jsonl_line line,
                                        struct map *series, uint64_t kind)
{
    const char *name = READ_brief_text("name", "");
    join_group(events, line, GROUP_NAMED, hash_bytes(0, name, strlen(name)));
    return map_named(series, kind << 32 | events->definitions.process->pid, name,
                     sizeof(struct known_series));
}

static bool is_first_pass(const struct jsonl_events *events)
{
    return !events->definitions.visitor;
}

/* Or a slice, an instant or a message. */
static void make_cpu_zone(struct jsonl_events *events, struct jsonl_line line, union any_event *e)
{
    const bool is_slice = events->kind == TRACE_EVENT_slice;
    const bool has_length = is_slice || events->kind == TRACE_EVENT_cpu_zone;
    struct trace_cpu_zone *cpu = &e->cpu_zone;
    read_fields(events, line, e);
    cpu->parent = events->parent;
    cpu->depth = cpu->parent ? cpu->parent->depth + 1 : 0;
    cpu->zone.end_ns = line.entry->end_ns;

    const uint64_t depth = has_length ? READ_whole("depth", UNKNOWN_DEPTH) : LEAF_DEPTH;
    if (has_length && depth > MAX_DEPTH && line_has(line, "depth"))
        line_reject(line, "depth", "a whole number from 0 to 262144");
    join_thread(events, line, cpu->thread, (uint32_t)depth);
    if (is_slice || (!has_length && cpu->track_id)) {
        cpu->track =
            jsonl_definitions_track(&events->definitions, cpu->track_id, READ_text("track", ""));
        join_group(events, line, GROUP_TRACK, cpu->track_id);
    } else if (has_length && is_first_pass(events)) {
        jsonl_sites_note_zone(&events->sites, cpu->zone.site);
    }
    if (events->kind == TRACE_EVENT_message)
        e->message.severity_name = (const char *const[]){TRACE_SEVERITY_NAMES}[e->message.severity];
}

static void make_fiber_run(struct jsonl_events *events, struct jsonl_line line, union any_event *e)
{
    struct trace_fiber_run *run = &e->fiber_run;
    read_fields(events, line, e);
    run->parent = events->parent;
    if (is_first_pass(events) && line_has(line, "name"))
        jsonl_definitions_name_thread(run->fiber, READ_text("name", ""), "",
                                      (uint64_t)run->start_ns + 1);
    join_thread(events, line, run->thread, LEAF_DEPTH);
}

static void make_thread_time(struct jsonl_events *events, struct jsonl_line line,
                             union any_event *e)
{
    const int64_t cpu_ns = line_needed_time(line, "cpu_ns");
    read_fields(events, line, e);
    if (cpu_ns > e->thread_time.end_ns - e->thread_time.start_ns)
        line_reject(line, "cpu_ns", "no more than the time from start_ns to end_ns");
}

static void make_gpu_zone(struct jsonl_events *events, struct jsonl_line line, union any_event *e)
{
    struct trace_gpu_zone *gpu = &e->gpu_zone;
    gpu->submit_ns = events->kind == TRACE_EVENT_gpu_zone
                         ? READ_time("submit_ns", line_needed_time(line, "start_ns"))
                         : READ_moment("submit_ns");
    read_fields(events, line, e);
    const char *queue = gpu->queue->name;
    join_group(events, line, GROUP_NAMED, hash_bytes(0, queue, strlen(queue)));

    /* Of zones with the same times, the outer goes first: by kind, and since labels and passes can
     * nest either way, then the one that was recorded first. */
    const enum gpu_rank rank = gpu_rank_of(gpu->kind);
    const uint64_t level = rank < RANK_PASS ? rank : rank - 1;
    line.entry->rank = level << 62 | (uint64_t)gpu->record_ns << 1 | (rank == RANK_PASS);
}

static void make_frame(struct jsonl_events *events, struct jsonl_line line, union any_event *e)
{
    struct known_series *series = join_series(events, line, &events->frame_series, 0);
    e->frame.series = series->entry.index;
    e->frame.number = ++series->frame_count;
    read_fields(events, line, e);
    if (e->frame.number == 0)
        line_reject(line, "number", "a whole number from 1");
    line.entry->rank = READ_whole("number", 0);
}

static void make_display(struct jsonl_events *events, struct jsonl_line line, union any_event *e)
{
    read_fields(events, line, e);
    if (e->display.displayed_ns < e->display.start_ns ||
        e->display.displayed_ns > e->display.end_ns)
        line_reject(line, "displayed_ns", "from start_ns to end_ns");
}

/* Or a load, or a power. */
static void make_counter(struct jsonl_events *events, struct jsonl_line line, union any_event *e)
{
    struct trace_counter *counter = &e->counter;
    const enum trace_counter_kind kind = events->kind - TRACE_EVENT_counter;
    const uint16_t core = (uint16_t)READ_core("core");
    const uint64_t sort = kind == TRACE_LOAD ? TRACE_POWER + 1 + (uint64_t)core : kind;
    counter->series = join_series(events, line, &events->counter_series, sort)->entry.index;
    counter->kind = kind;

    const struct yajl_val_s *value = line_number(line, TRACE_VALUE_KEY(kind));
    if (kind == TRACE_LOAD && (value->u.number.d < 0 || value->u.number.d > 1))
        line_reject(line, TRACE_VALUE_KEY(kind), "a number from 0 to 1");
    counter->value = value->u.number.i;
    counter->double_value = value->u.number.d;
    counter->is_double = !YAJL_IS_INTEGER(value);
    read_fields(events, line, e);
    counter->is_line = strcmp(READ_brief_text("style", ""), "line") == 0;
}

/* A hold, or a wait. */
static void make_lock_use(struct jsonl_events *events, struct jsonl_line line, union any_event *e)
{
    read_fields(events, line, e);
    e->lock_hold.series = join_series(events, line, &events->lock_series, 0)->entry.index;
    if (events->kind == TRACE_EVENT_lock_wait) {
        e->lock_wait.parent = events->parent;
        join_thread(events, line, e->lock_wait.use.thread, LEAF_DEPTH);
    }
}

static void make_memory(struct jsonl_events *events, struct jsonl_line line, union any_event *e)
{
    read_fields(events, line, e);
    e->memory.series = join_series(events, line, &events->pools, 0)->entry.index;
    /* At one time, frees come first, as in a reallocation; the counts show each sort's order. */
    line.entry->rank = e->memory.action == TRACE_FREE ? (uint64_t)INT64_MAX - e->memory.live_count
                                                      : (uint64_t)INT64_MAX + e->memory.live_count;
}

static void make_gpu_state(struct jsonl_events *events, struct jsonl_line line, union any_event *e)
{
    static const char *const shares[] = {"busy_share", "own_share", "others_share"};
    read_fields(events, line, e);
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        const double share = READ_real(shares[i], 0);
        if (share < 0 || share > 1)
            line_reject(line, shares[i], "a number from 0 to 1");
    }
}

static void make_core(struct jsonl_events *events, struct jsonl_line line, union any_event *e)
{
    read_fields(events, line, e);
    line.entry->rank = e->core.core;
}

static void make_loss(struct jsonl_events *events, struct jsonl_line line, union any_event *e)
{
    read_fields(events, line, e);
    line.entry->group = e->loss.process ? e->loss.process->pid : UINT64_MAX;
}

static void define_process(struct jsonl_events *events, struct jsonl_line line, union any_event *e)
{
    if (!is_first_pass(events))
        return;
    if (!line_has(line, "pid"))
        line_reject(line, "pid", "given in a process line");
    e->process = *events->definitions.process;
    read_fields(events, line, e);
    jsonl_definitions_describe_process(&events->definitions, line, &e->process);
}

static void define_thread(struct jsonl_events *events, struct jsonl_line line, union any_event *e)
{
    const struct trace_thread *thread = READ_thread("tid");
    line.entry->group = (uint64_t)thread->process->pid << 32 | thread->tid;
    read_fields(events, line, e);
    if (is_first_pass(events))
        jsonl_definitions_name_thread(thread, e->thread.name, e->thread.group, 0);
}

static void define_queue(struct jsonl_events *events, struct jsonl_line line, union any_event *e)
{
    (void)e;
    jsonl_definitions_queue(&events->definitions, line, "name", true);
}

/* A kind with no row here gets read_fields(), and STAGE_MOMENT. */
static const struct {
    void (*make)(struct jsonl_events *events, struct jsonl_line line, union any_event *event);
    enum line_stage stage;
    bool may_lack_process;
    bool is_skipped; /* the events that name it tell all that is needed */
} rules[TRACE_EVENT_COUNT] = {
    [TRACE_EVENT_process] = {define_process, .stage = STAGE_DEFINITION},
    [TRACE_EVENT_thread] = {define_thread, .stage = STAGE_DEFINITION},
    [TRACE_EVENT_fiber] = {define_thread, .stage = STAGE_DEFINITION},
    [TRACE_EVENT_queue] = {define_queue, .stage = STAGE_DEFINITION},
    [TRACE_EVENT_fiber_renamed] = {.is_skipped = true},
    [TRACE_EVENT_track] = {.is_skipped = true},
    [TRACE_EVENT_info] = {.stage = STAGE_INFO},
    [TRACE_EVENT_pause] = {.stage = STAGE_INFO},
    [TRACE_EVENT_display] = {make_display, .stage = STAGE_MOMENT},
    [TRACE_EVENT_core] = {make_core, .stage = STAGE_INFO},
    [TRACE_EVENT_shader] = {.stage = STAGE_INFO},
    [TRACE_EVENT_shader_statistic] = {.stage = STAGE_INFO},
    [TRACE_EVENT_shader_code] = {.stage = STAGE_INFO},
    [TRACE_EVENT_cpu_zone] = {make_cpu_zone, .stage = STAGE_NESTED},
    [TRACE_EVENT_slice] = {make_cpu_zone, .stage = STAGE_NESTED},
    [TRACE_EVENT_instant] = {make_cpu_zone, .stage = STAGE_NESTED},
    [TRACE_EVENT_message] = {make_cpu_zone, .stage = STAGE_NESTED},
    [TRACE_EVENT_fiber_run] = {make_fiber_run, .stage = STAGE_NESTED},
    [TRACE_EVENT_lock_wait] = {make_lock_use, .stage = STAGE_NESTED},
    [TRACE_EVENT_lock_hold] = {make_lock_use, .stage = STAGE_RELEASE},
    [TRACE_EVENT_gpu_zone] = {make_gpu_zone, .stage = STAGE_GPU},
    [TRACE_EVENT_gpu_busy] = {.stage = STAGE_GPU},
    [TRACE_EVENT_unfinished_gpu_zone] = {make_gpu_zone, .stage = STAGE_UNFINISHED},
    [TRACE_EVENT_frame] = {.make = make_frame},
    [TRACE_EVENT_counter] = {.make = make_counter},
    [TRACE_EVENT_load] = {.make = make_counter},
    [TRACE_EVENT_power] = {.make = make_counter},
    [TRACE_EVENT_memory] = {.make = make_memory},
    [TRACE_EVENT_thread_time] = {.make = make_thread_time},
    [TRACE_EVENT_gpu_state] = {.make = make_gpu_state},
    [TRACE_EVENT_context_switch] = {.may_lack_process = true},
    [TRACE_EVENT_loss] = {make_loss, STAGE_LOSS, .may_lack_process = true},
};

/* False if the line's type is unknown. */
static bool read_line(struct jsonl_events *events, yajl_val object, struct line_entry *entry,
                      const struct trace_cpu_zone *parent, union any_event *event)
{
    const struct jsonl_line line = {&events->fields, object, entry};
    const char *type = READ_brief_text("type", NULL);
    enum trace_event_kind kind = 0;
    while (kind < TRACE_EVENT_COUNT &&
           (type[0] != trace_event_names[kind][0] || strcmp(type, trace_event_names[kind]) != 0))
        kind++;
    if (kind == TRACE_EVENT_COUNT || rules[kind].is_skipped)
        return false;
    events->kind = kind;
    events->parent = parent;
    events->definitions.process = !rules[kind].may_lack_process || READ_id("pid", 0)
                                      ? jsonl_definitions_process(&events->definitions, line, "pid")
                                      : NULL;
    entry->stage = (uint8_t)(rules[kind].stage ? rules[kind].stage : STAGE_MOMENT);
    memset(event, 0, sizeof *event);
    (rules[kind].make ? rules[kind].make : read_fields)(events, line, event);
    return true;
}

bool jsonl_events_check(struct jsonl_events *events, yajl_val object, struct line_entry *entry)
{
    union any_event event;
    events->definitions.has_pid = events->definitions.lacks_pid = false;
    return read_line(events, object, entry, NULL, &event);
}

void jsonl_events_deliver(struct jsonl_events *events, yajl_val object,
                          const struct line_entry *entry, const struct trace_cpu_zone *parent)
{
    /* A zone is delivered at the address that its children had as their parent. */
    union any_event alone, *event = entry->open ? (union any_event *)entry->open : &alone;
    struct line_entry copy = *entry;
    if (read_line(events, object, &copy, parent, event) && copy.stage != STAGE_DEFINITION)
        jsonl_definitions_deliver(&events->definitions, events->kind, event);
}

struct trace_cpu_zone *jsonl_events_open(struct jsonl_events *events, yajl_val object,
                                         const struct trace_cpu_zone *parent)
{
    static const struct trace_attributes none = {
        "", "", TRACE_NO_COLOR, TRACE_NO_CORE, TRACE_NO_CORE, {0}};
    union any_event *event = allocated(calloc(1, sizeof *event));
    read_line(events, object, &(struct line_entry){0}, parent, event);
    struct trace_zone *zone = &event->cpu_zone.zone;
    *zone = (struct trace_zone){zone->site, zone->start_ns, zone->start_ns, .name = zone->name,
                                .attributes = &none};
    return &event->cpu_zone;
}

static void forget_series(struct jsonl_events *events)
{
    map_clear(&events->frame_series);
    map_clear(&events->counter_series);
    map_clear(&events->lock_series);
    map_clear(&events->pools);
}

/* Indices follow the order of delivery, so those of the first pass are thrown away. */
void jsonl_events_end_first_pass(struct jsonl_events *events)
{
    jsonl_definitions_end_first_pass(&events->definitions);
    jsonl_sites_forget(&events->sites);
    forget_series(events);
}

void jsonl_events_begin(struct jsonl_events *events, const struct trace_visitor *visitor,
                        void *context)
{
    for (MAP_EACH(known_series, series, &events->frame_series))
        series->frame_count = 0;
    jsonl_definitions_begin(&events->definitions, visitor, context);
}

void jsonl_events_free(struct jsonl_events *events)
{
    forget_series(events);
    jsonl_sites_free(&events->sites);
    jsonl_definitions_free(&events->definitions);
    jsonl_fields_free(&events->fields);
    free(events->holders.items);
}
