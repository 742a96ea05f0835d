/* Turns one parsed line of JSON Lines into an event. docs/output.md lists the fields. */
#include "cli/input/jsonl/events.h"

#include "cli/input/jsonl/owners.h"
#include "cli/input/jsonl/places.h"
#include "format/hash.h"
#include "trace/limits.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct known_track {
    struct entry entry;
    struct trace_track track;
    unsigned announced_in;
};

struct known_series {
    struct entry entry;
    uint64_t frame_count;
};

enum group_kind { GROUP_THREAD, GROUP_FIBER, GROUP_TRACK, GROUP_NAMED };

static const struct trace_attributes no_attributes = {
    "", "", TRACE_NO_COLOR, TRACE_NO_CORE, TRACE_NO_CORE, {0}};

static void join_group(struct line line, enum group_kind kind, uint64_t id)
{
    line.entry->group = hash_word(hash_word(0, line.owner->entry.number << 2 | kind), id);
}

static void join_named(struct line line, const char *name)
{
    join_group(line, GROUP_NAMED, hash_bytes(0, name, strlen(name)));
}

static void join_thread(struct line line, const struct trace_thread *thread, uint32_t depth)
{
    join_group(line, thread->fiber ? GROUP_FIBER : GROUP_THREAD, thread->fiber + thread->tid);
    line.entry->depth = depth;
}

static int64_t moment_of(struct line line, const char *key)
{
    return line.entry->start_ns = line.entry->end_ns = lived_at(line, time_of(line, key));
}

static void read_span(struct line line, int64_t *start_ns, int64_t *end_ns)
{
    *start_ns = moment_of(line, "start_ns");
    *end_ns = line.entry->end_ns = lived_at(line, time_of(line, "end_ns"));
    if (*end_ns < *start_ns)
        reject_field(line, "end_ns", "no less than start_ns");
}

static struct known_series *series_of(struct line line, struct dictionary *series, uint64_t kind)
{
    const char *name = text_or(line, "name", "");
    join_named(line, name);
    return dictionary_get(series, kind << 32 | line.owner->entry.number, name,
                          sizeof(struct known_series));
}

static struct trace_zone zone_of(struct line line, const char *default_name)
{
    line.events->attributes = (struct trace_attributes){
        text_or(line, "text", ""), kept_text(line, "category", ""), color_field(line),
        core_of(line, "core"),     core_of(line, "end_core"),       stack_of(line)};
    struct trace_zone zone = {.site = site_of(line, text_or(line, "name", default_name)),
                              .flows = flows_of(line),
                              .attributes = &line.events->attributes};
    zone.name = zone.site->name;
    zone.argument_count = arguments_of(line, &zone.arguments);
    return zone;
}

static const struct trace_track *track_of(struct line line, uint64_t id)
{
    char key[sizeof "4294967295"];
    snprintf(key, sizeof key, "%" PRIu32, line.owner->process.pid);
    struct known_track *known = dictionary_get(&line.events->tracks, id, key, sizeof *known);
    const char *name = kept_text(line, "track", "");
    if (!known->track.name)
        known->track =
            (struct trace_track){known->entry.index, &line.owner->process, NULL, name, id};
    if (known->announced_in != line.events->reading)
        EMIT(line.events, track, &known->track);
    known->announced_in = line.events->reading;
    join_group(line, GROUP_TRACK, id);
    return &known->track;
}

static uint32_t depth_of(struct line line)
{
    const uint64_t depth = whole_or(line, "depth", UNKNOWN_DEPTH);
    if (depth > MAX_DEPTH && has_field(line, "depth"))
        reject_field(line, "depth", "a whole number from 0 to 262144");
    return (uint32_t)depth;
}

/* Or a slice, an instant or a message. */
static struct trace_cpu_zone cpu_zone_of(struct line line)
{
    const char *type = text_or(line, "type", NULL);
    const bool is_slice = strcmp(type, "slice") == 0;
    const bool has_length = is_slice || strcmp(type, "cpu_zone") == 0;
    struct trace_cpu_zone cpu = {.zone = zone_of(line, has_length ? NULL : ""),
                                 .thread = thread_of(line),
                                 .parent = line.parent,
                                 .depth = line.parent ? line.parent->depth + 1 : 0,
                                 .unfinished = flag_or(line, "unfinished", false),
                                 .tid = id_of(line, "tid"),
                                 .suspended_ns = time_or(line, "suspended_ns", 0),
                                 .track_id = whole_or(line, "track_id", 0)};
    cpu.end_tid = has_field(line, "end_tid") ? id_of(line, "end_tid") : cpu.tid;
    join_thread(line, cpu.thread, has_length ? depth_of(line) : LEAF_DEPTH);
    if (is_slice || (!has_length && cpu.track_id))
        cpu.track = track_of(line, cpu.track_id);
    if (has_length)
        read_span(line, &cpu.zone.start_ns, &cpu.zone.end_ns);
    else
        cpu.zone.start_ns = cpu.zone.end_ns = moment_of(line, "time_ns");
    return cpu;
}

/* It is delivered at the address that its children had as their parent. */
static void read_cpu_zone(struct line line)
{
    struct trace_cpu_zone alone;
    struct trace_cpu_zone *cpu = line.entry->open ? line.entry->open : &alone;
    *cpu = cpu_zone_of(line);
    if (!line.events->visitor && !cpu->track)
        note_zone_place(line.events, cpu->zone.site);
    if (cpu->track)
        EMIT(line.events, slice, cpu);
    else
        EMIT(line.events, cpu_zone, cpu);
}

static void read_instant(struct line line)
{
    struct trace_cpu_zone instant = cpu_zone_of(line);
    EMIT(line.events, instant, &instant);
}

static void read_message(struct line line)
{
    static const char *const names[] = {"trace", "debug", "info", "warning",
                                        "error", "fatal", NULL};
    const unsigned severity = choice_or(line, "severity", names, "info");
    struct trace_message message = {cpu_zone_of(line), severity, names[severity]};
    EMIT(line.events, message, &message);
}

static void read_fiber_run(struct line line)
{
    struct trace_fiber_run run = {.thread = thread_with(line, 0, id_of(line, "tid")),
                                  .fiber = thread_of(line),
                                  .parent = line.parent};
    read_span(line, &run.start_ns, &run.end_ns);
    name_fiber(line, run.fiber, run.start_ns);
    join_thread(line, run.thread, LEAF_DEPTH);
    EMIT(line.events, fiber_run, &run);
}

static void read_thread_time(struct line line)
{
    struct trace_thread_time time = {.thread = thread_of(line),
                                     .cpu_ns = time_of(line, "cpu_ns"),
                                     .sleeps = whole_or(line, "sleeps", 0),
                                     .preemptions = whole_or(line, "preemptions", 0),
                                     .others_cpu_ns = time_or(line, "others_cpu_ns", -1)};
    read_span(line, &time.start_ns, &time.end_ns);
    if (time.cpu_ns > time.end_ns - time.start_ns)
        reject_field(line, "cpu_ns", "no more than the time from start_ns to end_ns");
    EMIT(line.events, thread_time, &time);
}

/* Which of a queue's zones with the same times is the outer: by kind, and where kinds can nest
 * either way, the one that was recorded first. */
static uint64_t gpu_rank(const struct trace_gpu_zone *gpu)
{
    static const struct {
        const char *kind;
        uint64_t level;
    } levels[] = {{"submit", 0}, {"command_buffer", 1}, {"zone", 2}, {"label", 2}, {"pass", 2}};
    uint64_t level = 3;
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (strcmp(gpu->kind, levels[i].kind) == 0)
            level = levels[i].level;
    return level << 62 | (uint64_t)gpu->record_ns << 1 | (strcmp(gpu->kind, "pass") == 0);
}

static struct trace_gpu_zone gpu_zone_of(struct line line, int64_t start_ns)
{
    struct trace_gpu_zone gpu = {.zone = zone_of(line, NULL),
                                 .queue = queue_of(line),
                                 .kind = kept_text(line, "kind", "zone"),
                                 .submit_ns = time_or(line, "submit_ns", start_ns),
                                 .submit_tid = id_of(line, "submit_tid"),
                                 .record_tid = id_of(line, "record_tid"),
                                 .error_ns = time_or(line, "error_ns", 0),
                                 .approximate = flag_or(line, "approximate", false)};
    gpu.submit = whole_or(line, "submit", (uint64_t)gpu.submit_ns);
    gpu.record_ns = time_or(line, "record_ns", gpu.submit_ns);
    join_named(line, text_or(line, "queue", ""));
    line.entry->rank = gpu_rank(&gpu);
    return gpu;
}

static void read_gpu_zone(struct line line)
{
    struct trace_gpu_zone gpu = gpu_zone_of(line, time_of(line, "start_ns"));
    read_span(line, &gpu.zone.start_ns, &gpu.zone.end_ns);
    EMIT(line.events, gpu_zone, &gpu);
}

static void read_unfinished_gpu_zone(struct line line)
{
    struct trace_gpu_zone gpu = gpu_zone_of(line, moment_of(line, "submit_ns"));
    EMIT(line.events, unfinished_gpu_zone, &gpu);
}

static void read_gpu_busy(struct line line)
{
    struct trace_gpu_busy busy = {.queue = queue_of(line), .submit_tid = id_of(line, "submit_tid")};
    read_span(line, &busy.start_ns, &busy.end_ns);
    busy.submit_ns = time_or(line, "submit_ns", busy.start_ns);
    EMIT(line.events, gpu_busy, &busy);
}

static void read_frame(struct line line)
{
    static const char *const sides[] = {"cpu", "gpu", NULL};
    struct known_series *series = series_of(line, &line.events->frame_series, 0);
    struct trace_frame frame = {.process = &line.owner->process,
                                .series = series->entry.index,
                                .name = series->entry.name,
                                .number = whole_or(line, "number", ++series->frame_count),
                                .unfinished = flag_or(line, "unfinished", false),
                                .tid = id_of(line, "tid"),
                                .queue = kept_text(line, "queue", ""),
                                .ends_on_gpu = choice_or(line, "ends_on", sides, "cpu")};
    if (frame.number == 0)
        reject_field(line, "number", "a whole number from 1");
    read_span(line, &frame.start_ns, &frame.end_ns);
    line.entry->rank = whole_or(line, "number", 0);
    EMIT(line.events, frame, &frame);
}

static void read_series_value(struct line line, enum trace_counter_kind kind, const char *key)
{
    const int32_t core = core_of(line, "core");
    const uint64_t place = kind == TRACE_LOAD ? TRACE_POWER + 1 + (uint64_t)(uint16_t)core : kind;
    const struct entry *series = &series_of(line, &line.events->counter_series, place)->entry;
    yajl_val value = field(line, key, yajl_t_number);
    if (!value || !isfinite(value->u.number.d)) {
        reject_field(line, key, "a finite number");
        return;
    }
    if (kind == TRACE_LOAD && (value->u.number.d < 0 || value->u.number.d > 1))
        reject_field(line, key, "a number from 0 to 1");
    struct trace_counter counter = {.process = &line.owner->process,
                                    .series = series->index,
                                    .name = series->name,
                                    .unit = kept_text(line, "unit", ""),
                                    .time_ns = moment_of(line, "time_ns"),
                                    .value = value->u.number.i,
                                    .double_value = value->u.number.d,
                                    .is_double = !YAJL_IS_INTEGER(value),
                                    .is_line = strcmp(text_or(line, "style", ""), "line") == 0,
                                    .color = color_field(line),
                                    .category = kept_text(line, "category", ""),
                                    .kind = kind,
                                    .core = core};
    EMIT(line.events, counter, &counter);
}

static void read_counter(struct line line)
{
    read_series_value(line, TRACE_COUNTER, "value");
}

static void read_load(struct line line)
{
    read_series_value(line, TRACE_LOAD, "busy_share");
}

static void read_power(struct line line)
{
    read_series_value(line, TRACE_POWER, "watts");
}

static struct trace_lock_use lock_use_of(struct line line)
{
    const struct entry *series = &series_of(line, &line.events->lock_series, 0)->entry;
    struct trace_lock_use use = {.series = series->index,
                                 .name = series->name,
                                 .lock = whole_or(line, "lock_id", 0),
                                 .thread = thread_of(line),
                                 .tid = id_of(line, "tid"),
                                 .site = lock_site_of(line, series->name),
                                 .zone_site = zone_site_of(line),
                                 .shared = flag_or(line, "shared", false),
                                 .unfinished = flag_or(line, "unfinished", false),
                                 .flows = flows_of(line)};
    read_span(line, &use.start_ns, &use.end_ns);
    return use;
}

static void read_lock_hold(struct line line)
{
    struct trace_lock_use hold = lock_use_of(line);
    EMIT(line.events, lock_hold, &hold);
}

static void read_lock_wait(struct line line)
{
    struct trace_lock_wait wait = {.use = lock_use_of(line),
                                   .parent = line.parent,
                                   .obtained = flag_or(line, "obtained", false),
                                   .holder_count = object_count(line, "holders")};
    for (size_t i = 0; i < wait.holder_count; i++) {
        const struct line holder = object_at(line, "holders", i);
        *ARRAY_AT(line.events->holders, i) = (struct trace_lock_holder){
            thread_of(holder), id_of(holder, "tid"), lock_site_of(holder, wait.use.name),
            zone_site_of(holder), time_or(holder, "held_ns", 0)};
    }
    wait.holders = line.events->holders.items;
    join_thread(line, wait.use.thread, LEAF_DEPTH);
    EMIT(line.events, lock_wait, &wait);
}

static void read_memory(struct line line)
{
    static const char *const actions[] = {
        [TRACE_ALLOC] = "alloc", [TRACE_FREE] = "free", [TRACE_KEPT] = "kept", NULL};
    const struct entry *pool = &series_of(line, &line.events->pools, 0)->entry;
    struct trace_memory memory = {.series = pool->index,
                                  .pool = pool->name,
                                  .thread = thread_of(line),
                                  .tid = id_of(line, "tid"),
                                  .zone_site = zone_site_of(line),
                                  .action = choice_or(line, "action", actions, NULL),
                                  .time_ns = moment_of(line, "time_ns"),
                                  .address = strtoull(text_or(line, "address", ""), NULL, 16),
                                  .size = whole_or(line, "size", 0),
                                  .bytes_in_use = whole_or(line, "bytes_in_use", 0),
                                  .live_count = whole_or(line, "live_count", 0)};
    /* At one time, frees come first, as in a reallocation; the counts show each sort's order. */
    line.entry->rank = memory.action == TRACE_FREE ? (uint64_t)INT64_MAX - memory.live_count
                                                   : (uint64_t)INT64_MAX + memory.live_count;
    EMIT(line.events, memory, &memory);
}

static void read_sample(struct line line)
{
    struct trace_sample sample = {.thread = thread_of(line),
                                  .time_ns = moment_of(line, "time_ns"),
                                  .core = core_of(line, "core"),
                                  .kind = kept_text(line, "name", "cpu"),
                                  .unit = kept_text(line, "unit", ""),
                                  .weight = whole_or(line, "weight", 1),
                                  .stack = stack_of(line)};
    EMIT(line.events, sample, &sample);
}

static const struct trace_thread *thread_if_any(struct line line, const char *pid_key,
                                                const char *tid_key)
{
    id_of(line, pid_key);
    const uint32_t tid = id_of(line, tid_key);
    if (!tid)
        return NULL;
    line = owned_by(line, pid_key);
    moment_of(line, "time_ns");
    return thread_with(line, 0, tid);
}

static void read_switch(struct line line)
{
    struct trace_switch event = {.time_ns = moment_of(line, "time_ns"),
                                 .core = core_of(line, "core"),
                                 .from = thread_if_any(line, "from_pid", "from_tid"),
                                 .to = thread_if_any(line, "to_pid", "to_tid"),
                                 .state = kept_text(line, "from_state", "unknown"),
                                 .from_since_ns = time_or(line, "from_since_ns", -1),
                                 .to_since_ns = time_or(line, "to_since_ns", -1)};
    EMIT(line.events, context_switch, &event);
}

static void read_wakeup(struct line line)
{
    struct trace_wakeup wakeup = {moment_of(line, "time_ns"), core_of(line, "core"),
                                  thread_if_any(line, "waker_pid", "waker_tid"), thread_of(line)};
    EMIT(line.events, wakeup, &wakeup);
}

static void read_info(struct line line)
{
    struct trace_info info = {&line.owner->process, kept_text(line, "name", ""),
                              kept_text(line, "value", "")};
    EMIT(line.events, info, &info);
}

static void read_core(struct line line)
{
    struct trace_core core = {&line.owner->process, id_of(line, "core"), id_of(line, "package"),
                              id_of(line, "die"), id_of(line, "physical_core")};
    line.entry->rank = core.core;
    EMIT(line.events, core, &core);
}

static void read_loss(struct line line)
{
    struct trace_loss loss = {line.owner ? &line.owner->process : NULL,
                              kept_text(line, "cause", NULL), kept_text(line, "meaning", ""),
                              whole_or(line, "count", 0)};
    line.entry->group = line.owner ? line.owner->entry.number : UINT64_MAX;
    EMIT(line.events, loss, &loss);
}

static const struct {
    const char *type;
    void (*read)(struct line line);
    enum stage stage;
    bool may_lack_owner;
} readers[] = {
    {"cpu_zone", read_cpu_zone, STAGE_NESTED, false},
    {"gpu_zone", read_gpu_zone, STAGE_GPU, false},
    {"gpu_busy", read_gpu_busy, STAGE_GPU, false},
    {"thread_time", read_thread_time, STAGE_MOMENT, false},
    {"frame", read_frame, STAGE_MOMENT, false},
    {"counter", read_counter, STAGE_MOMENT, false},
    {"load", read_load, STAGE_MOMENT, false},
    {"power", read_power, STAGE_MOMENT, false},
    {"lock_hold", read_lock_hold, STAGE_RELEASE, false},
    {"lock_wait", read_lock_wait, STAGE_NESTED, false},
    {"memory", read_memory, STAGE_MOMENT, false},
    {"sample", read_sample, STAGE_MOMENT, false},
    {"slice", read_cpu_zone, STAGE_NESTED, false},
    {"fiber_run", read_fiber_run, STAGE_NESTED, false},
    {"instant", read_instant, STAGE_NESTED, false},
    {"message", read_message, STAGE_NESTED, false},
    {"context_switch", read_switch, STAGE_MOMENT, true},
    {"wakeup", read_wakeup, STAGE_MOMENT, false},
    {"process", read_process, STAGE_DEFINITION, false},
    {"thread", read_thread, STAGE_DEFINITION, false},
    {"fiber", read_thread, STAGE_DEFINITION, false},
    {"queue", read_queue, STAGE_DEFINITION, false},
    {"info", read_info, STAGE_INFO, false},
    {"core", read_core, STAGE_INFO, false},
    {"unfinished_gpu_zone", read_unfinished_gpu_zone, STAGE_UNFINISHED, false},
    {"loss", read_loss, STAGE_LOSS, true},
};

static bool read_line(struct line line)
{
    const char *type = text_or(line, "type", NULL);
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (strcmp(type, readers[i].type) == 0) {
            const bool has_owner = !readers[i].may_lack_owner || id_of(line, "pid");
            line.entry->stage = (uint8_t)readers[i].stage;
            readers[i].read(has_owner ? owned_by(line, "pid") : line);
            return true;
        }
    }
    return false;
}

bool json_events_survey(struct json_events *events, yajl_val object, struct line_entry *entry)
{
    events->has_pid = events->lacks_pid = false;
    return read_line((struct line){.events = events, .object = object, .entry = entry});
}

void json_events_deliver(struct json_events *events, yajl_val object,
                         const struct line_entry *entry, const struct trace_cpu_zone *parent)
{
    struct line_entry copy = *entry;
    read_line((struct line){.events = events, .object = object, .entry = &copy, .parent = parent});
}

struct trace_cpu_zone *json_events_open(struct json_events *events, yajl_val object,
                                        const struct trace_cpu_zone *parent)
{
    const struct line line = {
        .events = events, .object = object, .entry = &(struct line_entry){0}, .parent = parent};
    struct trace_cpu_zone *cpu = allocated(malloc(sizeof *cpu));
    *cpu = cpu_zone_of(owned_by(line, "pid"));
    cpu->zone = (struct trace_zone){cpu->zone.site, cpu->zone.start_ns, cpu->zone.start_ns,
                                    .name = cpu->zone.name, .attributes = &no_attributes};
    return cpu;
}

static void forget_indices(struct json_events *events)
{
    struct dictionary *all[] = {&events->tracks,       &events->sites,          &events->frames,
                                &events->frame_series, &events->counter_series, &events->pools,
                                &events->lock_series};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        dictionary_free(all[i]);
}

void json_events_end_survey(struct json_events *events)
{
    owners_end_survey(events);
    forget_indices(events);
}

void json_events_begin(struct json_events *events, const struct trace_visitor *visitor,
                       void *context)
{
    events->visitor = visitor;
    events->context = context;
    events->reading++;
    events->stopped = false;
    for (DICTIONARY_EACH(known_series, series, &events->frame_series))
        series->frame_count = 0;
    for (size_t i = 0; i < events->process_order.count; i++)
        EMIT(events, process, events->process_order.items[i]);
}

void json_events_free(struct json_events *events)
{
    forget_indices(events);
    owners_free(events);
    dictionary_free(&events->texts);
    dictionary_free(&events->zone_places);
    free(events->stack.items);
    free(events->holders.items);
    free(events->arguments.items);
    free(events->flows.items);
}
